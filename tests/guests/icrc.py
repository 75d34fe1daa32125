# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: icrc.py CAPTURE   Prints how many RoCE packets have the ICRC that scapy computes."""

import sys

from scapy.contrib.roce import BTH
from scapy.layers.l2 import Ether
from scapy.utils import RawPcapReader

checked = 0
for number, (data, _) in enumerate(RawPcapReader(sys.argv[1]), 1):
    frame = Ether(data)
    if BTH in frame:
        bth = frame[BTH]
        if bth.compute_icrc(None) != bth.icrc.to_bytes(4, "big"):
            sys.exit(f"frame {number} has the wrong ICRC")
        checked += 1
print(checked)

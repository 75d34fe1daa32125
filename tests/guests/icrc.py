# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: icrc.py CAPTURE   Prints how many RoCE packets there are, if all ICRCs are right."""

import sys
import zlib

from scapy.contrib.roce import BTH, GRH
from scapy.layers.l2 import Ether
from scapy.utils import RawPcapReader

ROCE_V1 = 0x8915


def v1_icrc(grh):
    """scapy computes only RoCEv2's. Here it lays out the headers, with the variant fields set."""
    masked = grh.copy()
    masked.tclass, masked.flowlabel, masked.hoplmt = 0xff, 0xfffff, 0xff
    masked[BTH].fecn, masked[BTH].becn, masked[BTH].resv6 = 1, 1, 0x3f
    return zlib.crc32(b"\xff" * 8 + bytes(masked)[:-4]).to_bytes(4, "little")


checked = 0
for number, (data, _) in enumerate(RawPcapReader(sys.argv[1]), 1):
    frame = Ether(data)
    if getattr(frame.getlayer("Dot1Q"), "type", None) == ROCE_V1:
        frame = GRH(data[18:])
    if BTH in frame:
        right = v1_icrc(frame[GRH]) if GRH in frame else frame[BTH].compute_icrc(None)
        if right != data[-4:]:
            sys.exit(f"frame {number} has the wrong ICRC")
        checked += 1
print(checked)

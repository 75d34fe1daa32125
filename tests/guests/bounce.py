# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: bounce.py NETDEV MAC LONGEST

Runs in a guest. Sends bursts of frames to MAC, and checks that each comes back whole.
"""

import random
import socket
import sys

ETHERTYPE = 0x88b5
BURSTS = 200
BURST = 16

netdev, mac, longest = sys.argv[1:]
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as link:
    link.bind((netdev, ETHERTYPE))
    link.settimeout(30)
    header = bytes.fromhex(mac.replace(":", "")) + link.getsockname()[4] + ETHERTYPE.to_bytes(2)
    random.seed(1)
    for _ in range(BURSTS):
        payloads = [random.randbytes(random.randint(46, int(longest))) for _ in range(BURST)]
        for payload in payloads:
            link.send(header + payload)
        if [link.recv(1 << 16)[len(header):] for _ in payloads] != payloads:
            sys.exit("a frame came back changed")

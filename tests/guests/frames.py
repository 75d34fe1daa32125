# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs in a guest. Usage: frames.py SECONDS COUNT < FRAMES

Sends the frames, which are lines of hexadecimal, and prints the UDP frames that arrive in the same
way. It ends when COUNT have arrived, or none has for SECONDS.
"""

import os
import socket
import sys

ETH_P_IP = 0x800
SO_RCVBUFFORCE = 33

seconds, count = float(sys.argv[1]), int(sys.argv[2])
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as link:
    link.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 16 << 20)
    link.bind((os.environ["MINK_NETDEV"], ETH_P_IP))
    link.settimeout(seconds)
    for line in sys.stdin:
        link.send(bytes.fromhex(line))
    try:
        while count:
            frame = link.recv(1 << 16)
            if frame[23] == socket.IPPROTO_UDP:
                print(frame.hex())
                count -= 1
    except TimeoutError:
        pass

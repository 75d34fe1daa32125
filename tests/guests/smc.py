# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: smc.py BYTES [SERVER]   Echoes random bytes over an SMC socket, which must use RDMA."""

import os
import random
import socket
import struct
import sys

AF_SMC = 43
NETLINK_SOCK_DIAG = 4
SOCK_DIAG_BY_FAMILY = 20
DUMP_REQUEST = 0x301
MODE_SMC_R = 0
PORT = 7777


def mode(connection):
    """Asks smc_diag whether the connection uses RDMA, or has fallen back to TCP."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG) as diag:
        diag.send(struct.pack("IHH8xB51x", 68, SOCK_DIAG_BY_FAMILY, DUMP_REQUEST, AF_SMC))
        messages = diag.recv(1 << 16)
    while messages:
        length, its_mode, inode = struct.unpack_from("=I12x2xB53xQ", messages)
        if inode == os.fstat(connection.fileno()).st_ino:
            return its_mode
        messages = messages[length:]
    sys.exit("smc_diag does not list the connection")


def talk(connection, data, first):
    if mode(connection) != MODE_SMC_R:
        sys.exit("the connection fell back to TCP")
    if first:
        connection.sendall(data)
    if connection.makefile("rb").read(len(data)) != data:
        sys.exit("the data is wrong")
    if not first:
        connection.sendall(data)
        connection.recv(1)


payload = random.Random(1).randbytes(int(sys.argv[1]))
with socket.socket(AF_SMC, socket.SOCK_STREAM) as smc:
    # Python cannot convert this family's addresses, which are those of IPv4.
    inet = socket.socket(socket.AF_INET, socket.SOCK_STREAM, fileno=os.dup(smc.fileno()))
    if sys.argv[2:]:
        inet.connect((sys.argv[2], PORT))
        talk(inet, payload, True)
    else:
        inet.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        inet.bind(("", PORT))
        inet.listen()
        talk(inet.accept()[0], payload, False)

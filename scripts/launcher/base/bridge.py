# SPDX-License-Identifier: GPL-2.0-or-later
"""A program that joins tap devices with a bridge, and passes their descriptors to its caller.

Usage: bridge.py SOCKET-FD PORTS

It runs in a network namespace of its own, which lasts for as long as a tap is open.
"""

import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454ca, 0x0002, 0x1000
SIOCSIFFLAGS, SIOCSIFMTU, SIOCBRADDBR, SIOCBRADDIF, IFF_UP = 0x8914, 0x8922, 0x89a0, 0x89a2, 1
LARGEST_MTU = 65000


def _ioctl(fd: int, request: int, interface: str, value: int = 0) -> None:
    fcntl.ioctl(fd, request, struct.pack("16si20x", interface.encode(), value))


def main(channel: socket.socket, ports: int) -> None:
    # Otherwise the host's side would send the guests frames of its own.
    for switch in Path("/proc/sys/net").glob("ipv6/conf/default/disable_ipv6"):
        switch.write_text("1")
    taps = [os.open("/dev/net/tun", os.O_RDWR) for _ in range(ports)]
    with socket.socket(type=socket.SOCK_DGRAM) as control:
        fd = control.fileno()
        _ioctl(fd, SIOCBRADDBR, "bridge")
        for port, tap in enumerate(taps):
            name = f"tap{port}"
            _ioctl(tap, TUNSETIFF, name, IFF_TAP | IFF_NO_PI)
            _ioctl(fd, SIOCSIFMTU, name, LARGEST_MTU)
            _ioctl(fd, SIOCBRADDIF, "bridge", socket.if_nametoindex(name))
            _ioctl(fd, SIOCSIFFLAGS, name, IFF_UP)
        _ioctl(fd, SIOCSIFFLAGS, "bridge", IFF_UP)
    socket.send_fds(channel, [b"taps"], taps)


if __name__ == "__main__":
    try:
        main(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
    except OSError as error:
        sys.exit(str(error))

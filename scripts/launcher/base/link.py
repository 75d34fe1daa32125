# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests' links: addresses, and the file descriptors through which QEMU moves the frames."""

import os
import socket
import struct
from pathlib import Path

from .report import Failure

MAX_PORTS = 32
MAX_NICS = 4

# The header of a pcap file: nanosecond timestamps, format version 2.4, a snapshot length that cuts
# no frame short, and the Ethernet link type.
_PCAP_HEADER = struct.pack("=IHHiIII", 0xa1b23c4d, 2, 4, 0, 0, 262144, 1)


def mac(rank: int, nic: int) -> str:
    return f"52:54:00:6d:{0x6b + nic:02x}:{rank + 1:02x}"


def addresses(rank: int, nic: int) -> tuple[str, str]:
    """The IPv4 and IPv6 addresses that mink-port-up gives a NIC."""
    ipv4, ipv6 = (f"198.18.{nic}", f"2001:db8:{nic}") if nic else ("192.0.2", "2001:db8")
    return f"{ipv4}.{rank + 1}", f"{ipv6}::{rank + 1}"


def host_name(rank: int, nic: int) -> str:
    return f"node{rank}-nic{nic}" if nic else f"node{rank}"


def numbered(name: str, nic: int) -> str:
    """QEMU's id for something of which each NIC has one."""
    return f"{name}{nic or ''}"


def start_capture(path: Path) -> int:
    try:
        fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o666)
        os.write(fd, _PCAP_HEADER)
    except OSError as error:
        raise Failure(f"cannot write the capture {path}: {error.strerror}") from error
    return fd


class SharedLink:
    """A link through shared memory, which QEMU's side in qemu-model/link/ implements."""

    def __init__(self, ports: int, capture: int | None, spare_cores: bool = False) -> None:
        memfd = os.memfd_create("mink-link", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        eventfds = [os.eventfd(0) for _ in range(ports)]
        self.fds = [memfd, *eventfds]
        self._options = f"memfd={memfd},eventfds={':'.join(map(str, eventfds))}"
        if spare_cores:
            self._options += ",spare-core=on"
        if capture is not None:
            # Each netdev closes its own descriptor.
            self.fds.append(os.dup(capture))
            self._options += f",pcap-fd={self.fds[-1]}"

    def netdev(self, port: int, name: str = "link") -> str:
        return f"mink-link,id={name},port={port},{self._options}"


class SocketLink:
    """A link between two nodes through a socket pair and QEMU's own dgram backend."""

    def __init__(self) -> None:
        self.fds = [end.detach() for end in socket.socketpair(type=socket.SOCK_DGRAM)]

    def netdev(self, port: int, name: str = "link") -> str:
        return f"dgram,id={name},local.type=fd,local.str={self.fds[port]}"


Link = SharedLink | SocketLink

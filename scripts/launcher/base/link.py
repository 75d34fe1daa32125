# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests' links: addresses, and the file descriptors through which QEMU moves the frames."""

import contextlib
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

from .report import Failure

MAX_PORTS = 32
MAX_NICS = 4
_SOCKET_BYTES = 1 << 20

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
        self.options = f"memfd={memfd},eventfds={':'.join(map(str, eventfds))}"
        if spare_cores:
            self.options += ",spare-core=on"
        if capture is not None:
            # Each netdev closes its own descriptor.
            self.fds.append(os.dup(capture))
            self.options += f",pcap-fd={self.fds[-1]}"

    def netdev(self, port: int, name: str = "link") -> str:
        return f"mink-link,id={name},port={port},{self.options}"


class _Pair:
    def __init__(self, kind: socket.SocketKind) -> None:
        self._ends = socket.socketpair(type=kind)
        self.fds = [end.fileno() for end in self._ends]
        for end in self._ends:
            # The default holds only two dozen large frames. Linux caps this at net.core.wmem_max.
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)


class DatagramLink(_Pair):
    """A link between two nodes through a socket pair, for mink-device and QEMU's dgram backend."""

    def __init__(self) -> None:
        super().__init__(socket.SOCK_DGRAM)

    def netdev(self, port: int, name: str = "link") -> str:
        return f"dgram,id={name},local.type=fd,local.str={self.fds[port]}"


class SocketLink(_Pair):
    """A link between two nodes through a socket pair and QEMU's own stream backend.

    A QEMU may read part of a frame, so its successor cannot simply go on where it has stopped. But
    each frame is written in one piece, and so a socket that is empty is between two frames.
    """

    def __init__(self) -> None:
        super().__init__(socket.SOCK_STREAM)

    def netdev(self, port: int, name: str = "link") -> str:
        return f"stream,id={name},addr.type=fd,addr.str={self.fds[port]}"

    def is_empty(self, port: int) -> bool:
        with contextlib.suppress(BlockingIOError):
            return not self._ends[port].recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        return True

    def empty(self, port: int) -> None:
        with contextlib.suppress(BlockingIOError):
            while len(self._ends[port].recv(_SOCKET_BYTES, socket.MSG_DONTWAIT)) == _SOCKET_BYTES:
                pass


class TapLink:
    """A link through tap devices on a bridge, as libvirt would make it, but private."""

    def __init__(self, ports: int) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            done = subprocess.run(
                ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid()), sys.executable,
                 "-I", Path(__file__).with_name("bridge.py"), str(theirs.fileno()), str(ports)],
                pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, capture_output=True,
                text=True)
            if done.returncode:
                raise Failure(f"--link tap cannot make its tap devices: {done.stderr.strip()}")
            self.fds = socket.recv_fds(ours, 1, ports)[1]

    def netdev(self, port: int, name: str = "link") -> str:
        return f"tap,id={name},fd={self.fds[port]}"


Link = SharedLink | DatagramLink | SocketLink | TapLink


def server_option(link: Link, port: int) -> str:
    """The option with which mink-device joins a link."""
    if isinstance(link, SharedLink):
        return f"--link=port={port},{link.options}"
    return f"--net-fd={link.fds[port]}"

# SPDX-License-Identifier: GPL-2.0-or-later
"""The event loop: callbacks for file descriptors that are ready."""

import select
import socket
from collections.abc import Callable

READABLE, WRITABLE = select.POLLIN, select.POLLOUT


class Loop:
    def __init__(self) -> None:
        # Callbacks run in the order in which they were added.
        self._watches: dict[tuple[int, int], Callable[[], None]] = {}

    def watch(self, fd: int, ready: Callable[[], None], event: int = READABLE) -> None:
        self._watches[fd, event] = ready

    def forget(self, fd: int, event: int = READABLE) -> None:
        self._watches.pop((fd, event), None)

    def forget_all(self) -> None:
        self._watches.clear()

    def receive(self, source: socket.socket, consume: Callable[[bytes], None]) -> None:
        """Pass the data that arrives on a socket to consume(), until the other end closes."""
        def ready() -> None:
            try:
                data = source.recv(1 << 20)
            except ConnectionResetError:
                data = b""
            if data:
                consume(data)
            else:
                self.forget(source.fileno())

        self.watch(source.fileno(), ready)

    def drain(self, source: socket.socket) -> None:
        """Receive the rest from a socket whose other end has closed, and close it."""
        while ready := self._watches.get((source.fileno(), READABLE)):
            ready()
        self.forget(source.fileno(), WRITABLE)
        source.close()

    def run_once(self, seconds: float) -> None:
        wanted: dict[int, int] = {}
        # Unlike epoll, poll accepts a regular file as standard input.
        poll = select.poll()
        for fd, event in self._watches:
            wanted[fd] = wanted.get(fd, 0) | event
            poll.register(fd, wanted[fd])
        happened = dict(poll.poll(seconds * 1000))
        for (fd, event), ready in list(self._watches.items()):
            # An error or a hang-up counts as either event.
            other = (READABLE | WRITABLE) ^ event
            if happened.get(fd, 0) & ~other and self._watches.get((fd, event)) is ready:
                ready()

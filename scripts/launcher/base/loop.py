# SPDX-License-Identifier: GPL-2.0-or-later
"""The event loop: callbacks for sockets that have data."""

import selectors
import socket
from collections.abc import Callable


class Loop:
    def __init__(self) -> None:
        # Unlike epoll, poll accepts a regular file as standard input.
        self._selector = selectors.PollSelector()

    def watch(self, fd: int, ready: Callable[[], None]) -> None:
        self._selector.register(fd, selectors.EVENT_READ, ready)

    def forget(self, fd: int) -> None:
        self._selector.unregister(fd)

    def forget_all(self) -> None:
        for fd in list(self._selector.get_map()):
            self._selector.unregister(fd)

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
        while key := self._selector.get_map().get(source.fileno()):
            key.data()
        source.close()

    def run_once(self, seconds: float) -> None:
        for key, _ in self._selector.select(seconds):
            key.data()

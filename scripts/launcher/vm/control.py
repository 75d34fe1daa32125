# SPDX-License-Identifier: GPL-2.0-or-later
"""The socket of --control, through which programs on the host run commands in the guests."""

import contextlib
import json
import socket
from collections.abc import Callable
from pathlib import Path

from ..base.lines import Lines
from ..base.loop import Loop
from ..base.report import EXIT_FAILURE, Failure
from .channel import Job


class Control:
    """A client sends one line, [RANK, WORD...] in JSON, and gets the output and a status byte."""

    def __init__(self, path: Path, nodes: int, loop: Loop,
                 start: Callable[[int, list[str], Job], None]) -> None:
        self._nodes = nodes
        self._loop = loop
        self._start = start
        self._listener = socket.socket(socket.AF_UNIX)
        try:
            if path.is_socket():
                path.unlink()
            self._listener.bind(str(path))
        except OSError as error:
            raise Failure(f"cannot listen on {path}: {error.strerror or error}") from error
        self._listener.listen()

    def serve(self) -> None:
        self._loop.watch(self._listener.fileno(), self._accept)

    def _accept(self) -> None:
        client, _ = self._listener.accept()
        self._loop.receive(client, Lines(lambda line: self._handle_request(client, line)).feed)

    def _handle_request(self, client: socket.socket, line: bytes) -> None:
        def send(data: bytes) -> None:
            with contextlib.suppress(OSError):
                client.sendall(data)

        def exited(status: int) -> None:
            send(bytes([status]))
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_WR)

        try:
            rank, *argv = json.loads(line)
        except (TypeError, ValueError):
            rank, argv = None, []
        if (isinstance(rank, int) and 0 <= rank < self._nodes and argv
                and all(isinstance(word, str) for word in argv)):
            self._start(rank, argv, Job(send, send, exited))
        else:
            send(b"mink: expected [RANK, WORD...] in JSON, with the rank of a node\n")
            exited(EXIT_FAILURE)

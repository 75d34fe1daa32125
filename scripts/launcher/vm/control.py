# SPDX-License-Identifier: GPL-2.0-or-later
"""The socket of --control, through which programs on the host run commands in the guests."""

import contextlib
import json
import os
import socket
from pathlib import Path

from ..base.lines import Lines
from ..base.output import Output
from ..base.report import EXIT_FAILURE, Failure
from .channel import Job
from .cluster import Cluster
from .commands import Commands
from .node import State
from .power import Power


class Control:
    """A client sends one line, [RANK, WORD...] in JSON, and gets the output and a status byte."""

    def __init__(self, path: Path, cluster: Cluster, commands: Commands, power: Power) -> None:
        self._cluster = cluster
        self._commands = commands
        self._power = power
        self._listener = socket.socket(socket.AF_UNIX)
        try:
            if path.is_socket():
                path.unlink()
            self._listener.bind(str(path))
        except OSError as error:
            raise Failure(f"cannot listen on {path}: {error.strerror or error}") from error
        self._listener.listen()

    def serve(self) -> None:
        self._cluster.loop.watch(self._listener.fileno(), self._accept)

    def _accept(self) -> None:
        client, _ = self._listener.accept()
        self._cluster.loop.receive(client,
                                   Lines(lambda line: self._handle_request(client, line)).feed)

    def _handle_request(self, client: socket.socket, line: bytes) -> None:
        output = Output(client.fileno())

        def respond(status: int, message: str) -> None:
            output.write(os.fsencode(f"mink: {message}\n" if message else "") + bytes([status]))
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_WR)

        try:
            rank, *argv = json.loads(line)
        except (TypeError, ValueError):
            rank, argv = None, []
        if not (isinstance(rank, int) and 0 <= rank < len(self._cluster.nodes) and argv
                and all(isinstance(word, str) for word in argv)):
            respond(EXIT_FAILURE, "expected [RANK, WORD...] in JSON, with the rank of a node")
        elif argv[0] == "mink-node":
            # This must work even if the node of that rank is down or paused.
            self._power.handle_request(argv[1:], respond)
        elif (node := self._cluster.nodes[rank]).state == State.STARTING:
            respond(EXIT_FAILURE, f"{node.name} is {node.state}")
        else:
            job = Job(output.write, output.write, lambda status: respond(status, job.lost))
            self._commands.run(node, argv, job)

# SPDX-License-Identifier: GPL-2.0-or-later
"""One guest: its disk, its console and its agent, whichever QEMU it is running in."""

import os
import shutil
import socket
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO

from ..base import host
from ..base.loop import Loop
from ..base.report import EXIT_FAILURE, Failure
from . import scheduling
from .channel import Channel, Respond, Sink
from .console import Console
from .machine import Machine, Start
from .process import Process
from .template import Template

TRACE_CHUNK = 1 << 20

OnRequest = Callable[["Node", list[str], Respond], None]


class NodeFailure(Failure):
    def __init__(self, node: "Node", cause: str, status: int = EXIT_FAILURE) -> None:
        quoted = "" if node.up else node.console.quote()
        super().__init__(f"{node.name}: {cause}\n"
                         f"mink: its console log is {node.console.log}{quoted}", status)
        self.node = node
        self.cause = cause


class Node:
    def __init__(self, machine: Machine, rank: int, templates: Sequence[Template], loop: Loop,
                 on_request: OnRequest) -> None:
        self.rank = rank
        self.name = f"node{rank}"
        self.stack = machine.options.stacks[rank]
        self.up = False
        # What mink-port-up has printed.
        self.variables = bytearray()
        self.console = Console(machine.logs / f"{self.name}.console")
        self.channel = Channel(partial(on_request, self))
        self.show_terminal: Sink = lambda _: None
        self._machine = machine
        self._loop = loop
        self._generations = 0
        self._traces: list[BinaryIO] = []

        self._disk_file = tempfile.TemporaryFile(dir=machine.logs)
        self.disk = host.path_of(self._disk_file.fileno())
        shutil.copyfile(templates[-1].path("disk") if templates else machine.blank_disk, self.disk)
        if templates:
            self.console.feed(templates[-1].path("console").read_bytes())
            self.variables += templates[-1].path("variables").read_bytes()
        self.process = self.spawn(templates)
        self._connect()
        if templates:
            self.channel.greet()

    def spawn(self, templates: Sequence[Template] = (), migrating: bool = False) -> Process:
        start = Start(self.rank, self._generations, self.disk, templates, migrating)
        self._generations += 1
        if self._machine.options.trace:
            self._traces.append(self._machine.log(start, "trace").open("w+b", buffering=0))
        # The guest may have been replaced by a snapshot, which has other jobs.
        return Process(self._machine, start, self._loop, self.channel.greet)

    def _connect(self) -> None:
        sockets = self.process.sockets
        # Register the console before the agent, so that it is read first. A kernel warning that a
        # command caused is then noticed before the command's exit status.
        self._loop.receive(sockets["console"], self.console.feed)
        self._loop.receive(sockets["agent"], self.channel.feed)
        self._loop.receive(sockets["terminal"], lambda data: self.show_terminal(data))
        self.channel.attach(sockets["agent"])

    def end(self, process: Process) -> None:
        """End one of the node's QEMUs, and take in the last that it wrote."""
        process.terminate()
        process.reap()
        for each in process.sockets.values():
            self._loop.drain(each)

    def move_to(self, successor: Process) -> None:
        # Do this first, because a QEMU that ends removes the socket that has its first name.
        self.offer_qmp()
        self.end(self.process)
        self.process = successor
        self._connect()
        self.tune()

    def type(self, data: bytearray) -> int:
        """Send the guest's terminal as much as it takes at once, and return how much that was."""
        if not self.channel.attached:
            return 0
        return self.process.sockets["terminal"].send(data, socket.MSG_DONTWAIT)

    def offer_qmp(self) -> None:
        """Let the user in. What they did to a guest any earlier could end up in a template."""
        if folder := self._machine.options.qmp:
            (folder / f"{self.name}.new").replace(folder / f"{self.name}.qmp")

    def withdraw_qmp(self) -> None:
        if folder := self._machine.options.qmp:
            (folder / f"{self.name}.qmp").unlink(missing_ok=True)

    def tune(self) -> None:
        # Leave rxe nodes alone. rxe runs the protocol on the guest's CPUs, so pinning them and
        # lowering their priority halves its bandwidth.
        options = self._machine.options
        if self.stack != "rxe":
            scheduling.tune(self.process.pid, self.rank, len(options.stacks), options.cpus)

    def read_trace(self, sink: Sink) -> None:
        """Pass on the trace events that QEMU has logged since the last call.

        QEMU writes them to a file and not to a pipe, so that a slow terminal cannot slow the
        device.
        """
        for file in self._traces:
            left = os.fstat(file.fileno()).st_size - file.tell()
            for _ in range(0, left, TRACE_CHUNK):
                sink(file.read(TRACE_CHUNK))

    def failure_cause(self) -> str | None:
        """Return the reason why the guest cannot go on, or None if it is healthy."""
        if self.console.report:
            return f"the kernel reported: {self.console.report}"
        return self.channel.failure or self.process.failure_cause()

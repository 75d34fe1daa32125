# SPDX-License-Identifier: GPL-2.0-or-later
"""One guest: its disk, its console and its agent, whichever QEMU it is running in."""

import enum
import os
import shutil
import socket
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO

from ..base import host, sandbox
from ..base.loop import Loop
from ..base.report import EXIT_FAILURE, Failure
from . import scheduling
from .channel import Channel, Job, Respond, Sink
from .child import Child
from .console import Console
from .machine import Machine, Start
from .monitor import Reply
from .process import Process, stand_in
from .template import Template

TRACE_CHUNK = 1 << 20

OnRequest = Callable[["Node", list[str], Respond], None]


class State(enum.StrEnum):
    STARTING = "starting"
    UP = "up"
    PAUSED = "paused"
    DOWN = "down"


class NodeFailure(Failure):
    def __init__(self, node: "Node", cause: str, status: int = EXIT_FAILURE) -> None:
        lines = [f"{node.name}: {cause}"]
        if node.console.oom_victim:
            lines.append(f"{node.name} ran out of memory, so its kernel killed "
                         f"{node.console.oom_victim}: give --memory more than {node.memory_mib}M")
        lines.append(f"its console log is {node.console.log}" +
                     node.console.quote() * (node.state == State.STARTING))
        super().__init__("\nmink: ".join(lines), status)
        self.node = node
        self.cause = cause


class Answer:
    """What a helper program in a guest has printed."""

    def __init__(self, stdin: int | None) -> None:
        self.output = bytearray()
        self._errors = bytearray()
        self.job = Job(self.output.extend, self._errors.extend, stdin=stdin)

    @property
    def done(self) -> bool:
        return self.job.status is not None

    @property
    def errors(self) -> str:
        return self.job.lost or self._errors.decode(errors="replace").strip()


class Node:
    def __init__(self, machine: Machine, rank: int, loop: Loop, on_request: OnRequest) -> None:
        options = machine.options
        self.rank = rank
        self.name = f"node{rank}"
        self.stack = options.stacks[rank]
        self.memory_mib = options.memory_mib
        self.state = State.DOWN
        self.boots = 0
        self.console = Console(self.name, machine.logs / f"{self.name}.console",
                               options.allowed_warnings)
        self.show_terminal: Sink = lambda _: None
        self._machine = machine
        self._loop = loop
        self._on_request = on_request
        self._generations = 0
        self._traces: list[BinaryIO] = []
        self._stand_in: list[Child] = []
        self._report_taken = False
        self._disk_file = tempfile.TemporaryFile(dir=machine.logs)
        self.disk = host.path_of(self._disk_file.fileno())

    def power_on(self, templates: Sequence[Template]) -> None:
        self.dismiss_stand_in()
        self.boots += 1
        self.channel = Channel(self._loop, partial(self._on_request, self))
        self.console.note_boot()
        # What mink-port-up has printed.
        self.variables = bytearray()
        shutil.copyfile(templates[-1].path("disk") if templates else self._machine.blank_disk,
                        self.disk)
        if templates:
            self.console.feed(templates[-1].path("console").read_bytes())
            self.variables += templates[-1].path("variables").read_bytes()
        self.process = self.spawn(templates)
        self.state = State.STARTING
        self._connect()
        if templates:
            self.channel.greet()

    def power_off(self) -> None:
        """The guest gets no notice. The run goes on, and frames for the node are lost."""
        self.state = State.DOWN
        self.channel.detach()
        self.end(self.process)
        self.withdraw_qmp()
        self._stand_in = stand_in(self._machine, self.rank)
        self.channel.close(f"{self.name} is down")

    def dismiss_stand_in(self) -> None:
        for child in self._stand_in:
            child.terminate()
            child.reap()
        self._stand_in = []

    def pause(self) -> Reply:
        self.state = State.PAUSED
        self.process.may_stop = True
        self.channel.detach()
        return self.process.monitor.execute("stop")

    def resume(self) -> Reply:
        self.state = State.UP
        self.process.may_stop = self._machine.options.gdb
        self.channel.wake()
        self.channel.attach(self.process.sockets["agent"])
        for server in self.process.servers:
            server.monitor.execute("cont")
        return self.process.monitor.execute("cont")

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
        process.monitor.close()

    def move_to(self, successor: Process) -> None:
        # Do this first, because a QEMU that ends removes the socket that has its first name.
        self.offer_qmp()
        self.end(self.process)
        self.process = successor
        self._connect()
        self.tune()

    def run_helper(self, argv: Sequence[str], job: Job) -> None:
        """Run a program for the launcher's own ends."""
        self.channel.run(argv, "/", {"PATH": sandbox.PATH}, job)

    def ask(self, argv: Sequence[str], stdin: int | None = None) -> Answer:
        answer = Answer(stdin)
        self.run_helper(argv, answer.job)
        return answer

    def type(self, data: bytearray) -> int:
        """Send the guest's terminal as much as it takes at once, and return how much that was."""
        if self.state != State.UP or not self.channel.attached:
            return 0
        return self.process.sockets["terminal"].send(data, socket.MSG_DONTWAIT)

    def offer_qmp(self) -> None:
        """Let the user in. What they did to a guest any earlier could end up in a template."""
        if folder := self._machine.options.qmp:
            (folder / f"{self.name}.new").replace(folder / f"{self.name}.qmp")
            for path in (server.control_path for server in self.process.servers):
                (folder / path.name).unlink(missing_ok=True)
                (folder / path.name).symlink_to(path)

    def withdraw_qmp(self) -> None:
        if folder := self._machine.options.qmp:
            for name in f"{self.name}.qmp", *(each.control_path.name
                                              for each in self.process.servers):
                (folder / name).unlink(missing_ok=True)

    def tune(self) -> None:
        # Leave rxe nodes alone. rxe runs the protocol on the guest's CPUs, so pinning them and
        # lowering their priority halves its bandwidth.
        options = self._machine.options
        if self.stack != "rxe":
            for child in self.process, *self.process.servers:
                scheduling.tune(child.pid, self.rank, len(options.stacks), options.cpus)

    def read_trace(self, sink: Sink) -> None:
        """Pass on the trace events that QEMU has logged since the last call.

        QEMU writes them to a file and not to a pipe, so that a slow terminal cannot slow the
        device.
        """
        for file in self._traces:
            left = os.fstat(file.fileno()).st_size - file.tell()
            for _ in range(0, left, TRACE_CHUNK):
                sink(file.read(TRACE_CHUNK))

    def take_report(self) -> str | None:
        """Return the kernel's first bug report, once."""
        if self._report_taken or not self.console.report:
            return None
        self._report_taken = True
        return f"the kernel reported: {self.console.report}"

    def cause_of_death(self) -> str | None:
        """Return the reason why the guest cannot go on, unless that was asked for."""
        if self.state == State.DOWN:
            return None
        return self.channel.failure or self.process.failure_cause()

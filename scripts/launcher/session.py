# SPDX-License-Identifier: GPL-2.0-or-later
"""mink run and mink shell, from building to the last guest's end."""

import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from .base import cache, sandbox
from .base.lines import Lines, write_all
from .base.link import SharedLink, SocketLink
from .base.loop import Loop
from .base.options import Options
from .base.report import EXIT_FAILURE, EXIT_TIMEOUT, EXIT_USAGE, Failure, say
from .software import initramfs, qemu
from .software.system import System
from .vm import terminal
from .vm.channel import Job, Sink
from .vm.control import Control
from .vm.machine import Machine
from .vm.node import Node
from .vm.rendezvous import Rendezvous

KEPT_LOGS = 100
TRACE_CHUNK = 1 << 20
POLL_SECONDS = 0.2
# How long to keep reading the console after a bug report starts, so that the log has all of it.
REPORT_SECONDS = 1.5
LEAK_SCAN_SECONDS = 900


@contextmanager
def _limit(seconds: float | None, failure: Callable[[], Failure]) -> Iterator[None]:
    """Raise failure() if the block takes longer than the given time.

    This uses SIGALRM, which also interrupts a write to a pipe whose reader has stopped reading.
    """
    def expire(*_: object) -> None:
        raise failure()

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _failure(node: Node, cause: str, status: int = EXIT_FAILURE, quote: bool = False) -> Failure:
    quoted = node.console.quote() if quote else ""
    return Failure(f"{node.name}: {cause}\nmink: its console log is {node.console.log}{quoted}",
                   status)


class Session:
    def __init__(self, machine: Machine, system: System) -> None:
        self._machine = machine
        self._options = machine.options
        self._cwd = system.root.share_point(Path.cwd())
        self._variables = system.variables
        self._loop = Loop()
        self._nodes: list[Node] = []
        self._rendezvous = Rendezvous(self._nodes)
        self._port_variables: dict[Node, dict[str, str]] = {}
        self._statuses: dict[Node, int] = {}
        self._streams: list[Lines] = []
        self._traces: list[tuple[BinaryIO, Sink]] = []

    def run(self) -> None:
        control = self._options.control and Control(
            self._options.control, len(self._options.stacks), self._loop,
            lambda rank, argv, job: self._run_job(self._nodes[rank], argv, {}, job))
        try:
            for rank in range(len(self._options.stacks)):
                self._nodes.append(Node(self._machine, rank, self._loop,
                                        self._rendezvous.handle_request))
                if self._options.trace:
                    self._traces.append((self._machine.trace_log(rank).open("a+b", buffering=0),
                                         self._sink(self._nodes[rank], 2)))
            with _limit(self._options.boot_timeout, self._boot_expired):
                self._boot()
                if self._options.faults:
                    self._add_faults()
            if control:
                control.serve()
            with _limit(self._options.timeout, self._command_expired):
                if self._options.command:
                    self._run_command()
                else:
                    self._run_shell()
            if self._options.software.kernel == "debug":
                with _limit(LEAK_SCAN_SECONDS, lambda: Failure("kmemleak's scan did not end")):
                    self._find_leaks()
        finally:
            for node in self._nodes:
                node.terminate()
            for node in self._nodes:
                node.reap()
            self._print_traces()
            for stream in self._streams:
                stream.flush()

    def _print_traces(self) -> None:
        """Print the trace events that QEMU has logged since the last call.

        QEMU writes them to a file and not to a pipe, so that a slow terminal cannot slow the
        device.
        """
        for file, sink in self._traces:
            left = os.fstat(file.fileno()).st_size - file.tell()
            for _ in range(0, left, TRACE_CHUNK):
                sink(file.read(TRACE_CHUNK))

    def _run_once(self) -> None:
        self._loop.run_once(POLL_SECONDS)
        self._print_traces()
        for node in self._nodes:
            if node.failure_cause():
                self._await_report(node)
                booted = node in self._port_variables
                raise _failure(node, str(node.failure_cause()), quote=not booted)

    def _await_report(self, node: Node) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        end = time.monotonic() + (REPORT_SECONDS if node.console.report else POLL_SECONDS)
        while (left := end - time.monotonic()) > 0:
            self._loop.run_once(left)

    def _boot(self) -> None:
        statuses: dict[Node, int] = {}
        started: dict[Node, tuple[bytearray, bytearray]] = {}
        while len(self._port_variables) < len(self._nodes):
            self._run_once()
            for node in self._nodes:
                if node.channel.connected and node not in started:
                    output, errors = started[node] = bytearray(), bytearray()
                    job = Job(output.extend, errors.extend, partial(statuses.__setitem__, node))
                    node.channel.run(["mink-port-up"], "/", {"PATH": sandbox.PATH}, job)
                if node in statuses:
                    self._port_came_up(node, statuses.pop(node), *started[node])

    def _port_came_up(self, node: Node, status: int, output: bytearray, errors: bytearray) -> None:
        if status:
            cause = errors.decode(errors="replace").strip()
            raise _failure(node, f"the port did not come up: {cause}", quote=True)
        node.tune(self._options)
        self._port_variables[node] = dict(line.split("=", 1) for line in output.decode().split())

    def _add_faults(self) -> None:
        nodes = [node for node in self._nodes if self._options.stacks[node.rank] != "rxe"]
        for node in nodes:
            node.add_faults(";".join(self._options.faults))
        for node in nodes:
            while node.fault_response is None:
                self._run_once()
            if node.fault_response:
                raise Failure(f"--fault: {node.fault_response}", EXIT_USAGE)

    def _find_leaks(self) -> None:
        statuses: dict[Node, int] = {}
        for node in self._nodes:
            sink = self._sink(node, 2)
            node.channel.run(["mink-find-leaks"], "/", {"PATH": sandbox.PATH},
                             Job(sink, sink, partial(statuses.__setitem__, node)))
        while len(statuses) < len(self._nodes):
            self._run_once()
        for node, status in statuses.items():
            if status:
                raise _failure(node, "kmemleak found a leak")

    def _boot_expired(self) -> Failure:
        late = [node for node in self._nodes if node not in self._port_variables] or self._nodes
        what = "bring its port up" if late[0].channel.connected else "boot"
        return _failure(late[0], f"did not {what} within {self._options.boot_timeout:g} s",
                        quote=True)

    def _command_expired(self) -> Failure:
        late = [node for node in self._nodes if node not in self._statuses] or self._nodes
        return _failure(late[0], f"timed out after {self._options.timeout:g} s", EXIT_TIMEOUT)

    def _sink(self, node: Node, fd: int) -> Sink:
        if len(self._nodes) == 1:
            return partial(write_all, fd)
        prefix = f"{node.name}: ".encode()
        self._streams.append(Lines(lambda line: write_all(fd, prefix + line + b"\n")))
        return self._streams[-1].feed

    def _start(self, node: Node, argv: list[str], extra: dict[str, str]) -> None:
        def exited(status: int) -> None:
            self._statuses[node] = status
            if not status:
                self._rendezvous.finish(node)

        self._run_job(node, argv, extra, Job(self._sink(node, 1), self._sink(node, 2), exited))

    def _run_job(self, node: Node, argv: list[str], extra: dict[str, str], job: Job) -> None:
        env = {"PATH": sandbox.PATH, "HOME": "/root", "USER": "root", "LANG": "C.UTF-8",
               "MINK_RANK": str(node.rank), "MINK_NODES": str(len(self._nodes)),
               **self._variables, **self._port_variables[node], **extra, **self._options.env}
        node.channel.run(argv, self._cwd, env, job)

    def _check_statuses(self) -> None:
        for node, status in self._statuses.items():
            if status:
                raise _failure(node, f"the command exited with status {status}", status)

    def _run_command(self) -> None:
        for node in self._nodes:
            self._start(node, self._options.command, {})
        while len(self._statuses) < len(self._nodes):
            self._run_once()
            self._check_statuses()

    def _run_shell(self) -> None:
        if len(self._nodes) > 1:
            say("Ctrl-] switches to the next node; leaving any shell ends all")
        user = terminal.Terminal(self._nodes, self._loop)
        for node in self._nodes:
            self._start(node, terminal.SHELL, {"TERM": os.environ.get("TERM", "dumb")})
        with user.raw():
            while not self._statuses:
                self._run_once()
                user.forward_input()
        self._check_statuses()


def _check_room(archive: Path, options: Options) -> None:
    """Refuse to boot guests whose memory is too small for the initramfs.

    A guest holds both the archive and its files while it unpacks them, and needs further memory to
    run.
    """
    if (needed := (archive.stat().st_size * 3 >> 20) + 128) > options.memory_mib:
        raise Failure(f"the modules and programs to add need --memory {needed}M", EXIT_USAGE)


def run(system: System, options: Options) -> None:
    link = (SocketLink() if options.link == "socket" else
            SharedLink(len(options.stacks), options.pcap))
    logs = cache.run_folder(KEPT_LOGS)
    with ExitStack() as cleanup:
        cleanup.callback((logs / "initramfs").unlink, missing_ok=True)
        initramfs.write(logs / "initramfs", system, options.stacks, options.modules)
        _check_room(logs / "initramfs", options)
        machine = Machine(options, qemu.command(system.base, qemu.build(system.base)),
                          system.kernel.image, logs / "initramfs", system.root.image, link, logs,
                          Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mink-"))))
        if options.qmp:
            options.qmp.mkdir(parents=True, exist_ok=True)
        for rank in range(len(options.stacks) if options.gdb else 0):
            say(f"node{rank} {'can take' if rank else 'waits for'} gdb: "
                f"target remote {machine.gdb_socket(rank)}")
        say(f"booting {', '.join(options.stacks)} ({options.accel})")
        Session(machine, system).run()

# SPDX-License-Identifier: GPL-2.0-or-later
"""mink run and mink shell, from building to the last guest's end."""

import os
import resource
import tempfile
from collections import deque
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from .base import cache, host, sandbox
from .base.link import SharedLink, SocketLink
from .base.options import Options
from .base.report import EXIT_TIMEOUT, EXIT_USAGE, Failure, say
from .software import disks, payloads, qemu
from .software.payloads import Payloads
from .software.system import System
from .vm import migration, terminal
from .vm.boot import Boot
from .vm.channel import Job, Respond
from .vm.cluster import Cluster, limit
from .vm.control import Control
from .vm.machine import NIC, Machine
from .vm.node import Node, NodeFailure
from .vm.rendezvous import Rendezvous

KEPT_LOGS = 100
LEAK_SCAN_SECONDS = 900
# The part of the time for booting after which a guest that has another way to start is given up.
FIRST_TRY = 1 / 4


class Session:
    def __init__(self, machine: Machine, system: System, files: Payloads) -> None:
        self._options = machine.options
        self._system = system
        self._files = files
        self._cwd = system.root.share_point(Path.cwd())
        self._cluster = Cluster(machine, self._handle_request)
        self._nodes = self._cluster.nodes
        self._rendezvous = Rendezvous(self._nodes)
        self._migrations: deque[tuple[Node, Respond]] = deque()
        self._statuses: dict[Node, int] = {}

    def run(self) -> None:
        control = self._options.control and Control(
            self._options.control, len(self._options.stacks), self._cluster.loop,
            lambda rank, argv, job: self._run_job(self._nodes[rank], argv, {}, job))
        try:
            boot = self._start_kernels()
            with limit(self._options.boot_timeout,
                       partial(self._late, "bring its port up", self._options.boot_timeout)):
                boot.finish(self._cwd)
                self._add_faults()
            if control:
                control.serve()
            with limit(self._options.timeout, self._command_expired):
                if self._options.command:
                    self._run_command()
                else:
                    self._run_shell()
            if self._options.software.kernel == "debug":
                with limit(LEAK_SCAN_SECONDS, lambda: Failure("kmemleak's scan did not end")):
                    self._find_leaks()
        finally:
            self._cluster.stop()

    def _start_kernels(self) -> Boot:
        """A guest that does not resume is booted. One that does not boot under KVM is emulated."""
        discarded = 0
        while True:
            machine = self._cluster.machine
            may_fall_back = machine.options.accel == "kvm" and self._options.may_fall_back
            seconds = self._options.boot_timeout
            seconds = seconds * FIRST_TRY if seconds and may_fall_back else seconds
            # If even templates that have just been made fail, do without.
            boot = Boot(self._cluster, self._files, self._system.kernel.identity,
                        cold=self._options.cold or discarded > 1)
            try:
                with limit(seconds, partial(self._late, "boot", seconds)):
                    boot.start_kernels()
                return boot
            except NodeFailure as failure:
                node = failure.node
                if node.process.start.templates and not node.process.was_signalled():
                    say(f"{node.name} did not resume, so it boots: {failure.cause}")
                    node.process.start.templates[0].discard()
                    discarded += 1
                elif may_fall_back and not node.process.was_signalled():
                    say(f"KVM does not work here: {node.name}: {failure.cause}\n"
                        "mink: booting again under TCG, which --accel tcg would choose at once")
                    self._cluster.machine = replace(machine,
                                                    options=replace(machine.options, accel="tcg"))
                else:
                    raise
            self._cluster.stop()

    def _late(self, what: str, seconds: float | None) -> Failure:
        late = ([node for node in self._nodes if not node.channel.connected] or
                [node for node in self._nodes if not node.variables] or self._nodes)
        message = f"did not {what} within {seconds:g} s"
        return NodeFailure(late[0], message) if late else Failure(f"the guests {message}")

    def _handle_request(self, node: Node, words: list[str], respond: Respond) -> None:
        match words:
            case ["mink-node", "migrate", name]:
                if named := [each for each in self._nodes if each.name == name]:
                    self._migrations.append((named[0], respond))
                else:
                    respond(2, f"'{name}' is not a node of this run")
            case ["mink-node", *_]:
                respond(2, "usage: mink-node migrate NODE")
            case _:
                self._rendezvous.handle_request(node, words, respond)

    def _run_once(self) -> None:
        self._cluster.run_once()
        while self._migrations:
            node, respond = self._migrations.popleft()
            error = migration.migrate(self._cluster, node)
            respond(int(bool(error)), f"{node.name} has not moved: {error}" if error else "")

    def _add_faults(self) -> None:
        arguments = {"path": NIC, "property": "fault", "value": ";".join(self._options.faults)}
        replies = [node.process.monitor.execute("qom-set", arguments) for node in self._nodes
                   if self._options.faults and node.stack != "rxe"]
        if error := self._cluster.collect(replies):
            raise Failure(f"--fault: {error}", EXIT_USAGE)

    def _find_leaks(self) -> None:
        statuses: dict[Node, int] = {}
        for node in self._nodes:
            sink = self._cluster.sink(node, 2)
            node.channel.run(["mink-find-leaks"], "/", {"PATH": sandbox.PATH},
                             Job(sink, sink, partial(statuses.__setitem__, node)))
        self._cluster.wait(lambda: len(statuses) == len(self._nodes))
        for node, status in statuses.items():
            if status:
                raise NodeFailure(node, "kmemleak found a leak")

    def _command_expired(self) -> Failure:
        late = [node for node in self._nodes if node not in self._statuses] or self._nodes
        return NodeFailure(late[0], f"timed out after {self._options.timeout:g} s", EXIT_TIMEOUT)

    def _start(self, node: Node, argv: list[str], extra: dict[str, str]) -> None:
        def exited(status: int) -> None:
            self._statuses[node] = status
            if not status:
                self._rendezvous.finish(node)

        sink = partial(self._cluster.sink, node)
        self._run_job(node, argv, extra, Job(sink(1), sink(2), exited))

    def _run_job(self, node: Node, argv: list[str], extra: dict[str, str], job: Job) -> None:
        port = dict(word.split("=", 1) for word in node.variables.decode().split())
        env = {"PATH": sandbox.PATH, "HOME": "/root", "USER": "root", "LANG": "C.UTF-8",
               "MINK_RANK": str(node.rank), "MINK_NODES": str(len(self._nodes)),
               **self._system.variables, **port, **extra, **self._options.env}
        node.channel.run(argv, self._cwd, env, job)

    def _check_statuses(self) -> None:
        for node, status in self._statuses.items():
            if status:
                raise NodeFailure(node, f"the command exited with status {status}", status)

    def _run_command(self) -> None:
        for node in self._nodes:
            self._start(node, self._options.command, {})
        while len(self._statuses) < len(self._nodes):
            self._run_once()
            self._check_statuses()

    def _run_shell(self) -> None:
        if len(self._nodes) > 1:
            say("Ctrl-] switches to the next node; leaving any shell ends all")
        user = terminal.Terminal(self._nodes, self._cluster.loop)
        for node in self._nodes:
            self._start(node, terminal.SHELL, {"TERM": os.environ.get("TERM", "dumb")})
        with user.raw():
            while not self._statuses:
                self._run_once()
                user.forward_input()
        self._check_statuses()


def run(system: System, options: Options) -> None:
    nodes = len(options.stacks)
    # With its templates, each node takes some thirty descriptors.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    link = (SocketLink() if options.link == "socket" else
            SharedLink(nodes, options.pcap, spare_cores=host.JOBS // nodes > options.cpus))
    files = payloads.get(system, options.stacks, options.modules)
    emulator, images = qemu.get(system.base), disks.get(system.base, system.root)
    with ExitStack() as cleanup:
        machine = Machine(options, emulator, system.kernel.image, images, system.base.blank_image,
                          link, cache.run_folder(KEPT_LOGS),
                          Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mink-"))))
        cleanup.callback(machine.initramfs.unlink, missing_ok=True)
        if options.qmp:
            options.qmp.mkdir(parents=True, exist_ok=True)
        for rank in range(nodes if options.gdb else 0):
            say(f"node{rank} {'can take' if rank else 'waits for'} gdb: "
                f"target remote {machine.gdb_socket(rank)}")
        say(f"booting {', '.join(options.stacks)} ({options.accel})")
        Session(machine, system, files).run()

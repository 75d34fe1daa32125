# SPDX-License-Identifier: GPL-2.0-or-later
"""mink run and mink shell, from building to the last guest's end."""

import resource
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .base import cache, host, interrupts, link
from .base.options import Options
from .base.report import EXIT_MISTAKE, EXIT_TIMEOUT, Failure, say
from .software import disks, payloads, qemu
from .software.payloads import Payloads
from .software.system import System
from .vm import diagnosis, explanation, faults, leaks, terminal
from .vm.boot import Boot
from .vm.channel import Respond
from .vm.cluster import Cluster
from .vm.commands import Commands
from .vm.control import Control
from .vm.cores import Cores
from .vm.local import LocalCopies
from .vm.machine import Machine
from .vm.node import Node, NodeFailure, State
from .vm.power import Power
from .vm.rendezvous import Rendezvous
from .vm.reports import Reports
from .vm.shares import Shares

KEPT_LOGS = 100


class TimeOut(NodeFailure):
    pass


class Session:
    def __init__(self, machine: Machine, system: System, files: Payloads) -> None:
        self._options = machine.options
        self._cluster = Cluster(machine, self._handle_request)
        self._nodes = self._cluster.nodes
        self._boot = Boot(self._cluster, files, system.kernel.identity)
        self._commands = Commands(self._cluster, system.variables, self._note_failure)
        self._rendezvous = Rendezvous(self._nodes, self._options.nics, self._commands)
        self._copies = LocalCopies(self._cluster)
        self._reports = Reports(self._cluster)
        self._power = Power(self._cluster, self._copies, self._reports, self._start_again)
        self._cores = Cores(self._options, machine.logs)
        self._failures: list[Failure] = []
        self._ending = False

    def run(self) -> None:
        control = self._options.control and Control(self._options.control, self._cluster,
                                                    self._commands, self._power)
        try:
            with self._noting_failure():
                self._boot.start_all()
                self._prepare(self._nodes)
            if not self._failures:
                self._cluster.on_failure = self._note_guest_failure
                if control:
                    control.serve()
                with self._noting_failure():
                    self._run_commands()
                self._wind_down()
            else:
                self._reports.fetch(self._nodes)
            explanations = explanation.explain(self._reports.all, self._nodes, self._options.nics,
                                               whole=self._options.explain)
        finally:
            self._cluster.stop()
        self._cores.report()
        self._conclude(explanations)

    def _conclude(self, explanations: list[str]) -> None:
        """A mistake decides the status, unless the launcher itself was stopped or has failed."""
        messages = [str(failure) for failure in self._failures if str(failure)]
        status = self._failures[0].status if self._failures else 0
        if any(report.kind == "mistake" for report in self._reports.all):
            messages.append("the device has proved a mistake")
            if not self._failures or isinstance(self._failures[0], NodeFailure):
                status = EXIT_MISTAKE
        if messages or self._options.explain:
            messages += explanations or ["no RDMA errors"] * self._options.explain
        if status:
            raise Failure("\nmink: ".join(messages), status)
        for message in messages:
            say(message)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self._failures.append(failure)

    def _note_failure(self, failure: NodeFailure) -> None:
        goes_on = self._options.keep_going and failure.node is not self._power.subject
        if not goes_on and not self._ending:
            raise failure
        self._failures.append(failure)

    def _note_guest_failure(self, failure: NodeFailure) -> None:
        if failure.node.cause_of_death():
            self._commands.failed.add(failure.node)
            failure.node.power_off()
        self._note_failure(failure)

    def _handle_request(self, node: Node, words: list[str], respond: Respond) -> None:
        match words:
            case ["mink-node", *arguments]:
                self._power.handle_request(arguments, respond)
            case ["mink-ask", "core", *arguments]:
                self._cores.handle_request(node, arguments, respond)
            case _:
                self._rendezvous.handle_request(node, words, respond)

    def _prepare(self, nodes: Sequence[Node]) -> None:
        if self._options.local:
            self._copies.make(nodes)
        self._reports.begin(nodes)
        faults.add(self._cluster, nodes)

    def _start_again(self, node: Node) -> None:
        self._boot.start_again(node)
        self._prepare([node])
        self._commands.start(node)

    def _time_out(self) -> Failure:
        late = self._commands.working() or self._nodes
        return TimeOut(late[0], f"timed out after {self._options.timeout:g} s", EXIT_TIMEOUT)

    def _resume_all(self) -> None:
        for node in self._nodes:
            if node.state == State.PAUSED:
                node.resume()

    def _run_commands(self) -> None:
        with ExitStack() as stack:
            stack.enter_context(interrupts.limit(self._options.timeout, self._time_out))
            user = None
            if self._options.shell:
                if len(self._nodes) > 1:
                    say("Ctrl-] switches to the next node; leaving any shell ends all")
                user = terminal.Terminal(self._nodes, self._cluster.loop)
                stack.enter_context(user.raw())
            for node in self._nodes:
                self._commands.start(node)
            while not self._commands.are_over():
                if not self._power.serve_one():
                    self._cluster.run_once()
                self._commands.judge()
                self._rendezvous.update()
                if not self._commands.have_driver():
                    self._resume_all()
                if user:
                    user.forward_input()

    def _wind_down(self) -> None:
        """Whatever has happened, let the commands write their reports, and keep their files."""
        self._ending = True
        self._reports.fetch(self._nodes)
        with self._noting_failure():
            if any(isinstance(failure, TimeOut) for failure in self._failures):
                diagnosis.explain(self._cluster, self._rendezvous)
            self._resume_all()
            self._commands.stop()
        for node in self._nodes if self._options.local else []:
            with self._noting_failure():
                self._copies.bring_back(node)
        if self._options.software.kernel == "debug" and not self._failures:
            with self._noting_failure():
                leaks.find(self._cluster)


def _links(options: Options) -> list[link.Link]:
    nodes = len(options.stacks)
    if options.link == "socket":
        return [link.DatagramLink() if options.vfio_user else link.SocketLink()
                for _ in range(options.nics)]
    if options.link == "tap":
        return [link.TapLink(nodes) for _ in range(options.nics)]
    if options.pcap and options.stacks == ["rxe"]:
        say("--pcap cannot see what Soft-RoCE sends to itself")
    capture = link.start_capture(options.pcap) if options.pcap else None
    return [link.SharedLink(nodes, capture, spare_cores=host.JOBS // nodes > options.cpus)
            for _ in range(options.nics)]


def run(system: System, options: Options) -> None:
    # With its templates, each node takes some thirty descriptors.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    links, shares = _links(options), Shares(system.root, options.shares, options.local)
    emulator = qemu.stock(system) if options.vfio_user else qemu.get(system.base)
    images = disks.get(system.base, system.root, emulator)
    with ExitStack() as cleanup:
        machine = Machine(options, emulator, system.kernel.image, images, system.base.blank_image,
                          links, shares, cache.run_folder(KEPT_LOGS),
                          Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mink-"))))
        cleanup.callback(machine.initramfs.unlink, missing_ok=True)
        faults.check(machine)
        files = payloads.get(system, options.stacks, options.modules)
        if options.qmp:
            options.qmp.mkdir(parents=True, exist_ok=True)
        for rank in range(len(options.stacks) if options.gdb else 0):
            say(f"node{rank} {'can take' if rank else 'waits for'} gdb: "
                f"target remote {machine.gdb_socket(rank)}")
        say(f"booting {', '.join(options.stacks)} ({options.accel})")
        if options.vfio_user:
            say("over vfio-user, guests have no VFs, cannot migrate, and always boot cold")
        if options.strict is not None:
            say(f"strict mode has the seed {options.strict}; --strict={options.strict} repeats it")
        with interrupts.deferred():
            Session(machine, system, files).run()

# SPDX-License-Identifier: GPL-2.0-or-later
"""Bringing nodes up, from templates as far as there are any.

A start has three steps, and a node is saved as a template after each:

0. The kernel boots and starts the agent. This is the same for all nodes with the same hardware.
1. The node gets its name and the modules, and brings its port up.
2. It gets the provider and the other programs.

A cold start takes the same steps. What belongs to one run alone comes after them all.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..base import cache, host, link, sandbox
from ..base.report import EXIT_USAGE, Failure, say
from ..software import disks
from ..software.payloads import Payload, Payloads
from . import template
from .channel import Job
from .cluster import Cluster
from .machine import NIC, RAM
from .monitor import Reply
from .node import Node, NodeFailure
from .template import Template

KERNEL, PORT, PROGRAMS = STEPS = range(3)

_PCI = "0000:01:00.0"
_ARCHIVE = "/run/mink-files"
_UNPACK = f"busybox cpio --quiet -idmu < {_ARCHIVE}; rm {_ARCHIVE}"


def _hosts(nodes: int) -> bytes:
    lines = ["127.0.0.1 localhost", "::1 localhost"]
    lines += [f"{address} node{rank}" for rank in range(nodes) for address in link.addresses(rank)]
    return "".join(f"{line}\n" for line in lines).encode()


def _set(node: Node, path: str, name: str, value: object) -> Reply:
    return node.process.monitor.execute("qom-set", {"path": path, "property": name, "value": value})


class Boot:
    def __init__(self, cluster: Cluster, payloads: Payloads, kernel_identity: str,
                 cold: bool) -> None:
        self._cluster = cluster
        self._machine = cluster.machine
        self._payloads = payloads
        self._kernel_identity = kernel_identity
        options = self._machine.options
        # The number of steps that templates may stand in for. A debugger wants to see all of the
        # boot, and rules that the device starts with are aimed at it. A trace or a capture wants to
        # see the probe.
        self._warm_steps = (0 if cold or options.gdb or "fault" in options.device_properties else
                            1 if options.trace or options.pcap else len(STEPS))
        # For each rank, the templates that it has started from or been saved as, by step.
        self._chains: dict[int, list[Template]] = {}
        self._found: dict[str, Template | None] = {}

    def _key(self, rank: int, chain: Sequence[Template]) -> str:
        """The key of the template that would come next."""
        machine, stack = self._machine, self._machine.options.stacks[rank]
        if len(chain) == PROGRAMS:
            return cache.digest(chain[-1].identity, self._payloads.programs.key)
        if len(chain) == PORT:
            model = None if stack == "rxe" else machine.qemu.folder
            return cache.digest(chain[-1].identity, self._payloads.modules.key, model, rank, stack)
        # Under KVM, a guest's CPU is the host's own, as far as the host's kernel passes it on.
        cpu = (host.cpu_identity(), os.uname().release) if machine.options.accel == "kvm" else None
        return cache.digest(Path(__file__).read_bytes(), machine.qemu.shell, cpu,
                            machine.hardware(stack, mac=""), machine.kernel_arguments(stack),
                            self._kernel_identity, self._payloads.initramfs.key,
                            [disks.identify(image) for image in machine.disks])

    def _find(self, key: str) -> Template | None:
        self._found[key] = self._found.get(key) or template.find(key)
        return self._found[key]

    def _find_chain(self, rank: int) -> list[Template]:
        chain: list[Template] = []
        while len(chain) < self._warm_steps and (found := self._find(self._key(rank, chain))):
            chain.append(found)
        return chain

    def _archive(self, payload: Payload) -> bytes:
        """A guest holds an archive and its files at once, and needs further memory to run."""
        if (needed := (len(payload.archive) * 3 >> 20) + 128) > self._machine.options.memory_mib:
            raise Failure(f"the modules and programs to add need --memory {needed}M", EXIT_USAGE)
        return payload.archive

    def _start(self, rank: int) -> Node:
        chain = self._chains[rank] = self._find_chain(rank)
        if not chain and not self._machine.initramfs.exists():
            self._machine.initramfs.write_bytes(self._archive(self._payloads.initramfs))
        return self._cluster.start(rank, tuple(chain))

    def _await_agents(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if not self._warm_steps:
                self._cluster.collect([node.process.monitor.greeting])
                node.offer_qmp()
        self._cluster.wait(lambda: all(node.channel.connected for node in nodes))
        for node in nodes:
            node.channel.wake()

    def start_kernels(self) -> None:
        """Start every node, and wait for its agent. Only one of each kind has to boot."""
        ranks = range(len(self._machine.options.stacks))
        pioneers = {self._key(rank, []): rank for rank in reversed(ranks)
                    if self._warm_steps and not self._find_chain(rank)}
        nodes = [self._start(rank) for rank in sorted(pioneers.values())]
        self._await_agents(nodes)
        self._save([node for node in nodes if not self._chains[node.rank]], KERNEL)
        self._await_agents([self._start(rank) for rank in ranks if rank not in pioneers.values()])

    def finish(self, share_point: str) -> None:
        nodes = self._cluster.nodes
        for step, take in (PORT, self._bring_ports_up), (PROGRAMS, self._add_programs):
            behind = [node for node in nodes if len(node.process.start.templates) <= step]
            take(behind)
            self._save([node for node in behind
                        if len(self._chains[node.rank]) == step < self._warm_steps], step)

        for node in nodes:
            node.channel.wake()
            node.channel.write("/etc/hosts", _hosts(len(nodes)))
            node.channel.mount_share(share_point)
            node.channel.greet()
        self._cluster.wait(lambda: not any(node.channel.owes_greeting for node in nodes))
        for node in nodes:
            node.up = True
            node.tune()
            if self._warm_steps:
                node.offer_qmp()

    def _run(self, nodes: Sequence[Node], payload: Payload, script: str, what: str) -> None:
        """Unpack the payload on each node, and run a script whose output holds variables."""
        statuses: dict[Node, int] = {}
        errors = {node: bytearray() for node in nodes}
        for node in nodes:
            node.channel.write(_ARCHIVE, self._archive(payload))
            node.channel.run(["sh", "-ec", f"{_UNPACK}; {script}"], "/", {"PATH": sandbox.PATH},
                             Job(node.variables.extend, errors[node].extend,
                                 partial(statuses.__setitem__, node)))
        self._cluster.wait(lambda: len(statuses) == len(nodes) or any(statuses.values()))
        for node, status in statuses.items():
            if status:
                raise NodeFailure(node, f"{what}: {errors[node].decode(errors='replace').strip()}")

    def _bring_ports_up(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            node.channel.write("/run/mink-node", f"rank={node.rank} stack={node.stack}\n".encode())
            for path in "/etc/hostname", "/proc/sys/kernel/hostname":
                node.channel.write(path, f"{node.name}\n".encode())
            # Until it is reset, a virtio NIC has the address of the node that was saved.
            for action in ("unbind", "bind") if node.stack == "rxe" else ():
                node.channel.write(f"/sys/bus/pci/drivers/virtio-pci/{action}", _PCI.encode())
        self._run(nodes, self._payloads.modules, "mink-port-up", "the port did not come up")

    def _add_programs(self, nodes: Sequence[Node]) -> None:
        self._run(nodes, self._payloads.programs, "", "the programs could not be added")

    def _nic_is_untouched(self, node: Node) -> bool:
        """A kernel that has the driver built in has already seen the address of its NIC."""
        if node.stack == "rxe":
            return True
        reply = node.process.monitor.execute("qom-get", {"path": NIC, "property": "stats"})
        self._cluster.collect([reply])
        return not reply.value["commands"]

    def _omit(self, node: Node, step: int, omit: bool) -> None:
        node.process.may_stop = omit
        _set(node, RAM, "omit-ram", omit)
        if step == KERNEL and node.stack != "rxe":
            _set(node, NIC, "x-omit-core", omit)

    def _write(self, folders: dict[Node, Path]) -> None:
        """The migration leaves each guest stopped, so its RAM and its disk can follow."""
        with ExitStack() as files:
            def uri(folder: Path) -> str:
                file = files.enter_context((folder / "devices").open("wb"))
                return f"file:{host.path_of(file.fileno())}"

            error = self._cluster.collect(
                [node.process.monitor.execute("migrate", {"uri": uri(folder)})
                 for node, folder in folders.items()])
            for node in folders:
                outcome = self._cluster.await_migration(node.process)
                if outcome.get("status") != "completed":
                    error = error or outcome.get("error-desc", "QEMU could not save the guest")
        # QEMU keeps the path of the RAM, to compare the next step with. So that file stays open.
        error = error or self._cluster.collect(
            [_set(node, RAM, "save", host.path_of(os.open(folder / "ram", os.O_CREAT, 0o666)))
             for node, folder in folders.items()])
        if error:
            raise OSError(error)
        for node, folder in folders.items():
            shutil.copyfile(node.disk, folder / "disk")
            shutil.copyfile(node.console.log, folder / "console")
            (folder / "variables").write_bytes(node.variables)

    def _save(self, nodes: Sequence[Node], step: int) -> None:
        """Save nodes as templates. The run goes on without those that cannot be saved."""
        keys = {node: self._key(node.rank, self._chains[node.rank]) for node in nodes
                if step != KERNEL or self._nic_is_untouched(node)}
        folders: dict[Node, Path] = {}
        try:
            with ExitStack() as drafts:
                for node, key in keys.items():
                    if folder := drafts.enter_context(template.draft(key)):
                        folders[node] = folder
                        self._omit(node, step, True)
                self._write(folders)
            saved = True
        except OSError as error:
            say(f"cannot save a template, so the next start will be as slow: {error}")
            saved = False
        for node in folders:
            self._omit(node, step, False)
            self._cluster.collect([node.process.monitor.execute("cont")])
            if saved and (found := self._find(keys[node])):
                self._chains[node.rank].append(found)

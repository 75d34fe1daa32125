# SPDX-License-Identifier: GPL-2.0-or-later
"""Bringing nodes up, from templates as far as there are any.

A start has three or four steps, and a node is saved as a template after each:

0. The kernel boots and starts the agent. This is the same for all nodes with the same hardware.
1. The node gets its name and the modules, and brings its ports up.
2. It gets the provider and the other programs.
3. With --systemd, that starts, and so do the packages' services.

A cold start takes the same steps. What belongs to one run alone comes after them all.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import product
from pathlib import Path

from ..base import cache, host, interrupts, link
from ..base.report import EXIT_USAGE, Failure, say
from ..software import disks
from ..software.payloads import Payload, Payloads
from . import saving, template
from .cluster import Cluster
from .machine import Machine, pci_address
from .node import Node, NodeFailure, State
from .template import Template

KERNEL, PORT, PROGRAMS, SYSTEMD = range(4)
# The part of the time for booting after which a guest that has another way to start is given up.
FIRST_TRY = 1 / 4

_ARCHIVE = "/run/mink-files"
_UNPACK = f"busybox cpio --quiet -idmu < {_ARCHIVE}; rm {_ARCHIVE}"
# ib_cm makes its connection IDs from a number that it draws when it is loaded. If a node came back
# with the same IDs, its peers would take its new requests for repeats of old ones, and ignore them.
_RENEW_CM = """
[ -e /sys/module/ib_cm/refcnt ] || exit 0
rmmod rdma_ucm rdma_cm ib_cm
modprobe rdma_ucm
"""
# mlx5_ib makes thousands of keys ahead of their use. Those that it made before strict mode began
# would be the same for every seed.
_EMPTY_KEY_CACHE = """
for size in /sys/kernel/debug/mlx5/*/mr_cache/*/size; do
    [ ! -e "$size" ] || echo 0 > "${size%size}limit" || :
    while [ -e "$size" ] && read -r count < "$size" && [ "$count" != 0 ]; do
        echo 0 > "$size" || break
    done
done 2> /dev/null
"""
# A slow guest outlasts the time limits of these tools. The boot has a limit of its own.
_AWAIT_SYSTEMD = """
until [ -S /run/systemd/private ]; do sleep 0.1; done
until systemctl is-system-running --wait | grep -qxE 'running|degraded|maintenance'; do
    sleep 0.1
done
udevadm settle --timeout=1h
while systemctl list-jobs --no-legend | grep -q .; do sleep 0.1; done
"""


def _hosts(ranks: Iterable[int], nics: int) -> bytes:
    lines = ["127.0.0.1 localhost", "::1 localhost"]
    lines += [f"{address} {link.host_name(rank, nic)}" for rank in ranks for nic in range(nics)
              for address in link.addresses(rank, nic)]
    return "".join(f"{line}\n" for line in lines).encode()


class Boot:
    def __init__(self, cluster: Cluster, payloads: Payloads, kernel_identity: str) -> None:
        self._cluster = cluster
        self._payloads = payloads
        self._kernel_identity = kernel_identity
        options = self._machine.options
        self._steps = {PORT: self._bring_ports_up, PROGRAMS: self._add_programs}
        if options.systemd:
            self._steps[SYSTEMD] = self._start_systemd
        # The number of steps that templates may stand in for. A debugger wants to see all of the
        # boot, and rules that the device starts with are aimed at it. A trace or a capture wants to
        # see the probe.
        is_cold = options.cold or options.gdb or "fault" in options.device_properties
        self._warm_steps = (0 if is_cold else
                            1 if options.trace or options.pcap else 1 + len(self._steps))
        # For each rank, the templates that it has started from or been saved as, by step.
        self._chains: dict[int, list[Template]] = {}
        self._found: dict[str, Template | None] = {}

    @property
    def _machine(self) -> Machine:
        return self._cluster.machine

    def _empties_key_cache(self, stack: str) -> bool:
        return stack == "mlx5" and self._machine.options.strict is not None

    def _key(self, rank: int, chain: Sequence[Template]) -> str:
        """The key of the template that would come next."""
        machine, stack = self._machine, self._machine.options.stacks[rank]
        if len(chain) == SYSTEMD:
            return cache.digest(chain[-1].identity)
        if len(chain) == PROGRAMS:
            return cache.digest(chain[-1].identity, self._payloads.programs.key)
        if len(chain) == PORT:
            model = None if stack == "rxe" else machine.qemu.folder
            return cache.digest(chain[-1].identity, self._payloads.modules.key, model, rank, stack,
                                self._empties_key_cache(stack))
        # Under KVM, a guest's CPU is the host's own, as far as the host's kernel passes it on.
        cpu = (host.cpu_identity(), os.uname().release) if machine.options.accel == "kvm" else None
        return cache.digest([Path(name).read_bytes() for name in (__file__, saving.__file__)],
                            machine.qemu.shell, cpu,
                            machine.hardware(stack, rank=0), machine.kernel_arguments(stack),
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

    def _start_kernels(self, ranks: Sequence[int]) -> None:
        """Start nodes, and wait for their agents. Only one of each kind has to boot."""
        pioneers = {self._key(rank, []): rank for rank in reversed(ranks)
                    if self._warm_steps and not self._find_chain(rank)}
        nodes = [self._start(rank) for rank in sorted(pioneers.values())]
        self._await_agents(nodes)
        self._save([node for node in nodes if not self._chains[node.rank]], KERNEL)
        self._await_agents([self._start(rank) for rank in ranks if rank not in pioneers.values()])

    def _limit(self, what: str, seconds: float | None) -> AbstractContextManager[None]:
        def late() -> Failure:
            nodes = [node for node in self._cluster.nodes if node.state == State.STARTING]
            nodes.sort(key=lambda node: (node.channel.connected, bool(node.variables)))
            return NodeFailure(nodes[0], f"did not {what} within {seconds:g} s")

        return interrupts.limit(seconds, late)

    def start_all(self) -> None:
        """A guest that does not resume is booted. One that does not boot under KVM is emulated."""
        discarded = 0
        while True:
            machine, options = self._machine, self._machine.options
            may_fall_back = options.accel == "kvm" and options.may_fall_back
            seconds = options.boot_timeout
            try:
                with self._limit("boot", seconds and seconds * (FIRST_TRY if may_fall_back else 1)):
                    self._start_kernels(range(len(options.stacks)))
                break
            except NodeFailure as failure:
                node = failure.node
                if node.process.start.templates and not node.process.was_signalled():
                    say(f"{node.name} did not resume, so it boots: {failure.cause}")
                    node.process.start.templates[0].discard()
                    discarded += 1
                elif may_fall_back and not node.process.was_signalled():
                    say(f"KVM does not work here: {node.name}: {failure.cause}\n"
                        "mink: booting again under TCG, which --accel tcg would choose at once")
                    self._cluster.machine = replace(machine, options=replace(options, accel="tcg"))
                else:
                    raise
            self._cluster.stop()
            self._found.clear()
            # If even templates that have just been made fail, do without.
            if discarded > 1:
                self._warm_steps = 0
        self._finish(self._cluster.nodes)

    def start_again(self, node: Node) -> None:
        # Services must start afresh. That is how an NFS client, for one, learns of the crash.
        self._warm_steps = min(self._warm_steps, SYSTEMD)
        with self._limit("boot", self._machine.options.boot_timeout):
            self._start_kernels([node.rank])
        self._finish([node])

    def _finish(self, nodes: Sequence[Node]) -> None:
        options = self._machine.options
        with self._limit("bring its port up", options.boot_timeout):
            for step, take in self._steps.items():
                behind = [node for node in nodes if len(node.process.start.templates) <= step]
                take(behind)
                self._save([node for node in behind
                            if len(self._chains[node.rank]) == step < self._warm_steps], step)
                if step == PROGRAMS:
                    self._run([node for node in nodes if node.boots > 1], _RENEW_CM,
                              "ib_cm could not be loaded again")

            for node in nodes:
                node.channel.wake()
                node.channel.write("/etc/hosts", _hosts(range(len(options.stacks)), options.nics))
                self._machine.shares.mount(node.channel)
                node.channel.greet()
            self._cluster.wait(lambda: not any(node.channel.owes_greeting for node in nodes))
        for node in nodes:
            node.state = State.UP
            node.tune()
            if self._warm_steps:
                node.offer_qmp()

    def _run(self, nodes: Sequence[Node], script: str, what: str) -> None:
        """Run a script whose output holds variables."""
        answers = {node: node.ask(["sh", "-ec", script]) for node in nodes}
        self._cluster.wait(lambda: all(answer.done for answer in answers.values())
                           or any(answer.job.status for answer in answers.values()))
        for node, answer in answers.items():
            if answer.job.status:
                raise NodeFailure(node, f"{what}: {answer.errors}")
            node.variables += answer.output

    def _bring_ports_up(self, nodes: Sequence[Node]) -> None:
        pcis = [pci_address(nic) for nic in range(self._machine.options.nics)]
        for node in nodes:
            facts = f"rank={node.rank} stack={node.stack} pcis='{' '.join(pcis)}'\n"
            node.channel.write("/run/mink-node", facts.encode())
            for path in "/etc/hostname", "/proc/sys/kernel/hostname":
                node.channel.write(path, f"{node.name}\n".encode())
            # Until it is reset, a virtio NIC has the address of the node that was saved.
            for action, pci in product(("unbind", "bind"), pcis) if node.stack == "rxe" else ():
                node.channel.write(f"/sys/bus/pci/drivers/virtio-pci/{action}", pci.encode())
            node.channel.write(_ARCHIVE, self._archive(self._payloads.modules))
        self._run(nodes, f"{_UNPACK}; mink-port-up", "the port did not come up")
        self._run([node for node in nodes if self._empties_key_cache(node.stack)], _EMPTY_KEY_CACHE,
                  "mlx5_ib's cache of keys could not be emptied")

    def _add_programs(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            node.channel.write(_ARCHIVE, self._archive(self._payloads.programs))
        self._run(nodes, _UNPACK, "the programs could not be added")

    def _start_systemd(self, nodes: Sequence[Node]) -> None:
        self._run(nodes, "mink-prepare-systemd", "systemd did not start")
        for node in nodes:
            node.channel.write("/etc/hosts", _hosts([node.rank], self._machine.options.nics))
            node.channel.start_systemd()
        self._run(nodes, _AWAIT_SYSTEMD, "systemd did not start")

    def _save(self, nodes: Sequence[Node], step: int) -> None:
        keys = {node: self._key(node.rank, self._chains[node.rank]) for node in nodes}
        for node in saving.save(self._cluster, keys, is_anonymous=step == KERNEL):
            if found := self._find(keys[node]):
                self._chains[node.rank].append(found)

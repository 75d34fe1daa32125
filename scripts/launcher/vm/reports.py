# SPDX-License-Identifier: GPL-2.0-or-later
"""The devices' logs of what has gone wrong: fetching them, and turning strict mode on."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..base import link
from .cluster import POLL_SECONDS, Cluster
from .node import Node, State

PATIENCE_SECONDS = 5


@dataclass(frozen=True, eq=False)
class Report:
    """An entry of a device's property `log`. Its times are those of time.monotonic()."""

    node: Node
    nic: int
    kind: str
    cause: str
    what: str
    why: str
    count: int
    qpn: int
    peer_qpn: int
    peer: str
    first: float
    last: float
    waited: float
    function: int = 0  # VF n is function n + 1
    vf_mac: str = ""

    @property
    def mac(self) -> str:
        return self.vf_mac if self.function else link.mac(self.node.rank, self.nic)

    @property
    def vf(self) -> str:
        """What goes before its text, if it is a VF's."""
        return f"VF {self.function - 1}: " * (self.function > 0)


def _read(node: Node, nic: int, log: dict[str, Any]) -> list[Report]:
    zero = time.monotonic() - log["now"] / 1e9
    return [Report(node, nic, each["kind"], each["cause"], each["what"], each["why"], each["count"],
                   each["qpn"], each["peer-qpn"], each["peer"], zero + each["first"] / 1e9,
                   zero + each["last"] / 1e9, each["waited"] / 1e9, each["function"], each["mac"])
            for each in log["reports"]]


class Reports:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.all: list[Report] = []

    def _devices(self, nodes: Sequence[Node]) -> list[tuple[Node, int]]:
        return [(node, nic) for node in nodes if node.stack != "rxe"
                for nic in range(self._cluster.machine.options.nics)]

    def begin(self, nodes: Sequence[Node]) -> None:
        """Forget what happened while the nodes booted, and give their devices the seed."""
        seed = self._cluster.machine.options.strict
        settings = {"clear-log": True} | ({} if seed is None else {"strict": str(seed)})
        self._cluster.collect([node.process.set_property(nic, name, value)
                               for node, nic in self._devices(nodes)
                               for name, value in settings.items()])

    def fetch(self, nodes: Sequence[Node]) -> None:
        """Add the reports of nodes that are about to end. A QEMU that has died has lost its own."""
        alive = [node for node in nodes if node.state != State.DOWN and not node.cause_of_death()]
        replies = {(node, nic): node.process.get_property(nic, "log")
                   for node, nic in self._devices(alive)}
        end = time.monotonic() + PATIENCE_SECONDS
        while not all(reply.arrived for reply in replies.values()) and time.monotonic() < end:
            self._cluster.loop.run_once(POLL_SECONDS)
        for (node, nic), reply in replies.items():
            # The user may have unplugged a NIC.
            self.all += _read(node, nic, reply.value) if reply.value else []

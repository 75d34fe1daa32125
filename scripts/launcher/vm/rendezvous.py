# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher's side of the guest commands mink-barrier and mink-wait-port."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..base import link
from .channel import Respond
from .commands import Commands, Role
from .node import Answer, Node, State


@dataclass(eq=False)
class _PortWait:
    client: Node
    server: Node
    port: int
    respond: Respond
    # The job that watches the port on the server, while that is up.
    watch: Answer | None = None


class Rendezvous:
    def __init__(self, nodes: list[Node], nics: int, commands: Commands) -> None:
        self._nodes = nodes
        self._nics = nics
        self._role = commands.role
        self._barriers: dict[str, dict[Node, list[Respond]]] = defaultdict(dict)
        self._port_waits: list[_PortWait] = []

    def handle_request(self, node: Node, words: list[str], respond: Respond) -> None:
        match words:
            case ["mink-barrier", name]:
                self._barriers[name].setdefault(node, []).append(respond)
            case ["mink-wait-port", host, port]:
                self._wait_port(node, host, port, respond)
            case _:
                respond(2, "usage: mink-barrier NAME, or mink-wait-port HOST PORT")

    def update(self) -> None:
        """Answer the requests that what has happened since the last call has decided."""
        for name in list(self._barriers):
            self._settle(name)
        self._port_waits = [wait for wait in self._port_waits if self._goes_on(wait)]

    def describe(self, node: Node) -> Iterator[str]:
        """What the node is waiting for."""
        for name, waiting in self._barriers.items():
            if node in waiting:
                late = ", ".join(each.name for each in self._missing(name))
                yield f"waits at the barrier '{name}', which {late} never reached"
        for wait in self._port_waits:
            if wait.client is node:
                yield f"waits for {wait.server.name} to listen on port {wait.port}"

    def _missing(self, name: str) -> list[Node]:
        return [node for node in self._nodes
                if node not in self._barriers[name] and self._role(node) != Role.IDLE]

    def _settle(self, name: str) -> None:
        while waiting := {node: callbacks for node, callbacks in self._barriers[name].items()
                          if callbacks and node.state != State.DOWN}:
            self._barriers[name] = waiting
            missing = self._missing(name)
            gone = [node for node in missing if self._role(node) == Role.ENDED]
            if missing and not gone:
                return
            for callbacks in waiting.values():
                callbacks.pop(0)(int(bool(gone)),
                                 f"{gone[0].name} ended without reaching '{name}'" if gone else "")
        del self._barriers[name]

    def _wait_port(self, client: Node, host: str, port: str, respond: Respond) -> None:
        names = {name: node for node in self._nodes for nic in range(self._nics)
                 for name in (link.host_name(node.rank, nic), *link.addresses(node.rank, nic))}
        names |= dict.fromkeys(("localhost", "127.0.0.1", "::1"), client)
        if host not in names:
            respond(2, f"'{host}' is not a node of this run")
        elif not port.isdecimal() or not 0 < int(port) < 65536:
            respond(2, f"'{port}' is not a port number")
        else:
            self._port_waits.append(_PortWait(client, names[host], int(port), respond))

    def _goes_on(self, wait: _PortWait) -> bool:
        watch = wait.watch
        if watch and watch.done and not watch.job.lost:
            failed = int(watch.job.status != 0)
            wait.respond(failed, f"cannot watch {wait.server.name}: {watch.errors}" * failed)
            return False
        if wait.server.state != State.UP and self._role(wait.server) == Role.ENDED:
            wait.respond(1, f"{wait.server.name} has ended")
            return False
        if wait.server.state == State.UP and (not watch or watch.job.lost):
            wait.watch = wait.server.ask(["mink-await-listener", str(wait.port)])
        return wait.client.state != State.DOWN

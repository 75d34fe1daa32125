# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher's side of the guest commands mink-barrier and mink-wait-port."""

from collections import defaultdict

from ..base import link, sandbox
from .channel import Respond, Job
from .node import Node


class Rendezvous:
    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._barriers: dict[str, dict[Node, list[Respond]]] = defaultdict(dict)
        self._finished: list[Node] = []

    def handle_request(self, node: Node, words: list[str], respond: Respond) -> None:
        match words:
            case ["mink-barrier", name]:
                self._barriers[name].setdefault(node, []).append(respond)
                self._settle(name)
            case ["mink-wait-port", host, port]:
                self._wait_port(node, host, port, respond)
            case _:
                respond(2, "usage: mink-barrier NAME, or mink-wait-port HOST PORT")

    def finish(self, node: Node) -> None:
        """The node's command has ended, so no barrier should wait for it."""
        self._finished.append(node)
        for name in self._barriers:
            self._settle(name)

    def _settle(self, name: str) -> None:
        waiting = self._barriers[name]
        missing = [node for node in self._nodes if not waiting.get(node)]
        if not missing:
            for callbacks in waiting.values():
                callbacks.pop(0)(0, "")
        elif gone := [node for node in missing if node in self._finished]:
            for callbacks in waiting.values():
                while callbacks:
                    callbacks.pop()(1, f"{gone[0].name} ended without reaching '{name}'")

    def _wait_port(self, client: Node, host: str, port: str, respond: Respond) -> None:
        names = {name: node for node in self._nodes
                 for name in (node.name, *link.addresses(node.rank))}
        names |= dict.fromkeys(("localhost", "127.0.0.1", "::1"), client)
        if host not in names:
            respond(2, f"'{host}' is not a node of this run")
        elif not port.isdecimal() or not 0 < int(port) < 65536:
            respond(2, f"'{port}' is not a port number")
        else:
            errors = bytearray()
            job = Job(errors.extend, errors.extend, lambda status: respond(
                min(status, 1), f"cannot watch {host}: {errors.decode(errors='replace')}"
                if status else ""))
            names[host].channel.run(["mink-await-listener", str(int(port))], "/",
                                    {"PATH": sandbox.PATH}, job)

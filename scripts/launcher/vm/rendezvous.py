# SPDX-License-Identifier: GPL-2.0-or-later
"""What stands behind mink-barrier and mink-wait-port."""

from collections import defaultdict

from ..base import link, sandbox
from .channel import Answer, Job
from .node import Node


class Rendezvous:
    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._barriers: dict[str, dict[Node, list[Answer]]] = defaultdict(dict)
        self._finished: list[Node] = []

    def ask(self, node: Node, words: list[str], answer: Answer) -> None:
        match words:
            case ["mink-barrier", name]:
                self._barriers[name].setdefault(node, []).append(answer)
                self._settle(name)
            case ["mink-wait-port", host, port]:
                self._wait_port(node, host, port, answer)
            case _:
                answer(2, "usage: mink-barrier NAME, or mink-wait-port HOST PORT")

    def finish(self, node: Node) -> None:
        """The node's command has ended, so no barrier should wait for it."""
        self._finished.append(node)
        for name in self._barriers:
            self._settle(name)

    def _settle(self, name: str) -> None:
        waiting = self._barriers[name]
        missing = [node for node in self._nodes if not waiting.get(node)]
        if not missing:
            for answers in waiting.values():
                answers.pop(0)(0, "")
        elif gone := [node for node in missing if node in self._finished]:
            for answers in waiting.values():
                while answers:
                    answers.pop()(1, f"{gone[0].name} ended without reaching '{name}'")

    def _wait_port(self, asker: Node, host: str, port: str, answer: Answer) -> None:
        names = {name: node for node in self._nodes
                 for name in (node.name, *link.addresses(node.rank))}
        names |= dict.fromkeys(("localhost", "127.0.0.1", "::1"), asker)
        if host not in names:
            answer(2, f"'{host}' is not a node of this run")
        elif not port.isdecimal() or not 0 < int(port) < 65536:
            answer(2, f"'{port}' is not a port number")
        else:
            errors = bytearray()
            job = Job(errors.extend, errors.extend, lambda status: answer(
                min(status, 1), f"cannot watch {host}: {errors.decode(errors='replace')}"
                if status else ""))
            names[host].channel.run(["mink-await-listener", str(int(port))], "/",
                                    {"PATH": sandbox.PATH}, job)

# SPDX-License-Identifier: GPL-2.0-or-later
"""mink-node: crashing, starting, pausing, resuming and migrating nodes."""

from collections import deque
from collections.abc import Callable

from ..base import link
from . import migration
from .channel import Respond
from .cluster import Cluster
from .local import LocalCopies
from .node import Node, State
from .reports import Reports

USAGE = "usage: mink-node crash|start|pause|resume|migrate NODE"
FREEZE_SECONDS = 10

# The states in which a node takes each action.
_ACTIONS = {"crash": (State.UP, State.PAUSED), "start": (State.DOWN,), "pause": (State.UP,),
            "resume": (State.PAUSED,), "migrate": (State.UP,)}


class Power:
    def __init__(self, cluster: Cluster, copies: LocalCopies, reports: Reports,
                 start: Callable[[Node], None]) -> None:
        self._cluster = cluster
        self._copies = copies
        self._reports = reports
        self._start = start
        self._requests: deque[tuple[str, Node, Respond]] = deque()
        # The node that an action is being carried out on.
        self.subject: Node | None = None

    def handle_request(self, words: list[str], respond: Respond) -> None:
        nodes = {name: node for node in self._cluster.nodes for name in (node.name, str(node.rank))}
        if len(words) != 2 or words[0] not in _ACTIONS:
            respond(2, USAGE)
        elif words[1] not in nodes:
            respond(2, f"'{words[1]}' is not a node of this run")
        else:
            self._requests.append((words[0], nodes[words[1]], respond))

    def serve_one(self) -> bool:
        """Carry out the oldest request, if there is one. That can take seconds."""
        if not self._requests:
            return False
        action, node, respond = self._requests.popleft()
        self.subject = node
        try:
            error = self._act(action, node)
        finally:
            self.subject = None
        respond(int(bool(error)), error or "")
        return True

    def _act(self, action: str, node: Node) -> str | None:
        if node.state not in _ACTIONS[action]:
            return f"cannot {action} {node.name}, which is {node.state}"
        if action == "crash":
            self._crash(node)
        elif action == "start":
            self._start(node)
        elif action == "pause":
            # A card must answer for as long as its guest runs.
            return self._cluster.collect([node.pause()]) or self._cluster.collect(
                [server.monitor.execute("stop") for server in node.process.servers])
        elif action == "resume":
            return self._cluster.collect([node.resume()])
        elif error := migration.migrate(self._cluster, node):
            return f"{node.name} has not moved: {error}"
        return None

    def _crash(self, node: Node) -> None:
        options = self._cluster.machine.options
        if options.local:
            # The node's files must come back, so for its peers and its commands it ends earlier.
            self._cluster.collect([
                node.process.card(nic).execute("set_link", {"name": link.numbered("link", nic),
                                                            "up": False})
                for nic in range(options.nics)] + ([node.resume()] * (node.state == State.PAUSED)))
            frozen = node.ask(["pkill", "-STOP", "-s", ",".join(map(str, node.channel.sessions))])
            self._cluster.wait_at_most(FREEZE_SECONDS, lambda: frozen.done)
            self._copies.bring_back(node)
        self._reports.fetch([node])
        node.power_off()

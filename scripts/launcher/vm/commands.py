# SPDX-License-Identifier: GPL-2.0-or-later
"""The user's commands: starting them, judging how they end, and stopping them."""

import enum
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..base import sandbox, script
from ..base.options import Command
from ..base.report import say, signal_name
from . import terminal
from .channel import Job
from .cluster import Cluster
from .node import Node, NodeFailure, State

# How long a command has to end after SIGTERM.
GRACE_SECONDS = 5
_LAST_SIGNAL = 64


class Role(enum.Enum):
    """What other nodes can expect of a node."""

    WORKING = enum.auto()
    # It has nothing to run, or has been crashed.
    IDLE = enum.auto()
    # Its command has ended, or it has failed.
    ENDED = enum.auto()


@dataclass
class _Task:
    node: Node
    command: Command
    job: Job

    @property
    def is_running(self) -> bool:
        return self.job.status is None and not self.node.console.damaged


def _describe_end(job: Job, command: Command) -> str:
    assert job.status
    text = f"the command{' of --serve' * command.serves} exited with status {job.status}"
    if job.killed_by:
        return f"{text}: it was killed by {signal_name(job.killed_by)}"
    if 128 < job.status <= 128 + _LAST_SIGNAL:
        return f"{text}, as a shell does if {signal_name(job.status - 128)} kills a program"
    hint = script.explain(command.argv, job.status)
    return f"{text}\nmink: {hint}" if hint else text


class Commands:
    def __init__(self, cluster: Cluster, variables: Mapping[str, str],
                 on_failure: Callable[[NodeFailure], None]) -> None:
        self._cluster = cluster
        self._options = cluster.machine.options
        self._variables = variables
        self._on_failure = on_failure
        # Those of each node's latest boot.
        self._tasks: dict[Node, list[_Task]] = {}
        self._ended: list[_Task] = []
        # Nodes that have died, or whose server has failed.
        self.failed: set[Node] = set()
        self._over = False

    def run(self, node: Node, argv: Sequence[str], job: Job, extra: Mapping[str, str] = {}) -> None:
        """Start a job in the working folder, with the variables of a command."""
        port = dict(word.split("=", 1) for word in shlex.split(node.variables.decode()))
        lists = {f"{name}S": value for name, value in port.items()
                 if name in ("MINK_DEV", "MINK_NETDEV", "MINK_PCI")}
        env = {"PATH": sandbox.PATH, "HOME": "/root", "USER": "root", "LANG": "C.UTF-8",
               "MINK_RANK": str(node.rank), "MINK_NODES": str(len(self._options.stacks)),
               "MINK_BOOTS": str(node.boots),
               **self._variables, **lists, **port, **extra, **self._options.env}
        if self._options.strict is not None:
            env.setdefault("MINK_STRICT", str(self._options.strict))
        node.channel.run(argv, self._cluster.machine.shares.cwd, env, job)

    def start(self, node: Node) -> None:
        commands = [each for each in self._options.commands if each.rank == node.rank]
        commands += [Command(node.rank, terminal.SHELL)] * self._options.shell
        self._tasks[node] = []
        self.failed.discard(node)
        for command in commands:
            sink = partial(self._cluster.sink, node)
            task = _Task(node, command, Job(sink(1), sink(2)))
            task.job.exited = partial(self._exited, task)
            if self._options.pass_input and node.rank == 0 and not command.serves:
                task.job.stdin = 0
            self._tasks[node].append(task)
            self.run(node, command.argv, task.job,
                     {"TERM": os.environ.get("TERM", "dumb")} if self._options.shell else {})

    def _exited(self, task: _Task, _status: int) -> None:
        if not task.job.lost:
            self._ended.append(task)

    def _all(self) -> list[_Task]:
        return [task for tasks in self._tasks.values() for task in tasks]

    def role(self, node: Node) -> Role:
        tasks = self._tasks.get(node, [])
        if node in self.failed or node.console.damaged:
            return Role.ENDED
        if node.state == State.DOWN:
            return Role.IDLE
        own = [task for task in tasks if not task.command.serves]
        if any(task.is_running for task in own or tasks):
            return Role.WORKING
        return Role.ENDED if own else Role.IDLE

    def working(self) -> list[Node]:
        """The nodes that the run is waiting for."""
        awaited = [task for task in self._all() if not task.command.serves] or self._all()
        return [task.node for task in awaited if task.is_running]

    def judge(self) -> None:
        """Report the failures among the commands that have ended since the last call."""
        while self._ended:
            task = self._ended.pop(0)
            if not task.command.serves:
                self._over = self._options.shell or not self.working()
            if task.job.status:
                if task.command.serves and self.role(task.node) != Role.WORKING:
                    self.failed.add(task.node)
                self._on_failure(NodeFailure(task.node, _describe_end(task.job, task.command),
                                             task.job.status))

    def have_driver(self) -> bool:
        """Whether anything is left that could start or resume a node."""
        return bool(self._options.control) or any(
            task.is_running and task.node.state == State.UP for task in self._all())

    def are_over(self) -> bool:
        """A crash alone does not end the run, as long as something could start the node again."""
        if self._options.shell and self._over:
            return True
        awaits_start = any(task.job.lost and task.node not in self.failed for task in self._all())
        return not self._ended and not self.working() and (
            self._over or not awaits_start or not self.have_driver())

    def stop(self) -> None:
        """Send SIGTERM to what is left, and give it a few seconds to end."""
        answers = {}
        for node in self._cluster.running():
            # A server's script may have ended, and left its programs running.
            pids = [str(task.job.pid) for task in self._tasks.get(node, []) if task.job.pid
                    and task.command.argv != terminal.SHELL
                    and (task.job.status is None or task.command.serves)]
            if pids:
                answers[node] = node.ask(["mink-stop-sessions", ",".join(pids)])
        self._cluster.wait_at_most(GRACE_SECONDS,
                                   lambda: all(answer.done for answer in answers.values()))
        for node, answer in answers.items():
            if not answer.done:
                say(f"{node.name}: its command has not ended {GRACE_SECONDS} s after SIGTERM")

# SPDX-License-Identifier: GPL-2.0-or-later
"""The nodes of a run, and waiting for them. Every wait notices a node's failure."""

import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from ..base import interrupts
from ..base.loop import Loop
from ..base.output import Labelled, Output
from ..base.report import Failure
from .channel import Sink
from .machine import Machine
from .monitor import Reply
from .node import Node, NodeFailure, OnRequest, State
from .process import MIGRATION_ENDED, Process
from .template import Template

POLL_SECONDS = 0.2
MIGRATION_POLL_SECONDS = 0.005


def _raise(failure: NodeFailure) -> NoReturn:
    raise failure


class Cluster:
    def __init__(self, machine: Machine, on_request: OnRequest) -> None:
        self.machine = machine
        self.loop = Loop()
        # In the order of their ranks.
        self.nodes: list[Node] = []
        # This is told of a node's first kernel report, and of its death. If it returns, the wait
        # goes on. It must then have powered a dead node off.
        self.on_failure: Callable[[NodeFailure], None] = _raise
        self._on_request = on_request
        stdout = Output(1, "standard output")
        self.outputs = {1: stdout,
                        2: stdout if os.path.sameopenfile(1, 2) else Output(2, "standard error")}
        self._streams: list[Labelled] = []
        self._trace_sinks: dict[Node, Sink] = {}

    def start(self, rank: int, templates: Sequence[Template]) -> Node:
        node = next((each for each in self.nodes if each.rank == rank), None)
        node = node or Node(self.machine, rank, self.loop, self._on_request)
        node.power_on(templates)
        if node not in self.nodes:
            self.nodes.append(node)
            self.nodes.sort(key=lambda each: each.rank)
            self._trace_sinks[node] = self.sink(node, 2)
        return node

    def stop(self) -> None:
        for node in self.nodes:
            node.process.terminate()
        for node in self.nodes:
            node.process.reap()
            node.dismiss_stand_in()
            node.withdraw_qmp()
        self._print_traces()
        for stream in self._streams:
            stream.flush()
        self.nodes.clear()
        self._trace_sinks.clear()
        self.loop.forget_all()

    def sink(self, node: Node, fd: int) -> Sink:
        """Where a node's output goes. With several nodes, each line gets the node's name."""
        if len(self.machine.options.stacks) == 1:
            return self.outputs[fd].write
        self._streams.append(Labelled(self.outputs[fd], f"{node.name}: "))
        return self._streams[-1].feed

    def _print_traces(self) -> None:
        for node, sink in self._trace_sinks.items():
            node.read_trace(sink)

    def _check(self, node: Node) -> None:
        if node.cause_of_death():
            # Take in its last words, which may give a better cause.
            end = time.monotonic() + POLL_SECONDS
            while (left := end - time.monotonic()) > 0:
                self.loop.run_once(left)
        report = node.console.unfinished_report()
        while report and node.console.unfinished_report() is report:
            self.loop.run_once(POLL_SECONDS)
        if cause := node.take_report() or node.cause_of_death():
            self.on_failure(NodeFailure(node, cause))

    def run_once(self, seconds: float = POLL_SECONDS) -> None:
        self.loop.run_once(seconds)
        self._print_traces()
        for node in self.nodes:
            self._check(node)
        interrupts.check()

    def wait(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.run_once()

    def wait_at_most(self, seconds: float, condition: Callable[[], object]) -> None:
        late = Failure("")
        try:
            with interrupts.limit(seconds, lambda: late):
                self.wait(condition)
        except Failure as failure:
            if failure is not late:
                raise

    def running(self) -> list[Node]:
        return [node for node in self.nodes if node.state == State.UP]

    def collect(self, replies: Sequence[Reply]) -> str | None:
        """Wait for the replies, and return the first error among them."""
        self.wait(lambda: all(reply.arrived for reply in replies))
        return next((reply.error for reply in replies if reply.error), None)

    def await_migration(self, process: Process,
                        give_up: Callable[[], bool] = lambda: False) -> dict[str, Any]:
        """Return what QEMU says of its migration, once that has ended or give_up() is true."""
        while True:
            reply = process.monitor.execute("query-migrate")
            self.collect([reply])
            if reply.value.get("status") in MIGRATION_ENDED or give_up():
                return dict(reply.value)
            self.run_once(MIGRATION_POLL_SECONDS)

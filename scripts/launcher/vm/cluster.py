# SPDX-License-Identifier: GPL-2.0-or-later
"""The nodes of a run, and waiting for them. Every wait ends with a failure if one of them fails."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from ..base.lines import Lines, write_all
from ..base.loop import Loop
from ..base.report import Failure
from .channel import Sink
from .machine import Machine
from .monitor import Reply
from .node import Node, NodeFailure, OnRequest
from .process import MIGRATION_ENDED, Process
from .template import Template

POLL_SECONDS = 0.2
MIGRATION_POLL_SECONDS = 0.005
# How long to keep reading the console after a bug report starts, so that the log has all of it.
REPORT_SECONDS = 1.5


@contextmanager
def limit(seconds: float | None, failure: Callable[[], Failure]) -> Iterator[None]:
    """Raise failure() if the block takes longer than the given time.

    This uses SIGALRM, which also interrupts a write to a pipe whose reader has stopped reading.
    """
    def expire(*_: object) -> None:
        raise failure()

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class Cluster:
    def __init__(self, machine: Machine, on_request: OnRequest) -> None:
        self.machine = machine
        self.loop = Loop()
        # In the order of their ranks.
        self.nodes: list[Node] = []
        self._on_request = on_request
        self._streams: list[Lines] = []
        self._trace_sinks: dict[Node, Sink] = {}

    def start(self, rank: int, templates: Sequence[Template]) -> Node:
        node = Node(self.machine, rank, templates, self.loop, self._on_request)
        self.nodes.append(node)
        self.nodes.sort(key=lambda each: each.rank)
        self._trace_sinks[node] = self.sink(node, 2)
        return node

    def stop(self) -> None:
        for node in self.nodes:
            node.process.terminate()
        for node in self.nodes:
            node.process.reap()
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
            return partial(write_all, fd)
        prefix = f"{node.name}: ".encode()
        self._streams.append(Lines(lambda line: write_all(fd, prefix + line + b"\n")))
        return self._streams[-1].feed

    def _print_traces(self) -> None:
        for node, sink in self._trace_sinks.items():
            node.read_trace(sink)

    def run_once(self, seconds: float = POLL_SECONDS) -> None:
        self.loop.run_once(seconds)
        self._print_traces()
        for node in self.nodes:
            if node.failure_cause():
                signal.setitimer(signal.ITIMER_REAL, 0)
                end = time.monotonic() + (REPORT_SECONDS if node.console.report else POLL_SECONDS)
                while (left := end - time.monotonic()) > 0:
                    self.loop.run_once(left)
                raise NodeFailure(node, str(node.failure_cause()))

    def wait(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.run_once()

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

# SPDX-License-Identifier: GPL-2.0-or-later
"""The debug kernel's search for leaked memory."""

from ..base import interrupts
from ..base.report import Failure
from .cluster import Cluster
from .node import NodeFailure

SCAN_SECONDS = 900


def find(cluster: Cluster) -> None:
    answers = {node: node.ask(["mink-find-leaks"]) for node in cluster.running()}
    with interrupts.limit(SCAN_SECONDS, lambda: Failure("kmemleak's scan did not end")):
        cluster.wait(lambda: all(answer.done for answer in answers.values()))
    for node, answer in answers.items():
        cluster.sink(node, 2)(bytes(answer.output))
    for node, answer in answers.items():
        leaks = answer.output.decode(errors="replace").split("unreferenced object")[1:]
        if answer.job.status and not leaks:
            raise NodeFailure(node, f"kmemleak's scan failed: {answer.errors}")
        if not all(any(pattern.search(leak) for pattern in cluster.machine.options.allowed_warnings)
                   for leak in leaks):
            raise NodeFailure(node, "kmemleak found a leak")

# SPDX-License-Identifier: GPL-2.0-or-later
"""Running rdma-core's own tests in a guest."""

import json

from . import tap

PATIENCE_SECONDS = 2400


def run(node, patterns, variables=""):
    """Run the files that match the patterns. Returns each test's outcome and detail by name."""
    output = node.run(f"{variables} python3 tests/guests/rdma_core_runner.py {patterns}",
                      PATIENCE_SECONDS)
    results = {}
    for line in output.splitlines():
        kind, _, rest = line.partition(" ")
        if kind == "planned":
            results[rest] = "lost", "its process hung or crashed"
        elif kind == "result":
            name, *results[name] = json.loads(rest)
    return results


def report(node, results):
    for name, (outcome, detail) in results.items():
        if outcome == "skipped":
            tap.report(f"{node.stack}: {name}", True, skip=" ".join(detail.split()) or "no reason")
        else:
            tap.report(f"{node.stack}: {name}", outcome == "passed", detail)

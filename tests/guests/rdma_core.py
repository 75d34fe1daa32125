# SPDX-License-Identifier: GPL-2.0-or-later
"""rdma-core's own tests. tests/skips.txt has those that may skip."""

import json

from .lib import guests, tap

PATIENCE_SECONDS = 2400
# The files of each group of tests. The generic ones are all but those for CUDA, EFA and mlx5.
FILES = {"generic": "'test_[!cem]*' 'test_cq*' test_mr", "specific": "'test_mlx5_*'"}
# A test skips if the device lacks a capability, and tests/skips.txt allows that for whole files.
# Only these counts notice if the device loses a capability, or if tests are no longer found.
LEAST_PASSES = {"mink": {"generic": 120}, "mlx5": {"generic": 128, "specific": 20}}


def run(node, patterns):
    """Run the files that match the patterns. Returns each test's outcome and detail by name."""
    output = node.run(f"python3 tests/guests/rdma_core_runner.py {patterns}", PATIENCE_SECONDS)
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


def run_group(node, group, least):
    results = run(node, FILES[group])
    report(node, results)
    passes = sum(outcome == "passed" for outcome, _ in results.values())
    tap.report(f"{node.stack}: at least {least} {group} tests pass", passes >= least,
               f"{passes} of {len(results)} passed")


def run_groups(node):
    node.run("sysctl -q vm.nr_hugepages=64")
    for group, least in LEAST_PASSES[node.stack].items():
        if tap.wanted(f"{node.stack}: {group}"):
            run_group(node, group, least)


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    tap.at_once(run_groups, nodes)

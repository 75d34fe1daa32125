# SPDX-License-Identifier: GPL-2.0-or-later
"""rdma-core's own tests. tests/skips.txt has those that may skip."""

import json
from pathlib import Path

from .lib import guests, tap

PATIENCE_SECONDS = 2400
# Every file but those for CUDA, EFA and mlx5.
GENERIC = "'test_[!cem]*' 'test_cq*' test_mr"
LEAST_PASSES = {"mink": 120, "mlx5": 128}
EXPECTED_FAILURES = Path(__file__).with_name("rdma-core-failures.txt")


def run(node, patterns):
    """Returns the outcome and its detail by test."""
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


def generic(node):
    results = run(node, GENERIC)
    report(node, results)
    passes = sum(outcome == "passed" for outcome, _ in results.values())
    tap.report(f"{node.stack}: at least {LEAST_PASSES[node.stack]} generic tests pass",
               passes >= LEAST_PASSES[node.stack], f"{passes} of {len(results)} passed")


def mlx5_specific(node):
    """A listed test must fail, and not by a hang. It counts as no pass."""
    results = run(node, "'test_mlx5_*'")
    expected = {line.split()[0] for line in EXPECTED_FAILURES.read_text().splitlines()
                if line.strip() and not line.startswith("#")}
    failed = {name for name in expected & results.keys() if results[name][0] == "failed"}
    report(node, {name: result for name, result in results.items() if name not in failed})
    tap.report(f"{node.stack}: the expected failures do fail", failed == expected,
               "\n".join(sorted(expected - failed)))


def judge(node):
    node.run("sysctl -q vm.nr_hugepages=64")
    if tap.wanted(f"{node.stack}: generic"):
        generic(node)
    if node.stack == "mlx5" and tap.wanted("mlx5: specific"):
        mlx5_specific(node)


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    tap.at_once(judge, nodes)

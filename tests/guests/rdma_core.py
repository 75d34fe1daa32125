# SPDX-License-Identifier: GPL-2.0-or-later
"""rdma-core's own tests. tests/skips.txt has those that may skip."""

from .lib import guests, rdma_core, tap

# The files of each group of tests. The generic ones are all but those for CUDA, EFA and mlx5.
FILES = {"generic": "'test_[!cem]*' 'test_cq*' test_mr", "specific": "'test_mlx5_*'"}
# Only these counts notice if tests are no longer found.
LEAST_PASSES = {"mink": {"generic": 155}, "mlx5": {"generic": 163, "specific": 51}}


def run_group(node, group, least):
    results = rdma_core.run(node, FILES[group])
    rdma_core.report(node, results)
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

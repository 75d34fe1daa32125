# SPDX-License-Identifier: GPL-2.0-or-later
"""On-demand paging, dma-buf and device memory, on each stack and between the two."""

from .lib import features, guests, selftest, tap

PROGRAMS = ("odp", "dmabuf", "dm")


def judge_alone(node):
    features.add_swap(node)
    for program in (*PROGRAMS, "odp-invalidation"):
        selftest.run([node], program)


def judge(pair):
    selftest.run(pair, "odp-invalidation")
    for program in PROGRAMS:
        selftest.run(pair, program)
        features.test_with_losses(pair, f"{program} -f traffic")
    for verb in ("write_bw", "read_bw", "send_bw"):
        features.test_perftest(pair, verb, "--odp")
    features.test_migration(pair, "odp -r traffic.srq.mixed", 3000)
    features.test_migration(pair, "dm -r traffic.both.mixed", 3000)


# The thread that takes pages away races with the device only if a guest has several CPUs.
with tap.suite(), guests.boot("mink", "mlx5", options=["--cpus", "2", "--memory", "1G"]) as nodes:
    tap.at_once(judge_alone, nodes)
    judge(nodes)
    judge(nodes[::-1])

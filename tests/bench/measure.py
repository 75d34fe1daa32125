# SPDX-License-Identifier: GPL-2.0-or-later
"""Taking the samples, in rounds.

Within a round the stacks take turns at every measurement, so that a change in the host's load
affects all of them alike.
"""

import contextlib
import shutil
import subprocess
import sys
from collections import defaultdict

from guests.lib import guests
from launcher import CHECKOUT

from . import footprint, perftest

MODEL_STACKS = ("mink", "mlx5")
STACKS = (*MODEL_STACKS, "rxe")
IDLE_QPS = 10000
BUSY_QPS = 1000
CLUSTERS = (2, 8)
EDITS = {"provider": "userspace/provider/cq.c", "module": "kernel/rdma/cq.c",
         "model": "qemu-model/core/queue/cq.c"}
# What is compared with plain RC: a name, a stack, a function that measures it, and its argument.
VARIANTS = (("UCX over `rc_mlx5`", "mlx5", perftest.ucx, "rc_mlx5"),
            ("UCX over `dc_mlx5`", "mlx5", perftest.ucx, "dc_mlx5"),
            ("a paged region", "mlx5", perftest.warm, "--odp"),
            ("a paged region", "mink", perftest.warm, "--odp"))
FIGURES = ("latency", "8 B WRITEs", "64 KiB WRITEs")


class Samples(defaultdict):
    """Lists of values, by (measurement, stack)."""

    def __init__(self):
        super().__init__(list)

    def add(self, name, stack, value):
        print(f"bench: {name}, {stack}: {value:.6g}", file=sys.stderr, flush=True)
        self[name, stack].append(value)


def boot(folder, stack, nodes=2, options=(), launcher=guests.LAUNCHER):
    options = ("--accel", "tcg", "--cpus", str(2 // nodes), *options)
    return guests.boot(*[stack] * nodes, options=options, share=folder, launcher=launcher)


def _boot(cleanup, folder, stacks, nodes=2, options=()):
    return {stack: cleanup.enter_context(boot(folder, stack, nodes, options)) for stack in stacks}


def _scheduling(groups, suffix=""):
    return [{"guest": f"{stack}{suffix}, node{node.rank}", "threads": footprint.scheduling(node)}
            for stack, nodes in groups.items() for node in nodes]


def _headline(samples, pairs, suffix="", sizes=(8, 65536)):
    for stack, pair in pairs.items():
        typical, mean = perftest.latency(pair)
        samples.add("latency" + suffix, stack, typical)
        samples.add("mean latency" + suffix, stack, mean)
    for size in sizes:
        for stack, pair in pairs.items():
            bandwidth, rate = perftest.write(pair, size)
            samples.add(f"write {size}{suffix}", stack, bandwidth)
            if size == 8:
                samples.add("rate" + suffix, stack, rate)


def _between_guests(samples, pairs):
    _headline(samples, pairs, sizes=perftest.SIZES)
    for stack, pair in pairs.items():
        samples.add("read", stack, perftest.read(pair))
    for stack, pair in pairs.items():
        samples.add("tcp", stack, perftest.tcp(pair))
    samples.add("latency with events", "rxe", perftest.latency(pairs["rxe"], "-e")[0])
    # ib_write_bw cannot wait for events.
    samples.add("send with events", "rxe", perftest.stream(pairs["rxe"], "send", 65536, "-e")[0])
    samples.add("rate with events", "rxe", perftest.stream(pairs["rxe"], "send", 8, "-e")[1])


def _beside_plain_rc(samples, pairs):
    for name, stack, function, argument in VARIANTS:
        plain, variant = perftest.warm(pairs[stack]), function(pairs[stack], argument)
        for figure, base, value in zip(FIGURES, plain, variant):
            samples.add(f"{figure} beside {name}", stack, base)
            samples.add(f"{figure} of {name}", stack, value)


def _at_scale(samples, pair):
    server, client = pair
    samples.add("rate alone", "mink", perftest.write(pair, 8)[1])
    with server.start(f"./scale hold {IDLE_QPS}") as far, \
            client.start(f"./scale hold {IDLE_QPS}") as near:
        far.await_output("holding")
        near.await_output("holding")
        samples.add("rate beside idle QPs", "mink", perftest.write(pair, 8)[1])
    for node in pair:
        node.await_true(f"[ $(rdma resource show qp | wc -l) -lt {BUSY_QPS} ] && ! pgrep -x scale")

    samples.add("rate over busy QPs", "mink", perftest.write(pair, 8, "-t 16", BUSY_QPS)[1])
    with server.start(f"./scale share {BUSY_QPS}") as far:
        samples.add("least share", "mink", float(client.run(f"./scale share {BUSY_QPS}")))
        far.wait()
    for what, count in ("qps", 500), ("register", 100):
        few, many = (float(client.run(f"./scale {what} {n}")) for n in (count, 10 * count))
        samples.add(f"growth of {what}", "mink", many / few)


def _over_vfio_user(samples, folder, stack, rounds):
    with contextlib.ExitStack() as cleanup:
        built_in = _boot(cleanup, folder, (stack,))
        served = _boot(cleanup, folder, (stack,), options=("--device", "vfio-user"))
        for _ in range(rounds):
            _headline(samples, built_in, " beside vfio-user")
            _headline(samples, served, " over vfio-user")


def _on_the_host(samples, folder):
    limits = subprocess.check_output([guests.LAUNCHER, "env", "--", "./host-limits"], cwd=folder)
    for name, value in zip(("memcpy", "wake-up", "hand-over"), limits.split()):
        samples.add(name, "host", float(value))
    samples.add("idle memory", "mink", footprint.device_mib())
    samples.add("memory per QP", "mink", footprint.kib_per_qp(folder))
    samples.add("boot", "mink", footprint.launcher_start("--cold"))
    samples.add("boot", "debian", footprint.debian_boot(folder))


def _starts(samples, stack, nodes, rounds):
    options = ("--stack", stack, "-n", str(nodes))
    footprint.launcher_start(*options)
    for _ in range(rounds):
        samples.add(f"warm start of {nodes}", stack, footprint.launcher_start(*options))
        samples.add(f"cold start of {nodes}", stack, footprint.launcher_start(*options, "--cold"))
    samples.add(f"warm memory of {nodes}", stack, footprint.cluster_mib(stack, nodes))
    samples.add(f"cold memory of {nodes}", stack, footprint.cluster_mib(stack, nodes, "--cold"))


def _edits(samples, folder, rounds):
    checkout = shutil.copytree(CHECKOUT, folder / "checkout",
                               ignore=shutil.ignore_patterns(".git", "dist"))
    for part, source in EDITS.items():
        # The first build in a new checkout is not incremental.
        footprint.start_after_edit(checkout, source)
        for _ in range(rounds):
            samples.add(f"edit of the {part}", "mink", footprint.start_after_edit(checkout, source))


def run(folder, rounds):
    """Returns the samples, and how the host scheduled each guest that they were taken on."""
    samples = Samples()
    footprint.compile_program("scale", folder)
    footprint.compile_program("host-limits", folder)

    with contextlib.ExitStack() as cleanup:
        pairs = _boot(cleanup, folder, STACKS)
        scheduling = _scheduling(pairs)
        pid = pairs["mink"][1].qemu_pid()
        for _ in range(rounds):
            samples.add("idle CPU", "mink", footprint.idle_percent(pid))
            _between_guests(samples, pairs)
            _beside_plain_rc(samples, pairs)
        for _ in range(rounds):
            _at_scale(samples, pairs["mink"])

    with contextlib.ExitStack() as cleanup:
        sockets = _boot(cleanup, folder, ("mink", "rxe"), options=("--link", "socket"))
        taps = _boot(cleanup, folder, ("mink", "rxe"), options=("--link", "tap"))
        scheduling += _scheduling(sockets, " over sockets") + _scheduling(taps, " over taps")
        for _ in range(rounds):
            _headline(samples, sockets, " over sockets")
            _headline(samples, taps, " over taps")

    for stack in MODEL_STACKS:
        _over_vfio_user(samples, folder, stack, rounds)

    with contextlib.ExitStack() as cleanup:
        lone = _boot(cleanup, folder, ("mink",), nodes=1)
        scheduling += _scheduling(lone, " in one guest")
        for _ in range(rounds):
            _headline(samples, {"mink": lone["mink"] * 2}, " in one guest")

    footprint.make_debian_initramfs(folder)
    for _ in range(rounds):
        _on_the_host(samples, folder)
    for nodes in CLUSTERS:
        for stack in MODEL_STACKS:
            _starts(samples, stack, nodes, rounds)
    _edits(samples, folder, rounds)
    return samples, scheduling

# SPDX-License-Identifier: GPL-2.0-or-later
"""The checkout beside another commit, each with its own launcher, QEMU, module and provider.

A figure depends on the boot as well as on the moment. So every round boots new guests, the two
sides take turns at each measurement, and they take turns at going first.
"""

import contextlib
import subprocess
from statistics import median

from compat import releases
from guests.lib import tap
from launcher import CHECKOUT

from . import footprint, perftest
from .measure import BUSY_QPS, Samples, boot
from .report import cell, table

STACKS = ("mink", "mlx5")
CYCLES = 1000


def _rate(pair, *arguments):
    return perftest.write(pair, 8, *arguments)[1]


def _cycle(pair, what):
    return float(pair[1].run(f"./scale {what} {CYCLES}")) / CYCLES * 1e6


# A title, a function that measures it on a pair of nodes, and whether less is better.
TRAFFIC = (
    ("`ib_send_lat`, 8 B, typical, µs", lambda pair: perftest.latency(pair)[0], True),
    ("`ib_write_bw`, 64 KiB, MiB/s", lambda pair: perftest.write(pair, 65536)[0], False),
    ("`ib_write_bw`, 8 B, messages/s", _rate, False),
)
OTHERS = (
    ("`ib_read_bw`, 64 KiB, MiB/s", perftest.read, False),
    ("1,000 busy QPs, as a share of one's rate",
     lambda pair: _rate(pair, "-t 16", BUSY_QPS) / _rate(pair), False),
    ("TCP, MiB/s", perftest.tcp, False),
    ("create, connect and destroy a QP, µs", lambda pair: _cycle(pair, "cycle-qp"), True),
    ("register and deregister a page, µs", lambda pair: _cycle(pair, "cycle-mr"), True),
)
# The launcher's options for each kind of link, and what is measured on it.
LINKS = {"": ((), TRAFFIC + OTHERS), "`--link socket`: ": (("--link", "socket"), TRAFFIC)}


def resolve(name):
    """The hash of the commit that git knows by this name."""
    found = subprocess.run(["git", "rev-parse", "--verify", "--quiet", "--end-of-options",
                            f"{name}^{{commit}}"], cwd=CHECKOUT, capture_output=True, text=True)
    tap.expect(not found.returncode, f"git has no commit '{name}' {found.stderr}".strip())
    return found.stdout.strip()


def _round(samples, folder, stack, link, sides):
    options, rows = LINKS[link]
    with contextlib.ExitStack() as cleanup:
        pairs = {side: cleanup.enter_context(
            boot(folder, stack, options=options, launcher=tree / "scripts/mink"))
            for side, tree in sides}
        for title, measure, _ in rows:
            for side, pair in pairs.items():
                samples.add(link + title, f"{stack} of {side}", measure(pair))


def run(folder, rounds, commit):
    samples = Samples()
    sides = [("the commit", releases.get(commit, commit).source), ("the checkout", CHECKOUT)]
    footprint.compile_program("scale", folder)
    for _ in range(rounds):
        for stack in STACKS:
            for link in LINKS:
                _round(samples, folder, stack, link, sides)
        sides.reverse()
    return samples


def _row(samples, stack, title, less_is_better):
    old, new = (samples[title, f"{stack} of {side}"] for side in ("the commit", "the checkout"))
    gains = [a / b if less_is_better else b / a for a, b in zip(old, new)]
    return [title, cell([median(old)]), cell([median(new)]), cell(gains)]


def tables(samples, commit):
    return "\n".join(
        table([f"on the {stack} stack", commit[:7], "the checkout", "gain, median (range)"],
              [_row(samples, stack, link + title, less_is_better)
               for link, (_, rows) in LINKS.items() for title, _, less_is_better in rows])
        for stack in STACKS)

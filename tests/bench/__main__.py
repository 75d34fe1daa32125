# SPDX-License-Identifier: GPL-2.0-or-later
"""Measure, print the tables, and save them with the samples and a plot."""

import argparse
import json
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from guests.lib.tap import Failed, GuestsLost

from . import against, measure, plot, report


def _stacks(folder, given):
    """Returns the samples, their tables, and whatever else there is to save with them."""
    samples, scheduling = measure.run(folder, given.rounds)
    (given.out / "bandwidth.svg").write_text(plot.svg(samples))
    return (samples, report.tables(samples) + "\n" + report.scheduling(scheduling),
            {"scheduling": scheduling})


def _commits(folder, given):
    commit = against.resolve(given.against)
    samples = against.run(folder, given.rounds, commit)
    return samples, against.tables(samples, commit), {"against": commit}


def main():
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(3, 100), metavar="N",
                        help="at least 3, the default")
    parser.add_argument("--out", type=Path, default=Path("bench-results"), metavar="DIR")
    parser.add_argument("--against", metavar="COMMIT",
                        help="compare the checkout with a commit, instead of the stacks with rxe")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)

    cpu = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)[1]
    setting = {"accelerator": "TCG", "cpu": cpu, "cores": len(os.sched_getaffinity(0)),
               "kernel": ".".join(platform.release().split(".")[:2]), "rounds": given.rounds}
    compare = _stacks if given.against is None else _commits
    with tempfile.TemporaryDirectory(prefix="mink-bench-") as folder:
        samples, tables, more = compare(Path(folder), given)

    text = ("{accelerator} on {cores} cores of {cpu}, Linux {kernel}; {rounds} rounds.\n\n"
            .format(**setting) + tables)
    rows = [{"name": name, "stack": stack, "values": values}
            for (name, stack), values in samples.items()]
    (given.out / "results.json").write_text(
        json.dumps(setting | more | {"samples": rows}, indent=1))
    (given.out / "results.md").write_text(text, encoding="utf-8")
    print(text)
    print(f"bench: saved in {given.out}", file=sys.stderr)


try:
    main()
except (Failed, GuestsLost) as error:
    sys.exit(f"bench: {error}")

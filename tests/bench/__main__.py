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

from . import measure, plot, report


def main():
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(3, 100), metavar="N",
                        help="at least 3, the default")
    parser.add_argument("--out", type=Path, default=Path("bench-results"), metavar="DIR")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)

    cpu = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)[1]
    setting = {"accelerator": "TCG", "cpu": cpu, "cores": len(os.sched_getaffinity(0)),
               "kernel": ".".join(platform.release().split(".")[:2]), "rounds": given.rounds}
    with tempfile.TemporaryDirectory(prefix="mink-bench-") as folder:
        samples, scheduling = measure.run(Path(folder), given.rounds)

    text = ("{accelerator} on {cores} cores of {cpu}, Linux {kernel}; {rounds} rounds.\n\n"
            .format(**setting) + report.tables(samples) + "\n" + report.scheduling(scheduling))
    rows = [{"name": name, "stack": stack, "values": values}
            for (name, stack), values in samples.items()]
    (given.out / "results.json").write_text(
        json.dumps(setting | {"scheduling": scheduling, "samples": rows}, indent=1))
    (given.out / "results.md").write_text(text, encoding="utf-8")
    (given.out / "bandwidth.svg").write_text(plot.svg(samples))
    print(text)
    print(f"bench: saved in {given.out}", file=sys.stderr)


try:
    main()
except (Failed, GuestsLost) as error:
    sys.exit(f"bench: {error}")

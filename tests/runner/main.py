# SPDX-License-Identifier: GPL-2.0-or-later
"""Choosing the suites, and summing up."""

import argparse
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from . import suite, table
from .skips import Skips
from .tap import Result

QUICK_SECONDS = 900
FULL_SECONDS = 3600


def _arguments():
    parser = argparse.ArgumentParser(prog="tests/run", description="Run test suites.")
    parser.add_argument("names", nargs="*", metavar="SUITE",
                        help="NAME or full/NAME (default: all that are not in full/)")
    parser.add_argument("--full", action="store_true", help="include the suites in full/")
    parser.add_argument("--timeout", type=float, metavar="SECONDS",
                        help=f"for each suite (default: {QUICK_SECONDS}; full/: {FULL_SECONDS})")
    parser.add_argument("--tests", type=Path, default=Path(__file__).resolve().parents[1],
                        metavar="DIR", help="where suites.txt and skips.txt are")
    given = parser.parse_args()

    suites = table.read(given.tests / "suites.txt")
    for name in given.names:
        if name not in suites:
            parser.error(f"there is no suite '{name}' (choose from {', '.join(suites)})")
    given.suites = ([suites[name] for name in given.names] or
                    [each for each in suites.values() if given.full or not each.full])
    if not given.suites:
        parser.error(f"there is no suite in {given.tests / 'suites.txt'}")
    return given


def main():
    given = _arguments()
    tests = given.tests.resolve()
    skips = Skips(tests / "skips.txt")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))

    totals = Counter()
    summary = []
    for each in given.suites:
        name = each.name
        print(f"# suite {name}", flush=True)
        began = time.monotonic()
        limit = given.timeout or (FULL_SECONDS if each.full else QUICK_SECONDS)
        results = [Result("failed", result.name, f"skipped, and not in skips.txt: {result.detail}")
                   if result.outcome == "skipped" and not skips.allow(name, result.name) else result
                   for result in suite.run(each, tests.parent, limit)]
        totals.update(result.outcome for result in results)
        summary.append(f"{name:24} {len(results):5} tests {time.monotonic() - began:6.0f} s")
        summary += [f"  FAILED {result.name}" + (f" ({result.detail})" if result.detail else "")
                    for result in results if result.outcome == "failed"]

    print("", *summary, sep="\n")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0

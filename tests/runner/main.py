# SPDX-License-Identifier: GPL-2.0-or-later
"""Choosing the suites, running those that have no remembered result, and summing up."""

import argparse
import signal
import sys
from collections import Counter
from pathlib import Path

from . import inputs, memory, suite, table
from .skips import Skips

QUICK_SECONDS = 900
FULL_SECONDS = 3600


def _arguments():
    parser = argparse.ArgumentParser(prog="tests/run", description="Run test suites.")
    parser.add_argument("names", nargs="*", metavar="SUITE",
                        help="NAME or full/NAME (default: all that are not in full/)")
    parser.add_argument("--full", action="store_true",
                        help="include the suites in full/, and run only those that have no "
                             "remembered result for the same inputs")
    parser.add_argument("--timeout", type=float, metavar="SECONDS",
                        help=f"for each suite (default: {QUICK_SECONDS}; full/: {FULL_SECONDS})")
    parser.add_argument("--tests", type=Path, default=Path(__file__).resolve().parents[1],
                        metavar="DIR", help="where suites.txt and skips.txt are")
    given = parser.parse_args()

    given.table = table.read(given.tests / "suites.txt")
    suites = given.table.suites
    for name in given.names:
        if name not in suites:
            parser.error(f"there is no suite '{name}' (choose from {', '.join(suites)})")
    given.suites = ([suites[name] for name in given.names] or
                    [each for each in suites.values() if given.full or not each.full])
    if not given.suites:
        parser.error(f"there is no suite in {given.tests / 'suites.txt'}")
    return given


def _run_or_recall(each, all_suites, seconds, tests):
    """Returns the suite's run or its remembered result, and a remark for the summary."""
    skips = Skips(tests / "skips.txt")

    def fingerprint():
        return inputs.fingerprint(each, all_suites, Skips(tests / "skips.txt"), seconds,
                                  tests.parent)

    try:
        before = inputs.fingerprint(each, all_suites, skips, seconds, tests.parent)
    except inputs.Unknown as error:
        return suite.run(each, skips, seconds, tests.parent), f"not saved: {error}"
    if earlier := memory.load(each.name, before.key):
        return earlier, f"remembered from {earlier.date}, log {earlier.log}"

    run = suite.run(each, skips, seconds, tests.parent)
    try:
        if run.interrupted:
            return run, "not saved: it did not run to its end"
        if fingerprint() != before:
            return run, "not saved: its inputs changed while it ran"
        return run, f"log {memory.save(each.name, before.key, run)}"
    except (inputs.Unknown, memory.Unwritable) as error:
        return run, f"not saved: {error}"


def main():
    given = _arguments()
    tests = given.tests.resolve()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup starts us with SIGHUP ignored, and that must stay so.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))

    totals = Counter()
    summary = []
    for each in given.suites:
        print(f"# suite {each.name}", flush=True)
        seconds = given.timeout or (FULL_SECONDS if each.full else QUICK_SECONDS)
        if given.full and not given.names:
            run, remark = _run_or_recall(each, given.table, seconds, tests)
            print(f"# {remark}", flush=True)
        else:
            run, remark = suite.run(each, Skips(tests / "skips.txt"), seconds, tests.parent), ""
        totals.update(result.outcome for result in run.results)
        summary.append(f"{each.name:24} {len(run.results):5} tests {run.seconds:6.0f} s  {remark}"
                       .rstrip())
        summary += [f"  FAILED {result.name}" + (f" ({result.detail})" if result.detail else "")
                    for result in run.results if result.outcome == "failed"]

    print("", *summary, sep="\n")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0

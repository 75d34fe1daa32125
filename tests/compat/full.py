# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: python3 -m compat.full MIX

Runs each release's own suites, unchanged and under its own runner, on one of the mixes. Those
suites are themselves programs written against the release: they use its launcher options, exit
statuses, control socket, QMP properties, fault rules and libraries.
"""

import os
import subprocess
import sys

from guests.lib import tap
from runner.tap import Parser

from . import mixes, releases

# The suites for each mix, with a value for MINK_ONLY. Where that is "mink", it leaves out the
# tests that involve only the stock stack, which has no released part.
SUITES = {
    "programs": {"launcher": "", "records": "", "vfio": "", "verbs": "mink", "faults": "mink",
                 "full/properties": "mink"},
    "provider": {"vfio": "", "verbs": "mink", "faults": "mink", "recovery": "mink"},
    "module": {"verbs": "mink", "faults": "mink", "recovery": "mink", "netdev": "mink",
               "reload": "mink"},
}


def run(top, title, suite, only):
    """Report each test of one of the release's suites as a test of ours."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    parser = Parser()
    with subprocess.Popen([top / "tests/run", suite], env=env | {"MINK_ONLY": only}, text=True,
                          errors="replace", stdout=subprocess.PIPE) as runner:
        for line in runner.stdout:
            parser.feed(line)
            print(f"# {line}", end="", flush=True)
    for result in parser.finish():
        skipped = result.outcome == "skipped"
        tap.report(f"{title}: {result.name}", result.outcome != "failed",
                   skip=(result.detail or "no reason") if skipped else None)
    tap.report(f"{title}: the release's runner finds no failure", not runner.returncode)


with tap.suite():
    (mix,) = sys.argv[1:]
    for release in releases.each():
        with mixes.tree(release, mix) as top:
            for suite, only in SUITES[mix].items():
                if tap.wanted(title := f"{release.version} {suite}"):
                    run(top, title, suite, only)

# SPDX-License-Identifier: GPL-2.0-or-later
"""tests/run, given suites that go wrong in each way it must notice."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

RUN = Path(__file__).resolve().parents[1] / "run"


class Runner(unittest.TestCase):
    def check(self, tap, totals, cause="", *, then="", skips="", arguments=()):
        with tempfile.TemporaryDirectory() as folder:
            tests = Path(folder) / "tests"
            tests.mkdir()
            (tests / "suites.txt").write_text("quick | quick | lts | sh tests/quick |\n"
                                              "slow | full | lts | sh tests/slow |\n")
            (tests / "skips.txt").write_text(skips)
            for name, text in (("quick", tap), ("slow", "1..1\nok 1 slow")):
                (tests / name).write_text(f"echo '{text}'\n{then}\n")
            done = subprocess.run([RUN, "--tests", tests, *arguments], capture_output=True,
                                  text=True, timeout=60,
                                  env=os.environ | {"MINK_CACHE": f"{folder}/cache"})
        self.assertEqual(done.stdout.splitlines()[-1],
                         "%d passed, %d failed, %d skipped" % totals, done.stdout)
        self.assertEqual(done.returncode, 1 if totals[1] else 0)
        self.assertIn(cause, done.stdout)

    def test_consecutive_streams(self):
        self.check("1..1\nok 1 a\nok 1 - b\nok 2 c\n1..2\nTAP version 13\n1..1\nokay\nok 1",
                   (4, 0, 0))

    def test_interleaved_nodes(self):
        self.check("node0: 1..2\nnode1: 1..1\nnode0: ok 1 a\nnode1: not ok 1 b\nnode0: ok 2 c",
                   (2, 1, 0), "FAILED node1: b")

    def test_short_stream(self):
        self.check("1..2\nok 1 a\n1..1\nok 1 b", (2, 1, 0), "planned 2 tests, ran 1")

    def test_missing_plan(self):
        self.check("ok 1 a", (1, 1, 0), "no plan")

    def test_wrong_number(self):
        self.check("1..3\nok 1 a\nok 2 b\nok 2 c", (2, 1, 0), "has number 2, not 3")

    def test_bail_out(self):
        self.check("1..1\nok 1 a\nBail out! no device", (1, 1, 0), "FAILED Bail out! no device")

    def test_no_test(self):
        self.check("hello", (0, 1, 0), "ran no test")

    def test_exit_status(self):
        self.check("1..1\nok 1 a", (1, 1, 0), "exited with status 3", then="exit 3")

    def test_time_limit(self):
        self.check("", (0, 1, 0), "timed out", then="sleep 100", arguments=["--timeout", "0.5"])

    def test_only_listed_skips_pass(self):
        self.check("1..2\nok 1 a.x # SKIP why\nok 2 b # skip too slow\n1..0 # SKIP all",
                   (0, 2, 1), "FAILED b (skipped, and not in skips.txt: too slow)",
                   skips="quick | a.* | a reason\nother | b | a reason\n")

    def test_choice_of_suites(self):
        self.check("1..2\nok 1\nok 2", (3, 0, 0), arguments=["--full"])
        self.check("1..2\nok 1\nok 2", (1, 0, 0), arguments=["full/slow"])

# SPDX-License-Identifier: GPL-2.0-or-later
"""The format of the table of suites, and the inputs that the project's own table declares."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from launcher import CHECKOUT
from launcher.software import parts, qemu, root
from runner import table
from runner.files import Files


class Format(unittest.TestCase):
    def read(self, text):
        with tempfile.NamedTemporaryFile("w") as file:
            print(text, file=file, flush=True)
            return table.read(Path(file.name)).suites

    def test_names_and_order(self):
        suites = self.read("z | quick | lts latest | true |\na | full | debug lts | echo 'x y' |")
        self.assertEqual(list(suites), ["z", "full/a", "full/debug-a", "full/latest-z"])
        self.assertEqual(suites["full/a"].command, ("echo", "x y"))
        self.assertEqual(suites["full/latest-z"].environment["MINK_KERNEL"], "latest")

    def test_mistakes_are_named_with_their_line(self):
        row = "a | quick | lts | true |"
        for text, cause in (("a | quick | lts | true", ":1: expected NAME"),
                            ("# note\n\na | slow | lts | true |", ":3: expected NAME"),
                            (f"{row} @absent", ":1: no set '@absent'"),
                            (f"{row} /etc", ":1: '/etc' is not a path from the top"),
                            (f"{row}\n  x\n{row}", ":3: there is already a suite 'a'")):
            with self.subTest(text), self.assertRaisesRegex(SystemExit, cause):
                self.read(text)


class OwnTable(unittest.TestCase):
    def setUp(self):
        self.table = table.read(CHECKOUT / "tests/suites.txt")
        self.files = Files(CHECKOUT, self.table)

    def users(self, name):
        return {suite.name for suite in self.table.suites.values()
                if CHECKOUT / name in self.files.of(suite)}

    def test_every_declared_path_exists(self):
        for pattern in self.table.unused.paths.union(
                *(suite.inputs.paths for suite in self.table.suites.values())):
            self.assertTrue(self.files.matching([pattern]), pattern)

    def test_guest_suites_depend_on_all_that_the_launcher_builds(self):
        built = [each for each in vars(parts).values() if isinstance(each, parts.Part)]
        needed = self.files.matching(
            [*qemu.FOLDERS, *(folder for part in built for folder in (part.folder, *part.inputs))])
        guest_suites = [suite for suite in self.table.suites.values()
                        if suite.command[-1].startswith("guests.")]
        self.assertTrue(built and guest_suites)
        for suite in guest_suites:
            self.assertEqual(needed - self.files.of(suite), set(), suite.name)

    def test_files_reach_only_their_users(self):
        self.assertEqual(self.users("docs/trust.md") | self.users("docs/testing.md"), set())
        self.assertEqual(self.users("README.md"), {"full/debugging"})
        self.assertEqual(self.users("tests/guests/reload.py"),
                         {"reload", "full/reload", "full/latest-reload"})
        self.assertEqual(self.users("tests/runner/tap.py"), set(self.table.suites))
        self.assertIn("wire", self.users("tests/guests/lib/capture.py"))
        self.assertNotIn("unit", self.users("kernel/Kbuild"))
        self.assertIn("verbs", self.users("kernel/Kbuild"))

    def test_probe_names_the_root(self):
        unit = self.table.suites["unit"]
        (probe,) = unit.inputs.probes
        output = subprocess.check_output(probe, cwd=CHECKOUT, env=unit.environment, text=True)
        self.assertIn(root.get().identity, output)

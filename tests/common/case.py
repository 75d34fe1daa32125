# SPDX-License-Identifier: GPL-2.0-or-later
"""A base class for tests that start the launcher as a user would, in an empty folder."""

import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
MINK = CHECKOUT / "scripts/mink"
RUN = ("run", "--stack", "rxe")
PATIENCE = 600
# A module that names its temporary folder would differ in each run, and so need new templates.
KBUILD = 'make -C "$KDIR" KCFLAGS="-ffile-prefix-map=$PWD=."'


def children(launcher, name):
    """The ids of the launcher's children whose names start with that one."""
    pids = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
    return [int(pid) for pid in pids if Path(f"/proc/{pid}/comm").read_text().startswith(name)]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, *arguments, mink=MINK, **options):
        defaults = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                    "stderr": subprocess.PIPE, "errors": "surrogateescape"}
        launcher = self.enterContext(subprocess.Popen([mink, *arguments], **defaults | options))
        self.addCleanup(launcher.terminate)
        return launcher

    def finish(self, launcher, status, cause="", seconds=PATIENCE):
        output, errors = launcher.communicate(timeout=seconds)
        self.assertEqual(launcher.returncode, status, f"{output}\n{errors}")
        self.assertIn(cause, errors)
        self.assertNotIn("Traceback", errors)
        return output, errors

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        return value

    def qemus(self, launcher, count):
        def started():
            self.assertIsNone(launcher.poll())
            pids = children(launcher, "qemu")
            return len(pids) == count and pids

        return self.until(started)

    def module(self, name, *options):
        """A folder with one of our modules in it, built the way a user would."""
        shutil.copytree(CHECKOUT / "tests/launcher/modules", self.folder, dirs_exist_ok=True)
        self.finish(self.start("env", *options, "--", "sh", "-c",
                               f'{KBUILD} M="$PWD" {name}.ko'), 0)
        return self.folder

# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: rdma_core_runner.py PATTERN...

Runs, in a guest, the files of rdma-core's test suite whose names match. For each test it
prints "planned NAME" first, and later "result" with a JSON list of name, outcome and detail.
"""

import fnmatch
import gc
import gzip
import importlib
import json
import os
import signal
import sys
import tempfile
import unittest
from pathlib import Path

INSTALLED = Path("/usr/share/doc/rdma-core/tests")
TEST_SECONDS = 120


class Result(unittest.TestResult):
    def startTest(self, test):
        super().startTest(test)
        self._outcome = "passed", ""
        # SIGALRM has no handler and kills the process. A Python handler could not end a test that
        # spins in C code.
        signal.alarm(TEST_SECONDS)

    def addError(self, test, error):
        self._outcome = "failed", self._exc_info_to_string(error, test)

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(test, error)

    def addSkip(self, test, reason):
        self._outcome = "skipped", str(reason)

    def stopTest(self, test):
        gc.collect()
        print("\nresult", json.dumps([name_of(test), *self._outcome]), flush=True)


def name_of(test):
    return test.id().removeprefix("tests.")


def unpack(folder):
    """Copy rdma-core's tests into the folder, and decompress those that Debian has gzipped.

    The package's __init__.py is left out, because it would import every test file.
    """
    (folder / "tests").mkdir()
    for path in INSTALLED.glob("[!_]*.py*"):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        (folder / "tests" / path.name.removesuffix(".gz")).write_bytes(content)
    sys.path[:0] = [str(folder), str(folder / "tests")]


def run_file(name):
    """Run one file of tests in a child process.

    The child skips Python's clean-up at exit, because some of the files crash during it.
    """
    tests = unittest.defaultTestLoader.loadTestsFromName(f"tests.{name}")
    for case in tests:
        for test in case if isinstance(case, unittest.TestSuite) else [case]:
            print("planned", name_of(test), flush=True)
    if not os.fork():
        # pyverbs reads errno only after it has formatted its message, and a collection in between
        # destroys verbs objects, which changes errno. So collect only between tests.
        gc.disable()
        tests.run(Result())
        os._exit(0)
    os.wait()


def main():
    folder = Path(tempfile.mkdtemp())
    unpack(folder)
    patterns = sys.argv[1:]
    # Left to themselves, the tests would all take the first GID, which is of RoCEv1.
    sys.argv[1:] = ["--dev", os.environ["MINK_DEV"], "--gid", os.environ["MINK_GID"]]
    importlib.import_module("args_parser").parser.parse_args()
    # Import utils first. It is part of a cycle of imports, which resolves only when entered here.
    importlib.import_module("tests.utils")
    for path in sorted(folder.glob("tests/test_*.py")):
        if any(fnmatch.fnmatch(path.stem, pattern) for pattern in patterns):
            run_file(path.stem)


if __name__ == "__main__":
    main()

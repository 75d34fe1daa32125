# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: unittest_tap.py FILE [CLASS[.TEST]]...
       unittest_tap.py FOLDER

Runs the unittest tests in FILE, or in every test_*.py of FOLDER, and prints TAP.
"""

import sys
import unittest
from pathlib import Path


class TapResult(unittest.TestResult):
    def _explain(self, test, error):
        for line in f"{test}\n{self._exc_info_to_string(error, test)}".splitlines():
            print(f"# {line}")

    def startTest(self, test):
        super().startTest(test)
        self._passed = False

    def addSuccess(self, test):
        self._passed = True

    def addError(self, test, error):
        super().addError(test, error)
        self._explain(test, error)

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(subtest, error)

    def stopTest(self, test):
        name = test.id().partition(".")[2].replace(".test_", ".")
        print(f"{'ok' if self._passed else 'not ok'} {self.testsRun} {name}", flush=True)


if __name__ == "__main__":
    path = Path(sys.argv[1]).resolve()
    files = sorted(path.glob("test_*.py")) if path.is_dir() else [path]
    sys.path[0] = str(files[0].parent)
    tests = unittest.defaultTestLoader.loadTestsFromNames(
        [f"{path.stem}.{name}" for name in sys.argv[2:]] or [file.stem for file in files])
    print(f"TAP version 13\n1..{tests.countTestCases()}", flush=True)
    sys.exit(not tests.run(TapResult()).wasSuccessful())

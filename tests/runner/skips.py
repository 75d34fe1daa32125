# SPDX-License-Identifier: GPL-2.0-or-later
"""The list of tests that may be skipped."""

import sys
from fnmatch import fnmatchcase


class Skips:
    def __init__(self, path):
        self._patterns = []
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if not line.strip() or line.startswith("#"):
                continue
            fields = [field.strip() for field in line.split("|", 2)]
            if len(fields) != 3 or not all(fields):
                sys.exit(f"{path}:{number}: expected SUITE | TEST | REASON")
            self._patterns.append(fields[:2])

    def allow(self, suite, test):
        return any(fnmatchcase(suite, suites) and fnmatchcase(test, tests)
                   for suites, tests in self._patterns)

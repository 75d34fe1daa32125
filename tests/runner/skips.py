# SPDX-License-Identifier: GPL-2.0-or-later
"""The list of tests that may be skipped."""

import sys
from fnmatch import fnmatchcase

from .tap import Result


class Skips:
    def __init__(self, path):
        self._rows = []
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if not line.strip() or line.startswith("#"):
                continue
            fields = [field.strip() for field in line.split("|", 2)]
            if len(fields) != 3 or not all(fields):
                sys.exit(f"{path}:{number}: expected SUITE | TEST | REASON")
            self._rows.append(fields)

    def of(self, suite):
        """The test pattern and the reason of each line that applies to a suite."""
        return sorted((tests, reason) for suites, tests, reason in self._rows
                      if fnmatchcase(suite, suites))

    def enforce(self, suite, result):
        """Returns the result, or a failure in its place if it is a skip that is not listed."""
        if result.outcome != "skipped" or any(fnmatchcase(result.name, tests)
                                              for tests, _ in self.of(suite)):
            return result
        return Result("failed", result.name, f"skipped, and not in skips.txt: {result.detail}")

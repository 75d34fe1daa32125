# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading tests/suites.txt, whose first lines describe its format."""

import os
import shlex
import sys
from dataclasses import dataclass

DEFAULT_KERNEL = "lts"


@dataclass(frozen=True)
class Suite:
    name: str
    kernel: str
    command: tuple[str, ...]

    @property
    def full(self):
        return self.name.startswith("full/")

    @property
    def environment(self):
        # A suite on the default kernel leaves the choice to the user's own MINK_KERNEL.
        kernel = {} if self.kernel == DEFAULT_KERNEL else {"MINK_KERNEL": self.kernel}
        return os.environ | {"PYTHONPATH": "tests:scripts"} | kernel


def _suites_of(row):
    fields = [field.strip() for field in row.split("|", 3)]
    if len(fields) != 4 or not all(fields) or fields[1] not in ("quick", "full"):
        raise ValueError("expected NAME | quick or full | KERNELS | COMMAND")
    name, run, kernels, command = fields
    for kernel in kernels.split():
        if kernel != DEFAULT_KERNEL:
            prefix = f"full/{kernel}-"
        else:
            prefix = "full/" if run == "full" else ""
        yield Suite(prefix + name, kernel, tuple(shlex.split(command)))


def read(path):
    """Returns the suites by name, with the quick ones first."""
    suites = {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            for suite in _suites_of(line):
                if suites.setdefault(suite.name, suite) is not suite:
                    raise ValueError(f"there is already a suite '{suite.name}'")
        except ValueError as error:
            sys.exit(f"{path}:{number}: {error}")
    return dict(sorted(suites.items(), key=lambda item: (item[1].full, item[0])))

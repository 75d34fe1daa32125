# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading tests/suites.txt, whose first lines describe its format."""

import os
import re
import shlex
import sys
from dataclasses import dataclass, replace

DEFAULT_KERNEL = "lts"
# The two sets of inputs that have a meaning without being named by a row.
EVERY_SUITE = "@every-suite"
NO_SUITE = "@no-suite"

_INPUT = re.compile(r"\$\([^)]*\)|\S+")


@dataclass(frozen=True)
class Inputs:
    # Glob patterns for files and folders, relative to the top of the checkout.
    paths: frozenset[str] = frozenset()
    # Commands whose output describes something outside the checkout.
    probes: frozenset[tuple[str, ...]] = frozenset()

    def __or__(self, other):
        return Inputs(self.paths | other.paths, self.probes | other.probes)


@dataclass(frozen=True)
class Suite:
    name: str
    kernel: str
    command: tuple[str, ...]
    inputs: Inputs

    @property
    def full(self):
        return self.name.startswith("full/")

    @property
    def environment(self):
        # A suite on the default kernel leaves the choice to the user's own MINK_KERNEL.
        kernel = {} if self.kernel == DEFAULT_KERNEL else {"MINK_KERNEL": self.kernel}
        return os.environ | {"PYTHONPATH": "tests:scripts"} | kernel


@dataclass(frozen=True)
class Table:
    # By name, with the quick suites first.
    suites: dict[str, Suite]
    unused: Inputs


def _entries(text):
    """Yields the line number and the text of each entry, with its indented lines joined to it."""
    for match in re.finditer(r"^(?!#).*\S.*(\n[ \t]+\S.*)*", text, re.MULTILINE):
        yield text.count("\n", 0, match.start()) + 1, match[0].replace("\n", " ")


def _inputs(text, sets):
    inputs = Inputs()
    for word in _INPUT.findall(text):
        if word.startswith("$("):
            inputs |= Inputs(probes=frozenset([tuple(shlex.split(word[2:-1]))]))
        elif word.startswith("/"):
            raise ValueError(f"'{word}' is not a path from the top of the checkout")
        elif not word.startswith("@"):
            inputs |= Inputs(paths=frozenset([word]))
        elif word in sets:
            inputs |= sets[word]
        else:
            raise ValueError(f"no set '{word}' is defined above")
    return inputs


def _suites_of(row, sets):
    fields = [field.strip() for field in row.split("|")]
    if len(fields) != 5 or not all(fields[:4]) or fields[1] not in ("quick", "full"):
        raise ValueError("expected NAME | quick or full | KERNELS | COMMAND | INPUTS")
    name, run, kernels, command, inputs = fields
    for kernel in kernels.split():
        if kernel != DEFAULT_KERNEL:
            prefix = f"full/{kernel}-"
        else:
            prefix = "full/" if run == "full" else ""
        yield Suite(prefix + name, kernel, tuple(shlex.split(command)), _inputs(inputs, sets))


def read(path):
    suites, sets = {}, {EVERY_SUITE: Inputs(), NO_SUITE: Inputs()}
    for number, entry in _entries(path.read_text()):
        try:
            if definition := re.fullmatch(r"(@\S+)\s*=(.*)", entry):
                sets[definition[1]] = _inputs(definition[2], sets)
                continue
            for suite in _suites_of(entry, sets):
                if suites.setdefault(suite.name, suite) is not suite:
                    raise ValueError(f"there is already a suite '{suite.name}'")
        except ValueError as error:
            sys.exit(f"{path}:{number}: {error}")
    return Table({suite.name: replace(suite, inputs=suite.inputs | sets[EVERY_SUITE])
                  for suite in sorted(suites.values(), key=lambda each: (each.full, each.name))},
                 sets[NO_SUITE])

# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests that run some parts of a release, and the rest from today's product."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from launcher import CHECKOUT
from launcher.main import main
from launcher.software import parts

_PROGRAMS = (parts.SELFTESTS, parts.TEST_MODULE)
# The parts that each mix takes from the release. The model and the launcher are always today's.
MIXES = {
    "programs": _PROGRAMS,
    "provider": (*_PROGRAMS, parts.USERSPACE),
    "module": (*_PROGRAMS, parts.USERSPACE, parts.MODULE),
}

_SCRIPT = """#!/usr/bin/env python3
import sys
sys.path[:0] = {path!r}
from compat.mixes import launch
sys.exit(launch({stages!r}))
"""


def launch(stages):
    """Run today's launcher, which uses the given stages in place of building those parts."""
    build = parts.build
    parts.build = lambda system, part: (Path(stages[part.name]) if part.name in stages else
                                        build(system, part))
    return main()


@contextlib.contextmanager
def tree(release, mix):
    """Yields a copy of the release whose scripts/mink is today's launcher, and boots the mix."""
    stages = {part.name: str(release.build(part)) for part in MIXES[mix]}
    with tempfile.TemporaryDirectory(prefix="mink-release-") as folder:
        top = shutil.copytree(release.source, Path(folder) / "mink")
        (top / "scripts/mink").write_text(_SCRIPT.format(
            path=[str(CHECKOUT / "scripts"), str(CHECKOUT / "tests")], stages=stages))
        yield top

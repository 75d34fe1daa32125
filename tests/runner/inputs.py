# SPDX-License-Identifier: GPL-2.0-or-later
"""A fingerprint of everything that can change a suite's result."""

import hashlib
import shlex
import stat
import subprocess
from dataclasses import dataclass

from launcher.base import cache

from .files import Files

# These two only say where Debian comes from and where it is kept. A probe tells what it is.
_HARMLESS_VARIABLES = ("MINK_CACHE", "MINK_MIRROR")


class Unknown(Exception):
    """The inputs cannot be determined. The message says why."""


@dataclass(frozen=True)
class Fingerprint:
    # The same for the same inputs, in any checkout and at any time.
    key: str
    # The files' inodes and change times, which also reveal an edit that has been undone.
    versions: tuple


def _probe(command, suite, checkout):
    done = subprocess.run(command, cwd=checkout, env=suite.environment, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE)
    if done.returncode:
        raise Unknown(f"`{shlex.join(command)}` exited with status {done.returncode}")
    return done.stdout


def fingerprint(suite, table, skips, seconds, checkout):
    variables = sorted((name, value) for name, value in suite.environment.items()
                       if name.startswith("MINK_") and name not in _HARMLESS_VARIABLES)
    contents, versions = [], []
    try:
        # The probes come first, because one may take minutes to build what it describes.
        outputs = [_probe(command, suite, checkout) for command in sorted(suite.inputs.probes)]
        for path in sorted(Files(checkout, table).of(suite)):
            status = path.stat()
            versions.append((status.st_ino, status.st_ctime_ns))
            contents.append((str(path.relative_to(checkout)), status.st_mode & stat.S_IXUSR,
                             hashlib.sha256(path.read_bytes()).digest()))
    except OSError as error:
        raise Unknown(f"{error.filename}: {error.strerror}") from error
    return Fingerprint(cache.digest(suite.name, suite.command, float(seconds), variables,
                                    skips.of(suite.name), outputs, contents), tuple(versions))

# SPDX-License-Identifier: GPL-2.0-or-later
"""The releases: their sources, taken from git, and their parts, built for today's guests.

Run as a program, this is a probe for tests/suites.txt that tells which releases git has.
"""

import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from guests.lib import guests, tap
from launcher import CHECKOUT
from launcher.base import cache, host, options
from launcher.base.report import Failure
from launcher.software import system

KERNEL = guests.KERNEL if guests.KERNEL in options.KERNELS else Path(guests.KERNEL).resolve()


def guest_system():
    """The Debian root and the kernel that the guests of a suite boot."""
    return system.get(options.Software(KERNEL))


@dataclass(frozen=True)
class Release:
    version: str
    commit: str
    # The whole tree at that commit. It is in the cache, and must not be changed.
    source: Path

    def read(self, name):
        return (self.source / name).read_text()

    def build(self, part):
        """Returns the stage of one of the launcher's parts, built from the release's sources.

        It is built as a user would build it, under `mink env` in a folder that holds only the
        release. So nothing of today's sources can end up in it.
        """
        script = f"DESTDIR=$PWD/stage; cp -R source /tmp; cd /tmp/source; mkdir $O\n{part.recipe}"
        used = guest_system()

        def fill(out, log):
            shutil.copytree(self.source, out / "source")
            (out / "stage").mkdir()
            host.step(f"building {part.folder}/ of release {self.version}",
                      ["env", "--chdir", out, guests.LAUNCHER, "env", "--kernel", KERNEL,
                       "--env", f"FOLDER={part.folder}", "--env", f"JOBS={host.JOBS}",
                       "--env", "O=/tmp/build", "--", "sh", "-ec", script], log)
            shutil.rmtree(out / "source")

        key = cache.digest(self.commit, part.folder, script, used.root.identity,
                           used.kernel.identity)
        try:
            return cache.entry("released-part", key, fill, keep=32) / "stage"
        except Failure as failure:
            raise tap.Failed(str(failure)) from failure


def _listed():
    lines = (CHECKOUT / "tests/releases.txt").read_text().splitlines()
    return [fields for line in lines if (fields := line.partition("#")[0].split())]


def _archive(commit):
    command = ["git", "archive", commit]
    try:
        done = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    except OSError as error:
        raise tap.Failed(f"cannot run git, which has the releases: {error.strerror}") from error
    if done.returncode:
        raise tap.Failed(f"`{shlex.join(command)}`: {done.stderr.decode(errors='replace').strip()}"
                         "\nThis suite takes releases from git, so it needs a clone with the "
                         "project's history.\nIn a shallow clone, run `git fetch --unshallow`.")
    return done.stdout


def get(version, commit):
    archive = _archive(commit)

    def fill(out, _log):
        subprocess.run(["tar", "--extract", "--no-same-owner"], input=archive, cwd=out, check=True)

    return Release(version, commit, cache.entry("released-source", commit, fill, keep=32))


def each():
    """Yields the releases. One that git does not have is reported as a failed test."""
    for version, commit in _listed():
        try:
            release = get(version, commit)
        except tap.Failed as failure:
            tap.report(f"{version}: the release is in git's history", False, str(failure))
        else:
            yield release


if __name__ == "__main__":
    for version, commit in _listed():
        try:
            print(version, len(_archive(commit)), "bytes")
        except tap.Failed:
            print(version, "is missing")

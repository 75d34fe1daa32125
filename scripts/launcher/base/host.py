# SPDX-License-Identifier: GPL-2.0-or-later
"""Running programs on the host."""

import functools
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from .report import Failure, say, tail

Command = Sequence[str | Path]

PROGRESS_SECONDS = 20
JOBS = len(os.sched_getaffinity(0))


def require(program: str, package: str) -> None:
    if not shutil.which(program):
        raise Failure(f"{program} is missing: install the package {package}")


def tied(command: Command, death: signal.Signals) -> Command:
    """Wrap a command so that it gets a signal when the launcher is gone, even by SIGKILL."""
    return ["setpriv", "--pdeathsig", death.name, "--", *command]


def path_of(fd: int) -> str:
    """A path by which a child can open one of our files, and which needs no escaping."""
    return f"/proc/{os.getpid()}/fd/{fd}"


def step(what: str, command: Command, log: Path) -> None:
    """Run one step of a build. Its output goes to a log, and its progress to the terminal."""
    say(what)
    began = time.monotonic()
    with log.open("wb") as output:
        child = subprocess.Popen(tied(command, signal.SIGTERM), stdin=subprocess.DEVNULL,
                                 stdout=output, stderr=output, start_new_session=True)
    try:
        while child.returncode is None:
            try:
                child.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                say(f"  {time.monotonic() - began:3.0f} s  {tail(log, 1).strip()[:70]}")
    finally:
        if child.returncode is None:
            os.killpg(child.pid, signal.SIGTERM)
            child.wait()
    if child.returncode:
        raise Failure(f"failed while {what}:{tail(log, 40)}\nThe whole log is {log}")


def kvm_obstacle() -> str | None:
    try:
        os.close(os.open("/dev/kvm", os.O_RDWR))
    except OSError as error:
        return f"cannot open /dev/kvm: {error.strerror}"
    # If the CPU has neither flag, /dev/kvm may still open, but a guest hangs early in its boot.
    if not {"vmx", "svm"} & set(_cpuinfo()["flags"].split()):
        return "the CPU has neither the vmx nor the svm flag"
    return None


@functools.cache
def _cpuinfo() -> dict[str, str]:
    """What Linux says of the first CPU."""
    with open("/proc/cpuinfo") as file:
        first = "".join(takewhile(str.strip, file))
    return dict(re.findall(r"^(.*?)\s*: (.*)", first, re.MULTILINE))


def cpu_identity() -> list[str]:
    return [_cpuinfo()[name] for name in ("model name", "flags")]


def tsc_khz() -> int:
    """The rate of the CPU's time-stamp counter. On x86, Linux's BogoMIPS are twice that in MHz."""
    return round(float(_cpuinfo()["bogomips"]) * 500)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Running one suite within a time limit."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

from .tap import Parser, Result

GRACE_SECONDS = 10

# A user or the system stops a process with one of these signals. The launcher and shells report
# that as the status 128 + N.
_STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)
_STOPPED = {status for number in _STOP_SIGNALS for status in (-number, 128 + number)}


@dataclass(frozen=True)
class Run:
    results: list[Result]
    seconds: float
    # Standard output and standard error, in the order in which they arrived.
    log: bytes
    # The suite was stopped from outside, or never started, so its results say nothing about it.
    interrupted: bool


def _echo(child, deadline):
    """Copy the suite's two streams to ours. Returns its standard output, and both together."""
    output, log = bytearray(), bytearray()
    targets = {child.stdout: sys.stdout, child.stderr: sys.stderr}
    while targets and (left := deadline - time.monotonic()) > 0:
        # A process that the suite has left behind may keep the pipes open for ever.
        ended = child.poll() is not None
        ready = select.select(list(targets), [], [], 0 if ended else min(left, 1))[0]
        if ended and not ready:
            break
        for source in ready:
            if not (data := os.read(source.fileno(), 1 << 16)):
                del targets[source]
                continue
            targets[source].buffer.write(data)
            targets[source].flush()
            log += data
            if source is child.stdout:
                output += data
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(max(0, deadline - time.monotonic()))
    return output.decode(errors="replace"), bytes(log)


def _end_group(child):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_SECONDS)
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def _results(output, status, seconds):
    """status is None if the suite was still running at its time limit."""
    parser = Parser()
    for line in output.split("\n"):
        parser.feed(line)
    results = parser.finish()
    if status is None:
        results.append(Result("failed", f"timed out after {seconds:g} s"))
    elif status and all(result.outcome != "failed" for result in results):
        results.append(Result("failed", f"exited with status {status}"))
    return results or [Result("failed", "ran no test")]


def run(suite, skips, seconds, checkout):
    began = time.monotonic()
    try:
        child = subprocess.Popen(suite.command, cwd=checkout, env=suite.environment,
                                 stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                 stderr=subprocess.PIPE, start_new_session=True)
    except OSError as error:
        return Run([Result("failed", "cannot run it", error.strerror)], 0, b"", interrupted=True)
    with child:
        try:
            output, log = _echo(child, began + seconds)
            status = child.returncode
        finally:
            _end_group(child)
    if output and not output.endswith("\n"):
        print()
    return Run([skips.enforce(suite.name, result) for result in _results(output, status, seconds)],
               time.monotonic() - began, log, interrupted=status in _STOPPED)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Running one suite within a time limit."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time

from .tap import Parser, Result

GRACE_SECONDS = 10


def _echo(child, deadline):
    """Copy the suite's output to ours and return it, with whether it ended in time."""
    output = bytearray()
    while (left := deadline - time.monotonic()) > 0:
        ended = child.poll() is not None
        if select.select([child.stdout], [], [], 0 if ended else min(left, 1))[0]:
            data = os.read(child.stdout.fileno(), 1 << 16)
            if not data:
                break
            sys.stdout.buffer.write(data)
            sys.stdout.flush()
            output += data
        elif ended:
            break
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(max(0, deadline - time.monotonic()))
    return output.decode(errors="replace"), child.returncode is not None


def _end_group(child):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_SECONDS)
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def run(suite, cwd, seconds):
    try:
        child = subprocess.Popen(suite.command, cwd=cwd, env=suite.environment,
                                 stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                 start_new_session=True)
    except OSError as error:
        return [Result("failed", "cannot run it", error.strerror)]
    try:
        output, in_time = _echo(child, time.monotonic() + seconds)
    finally:
        _end_group(child)
    if output and not output.endswith("\n"):
        print()

    parser = Parser()
    for line in output.split("\n"):
        parser.feed(line)
    results = parser.finish()
    if not in_time:
        results.append(Result("failed", f"timed out after {seconds:g} s"))
    elif child.returncode and all(result.outcome != "failed" for result in results):
        results.append(Result("failed", f"exited with status {child.returncode}"))
    return results or [Result("failed", "ran no test")]

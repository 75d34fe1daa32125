# SPDX-License-Identifier: GPL-2.0-or-later
"""One TAP stream for a whole suite, which threads may write to at once."""

import contextlib
import fnmatch
import os
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

_lock = threading.Lock()
_results = []


class Failed(Exception):
    """A test has failed; the message says how."""


class GuestsLost(Exception):
    """The launcher has ended, so that no further test can run."""


def expect(condition, message):
    if not condition:
        raise Failed(message)


def expect_equal(seen, expected, what):
    expect(seen == expected, f"{what}: {seen!r} instead of {expected!r}")


def report(name, passed, remarks="", skip=None):
    with _lock:
        _results.append(passed)
        for line in remarks.splitlines():
            print(f"# {line}")
        directive = f" # SKIP {skip}" if skip else ""
        print(f"{'ok' if passed else 'not ok'} {len(_results)} {name}{directive}", flush=True)


def note(text):
    with _lock:
        print(f"# {text}", flush=True)


def wanted(name):
    return fnmatch.fnmatchcase(name, f"*{os.environ.get('MINK_ONLY', '')}*")


def test(name, function, *arguments):
    """Run function(*arguments) as a test, which passes unless it raises an exception."""
    if not wanted(name):
        return
    began = time.monotonic()
    try:
        function(*arguments)
    except GuestsLost:
        report(name, False)
        raise
    except Failed as failure:
        report(name, False, str(failure))
    except Exception:
        report(name, False, traceback.format_exc())
    else:
        seconds = time.monotonic() - began
        report(name, True, f"{seconds:.0f} s" if seconds > 3 else "")


def at_once(function, items):
    """Call function(item) for all the items, each in a thread, and return the results."""
    items = list(items)
    pool = ThreadPoolExecutor(len(items))
    try:
        return list(pool.map(function, items))
    finally:
        # Do not wait for the threads. After an interrupt, they end only once the caller has stopped
        # the guests.
        pool.shutdown(wait=False)


@contextlib.contextmanager
def suite():
    print("TAP version 13", flush=True)
    try:
        yield
    except (Failed, GuestsLost) as failure:
        report("the suite ran to its end", False, str(failure))
    print(f"1..{len(_results)}")
    sys.exit(not all(_results))

# SPDX-License-Identifier: GPL-2.0-or-later
"""Signals and time limits, which end the launcher's work by raising a Failure.

While guests run, that happens only in check(). An exception anywhere else could cut a message from
a guest in two, and the launcher still needs the guests to stop their commands and save their files.
"""

import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType

from .report import Failure, signal_name

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# timeout(1) and its like signal both the process and its group, which must count as one signal.
_ECHO_SECONDS = 1


@dataclass
class _State:
    deferring: bool = False
    pending: Failure | None = None
    last_signal: float = -math.inf
    limits: list[tuple[float, Callable[[], Failure]]] = field(default_factory=list)


_state = _State()


def _signalled(number: int, _frame: FrameType | None) -> None:
    failure = Failure(f"interrupted by {signal_name(number)}", 128 + number)
    if not _state.deferring:
        # Ignore further signals, which would cut the clean-up short.
        for other in _SIGNALS:
            signal.signal(other, signal.SIG_IGN)
        raise failure
    if time.monotonic() > _state.last_signal + _ECHO_SECONDS:
        _state.last_signal = time.monotonic()
        post(failure)


def handle_signals() -> None:
    for number in _SIGNALS:
        # nohup starts the launcher with SIGHUP ignored, and that must stay so.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _signalled)


def post(failure: Failure) -> None:
    _state.pending = _state.pending or failure


@contextmanager
def deferred() -> Iterator[None]:
    _state.deferring = True
    try:
        yield
    finally:
        _state.deferring = False
    check()


@contextmanager
def limit(seconds: float | None, failure: Callable[[], Failure]) -> Iterator[None]:
    """Make check() raise failure() once the block has taken longer than the given time."""
    _state.limits.append((time.monotonic() + (seconds or math.inf), failure))
    try:
        yield
    finally:
        _state.limits.pop()


def is_due() -> bool:
    return bool(_state.pending) or any(time.monotonic() > end for end, _ in _state.limits)


def check() -> None:
    if failure := _state.pending:
        _state.pending = None
        raise failure
    for end, make_failure in _state.limits:
        if time.monotonic() > end:
            raise make_failure()

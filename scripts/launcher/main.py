# SPDX-License-Identifier: GPL-2.0-or-later
"""The entry point: turns every way of ending into a message and an exit status."""

import signal
import sys
from types import FrameType

from . import doctor, env, session
from .base import cache, options
from .base.report import EXIT_FAILURE, Failure, say
from .software import payloads, qemu, system

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _interrupted(number: int, _frame: FrameType | None) -> None:
    # Ignore further signals, which would cut the clean-up short.
    for other in _SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    raise Failure(f"interrupted by {signal.Signals(number).name}", 128 + number)


def _build() -> None:
    usual = system.get(options.Software())
    payloads.get(usual, ["mink"], module_folder=None)
    qemu.get(usual.base)


def main() -> int:
    given = options.parse(sys.argv[1:])
    for number in _SIGNALS:
        # nohup starts the launcher with SIGHUP ignored, and that must stay so.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupted)
    try:
        if isinstance(given, options.EnvOptions):
            return env.run(system.get(given.software), given)
        if isinstance(given, options.Options):
            session.run(system.get(given.software, given.stacks), given)
        elif given == "doctor":
            return doctor.run()
        elif given == "clean":
            cache.clean()
        else:
            _build()
        return 0
    except Failure as failure:
        say(str(failure))
        return failure.status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return EXIT_FAILURE

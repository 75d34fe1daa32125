# SPDX-License-Identifier: GPL-2.0-or-later
"""The entry point: turns every way of ending into a message and an exit status."""

import signal
import sys

from . import card_check, doctor, env, session
from .base import cache, command_line, interrupts, options
from .base.report import EXIT_FAILURE, Failure, say
from .software import payloads, qemu, system


def _build() -> None:
    usual = system.get(options.Software())
    payloads.get(usual, ["mink"], module_folder=None)
    qemu.get(usual.base)


def main() -> int:
    given = command_line.parse(sys.argv[1:])
    interrupts.handle_signals()
    try:
        if isinstance(given, options.EnvOptions):
            return env.run(system.get(given.software), given)
        if isinstance(given, options.CheckOptions):
            return card_check.run(given)
        if isinstance(given, options.Options):
            session.run(system.get(given.software, given.kernel_features), given)
        elif given == "doctor":
            return doctor.run()
        elif given == "clean":
            cache.clean()
        else:
            _build()
        return 0
    except Failure as failure:
        if str(failure):
            say(str(failure))
        return failure.status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return EXIT_FAILURE

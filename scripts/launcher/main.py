# SPDX-License-Identifier: GPL-2.0-or-later
"""The entry point: turns every way of ending into a message and an exit status."""

import os
import signal
import sys
from pathlib import Path
from types import FrameType

from . import env, initramfs, kernel, options, qemu, root, session
from .report import EXIT_FAILURE, Failure, say

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _interrupted(number: int, _frame: FrameType | None) -> None:
    # A second signal must not cut the clean-up short.
    for other in _SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    raise Failure(f"interrupted by {signal.Signals(number).name}", 128 + number)


def _build(debian: root.Root) -> None:
    initramfs.write(Path(os.devnull), debian, kernel.get(debian, "lts"), nodes=1,
                    module_folder=None)
    qemu.build(debian)


def main() -> int:
    given = options.parse(sys.argv[1:])
    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _interrupted)
    try:
        if isinstance(given, options.EnvOptions):
            return env.run(root.get(), given)
        if given:
            session.run(root.get(), given)
        else:
            _build(root.get())
        return 0
    except Failure as failure:
        say(str(failure))
        return failure.status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return EXIT_FAILURE

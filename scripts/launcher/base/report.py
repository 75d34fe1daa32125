# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher's own messages and exit statuses. All messages go to standard error."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from .lines import write_all

EXIT_USAGE = 2
EXIT_MISTAKE = 123
# These two statuses have the same meanings as those of timeout(1).
EXIT_TIMEOUT = 124
EXIT_FAILURE = 125


class Failure(Exception):
    """Ends the launcher with a message that names the cause."""

    def __init__(self, message: str, status: int = EXIT_FAILURE) -> None:
        super().__init__(message)
        self.status = status


def say(message: str) -> None:
    # If nobody is left to read the message, the exit status must still be the right one.
    with suppress(OSError):
        write_all(2, os.fsencode(f"mink: {message}\n"))


def signal_name(number: int) -> str:
    names = {each.value: each.name for each in signal.Signals}
    return names.get(number, f"signal {number}")


def tail(log: Path, lines: int) -> str:
    """The last lines of a log, indented for quoting."""
    text = log.read_text(errors="replace").splitlines()
    return "".join(f"\n    {line[:300]}" for line in text[-lines:])

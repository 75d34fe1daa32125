# SPDX-License-Identifier: GPL-2.0-or-later
"""Passing the guests' output on."""

import os
import re
import select
import signal

from . import interrupts
from .report import Failure

# A line is held back until it is whole, so that nodes do not cut into each other's, but only this
# much of it.
MOST_HELD = 1 << 20
_PATIENCE_MS = 200

_PIECE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")


class Output:
    """A file descriptor whose reader may be slow or gone."""

    def __init__(self, fd: int, name: str = "") -> None:
        """If it has a name, an error in writing to it ends the run."""
        self._fd = fd
        self._name = name
        self._abandoned = False
        self._poll = select.poll()
        self._poll.register(fd, select.POLLOUT)
        # Whose line has been written in part.
        self.unfinished: Labelled | None = None

    def write(self, data: bytes) -> None:
        """Wait for the reader, unless a signal or a time limit is due. Then drop all the rest."""
        view = memoryview(data)
        while view and not self._abandoned:
            if not self._poll.poll(_PATIENCE_MS):
                self._abandoned = interrupts.is_due()
                continue
            try:
                # A pipe that polls as ready takes this much without blocking.
                view = view[os.write(self._fd, view[:select.PIPE_BUF]):]
            except OSError as error:
                self._abandoned = True
                if self._name:
                    interrupts.post(
                        Failure("", 128 + signal.SIGPIPE) if isinstance(error, BrokenPipeError) else
                        Failure(f"cannot write to {self._name}: {error.strerror}"))


class Labelled:
    """One of several streams that share an output. Each of its lines starts with a label."""

    def __init__(self, output: Output, label: str) -> None:
        self._output = output
        self._label = label.encode()
        self._held = bytearray()
        # Whether the last that it wrote was a carriage return.
        self._returned = False

    def feed(self, data: bytes) -> None:
        # If a CRLF has been cut in two, its second half does not start a line.
        if self._returned and not self._held and data.startswith(b"\n"):
            self._end_line()
            data, self._returned = data[1:], False
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if end:
            self._write(_PIECE.findall(self._held + data[:end]))
            self._held.clear()
        self._held += data[end:]
        if len(self._held) > MOST_HELD:
            self._write([bytes(self._held)])
            self._held.clear()

    def flush(self) -> None:
        if self._held:
            self.feed(b"\n")
        self._end_line()

    def _end_line(self) -> None:
        if self._output.unfinished is self:
            self._output.write(b"\n")
            self._output.unfinished = None

    def _write(self, pieces: list[bytes]) -> None:
        other = self._output.unfinished
        if other and other is not self:
            other._end_line()
        goes_on = other is self and not self._returned
        self._output.write(self._label * (not goes_on) + self._label.join(pieces))
        self._returned = pieces[-1].endswith(b"\r")
        self._output.unfinished = None if pieces[-1].endswith(b"\n") else self

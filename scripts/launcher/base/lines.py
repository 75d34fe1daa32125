# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading and writing byte streams, which the kernel may cut into pieces anywhere."""

import math
import os
import select
from collections.abc import Callable


def write_all(fd: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        select.select([], [fd], [])
        view = view[os.write(fd, view):]


class Lines:
    """Collects a stream's pieces, and passes each whole line without its newline to a callback.

    A line that grows beyond the given length is passed on in several parts.
    """

    def __init__(self, consume: Callable[[bytes], None], longest: float = math.inf) -> None:
        self._consume = consume
        self._longest = longest
        self._partial = bytearray()

    def feed(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            line = bytes(self._partial) + end
            self._partial.clear()
            self._consume(line)
        self._partial += rest
        if len(self._partial) > self._longest:
            self.feed(b"\n")

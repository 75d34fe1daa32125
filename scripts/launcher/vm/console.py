# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest's kernel console: logged, and watched for reports of bugs."""

import re
from collections import deque
from pathlib import Path

from ..base.lines import Lines

_REPORT = re.compile(rb"\[ *\d+\.\d+\] ((?:watchdog: )?BUG[: ]|WARNING: |kernel BUG at |Oops"
                     rb"|general protection fault|Kernel panic|UBSAN: )")


class Console:
    def __init__(self, log: Path) -> None:
        self.log = log
        # The first line of the first warning, oops or other bug report that the kernel printed.
        self.report: str | None = None
        self._recent: deque[bytes] = deque(maxlen=12)
        self._file = log.open("wb", buffering=0)
        self._lines = Lines(self._examine)

    def feed(self, data: bytes) -> None:
        data = data.replace(b"\r", b"")
        self._file.write(data)
        self._lines.feed(data)

    def quote(self) -> str:
        """The console lines that led up to the bug report, or the latest lines if there is none."""
        return "".join(f"\n    {line.decode(errors='replace')}" for line in self._recent)

    def _examine(self, line: bytes) -> None:
        if self.report:
            return
        self._recent.append(line)
        if match := _REPORT.search(line):
            self.report = line[match.start(1):].decode(errors="replace")

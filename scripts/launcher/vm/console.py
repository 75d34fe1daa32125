# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest's kernel console: logged, and watched for reports of bugs."""

import re
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..base.lines import Lines
from ..base.report import say

# Not every kind of report marks its end. One is taken to be whole when the console has been quiet
# for the first time, or has gone on for the second.
QUIET_SECONDS, LONGEST_SECONDS = 1.5, 10
LONGEST_LINE = 4096
RECENT_LINES = 12

_STAMP = r"\[ *\d+\.\d+\] "
_HEADLINE = re.compile(_STAMP + r"((?:watchdog: )?BUG[: ]|WARNING: |kernel BUG at |Oops"
                                r"|general protection fault|Kernel panic|UBSAN: )")
# Headlines that an oops has after its first.
_SEQUELS = ("Oops", "Kernel panic")
_START, _END = "-[ cut here ]-", "---[ end trace"
# What would make a pattern match reports that have nothing to do with it: the list of all modules,
# and the stale addresses in a call trace.
_UNRELATED = re.compile(r"^Modules linked in:.*\n(?: .*\n)*|^ *\? .*\n", re.MULTILINE)
_OUT_OF_MEMORY = re.compile(r"oom-kill:constraint=CONSTRAINT_NONE.*,task=(.*),pid="
                            r"|Out of memory: Killed process \d+ \((.*)\) total-vm")


@dataclass
class Report:
    headline: str
    lines: list[str]
    began: float = field(default_factory=time.monotonic)
    latest: float = field(default_factory=time.monotonic)

    def matches(self, pattern: re.Pattern[str]) -> bool:
        text = "".join(re.sub(f"^{_STAMP}", "", line) + "\n" for line in self.lines)
        return bool(pattern.search(_UNRELATED.sub("", text)))


def _indent(lines: Sequence[str]) -> str:
    return "".join(f"\n    {line}" for line in lines)


class Console:
    def __init__(self, name: str, log: Path, allowed: Sequence[re.Pattern[str]]) -> None:
        self.log = log
        # The first line of the first warning, oops or other bug report that is not allowed.
        self.report: str | None = None
        # Whether there has been a worse one than a warning, so that commands may never end.
        self.damaged = False
        # The last process that the kernel has killed for lack of memory.
        self.oom_victim: str | None = None
        self._name = name
        self._allowed = allowed
        self._open: Report | None = None
        self._recent: deque[str] = deque(maxlen=RECENT_LINES)
        self._before_report: list[str] = []
        self._file = log.open("wb", buffering=0)
        self._boot_offset = 0
        self._lines = Lines(self._examine, LONGEST_LINE)

    def feed(self, data: bytes) -> None:
        data = data.replace(b"\r", b"")
        self._file.write(data)
        self._lines.feed(data)

    def note_boot(self) -> None:
        self.damaged, self.oom_victim = False, None
        self._boot_offset = self._file.tell()

    def since_boot(self) -> bytes:
        return self.log.read_bytes()[self._boot_offset:]

    def quote(self) -> str:
        """The console lines that led up to the bug report, or the latest lines if there is none."""
        return _indent(self._before_report if self.report else list(self._recent))

    def unfinished_report(self) -> Report | None:
        """The report that the kernel is still printing, which cannot be judged yet."""
        if self._open and time.monotonic() > min(self._open.latest + QUIET_SECONDS,
                                                 self._open.began + LONGEST_SECONDS):
            self._judge()
        return self._open

    def _judge(self) -> None:
        report, self._open = self._open, None
        if report and any(map(report.matches, self._allowed)):
            say(f"{self._name}: the kernel reported, as is allowed:{_indent(report.lines)}")
        elif report:
            self.report = self.report or report.headline
            self.damaged |= not report.headline.startswith(("WARNING", "UBSAN"))

    def _begin_report(self, headline: str) -> None:
        self._judge()
        lines = list(self._recent)
        if not self.report:
            self._before_report = lines
        # WARN() prints its message between the mark of the start and the headline.
        marks = [n for n, line in enumerate(lines[:-1])
                 if _START in line or _END in line or _HEADLINE.search(line)]
        first = marks[-1] if marks and _START in lines[marks[-1]] else -1
        self._open = Report(headline, lines[first:])

    def _examine(self, data: bytes) -> None:
        line = data.decode(errors="replace")
        self._recent.append(line)
        if killed := _OUT_OF_MEMORY.search(line):
            self.oom_victim = killed[1] or killed[2]
        match = _HEADLINE.search(line)
        if match and not (self._open and match[1] in _SEQUELS
                          and not self._open.headline.startswith("WARNING")):
            self._begin_report(line[match.start(1):])
        elif self._open and _START in line:
            self._judge()
        elif self._open:
            self._open.lines.append(line)
            self._open.latest = time.monotonic()
            if _END in line:
                self._judge()

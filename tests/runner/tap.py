# SPDX-License-Identifier: GPL-2.0-or-later
"""Parsing TAP. A suite may print several streams in a row, or interleave those of nodes."""

import re
from collections import defaultdict
from dataclasses import dataclass

_NODE = re.compile(r"(node\d+: )?(.*)", re.DOTALL)
_SKIP = r"(?:#\s*(?P<skip>(?i:skip))\S*\s*(?P<reason>.*))"
_PLAN = re.compile(rf"1\.\.(?P<count>\d+)\s*(?:{_SKIP}|#.*)?")
_TEST = re.compile(rf"(?P<not>not )?ok(?= |$) *(?P<number>\d+\b)?[ -]*(?P<name>.*?)\s*{_SKIP}?")


@dataclass(frozen=True)
class Result:
    outcome: str  # passed, failed or skipped
    name: str
    detail: str = ""


@dataclass
class _Stream:
    begun: bool = False
    planned: int | None = None
    seen: int = 0


class Parser:
    def __init__(self):
        self._results = []
        self._streams = defaultdict(_Stream)

    def feed(self, line):
        node, text = _NODE.fullmatch(line.rstrip()).groups("")
        if text.startswith(("TAP version ", "KTAP version ")):
            self._close(node)
            self._streams[node].begun = True
        elif text.startswith("Bail out!"):
            self._results.append(Result("failed", node + text))
        elif match := _PLAN.fullmatch(text):
            self._plan(node, match)
        elif match := _TEST.fullmatch(text):
            self._test(node, match)

    def finish(self):
        for node in list(self._streams):
            self._close(node)
        return self._results

    def _plan(self, node, match):
        if self._streams[node].planned is not None:
            self._close(node)
        stream = self._streams[node]
        stream.begun, stream.planned = True, int(match["count"])
        if not stream.planned:
            self._results.append(Result("skipped", "(all)", match["reason"] or ""))
        if stream.seen or not stream.planned:
            self._close(node)

    def _test(self, node, match):
        if match["number"] == "1" and self._streams[node].seen:
            self._close(node)
        stream = self._streams[node]
        stream.begun = True
        stream.seen += 1
        name = match["name"] or match["reason"] or f"test {stream.seen}"
        if match["not"]:
            self._results.append(Result("failed", node + name))
        elif match["number"] and int(match["number"]) != stream.seen:
            self._results.append(Result("failed", node + name,
                                        f"has number {match['number']}, not {stream.seen}"))
        elif match["skip"]:
            self._results.append(Result("skipped", name, match["reason"]))
        else:
            self._results.append(Result("passed", name))

    def _close(self, node):
        stream = self._streams.pop(node, _Stream())
        if stream.begun and stream.planned != stream.seen:
            plan = "no plan" if stream.planned is None else f"planned {stream.planned} tests"
            self._results.append(Result("failed", f"{node}broken plan",
                                        f"{plan}, ran {stream.seen}"))

# SPDX-License-Identifier: GPL-2.0-or-later
"""Core dumps, which guest/bin/mink-dump-core offers while the process that crashed waits."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from ..base import cache
from ..base.options import Options
from ..base.report import say, signal_name
from .channel import Job, Respond
from .node import Node

MOST_CORES = 16
# For all the cores of one run, and for those that earlier runs have left.
MOST_BYTES = 4 << 30


def _env_options(options: Options, logs: Path) -> list[str]:
    """The options with which `mink env` has the libraries that the guests have."""
    software = options.software
    words = [word for share in options.shares for word in ("--share", f"{share.folder}:ro")]
    words += ["--packages", ",".join(software.packages)] * bool(software.packages)
    words += ["--rdma-core", str(software.rdma_core)] * bool(software.rdma_core)
    return [*words, "--share", f"{logs}:ro"]


class Cores:
    def __init__(self, options: Options, logs: Path) -> None:
        self._options = options
        self._logs = logs
        self._crashes = 0
        self._room = MOST_BYTES
        self._messages: list[str] = []

    def handle_request(self, node: Node, words: list[str], respond: Respond) -> None:
        if len(words) != 4 or not all(re.fullmatch(r"[0-9]{1,9}", word) for word in words[:3]):
            respond(2, "usage: mink-ask core HELPER PID SIGNAL PROGRAM")
            return
        helper, pid, signal, path = words
        self._crashes += 1
        if self._crashes > MOST_CORES or not self._room:
            respond(0, "")
            return
        if self._crashes == 1:
            cache.prune_run_files("*.core", MOST_BYTES)
        name = re.sub(r"[^\w.+-]", "_", os.path.basename(path))[:64]
        # The program is kept too, because it may be on the guest's disk, or be built again.
        program = self._logs / f"{node.name}-{self._crashes}-{name}"
        core = program.with_name(f"{program.name}.core")

        def done(is_whole: bool) -> None:
            opener = [sys.argv[0], "env", *_env_options(self._options, self._logs), "--", "gdb",
                      str(program), str(core)]
            self._messages.append(
                f"{node.name}: {name} (process {pid}) was killed by {signal_name(int(signal))}, "
                f"and dumped core{'' if is_whole else ', which is cut short'}. This opens it:\n"
                f"    {shlex.join(opener)}")
            respond(0, "")

        self._fetch(node, f"/proc/{pid}/exe", program,
                    lambda _: self._fetch(node, f"/proc/{helper}/fd/0", core, done))

    def _fetch(self, node: Node, source: str, target: Path, then: Callable[[bool], None]) -> None:
        file = target.open("wb")

        def write(data: bytes) -> None:
            self._room -= file.write(data[:self._room])

        def exited(status: int) -> None:
            file.close()
            then(not status and self._room > 0)

        node.run_helper(["dd", "status=none", "bs=64K", f"if={source}", "iflag=fullblock",
                         f"count={self._room}B"], Job(write, lambda _: None, exited))

    def report(self) -> None:
        for message in self._messages:
            say(message)
        if (lost := self._crashes - len(self._messages)) > 0:
            say(f"{lost} more core dumps were not kept")

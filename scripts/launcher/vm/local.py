# SPDX-License-Identifier: GPL-2.0-or-later
"""--local: copying the working folder to the nodes' disks, and bringing their changes back."""

import signal
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..base import cache, host, interrupts
from ..base.report import Failure, say
from .cluster import Cluster
from .node import Node, NodeFailure
from .shares import LOCAL_COPY, TREE

PATIENCE_SECONDS = 1800
GREETING_SECONDS = 30

# Do not complain of clock skew, or of sockets and of logs that are being written.
_QUIET = [f"--warning=no-{name}" for name in ("timestamp", "file-ignored", "file-changed")]
_UNPACK = (f"tar --extract --no-same-owner {_QUIET[0]} --directory {LOCAL_COPY}; "
           f"mink-local-copy note {LOCAL_COPY}")


class LocalCopies:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._shares = cluster.machine.shares
        self._holders: set[Node] = set()

    def _pack(self) -> host.Command:
        """An archive is far quicker than a copy through 9p, which has several requests a file."""
        cwd = Path.cwd()
        left_out = [cache.home(), *(mount.outside for mount in self._shares.mounts)]
        return host.tied(
            ["tar", "--create", "--format=posix", "--sparse", "--ignore-failed-read", *_QUIET,
             "--anchored", "--no-wildcards",
             *(f"--exclude=./{path.relative_to(cwd)}" for path in left_out if cwd in path.parents),
             "."], signal.SIGKILL)

    def make(self, nodes: Sequence[Node]) -> None:
        late = Failure(f"--local: the copy took more than {PATIENCE_SECONDS} s")
        with interrupts.limit(PATIENCE_SECONDS, lambda: late), ExitStack() as cleanup:
            packers, jobs = {}, {}
            for node in nodes:
                packers[node] = cleanup.enter_context(subprocess.Popen(
                    self._pack(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                    start_new_session=True))
                cleanup.callback(packers[node].kill)
                assert (archive := packers[node].stdout)
                jobs[node] = node.ask(["sh", "-ec", _UNPACK], stdin=archive.fileno())
                cleanup.callback(node.channel.end_input, jobs[node].job)
            self._cluster.wait(lambda: all(each.done for each in jobs.values()))
        for node, each in jobs.items():
            if each.job.status:
                raise NodeFailure(node, f"--local: cannot copy the folder: {each.errors}")
        self._holders.update(nodes)

    def bring_back(self, node: Node) -> None:
        cwd = self._shares.cwd
        if node not in self._holders or not any(
                mount.writable for mount in self._shares.mounts if mount.inside == cwd):
            return
        self._holders.remove(node)
        lost = "--local: not all of its changes came back"
        node.channel.greet()
        with interrupts.limit(GREETING_SECONDS, lambda: NodeFailure(node, f"{lost}: it is stuck")):
            self._cluster.wait(lambda: not node.channel.owes_greeting)
        with interrupts.limit(PATIENCE_SECONDS, lambda: NodeFailure(node, lost)):
            answer = node.ask(["mink-local-copy", "return", LOCAL_COPY, TREE + cwd, node.name])
            self._cluster.wait(lambda: answer.done)
        for line in answer.errors.splitlines():
            say(f"{node.name}: {line.removeprefix('mink: ')}")
        if answer.job.status:
            raise NodeFailure(node, lost)

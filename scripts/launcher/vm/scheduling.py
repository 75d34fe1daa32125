# SPDX-License-Identifier: GPL-2.0-or-later
"""The CPU affinity and niceness of a QEMU's threads.

A vCPU thread whose guest polls for a completion never gives up its core. That completion is
produced by QEMU's other threads, so they must be able to preempt the vCPU thread at once.
"""

import contextlib
import os
from pathlib import Path

# A larger step would starve the guests whenever the host is busy with something else, such as a
# build.
NICENESS_STEP = 10


def _cores_for(rank: int, nodes: int, cpus: int) -> list[int]:
    """The host cores for a node: a share of its own if there are enough, and otherwise all.

    On separate cores, one node's threads cannot preempt the peer whose response they wait for.
    """
    cores = sorted(os.sched_getaffinity(0))
    share = len(cores) // nodes
    return cores[rank * share:(rank + 1) * share] if share >= cpus else cores


def tune(pid: int, rank: int, nodes: int, cpus: int) -> None:
    cores = _cores_for(rank, nodes, cpus)
    niceness = os.getpriority(os.PRIO_PROCESS, 0)
    for thread in Path(f"/proc/{pid}/task").iterdir():
        # A worker thread may exit at any moment, and only a privileged user may lower a niceness.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            is_cpu = (thread / "comm").read_text().startswith("CPU ")
            os.sched_setaffinity(int(thread.name), cores)
            os.setpriority(os.PRIO_PROCESS, int(thread.name),
                           niceness + (NICENESS_STEP if is_cpu else -NICENESS_STEP))

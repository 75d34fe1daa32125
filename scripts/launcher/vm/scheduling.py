# SPDX-License-Identifier: GPL-2.0-or-later
"""Where and when the host runs a QEMU's threads.

A guest CPU that polls never gives up its core, and what it polls for is the
work of QEMU's other threads. They must be able to preempt it at once.
"""

import contextlib
import os
from pathlib import Path

# More would starve guests that share the host with a build.
NICENESS_STEP = 10


def _cores_for(rank: int, nodes: int, cpus: int) -> list[int]:
    """A share of its own keeps a node's threads from preempting the guest that they wait for."""
    cores = sorted(os.sched_getaffinity(0))
    share = len(cores) // nodes
    return cores[rank * share:(rank + 1) * share] if share >= cpus else cores


def tune(pid: int, rank: int, nodes: int, cpus: int) -> None:
    cores = _cores_for(rank, nodes, cpus)
    niceness = os.getpriority(os.PRIO_PROCESS, 0)
    for thread in Path(f"/proc/{pid}/task").iterdir():
        # Workers come and go, and raising a priority takes privilege.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            is_cpu = (thread / "comm").read_text().startswith("CPU ")
            os.sched_setaffinity(int(thread.name), cores)
            os.setpriority(os.PRIO_PROCESS, int(thread.name),
                           niceness + (NICENESS_STEP if is_cpu else -NICENESS_STEP))

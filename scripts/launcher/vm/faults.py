# SPDX-License-Identifier: GPL-2.0-or-later
"""--fault: giving the devices their rules."""

import signal
import subprocess
from collections.abc import Sequence

from ..base import host
from ..base.report import EXIT_USAGE, Failure
from ..software import qemu
from .cluster import Cluster
from .machine import Machine, nic_path
from .node import Node

PATIENCE_SECONDS = 60
_REFUSAL = "bad fault rule: "


def check(machine: Machine) -> None:
    """Refuse a bad rule before any guest starts. Only the device knows the syntax, so ask one."""
    if not machine.options.faults:
        return
    properties = machine.fault_properties(0) | machine.options.device_properties | {
        "fault": ";".join(machine.options.faults)}
    command = [*machine.qemu.command, *qemu.BARE_MACHINE, "-accel", "tcg", "-S",
               *(word for name, value in properties.items() if name.startswith("fault")
                 for word in ("-global", f"mink.{name}={value}")),
               "-device", "mink", "-monitor", "stdio"]
    done = subprocess.run(host.tied(["timeout", str(PATIENCE_SECONDS), *command], signal.SIGTERM),
                          input="quit\n", capture_output=True, errors="surrogateescape")
    if _REFUSAL in done.stderr:
        raise Failure(f"--fault: {done.stderr[done.stderr.index(_REFUSAL):].strip()}", EXIT_USAGE)


def add(cluster: Cluster, nodes: Sequence[Node]) -> None:
    options = cluster.machine.options
    replies = [node.process.monitor.set(nic_path(nic), "fault", ";".join(options.faults))
               for node in nodes if options.faults and node.stack != "rxe"
               for nic in range(options.nics)]
    if error := cluster.collect(replies):
        raise Failure(f"--fault: {error}", EXIT_USAGE)

# SPDX-License-Identifier: GPL-2.0-or-later
"""--fault: giving the devices their rules."""

import signal
import subprocess
from collections.abc import Sequence

from ..base import host
from ..base.report import EXIT_USAGE, Failure
from ..software import qemu
from .cluster import Cluster
from .machine import Machine
from .node import Node

PATIENCE_SECONDS = 60
_REFUSAL = "bad fault rule: "


def _ask(command: host.Command) -> str:
    done = subprocess.run(host.tied(["timeout", str(PATIENCE_SECONDS), *command], signal.SIGTERM),
                          input="quit\n", capture_output=True, errors="surrogateescape")
    return done.stderr


def _check_with_server(machine: Machine) -> None:
    def check_option(option: str, *more: str) -> None:
        command = [*machine.qemu.server, "--check", *machine.server_properties(0, 0), *more]
        if complaint := _ask(command).strip():
            raise Failure(f"{option}: {complaint.removeprefix('mink-device: ')}", EXIT_USAGE)

    check_option("--device-property")
    if machine.options.faults:
        check_option("--fault", f"fault={';'.join(machine.options.faults)}")


def check(machine: Machine) -> None:
    """Refuse a bad rule before any guest starts. Only the device knows the syntax, so ask one."""
    if machine.options.vfio_user:
        return _check_with_server(machine)
    if not machine.options.faults:
        return
    properties = machine.fault_properties(0) | machine.options.device_properties | {
        "fault": ";".join(machine.options.faults)}
    command = [*machine.qemu.command, *qemu.BARE_MACHINE, "-accel", "tcg", "-S",
               *(word for name, value in properties.items() if name.startswith("fault")
                 for word in ("-global", f"mink.{name}={value}")),
               "-device", "mink", "-monitor", "stdio"]
    if _REFUSAL in (output := _ask(command)):
        raise Failure(f"--fault: {output[output.index(_REFUSAL):].strip()}", EXIT_USAGE)


def add(cluster: Cluster, nodes: Sequence[Node]) -> None:
    options = cluster.machine.options
    replies = [node.process.set_property(nic, "fault", ";".join(options.faults))
               for node in nodes if options.faults and node.stack != "rxe"
               for nic in range(options.nics)]
    if error := cluster.collect(replies):
        raise Failure(f"--fault: {error}", EXIT_USAGE)

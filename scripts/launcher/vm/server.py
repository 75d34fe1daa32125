# SPDX-License-Identifier: GPL-2.0-or-later
"""--device vfio-user: the mink-device process that serves one NIC."""

import socket
from pathlib import Path

from ..base import link
from ..base.loop import Loop
from .child import Child
from .machine import Machine, Start
from .monitor import Monitor


def _listen(path: Path) -> socket.socket:
    """We make the server's sockets, so that nobody has to wait for it to start."""
    path.unlink(missing_ok=True)
    return socket.create_server(str(path), family=socket.AF_UNIX)


class Server(Child):
    def __init__(self, machine: Machine, start: Start, nic: int, loop: Loop) -> None:
        rank, nic_name = start.rank, link.numbered("nic", nic)
        self.name = f"the mink-device of {nic_name}" if nic else "mink-device"
        self.control_path = machine.server_socket(rank, nic, "qmp")
        self._loop = loop
        self._connection = socket.socket(socket.AF_UNIX)
        with (_listen(machine.server_socket(rank, nic, "vfio")) as card,
              _listen(self.control_path) as control):
            self._connection.connect(str(self.control_path))
            super().__init__(
                machine, rank,
                [*machine.qemu.server, f"--fd={card.fileno()}", f"--control-fd={control.fileno()}",
                 link.server_option(machine.links[nic], rank),
                 *machine.server_properties(rank, nic),
                 *[f"trace={machine.log(start, 'trace')}"] * machine.options.trace],
                machine.log(start, nic_name), [card.fileno(), control.fileno()])
        self.monitor = Monitor(self._connection, loop, lambda event, data: None)

    def end(self) -> None:
        self.terminate()
        self.reap()
        self._loop.drain(self._connection)
        self.monitor.close()

# SPDX-License-Identifier: GPL-2.0-or-later
"""One QEMU process, with its servers if it has any: starting it, and noticing when it fails."""

import socket
import time
from collections.abc import Callable
from typing import Any

from ..base import link
from ..base.loop import Loop
from .child import Child
from .machine import Machine, Start, nic_path
from .monitor import Monitor, Reply
from .server import Server

# A user may stop a guest through QMP to take a snapshot. We look in this often, and give up on the
# guest when we have found it standing idle that many times.
LOOK_SECONDS = 0.5
IDLE_LOOKS = 10

_STOPPED_ON_PURPOSE = ("running", "paused", "save-vm", "restore-vm", "finish-migrate",
                       "postmigrate")
MIGRATION_ENDED = (None, "completed", "failed", "cancelled")


def stand_in(machine: Machine, rank: int) -> list[Child]:
    """Processes with no guest, which take and lose the frames for a node that is down.

    Without them, those would hold up their senders, and be delivered when the node is back.
    """
    log = machine.logs / f"node{rank}-down.qemu"
    if machine.options.vfio_user:
        return [Child(machine, rank,
                      [*machine.qemu.server, link.server_option(each, rank),
                       "--socket-path", machine.server_socket(rank, nic, "down")], log)
                for nic, each in enumerate(machine.links)]
    return [Child(machine, rank, [*machine.qemu.command, "-nodefaults", "-no-user-config",
                                  "-display", "none", "-machine", "none", *machine.netdevs(rank)],
                  log)]


class Process(Child):
    def __init__(self, machine: Machine, start: Start, loop: Loop,
                 on_resume: Callable[[], None]) -> None:
        # While this is set, the guest may stay stopped for as long as it likes.
        self.may_stop = machine.options.gdb
        self.start = start
        self._on_resume = on_resume
        self._failure: str | None = None
        self._stopped = False
        self._idle_looks = 0
        self._next_look = 0.0
        self._look: tuple[Reply, Reply] | None = None

        self.servers = [Server(machine, start, nic, loop) for nic in range(machine.options.nics)
                        if machine.has_servers(start.rank)]
        pairs = {name: socket.socketpair() for name in ("console", "agent", "terminal", "monitor")}
        self.sockets = {name: pair[0] for name, pair in pairs.items()}
        theirs = {name: pair[1].fileno() for name, pair in pairs.items()}
        self.monitor = Monitor(self.sockets["monitor"], loop, self._note_event)
        super().__init__(machine, start.rank, machine.command(start, theirs),
                         machine.log(start, "qemu"), theirs.values())
        for _, end in pairs.values():
            end.close()

    def reap(self) -> None:
        super().reap()
        for server in self.servers:
            server.end()

    def card(self, nic: int) -> Monitor:
        """Who answers for a NIC."""
        return self.servers[nic].monitor if self.servers else self.monitor

    def get_property(self, nic: int, name: str) -> Reply:
        return self.card(nic).execute("qom-get", {"path": nic_path(nic), "property": name})

    def set_property(self, nic: int, name: str, value: object) -> Reply:
        return self.card(nic).set(nic_path(nic), name, value)

    def _note_event(self, event: str, data: dict[str, Any]) -> None:
        if event == "SHUTDOWN":
            self._failure = self._failure or f"QEMU shut down ({data['reason']})"
        elif event in ("STOP", "RESUME"):
            if self._stopped and event == "RESUME":
                self._on_resume()
            self._stopped = event == "STOP"
            self._idle_looks = 0
            self._look = None

    def _look_at_stopped_guest(self) -> None:
        if not self._look and time.monotonic() >= self._next_look:
            self._look = (self.monitor.execute("query-status"),
                          self.monitor.execute("query-migrate"))
        if not self._look or not self._look[-1].arrived:
            return
        state, migration = (reply.value.get("status") for reply in self._look)
        self._look = None
        self._next_look = time.monotonic() + LOOK_SECONDS
        self._idle_looks = self._idle_looks + 1 if migration in MIGRATION_ENDED else 0
        if state not in _STOPPED_ON_PURPOSE or self._idle_looks > IDLE_LOOKS:
            self._failure = self._failure or f"QEMU stopped the guest ({state})"

    def failure_cause(self) -> str | None:
        """Return the reason why the guest cannot go on, or None if it is healthy."""
        if self._stopped and not self.may_stop:
            self._look_at_stopped_guest()
        for server in self.servers:
            if cause := server.ending(server.name):
                return cause + server.quote_log()
        cause = self._failure or self.ending("QEMU")
        return cause and cause + self.quote_log()

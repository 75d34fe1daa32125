# SPDX-License-Identifier: GPL-2.0-or-later
"""One QEMU process: starting it, noticing when it fails, and ending it."""

import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..base import host
from ..base.loop import Loop
from ..base.report import tail
from .machine import Machine, Start
from .monitor import Monitor, Reply

STOP_SECONDS = 5
# A user may stop a guest through QMP to take a snapshot. We look in this often, and give up on the
# guest when we have found it standing idle that many times.
LOOK_SECONDS = 0.5
IDLE_LOOKS = 10

_STOPPED_ON_PURPOSE = ("running", "paused", "save-vm", "restore-vm", "finish-migrate",
                       "postmigrate")
MIGRATION_ENDED = (None, "completed", "failed", "cancelled")


class _Qemu:
    def __init__(self, machine: Machine, rank: int, command: host.Command, log: Path,
                 fds: Iterable[int] = ()) -> None:
        self._log = log
        for each in machine.socket_links:
            each.empty(rank)
        with log.open("wb") as file:
            self._popen = subprocess.Popen(
                host.tied(command, signal.SIGKILL),
                stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True,
                env={"PATH": os.environ.get("PATH", os.defpath), "TMPDIR": str(machine.logs)},
                pass_fds=[*fds, *(fd for link in machine.links for fd in link.fds)])
        self.pid = self._popen.pid

    def terminate(self) -> None:
        """Ask QEMU to exit. SIGKILL could leave half a record in the --pcap file."""
        self._popen.terminate()
        self._popen.send_signal(signal.SIGCONT)

    def reap(self) -> None:
        # Popen.wait() would sleep between polls, which is a good part of a warm run's time.
        if self._popen.poll() is None:
            pidfd, poll = os.pidfd_open(self.pid), select.poll()
            poll.register(pidfd)
            poll.poll(STOP_SECONDS * 1000)
            os.close(pidfd)
        self._popen.kill()
        self._popen.wait()


class StandIn(_Qemu):
    """A QEMU with no guest, which takes and loses the frames for a node that is down.

    Without it, they would hold up their senders, and be delivered when the node is back.
    """

    def __init__(self, machine: Machine, rank: int) -> None:
        super().__init__(machine, rank,
                         [*machine.qemu.command, "-nodefaults", "-no-user-config",
                          "-display", "none", "-machine", "none", *machine.netdevs(rank)],
                         machine.logs / f"node{rank}-down.qemu")


class Process(_Qemu):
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

        pairs = {name: socket.socketpair() for name in ("console", "agent", "terminal", "monitor")}
        self.sockets = {name: pair[0] for name, pair in pairs.items()}
        theirs = {name: pair[1].fileno() for name, pair in pairs.items()}
        self.monitor = Monitor(self.sockets["monitor"], loop, self._note_event)
        super().__init__(machine, start.rank, machine.command(start, theirs),
                         machine.log(start, "qemu"), theirs.values())
        for _, end in pairs.values():
            end.close()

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
        if self._failure:
            cause = self._failure
        elif (status := self._popen.poll()) is not None:
            cause = (f"QEMU exited with status {status}" if status >= 0 else
                     f"QEMU died of signal {-status} ({signal.strsignal(-status)})")
        elif self._is_suspended():
            cause = "QEMU was stopped by a signal"
        else:
            return None
        return cause + self.quote_log()

    def quote_log(self) -> str:
        return tail(self._log, 10)

    def was_signalled(self) -> bool:
        """Whether somebody has killed or suspended QEMU, which says nothing about the guest."""
        if (status := self._popen.poll()) is None:
            return self._is_suspended()
        return -status in (signal.SIGKILL, signal.SIGTERM)

    def _is_suspended(self) -> bool:
        state = os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return state is not None and state.si_code == os.CLD_STOPPED

# SPDX-License-Identifier: GPL-2.0-or-later
"""A process that has a node's ports of the links: a QEMU, or a mink-device."""

import os
import select
import signal
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ..base import host
from ..base.report import tail
from .machine import Machine

STOP_SECONDS = 5


class Child:
    def __init__(self, machine: Machine, rank: int, command: host.Command, log: Path,
                 fds: Iterable[int] = ()) -> None:
        self._log = log
        for each in machine.socket_links:
            each.empty(rank)
        # Linux may schedule each session as a unit, and niceness counts only within one. A server
        # must be able to preempt its guest, so those two stay in ours.
        alone = not machine.options.vfio_user
        with log.open("wb") as file:
            self._popen = subprocess.Popen(
                host.tied(command, signal.SIGKILL),
                stdin=subprocess.DEVNULL, stdout=file, stderr=file,
                start_new_session=alone, process_group=None if alone else 0,
                env={"PATH": os.environ.get("PATH", os.defpath), "TMPDIR": str(machine.logs)},
                pass_fds=[*fds, *(fd for link in machine.links for fd in link.fds)])
        self.pid = self._popen.pid

    def terminate(self) -> None:
        """Ask it to exit. SIGKILL could leave half a record in the --pcap file."""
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

    def ending(self, name: str) -> str | None:
        """Say how the process has ended or been suspended, if it has."""
        if (status := self._popen.poll()) is None:
            return f"{name} was stopped by a signal" if self._is_suspended() else None
        return (f"{name} exited with status {status}" if status >= 0 else
                f"{name} died of signal {-status} ({signal.strsignal(-status)})")

    def quote_log(self) -> str:
        return tail(self._log, 10)

    def was_signalled(self) -> bool:
        """Whether somebody has killed or suspended it, which says nothing about the guest."""
        if (status := self._popen.poll()) is None:
            return self._is_suspended()
        return -status in (signal.SIGKILL, signal.SIGTERM)

    def _is_suspended(self) -> bool:
        state = os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return state is not None and state.si_code == os.CLD_STOPPED

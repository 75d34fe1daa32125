# SPDX-License-Identifier: GPL-2.0-or-later
"""One guest: its QEMU process, and every way in which that can go wrong."""

import json
import os
import signal
import socket
import subprocess
from collections.abc import Callable

from ..base import host
from ..base.lines import Lines
from ..base.loop import Loop
from ..base.options import Options
from ..base.report import tail
from . import scheduling
from .channel import Answer, Channel
from .console import Console
from .machine import Machine

STOP_SECONDS = 5


class Node:
    def __init__(self, machine: Machine, rank: int, loop: Loop,
                 asked: Callable[["Node", list[str], Answer], None]) -> None:
        self.rank = rank
        self.name = f"node{rank}"
        self.console = Console(machine.logs / f"{self.name}.console")
        self._qemu_log = machine.logs / f"{self.name}.qemu"
        self._event: str | None = None
        self._debugged = machine.options.gdb
        # What QEMU has said to the fault rules: nothing yet, an empty text, or what is wrong.
        self.fault_answer: str | None = None

        pairs = {name: socket.socketpair() for name in ("console", "agent", "terminal", "monitor")}
        ours = {name: pair[0] for name, pair in pairs.items()}
        theirs = {name: pair[1].fileno() for name, pair in pairs.items()}
        self.terminal = ours["terminal"]
        self.channel = Channel(ours["agent"], lambda words, answer: asked(self, words, answer))
        # The console first: a report printed before a command ends is seen before its end.
        loop.receive(ours["console"], self.console.feed)
        loop.receive(ours["agent"], self.channel.feed)
        loop.receive(ours["monitor"], Lines(self._note_message).feed)
        self._monitor = ours["monitor"]
        self._monitor.sendall(b'{"execute": "qmp_capabilities"}\n')

        with self._qemu_log.open("wb") as log:
            self._qemu = subprocess.Popen(
                host.tied(machine.command(rank, theirs), signal.SIGKILL),
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                env={"PATH": os.environ.get("PATH", os.defpath), "TMPDIR": str(machine.logs)},
                pass_fds=[*theirs.values(), *machine.link.fds])
        for _, end in pairs.values():
            end.close()

    def tune(self, options: Options) -> None:
        # rxe does its work on the guest's CPUs, and this would halve its bandwidth.
        if options.stacks[self.rank] != "rxe":
            scheduling.tune(self._qemu.pid, self.rank, len(options.stacks), options.cpus)

    def add_faults(self, rules: str) -> None:
        arguments = {"path": "/machine/peripheral/nic", "property": "fault", "value": rules}
        self._monitor.sendall(json.dumps({"execute": "qom-set", "arguments": arguments,
                                          "id": "fault"}).encode() + b"\n")

    def _note_message(self, line: bytes) -> None:
        message = json.loads(line)
        if "error" in message:
            self.fault_answer = self.fault_answer or message["error"]["desc"]
        elif message.get("id") == "fault":
            self.fault_answer = ""
        elif message.get("event") == "STOP" and not self._debugged:
            self._event = self._event or "QEMU stopped the guest"
        elif message.get("event") == "SHUTDOWN":
            self._event = self._event or f"QEMU shut down ({message['data']['reason']})"

    def trouble(self) -> str | None:
        """Why the guest cannot go on, if it cannot."""
        if self.console.report:
            return f"the kernel reported: {self.console.report}"
        if self._event:
            cause = self._event
        elif (status := self._qemu.poll()) is not None:
            cause = (f"QEMU exited with status {status}" if status >= 0 else
                     f"QEMU died of signal {-status} ({signal.strsignal(-status)})")
        elif self._is_suspended():
            cause = "QEMU was stopped by a signal"
        else:
            return None
        return cause + tail(self._qemu_log, 10)

    def _is_suspended(self) -> bool:
        state = os.waitid(os.P_PID, self._qemu.pid,
                          os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return state is not None and state.si_code == os.CLD_STOPPED

    def terminate(self) -> None:
        """Not SIGKILL at once, which could leave half a record in the capture."""
        self._qemu.terminate()
        self._qemu.send_signal(signal.SIGCONT)

    def reap(self) -> None:
        try:
            self._qemu.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._qemu.kill()
            self._qemu.wait()

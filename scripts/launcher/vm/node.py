# SPDX-License-Identifier: GPL-2.0-or-later
"""One guest: starting its QEMU process, noticing when it fails, and stopping it."""

import json
import os
import signal
import socket
import subprocess
from collections.abc import Callable
from functools import partial

from ..base import host
from ..base.lines import Lines
from ..base.loop import Loop
from ..base.options import Options
from ..base.report import tail
from . import scheduling
from .channel import Respond, Channel
from .console import Console
from .machine import Machine

STOP_SECONDS = 5


class Node:
    def __init__(self, machine: Machine, rank: int, loop: Loop,
                 on_request: Callable[["Node", list[str], Respond], None]) -> None:
        self.rank = rank
        self.name = f"node{rank}"
        self.console = Console(machine.logs / f"{self.name}.console")
        self._qemu_log = machine.logs / f"{self.name}.qemu"
        self._event: str | None = None
        self._debugged = machine.options.gdb
        # QEMU's response to the fault rules. It is None until QEMU has responded, empty if QEMU
        # accepted the rules, and otherwise the error message.
        self.fault_response: str | None = None

        pairs = {name: socket.socketpair() for name in ("console", "agent", "terminal", "monitor")}
        ours = {name: pair[0] for name, pair in pairs.items()}
        theirs = {name: pair[1].fileno() for name, pair in pairs.items()}
        self.terminal = ours["terminal"]
        self.channel = Channel(ours["agent"], partial(on_request, self))
        # Register the console before the agent, so that it is read first. A kernel warning that a
        # command caused is then noticed before the command's exit status.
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
        # Leave rxe nodes alone. rxe runs the protocol on the guest's CPUs, so pinning them and
        # lowering their priority halves its bandwidth.
        if options.stacks[self.rank] != "rxe":
            scheduling.tune(self._qemu.pid, self.rank, len(options.stacks), options.cpus)

    def add_faults(self, rules: str) -> None:
        arguments = {"path": "/machine/peripheral/nic", "property": "fault", "value": rules}
        self._monitor.sendall(json.dumps({"execute": "qom-set", "arguments": arguments,
                                          "id": "fault"}).encode() + b"\n")

    def _note_message(self, line: bytes) -> None:
        message = json.loads(line)
        if "error" in message:
            self.fault_response = self.fault_response or message["error"]["desc"]
        elif message.get("id") == "fault":
            self.fault_response = ""
        elif message.get("event") == "STOP" and not self._debugged:
            self._event = self._event or "QEMU stopped the guest"
        elif message.get("event") == "SHUTDOWN":
            self._event = self._event or f"QEMU shut down ({message['data']['reason']})"

    def failure_cause(self) -> str | None:
        """Return the reason why the guest cannot go on, or None if it is healthy."""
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
        """Ask QEMU to exit. SIGKILL could leave half a record in the --pcap file."""
        self._qemu.terminate()
        self._qemu.send_signal(signal.SIGCONT)

    def reap(self) -> None:
        try:
            self._qemu.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._qemu.kill()
            self._qemu.wait()

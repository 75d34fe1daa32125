# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher's own QMP connection to a QEMU."""

import contextlib
import json
import socket
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..base.lines import Lines
from ..base.loop import Loop


@dataclass
class Reply:
    arrived: bool = False
    value: Any = None
    error: str | None = None


class Monitor:
    def __init__(self, connection: socket.socket, loop: Loop,
                 on_event: Callable[[str, dict[str, Any]], None]) -> None:
        self._connection = connection
        self._on_event = on_event
        self._awaited: deque[Reply] = deque()
        loop.receive(connection, Lines(self._note_message).feed)
        # QEMU answers once it has made the machine, and so its sockets too.
        self.greeting = self.execute("qmp_capabilities")

    def execute(self, command: str, arguments: dict[str, Any] = {}) -> Reply:
        """Send a command. The event loop fills in the reply."""
        self._awaited.append(Reply())
        # If QEMU has died, its node reports that together with the cause, so ignore it here.
        with contextlib.suppress(OSError):
            self._connection.sendall(json.dumps({"execute": command, "arguments": arguments})
                                     .encode())
        return self._awaited[-1]

    def set(self, path: str, name: str, value: object) -> Reply:
        return self.execute("qom-set", {"path": path, "property": name, "value": value})

    def close(self) -> None:
        """QEMU has ended, so it will answer no command."""
        for reply in self._awaited:
            reply.arrived, reply.value, reply.error = True, {}, "QEMU has ended"

    def _note_message(self, line: bytes) -> None:
        message = json.loads(line)
        if "event" in message:
            self._on_event(message["event"], message.get("data", {}))
        elif "QMP" not in message:
            reply = self._awaited.popleft()
            reply.arrived = True
            reply.value = message.get("return")
            reply.error = message.get("error", {}).get("desc")

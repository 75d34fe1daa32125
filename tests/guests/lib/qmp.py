# SPDX-License-Identifier: GPL-2.0-or-later
"""A client of QEMU's monitor."""

import json
import socket

from .tap import Failed, GuestsLost

PATIENCE_SECONDS = 60


class Monitor:
    def __init__(self, path):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(str(path))
        self._stream = connection.makefile("rw")
        self._events = []
        self.execute("qmp_capabilities")

    def _read(self):
        line = self._stream.readline()
        if not line:
            raise GuestsLost("QEMU has closed its monitor")
        message = json.loads(line)
        if "event" in message:
            self._events.append(message)
        return message

    def execute(self, command, **arguments):
        try:
            print(json.dumps({"execute": command, "arguments": arguments}), file=self._stream,
                  flush=True)
        except ConnectionError as error:
            raise GuestsLost("QEMU has closed its monitor") from error
        while "return" not in (message := self._read()):
            if "error" in message:
                raise Failed(f"{command}: {message['error']['desc']}")
        return message["return"]

    def await_event(self, name):
        while all(event["event"] != name for event in self._events):
            self._read()
        self._events.clear()

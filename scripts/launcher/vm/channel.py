# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher's end of the serial port to guest/agent.c."""

import contextlib
import enum
import os
import socket
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

# A message's header: its type, the id of its job or client, and the size of the data that follows.
_HEADER = struct.Struct("<III")


class Message(enum.IntEnum):
    # The launcher sends these to the guest.
    RUN = 0
    RESPONSE = 1
    # The guest sends these to the launcher.
    HELLO = 2
    STDOUT = 3
    STDERR = 4
    EXIT = 5
    REQUEST = 6


Sink = Callable[[bytes], None]
# Responds to a client's request. Its arguments are the client's exit status and error message.
Respond = Callable[[int, str], None]


@dataclass(frozen=True)
class Job:
    stdout: Sink
    stderr: Sink
    exited: Callable[[int], None]


class Channel:
    def __init__(self, port: socket.socket,
                 on_request: Callable[[list[str], Respond], None]) -> None:
        self.connected = False
        self._port = port
        self._on_request = on_request
        self._jobs: list[Job] = []
        self._received = bytearray()

    def run(self, argv: Sequence[str], cwd: str, env: Mapping[str, str], job: Job) -> None:
        words = [cwd, *(f"{name}={value}" for name, value in env.items()), "", *argv]
        self._jobs.append(job)
        self._send(Message.RUN, len(self._jobs) - 1,
                   b"".join(os.fsencode(word) + b"\0" for word in words))

    def feed(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= _HEADER.size:
            message, number, size = _HEADER.unpack_from(self._received)
            end = _HEADER.size + size
            if len(self._received) < end:
                return
            payload = bytes(self._received[_HEADER.size:end])
            del self._received[:end]
            self._dispatch(Message(message), number, payload)

    def _send(self, message: Message, number: int, data: bytes) -> None:
        # If QEMU has died, its Node reports that together with the cause, so ignore it here.
        with contextlib.suppress(ConnectionError):
            self._port.sendall(_HEADER.pack(message, number, len(data)) + data)

    def _dispatch(self, message: Message, number: int, data: bytes) -> None:
        if message == Message.HELLO:
            self.connected = True
        elif message == Message.STDOUT:
            self._jobs[number].stdout(data)
        elif message == Message.STDERR:
            self._jobs[number].stderr(data)
        elif message == Message.EXIT:
            self._jobs[number].exited(data[0])
        elif message == Message.REQUEST:
            self._on_request([os.fsdecode(word) for word in data.split(b"\0")[:-1]],
                             lambda status, text: self._send(Message.RESPONSE, number,
                                                             bytes([status]) + os.fsencode(text)))

# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher's end of the serial port to guest/agent.c."""

import contextlib
import enum
import os
import socket
import struct
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..base.report import EXIT_FAILURE

# A message's header: its type, the id of its job or client, and the size of the data that follows.
_HEADER = struct.Struct("<III")
_MOST_FROM_GUEST = 32768
_TIMESPEC = struct.Struct("<qq")


class Message(enum.IntEnum):
    # The launcher sends these to the guest.
    RUN = 0
    RESPONSE = 1
    WAKE = 2
    WRITE = 3
    MOUNT = 4
    # The guest sends this when it has booted, and whenever it gets one. It lists its jobs.
    HELLO = 5
    # The guest sends these to the launcher.
    STDOUT = 6
    STDERR = 7
    EXIT = 8
    REQUEST = 9


Sink = Callable[[bytes], None]
# Responds to a client's request. Its arguments are the client's exit status and error message.
Respond = Callable[[int, str], None]


@dataclass(frozen=True)
class Job:
    stdout: Sink
    stderr: Sink
    exited: Callable[[int], None]


def _terminated(word: str) -> bytes:
    return os.fsencode(word) + b"\0"


class Channel:
    def __init__(self, on_request: Callable[[list[str], Respond], None]) -> None:
        self.connected = False
        self.failure: str | None = None
        self._on_request = on_request
        self._port: socket.socket | None = None
        self._unsent = bytearray()
        self._received = bytearray()
        self._jobs: list[Job] = []
        self._running: set[int] = set()
        self._greetings = 0

    @property
    def attached(self) -> bool:
        return self._port is not None

    @property
    def owes_greeting(self) -> bool:
        return self._greetings > 0

    def attach(self, port: socket.socket) -> None:
        self._port = port
        self._flush()

    def detach(self) -> None:
        """Hold messages for the guest back until attach()."""
        self._port = None

    def run(self, argv: Sequence[str], cwd: str, env: Mapping[str, str], job: Job) -> None:
        words = [cwd, *(f"{name}={value}" for name, value in env.items()), "", *argv]
        self._running.add(len(self._jobs))
        self._jobs.append(job)
        self._send(Message.RUN, len(self._jobs) - 1, b"".join(map(_terminated, words)))

    def wake(self) -> None:
        """Set the guest's clock, and give it random bytes of its own."""
        self._send(Message.WAKE, 0, _TIMESPEC.pack(*divmod(time.time_ns(), 10**9)) + os.urandom(64))

    def write(self, path: str, content: bytes) -> None:
        self._send(Message.WRITE, 0, _terminated(path) + content)

    def mount_share(self, path: str) -> None:
        self._send(Message.MOUNT, 0, _terminated(path))

    def greet(self) -> None:
        """Ask for a HELLO, which shows that all earlier messages have been carried out."""
        self._greetings += 1
        self._send(Message.HELLO, len(self._jobs), b"")

    def feed(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= _HEADER.size and not self.failure:
            message, number, size = _HEADER.unpack_from(self._received)
            end = _HEADER.size + size
            if not Message.HELLO <= message <= Message.REQUEST or end > _MOST_FROM_GUEST:
                self.failure = "the messages from its agent make no sense"
            elif len(self._received) >= end:
                payload = bytes(self._received[_HEADER.size:end])
                del self._received[:end]
                self._dispatch(Message(message), number, payload)
            else:
                return

    def _send(self, message: Message, number: int, data: bytes) -> None:
        self._unsent += _HEADER.pack(message, number, len(data)) + data
        self._flush()

    def _flush(self) -> None:
        if self._port:
            # If QEMU has died, its Node reports that together with the cause, so ignore it here.
            with contextlib.suppress(ConnectionError):
                self._port.sendall(self._unsent)
            self._unsent.clear()

    def _end(self, number: int, status: int) -> None:
        self._running.discard(number)
        self._jobs[number].exited(status)

    def _note_hello(self, jobs_asked_about: int, data: bytes) -> None:
        self._greetings = max(self._greetings - 1, 0)
        self.connected = True
        for lost in self._running - {number for (number,) in struct.iter_unpack("<I", data)}:
            if lost < jobs_asked_about:
                self._jobs[lost].stderr(b"mink: a snapshot without this command has been loaded\n")
                self._end(lost, EXIT_FAILURE)

    def _dispatch(self, message: Message, number: int, data: bytes) -> None:
        if message == Message.HELLO:
            self._note_hello(number, data)
        elif message == Message.STDOUT:
            self._jobs[number].stdout(data)
        elif message == Message.STDERR:
            self._jobs[number].stderr(data)
        elif message == Message.EXIT:
            self._end(number, data[0])
        else:
            self._on_request([os.fsdecode(word) for word in data.split(b"\0")[:-1]],
                             lambda status, text: self._send(Message.RESPONSE, number,
                                                             bytes([status]) + os.fsencode(text)))

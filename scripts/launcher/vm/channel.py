# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher's end of the serial port to guest/agent.c."""

import enum
import os
import socket
import struct
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..base.loop import WRITABLE, Loop
from ..base.report import EXIT_FAILURE

# A message's header: its type, the id of its job or client, and the size of the data that follows.
_HEADER = struct.Struct("<III")
_MOST_FROM_GUEST = 32768
_INPUT_CHUNK = 1 << 17
_TIMESPEC = struct.Struct("<qq")


class Message(enum.IntEnum):
    # The launcher sends these to the guest.
    RUN = 0
    RUN_WITH_INPUT = 1
    STDIN = 2
    RESPONSE = 3
    WAKE = 4
    WRITE = 5
    # Its header has the flags of mount(2) in place of an id.
    MOUNT = 6
    START_SYSTEMD = 7
    # The guest sends this when it has booted, and whenever it gets one. It lists its jobs.
    HELLO = 8
    # The guest sends these to the launcher.
    STARTED = 9
    STDIN_TAKEN = 10
    STDOUT = 11
    STDERR = 12
    EXIT = 13
    REQUEST = 14


Sink = Callable[[bytes], None]
# Responds to a client's request. Its arguments are the client's exit status and error message.
Respond = Callable[[int, str], None]


@dataclass(eq=False)
class Job:
    stdout: Sink
    stderr: Sink
    exited: Callable[[int], None] = lambda _: None
    # A file descriptor to read its input from, as fast as it takes that.
    stdin: int | None = None

    # The channel fills these in. The job's process leads a session, which so has the same id.
    pid: int | None = None
    status: int | None = None
    killed_by: int = 0
    # Why it never ended by itself, if its guest went down.
    lost: str = ""


def _terminated(*words: str) -> bytes:
    return b"".join(os.fsencode(word) + b"\0" for word in words)


class Channel:
    def __init__(self, loop: Loop, on_request: Callable[[list[str], Respond], None]) -> None:
        self.connected = False
        self.failure: str | None = None
        self._loop = loop
        self._on_request = on_request
        self._port: socket.socket | None = None
        self._closed: str | None = None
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
        return self._greetings > 0 and not self._closed

    @property
    def sessions(self) -> list[int]:
        """The process ids of the jobs that are running."""
        return [pid for number in self._running if (pid := self._jobs[number].pid)]

    def attach(self, port: socket.socket) -> None:
        self._port = port
        self._flush()

    def detach(self) -> None:
        """Hold messages for the guest back until attach()."""
        if self._port:
            self._loop.forget(self._port.fileno(), WRITABLE)
        self._port = None

    def close(self, why: str) -> None:
        """The guest has gone. Its jobs end, and so will any that are started later."""
        self._closed = why
        self.detach()
        for number in sorted(self._running):
            self._lose(number, why)

    def run(self, argv: Sequence[str], cwd: str, env: Mapping[str, str], job: Job) -> None:
        number = len(self._jobs)
        self._running.add(number)
        self._jobs.append(job)
        if self._closed:
            self._lose(number, self._closed)
            return
        self._send(Message.RUN if job.stdin is None else Message.RUN_WITH_INPUT, number,
                   _terminated(cwd, *(f"{name}={value}" for name, value in env.items()), "", *argv))
        self._await_input(number)

    def end_input(self, job: Job) -> None:
        if job.stdin is not None:
            self._loop.forget(job.stdin)
        job.stdin = None

    def wake(self) -> None:
        """Set the guest's clock, and give it random bytes of its own."""
        self._send(Message.WAKE, 0, _TIMESPEC.pack(*divmod(time.time_ns(), 10**9)) + os.urandom(64))

    def write(self, path: str, content: bytes) -> None:
        self._send(Message.WRITE, 0, _terminated(path) + content)

    def mount(self, source: str, target: str, flags: int) -> None:
        self._send(Message.MOUNT, flags, _terminated(source, target))

    def start_systemd(self) -> None:
        """No job may be running, because the agent goes on in a new process."""
        self._send(Message.START_SYSTEMD, 0, b"")

    def greet(self) -> None:
        """Ask for a HELLO, which shows that all earlier messages have been carried out."""
        self._greetings += 1
        self._send(Message.HELLO, len(self._jobs), b"")

    def feed(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= _HEADER.size and not self.failure:
            message, number, size = _HEADER.unpack_from(self._received)
            end = _HEADER.size + size
            if (not Message.HELLO <= message <= Message.REQUEST or end > _MOST_FROM_GUEST
                    or (Message.HELLO < message < Message.REQUEST and number >= len(self._jobs))):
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
        """This never waits, because the agent may be waiting for us to read."""
        if not self._port:
            return
        try:
            del self._unsent[:self._port.send(self._unsent, socket.MSG_DONTWAIT)]
        except BlockingIOError:
            pass
        except ConnectionError:
            # QEMU has died, and its Node reports that together with the cause.
            self._unsent.clear()
        if self._unsent:
            self._loop.watch(self._port.fileno(), self._flush, WRITABLE)
        else:
            self._loop.forget(self._port.fileno(), WRITABLE)

    def _await_input(self, number: int) -> None:
        if (fd := self._jobs[number].stdin) is not None:
            self._loop.watch(fd, partial(self._send_input, number, fd))

    def _send_input(self, number: int, fd: int) -> None:
        self._loop.forget(fd)
        self._send(Message.STDIN, number, os.read(fd, _INPUT_CHUNK))

    def _end(self, number: int, status: int) -> None:
        job = self._jobs[number]
        self._running.discard(number)
        self.end_input(job)
        job.status = status
        job.exited(status)

    def _lose(self, number: int, why: str) -> None:
        self._jobs[number].lost = why
        self._end(number, EXIT_FAILURE)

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
        elif message == Message.STARTED:
            self._jobs[number].pid = int.from_bytes(data, "little")
        elif message == Message.STDIN_TAKEN:
            self._await_input(number)
        elif message == Message.STDOUT:
            self._jobs[number].stdout(data)
        elif message == Message.STDERR:
            self._jobs[number].stderr(data)
        elif message == Message.EXIT:
            self._jobs[number].killed_by = data[1]
            self._end(number, data[0])
        else:
            self._on_request([os.fsdecode(word) for word in data.split(b"\0")[:-1]],
                             lambda status, text: self._send(Message.RESPONSE, number,
                                                             bytes([status]) + os.fsencode(text)))

# SPDX-License-Identifier: GPL-2.0-or-later
"""Running mink-device on the host, and being its client."""

import os
import signal
import socket
import struct
import subprocess
from pathlib import Path

from common.case import Case
from guests.lib.qmp import Monitor
from launcher.base import host, options
from launcher.software import qemu, system

PATIENCE = 60
COMMAND = qemu.server(system.get(options.Software()))

VERSION, DMA_MAP, DMA_UNMAP, SET_IRQS, READ, WRITE, RESET, WRITE_MULTI = 1, 2, 3, 8, 9, 10, 13, 15
NO_REPLY = 0x10
BAR, CONFIG = 0, 7
HEADER = struct.Struct("=HHIII")
RAM_BYTES = 1 << 20
QUEUE = 0x1000
ENABLE_HCA = 0x104


def message(command, body=b"", flags=0):
    return HEADER.pack(0, command, HEADER.size + len(body), flags, 0) + body


def access(region, offset, count):
    return struct.pack("=QII", offset, region, count)


def mapping(iova, size, offset=0, flags=3):
    return struct.pack("=IIQQQ", 32, flags, offset, iova, size)


class Client:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(str(path))
        self._replies = self.socket.makefile("rb")
        self.ram = os.memfd_create("guest-ram")
        os.ftruncate(self.ram, RAM_BYTES)

    def close(self):
        self._replies.close()
        self.socket.close()

    def reply(self):
        """Raises the reply's error, or EOFError if the server has hung up."""
        try:
            header = self._replies.read(HEADER.size)
        except ConnectionError:
            header = b""
        if not header:
            raise EOFError
        *_, size, _, error = HEADER.unpack(header)
        if error:
            raise OSError(error, os.strerror(error))
        return self._replies.read(size - HEADER.size)

    def request(self, command, body=b"", fds=()):
        try:
            socket.send_fds(self.socket, [message(command, body)], fds)
        except ConnectionError as error:
            raise EOFError from error
        return self.reply()

    def greet(self):
        self.request(VERSION, bytes(4))
        return self

    def read(self, region, offset, count):
        return self.request(READ, access(region, offset, count))[16:]

    def write(self, region, offset, data):
        self.request(WRITE, access(region, offset, len(data)) + data)

    def start(self, shared=True):
        """Give the card memory, bus mastering and a command queue."""
        self.request(DMA_MAP, mapping(0, RAM_BYTES), [self.ram] * shared)
        self.write(CONFIG, 4, b"\6\0")
        self.write(BAR, 0x14, QUEUE.to_bytes(4))
        return self

    def post(self, opcode):
        os.pwrite(self.ram, struct.pack(">B3xI8xH38xI3xB", 7, 16, opcode, 16, 1), QUEUE)

    def ring(self):
        self.write(BAR, 0x18, (1).to_bytes(4))

    def command(self, opcode):
        """Returns the firmware's status, or None if it has not answered."""
        self.post(opcode)
        self.ring()
        entry = os.pread(self.ram, 64, QUEUE)
        return None if entry[63] & 1 else entry[32]


class Served(Case):
    def spawn(self, *arguments, **more):
        process = self.enterContext(subprocess.Popen(
            host.tied([*COMMAND, *arguments], signal.SIGKILL), cwd=self.folder, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, **more))
        self.addCleanup(process.kill)
        return process

    def serve(self, *arguments, **more):
        self.server = self.spawn("--socket-path=card", "--control-path=control", *arguments, **more)

        def connect():
            self.assertIsNone(self.server.poll())
            with socket.socket(socket.AF_UNIX) as probe:
                return not probe.connect_ex(str(self.folder / "control"))

        self.until(connect)
        # The server answers only once it has both sockets.
        self.control = Monitor(self.folder / "control")

    def connect(self):
        client = Client(self.folder / "card")
        self.addCleanup(os.close, client.ram)
        self.addCleanup(client.close)
        return client

    def get(self, name):
        return self.control.execute("qom-get", property=name)

    def said(self):
        self.server.terminate()
        return self.finish(self.server, 0)[1]

    def holdings(self):
        """How many descriptors the server has, and how many mappings of a guest's memory."""
        process = Path(f"/proc/{self.server.pid}")
        return len(os.listdir(process / "fd")), (process / "maps").read_text().count("guest-ram")

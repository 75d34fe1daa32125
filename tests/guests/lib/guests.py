# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests that stay up while a suite runs commands in them."""

import contextlib
import functools
import json
import os
import socket
import struct
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from common import control

from .qmp import Monitor
from .tap import Failed, GuestsLost, expect

LAUNCHER = Path(__file__).resolve().parents[3] / "scripts/mink"
KERNEL = os.environ.get("MINK_KERNEL", "lts")
# The seed of strict mode, for the suites that run other suites in it.
STRICT = os.environ.get("MINK_STRICT")
VFIO_USER = os.environ.get("MINK_DEVICE") == "vfio-user"
PATIENCE_SECONDS = 600 if KERNEL == "debug" else 180
PCI = "0000:01:00.0"
NIC = "/machine/peripheral/nic"

_STAY_UP = "mkfifo /run/leave; echo up; read -r _ < /run/leave"


class Job:
    """A shell command running in a guest."""

    def __init__(self, node, command):
        self._node = node
        self._command = command
        self._received = bytearray()
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(str(node.folder / "control"))
        except ConnectionError as error:
            raise GuestsLost("the launcher has ended") from error
        request = [node.rank, "sh", "-ec", f"exec 2>&1; echo $$; {command}"]
        connection.sendall(json.dumps(request).encode() + b"\n")
        self._reader = threading.Thread(target=self._read, args=[connection], daemon=True)
        self._reader.start()

    def _read(self, connection):
        with connection, contextlib.suppress(ConnectionError):
            while data := connection.recv(1 << 16):
                self._received += data

    def _output(self):
        return self._received.partition(b"\n")[2].decode(errors="replace")

    def _failure(self, how, output):
        return Failed(f"{self._node}: {self._command}\n{how}\n{output}")

    def running(self):
        return self._reader.is_alive()

    def stop(self):
        """End the command and its children, if they still run."""
        _await(lambda: self._received or not self.running())
        if self.running():
            self._node.start(f"kill -KILL -{int(self._received.split()[0])}").finish()

    def await_output(self, text):
        _await(lambda: text in self._output() or not self.running())
        if text not in self._output():
            raise self._failure(f"never printed '{text}'", self._output())

    def finish(self, seconds=PATIENCE_SECONDS):
        """Returns the exit status and the output."""
        self._reader.join(seconds)
        if self.running():
            output = self._output()
            self.stop()
            raise self._failure(f"still ran after {seconds} s", output)
        # The last byte is the exit status only if the launcher is still alive. If it has ended, the
        # output was cut off, and its control socket refuses connections.
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(self._node.folder / "control")):
                raise GuestsLost(f"the launcher ended during: {self._command}\n{self._output()}")
        return self._received[-1], self._output()[:-1]

    def wait(self, seconds=PATIENCE_SECONDS):
        """Returns the output of a command that must succeed."""
        status, output = self.finish(seconds)
        if status:
            raise self._failure(f"exited with status {status}", output)
        return output

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind is None or issubclass(kind, Failed):
            self.stop()


def _await(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)


def await_condition(condition, what):
    _await(condition)
    expect(condition(), f"waited in vain for {what}")


class Node:
    def __init__(self, folder, stack, rank):
        self.folder = folder
        self.stack = stack
        self.rank = rank
        self.ipv4 = f"192.0.2.{rank + 1}"
        self.ipv6 = f"2001:db8::{rank + 1}"
        self.mac = f"52:54:00:6d:6b:{rank + 1:02x}"

    def __str__(self):
        return f"node{self.rank} ({self.stack})"

    def start(self, command):
        return Job(self, command)

    def run(self, command, seconds=PATIENCE_SECONDS):
        return self.start(command).wait(seconds)

    def act(self, action):
        """Have the launcher crash, start, pause, resume or migrate the node."""
        answer = control.request(self.folder / "control", [0, "mink-node", action, str(self.rank)],
                                 PATIENCE_SECONDS)
        expect(answer == (0, ""), f"{self} did not {action}: {answer}")

    def await_true(self, condition):
        """Poll a shell condition in the guest, for a state change that has no event to wait on."""
        self.run(f"until {condition}; do sleep 0.1; done")

    @functools.cached_property
    def monitor(self):
        return Monitor(self.folder / f"node{self.rank}.qmp")

    @functools.cached_property
    def _server(self):
        path = self.folder / f"node{self.rank}-nic.qmp"
        return Monitor(path) if path.exists() else None

    @property
    def card(self):
        """The monitor that has the device's properties: mink-device's, or else QEMU's."""
        return self._server or self.monitor

    def qemu_pid(self):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.folder / f"node{self.rank}.qmp"))
            return struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED,
                                                             struct.calcsize("3i")))[0]

    def stats(self):
        """The model's own counters."""
        return self.card.execute("qom-get", path=NIC, property="stats")

    def inject(self, rules):
        self.card.execute("qom-set", path=NIC, property="fault", value=rules)


def client_and_server(client, client_command, server, server_command, port):
    """Run a server, and run its client once the server listens on the port.

    Both must succeed. Returns the client's output and the server's.
    """
    with server.start(server_command) as serving:
        try:
            with server.start(f"mink-await-listener {port}") as watching:
                _await(lambda: not (watching.running() and serving.running()))
                expect(not watching.running(), f"{server} never listened: {server_command}")
            output = client.run(client_command)
        except Failed as failure:
            serving.stop()
            raise Failed(f"{failure}\nThe server printed:\n{serving.finish()[1]}") from None
        return output, serving.wait()


@contextlib.contextmanager
def boot(*stacks, options=(), share=".", launcher=LAUNCHER, statuses=(0,)):
    """Yields a node for each stack. A kernel warning at any time fails the suite."""
    with tempfile.TemporaryDirectory(prefix="mink-") as name:
        folder = Path(name)
        process = subprocess.Popen(
            [launcher, "run", "--stack", ",".join(stacks), "--kernel", KERNEL, "--qmp", folder,
             "--control", folder / "control", *[f"--strict={STRICT}"] * bool(STRICT),
             *["--device=vfio-user", *["--link=tap"] * ("rxe" in stacks)] * VFIO_USER, *options,
             "--", "sh", "-c", _STAY_UP],
            cwd=share, stdout=subprocess.PIPE, text=True)
        try:
            nodes = [Node(folder, stack, rank) for rank, stack in enumerate(stacks)]
            if not all(process.stdout.readline() for _ in stacks):
                raise GuestsLost("the guests did not come up")
            yield nodes
            for node in nodes:
                node.start("echo > /run/leave")
            if process.wait(PATIENCE_SECONDS) not in statuses:
                raise GuestsLost(f"the launcher exited with status {process.returncode}")
        finally:
            process.terminate()
            process.wait()

# SPDX-License-Identifier: GPL-2.0-or-later
"""A capture of the link, as tshark decodes it."""

import contextlib
import subprocess
import time
from collections import namedtuple

from . import tap
from .guests import LAUNCHER

PATIENCE_SECONDS = 300

FIELDS = {
    "number": "frame.number",
    "time": "frame.time_epoch",
    "size": "frame.len",
    "source": "eth.src",
    "vlan": "vlan.id",
    "ipv6": "ipv6.version",
    "udp_length": "udp.length",
    "opcode": "infiniband.bth.opcode",
    "ack_request": "infiniband.bth.a",
    "psn": "infiniband.bth.psn",
    "syndrome": "infiniband.aeth.syndrome",
}

Packet = namedtuple("Packet", FIELDS)


def _value(name, text):
    if not text:
        return None
    if name == "source":
        return text
    if text in ("True", "False"):
        return text == "True"
    return float(text) if name == "time" else int(text, 0)


class Capture:
    """A pcap file in which named intervals, called scenes, are marked while the guests run.

    Read its packets only after the guests have ended, when the file is complete.
    """

    def __init__(self, folder):
        self.path = folder / "link.pcap"
        self._scenes = {}
        self._packets = None

    @contextlib.contextmanager
    def scene(self, name):
        began = time.time()
        yield
        self._scenes[name] = began, time.time()

    def in_env(self, *command):
        """Run a command of the guests' root in the capture's folder."""
        done = subprocess.run([LAUNCHER, "env", "--", *command], text=True,
                              cwd=self.path.parent, capture_output=True, timeout=PATIENCE_SECONDS)
        tap.expect(not done.returncode, f"{command[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def tshark(self, *arguments):
        return self.in_env("tshark", "-n", "-r", self.path.name, *arguments)

    def roce(self):
        if self._packets is None:
            rows = self.tshark("-Y", "infiniband.bth", "-T", "fields", "-E", "occurrence=l",
                               *(f"-e{field}" for field in FIELDS.values()))
            self._packets = [Packet(*map(_value, FIELDS, row.split("\t")))
                             for row in rows.splitlines()]
        return self._packets

    def udp_payload(self, packet):
        return bytes.fromhex(self.tshark("-Y", f"frame.number == {packet.number}", "-T", "fields",
                                         "-e", "udp.payload"))

    def sent(self, scene, node):
        """The RoCE packets that the node sent during a scene."""
        tap.expect(scene in self._scenes, f"'{scene}' did not run to its end")
        began, ended = self._scenes[scene]
        return [packet for packet in self.roce()
                if began <= packet.time <= ended and packet.source == node.mac]

# SPDX-License-Identifier: GPL-2.0-or-later
"""A capture of the link, as tshark decodes it."""

import contextlib
import subprocess
import time
from collections import namedtuple
from pathlib import Path

from . import tap
from .guests import LAUNCHER

PATIENCE_SECONDS = 300

# These dissectors of tshark would take our empty or random payloads for malformed messages of their
# own protocols.
HEURISTIC_DISSECTORS = ("rpcrdma_infiniband", "eth_over_ib", "mellanox_eoib")

FIELDS = {
    "number": "frame.number",
    "time": "frame.time_epoch",
    "size": "frame.len",
    "source": "eth.src",
    "vlan": "vlan.id",
    "ipv6": "ipv6.version",
    "udp_length": "udp.length",
    "grh_source": "infiniband.grh.sgid",
    "grh_next": "infiniband.grh.nxthdr",
    "grh_length": "infiniband.grh.paylen",
    "opcode": "infiniband.bth.opcode",
    "ack_request": "infiniband.bth.a",
    "psn": "infiniband.bth.psn",
    "syndrome": "infiniband.aeth.syndrome",
}

Packet = namedtuple("Packet", FIELDS)


def _value(name, text):
    if not text:
        return None
    if name.endswith("source"):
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

    def expect_well_formed(self):
        tap.expect(len(self.roce()) > 1000, "tshark finds hardly any RoCE packet")
        tap.expect_equal(self.tshark(
            *(f"--disable-heuristic={name}" for name in HEURISTIC_DISSECTORS),
            "-o", "udp.ignore_ipv6_zero_checksum:TRUE", "-o", "ip.check_checksum:TRUE",
            "-o", "tcp.check_checksum:TRUE",
            "-Y", "_ws.malformed || _ws.expert.severity == error || frame.len > 9018"
                  " || ((udp.dstport == 4791 || eth.type == 0x8915 || vlan.etype == 0x8915)"
                  " && !infiniband.bth)")[:2000], "", "bad frames")

    def expect_right_icrcs(self):
        script = (Path(__file__).parent.parent / "icrc.py").read_text()
        tap.expect_equal(int(self.in_env("python3", "-c", script, self.path.name)),
                         len(self.roce()), "packets whose ICRC was checked")

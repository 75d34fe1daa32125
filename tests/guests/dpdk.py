# SPDX-License-Identifier: GPL-2.0-or-later
"""dpdk-testpmd with default device arguments on node1, and frames from node0's kernel.

testpmd sends each frame back with its MAC addresses swapped, and logs what the device said of it.
"""

import contextlib
import random
import re
import shutil
import socket
import struct
import tempfile
from pathlib import Path

from .lib import counters, guests, tap, tools

QUEUES = 4
TESTPMD = (f"dpdk-testpmd --no-huge -m 256 --no-telemetry -a {guests.PCI} -- -i --auto-start "
           f"--total-num-mbufs=8192 --forward-mode=macswap --rxq={QUEUES} --txq={QUEUES}")
LOG = "/run/testpmd.log"
# The rules match the first of these UDP ports, and must leave frames for the second alone.
MATCHED, OTHER = 7001, 7002
PATTERN = f"pattern eth / ipv4 / udp dst is {MATCHED} / end"
VXLAN_PORT = 4789
FCS_BYTES = 4
SOURCE, DESTINATION = "198.51.100.1", "198.51.100.2"


def checksum(data):
    total = sum(struct.unpack(f"!{(len(data) + 1) // 2}H", data + b"\0" * (len(data) % 2)))
    return 0xffff - (total % 0xffff or 0xffff)


def udp_frame(sender, receiver, payload, port, source=SOURCE, ttl=64, udp_checksum=True):
    addresses = socket.inet_aton(source) + socket.inet_aton(DESTINATION)
    length = 8 + len(payload)
    udp = struct.pack("!3H", 5000, port, length)
    pseudo = addresses + struct.pack("!2H", socket.IPPROTO_UDP, length)
    udp += struct.pack("!H", checksum(pseudo + udp + payload) or 0xffff if udp_checksum else 0)
    ip = struct.pack("!2B3H2B", 0x45, 0, 20 + length, 0, 0, ttl, socket.IPPROTO_UDP)
    ip += struct.pack("!H", checksum(ip + addresses)) + addresses
    macs = bytes.fromhex((receiver.mac + sender.mac).replace(":", ""))
    return macs + b"\x08\x00" + ip + udp + payload


def swapped(frame):
    return frame[6:12] + frame[:6] + frame[12:]


def toeplitz(key, data):
    key_bits, data_bits = 8 * len(key), 8 * len(data)
    key, data, result = int.from_bytes(key, "big"), int.from_bytes(data, "big"), 0
    for bit in range(data_bits):
        if data >> (data_bits - 1 - bit) & 1:
            result ^= key >> (key_bits - 32 - bit) & 0xffffffff
    return result


class Testpmd:
    def __init__(self, node, peer, share):
        self.node, self.peer, self._share = node, peer, share
        self._random = random.Random(1)
        node.run(f"rm -f /run/testpmd; mkfifo /run/testpmd; : > {LOG}")
        self._job = node.start(f"stdbuf -oL {TESTPMD} <> /run/testpmd >> {LOG} 2>&1")
        self.tell("set verbose 1")

    def tell(self, *commands):
        """Returns what testpmd has printed since the last call."""
        # The answer to the last command shows that the others are done.
        lines = "\n".join([*commands, "show port summary all"])
        return self.node.run(f"""echo '{lines}' > /run/testpmd
            timeout 90 sh -c "until grep -q 'Number of available' {LOG}; do sleep 0.2; done" ||
                {{ cat {LOG}; exit 1; }}
            cat {LOG}; : > {LOG}""")

    def quit(self):
        self.node.run("echo quit > /run/testpmd")
        self._job.wait()
        tap.expect_equal(self.node.run("dmesg | grep 'failed, status' || :"), "",
                         "refused commands")

    def payloads(self, count):
        return [self._random.randbytes(self._random.randint(18, 1400)) for _ in range(count)]

    def frames(self, count, port, **fields):
        return [self.frame(payload, port, **fields) for payload in self.payloads(count)]

    def frame(self, payload, port, **fields):
        return udp_frame(self.peer, self.node, payload, port, **fields)

    def _send(self, sent, returning, together):
        def transmitted():
            return counters.ethtool(self.peer)["tx_vport_unicast_packets"]

        (self._share / "frames").write_text("".join(f"{frame.hex()}\n" for frame in sent))
        command = f"python3 frames.py 60 {returning} < frames"
        if not together:
            return self.peer.run(command)
        goal = transmitted() + len(sent)
        self.node.act("pause")
        try:
            job = self.peer.start(command)
            guests.await_condition(lambda: transmitted() >= goal, "the frames to be sent")
        finally:
            self.node.act("resume")
        return job.wait()

    def exchange(self, sent, expected, together=False, compared=bytes):
        """Send frames, and check that exactly those expected return, in any order.

        With `together`, they wait on the link while the node is paused, and arrive as one burst.
        Returns testpmd's line about each frame that it received.
        """
        self.tell()
        returned = map(bytes.fromhex, self._send(sent, len(expected), together).split())
        seen, wanted = ({compared(frame).hex() for frame in each} for each in (returned, expected))
        tap.expect(seen == wanted, f"{len(wanted - seen)} of {len(wanted)} frames are missing, "
                                   f"such as {min(wanted - seen, default='')[:200]}\nUnexpected: "
                                   f"{min(seen - wanted, default='none')[:200]}")
        return [line for line in self.tell().splitlines() if f"dst={self.node.mac.upper()}" in line]

    def echo(self, frames, together=False):
        lines = self.exchange(frames, [swapped(frame) for frame in frames], together)
        tap.expect_equal(len(lines), len(frames), "frames that testpmd logged")
        return lines

    @contextlib.contextmanager
    def rule(self, rule, *preparations):
        """Yields the number of a new rte_flow rule in group 0."""
        output = self.tell(*preparations, f"flow create 0 group 0 {rule} / end")
        created = re.search(r"Flow rule #(\d+) created", output)
        tap.expect(created, output)
        try:
            yield created[1]
        finally:
            self.tell(f"flow destroy 0 rule {created[1]}")


def field(name, line):
    found = re.search(f"{name}=(0x[0-9a-f]+)", line)
    return int(found[1], 16) if found else None


def queues(lines):
    return {field("Receive queue", line) for line in lines}


def forwards(testpmd):
    testpmd.echo(testpmd.frames(200, OTHER))


def spreads(testpmd, together):
    """Each frame has the Toeplitz hash of its addresses, and is on the queue that this selects."""
    key = re.search(r"RSS key:\s+([0-9A-F]{80})", testpmd.tell("show port 0 rss-hash key"))[1]
    frames = [testpmd.frame(payload, OTHER, source=f"198.51.100.{host}")
              for host, payload in enumerate(testpmd.payloads(64), 10)]
    hashes = [toeplitz(bytes.fromhex(key), frame[26:34]) for frame in frames]
    lines = testpmd.echo(frames, together)
    tap.expect_equal(sorted((field("RSS hash", line), field("Receive queue", line))
                            for line in lines),
                     sorted((each, each % QUEUES) for each in hashes), "hashes and queues")
    tap.expect_equal(queues(lines), set(range(QUEUES)), "queues")


def queue(testpmd):
    usual = queues(testpmd.echo(testpmd.frames(5, MATCHED)))
    chosen = (min(usual) + 1) % QUEUES
    with testpmd.rule(f"ingress {PATTERN} actions queue index {chosen}"):
        tap.expect_equal(queues(testpmd.echo(testpmd.frames(5, MATCHED))), {chosen}, "matched")
        tap.expect_equal(queues(testpmd.echo(testpmd.frames(5, OTHER))), usual, "others")
    tap.expect_equal(queues(testpmd.echo(testpmd.frames(5, MATCHED))), usual, "without the rule")


def drop(testpmd, direction):
    # The frames share a queue, so one that was not dropped would return before the others.
    dropped, others = testpmd.frames(5, MATCHED), testpmd.frames(5, OTHER)
    with testpmd.rule(f"{direction} {PATTERN} actions drop"):
        testpmd.exchange(dropped + others, [swapped(frame) for frame in others])
    testpmd.echo(dropped)


def count(testpmd):
    frames = testpmd.frames(7, MATCHED)
    with testpmd.rule(f"ingress {PATTERN} actions count / queue index 0") as rule:
        testpmd.echo(frames + testpmd.frames(5, OTHER))
        counted = tools.numbers(testpmd.tell(f"flow query 0 {rule} count"))
    tap.expect_equal((counted["hits"], counted["bytes"]),
                     (len(frames), sum(len(frame) + FCS_BYTES for frame in frames)),
                     "hits and bytes")


def mark(testpmd):
    with testpmd.rule(f"ingress {PATTERN} actions mark id 0x1234 / queue index 1"):
        for port, expected in (MATCHED, 0x1234), (OTHER, None):
            lines = testpmd.echo(testpmd.frames(20, port))
            tap.expect_equal({field("FDIR matched ID", line) for line in lines}, {expected},
                             f"marks for port {port}")


def fate(direction):
    return " / queue index 0" if direction == "ingress" else ""


def rewrite(testpmd, direction):
    """The device must put both checksums right too."""
    payloads, others = testpmd.payloads(5), testpmd.frames(5, OTHER)
    with testpmd.rule(f"{direction} {PATTERN} actions set_ipv4_src ipv4_addr 203.0.113.9 / "
                      f"set_ttl ttl_value 9 / set_tp_dst port 7003{fate(direction)}"):
        rewritten = [testpmd.frame(each, 7003, source="203.0.113.9", ttl=9) for each in payloads]
        testpmd.exchange([testpmd.frame(each, MATCHED) for each in payloads] + others,
                         [swapped(frame) for frame in rewritten + others])


def in_vxlan(sender, receiver, frame):
    return udp_frame(sender, receiver, struct.pack("!2I", 0x08000000, 42 << 8) + frame, VXLAN_PORT,
                     udp_checksum=False)


def decapsulate(testpmd):
    frames = testpmd.frames(5, OTHER)
    with testpmd.rule("ingress pattern eth / ipv4 / udp / vxlan / end "
                      "actions raw_decap index 0 / queue index 0",
                      "set raw_decap 0 eth / ipv4 / udp / vxlan / end_set"):
        testpmd.exchange([in_vxlan(testpmd.peer, testpmd.node, frame) for frame in frames],
                         [swapped(frame) for frame in frames])


def encapsulate(testpmd):
    """The device must fill in the outer lengths and IP checksum. It picks the source port."""
    node, peer, frames = testpmd.node, testpmd.peer, testpmd.frames(5, MATCHED)
    with testpmd.rule(f"egress {PATTERN} actions raw_encap index 0",
                      f"set raw_encap 0 eth src is {node.mac} dst is {peer.mac} type is 0x800 / "
                      f"ipv4 src is {SOURCE} dst is {DESTINATION} ttl is 64 proto is 17 / "
                      f"udp dst is {VXLAN_PORT} / vxlan vni is 42 / end_set"):
        testpmd.exchange(frames, [in_vxlan(node, peer, swapped(frame)) for frame in frames],
                         compared=lambda frame: frame[:34] + frame[36:])


with tap.suite(), tempfile.TemporaryDirectory() as name:
    share = Path(name)
    shutil.copy(Path(__file__).with_name("frames.py"), share)
    with guests.boot("mlx5", "mlx5", options=["--cpus", "2", "--packages", "dpdk-dev"],
                     share=share) as (peer, node):
        testpmd = Testpmd(node, peer, share)
        tap.test("testpmd forwards frames intact", forwards, testpmd)
        tap.test("RSS spreads frames over the queues", spreads, testpmd, False)
        # The device compresses the CQEs of frames that arrive together.
        tap.test("RSS spreads a burst over the queues", spreads, testpmd, True)
        tap.test("rte_flow: queue", queue, testpmd)
        tap.test("rte_flow: count", count, testpmd)
        tap.test("rte_flow: mark", mark, testpmd)
        for direction in "ingress", "egress":
            tap.test(f"rte_flow: drop on {direction}", drop, testpmd, direction)
            tap.test(f"rte_flow: header rewrite on {direction}", rewrite, testpmd, direction)
        tap.test("rte_flow: raw_decap", decapsulate, testpmd)
        tap.test("rte_flow: raw_encap", encapsulate, testpmd)
        tap.test("testpmd ends, and no command was refused", testpmd.quit)

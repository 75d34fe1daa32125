# SPDX-License-Identifier: GPL-2.0-or-later
"""-netdev mink-link between QEMUs that have no guest: a socket stands in for each NIC.

QEMU's hub, which joins the two, swaps frames when it is pushed back on. So order
is checked only where nothing fills up.
"""

import mmap
import os
import random
import select
import signal
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from launcher.base import host
from launcher.base.link import SharedLink, start_capture
from launcher.software import qemu, root

PATIENCE = 60
BROADCAST = b"\xff" * 6
RING_SIZE = 1 << 20
QEMU = [*qemu.get(root.get()).command,
        "-machine", "none", "-nodefaults", "-display", "none"]


def mac(index):
    return bytes([2, 0, 0, 0, 0, index])


def frame(target, source, payload=b""):
    return (target + mac(source) + b"\x88\xb5" + payload).ljust(60, b"\0")


def burst(target, source, total):
    """Frames of seeded sizes and contents, so that records meet the ring's end in every way."""
    rng = random.Random(source)
    frames = []
    while total > 0:
        size = rng.choice((rng.randrange(200), rng.randrange(9000), rng.randrange(65000)))
        frames.append(frame(mac(target), source, rng.randbytes(size)))
        total -= size
    return frames


class Port:
    def __init__(self, link, index):
        self.socket, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
        self.socket.settimeout(PATIENCE)
        with theirs:
            self.qemu = subprocess.Popen(host.tied([
                *QEMU, "-netdev", link.netdev(index),
                "-netdev", f"dgram,id=nic,local.type=fd,local.str={theirs.fileno()}",
                "-netdev", "hubport,id=a,hubid=0,netdev=link",
                "-netdev", "hubport,id=b,hubid=0,netdev=nic"], signal.SIGKILL),
                pass_fds=[theirs.fileno(), *link.fds], stderr=subprocess.PIPE, text=True)

    def close(self):
        self.qemu.kill()
        self.socket.close()
        return self.qemu.communicate()[1]

    def send(self, *frames):
        for data in frames:
            self.socket.send(data)

    def receive(self):
        return self.socket.recv(1 << 17)


class Switch(unittest.TestCase):
    def connect(self, count, pcap=None):
        """Ports that have all heard from each other, and have each got every greeting once."""
        self.pool = self.enterContext(ThreadPoolExecutor())
        self.link = SharedLink(count, pcap and start_capture(pcap))
        ports = [Port(self.link, index) for index in range(count)]
        for index, port in enumerate(ports):
            self.addCleanup(lambda port=port: port.socket.fileno() < 0 or port.close())
            port.send(frame(BROADCAST, index))
        for index, port in enumerate(ports):
            self.assertCountEqual([port.receive() for _ in ports[1:]],
                                  [frame(BROADCAST, i) for i in range(count) if i != index])
        return ports

    def test_unicast_goes_to_one_of_eight_ports(self):
        ports = self.connect(8)
        unknown = frame(mac(99), 0)
        ports[0].send(*(frame(mac(index), 0) for index in range(1, 8)), unknown)
        for index in range(1, 8):
            self.assertEqual(ports[index].receive(), frame(mac(index), 0))
            self.assertEqual(ports[index].receive(), unknown)

    def test_address_that_moves(self):
        ports = self.connect(3)
        ports[2].send(frame(mac(0), 1))
        self.assertEqual(ports[0].receive(), frame(mac(0), 1))
        ports[0].send(frame(mac(1), 0))
        self.assertEqual(ports[2].receive(), frame(mac(1), 0))

    def test_no_wake_up_is_lost(self):
        ports = self.connect(2)
        for turn in range(10000):
            sent = frame(mac(1 - turn % 2), turn % 2, b"%d" % turn)
            ports[turn % 2].send(sent)
            self.assertEqual(ports[1 - turn % 2].receive(), sent)

    def test_order_across_the_ring_end(self):
        ports = self.connect(2)
        sent = [data[:9000] for data in burst(1, 0, 16 * RING_SIZE)]
        for start in range(0, len(sent), 8):
            window = sent[start:start + 8]
            ports[0].send(*window)
            self.assertTrue([ports[1].receive() for _ in window] == window)

    def test_slow_receiver_pushes_back_on_three_senders(self):
        ports = self.connect(4)
        sent = {index: burst(0, index, 16 * RING_SIZE) for index in (1, 2, 3)}
        senders = [self.pool.submit(ports[index].send, *sent[index]) for index in sent]
        time.sleep(0.5)
        self.assertFalse(any(sender.done() for sender in senders))

        received = [ports[0].receive() for frames in sent.values() for _ in frames]
        self.assertTrue(sorted(received) == sorted(sum(sent.values(), [])))

    def test_port_that_stands_still_is_passed_over_until_it_returns(self):
        ports = self.connect(3)
        ports[1].qemu.send_signal(signal.SIGSTOP)
        ports[2].socket.settimeout(10)
        self.pool.submit(ports[0].send, *burst(1, 0, 16 * RING_SIZE), frame(mac(2), 0))
        self.assertEqual(ports[2].receive(), frame(mac(2), 0))

        ports[1].qemu.send_signal(signal.SIGCONT)
        ports[1].receive()
        while select.select([ports[1].socket], [], [], 1)[0]:
            ports[1].receive()
        sent = burst(1, 0, 4 * RING_SIZE)
        self.pool.submit(ports[0].send, *sent)
        self.assertTrue(sorted(ports[1].receive() for _ in sent) == sorted(sent))

    def test_backlog_lets_other_frames_pass_and_loses_none(self):
        ports = self.connect(3)
        ports[1].qemu.send_signal(signal.SIGSTOP)
        sent = burst(1, 0, 4 * RING_SIZE)
        ports[0].send(*sent, frame(mac(2), 0))
        self.assertEqual(ports[2].receive(), frame(mac(2), 0))

        ports[1].qemu.send_signal(signal.SIGCONT)
        self.assertTrue(sorted(ports[1].receive() for _ in sent) == sorted(sent))

    def test_garbage_in_shared_memory(self):
        ports = self.connect(3)
        ports[2].close()
        rng = random.Random(1)
        memory = self.enterContext(mmap.mmap(self.link.fds[0], 0))
        # The ring from port 2 to port 0, as ring.h and port.c lay it out.
        ring_bytes = 128 + RING_SIZE + 68 * 1024
        start = 64 + 2 * ring_bytes
        for turn in range(200):
            size = rng.choice((0, 13, 68 * 1024 + 1, 0xffffffff))
            memory[start + 128:start + ring_bytes] = struct.pack("I", size) * (ring_bytes // 4 - 32)
            (tail,) = struct.unpack_from("I", memory, start + 64)
            head = tail + rng.choice((1, 64, RING_SIZE, RING_SIZE + 64, rng.getrandbits(32)))
            struct.pack_into("I", memory, start, head & 0xffffffff)
            os.eventfd_write(self.link.fds[1], 1)
            ports[1].send(frame(mac(0), 1, b"%d" % turn))
            self.assertEqual(ports[0].receive(), frame(mac(0), 1, b"%d" % turn))
        with self.assertRaises(PermissionError):
            os.ftruncate(self.link.fds[0], 0)
        self.assertIn("the ring from port 2 is corrupt", ports[0].close())

    def test_capture_has_every_frame_once(self):
        pcap = Path(self.enterContext(tempfile.TemporaryDirectory()), "link.pcap")
        ports = self.connect(3, pcap)
        sent = burst(0, 1, 3 * RING_SIZE), burst(0, 2, 3 * RING_SIZE)
        for port, frames in zip(ports[1:], sent):
            self.pool.submit(port.send, *frames)
        for _ in sent[0] + sent[1]:
            ports[0].receive()

        data, offset, captured = pcap.read_bytes(), 24, []
        while offset < len(data):
            (size,) = struct.unpack_from("I", data, offset + 8)
            offset += 16 + size
            captured.append(data[offset - size:offset])
        self.assertEqual(offset, len(data))
        greetings = [frame(BROADCAST, index) for index in range(3)]
        self.assertTrue(sorted(captured) == sorted(greetings + sent[0] + sent[1]))

    def test_bad_options_are_named(self):
        memfd, eventfd = fds = SharedLink(1, None).fds
        for options, cause in [
            (f"memfd={memfd},eventfds={eventfd},port=1", "port 1 is not among the 1 eventfds"),
            (f"memfd={memfd},eventfds=999,port=0", "cannot use file descriptor 999"),
            (f"memfd=0,eventfds={eventfd},port=0", "cannot seal, size and map memfd 0"),
            (f"memfd={memfd},eventfds={'0:' * 32}0,port=0", "at most 32 ports"),
        ]:
            with self.subTest(options):
                done = subprocess.run([*QEMU, "-netdev", f"mink-link,id=link,{options}"],
                                      stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                      pass_fds=fds, timeout=PATIENCE)
                self.assertEqual(done.returncode, 1)
                self.assertIn(cause, done.stderr)

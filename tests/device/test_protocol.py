# SPDX-License-Identifier: GPL-2.0-or-later
"""What mink-device does for a client, for one that misbehaves, and when one has gone."""

import errno
import os
import signal
import socket
import struct
import subprocess

from launcher.base import host
from launcher.software import qemu, root
from server import (BAR, CONFIG, DMA_MAP, DMA_UNMAP, ENABLE_HCA, HEADER, NO_REPLY, RAM_BYTES, READ,
                    RESET, SET_IRQS, VERSION, WRITE, WRITE_MULTI, Served, access, mapping, message)

MEMIC = (32 << 20) - (256 << 10)
FLR = (0x68, b"\0\x80")


def irqs(start, count):
    return struct.pack("=5I", 20, 0x24, 2, start, count)


class BuiltIn:
    """The configuration space of -device mink behind a root port, through QEMU's qtest."""

    def __init__(self, process):
        self._process = process
        # Turn on q35's window for configuration space, and give the port bus 1.
        for line in ("outl 0xcf8 0x80000060", "outl 0xcfc 0xb0000001",
                     "writel 0xb0008018 0x010100"):
            self._ask(line)

    def _ask(self, line):
        print(line, file=self._process.stdin, flush=True)
        return self._process.stdout.readline().split()[-1]

    def read(self, region, offset, count):
        return int(self._ask(f"readl {0xb0100000 + offset}"), 16).to_bytes(4, "little")

    def write(self, region, offset, data):
        self._ask(f"writel {0xb0100000 + offset} {int.from_bytes(data, 'little')}")


class Protocol(Served):
    def refuses(self, number, client, *request):
        with self.assertRaises(OSError) as raised:
            client.request(*request)
        self.assertEqual(raised.exception.errno, number, request)

    def test_configuration_space_is_the_built_in_device_s(self):
        self.serve("guest-faults=on", "strict=on")
        process = self.enterContext(subprocess.Popen(
            host.tied([*qemu.get(root.get()).command, *qemu.BARE_MACHINE, "-accel", "tcg", "-S",
                       "-qtest", "stdio", "-qtest-log", "none",
                       "-device", "pcie-root-port,id=rp,addr=1,chassis=1",
                       "-device", "mink,bus=rp,vfs=0,guest-faults=on,strict=on"], signal.SIGKILL),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))
        self.addCleanup(process.kill)
        devices = self.connect().greet(), BuiltIn(process)

        def compare(offsets):
            self.assertEqual(*({hex(at): each.read(CONFIG, at, 4).hex() for at in offsets}
                               for each in devices))

        compare(range(0, 4096, 4))
        # QEMU lets a guest write to the gaps between capabilities too.
        registers = [at for first, end in ((0, 0x40), (0x60, 0xa8), (0xc0, 0xd8), (0x100, 0xd58))
                     for at in range(first, end, 4)]
        for data in b"\xff" * 4, bytes(4):
            for each in devices:
                for at in registers:
                    if at != FLR[0]:
                        each.write(CONFIG, at, data)
            compare(registers)

    def test_dma_needs_a_mapping_the_right_and_bus_mastering(self):
        self.serve()
        client = self.connect().greet().start()
        client.write(CONFIG, 4, b"\2\0")
        self.assertIsNone(client.command(ENABLE_HCA))
        client.write(CONFIG, 4, b"\6\0")
        for flags in None, 1, 2:
            client.request(DMA_UNMAP, struct.pack("=IIQQ", 24, 0, 0, RAM_BYTES))
            if flags:
                client.request(DMA_MAP, mapping(0, RAM_BYTES, flags=flags), [client.ram])
            self.assertIsNone(client.command(ENABLE_HCA))

        client.request(RESET)
        client.request(DMA_UNMAP, struct.pack("=IIQQ", 24, 2, 0, 0))
        self.assertEqual(client.start().command(ENABLE_HCA), 0)

    def test_an_access_may_span_two_mappings(self):
        self.serve()
        client = self.connect().greet().start()
        client.request(DMA_UNMAP, struct.pack("=IIQQ", 24, 2, 0, 0))
        for start in 0x1000, 0x1010, 0x1020, 0x1030:
            client.request(DMA_MAP, mapping(start, 0x10, start), [client.ram])
        self.assertEqual(client.command(ENABLE_HCA), 0)
        self.assertEqual(self.holdings()[1], 1)

    def test_both_resets_disable_the_card(self):
        self.serve()
        client = self.connect().greet().start()
        for reset in lambda: client.request(RESET), lambda: client.write(CONFIG, *FLR):
            enabled = client.read(BAR, 0x14, 4)
            reset()
            self.assertEqual(client.read(CONFIG, 4, 2), bytes(2))
            self.assertNotEqual(client.read(BAR, 0x14, 4), enabled)
            client.write(BAR, 0x14, (0x1000).to_bytes(4))

    def test_messages_in_pieces_and_in_heaps(self):
        self.serve()
        client = self.connect().greet()
        writes = b"".join(access(BAR, MEMIC + i, 1) + bytes([i]) * 8 for i in range(200))
        stream = (message(WRITE_MULTI, struct.pack("=Q", 200) + writes, NO_REPLY) * 20 +
                  message(READ, access(BAR, MEMIC, 200)))
        for size in len(stream), 4099:
            client.write(BAR, MEMIC, bytes(200))
            for at in range(0, len(stream), size):
                client.socket.sendall(stream[at:at + size])
                self.get("stats")
            self.assertEqual(client.reply()[16:], bytes(range(200)))

    def test_a_descriptor_stays_with_its_message(self):
        self.serve()
        client = self.connect().greet()
        self.server.send_signal(signal.SIGSTOP)
        client.socket.sendall(message(DMA_MAP, mapping(RAM_BYTES, 4096), NO_REPLY))
        socket.send_fds(client.socket, [message(DMA_MAP, mapping(0, RAM_BYTES), NO_REPLY)],
                        [client.ram])
        self.server.send_signal(signal.SIGCONT)
        client.write(CONFIG, 4, b"\6\0")
        client.write(BAR, 0x14, (0x1000).to_bytes(4))
        self.assertEqual(client.command(ENABLE_HCA), 0)

    def test_bad_requests_get_errors_and_cost_nothing(self):
        self.serve()
        client = self.connect()
        self.refuses(errno.EINVAL, client, READ, access(CONFIG, 0, 4))
        self.refuses(errno.ENOTSUP, client, VERSION, b"\1\0\0\0")
        client.greet().start()
        before, ram = self.holdings(), [client.ram]
        self.refuses(errno.EEXIST, client, DMA_MAP, mapping(4096, 4096), ram)
        for request in ((0, b""), (16, bytes(8)), (VERSION, bytes(4)), (READ, b"short"),
                        (READ, access(1, 0, 4)), (READ, access(CONFIG, 4094, 4)),
                        (READ, access(BAR, 2, 4)), (READ, access(BAR, MEMIC, 1 << 16)),
                        (READ, access(BAR, 2 ** 64 - 4, 8)), (WRITE, access(BAR, 0, 4) + b"1"),
                        (WRITE_MULTI, struct.pack("=Q", 1 << 61)), (RESET, b"", ram),
                        (DMA_MAP, mapping(1 << 30, 2 * RAM_BYTES), ram),
                        (DMA_MAP, mapping(2 ** 64 - 4096, 8192)), (DMA_MAP, mapping(1 << 30, 0)),
                        (SET_IRQS, irqs(64, 1), ram), (SET_IRQS, irqs(0, 2), ram)):
            self.refuses(errno.EINVAL, client, *request)
        self.assertEqual(self.holdings(), before)
        self.assertEqual(client.command(ENABLE_HCA), 0)

    def test_a_client_that_has_gone_leaves_nothing(self):
        self.serve("fault=drop=0.5")
        idle = self.holdings()
        for _ in range(3):
            client = self.connect().greet().start()
            self.assertEqual(client.read(BAR, MEMIC, 6), bytes(6))
            client.write(BAR, MEMIC, b"secret")
            eventfd = os.eventfd(0)
            client.request(SET_IRQS, irqs(0, 16), [eventfd] * 16)
            os.close(eventfd)
            self.assertEqual(client.command(ENABLE_HCA), 0)
            client.socket.sendall(message(READ, access(BAR, 0, 4))[:20])
            client.close()
        self.until(lambda: self.holdings() == idle)
        self.assertEqual(self.get("stats")["commands"], 3)
        self.assertIn("drop=0.5", self.get("fault"))

    def test_a_second_client_is_turned_away(self):
        self.serve()
        first = self.connect().greet().start()
        self.assertRaises(EOFError, self.connect().greet)
        self.assertEqual(first.command(ENABLE_HCA), 0)
        self.assertIn("the card is in use", self.said())

    def test_a_broken_stream_ends_only_its_connection(self):
        self.serve()
        for size, flags, fds in (15, 0, 0), (1 << 30, 0, 0), (16, 1, 0), (16, 0, 17):
            client = self.connect().greet()
            socket.send_fds(client.socket, [HEADER.pack(0, RESET, size, flags, 0)],
                            [client.ram] * fds)
            self.assertRaises(EOFError, client.reply)
        self.assertEqual(self.connect().greet().start().command(ENABLE_HCA), 0)
        self.assertRegex(self.said(), "(?s)impossible size.*not a request.*too many descriptors")

    def test_memory_that_shrinks_ends_only_its_connection(self):
        self.serve()
        client = self.connect().greet().start()
        os.ftruncate(client.ram, 0)
        client.ring()
        self.assertRaises(EOFError, client.reply)
        self.assertEqual(self.connect().greet().start().command(ENABLE_HCA), 0)
        self.assertIn("has shrunk a file", self.said())

    def test_memory_that_is_not_shared_is_named(self):
        self.serve()
        client = self.connect().greet().start(shared=False)
        self.assertIsNone(client.command(ENABLE_HCA))
        self.assertTrue(self.get("log")["reports"])
        self.assertIn("memory-backend-memfd with share=on", self.said())

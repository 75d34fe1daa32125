# SPDX-License-Identifier: GPL-2.0-or-later
"""How the launcher reads what guests print: commands' output, and kernel reports. No guest runs."""

import random
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from launcher.base import output
from launcher.vm import console

WARNING = """\
[    1.000000] ------------[ cut here ]------------
[    1.000001] region is empty
[    1.000002] WARNING: CPU: 0 PID: 9 at drivers/a.c:1 {function}+0x1/0x2 [a]
[    1.000003] Modules linked in: bystander
[    1.000004] Call Trace:
[    1.000005]  ? stale+0x1/0x2
[    1.000006]  caller+0x1/0x2
[    1.000007] ---[ end trace 0000000000000000 ]---
"""
OOPS = """\
[    2.000000] BUG: kernel NULL pointer dereference, address: 0000000000000000
[    2.000001] Oops: Oops: 0000 [#1] PREEMPT SMP NOPTI
[    2.000002] RIP: 0010:culprit+0x1/0x2
[    2.000003] ---[ end trace 0000000000000000 ]---
"""


class Lines(unittest.TestCase):
    def setUp(self):
        self.file = self.enterContext(tempfile.TemporaryFile(buffering=0))
        shared = output.Output(self.file.fileno())
        self.a, self.b = (output.Labelled(shared, label) for label in ("a: ", "b: "))

    def take(self):
        self.file.seek(0)
        data = self.file.read()
        self.file.seek(0)
        self.file.truncate()
        return data

    def test_lines_stay_whole_however_they_are_cut(self):
        for seed in range(200):
            chance = random.Random(seed)
            lines = {stream: [letter * chance.randrange(5) + chance.choice([b"\n", b"\r\n"])
                              for _ in range(10)]
                     for stream, letter in ((self.a, b"x"), (self.b, b"y"))}
            left = {stream: b"".join(each) for stream, each in lines.items()}
            while streams := [stream for stream in left if left[stream]]:
                stream, size = chance.choice(streams), chance.randint(1, 6)
                stream.feed(left[stream][:size])
                left[stream] = left[stream][size:]
            seen = self.take().splitlines(keepends=True)
            for stream, label in (self.a, b"a: "), (self.b, b"b: "):
                self.assertEqual([line[3:] for line in seen if line.startswith(label)],
                                 lines[stream], seed)
            self.assertEqual(len(seen), 20, seed)

    def test_progress_shows_at_once(self):
        self.a.feed(b"10%\r")
        self.assertEqual(self.take(), b"a: 10%\r")
        self.a.feed(b"20%\r")
        self.b.feed(b"other\n")
        self.assertEqual(self.take(), b"a: 20%\r\nb: other\n")

    def test_long_line_is_passed_on_in_pieces(self):
        piece = b"x" * (output.MOST_HELD // 4)
        for _ in range(22):
            self.a.feed(piece)
        early = self.take()
        self.assertGreaterEqual(len(early), 22 * len(piece) - output.MOST_HELD)
        self.a.flush()
        self.assertTrue(early + self.take() == b"a: " + 22 * piece + b"\n")


class Reports(unittest.TestCase):
    def judge(self, text, *allowed):
        """Returns the console that has read the text, and what the launcher said meanwhile."""
        log = Path(self.enterContext(tempfile.TemporaryDirectory())) / "log"
        reader = console.Console("node0", log, [re.compile(each) for each in allowed])
        with mock.patch.object(console, "say") as say:
            for line in text.splitlines(keepends=True):
                reader.feed(line.encode())
            with mock.patch.object(console, "QUIET_SECONDS", -1):
                self.assertIsNone(reader.unfinished_report())
        return reader, "\n".join(call.args[0] for call in say.call_args_list)

    def test_any_part_of_a_report_can_allow_it(self):
        for pattern in "region is empty", r"a\.c:\d+ map", "caller":
            reader, said = self.judge(WARNING.format(function="map"), "other", pattern)
            self.assertIsNone(reader.report, pattern)
            self.assertRegex(said, "(?s)cut here.*region is empty.*end trace")

    def test_what_only_happens_to_be_printed_allows_nothing(self):
        for pattern in "bystander", "stale", "before":
            reader, said = self.judge("[    0.500000] before\n" + WARNING.format(function="map"),
                                      pattern)
            self.assertRegex(reader.report, "^WARNING: .* map")
            self.assertEqual(said, "")

    def test_each_report_is_judged_alone(self):
        for first, second in ("known", "new"), ("new", "known"):
            reader, said = self.judge(WARNING.format(function=first) +
                                      WARNING.format(function=second), "known")
            self.assertIn(" new+", reader.report)
            self.assertEqual(said.count("as is allowed"), 1)
            self.assertFalse(reader.damaged)

    def test_oops_is_one_report(self):
        self.assertIsNone(self.judge(OOPS, "culprit")[0].report)
        reader, _ = self.judge(WARNING.format(function="known") + OOPS, "known")
        self.assertRegex(reader.report, "^BUG: kernel NULL")
        self.assertTrue(reader.damaged)

    def test_report_with_no_end_is_judged_once_the_console_is_quiet(self):
        text = "[    3.000000] BUG: KASAN: slab-out-of-bounds\n[    3.000001]  culprit+0x1/0x2\n"
        self.assertIsNone(self.judge(text, "culprit")[0].report)
        self.assertRegex(self.judge(text, "other")[0].report, "KASAN")

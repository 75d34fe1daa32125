# SPDX-License-Identifier: GPL-2.0-or-later
"""Tests of `minkctl diff`, which needs no device.

version-1.record was written by the first release, and every later release must open it.
"""

import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

STORED = Path(__file__).with_name("version-1.record")
TEXT = STORED.read_text()


def with_word(name, index, change):
    words = TEXT.split()
    at = words.index(name) + 2 + index
    words[at] = f"{change(int(words[at], 16)):08x}"
    return " ".join(words)


class Diff(unittest.TestCase):
    def diff(self, content):
        with tempfile.NamedTemporaryFile() as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            result = subprocess.run(["minkctl", "diff", STORED, file.name], capture_output=True,
                                    text=True, errors="replace", timeout=30)
        return result.returncode, result.stdout + result.stderr

    def refuses(self, content, cause):
        status, output = self.diff(content)
        self.assertEqual(status, 2, output)
        self.assertRegex(output, f"^minkctl: .*({cause})")

    def test_as_editors_and_mail_leave_it(self):
        for text in (TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, TEXT.strip(),
                     f"\n{TEXT}\n\n", " ".join(TEXT.split())):
            self.assertEqual(self.diff(text), (0, ""))

    def test_fields_are_named(self):
        self.assertEqual(self.diff(with_word("general_caps", 8, lambda word: word + 1)),
                         (1, "general_caps.CAP_LOG_MAX_QP: 0x11 0x12\n"))
        self.assertEqual(self.diff(with_word("general_caps", 4, lambda word: 5)),
                         (1, "general_caps.unnamed@0x10: 0 0x5\n"))
        self.assertEqual(self.diff(with_word("unknown_opcode", 0, lambda word: 3 << 24)),
                         (1, "unknown_opcode.STATUS: BAD_OPCODE(0x2) BAD_PARAM(0x3)\n"))
        self.assertEqual(self.diff(with_word("unknown_opcode", 1, lambda word: 1)), (0, ""))

    def test_other_questions(self):
        status, output = self.diff(TEXT.replace("answer nop", "answer later"))
        self.assertEqual((status, re.findall(r"(\w+): only in", output)), (1, ["nop", "later"]))

    def test_truncated(self):
        ends = random.Random(1).sample(range(20, len(TEXT) - 30), 100)
        for end in *ends, *range(len(TEXT) - 30, len(TEXT) - 1):
            self.refuses(TEXT[:end], "is truncated")

    def test_foreign_or_damaged(self):
        for content in (b"", b"\0" * 9000, b"\x7fELF", "hello", TEXT.encode("utf-16")):
            self.refuses(content, "is not a record")
        self.refuses(TEXT.replace("record 1", "record 2"), "has version 2")
        self.refuses(TEXT.replace("answer nop 0", "answer nop 99999"), "'99999' in place of")
        self.refuses(TEXT.replace("answer nop 0\n", ""), "the number of answers")
        self.refuses(TEXT.replace("00000000", "0000000g", 1), "hexadecimal")
        self.refuses(TEXT + TEXT, "goes on after its end")

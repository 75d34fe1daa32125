# SPDX-License-Identifier: GPL-2.0-or-later
"""Each table of saved fields in the core has a row for every member of its structure.

The compiler says what the members are.
"""

import re
import shutil
import subprocess
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CORE = CHECKOUT / "qemu-model/core"
ROW = re.compile(r"\bMINK_(SAVE_\w+|NOT_SAVED|ARRAY_ROW)\((mink_\w+),([^)]*)")
# How many of a row's further arguments name members. Most kinds of row name one.
NAMED = {"NOT_SAVED": None, "SAVE_REF_LIST": 2}


def rows(source):
    found = defaultdict(set)
    for kind, tag, rest in ROW.findall(source.read_text()):
        found[tag] |= {word.strip() for word in rest.split(",")[:NAMED.get(kind, 1)]}
    return found


def members(core, source):
    dump = subprocess.check_output(
        ["clang", "-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete",
         "-I", core.parent, "-I", CHECKOUT, source], text=True)
    layouts = re.findall(r"^ +0 \| struct (\w+)\n((?:.*\|   .*\n)*)", dump, re.MULTILINE)
    return {tag: set(re.findall(r"\|   \S.*?(\w*)$", body, re.MULTILINE)) for tag, body in layouts}


def faults(core, pattern="*.c"):
    for source in sorted(core.rglob(pattern)):
        tables = rows(source)
        structures = members(core, source) if tables else {}
        for tag, named in tables.items():
            for name in sorted(structures[tag] - named):
                yield f"{source.name}: the table of struct {tag} has no row for {name or 'a union'}"
            for name in sorted(named - structures[tag]):
                if "." not in name:
                    yield f"{source.name}: struct {tag} has no member {name}"


class SavedFields(unittest.TestCase):
    maxDiff = None

    def test_no_member_is_forgotten(self):
        self.assertEqual(list(faults(CORE)), [])

    def test_a_forgotten_member_would_be_found(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        header = shutil.copytree(CORE, folder / "core") / "queue/cq.h"
        # The first new member fits in the structure's padding, so its size does not show it.
        header.write_text(header.read_text().replace(
            "bool in_error;", "bool in_error, flag; void (*hook)(int); u8 list[2][3];"))
        self.assertEqual(list(faults(folder / "core", "cq.c")),
                         [f"cq.c: the table of struct mink_cq has no row for {name}"
                          for name in ("flag", "hook", "list")])

# SPDX-License-Identifier: GPL-2.0-or-later
"""Each of the debug kernel's checks is on, and fails a run."""

from common.case import RUN, Case
from launcher.software import kernel, root

DEBUG = ("--kernel", "debug")


class Checks(Case):
    @classmethod
    def setUpClass(cls):
        # Its first build takes longer than a test waits for the launcher.
        kernel.debug(root.get())

    def test_each_mistake_is_reported(self):
        folder = self.module("careless", *DEBUG)
        for mistake, cause in (("overflow", "KASAN: slab-out-of-bounds"), ("lock", "lock held"),
                               ("dma", "kernel/dma/debug.c"), ("none", "kmemleak found a leak")):
            with self.subTest(mistake):
                self.finish(self.start(*RUN, *DEBUG, "--modules", folder, "--",
                                       "modprobe", "careless", f"mistake={mistake}"), 125, cause)

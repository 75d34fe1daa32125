# SPDX-License-Identifier: GPL-2.0-or-later
"""The recipes in examples/, on each stack where they apply."""

import re
from xml.etree import ElementTree

from common.case import CHECKOUT, Case

STACKS = ("mink", "mlx5")
# At its end, the initiator shows how often a packet was missing.
LOSSY = ("--fault", "drop=1%,seed=7", "--serve", "1", """
    trap 'cd /sys/class/infiniband; grep -H . */ports/1/hw_counters/out_of_sequence; exit' TERM
    sleep 1000 & wait""")


class Recipes(Case):
    def follow(self, name, *options, stacks=STACKS):
        """Yields what the recipe has printed on each stack."""
        for stack in stacks:
            yield self.finish(self.start("--stack", stack, *options,
                                         mink=CHECKOUT / "examples" / name), 0, seconds=900)

    def storage(self, name, jobs=1):
        for output, _ in self.follow(name):
            self.assertEqual(len(re.findall(r"READ: bw=.* io=\d\d", output)), jobs, output)
        for output, _ in self.follow(name, *LOSSY):
            self.assertEqual(len(re.findall(r"READ: bw=.* io=\d\d", output)), jobs, output)
            self.assertRegex(output, "out_of_sequence:[1-9]")

    def junit(self, name, tests):
        for _ in self.follow(name):
            report = ElementTree.parse(self.folder / f"{name}.xml")
            self.assertEqual(len(report.findall(".//testcase")), tests)
            for outcome in "failure", "error", "skipped":
                self.assertEqual(report.findall(f".//{outcome}"), [])
            (self.folder / f"{name}.xml").unlink()

    def test_nfs(self):
        self.storage("nfs")

    def test_iser(self):
        self.storage("iser")

    def test_srp(self):
        self.storage("srp")

    def test_nvme_multipath(self):
        self.storage("nvme-multipath", jobs=2)

    def test_nvme_reconnect(self):
        self.storage("nvme-reconnect")

    def test_ucx_rails(self):
        for output, _ in self.follow("ucx-rails"):
            self.assertEqual(len(re.findall(r"sent \d\d MiB", output)), 2, output)

    def test_rds(self):
        for output, _ in self.follow("rds"):
            self.assertIn("every message came back", output)

    def test_dpdk(self):
        for output, _ in self.follow("dpdk", stacks=["mlx5"]):
            self.assertRegex(output, r"RX-packets: \d{5}")

    def test_ctest(self):
        self.junit("ctest", 2)

    def test_pytest(self):
        self.junit("pytest", 3)

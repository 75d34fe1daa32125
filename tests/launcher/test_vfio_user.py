# SPDX-License-Identifier: GPL-2.0-or-later
"""--device vfio-user: Debian's QEMU, with a mink-device process for each NIC."""

import os
import shutil
import signal
from pathlib import Path

from common import control
from common.case import CHECKOUT, PATIENCE, Case, children

RUN = ("run", "--device", "vfio-user")
PINGPONG = "ibv_rc_pingpong -g $MINK_GID -n 20"


class Cluster(Case):
    def boot(self, nodes, *options):
        self.launcher = self.start(*RUN, "-n", str(nodes), "--control", "control", *options, "--",
                                   "sh", "-c", "echo up; until [ -e end ]; do sleep 0.2; done")
        for _ in range(nodes):
            self.assertIn("up", self.launcher.stdout.readline())

    def ask(self, rank, script):
        return control.request(self.folder / "control", [rank, "sh", "-ec", script], PATIENCE)

    def succeeds(self, rank, script):
        status, output = self.ask(rank, script)
        self.assertEqual(status, 0, output)
        return output

    def exchange(self, size=4096):
        self.succeeds(0, f"setsid {PINGPONG} > /dev/null 2>&1 & mink-await-listener 18515")
        return self.ask(1, f"{PINGPONG} -s {size} node0")

    def end(self, status=0, cause=""):
        (self.folder / "end").touch()
        return self.finish(self.launcher, status, cause)[1]


class Quick(Cluster):
    def test_what_cannot_work_is_refused_before_a_guest_starts(self):
        for cause, *options in (("--device-property: vfs must be 0", "--device-property", "vfs=2"),
                                ("--fault: bad fault rule", "--fault", "dorp"),
                                ("give --link tap", "--stack", "mink,rxe")):
            errors = self.finish(self.start(*RUN, *options, "--", "true"), 2, cause)[1]
            self.assertNotIn("booting", errors)

    def test_both_stacks_until_a_server_dies(self):
        self.boot(2, "--stack", "mink,mlx5", "--fault", "drop=0.05,seed=1")
        for pid in self.qemus(self.launcher, 2):
            self.assertIn("/debian-qemu/", Path(f"/proc/{pid}/maps").read_text())
        self.assertEqual(self.exchange()[0], 0)
        self.assertRegex(self.succeeds(0, "mink-fault"), r"drop=0.05.*injected [1-9]")
        self.assertIn("cannot migrate", self.ask(0, "mink-node migrate node1")[1])
        self.succeeds(0, "mink-fault clear")
        self.succeeds(1, "mink-fault clear")
        self.assertNotEqual(self.exchange(8000)[0], 0)

        pids = children(self.launcher, "mink-device")
        os.kill(pids[1], signal.SIGKILL)
        errors = self.finish(self.launcher, 125, "node1: mink-device died of signal 9")[1]
        self.assertIn("the receive has room for 4096 bytes", errors)
        self.assertFalse([pid for pid in pids if Path(f"/proc/{pid}").exists()])


class Full(Cluster):
    def test_nodes_pause_crash_and_start(self):
        self.boot(2, "--nics", "2")
        ping = "ping -c 1 -W 2 node1-nic1"
        for away, back in ("pause", "resume"), ("crash", "start"):
            self.succeeds(0, f"mink-node {away} node1; ! {ping}")
            self.succeeds(0, f"mink-node {back} node1; until {ping}; do :; done")
            self.assertEqual(self.exchange()[0], 0)
        self.assertEqual(len(children(self.launcher, "mink-device")), 4)
        self.end()

    def test_other_links_join_it_to_rxe(self):
        for link in "socket", "tap":
            with self.subTest(link):
                self.finish(self.start(*RUN, "--stack", "mink,rxe", "--link", link, "--",
                                       "mink-test-data", "-v", "rc_ipv4"), 0)

    def test_trace_and_capture(self):
        errors = self.finish(self.start(*RUN, "-n", "2", "--trace", "--pcap", "frames.pcap", "--",
                                        "mink-test-errors", "-r", "key.stale.remote"), 0)[1]
        self.assertRegex(errors, r"node1: [\d@.]+:mink_bad_key nic: ")
        frames = self.finish(self.start("env", "--", "tshark", "-r", "frames.pcap"), 0)[0]
        self.assertIn("RC RDMA Write", frames)

    def test_no_qemu_is_built(self):
        source = self.folder / "source"
        shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".git", "dist"))
        (source / "scripts/build-qemu").write_text("exit 1\n")
        output = self.finish(self.start(*RUN, "--packages", "hello", "--", "hello",
                                        mink=source / "scripts/mink"), 0, seconds=600)[0]
        self.assertEqual(output, "Hello, world!\n")

    def test_behind_an_iommu(self):
        self.finish(self.start(*RUN, "--stack", "vfio", "--", "sh", "-c",
                               "minkctl selftest $MINK_PCI"), 0)

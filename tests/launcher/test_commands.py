# SPDX-License-Identifier: GPL-2.0-or-later
"""Commands of a node's own, their input, and how a run ends."""

import os
import random
import subprocess

from common.case import PATIENCE, RUN, Case
from launcher import CHECKOUT
from launcher.base import cache

# A command that writes a report when it is told to stop. It takes a while over that.
REPORTER = """trap 'sleep 0.5; echo stopped > report; exit' TERM
              touch ready; while sleep 0.1; do :; done"""
AWAIT_REPORTER = "until [ -e ready ]; do sleep 0.1; done"


class OwnCommands(Case):
    def test_server_and_client(self):
        output, _ = self.finish(self.start(
            *RUN, "--serve", "0", "ibv_rc_pingpong -g $MINK_GID -n 5", "--on", "node1",
            "mink-wait-port node0 18515 && ibv_rc_pingpong -g $MINK_GID -n 5 node0"), 0)
        self.assertIn("node1: 5 iters in", output)

    def test_common_command_is_for_the_other_nodes(self):
        output, _ = self.finish(self.start(*RUN, "-n", "2", "--on", "0", "echo own",
                                           "--serve", "1", "touch served; sleep 1000", "--",
                                           "sh", "-c", "until ls served; do :; done"), 0)
        self.assertEqual(sorted(output.splitlines()), ["node0: own", "node1: served"])

    def test_node_without_a_command_stays_up(self):
        self.finish(self.start(*RUN, "--on", "1", "mink-barrier alone && ping -c 1 node0"), 0)

    def test_server_is_stopped_and_may_report(self):
        self.finish(self.start(*RUN, "--serve", "0", REPORTER, "--on", "1", AWAIT_REPORTER), 0)
        self.assertEqual((self.folder / "report").read_text(), "stopped\n")

    def test_server_that_fails_ends_the_run(self):
        self.finish(self.start(*RUN, "--serve", "0", "exit 6", "--on", "1", "sleep 1000"), 6,
                    "node0: the command of --serve exited with status 6")


class Input(Case):
    def test_input_reaches_node0_alone(self):
        data = random.Random(1).randbytes(1 << 20)
        (self.folder / "input").write_bytes(data)
        with open(self.folder / "input") as file:
            self.finish(self.start(*RUN, "-n", "2", "-i", "--", "sh", "-c", "cat > $MINK_RANK",
                                   stdin=file), 0)
        self.assertEqual([(self.folder / rank).read_bytes() for rank in "01"], [data, b""])

    def test_input_is_left_unread_otherwise(self):
        (self.folder / "input").write_text("text\n")
        with open(self.folder / "input") as file:
            self.assertEqual(self.finish(self.start(*RUN, "--", "cat", stdin=file), 0)[0], "")
            self.assertEqual(os.lseek(file.fileno(), 0, os.SEEK_CUR), 0)


class Ending(Case):
    def test_others_may_report_after_a_failure(self):
        self.finish(self.start(*RUN, "--on", "0", REPORTER,
                               "--on", "1", f"{AWAIT_REPORTER}; exit 4"), 4)
        self.assertEqual((self.folder / "report").read_text(), "stopped\n")

    def test_keep_going(self):
        output, errors = self.finish(self.start(
            *RUN, "--keep-going", "--on", "1", "exit 4",
            "--on", "0", "mink-barrier never || sleep 0.5; echo finished; exit 5"), 4)
        self.assertEqual(output, "node0: finished\n")
        self.assertRegex(errors, "(?s)node1: the command exited with status 4.*node0: .* status 5")

    def test_time_out_says_who_waits_for_what(self):
        _, errors = self.finish(self.start(*RUN, "--timeout", "3", "--on", "0", "mink-barrier one",
                                           "--on", "1", "sleep 1000 & mink-wait-port node0 7"), 124)
        for line in ("node0 waits at the barrier 'one', which node1 never reached",
                     "node1 waits for node0 to listen on port 7", " sleep 1000: sleeps\n"):
            self.assertIn(line, errors)
        self.assertNotIn("mink-await-listener", errors)

    def test_signal_is_named(self):
        self.finish(self.start(*RUN, "--", "sh", "-c", "kill -USR1 $$"), 138, "killed by SIGUSR1")

    def test_reader_that_leaves(self):
        launcher = self.start(*RUN, "--", "sh", "-c", "exit 3", stderr=subprocess.STDOUT)
        launcher.stdout.close()
        self.assertIn(launcher.wait(PATIENCE), (3, 141))

    def test_script_with_crlf_line_ends(self):
        (self.folder / "x.sh").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
        (self.folder / "x.sh").chmod(0o755)
        for action in RUN, ["env"]:
            self.finish(self.start(*action, "--", "./x.sh"), 127, "./x.sh has CRLF line ends")


class Options(Case):
    def test_bad_rule_is_refused_before_booting(self):
        for rule, cause in (("drop=200%", "'drop=200%'"), ("drop,peer=node2", "'peer=node2'"),
                            ("drop,nic=1", "the last here is 0")):
            _, errors = self.finish(self.start("run", "-n", "2", "--fault", rule, "--", "true"), 2,
                                    cause)
            self.assertNotIn("booting", errors)

    def test_tilde_is_expanded(self):
        (self.folder / "here").mkdir()
        environment = os.environ | {"HOME": str(self.folder), "MINK_CACHE": str(cache.home())}
        self.finish(self.start(*RUN, "--qmp=~/q", "--", "true", cwd=self.folder / "here",
                               env=environment), 0)
        self.assertEqual(sorted(path.name for path in self.folder.rglob("*")), ["here", "q"])

    def test_version(self):
        name, version = self.finish(self.start("--version"), 0)[0].split()
        self.assertTrue((CHECKOUT / "debian/changelog").read_text().startswith(
            f"{name} ({version})"))

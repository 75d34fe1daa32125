# SPDX-License-Identifier: GPL-2.0-or-later
"""mink-node: nodes that crash, start again, pause and resume."""

import os
import signal

from common import control
from common.case import PATIENCE, RUN, Case

# Records each boot, and whether the last one's disk or its end have left a trace.
SERVER = """trap 'touch noticed' TERM EXIT; test ! -e /root/mark || exit; touch /root/mark; sync
            echo $MINK_BOOTS $(ip -brief address show $MINK_NETDEV) >> boots
            rping -s -P"""
PING = "mink-wait-port node0 7174; rping -c -C 1 -a node0"
# Either end of rdma_cm connections that stay open and silent.
IDLE_PEER = """
import contextlib, os, signal
from pyverbs import cm_enums, cmid, pyverbs_error, qp

def endpoint(**address):
    return cmid.CMID(cmid.AddrInfo(**address, port_space=cm_enums.RDMA_PS_TCP),
                     qp.QPInitAttr(cap=qp.QPCap(max_recv_wr=1)))

if os.environ["MINK_RANK"] == "0":
    listener, accepted = endpoint(src="node0", src_service="7000", flags=cm_enums.RAI_PASSIVE), []
    listener.listen()
    while True:
        accepted.append(listener.get_request())
        accepted[-1].accept()
while True:
    # The server rightly rejects a request once, if it has a stale connection to that QP.
    with contextlib.suppress(pyverbs_error.PyverbsError):
        (connection := endpoint(dst="node0", dst_service="7000")).connect()
        open("connected" + os.environ["MINK_BOOTS"], "w")
        signal.pause()
"""


class Quick(Case):
    def test_crash_and_start(self):
        self.finish(self.start(*RUN, "--serve", "0", SERVER, "--on", "1", f"""set -ex
            for round in 1 2; do
                {PING}
                mink-node crash node0
                ping -c 1 -W 0.2 node0 && exit 1
                mink-node start node0
            done
            {PING}
            test ! -e noticed; test $MINK_BOOTS = 1"""), 0)
        boots = [line.split() for line in (self.folder / "boots").read_text().splitlines()]
        self.assertEqual([boot[0] for boot in boots], ["1", "2", "3"])
        self.assertEqual({boot[3] for boot in boots}, {"192.0.2.1/24"})

    def test_pause_and_resume(self):
        self.finish(self.start(*RUN, "--serve", "0", "while echo >> ticks; do sleep 0.05; done",
                               "--on", "1", """set -ex
            until [ -s ticks ]; do sleep 0.1; done
            mink-node pause node0
            before=$(wc -c < ticks)
            ping -c 1 -W 0.5 node0 && exit 1
            test $(wc -c < ticks) = $before
            mink-node resume 0
            ping -c 1 node0
            until [ $(wc -c < ticks) -gt $before ]; do sleep 0.1; done"""), 0)


class Full(Case):
    def control(self, *request):
        return control.request(self.folder / "control", request, PATIENCE)

    def test_requests_that_make_no_sense(self):
        output, _ = self.finish(self.start(*RUN, "--on", "1", """
            for request in 'start node0' 'resume node0' 'crash node2' 'melt node0' crash \\
                           'crash node0' 'crash node0' 'pause node0' 'migrate node0'; do
                mink-node $request 2>&1; echo $?
            done"""), 0)
        self.assertRegex(output.replace("node1: ", ""),
                         "^.*cannot start node0, which is up\n1\n.*cannot resume.*\n1\n"
                         ".*'node2' is not a node.*\n2\n(.*usage: .*\n2\n){2}0\n"
                         "(.*node0, which is down\n1\n){3}$")

    def test_lone_node_through_the_control_socket(self):
        launcher = self.start("run", "--control", "control", "--fault", "drop=1%", "--", "sh", "-c",
                              "echo $MINK_BOOTS; until [ -e leave ]; do sleep 0.1; done")
        for boot in 1, 2:
            self.assertEqual(launcher.stdout.readline(), f"{boot}\n")
            self.assertEqual(self.control(0, "mink-node", "pause", "node0"), (0, ""))
            self.assertEqual(self.control(0, "mink-node", "crash", "node0"), (0, ""))
            self.assertEqual(self.control(0, "true"), (125, "mink: node0 is down\n"))
            self.assertEqual(self.control(0, "mink-node", "start", "node0"), (0, ""))
        self.assertEqual(self.control(0, "printenv", "MINK_BOOTS"), (0, "3\n"))
        self.assertRegex(self.control(0, "mink-fault")[1], "^drop=1%: [^\n]*\n$")
        (self.folder / "leave").touch()
        self.assertEqual(self.finish(launcher, 0)[0], "3\n")

    def test_node_that_crashes_itself_is_started_by_another(self):
        output, _ = self.finish(self.start(
            *RUN, "--on", "0", 'echo boot $MINK_BOOTS; [ $MINK_BOOTS = 2 ] || mink-node crash 0',
            "--on", "1", "until mink-node start node0; do sleep 0.1; done"), 0)
        self.assertEqual(output, "node0: boot 1\nnode0: boot 2\n")

    def test_run_does_not_wait_for_a_node_that_nobody_can_bring_back(self):
        self.finish(self.start(*RUN, "--on", "0", "sleep 1000",
                               "--on", "1", "mink-node crash node0 && mink-barrier alone"), 0)
        output, _ = self.finish(self.start(*RUN, "--on", "0", "mink-barrier go; sleep 2; echo end",
                                           "--on", "1", "mink-barrier go; mink-node pause 0"), 0)
        self.assertEqual(output, "node0: end\n")

    def test_pause_may_be_long(self):
        self.finish(self.start(*RUN, "--on", "1", "mink-node pause node0 && sleep 7 && "
                               "mink-node resume node0 && ping -c 1 node0"), 0)

    def test_failure_after_a_start_counts(self):
        self.finish(self.start(*RUN, "--on", "0", "[ $MINK_BOOTS = 1 ] || exit 9; sleep 1000",
                               "--on", "1", "mink-node crash 0; mink-node start 0; sleep 1000"), 9)

    def test_death_that_nobody_asked_for(self):
        restart = "mink-node crash node0; mink-node start node0"
        for death in "echo b > /proc/sysrq-trigger", "echo c > /proc/sysrq-trigger":
            with self.subTest(death):
                self.finish(self.start(*RUN, "--serve", "0", f"[ $MINK_BOOTS = 1 ] || {death}",
                                       "--on", "1", f"{restart}; sleep 1000"), 125, "node0: ")

    def test_keep_going_past_a_death(self):
        launcher = self.start(*RUN, "--keep-going", "-n", "2", "--", "sh", "-c",
                              "echo; until [ -e leave ]; do sleep 0.1; done; echo finished")
        launcher.stdout.readline(), launcher.stdout.readline()
        os.kill(self.qemus(launcher, 2)[0], signal.SIGKILL)
        (self.folder / "leave").touch()
        output, _ = self.finish(launcher, 125, "died of signal 9")
        self.assertEqual(output.count("finished"), 1)

    def test_rdma_after_a_start(self):
        for options in (["--stack", "mink,mlx5"], ["--stack", "mlx5,mink"], ["--cold"],
                        ["--link", "socket"], ["--link", "tap"], ["--nics", "2"],
                        ["--pcap", "capture"]):
            with self.subTest(options):
                self.finish(self.start("run", *options, "--serve", "0", "rping -s -P", "--on", "1",
                                       f"""set -ex; {PING}
                    rping -c -a node0 & sleep 0.5
                    mink-node crash node0; ping -q -f -c 300 -s 8000 -W 0.1 node0 && exit 1
                    mink-node start node0; {PING}"""), 0)

    def test_client_that_comes_back_is_not_taken_for_its_old_self(self):
        """The server still has the first connection. It ignores a request that has the same ID."""
        self.finish(self.start(
            "run", "--timeout", "50", "--env", f"PEER={IDLE_PEER}",
            "--serve", "1", 'mink-wait-port node0 7000; python3 -c "$PEER"', "--on", "0", """
            python3 -c "$PEER" &
            for boot in 1 2 3; do
                until [ -e connected$boot ]; do sleep 0.1; done
                mink-node crash node1 && mink-node start node1
            done"""), 0)

    def test_many_starts_leak_nothing(self):
        launcher = self.start(*RUN, "--control", "control", "--", "sh", "-c", "echo; sleep 1000")
        launcher.stdout.readline()
        counts = []
        for _ in range(20):
            for action in "crash", "start":
                self.assertEqual(self.control(0, "mink-node", action, "0"), (0, ""))
            counts.append(len(os.listdir(f"/proc/{launcher.pid}/fd")))
        self.assertLessEqual(max(counts), counts[0] + 2, counts)
        self.qemus(launcher, 1)

# SPDX-License-Identifier: GPL-2.0-or-later
"""What helps when a program fails: debuggers, core dumps, captures and the launcher's messages."""

import re
import shlex
import subprocess
from pathlib import Path

from common.case import CHECKOUT, PATIENCE, RUN, Case

CRASH = "static int culprit(int *p) { return *p; }\nint main(void) { return culprit(0); }\n"
LOOPBACK = ("ibv_rc_pingpong -g $MINK_GID -n 10 & mink-wait-port localhost 18515; "
            "{} ibv_rc_pingpong -g $MINK_GID -n 10 localhost && wait $!")
ALLOW = ("--allow-warning", "alloc_cacheable_mr")
EMPTY_REGION = """
from pyverbs import device, mr, pd, pyverbs_error
try:
    mr.MR(pd.PD(device.Context(name="mlx5_0")), 0, 1, address=id(pd) | 8)
except pyverbs_error.PyverbsError:
    print("went on")
"""


class Tools(Case):
    def test_debuggers_follow_a_verbs_program(self):
        for tool, expected in (
                ("gdb -batch -ex 'set breakpoint pending on' -ex 'tbreak ibv_reg_mr' -ex run "
                 "-ex continue --args", r"Temporary breakpoint 1(\.\d)?, .*ibv_reg_mr"),
                ("strace -o /dev/stdout", "RDMA_VERBS_IOCTL"),
                ("valgrind --log-fd=1", "ERROR SUMMARY")):
            with self.subTest(tool):
                output, _ = self.finish(self.start("run", "--on", "0", LOOPBACK.format(tool)), 0)
                self.assertRegex(output, expected)
                self.assertEqual(output.count("10 iters in"), 2)

    def test_tcpdump(self):
        output, _ = self.finish(self.start("run", "--serve", "1", "ping -i 0.1 node0 > /dev/null",
                                           "--on", "0", "tcpdump -n -c 1 -i $MINK_NETDEV icmp"), 0)
        self.assertIn("192.0.2.2 > 192.0.2.1: ICMP echo request", output)

    def test_thousands_of_open_files(self):
        self.finish(self.start(*RUN, "--", "python3", "-c",
                               "import os; [os.dup(0) for _ in range(60000)]"), 0)

    def test_capture_of_a_lone_node(self):
        for stack in "mink", "mlx5":
            with self.subTest(stack):
                self.finish(self.start("run", "--stack", stack, "--pcap", "capture",
                                       "--on", "0", LOOPBACK.format("")), 0)
                output, _ = self.finish(self.start("env", "--", "tshark", "-r", "capture"), 0)
                self.assertEqual(output.count("RC Send First"), 20)
        self.finish(self.start(*RUN, "--pcap", "capture", "--", "true"), 0, "--pcap cannot see")


class Cores(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "crash.c").write_text(CRASH)
        self.finish(self.start("env", "--", "gcc", "-g", "-o", "my crash", "crash.c"), 0)

    def test_printed_line_opens_the_core(self):
        _, errors = self.finish(self.start(*RUN, "--on", "1", "exec './my crash'"), 139,
                                "killed by SIGSEGV")
        line = re.search("This opens it:\n(.*)", errors)[1]
        logs = Path(re.search("console log is (.*)", errors)[1]).parent
        self.assertEqual(Path(shlex.split(line)[-1]).parent, logs)
        (self.folder / "my crash").unlink()
        done = subprocess.run(line, shell=True, cwd=self.folder, input="backtrace\n", text=True,
                              capture_output=True, timeout=PATIENCE)
        self.assertRegex(done.stdout, r"#0 .*culprit \(p=0x0\).*\n#1 .*main")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["crash.c"])

    def test_cores_are_limited(self):
        _, errors = self.finish(self.start(*RUN, "--on", "0", """
            for n in $(seq 18); do './my crash'; done; ulimit -c 0; './my crash'; true"""), 0,
                                "2 more core dumps were not kept")
        self.assertEqual(errors.count("This opens it"), 16)


class Warnings(Case):
    def test_warning_of_the_stock_driver(self):
        run = ["run", "--stack", "mlx5", "--allow-warning", "something else"]
        command = ["--", "python3", "-c", EMPTY_REGION]
        self.finish(self.start(*run, *command), 125, "the kernel reported: WARNING")
        output, errors = self.finish(self.start(*run, *ALLOW, *command), 0)
        self.assertEqual(output, "went on\n")
        self.assertRegex(errors, "(?s)as is allowed.*WARNING.*end trace")

    def test_other_warning_still_fails(self):
        launcher = self.start("run", "--stack", "mlx5", "--modules", self.module("dummy"),
                              *ALLOW, "--", "sh", "-c",
                              'python3 -c "$0"; modprobe dummy', EMPTY_REGION)
        self.assertRegex(self.finish(launcher, 125)[1],
                         "(?s)as is allowed.*the kernel reported: [^\n]*mink_warn_init")


class Messages(Case):
    def test_out_of_memory(self):
        self.finish(self.start(*RUN, "--memory", "256M", "--", "tail", "/dev/zero"), 137,
                    "ran out of memory, so its kernel killed tail: give --memory more than 256M")

    def test_command_that_ignores_sigterm(self):
        self.finish(self.start(*RUN, "--on", "0", "trap '' TERM; mink-barrier x; sleep 1000",
                               "--on", "1", "mink-barrier x; exit 4"), 4,
                    "node0: its command has not ended 5 s after SIGTERM", seconds=120)

    def test_the_bug_that_the_readme_shows(self):
        command, note = re.search(r"(?s)\$ scripts/mink (run --strict.*?)\n\.\.\..*?(note: .*?)\n",
                                  (CHECKOUT / "README.md").read_text()).groups()
        words = shlex.split(command.replace("\\\n", ""))
        self.finish(self.start(*words), 124, note)
        self.finish(self.start(*(word for word in words if "strict" not in word)), 0)

    def test_time_out_names_rdma_waits(self):
        _, errors = self.finish(self.start(
            "run", "--timeout", "8", "--on", "0", "rping -s & ibv_asyncwatch & ibv_rc_pingpong",
            "--on", "1", "mink-node pause node1"), 124, "node1 is paused")
        for line in ("ibv_asyncwatch: waits for a completion event or an asynchronous event",
                     "ibv_rc_pingpong: waits for a TCP connection", "rping -s: waits for"):
            self.assertIn(line, errors)

    def test_long_line_takes_little_memory(self):
        launcher = self.start(*RUN, "--on", "1", "head -c 200M /dev/zero; sleep 1000", errors=None)
        self.assertEqual(launcher.stdout.read(7), b"node1: ")
        for _ in range(198):
            self.assertFalse(any(launcher.stdout.read(1 << 20)))
        status = Path(f"/proc/{launcher.pid}/status").read_text()
        self.assertLess(int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]), 100 << 10)

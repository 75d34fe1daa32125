# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/mink, as docs/launcher.md describes it.

Most tests use the rxe stack, so that a bug in the model does not fail them.
"""

import json
import os
import pty
import re
import select
import shutil
import signal
import socket
from pathlib import Path

from common.case import PATIENCE, RUN, Case
from launcher.base import sandbox

HERE = Path(__file__).resolve().parent
ODD = "a b,c:d=\"e' $f\\n;é\n"


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return None


class Usage(Case):
    def test_mistakes_are_named(self):
        for line, cause in [
            ("run --stak rxe -- true", "unknown option --stak"),
            ("run --stack rex -- true", "unknown stack 'rex'"),
            ("run -n 3 --stack rxe,mink -- true", "2 stacks for 3 nodes"),
            ("run -n 0 -- true", "'0' is not a number from 1"),
            ("run --timeout soon -- true", "'soon' is not a positive number"),
            ("run --env KEY -- true", "'KEY' is not of the form KEY=VALUE"),
            ("run --modules absent -- true", "'absent' is not a directory"),
            ("run --link socket -- true", "exactly two nodes"),
            ("run --link tap --pcap capture -- true", "--link tap has no --pcap"),
            ("run --kernel newest -- true", "'newest' is neither a kernel's build directory"),
            ("run --kernel . -- true", "has no .config"),
            ("run --rdma-core . -- true", "has no build/include/config.h"),
            ("run --memory 4 -- true", "'4' is not a size from 256M"),
            ("run --packages vim,$(x) -- true", "'$(x)' is not the name of a Debian package"),
            ("run --stack rxe --fault drop=1 -- true", "--fault needs a node with the mink"),
            ("run ls", "put -- before the command 'ls'"),
            ("run -n 2 ping -n node0", "put -- before the command 'ping'"),
            ("run ib_write_bw -h", "put -- before the command 'ib_write_bw'"),
            ("run --on 0 ls -l", "unknown option -l"),
            ("run --on 0 ls here", "quote the whole command of --on"),
            ("run --on first ls", "'first' is not a rank"),
            ("run --on 0 ls --on 0 ls", "gives node0 two commands"),
            ("run -n 2 --serve 2 ls", "the last node is node1"),
            ("run -i --on 1 cat", "-i needs a command on node0"),
            ("run --nics 5 -- true", "'5' is not a number from 1 to 4"),
            ("run --share absent:ro -- true", "'absent' is not a directory"),
            ("run --share /usr -- true", "/usr would hide the guests' own"),
            ("run --allow-warning ( -- true", "'(' is not a regular expression"),
            ("run", "no command"),
            ("env --", "no command"),
            ("shell -- ls", "takes no command"),
            ("walk", "invalid choice: 'walk'"),
        ]:
            with self.subTest(line):
                self.assertEqual(self.finish(self.start(*line.split()), 2, cause)[0], "")

    def test_bad_files_are_named(self):
        self.finish(self.start(*RUN, "--pcap", "absent/x", "--", "true"), 125,
                    "cannot write the capture absent/x")
        self.finish(self.start(*RUN, "--modules", ".", "--", "true"), 125, "no .ko file")
        (self.folder / "x.ko").write_text("text")
        self.finish(self.start(*RUN, "--modules", ".", "--", "true"), 125, "not a kernel module")


class Env(Case):
    def test_odd_text_and_status(self):
        (self.folder / ODD).mkdir()
        script = 'printf "%s|" "$PWD" "$KEY" "$1" > "$1"; exit 9'
        self.finish(self.start("env", "--env", f"KEY={ODD}", "--", "sh", "-c", script, "sh", ODD,
                               cwd=self.folder / ODD), 9)
        self.assertEqual((self.folder / ODD / ODD).read_text(), f"{self.folder}/{ODD}|{ODD}|{ODD}|")

    def test_missing_command(self):
        self.finish(self.start("env", "--", "no-such"), 127, "no-such: not found")

    def test_folder_that_would_hide_the_system(self):
        output, _ = self.finish(self.start("env", "--", "sh", "-c", "pwd; ls -d share", cwd="/usr"),
                                0)
        self.assertEqual(output, "/mnt\nshare\n")


class Run(Case):
    def test_odd_text_in_overlapping_runs(self):
        script = r"""
            printf '%s|' "$PWD" "$KEY" "$@"; printf '\377'; echo aside > /dev/stderr
            echo shared > "$1"; sleep 1000 &
            touch "$0"; until [ -e first ] && [ -e second ]; do sleep 0.1; done"""
        cwd = self.folder / ODD
        cwd.mkdir()
        launchers = [self.start(*RUN, "--cpus", "1", "--env", f"KEY={ODD}", "--pcap", ODD + name,
                                "--qmp", f"qmp{ODD}{name}", "--", "sh", "-c",
                                script, name, ODD, "", "--", cwd=cwd)
                     for name in ("first", "second")]
        for launcher in launchers:
            output, _ = self.finish(launcher, 0, "\naside\n")
            self.assertEqual(output, f"{cwd}|{ODD}|{ODD}||--|\udcff")
        self.assertEqual((cwd / ODD).read_text(), "shared\n")
        self.assertGreater((cwd / f"{ODD}first").stat().st_size, 24)

    def test_two_nodes(self):
        shutil.copy(HERE / "two-nodes.sh", self.folder)
        launcher = self.start(*RUN, "-n", "2", "--", "./two-nodes.sh")
        output, _ = self.finish(launcher, 0, "node0 ended without reaching 'never'")
        self.assertEqual(sorted(output.splitlines()),
                         [f"node{rank}: node{rank} is {rank} of 2" for rank in range(2)])

    def test_first_failure_stops_the_rest(self):
        launcher = self.start(*RUN, "-n", "2", "--", "sh", "-c",
                              '[ "$MINK_RANK" = 0 ] && exec sleep 1000; seq 50000; exit 7')
        qemus = self.qemus(launcher, 2)
        output, _ = self.finish(launcher, 7, "node1: the command exited with status 7")
        self.assertEqual(output, "".join(f"node1: {n + 1}\n" for n in range(50000)))
        self.assertFalse(any(map(state, qemus)))

    def test_missing_command(self):
        self.finish(self.start(*RUN, "--", "no-such"), 127, "no-such: command not found")

    def test_time_out_while_nobody_reads(self):
        launcher = self.start(*RUN, "--timeout", "1", "--", "yes")
        qemus = self.qemus(launcher, 1)
        launcher.wait(PATIENCE)
        output, _ = self.finish(launcher, 124, "timed out after 1 s")
        self.assertTrue(output.startswith("y\n"))
        self.assertFalse(any(map(state, qemus)))

    def test_signals_leave_no_process(self):
        for number, status in ((signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)):
            with self.subTest(number):
                launcher = self.start(*RUN, "-n", "2", "--", "sleep", "1000")
                qemus = self.qemus(launcher, 2)
                launcher.send_signal(number)
                self.finish(launcher, status)
                if number == signal.SIGKILL:
                    self.until(lambda: all(state(pid) in (None, "Z") for pid in qemus))
                else:
                    self.assertFalse(any(map(state, qemus)))

    def test_kernel_warning(self):
        launcher = self.start(*RUN, "--modules", self.module("dummy"), "--", "modprobe", "dummy")
        _, errors = self.finish(launcher, 125, "the kernel reported: WARNING:")
        log = Path(re.search("console log is (.*)", errors)[1]).read_text()
        self.assertRegex(log, r"(?s)mink_warn_init.*end trace")

    def test_faults_reach_the_device(self):
        launcher = self.start("run", "--fault", "drop=0.5,seed=2", "--fault", "delay=1ms", "--",
                              "mink-fault")
        self.assertRegex(self.finish(launcher, 0)[0], r"^drop=0.5,seed=2: .*\ndelay=1ms: .*\n$")
        self.finish(self.start("run", "--fault", "drop=5", "--", "true"), 2, "'drop=5'")

    def test_mmio_while_the_memory_map_changes(self):
        """Fails without qemu-model/tcg-mmio.patch."""
        shutil.copy(HERE / "remap.py", self.folder)
        launcher = self.start("run", "--accel", "tcg", "--cpus", "2", "--", "python3", "remap.py")
        self.assertEqual(self.finish(launcher, 0)[0], "1\n")

    def test_string_instructions(self):
        """qemu-model/tcg-speed.patch has its own code for them."""
        shutil.copy(HERE / "strings.c", self.folder)
        self.finish(self.start("env", "--", "sh", "-c",
                               "gcc -O2 -D_GNU_SOURCE -o strings strings.c && ./strings"), 0)
        self.finish(self.start(*RUN, "--accel", "tcg", "--", "./strings"), 0)

    def test_guest_is_told_the_rate_of_the_tsc(self):
        """Linux derives BogoMIPS from that rate. A measured rate would differ slightly."""
        launcher = self.start(*RUN, "--accel", "tcg", "--", "cat", "/proc/cpuinfo")
        guest, host = (float(re.search(r"bogomips\s*: (.*)", cpuinfo)[1]) for cpuinfo in
                       (self.finish(launcher, 0)[0], Path("/proc/cpuinfo").read_text()))
        self.assertAlmostEqual(guest, host, delta=0.025)

    def test_guest_that_never_boots(self):
        launcher = self.start(*RUN, "--modules", self.module("virtio_blk"), "--", "true",
                              env=os.environ | {"MINK_BOOT_TIMEOUT": "10"})
        self.finish(launcher, 125, "node0: did not boot within 10 s")

    def test_qemu_that_dies_or_is_suspended(self):
        for number, cause in ((signal.SIGKILL, "died of signal 9"), (signal.SIGSTOP, "stopped")):
            with self.subTest(number):
                launcher = self.start(*RUN, "--", "sleep", "1000")
                (qemu,) = self.qemus(launcher, 1)
                os.kill(qemu, number)
                self.finish(launcher, 125, cause)
                self.assertIsNone(state(qemu))

    def test_guest_stopped_through_qmp(self):
        launcher = self.start(*RUN, "--qmp", "qmp", "--", "sh", "-c", "echo; exec sleep 1000")
        launcher.stdout.readline()
        with socket.socket(socket.AF_UNIX) as qmp:
            qmp.connect(str(self.folder / "qmp/node0.qmp"))
            for command in ("qmp_capabilities", "stop"):
                qmp.sendall(json.dumps({"execute": command}).encode())
            self.finish(launcher, 125, "QEMU stopped the guest")


class Shell(Case):
    def test_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)

        def exchange(typed, expected):
            os.write(ours, typed)
            seen = b""
            while expected not in seen:
                self.assertTrue(select.select([ours], [], [], PATIENCE)[0], seen)
                seen += os.read(ours, 4096)
            return seen

        # The restarted node's shell starts late. Until then, nothing may use its terminal.
        (self.folder / "sh").write_text('#!/bin/sh\nsleep $((MINK_BOOTS - 1))\nexec /bin/sh "$@"\n')
        (self.folder / "sh").chmod(0o755)
        launcher = self.start("shell", "--stack", "rxe,rxe", "--env",
                              f"PATH={self.folder}:{sandbox.PATH}", stdin=theirs, stdout=theirs)
        exchange(b"", b"root@node0")
        exchange(b"sh -c 'echo $((6 * 7))th; exec sleep 1000'\r", b"42th")
        exchange(b"\x03", b"root@node0")
        exchange(b"mink-node crash 1; mink-node start 1; echo $((6 * 9))th\r", b"54th")
        self.assertIn(b"root@node1",
                      exchange(b"\x1d", b"[node1]") + exchange(b"echo $((7 * 8))th\r", b"56th"))
        os.write(ours, b"exit $((2 + MINK_BOOTS + MINK_RANK))\r")
        self.finish(launcher, 5)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The tools around a run: `make install`, the example, debugging aids, doctor and clean."""

import os
import re
import shutil
import socket
import subprocess

from common.case import MINK, PATIENCE, RUN, Case
from launcher import CHECKOUT


class Workbench(Case):
    def test_installed_copy_runs_the_example(self):
        source, prefix = self.folder / "source", self.folder / "a b's"
        shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".git", "dist"))
        subprocess.run(["make", "install", f"PREFIX={prefix}"], cwd=source, check=True,
                       capture_output=True)
        shutil.rmtree(source)
        shutil.copytree(prefix / "share/mink/examples", self.folder, dirs_exist_ok=True)
        mink = prefix / "bin/mink"
        self.finish(self.start("env", "--", "gcc", "-o", "write", "write.c", "-libverbs",
                               mink=mink), 0)
        launcher = self.start("run", "--trace", "--", "./test-write", mink=mink)
        output, trace = self.finish(launcher, 0)
        self.assertEqual(output.count("ok: "), 5)
        self.assertRegex(trace, "mink_command .*CREATE_QP: LIMIT_EXCEEDED")
        self.assertRegex(trace, "mink_wqe .*RDMA_WRITE of 15 bytes")

    def test_debugger_holds_the_guest(self):
        launcher = self.start(*RUN, "--gdb", "--memory", "0.5g", "--", "grep", "MemTotal",
                              "/proc/meminfo")
        path = next(line for line in launcher.stderr if "target remote" in line).split()[-1]
        with socket.socket(socket.AF_UNIX) as gdb:
            self.until(lambda: not gdb.connect_ex(path))
            gdb.settimeout(PATIENCE)
            gdb.sendall(b"+$p10#d1")
            answer = b""
            while not re.search(rb"\$[0-9a-f]+#", answer):
                answer += gdb.recv(100)
            self.assertIn(b"$f0ff0000", answer, "the CPU has left its reset vector")
            gdb.sendall(b"+$D#44")
            output, _ = self.finish(launcher, 0)
        self.assertAlmostEqual(int(output.split()[1]) >> 10, 470, delta=42)

    def test_missing_kernel_options_are_named(self):
        config = (CHECKOUT / "scripts/kernel-guest.config").read_text()
        (self.folder / ".config").write_text(re.sub("CONFIG_(9P_FS|RDMA_RXE|VFIO)=.", "", config))
        self.finish(self.start(*RUN, "--kernel", ".", "--", "true"), 2,
                    "lacks CONFIG_9P_FS=y CONFIG_RDMA_RXE=m\n")
        (self.folder / ".config").write_text(config)
        self.finish(self.start(*RUN, "--kernel", ".", "--", "true"), 2, "make bzImage modules")

    def test_doctor(self):
        self.assertNotIn("MISSING", self.finish(self.start("doctor"), 0)[0])
        (self.folder / "python3").symlink_to(shutil.which("python3"))
        output, _ = self.finish(self.start("doctor", env={"PATH": self.folder}), 1)
        self.assertIn("MISSING  bwrap: install the package bubblewrap", output)

    def test_clean_takes_only_its_own(self):
        for name in ("qemu/key/binary", "qemu/key.use", "qemu/key.done", "photos/key/cat", "notes",
                     "runs/20000101-000000-x/log", "runs/marathon/time"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).touch()
        self.finish(self.start("clean", env=os.environ | {"MINK_CACHE": str(self.folder)}), 0)
        self.assertEqual({path.name for path in self.folder.rglob("*") if path.is_file()},
                         {"cat", "notes", "time"})

    def test_each_option_completes_and_is_in_both_manuals(self):
        script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=2; _mink "$1" "$3" "$2"; '
                  'echo "${COMPREPLY[@]}"')
        page = (CHECKOUT / "scripts/mink.1").read_text().replace("\\-", "-")
        manual = (CHECKOUT / "docs/launcher.md").read_text()
        for action, least in ("run", 26), ("env", 6):
            options = subprocess.check_output(
                ["bash", "-c", script, CHECKOUT / "scripts/completion.bash", MINK, action, "--"],
                text=True).split()
            self.assertGreaterEqual(len(options), least)
            for option in options:
                self.assertIn(f" {option}", page)
                self.assertIn(f"`{option}", manual)

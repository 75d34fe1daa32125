# SPDX-License-Identifier: GPL-2.0-or-later
"""How guests start: from templates or by booting, and under which accelerator."""

import os
import re
import sys
import time
from pathlib import Path
from unittest import mock

from common.case import Case
from launcher import CHECKOUT
from launcher.base import cache
from launcher.vm import template

# What a guest knows of itself, without what differs between any two boots.
PORTRAIT = r"""
    hostname; pwd; cat /etc/hostname /etc/hosts /proc/cmdline; env | sort; ls
    cat /sys/class/net/*/address /sys/class/infiniband/*/node_guid; ethtool -P $MINK_NETDEV
    ip -brief address; cut -d' ' -f1 /proc/modules | sort; cut -d' ' -f1-3 /proc/mounts
    dmesg --notime | grep -E '^(Linux version|mink|mlx5_core.*firmware|infiniband)' | sort
    ping -q -c 1 -W 30 node$(((MINK_RANK + 1) % MINK_NODES)) > /dev/null; mink-barrier end"""

# The launcher, on a host that seems to have KVM, whose QEMU gets other options in place of KVM's.
BAD_KVM = """
import sys
sys.path.insert(0, {scripts!r})
from launcher.base import host
from launcher.main import main
from launcher.vm.machine import Machine

def hardware(*arguments, usual=Machine.hardware, **named):
    swaps = {{"kvm": {accel!r}, "host": ["max"]}}
    return [new for word in usual(*arguments, **named) for new in swaps.get(word, [word])]

host.kvm_obstacle = lambda: None
Machine.hardware = hardware
sys.exit(main())
"""


class Templates(Case):
    def run_ok(self, *arguments, cause="", **options):
        return self.finish(self.start("run", *arguments, **options), 0, cause)[0]

    def chain(self, *options):
        """The folders of the templates that a node starts from, once it has made any that lack."""
        self.run_ok(*options, "--", "true")
        launcher = self.start("run", *options, "--", "sh", "-c", "echo; exec sleep 1000")
        launcher.stdout.readline()
        (qemu,) = self.qemus(launcher, 1)
        files = re.search(r"files=([^\0]*)", Path(f"/proc/{qemu}/cmdline").read_text())
        folders = [Path(name).resolve().parent for name in files[1].split(":")]
        launcher.terminate()
        launcher.wait()
        self.assertEqual(len(folders), 3)
        return folders

    def test_warm_guests_are_like_cold_ones(self):
        options = ("--stack", "mink,mlx5,rxe", "--cpus", "1")
        self.run_ok(*options, "--", "true", cwd="/usr")
        (self.folder / "here").touch()
        warm, cold = (sorted(self.run_ok(*options, *more, "--", "sh", "-ec", PORTRAIT).splitlines())
                      for more in ([], ["--cold"]))
        self.assertEqual(warm, cold)
        for line in ("node0: mink 0000:01:00.0", "node1: mlx5_core", "node2: Linux version",
                     *(f"node{n}: Permanent address: 52:54:00:6d:6b:0{n + 1}" for n in range(3))):
            self.assertIn(line, "\n".join(warm))

    def test_each_guest_has_its_own_randomness_and_the_time(self):
        script = "date +%s.%N; od -An -N16 -x /dev/urandom; cat /proc/sys/kernel/random/boot_id"
        secrets = []
        for _ in range(3):
            began = time.time()
            lines = sorted(self.run_ok("-n", "2", "--", "sh", "-ec", script).splitlines())
            for value in (line.partition(": ")[2] for line in lines):
                if "." in value:
                    self.assertTrue(began < float(value) < time.time(), value)
                else:
                    secrets.append(value)
        self.assertEqual(len(set(secrets)), 12, secrets)

    def test_console_log_has_the_boot(self):
        self.chain()
        _, errors = self.finish(self.start("run", "--", "false"), 1)
        self.assertIn("mink 0000:01:00.0", Path(re.search("log is (.*)", errors)[1]).read_text())

    def test_options_that_act_during_the_boot(self):
        self.chain()
        self.run_ok("--trace", "--", "true", cause="INIT_HCA: OK")
        for _ in range(2):
            self.finish(self.start("run", "--device-property", "fault=fail-command=INIT_HCA", "--",
                                   "true"), 125, "mink failed to probe")

    def test_damaged_templates_are_made_again(self):
        def flip(path):
            status = path.stat()
            with path.open("r+b") as file:
                first = file.read(1)
                file.seek(0)
                file.write(bytes([first[0] ^ 1]))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

        folder = self.chain()[-1]
        for name, damage in [("ram", flip), ("devices", lambda path: os.truncate(path, 100)),
                             ("disk", Path.unlink), ("checksums", flip)]:
            with self.subTest(name):
                (folder / "mark").touch()
                damage(folder / name)
                self.run_ok("--", "ibv_devinfo")
                self.assertFalse((folder / "mark").exists())

    def test_template_that_does_not_load_is_made_again(self):
        options = ("--stack", "rxe", "--memory", "300M")
        folder = self.chain(*options)[-1]
        os.truncate(folder / "devices", 100)
        template.seal(folder)
        self.run_ok(*options, "--", "true", cause="node0 did not resume")
        self.assertNotIn(folder, self.chain(*options))

    def test_templates_are_bounded_by_their_size(self):
        self.enterContext(mock.patch.dict(os.environ, MINK_CACHE=str(self.folder)))
        for number in range(6):
            if not (child := os.fork()):
                with cache.draft("kind", f"key{number}", most_bytes=3500) as folder:
                    (folder / "file").write_bytes(bytes(1000))
                cache.find("kind", "key0")
                os._exit(0)
            self.assertEqual(os.waitpid(child, 0)[1], 0)
            time.sleep(0.02)
        self.assertEqual({path.stem for path in (self.folder / "kind").iterdir()},
                         {"key0", "key4", "key5"})


class Kvm(Case):
    def start_with(self, accel, *arguments, **options):
        script = BAD_KVM.format(scripts=str(CHECKOUT / "scripts"), accel=accel)
        return self.start("-c", script, "run", *arguments, "--", "echo", "up", mink=sys.executable,
                          **options)

    def test_kvm_that_does_not_start(self):
        accel = ["kvm,device=/dev/null"]
        output, errors = self.finish(self.start_with(accel), 0, "booting again under TCG")
        self.assertEqual(output, "up\n")
        self.assertRegex(errors, r"(?s)KVM does not work here.*failed to initialize kvm")
        self.finish(self.start_with(accel, "--accel", "kvm"), 125, "failed to initialize kvm")

    def test_kvm_whose_guest_hangs(self):
        self.finish(self.start("run", "--accel", "tcg", "--", "true"), 0)
        launcher = self.start_with(["tcg", "-S"], env=os.environ | {"MINK_BOOT_TIMEOUT": "16"})
        output, _ = self.finish(launcher, 0, "not work here: node0: did not boot within 4 s")
        self.assertEqual(output, "up\n")

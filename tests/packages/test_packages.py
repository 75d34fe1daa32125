# SPDX-License-Identifier: GPL-2.0-or-later
"""The steps of docs/deploying.md, in guests that run systemd and udev under plain QEMU."""

import os
import shutil
import subprocess
from pathlib import Path

from common.case import Case
from launcher import CHECKOUT
from launcher.software import disks, layer, qemu, root

HERE = Path(__file__).parent
PACKAGES = ("dkms", "systemd-sysv")
GUEST_SECONDS = 2400


class Plain(Case):
    def setUp(self):
        super().setUp()
        self.debian = layer.get(root.get(), PACKAGES, latest_kernel=False)
        self.finish(self.start("env", "--packages", ",".join(PACKAGES), "--env", "TMPDIR=/tmp",
                               "--", "mkinitramfs", "-o", "initrd.img", self.debian.release), 0)
        shutil.copytree(HERE / "plain", self.folder, dirs_exist_ok=True)

    def guest(self, name, script, cpus, netdev):
        """The command for a guest that runs a script at each boot, and logs to NAME.log."""
        base = root.get()
        shutil.copy(base.blank_image, self.folder / f"{name}.qcow2")
        return [
            *qemu.get(base).command, "-nodefaults", "-display", "none",
            "-machine", "q35", "-accel", "tcg", "-cpu", qemu.TCG_CPU, "-smp", str(cpus),
            "-m", "2G", "-serial", f"file:{name}.log", "-action", "panic=exit-failure",
            "-kernel", self.debian.tree / f"boot/vmlinuz-{self.debian.release}",
            "-initrd", "initrd.img", "-append",
            "console=ttyS0 quiet root=/dev/vda rw mitigations=off net.ifnames=0 "
            "systemd.default_standard_output=kmsg+console systemd.mount-extra=share:/mnt:9p "
            f'systemd.run="/bin/sh -ex /mnt/{script}" systemd.run_success_action=poweroff '
            "systemd.run_failure_action=poweroff systemd.default_timeout_start_sec=infinity",
            *qemu.disk_arguments(disks.get(base, self.debian), f"{name}.qcow2"),
            "-device", "virtio-blk,drive=disk",
            "-virtfs", "local,path=.,mount_tag=share,security_model=none",
            "-device", "pcie-root-port,id=rp,chassis=1", "-netdev", f"{netdev},id=net",
            "-device", f"mink,bus=rp,netdev=net,mac=52:54:00:00:00:0{name}"]

    def expect_success(self, name, *commands):
        guests = [self.enterContext(subprocess.Popen(
            command, cwd=self.folder, env=os.environ | {"TMPDIR": str(self.folder)},
            stdin=subprocess.DEVNULL)) for command in commands]
        try:
            for guest in guests:
                guest.wait(GUEST_SECONDS)
        finally:
            for guest in guests:
                guest.terminate()
        logs = "".join(log.read_text(errors="replace") for log in self.folder.glob("*.log"))
        self.assertTrue((self.folder / name).exists(), logs[-8000:])
        self.assertNotRegex(logs, r"\] (WARNING|BUG):")

    def test_packages_take_over_and_hand_back(self):
        source = self.folder / "source"
        shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".git", "dist"))
        built = subprocess.run(["make", "deb"], cwd=source, capture_output=True, text=True)
        self.assertEqual(built.returncode, 0, built.stdout + built.stderr)
        (source / "dist").rename(self.folder / "dist")
        nowhere = "dgram,local.type=unix,local.path=link,remote.type=unix,remote.path=absent"
        self.expect_success("restored", self.guest(1, "packages.sh", 2, nowhere))

    def test_vxlan_between_two_network_namespaces(self):
        hosts = []
        for number in 1, 2:
            hosts += [*self.guest(number, f"pingpong.sh {number}", 1,
                                  "tap,ifname=tap0,script=no,downscript=no"), "--"]
        self.expect_success("exchanged", ["unshare", "--net", "--mount", "--pid", "--kill-child",
                                          *["--map-root-user"] * bool(os.geteuid()),
                                          "bash", "two-hosts.sh", *hosts])

# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests that run systemd and udev without the launcher, and the manual's recipes for them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from common.case import Case
from launcher import CHECKOUT
from launcher.base.options import Software
from launcher.software import disks, layer, qemu, system

PACKAGES = ("dkms", "systemd-sysv")
GUEST_SECONDS = 2400


def code_blocks(page, heading):
    section = (CHECKOUT / f"docs/{page}.md").read_text().split(f"\n## {heading}\n")[1]
    return re.findall(r"^```\w+\n(.*?)^```", section.partition("\n## ")[0], re.M | re.S)


def mac(number):
    return f"52:54:00:00:00:0{number}"


def kernel_arguments(script):
    """The guest runs the script at each boot, and then turns itself off."""
    return ("console=ttyS0 quiet root=/dev/vda rw mitigations=off net.ifnames=0 "
            "systemd.default_standard_output=kmsg+console systemd.mount-extra=share:/mnt:9p "
            f'systemd.run="/bin/sh -ex /mnt/{script}" systemd.run_success_action=poweroff '
            "systemd.run_failure_action=poweroff systemd.default_timeout_start_sec=infinity")


class Plain(Case):
    """Guest N has the disk N.qcow2, and logs to N.log."""

    def setUp(self):
        super().setUp()
        self.system = system.get(Software())
        debian = layer.get(self.system.base, PACKAGES, latest_kernel=False)
        self.kernel = debian.tree / f"boot/vmlinuz-{debian.release}"
        self.disks = disks.get(self.system.base, debian, qemu.get(self.system.base))
        self.finish(self.start("env", "--packages", ",".join(PACKAGES), "--env", "TMPDIR=/tmp",
                               "--", "mkinitramfs", "-o", "initrd.img", debian.release), 0)
        shutil.copytree(Path(__file__).with_name("plain"), self.folder, dirs_exist_ok=True)
        for number in 1, 2, 3:
            shutil.copy(self.system.base.blank_image, self.folder / f"{number}.qcow2")

    def _machine(self, number, script, cpus):
        return [
            "-nodefaults", "-display", "none", "-machine", "q35", "-accel", "tcg",
            "-cpu", qemu.TCG_CPU, "-smp", str(cpus), "-m", "2G", "-serial", f"file:{number}.log",
            "-action", "panic=exit-failure", "-kernel", self.kernel, "-initrd", "initrd.img",
            "-append", kernel_arguments(script),
            *qemu.disk_arguments(self.disks, f"{number}.qcow2"), "-device", "virtio-blk,drive=disk",
            "-virtfs", "local,path=.,mount_tag=share,security_model=none",
            "-device", "pcie-root-port,id=rp,chassis=1"]

    def built_in(self, number, script, netdev, cpus=1):
        return [*qemu.get(self.system.base).command, *self._machine(number, script, cpus),
                "-netdev", f"{netdev},id=net",
                "-device", f"mink,bus=rp,netdev=net,mac={mac(number)}"]

    def served(self, number, script, path):
        """The command for Debian's QEMU, as a client of the server at that path."""
        device = {"driver": "vfio-user-pci", "bus": "rp", "socket": {"type": "unix", "path": path}}
        return [*qemu.stock(self.system).command, *self._machine(number, script, 1),
                "-machine", "memory-backend=ram",
                "-object", "memory-backend-memfd,id=ram,size=2G,share=on",
                "-device", json.dumps(device)]

    def expect_success(self, name, command):
        """The guests must leave a file of that name."""
        with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL,
                              env=os.environ | {"TMPDIR": str(self.folder)}) as process:
            try:
                process.wait(GUEST_SECONDS)
            finally:
                process.kill()
        logs = "".join(log.read_text(errors="replace") for log in self.folder.glob("*.log"))
        self.assertTrue((self.folder / name).exists(), logs[-8000:])
        self.assertNotRegex(logs, r"\] (WARNING|BUG):")

# SPDX-License-Identifier: GPL-2.0-or-later
"""What the launcher says on hosts that lack something. The hosts are mocks of their files."""

import os
import shutil
import subprocess
from unittest import mock

from common.case import Case
from launcher import CHECKOUT
from launcher.software import requirements


class Hosts(Case):
    def remedies(self, release, files=(), programs=True, namespaces=True):
        for name, content in {"os-release": release, **dict(files)}.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(content)
        with (mock.patch.multiple(requirements, OS_RELEASE=self.folder / "os-release",
                                  KEYRINGS=self.folder / "keys", SYSCTLS=self.folder,
                                  _can_stack_layers=lambda: namespaces),
              mock.patch("os.geteuid", return_value=1000),
              mock.patch("shutil.which", return_value=programs)):
            return "\n".join(check.remedy for check in requirements.checks() if not check.met)

    def test_ubuntu_24_04_restricts_namespaces(self):
        self.assertIn("AppArmor restricts user namespaces: as root, run `sysctl -w "
                      "kernel.apparmor_restrict_unprivileged_userns=0`",
                      self.remedies("ID=ubuntu\nID_LIKE=debian", namespaces=False,
                                    files={"kernel/apparmor_restrict_unprivileged_userns": "1\n"}))

    def test_ubuntu_22_04_has_old_keys(self):
        self.assertRegex(self.remedies("ID=ubuntu\nID_LIKE=debian",
                                       files={"keys/debian-archive-bullseye-stable.gpg": ""}),
                         "keyring is too old: download .* `dpkg -i`")

    def test_each_distribution_gets_its_own_command(self):
        for release, expected in [("ID=debian", "`apt-get install uidmap`"),
                                  ('ID="rocky"\nID_LIKE="fedora"', "`dnf install shadow-utils`"),
                                  ("ID=arch", "`pacman -S bubblewrap`"),
                                  ("ID=nixos", "the package that Debian calls bubblewrap")]:
            with self.subTest(release):
                remedies = self.remedies(release, programs=False)
                self.assertIn(expected, remedies)
                self.assertEqual("apt-get" in remedies, release == "ID=debian")

    def path_with(self, *programs):
        (self.folder / "bin").mkdir()
        for name in programs:
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        (self.folder / "bin/python3").symlink_to(os.readlink("/proc/self/exe"))
        return {"PATH": self.folder / "bin", "MINK_CACHE": self.folder / "cache"}

    def test_first_build_checks_the_host(self):
        _, errors = self.finish(self.start("build", env=self.path_with()), 125, "this host lacks")
        self.assertRegex(errors, r"(?s)\n    mmdebstrap: install.*\n    bwrap: install")

    def test_installing_is_not_taken_for_success(self):
        env = self.path_with("id", "ls", "env", "dirname", "sed")
        for name in "apt-get", "sudo":
            (self.folder / "bin" / name).symlink_to(shutil.which("true"))
        done = subprocess.run([CHECKOUT / "scripts/prepare-host"], env=env, capture_output=True,
                              text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("mink: this host lacks bwrap: install", done.stderr)

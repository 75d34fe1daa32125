# SPDX-License-Identifier: GPL-2.0-or-later
"""The Debian packages, in a guest that runs systemd and udev."""

import shutil
import subprocess

from launcher import CHECKOUT
from plain_guests import Plain, code_blocks


class Packages(Plain):
    def test_packages_take_over_and_hand_back(self):
        source = self.folder / "source"
        shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".git", "dist"))
        built = subprocess.run(["make", "deb"], cwd=source, capture_output=True, text=True)
        self.assertEqual(built.returncode, 0, built.stdout + built.stderr)
        (source / "dist").rename(self.folder / "dist")
        (self.folder / "service.sh").write_text(code_blocks("vfio-user", "As a service")[0])
        nowhere = "dgram,local.type=unix,local.path=link,remote.type=unix,remote.path=absent"
        self.expect_success("restored", self.built_in(1, "packages.sh", nowhere, cpus=2))

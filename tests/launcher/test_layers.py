# SPDX-License-Identifier: GPL-2.0-or-later
"""--packages. These tests need Debian's mirror."""

from common.case import RUN, Case
from launcher.base import cache

# busybox replaces busybox-static, and nullmailer has files that do not belong to root.
PACKAGES = ("--packages", "busybox,nullmailer")
LOOK = ("dpkg --audit; dpkg-query --show --showformat='${Status}\n' nullmailer; "
        "cd /usr/share/doc; echo busybox*")
INSTALLED = "install ok installed\nbusybox\n"


class Layers(Case):
    def test_packages_are_added_for_guests_and_builds(self):
        script = f"{LOOK}; stat -c '%U %a' /usr/sbin/nullmailer-queue /tmp; dpkg -V nullmailer"
        output, _ = self.finish(self.start(*RUN, *PACKAGES, "--", "sh", "-ec", script), 0)
        self.assertEqual(output, f"{INSTALLED}mail 4755\nroot 1777\n")
        self.assertEqual(self.finish(self.start("env", *PACKAGES, "--", "sh", "-ec", LOOK), 0)[0],
                         INSTALLED)
        self.finish(self.start(*RUN, "--", "test", "!", "-e", "/usr/sbin/nullmailer-queue"), 0)

    def test_unknown_names_are_refused_and_leave_nothing(self):
        before = set(cache.home().glob("layer/*/"))
        self.finish(self.start(*RUN, "--packages", "tree,no-such,tre.,vim-", "--", "true"), 2,
                    "has no package called no-such or tre. or vim-\n")
        self.assertEqual(set(cache.home().glob("layer/*/")), before)

# SPDX-License-Identifier: GPL-2.0-or-later
"""--systemd."""

import os

from common.case import Case

RUN = ("run", "--systemd", "--kernel", os.environ.get("MINK_KERNEL", "lts"))
HEALTHY = """set -ex
    test "$(cat /proc/1/comm)" = systemd
    systemctl is-system-running || { systemctl --failed; exit 1; }
    busctl status org.freedesktop.systemd1
    udevadm info /sys/class/net/$MINK_NETDEV | grep ID_NET_
    ibv_devinfo -d $MINK_DEV | grep PORT_ACTIVE"""


class Systemd(Case):
    def test_server_that_crashes(self):
        """rping is a service here, and the node's name, addresses and identity outlast a crash."""
        ping = "mink-wait-port node0 7174; rping -c -C 1 -a node0"
        self.finish(self.start(*RUN, "--stack", "mink,mlx5", "--serve", "0", f"""{HEALTHY}
            cat /etc/machine-id >> ids; cat /proc/sys/kernel/random/boot_id >> boots
            systemd-run rping -s -P""", "--on", "1", f"""{HEALTHY}
            {ping}; mink-node crash node0; mink-node start node0; {ping}
            cat /etc/machine-id >> ids"""), 0)
        first, second, other = (self.folder / "ids").read_text().split()
        self.assertEqual(first, second)
        self.assertNotEqual(first, other)
        self.assertEqual(len(set((self.folder / "boots").read_text().split())), 2)

    def test_statuses_cores_and_the_drivers_return(self):
        self.finish(self.start(*RUN, "--stack", "mink,mlx5", "--on", "0", f"""{HEALTHY}
            rmmod mink; mink-port-up; udevadm settle; {HEALTHY}; kill -SEGV $$"""), 139,
                    "This opens it")

    def test_time_out_leaves_idle_services_out(self):
        _, errors = self.finish(self.start(*RUN, "--stack", "mink,mlx5", "--timeout", "5",
                                           "--on", "0", "exec sleep 1000"), 124)
        self.assertRegex(errors, r"node0 has these processes left:\n +\d+ sleep 1000: sleeps\n"
                                 "mink: node1 has no process left")

# SPDX-License-Identifier: GPL-2.0-or-later
"""mink check-card. A guest plays the host that has a card, and finds all that it needs built."""

import shlex

from common.case import CHECKOUT, MINK, Case
from launcher.base import cache

CHECK = shlex.join([str(MINK), "check-card"])
# mlx5_ib makes a CQ of its own at the first registration, so only contexts are compared.
SETTINGS = ("ip address; ip maddress; sysctl vm.nr_hugepages; rdma resource show ctx; "
            "cat /sys/class/infiniband/*/ports/1/hw_counters/lifespan")
SECONDS = 3000


class CheckCard(Case):
    def on_host(self, stack, script, status, *options):
        return self.finish(self.start(
            "run", "--stack", stack, "--packages", "bubblewrap", "--share", f"{CHECKOUT}:ro",
            "--share", cache.home(), "--env", f"MINK_CACHE={cache.home()}", *options,
            "--on", "0", script), status, seconds=SECONDS)

    def test_the_model_agrees_with_itself_and_nothing_is_disturbed(self):
        sent = "ethtool -S $MINK_NETDEV | grep ' tx_packets_phy:\\| tx_packets:'"
        output, _ = self.on_host(
            "mlx5", f"set -e; ({SETTINGS}) > before; {sent} > sent; {CHECK}; ({SETTINGS}) > after; "
                    f"{sent} >> sent", 0)
        print("#", output.splitlines()[-1])
        self.assertRegex(output, r"\n[2-9]\d\d agree with the model, 0 differ, \d\d? not run\n$")
        self.assertIn("its multicast packets leave the port", output)
        self.assertEqual(*((self.folder / name).read_text() for name in ("before", "after")))
        # Only the kernel's own frames have left the port.
        host, port, later_host, later_port = (
            int(line.split()[1]) for line in (self.folder / "sent").read_text().splitlines())
        self.assertLessEqual(later_port - port, later_host - host)

    def test_another_device_differs(self):
        output, _ = self.on_host("rxe", f"{CHECK} $MINK_DEV --only srq --only cq", 1)
        self.assertRegex(output, r"\ndiffers  srq: \S+\n +\S")
        self.assertRegex(output, r"\n[1-9]\d* agree with the model, [1-9]\d* differ")

    def test_a_device_that_cannot_be_checked_is_explained(self):
        output, errors = self.on_host(
            "mlx5", f"check() {{ {CHECK} \"$@\"; echo $?; }}; check mlx5_9; check --only port; "
                    "ip address flush $MINK_NETDEV; check; ip link set $MINK_NETDEV down; check; "
                    "rmmod mlx5_ib; check", 0)
        self.assertEqual(output.split(), ["2", "2", "125", "125", "125"])
        self.assertRegex(errors, "(?s)but only mlx5_0.*--only takes.*give its network interface an "
                                 "address.*is down.*has no RDMA device")

# SPDX-License-Identifier: GPL-2.0-or-later
"""Checked data through one of QEMU's own network backends, in place of the launcher's link."""

from .lib import guests, selftest, tap


def nothing_lost(nodes):
    stats = [node.stats() for node in nodes]
    tap.expect_equal([each["retransmitted_packets"] for each in stats], [0, 0], "retransmitted")


with tap.suite(), guests.boot("mink", "mlx5", options=["--link", "socket"]) as nodes:
    selftest.run(nodes, "data -v rc_ipv4 -v send -v write -v read")
    tap.test("no frame was lost", nothing_lost, nodes)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The GID table on both stacks, and traffic on each of its entries."""

from .lib import guests, tap, tools


def table(node):
    rows = node.run("cd /sys/class/infiniband/$MINK_DEV/ports/1; echo $MINK_GID; "
                    "for i in 0 1 2 3 4 5; do echo $(cat gid_attrs/types/$i gids/$i); done")
    host = f"{node.rank + 1:02x}"
    addresses = (f"fe80:0000:0000:0000:5054:00ff:fe6d:6b{host}",
                 f"0000:0000:0000:0000:0000:ffff:c000:02{host}",
                 f"2001:0db8:0000:0000:0000:0000:0000:00{host}")
    tap.expect_equal(rows.splitlines(),
                     ["3", *(f"{kind} {address}" for address in addresses
                             for kind in ("IB/RoCE v1", "RoCE v2"))], "MINK_GID and the table")


def pingpong(client, server, index):
    """The second -g overrides the one for MINK_GID."""
    tools.pingpong(client, server, "rc", 5000, 5, f"-g {index}")


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    for node in nodes:
        tap.test(f"{node.stack}: the IPv4 RoCEv2 GID is at index 3", table, node)
    for index in range(4):
        tap.test(f"index {index} carries traffic", pingpong, *nodes, index)

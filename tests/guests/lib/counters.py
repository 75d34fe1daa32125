# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading a node's counters by each of the ways that a monitor has."""

import json

from . import tools

DEVICE = "/sys/class/infiniband/$MINK_DEV"


def sysfs(node):
    """The port's `counters` and `hw_counters`. This fails if any of the files cannot be read."""
    return tools.numbers(node.run(f"cd {DEVICE}/ports/1/hw_counters; echo 0 > lifespan; grep . *; "
                                  "cd ../counters; grep . *"))


def ethtool(node):
    return tools.numbers(node.run("ethtool -S $MINK_NETDEV"))


def rdma(node):
    (link,) = json.loads(node.run("rdma -j statistic show link $MINK_DEV/1"))
    return {name: value for name, value in link.items() if name not in ("ifname", "port")}


def everything(node):
    return sysfs(node) | ethtool(node) | rdma(node)

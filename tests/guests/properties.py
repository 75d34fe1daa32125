# SPDX-License-Identifier: GPL-2.0-or-later
"""The device's properties, tried by plugging in one device after another."""

import re

from .lib import guests, selftest, tap

# Speed and lanes of the link, and the width and name that InfiniBand has for them.
LINKS = (
    (10, 1, 1, "FDR10"), (25, 1, 1, "EDR"), (40, 4, 4, "FDR10"), (50, 1, 1, "HDR"),
    (50, 2, 2, "EDR"), (100, 1, 1, "NDR"), (100, 2, 2, "HDR"), (100, 4, 4, "EDR"),
    (200, 2, 2, "NDR"), (200, 4, 4, "HDR"), (400, 4, 4, "NDR"), (400, 8, 8, "HDR"),
)


def unplug(node):
    """Cut the slot's power, since Linux waits five seconds after its attention button."""
    monitor = node.monitor
    node.run("echo 0 > /sys/bus/pci/slots/0/power")
    monitor.await_event("DEVICE_DELETED")


def plug(node, **properties):
    node.monitor.execute("device_add", driver="mink", id="nic", bus="root-port", netdev="link",
                         mac=node.mac, **properties)
    node.run("mink-port-up")


def link(node, speed, lanes, width, name):
    unplug(node)
    plug(node, speed=speed, lanes=lanes)
    # Lanes of 10 Gb/s have two names in InfiniBand. mlx5_ib reports QDR, and the RDMA core FDR10.
    if node.stack == "mlx5" and name == "FDR10":
        name = "QDR"
    output = node.run("ethtool $MINK_NETDEV; cat /sys/class/infiniband/$MINK_DEV/ports/1/rate; "
                      "ibv_devinfo -v")
    lines = [rf"Speed: {speed}000Mb/s", rf"\n{speed} Gb/sec \({width}X {name}\)",
             rf"active_width:\s+{width}X", rf"active_speed:\s+{speed // lanes}\.0 Gbps"]
    if node.stack == "mink":
        lines.append(rf"Lanes: {lanes}\n")
    for line in lines:
        tap.expect(re.search(line, output), f"no '{line}' in:\n{output}")


def impossible_link(node):
    unplug(node)
    try:
        plug(node, speed=100, lanes=3)
    except tap.Failed as refusal:
        plug(node)
        tap.expect(all(str(speed) in str(refusal) for speed, *_ in LINKS), str(refusal))
    else:
        raise tap.Failed("100 Gb/s on 3 lanes was accepted")


def blueflame(node):
    unplug(node)
    plug(node, blueflame=True)


def without_roce_v1(node):
    unplug(node)
    plug(node, **{"roce-v1": False})
    output = node.run("mink-port-up; cd /sys/class/infiniband/$MINK_DEV/ports/1; "
                      "grep -s . gid_attrs/types/* || :")
    tap.expect(output.endswith("MINK_GID=1\n" + "".join(f"gid_attrs/types/{index}:RoCE v2\n"
                                                        for index in range(3))), output)
    selftest.require([node], "data -r one.write.padded")


def judge(node):
    for speed, lanes, *rest in LINKS:
        tap.test(f"{node.stack}: {speed} Gb/s on {lanes} lanes", link, node, speed, lanes, *rest)
    tap.test(f"{node.stack}: an impossible link is refused", impossible_link, node)
    tap.test(f"{node.stack}: without RoCEv1 the IPv4 GID is at index 1", without_roce_v1, node)
    tap.test(f"{node.stack}: a device with BlueFlame comes up", blueflame, node)
    for command in ("domain", "data -T wqe_counter_wrap"):
        selftest.run([node], command, f"{node.stack} with BlueFlame")


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    tap.at_once(judge, nodes)

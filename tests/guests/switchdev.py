# SPDX-License-Identifier: GPL-2.0-or-later
"""The stock stack's switchdev mode: representors, under a Linux bridge and under Open vSwitch."""

import contextlib

from .lib import guests, tap, tools, vfs

DEVLINK = f"pci/{guests.PCI}"
OVS_CTL = "/usr/share/openvswitch/scripts/ovs-ctl"
OPTIONS = ["--packages", "openvswitch-switch"]


def representors(node):
    """By the number of each one's VF."""
    names = dict(line.split()[::-1] for line in node.run(
        f"cd {vfs.PF}/net; for each in *; do echo $each $(cat $each/phys_port_name); done"
    ).splitlines())
    tap.expect_equal(sorted(names), ["p0", "pf0vf0", "pf0vf1"], "the ports")
    return [names["pf0vf0"], names["pf0vf1"]]


def carries_all(first, second, peer):
    for client, server in (first, second), (first, peer), (peer, second):
        guests.await_condition(lambda: tools.reaches(client, server), f"{client} to reach {server}")
        tools.rping(client, server, server.ipv4)


def frames(node, netdev):
    return {"seen": int(node.run(f"cat /sys/class/net/{netdev}/statistics/rx_packets")),
            "by the CPU": tools.numbers(node.run(f"ethtool -S {netdev}"))["rx_packets"]}


def alone(node, first, second):
    """Without a switch, a VF reaches only its representor."""
    own = representors(node)[0]
    tap.expect(not tools.reaches(first, second), "VFs reach each other")
    node.run(f"ip address add 192.0.2.99/32 dev {own}; ip route add {first.ipv4} dev {own}")
    try:
        first.run("ping -c 2 -i 0.3 192.0.2.99")
        node.run(f"ip link set {own} down")
        first.await_true("grep -qx 0 /sys/class/net/$MINK_NETDEV/carrier")
    finally:
        node.run(f"ip link set {own} up; ip address flush {own}")
        first.await_gid()


def bridge(node, first, second, peer):
    ports = representors(node)
    node.run(f"ip link add br0 up type bridge; for each in $MINK_NETDEV {' '.join(ports)}; do "
             "ip link set $each master br0; done")
    try:
        carries_all(first, second, peer)
        node.await_true(f"bridge fdb show br br0 | grep {first.mac} | grep -q offload")
        with tools.rise(lambda: frames(node, ports[0])) as rise:
            tools.perftest(first, peer, "write_bw", 4096, 1000)
        tap.expect(rise["by the CPU"] < 100, f"the FDB has not taken the traffic over: {rise}")
    finally:
        node.run("ip link delete br0")


def open_vswitch(node, first, second, peer):
    ports = representors(node)
    node.run(f"{OVS_CTL} start --system-id=random; ovs-vsctl add-br br1; "
             f"for each in $MINK_NETDEV {' '.join(ports)}; do ovs-vsctl add-port br1 $each; done")
    try:
        carries_all(first, second, peer)
        node.run(f"ovs-ofctl add-flow br1 priority=9,ip,nw_dst={second.ipv4},actions=drop")
        guests.await_condition(lambda: not tools.reaches(first, second), "the flow to take effect")
        tap.expect(tools.reaches(first, peer), "the flow has dropped more than it should")
    finally:
        node.run(f"ovs-vsctl del-br br1; {OVS_CTL} stop")


def no_errors(node):
    tap.expect_equal(node.stats()["guest_errors"], 0, "guest errors")


def migrates(node, first, second, peer):
    node.run(f"ip link add br0 up type bridge; for each in $(ls {vfs.PF}/net); do "
             "ip link set $each master br0; done")
    try:
        carries_all(first, second, peer)
        node.act("migrate")
        carries_all(first, second, peer)
    finally:
        node.run("ip link delete br0")


@contextlib.contextmanager
def switchdev(node):
    with vfs.in_namespaces(node, 2) as pair:
        node.run(f"devlink dev eswitch set {DEVLINK} mode switchdev")
        node.run(f"ip address flush $MINK_NETDEV; for each in $(ls {vfs.PF}/net); do "
                 "ip link set $each mtu 4200 up; done")
        for vf in pair:
            vf.await_gid()
        yield pair


def back_to_legacy(node, peer):
    node.run(f"devlink dev eswitch set {DEVLINK} mode legacy; mink-port-up")
    with vfs.in_namespaces(node, 2) as pair:
        carries_all(*pair, peer)
    tools.rping(node, peer, peer.ipv4)


with tap.suite(), guests.boot("mlx5", "mink", options=OPTIONS) as (node, peer):
    with switchdev(node) as pair:
        tap.test("each VF has a representor", alone, node, *pair)
        tap.test("a Linux bridge", bridge, node, *pair, peer)
        tap.test("Open vSwitch", open_vswitch, node, *pair, peer)
        tap.test("no command is refused", no_errors, node)
        tap.test("an offloaded bridge migrates", migrates, node, *pair, peer)
    tap.test("back to legacy mode", back_to_legacy, node, peer)

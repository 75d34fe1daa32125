# SPDX-License-Identifier: GPL-2.0-or-later
"""Nodes with several NICs."""

from .lib import guests, tap, tools

NICS = 4


def word(variable, nic):
    return f"$(echo ${variable} | cut -d' ' -f{nic + 1})"


def name(node, nic):
    return f"node{node.rank}" + f"-nic{nic}" * (nic > 0)


def pingpong(client, server, nic):
    command = f"ibv_rc_pingpong -d {word('MINK_DEVS', nic)} -g $MINK_GID -n 10 -c"
    guests.client_and_server(client, f"{command} {name(server, nic)}", server, command,
                             tools.EXCHANGE_PORT)


def reachable(client, server):
    """The NICs on which the server answers."""
    return [nic for nic in range(NICS)
            if not client.start(f"ping -c 1 -W 3 {name(server, nic)}").finish()[0]]


def variables(node):
    devices, netdevs, first = (
        line.split(" ") for line in
        node.run('echo "$MINK_DEVS"; echo "$MINK_NETDEVS"; echo $MINK_DEV $MINK_NETDEV')
        .splitlines())
    tap.expect_equal((len(set(devices)), len(set(netdevs))), (NICS, NICS), "devices")
    tap.expect_equal([devices[0], netdevs[0]], first, "the first NIC")
    tap.expect_equal(node.run("cd /sys/class/infiniband; for each in $MINK_DEVS; do "
                              "cat $each/ports/1/gid_attrs/ndevs/$MINK_GID; done").split(),
                     netdevs, "the network devices of the GIDs")


def each_carries_rdma(client, server):
    for nic in range(NICS):
        pingpong(client, server, nic)
        tools.rping(client, server, f"2001:db8:{nic}::{server.rank + 1}")


def links_are_apart(client, server):
    """A broadcast on one link must not arrive on another."""
    def received():
        return dict(enumerate(map(int, server.run(
            "for each in $MINK_NETDEVS; do cat /sys/class/net/$each/statistics/rx_packets; done"
        ).split())))

    with tools.rise(received) as rise:
        client.run("ping -q -b -c 100 -i 0.002 -W 0.1 198.18.2.255 || true")
        guests.await_condition(lambda: received()[2] >= 100, "the broadcasts")
    tap.expect_equal([nic for nic in rise if rise[nic] >= 50], [2], "NICs that got them")


def rule_names_a_nic(client, server):
    client.run("mink-fault 'drop,traffic=all,nic=1; drop,traffic=all,nic=3'")
    tap.expect_equal(reachable(client, server), [0, 2], "paths")
    client.run(f"mink-fault clear,nic=1; mink-fault -d {word('MINK_DEVS', 0)} drop,traffic=all")
    tap.expect_equal(reachable(client, server), [1, 2], "paths")
    client.run("mink-fault clear; ip neighbour flush all")
    tap.expect_equal(reachable(client, server), [0, 1, 2, 3], "paths")


def migrates(client, server):
    server.act("migrate")
    for nic in range(NICS):
        pingpong(client, server, nic)


def lone_nic(node):
    tap.expect_equal(node.run("echo $MINK_DEVS $MINK_NETDEVS"),
                     node.run("echo $MINK_DEV $MINK_NETDEV"), "the lists")


def vfio(node):
    output = node.run("for each in $MINK_PCIS; do readlink /sys/bus/pci/devices/$each/driver; done")
    tap.expect_equal(output.count("/vfio-pci\n"), 2, "devices that are bound")


with tap.suite():
    with guests.boot("mink", "mlx5", "rxe", options=["--nics", str(NICS)]) as nodes:
        for node, peer in zip(nodes, nodes[1:] + nodes):
            tap.test(f"{node.stack}: the variables list every NIC", variables, node)
            tap.test(f"{node.stack} to {peer.stack}: RDMA on each", each_carries_rdma, node, peer)
        tap.test("each NIC has a link of its own", links_are_apart, *nodes[:2])
        for node, peer in nodes[:2], nodes[1::-1]:
            tap.test(f"{node.stack}: a rule names a NIC", rule_names_a_nic, node, peer)
            tap.test(f"{node.stack}: all NICs migrate", migrates, peer, node)
    with guests.boot("mink", "mlx5", options=["--nics", "2", "--link", "socket"]) as nodes:
        tap.test("the second NIC on a socket link", pingpong, *nodes, 1)
    with guests.boot("vfio", options=["--nics", "2"]) as nodes:
        tap.test("vfio: the variable lists every NIC", vfio, *nodes)
    with guests.boot("mink") as nodes:
        tap.test("a lone NIC is listed too", lone_nic, *nodes)

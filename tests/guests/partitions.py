# SPDX-License-Identifier: GPL-2.0-or-later
"""Fault rules that cut a node off from one peer, and leave it the other."""

import contextlib

from .lib import guests, tap, tools

TCP_PORT = 7000


@contextlib.contextmanager
def rule(node, text):
    node.run(f"mink-fault {text}")
    try:
        yield
    finally:
        node.run("mink-fault clear")


def succeeds(node, command):
    return not node.start(command).finish()[0]


def has_tcp(client, address):
    return succeeds(client, f"timeout 4 bash -c ': < /dev/tcp/{address}/{TCP_PORT}'")


def has_rdma(client, server):
    command = "ibv_rc_pingpong -g $MINK_GID -n 10"
    try:
        guests.client_and_server(client, f"{command} {server.ipv4}", server, command,
                                 tools.EXCHANGE_PORT)
    except tap.Failed as failure:
        tap.expect("retry counter exceeded" in str(failure), str(failure))
        return False
    return True


def echoes(node):
    """How many ICMP echo requests have reached the node."""
    return int(node.run("nstat -asz IcmpInEchos").split()[-2])


def hears(listener, speaker):
    """Whether a frame gets through in this direction, whatever happens to the answer."""
    before = echoes(listener)
    speaker.run(f"ip neighbour replace {listener.ipv4} lladdr {listener.mac} dev $MINK_NETDEV; "
                f"ping -c 3 -i 0.1 -W 1 {listener.ipv4} || true; "
                f"ip neighbour delete {listener.ipv4} dev $MINK_NETDEV")
    return echoes(listener) > before


def roce_is_cut(node, peer, other):
    for name in f"node{peer.rank}", peer.mac, peer.ipv4:
        with rule(node, f"drop=1,peer={name}"):
            tap.expect_equal([has_rdma(node, peer), has_tcp(node, peer.ipv4), has_rdma(node, other),
                              has_rdma(other, peer)], [False, True, True, True], name)
    tap.expect(has_rdma(node, peer), "the cut has not healed")


def everything_is_cut(node, peer, other):
    with rule(node, f"drop=1,peer=node{peer.rank},traffic=all"):
        for each in node, peer:
            each.run("ip neighbour flush all")
        tap.expect_equal([has_tcp(node, peer.ipv4), has_tcp(peer, node.ipv6),
                          has_tcp(node, other.ipv4)], [False, False, True], "TCP")
        tap.expect("lladdr" not in node.run(f"ip neighbour show {peer.ipv4}"), "ARP got through")


def cut_is_one_way(node, peer, _):
    for direction, expected in ("send", [False, True]), ("receive", [True, False]):
        with rule(node, f"drop,peer=node{peer.rank},traffic=all,direction={direction}"):
            tap.expect_equal([hears(peer, node), hears(node, peer)], expected, direction)


def address_names_only_itself(node, peer, _):
    with rule(node, f"drop,peer={peer.ipv6},traffic=all"):
        tap.expect_equal([has_tcp(node, peer.ipv6), has_tcp(node, peer.ipv4)], [False, True], "TCP")


with tap.suite(), guests.boot("mink", "mlx5", "mink", options=[
        word for rank in "012" for word in
        ("--serve", rank, f"python3 -m http.server --bind :: {TCP_PORT} > /dev/null 2>&1")
]) as nodes:
    for each in nodes:
        each.run(f"mink-await-listener {TCP_PORT}")
    for trio in nodes, nodes[1:] + nodes[:1]:
        for what, function in (("RoCE to one peer is cut", roce_is_cut),
                               ("TCP and ARP are cut too", everything_is_cut),
                               ("a cut is one way", cut_is_one_way),
                               ("an IP address names only itself", address_names_only_itself)):
            tap.test(f"{trio[0].stack}: {what}", function, *trio)
            for each in nodes:
                each.run("ip neighbour flush all")

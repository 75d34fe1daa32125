# SPDX-License-Identifier: GPL-2.0-or-later
"""Stock tools and checked data between every two stacks, with either as the server."""

import re

from .lib import guests, selftest, tap, tools

MIB = 1 << 20


def devinfo(node):
    output = node.run("ibv_devinfo -v -d $MINK_DEV")
    for line in (r"state:\s+PORT_ACTIVE", r"link_layer:\s+Ethernet", r"active_mtu:\s+4096",
                 rf"::ffff:{node.ipv4}, RoCE v2", rf"{node.ipv6}, RoCE v2"):
        tap.expect(re.search(line, output), f"no '{line}' in:\n{output}")


def ping(client, server):
    # Each ping sends one request. After a first reply, ping would ignore -W and wait only two
    # round trips for the last, which is too short on a loaded host.
    for address in (server.ipv4, server.ipv6) * 3:
        output = client.run(f"ping -c 1 -W 30 -M do -s 8952 {address}")
        tap.expect(" 1 received" in output and "wrong data" not in output, output)


STOCK_TOOLS = {
    "ping": (ping,),
    "ibv_rc_pingpong, 1 byte": (tools.pingpong, "rc", 1, 20),
    "ibv_rc_pingpong -e, 1 byte": (tools.pingpong, "rc", 1, 20, "-e"),
    "ibv_ud_pingpong": (tools.pingpong, "ud", 2048, 20),
    "ib_send_bw": (tools.perftest, "send_bw", 16384, 50),
    "ib_write_bw": (tools.perftest, "write_bw", 16384, 50),
    # Without -o, perftest asks its own device for as many reads as the peer can take.
    "ib_read_bw": (tools.perftest, "read_bw", 16384, 50, "-o 16"),
}


def flipped_byte(pair):
    sender, receiver = (job.finish() for job in selftest.start(
        pair, "data -r data.rc_ipv4.edge_lengths", "MINK_FLIP=1"))
    tap.expect(receiver[0] and re.search(r"responder: 1 of \d+ bytes wrong", receiver[1]),
               sender[1] + receiver[1])


def selftests_between(stacks):
    """The programs to run, with their options. tests/skips.txt says why the rest is left out."""
    if "rxe" in stacks:
        programs = {"data": "-V xrc_ipv4 -V xrc_ipv6 -T wqe_counter_wrap"}
    else:
        programs = {"data": "", "errors": "", "send": "", "datagram": ""}
    if stacks == {"mink"}:
        programs |= {"flush": "", "semantics": ""}
    elif stacks == {"mink", "rxe"}:
        programs["flush"] = "-T ordinary_memory_is_not_persistent"
    if len(stacks) == 1:
        programs["resize"] = "-t under_traffic"
    return programs


def judge(client, server):
    pair = [client, server]
    stacks = {client.stack, server.stack}
    for name, (tool, *arguments) in STOCK_TOOLS.items():
        tap.test(f"{selftest.label(pair)}: {name}", tool, *pair, *arguments)

    # ibv_rc_pingpong gives up after half a second with no ACK. Under KASAN, rxe can take
    # longer than that to receive a burst of 1 MiB.
    slow_peer = "rxe" in stacks and guests.KERNEL == "debug"
    size, amount = (MIB // 16, "64 KiB") if slow_peer else (MIB, "1 MiB")
    for events in ("", " -e"):
        name = f"{selftest.label(pair)}: ibv_rc_pingpong{events}"
        tap.test(f"{name}, {amount}", tools.pingpong, *pair, "rc", size, 2, f"-m 4096{events}")
        if slow_peer and tap.wanted(f"{name}, 1 MiB"):
            tap.report(f"{name}, 1 MiB", True, skip="rxe is too slow under KASAN")

    commands = selftests_between(stacks)
    for program in ("data", "errors", "send", "datagram", "flush", "semantics", "resize"):
        if program in commands:
            selftest.run(pair, f"{program} {commands[program]}")
        else:
            selftest.skip(pair, program)
    tap.test(f"{selftest.label(pair)}: one flipped byte fails the data test", flipped_byte, pair)


def three_into_one(nodes):
    def totals():
        stats = [node.stats() for node in nodes]
        return {"received": stats[0]["roce_rx_bytes"],
                "retransmitted": sum(each["retransmitted_packets"] for each in stats)}

    with tools.rise(totals) as counted:
        selftest.require(nodes, "mesh -t all_to_one")
    tap.expect(counted["received"] > 3 * 6 * MIB, f"too little arrived: {counted}")
    tap.expect_equal(counted["retransmitted"], 0, "retransmitted packets")


def no_icrc_errors(nodes):
    tap.expect_equal([node.stats()["icrc_errors"] for node in nodes], [0] * len(nodes), "errors")


# To exchange FLUSHes with rxe, the model must compute their ICRC as rxe does. The wire suite
# checks FLUSH with the specification's ICRC.
with tap.suite(), guests.boot("mink", "mlx5", "mink", "mlx5", "rxe",
                              options=["--device-property", "rxe-flush-icrc=on"]) as nodes:
    mink, mlx5, other_mink, other_mlx5, rxe = nodes
    for node in (mink, mlx5):
        tap.test(f"{node.stack}: ibv_devinfo", devinfo, node)
    judge(mink, other_mink)
    judge(mlx5, other_mlx5)
    for one, other in ((mink, mlx5), (mink, rxe), (mlx5, rxe)):
        judge(one, other)
        judge(other, one)
    tap.test("three senders into mink, with no retransmission", three_into_one, nodes[:4])
    tap.test("three senders into mlx5, with no retransmission", three_into_one, nodes[3::-1])
    tap.test("no packet had a wrong ICRC", no_icrc_errors, nodes[:4])

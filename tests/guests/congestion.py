# SPDX-License-Identifier: GPL-2.0-or-later
"""A link with a rate, and two nodes that send into it, with and without ECN."""

import re

from .lib import counters, guests, selftest, tap, tools

MBPS = 200
RATE = f"rate={MBPS}Mbit"
SMALL_BUFFER = f"{RATE},buffer=1MB"
SECONDS = 6


def bandwidth(client, server):
    """Returns the payload's Mb/s."""
    port = tools.EXCHANGE_PORT + client.rank
    command = f"ib_write_bw -d $MINK_DEV -x $MINK_GID -F -p {port} -D {SECONDS} -f 1 --report_gbits"
    output, _ = guests.client_and_server(client, f"{command} {server.ipv4}", server, command, port)
    return 1000 * float(re.search(r"^ 65536 +\d+ +\S+ +(\S+)", output, re.M)[1])


def everything(node):
    return counters.sysfs(node) | node.stats()


def incast(rule):
    """Returns each sender's Mb/s, and how each node's counters have risen."""
    before = [everything(node) for node in nodes]
    receiver.inject(f"clear; {rule}")
    rates = tap.at_once(lambda node: bandwidth(node, receiver), senders)
    receiver.inject("clear")
    rises = [{name: value - old[name] for name, value in everything(node).items()}
             for node, old in zip(nodes, before)]
    resent = sum(each["retransmitted_packets"] for each in rises)
    share = resent / sum(each["roce_tx_packets"] for each in rises[:2])
    tap.note(f"{rule}: {rates[0]:.0f} and {rates[1]:.0f} Mb/s; {resent} packets were sent again, "
             f"{share:.0%} of all; {rises[2]['np_cnp_sent']} CNPs")
    return rates, rises, share


def one_sender_gets_the_rate():
    receiver.inject(RATE)
    rate = bandwidth(senders[0], receiver)
    receiver.inject("clear")
    tap.note(f"{rate:.0f} Mb/s")
    tap.expect(rate <= MBPS * 1.05, f"{rate} Mb/s")
    tap.expect_equal(receiver.stats()["injected_faults"], 0, "frames that the queue dropped")


def ecn_tames_incast():
    _, rises, without = incast(SMALL_BUFFER)
    tap.expect(without > 0.2 and not rises[2]["np_cnp_sent"], f"nothing to tame: {rises}")

    rates, rises, share = incast(f"{SMALL_BUFFER},ecn")
    tap.expect(sum(rates) <= MBPS * 1.05 and share < without / 2, f"{share} after {without}")
    tap.expect(rises[2]["np_ecn_marked_roce_packets"] >= rises[2]["np_cnp_sent"] > 0, str(rises[2]))
    handled = [each["rp_cnp_handled"] for each in rises[:2]]
    tap.expect(all(handled), f"CNPs that were handled: {handled}")
    tap.expect_equal(sum(handled) + sum(each["rp_cnp_ignored"] for each in rises[:2]),
                     rises[2]["np_cnp_sent"], "CNPs that arrived")


def data_is_exact(sender, target):
    for node in sender, target:
        node.inject("ecn=2%,drop=1%")
    try:
        with tools.rise(lambda: counters.sysfs(sender)) as rise:
            selftest.require([sender, target], "lossy", "MINK_OPERATIONS=1000 MINK_ACK_TIMEOUT=16")
    finally:
        for node in sender, target:
            node.inject("clear")
    tap.expect(rise["rp_cnp_handled"] and rise["np_cnp_sent"], str(rise))


def a_slowed_sender_migrates():
    receiver.inject(f"{RATE},ecn")
    try:
        tap.at_once(lambda job: job(), [
            lambda: tools.perftest(senders[0], receiver, "write_bw", 65536, 3000),
            lambda: (guests.await_condition(
                lambda: "injected 0" not in receiver.run("mink-fault"), "a mark"),
                senders[0].act("migrate"), receiver.act("migrate"))])
    finally:
        receiver.run("mink-fault clear")


with tap.suite(), guests.boot("mink", "mlx5", "mlx5") as nodes:
    *senders, receiver = nodes
    tap.test("a lone sender keeps to a link's rate, and loses nothing", one_sender_gets_the_rate)
    tap.test("incast overflows a small buffer, unless ECN slows the senders", ecn_tames_incast)
    tap.test("mink: data is exact under marks and losses", data_is_exact, nodes[0], receiver)
    tap.test("mlx5: data is exact under marks and losses", data_is_exact, nodes[1], nodes[0])
    tap.test("both ends of a slowed QP migrate", a_slowed_sender_migrates)

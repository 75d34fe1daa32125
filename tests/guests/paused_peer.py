# SPDX-License-Identifier: GPL-2.0-or-later
"""One of three nodes stops, as at a breakpoint, while it receives. The others must not notice."""

import contextlib
import time

from .lib import features, guests, tap, tools

# Retries last 1.1 s with this ACK time-out. The link waits 2 s for a node that has stopped.
WRITE_FOR_EVER = "ib_write_bw -x $MINK_GID -F -u 15 --run_infinitely"
LINK_STALL_SECONDS = 2
LEAST_PACKETS = 1000


@contextlib.contextmanager
def writes(client, server, port, options):
    command = f"{WRITE_FOR_EVER} -p {port} {options}"
    with server.start(command):
        server.run(f"mink-await-listener {port}")
        with client.start(f"{command} {server.ipv4}") as job:
            tap.expect(features.await_traffic(server, [job], LEAST_PACKETS),
                       f"the WRITEs to {server} ended")
            yield job


@contextlib.contextmanager
def paused(node):
    node.act("pause")
    try:
        yield
    finally:
        node.act("resume")


def healthy_pair_goes_on(sender, victim, healthy):
    with (writes(healthy, sender, 18520, "-s 64 -t 1") as bystander,
          writes(sender, victim, 18521, "-s 1048576") as doomed,
          paused(victim),
          # Ethernet frames for the paused node must not hold up the netdev's queue either.
          sender.start(f"ping -q -i 0.002 -s 8000 {victim.ipv4}")):
        doomed.await_output("status 12")  # IBV_WC_RETRY_EXC_ERR
        sender.run(f"ping -c 1 -W 60 {healthy.ipv4}")
        time.sleep(LINK_STALL_SECONDS)
        tap.expect(bystander.running(), "the healthy node's QP has failed")
        tap.expect(features.await_traffic(healthy, [bystander], LEAST_PACKETS),
                   "the healthy node's WRITEs ended")


with tap.suite(), guests.boot("mink", "mlx5", "mink") as nodes:
    tap.test("a paused node costs only the QPs that lead to it", healthy_pair_goes_on, *nodes)
    tap.test("the node works again once it continues", tools.pingpong, *nodes[:2], "rc", 4096, 100)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Checked data through QEMU's own network backends, in place of the launcher's link."""

import sys

from .lib import features, guests, selftest, tap

DATA = "data -v rc_ipv4 -v send -v write -v read"
PORT = 18515
LEAST_PACKETS = 5000
STREAM = f"ib_write_bw -b -F -x $MINK_GID -p {PORT} -D 1000"


def nothing_lost(nodes):
    stats = [node.stats() for node in nodes]
    tap.expect_equal([each["retransmitted_packets"] for each in stats], [0, 0], "retransmitted")


def new_qemus(server, client):
    """Each takes over a socket that is full, and of which the last may have read half a frame."""
    server.start(STREAM)
    server.run(f"mink-await-listener {PORT}")
    with client.start(f"{STREAM} {server.ipv4}") as stream:
        for node in server, client:
            tap.expect(features.await_traffic(node, [stream], LEAST_PACKETS), "the stream ended")
            node.act("migrate")
            del node.monitor
        tap.expect(features.await_traffic(server, [stream], LEAST_PACKETS),
                   "the stream did not survive the migrations")
        server.act("crash")
        server.act("start")
    client.run(f"ping -c 3 -i 0.1 -w 60 -s 8000 {server.ipv4}")


def stream_backend():
    with guests.boot("mink", "mlx5", options=["--link", "socket"]) as nodes:
        selftest.run(nodes, DATA)
        tap.test("no frame was lost", nothing_lost, nodes)


def the_rest():
    with guests.boot("mink", "mlx5", options=["--link", "socket"]) as nodes:
        tap.test("nodes migrate and crash in the middle of a stream", new_qemus, *nodes)
    with guests.boot("rxe", "mink", options=["--link", "socket"]) as nodes:
        selftest.run(nodes, DATA)
    with guests.boot("mlx5", "mink", options=["--link", "tap", "--device-property",
                                              "brief-doorbells=on"]) as nodes:
        selftest.run(nodes, DATA)


with tap.suite():
    if sys.argv[1:] == ["full"]:
        the_rest()
    else:
        stream_backend()

# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's RDMA tools, between a client and a server."""

import contextlib
import json

from . import tap
from .guests import client_and_server

EXCHANGE_PORT = 18515
RPING_PORT = 7174


def _both(client, server, command):
    return client_and_server(client, f"{command} {server.ipv4}", server, command, EXCHANGE_PORT)


def pingpong(client, server, kind, size, iterations, options=""):
    outputs = _both(client, server, f"ibv_{kind}_pingpong -d $MINK_DEV -g $MINK_GID -c "
                                    f"-s {size} -n {iterations} {options}")
    for output in outputs:
        tap.expect(f"{iterations} iters in" in output and "invalid data" not in output, output)


def expect_first_qp_number(node):
    """Fault rules name QPs, so a new `mink` guest must give the number that every release has."""
    with node.start("stdbuf -oL ibv_rc_pingpong -d $MINK_DEV -g $MINK_GID") as server:
        server.await_output("QPN")
        (qp,) = json.loads(node.run("rdma -j resource show qp type RC"))
    tap.expect_equal(qp["lqpn"], 0x13, "the first application's QP number")


def perftest(client, server, verb, size, iterations, options=""):
    # perftest does not take a size for atomics. -F stops it from complaining that the emulated
    # CPU's frequency varies.
    sizing = "" if verb.startswith("atomic") else f"-s {size}"
    preload = "LD_PRELOAD=/usr/local/lib/mink/await-listener.so" if "-R" in options else ""
    output, _ = _both(client, server, f"{preload} ib_{verb} -d $MINK_DEV -x $MINK_GID -F {sizing} "
                                      f"-n {iterations} {options}")
    tap.expect(any(line.split()[:2] == [str(size), str(iterations)]
                   for line in output.splitlines()), f"no result was printed:\n{output}")


def rping(client, server, address, client_prefix=""):
    """SEND, READ and WRITE through rdma_cm, with the data compared."""
    command = f"rping -a {address} -C 10 -S 5000 -V"
    output, _ = client_and_server(client, f"{client_prefix} {command} -c -v",
                                  server, f"{command} -s", RPING_PORT)
    tap.expect_equal(output.count("ping data: rdma-ping-"), 10, "pings")


def reaches(client, server):
    return not client.start(f"ping -c 2 -i 0.3 -W 1 {server.ipv4}").finish()[0]


def numbers(text):
    """Parse the lines of the form NAME: NUMBER, as `ethtool -S` prints them, into a dict."""
    rows = (line.split(":") for line in text.splitlines())
    return {row[0].strip(): int(row[1]) for row in rows if row[-1].strip().isdecimal()}


@contextlib.contextmanager
def rise(read):
    """Yields a dictionary that afterwards tells how much each counter of read() has risen."""
    before, difference = read(), {}
    yield difference
    difference.update((name, value - before[name]) for name, value in read().items())


@contextlib.contextmanager
def vlan(nodes, number):
    """Yields each node's IPv4 address on the VLAN."""
    addresses = {node: f"198.51.100.{node.rank + 1}" for node in nodes}
    for node in nodes:
        node.run(f"ip link add link $MINK_NETDEV name vlan up type vlan id {number}; "
                 f"ip address add {addresses[node]}/24 dev vlan")
        gid = f"0000:0000:0000:0000:0000:ffff:c633:64{node.rank + 1:02x}"
        node.await_true(f"grep -qsx {gid} /sys/class/infiniband/$MINK_DEV/ports/1/gids/*")
    try:
        yield addresses
    finally:
        for node in nodes:
            node.run("ip link delete vlan")

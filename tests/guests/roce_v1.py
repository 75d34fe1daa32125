# SPDX-License-Identifier: GPL-2.0-or-later
"""RoCEv1 within each stack and between them, with tshark as the judge of the frames."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from .lib import guests, selftest, tap, tools
from .lib.capture import Capture

ETHERNET, VLAN_TAG, GRH = 14, 4, 40
NEXT_IS_BTH = 0x1b
SMC_BYTES = 2 << 20
SMC_PORT = 7777
TRANSPORTS = {"rc": 0x00, "uc": 0x20, "ud": 0x60, "xrc": 0xa0}
MODE = "/sys/kernel/config/rdma_cm/$MINK_DEV/ports/1/default_roce_mode"


def program(nodes, command):
    selftest.require(nodes, command, "MINK_ROCE_V1=1")


@contextlib.contextmanager
def cm_uses_v1(nodes):
    for node in nodes:
        node.run("mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config; "
                 f"mkdir -p /sys/kernel/config/rdma_cm/$MINK_DEV; echo 'IB/RoCE v1' > {MODE}")
    try:
        yield
    finally:
        for node in nodes:
            node.run(f"echo 'RoCE v2' > {MODE}")


def rping(pair, family):
    with cm_uses_v1(pair):
        tools.rping(*pair, getattr(pair[1], family))


def rping_over_vlan(pair):
    with cm_uses_v1(pair), tools.vlan(pair, 100) as addresses:
        tools.rping(*pair, addresses[pair[1]])


def mckey(pair):
    sender, receiver = pair
    command = "stdbuf -oL mckey -m 233.252.0.1 -C 10 -S 1024 -b"
    with cm_uses_v1(pair), receiver.start(f"{command} {receiver.ipv4}") as receiving:
        receiving.await_output("joined dgid")
        sender.run(f"{command} {sender.ipv4} -s")
        tap.expect("return status 0" in receiving.wait(), "mckey failed")


def smc(pair):
    """Each end checks that its socket has not fallen back to TCP."""
    def received():
        return {f"{node.rank} {name}": value for node in pair
                for name, value in tools.numbers(node.run("ethtool -S $MINK_NETDEV")).items()}

    client, server = pair
    command = f"modprobe -a smc smc_diag; python3 smc.py {SMC_BYTES}"
    with tools.rise(received) as counted:
        guests.client_and_server(client, f"{command} {server.ipv4}", server, command, SMC_PORT)
    for node in pair:
        roce, other = (counted[f"{node.rank} rx_vport_{kind}_bytes"]
                       for kind in ("rdma_unicast", "unicast"))
        tap.expect(roce > SMC_BYTES and other < SMC_BYTES / 100,
                   f"{node} received {roce} bytes of RoCE and {other} others")


def lossy(pair):
    before = pair[0].stats()
    pair[0].inject("drop=0.02,duplicate=0.02,reorder=0.02,corrupt=0.02,direction=both")
    try:
        selftest.require(pair, "lossy", "MINK_ROCE_V1=1 MINK_OPERATIONS=300 MINK_ACK_TIMEOUT=13")
    finally:
        pair[0].inject("clear")
    after = pair[0].stats()
    for name in ("injected_faults", "retransmitted_packets"):
        tap.expect(after[name] > before[name], f"{name} has not risen")


def perform(name, function, *arguments):
    with capture.scene(name):
        function(*arguments)


def inspect(name, sender, transport, vlan):
    """An earlier scene's connections may still be closing, so theirs can be among the packets."""
    packets = capture.sent(name, sender)
    tap.expect(any((packet.opcode & 0xe0, packet.vlan) == (TRANSPORTS[transport], vlan)
                   for packet in packets), f"no {transport.upper()} packet was sent")
    for packet in packets:
        tagged = "198.51.100." in str(packet.grh_source)
        tap.expect_equal((packet.grh_next, packet.udp_length, packet.vlan, packet.grh_length),
                         (NEXT_IS_BTH, None, 100 if tagged else None,
                          packet.size - ETHERNET - VLAN_TAG * tagged - GRH), str(packet))


def scenes(pair):
    """Yields a name, the transport and VLAN that its packets must have, and what to run."""
    for kind in TRANSPORTS:
        yield f"checked {kind.upper()} data", kind, None, program, pair, \
            f"data -r data.{kind}_ipv4.edge_lengths"
    yield "UD addressing and multicast", "ud", None, program, pair, "datagram"
    for family in ("ipv4", "ipv6"):
        yield f"rping to an {family} address", "rc", None, rping, pair, family
    yield "rping over a VLAN", "ud", 100, rping_over_vlan, pair
    yield "mckey", "ud", None, mckey, pair
    yield "SMC-R", "rc", None, smc, pair


with tap.suite(), tempfile.TemporaryDirectory() as folder:
    capture = Capture(Path(folder))
    shutil.copy(Path(__file__).with_name("smc.py"), folder)
    with guests.boot("mink", "mlx5", options=["--pcap", capture.path], share=folder) as nodes:
        plan = [(f"{selftest.label(pair)}: {name}", pair[0], *rest)
                for pair in (nodes, nodes[::-1]) for name, *rest in scenes(pair)]
        for name, _, _, _, *action in plan:
            tap.test(f"{name} (run)", perform, name, *action)
    for name, sender, transport, vlan, *_ in plan:
        tap.test(name, inspect, name, sender, transport, vlan)
    tap.test("tshark finds no malformed frame", capture.expect_well_formed)
    tap.test("the ICRCs are right", capture.expect_right_icrcs)

    with guests.boot("mink", "mlx5") as nodes:
        for node in nodes:
            for command in ("data -v rc_ipv6 -T wqe_counter_wrap", "datagram"):
                tap.test(f"{node.stack} in loopback: {command}", program, [node], command)
        for pair in (nodes, nodes[::-1]):
            tap.test(f"{selftest.label(pair)}: exact data under fault rules", lossy, pair)

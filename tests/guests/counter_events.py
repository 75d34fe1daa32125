# SPDX-License-Identifier: GPL-2.0-or-later
"""Each stack's counters count the events that they name."""

import contextlib
import json
import socket
import struct
import zlib

from .lib import counters, guests, tap, tools

LINK = "link $MINK_DEV/1"
WRITTEN = 32 << 20
CE = 3
CNP = 0x81
UC_SEND_ONLY = 0x24
SEND_FRAMES = """
import os, socket, sys
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as raw:
    raw.bind((os.environ["MINK_NETDEV"], 0))
    for frame in sys.argv[1:]:
        raw.send(bytes.fromhex(frame))
"""


def ethernet(to, sender, ethertype, payload=b"", size=60):
    return (bytes.fromhex((to + sender.mac).replace(":", "")) + ethertype.to_bytes(2) +
            payload).ljust(size, b"\0")


def roce(node, peer, opcode, ecn=0, damage=0):
    """A RoCEv2 packet for a QP that does not exist."""
    def packet(tos, ttl, checksum, variant):
        return (struct.pack(">BBHIBBH4s4s", 0x45, tos, 60, 0x4000, ttl, socket.IPPROTO_UDP,
                            checksum, socket.inet_aton(peer.ipv4), socket.inet_aton(node.ipv4)) +
                struct.pack(">4H", 0xc000, 4791, 40, variant) +
                struct.pack(">BxHBxHI16x", opcode, 0xffff, variant & 0xff, 0xffff, 0))

    checksum = -sum(struct.unpack(">10H", packet(ecn, 64, 0, 0)[:20])) % 0xffff
    icrc = zlib.crc32(b"\xff" * 8 + packet(0xff, 0xff, 0xffff, 0xffff)) ^ damage
    return ethernet(node.mac, peer, 0x0800,
                    packet(ecn, 64, checksum, 0) + icrc.to_bytes(4, "little"))


def send(peer, frames):
    peer.run(f"python3 -c '{SEND_FRAMES}' {' '.join(frame.hex() for frame in frames)}")


@contextlib.contextmanager
def expect_rises(node, **wanted):
    with tools.rise(lambda: counters.everything(node)) as counted:
        yield counted
    tap.expect_equal({name: counted[name] for name in wanted}, wanted, "rises")


def rdma_bypasses_the_netdev(node, peer):
    with tools.rise(lambda: counters.ethtool(node)) as counted:
        tools.perftest(node, peer, "write_bw", WRITTEN // 8, 8)
    # Each packet has 4096 bytes, and Ethernet, IPv4, UDP, a BTH, the ICRC and the FCS around them.
    least = WRITTEN + WRITTEN // 4096 * (14 + 20 + 8 + 12 + 4 + 4)
    rdma, netdev = counted["tx_vport_rdma_unicast_bytes"], counted["tx_bytes"]
    tap.expect(least <= rdma < 2 * least and rdma <= counted["tx_bytes_phy"] < rdma + 65536
               and 0 < netdev < 65536, str({name: rise for name, rise in counted.items() if rise}))


def congestion(node, peer):
    frames = (2 * [roce(node, peer, UC_SEND_ONLY, CE)] + [roce(node, peer, UC_SEND_ONLY, 2)] +
              3 * [roce(node, peer, CNP)] + 4 * [roce(node, peer, UC_SEND_ONLY, damage=1)])
    for _ in range(2):
        node.run(f"rdma statistic set {LINK} optional-counters cc_rx_ce_pkts")
        with expect_rises(node, np_ecn_marked_roce_packets=2, rp_cnp_ignored=3, rp_cnp_handled=0,
                          np_cnp_sent=0, rx_icrc_encapsulated=4, port_rcv_errors=4,
                          port_rcv_packets=6):
            send(peer, frames)
        tap.expect_equal(counters.rdma(node)["cc_rx_ce_pkts"], 2, "cc_rx_ce_pkts")
        tools.pingpong(peer, node, "rc", 100, 5)
        node.run(f"rdma statistic unset {LINK} optional-counters")
        tap.expect("cc_rx_ce_pkts" not in counters.rdma(node), "cc_rx_ce_pkts is still shown")


def odd_frames(node, peer):
    frames = ([ethernet(node.mac, peer, 100)] + 2 * [ethernet(node.mac, peer, 1510)] +
              3 * [ethernet(node.mac, peer, 0x8808, b"\0\1")] +
              4 * [ethernet(node.mac, peer, 0x8808, b"\0\2")] +
              5 * [ethernet(node.mac, peer, 0x88b5, size=1600)] +
              6 * [ethernet(node.mac, peer, 0x8100, b"\xa0\x00\x88\xb5", size=1100)] +
              7 * [ethernet("02:00:00:00:00:99", peer, 0x88b5)])
    node.run("ip link set $MINK_NETDEV mtu 1500")
    try:
        with expect_rises(node, rx_in_range_len_errors_phy=1, rx_out_of_range_len_phy=2,
                          rx_pause_ctrl_phy=3, rx_global_pause=3, rx_unsupported_op_phy=4,
                          rx_mac_control_phy=7, rx_oversize_pkts_phy=5, port_rcv_errors=8,
                          rx_prio5_packets=6, rx_1024_to_1518_bytes_phy=6) as counted, \
                expect_rises(peer, tx_mac_control_phy=7, tx_pause_ctrl_phy=3, tx_prio5_packets=6):
            send(peer, frames)
    finally:
        node.run("mink-port-up")
    # The stock driver's tables also miss any multicast frame that it has not asked for.
    tap.expect(counted["rx_steer_missed_packets"] >= 7, str(counted))


def link_down(node, _):
    with expect_rises(node, link_downed=2, link_down_events_phy=2):
        for up in (False, True) * 2:
            node.monitor.execute("set_link", name="nic", up=up)
            node.await_true(f"grep -qx {int(up)} /sys/class/net/$MINK_NETDEV/carrier")


@contextlib.contextmanager
def endless_writes(client, server, tool="ib_write_bw -s 65536 -u 22 --run_infinitely"):
    command = f"{tool} -x $MINK_GID -F"
    before = counters.rdma(server)["rx_write_requests"]
    with server.start(command):
        server.run(f"mink-await-listener {tools.EXCHANGE_PORT}")
        with client.start(f"{command} {server.ipv4}"):
            guests.await_condition(lambda: counters.rdma(server)["rx_write_requests"] > before,
                                   "a WRITE")
            yield


def pauses(node, peer):
    """The link pauses a sender whose peer has stopped taking frames.

    It does so for 2 s. A slow guest needs longer to read its counters, so it reads them first.
    """
    with endless_writes(node, peer), tools.rise(lambda: counters.everything(node)) as counted:
        before = counters.sysfs(node)["port_xmit_wait"]
        peer.act("pause")
        try:
            guests.await_condition(lambda: counters.sysfs(node)["port_xmit_wait"] > before + 1e6,
                                   "1 s of port_xmit_wait")
        finally:
            peer.act("resume")
    tap.expect(counted["rx_global_pause_duration"] > 1e5 and all(
        counted[name] for name in ("rx_pause_ctrl_phy", "rx_global_pause",
                                   "rx_global_pause_transition")), str(counted))


def qp_counters(node):
    return json.loads(node.run(f"rdma -j statistic qp show {LINK}"))


def await_own_writes(node):
    guests.await_condition(lambda: [each["rx_write_requests"] > 0 for each in qp_counters(node)]
                           == [True], "one counter of QPs, with WRITEs")


def automatic_mode(node, peer):
    node.run(f"rdma statistic qp set {LINK} auto type,pid on")
    try:
        with expect_rises(node, rx_write_requests=100):
            tools.perftest(peer, node, "write_bw", 64, 100)
        with endless_writes(peer, node):
            await_own_writes(node)
        guests.await_condition(lambda: not qp_counters(node), "the counter to go with its QP")
    finally:
        node.run(f"rdma statistic qp set {LINK} auto off")


def manual_mode(node, peer):
    """Only a QP in RTS can change its counter, and ib_write_bw leaves its server's in RTR."""
    with endless_writes(peer, node, "ib_write_lat -D 1000"):
        (qpn,) = (qp["lqpn"] for qp in json.loads(node.run("rdma -j resource show qp"))
                  if qp["type"] == "RC")
        node.run(f"rdma statistic qp bind {LINK} lqpn {qpn}")
        await_own_writes(node)
        node.run(f"rdma statistic qp unbind {LINK} cntn {qp_counters(node)[0]['cntn']}")
        tap.expect_equal(qp_counters(node), [], "counters of QPs")
        before = counters.rdma(node)["rx_write_requests"]
        guests.await_condition(lambda: counters.rdma(node)["rx_write_requests"] > before,
                               "the port to count the QP's WRITEs again")


def pages(node, _):
    def read(name):
        return int(node.run(f"cat {counters.DEVICE}/{name}"))

    before = read("reg_pages")
    with node.start("ibv_rc_pingpong -g $MINK_GID -s 40960"):
        node.run(f"mink-wait-port localhost {tools.EXCHANGE_PORT}")
        tap.expect_equal(read("reg_pages") - before, 10, "registered pages")
    guests.await_condition(lambda: read("reg_pages") == before, "the pages to be released")
    guests.await_condition(lambda: read("fw_pages") == node.stats()["pages"],
                           "fw_pages to agree with the device")


TESTS = {
    "registered pages and firmware pages": pages,
    "a WRITE counts on the port and not on the netdev": rdma_bypasses_the_netdev,
    "marked packets, CNPs and wrong ICRCs": congestion,
    "wrong lengths, control frames, priorities and steering misses": odd_frames,
    "the link going down": link_down,
    "counters that bind QPs by themselves": automatic_mode,
    "a counter that is bound to a running QP": manual_mode,
    "pauses": pauses,
}

with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    for pair in (nodes, nodes[::-1]):
        for name, function in TESTS.items():
            tap.test(f"{pair[0].stack}: {name}", function, *pair)

# SPDX-License-Identifier: GPL-2.0-or-later
"""What operators do with the netdev: PTP, XDP, ethtool, dcb, devlink and mstconfig."""

import contextlib
import json
import re
import statistics

from .lib import counters, guests, selftest, survival, tap, tools, vfs

OPTIONS = ["--cpus", "2", "--packages", "linuxptp,mstflint,libxdp-dev"]
DEVLINK = f"pci/{guests.PCI}"
BOUNCED = 3200
# Linux's AF_XDP maps single pages, and trips DMA-API debugging when it syncs a chunk across two.
UNALIGNED_CHUNK = 2048 if guests.KERNEL == "debug" else 3072
# A host can hold either guest up at any time, so the servo is slow, and takes a median.
PTP4L = ("ptp4l -H -m -q -i $MINK_NETDEV --logSyncInterval -3 --logAnnounceInterval -1 "
         "--logMinDelayReqInterval -3 --summary_interval -3 --tx_timestamp_timeout 1000")
XDP_ECHO = """
#include <linux/bpf.h>
__attribute__((section("xdp"))) int echo(struct xdp_md *md)
{
    unsigned short *mac = (void *)(long)md->data, old;
    if ((void *)(mac + 6) > (void *)(long)md->data_end) return XDP_DROP;
    for (int i = 0; i < 3; i++) old = mac[i], mac[i] = mac[i + 3], mac[i + 3] = old;
    return XDP_TX;
}"""


def expect_in(output, *patterns):
    for pattern in patterns:
        tap.expect(re.search(pattern, output), f"no '{pattern}' in:\n{output}")


def refused(node, command, pattern):
    status, output = node.start(command).finish()
    tap.expect(status and re.search(pattern, output), f"{command}: no '{pattern}':\n{output}")


def ptp_locks(node, peer):
    """The node's clock starts 1,000 s off and 100 ppm fast, and ptp4l must correct both."""
    expect_in(node.run("ethtool -T $MINK_NETDEV"), "hardware-transmit", "hardware-receive")
    node.run("phc_ctl -q $MINK_NETDEV adj 1000 freq 100000")
    with (peer.start(f"{PTP4L} --serverOnly 1"),
          node.start(f"{PTP4L} --clientOnly 1 | grep -m 160 'offset.* s2 '") as client):
        lines = client.wait()
    offsets = [abs(int(each)) for each in re.findall(r"offset +(-?\d+)", lines)]
    median = statistics.median(offsets[-40:])
    # A frame is stamped when its QEMU gets to it. So a busy host adds to the offsets, and shows in
    # the path delay. The cap keeps wrong stamps from excusing themselves.
    delay = max(int(each) for each in re.findall(r"path delay +(-?\d+)", lines)[-40:])
    tap.note(f"median offset: {median / 1000:.0f} µs; longest path delay: {delay / 1000:.0f} µs")
    tap.expect(len(offsets) == 160 and median < 1e6 + min(delay, 1e7), lines)


def clock_takes_a_frequency(node, _):
    def times():
        output = node.run("phc_ctl -q $MINK_NETDEV cmp")
        return int(re.search(r"offset from CLOCK_REALTIME is (-?\d+)", output)[1])

    node.run("phc_ctl -q $MINK_NETDEV freq 10000000")
    before = times()
    node.run("sleep 2")
    gained = before - times()
    node.run("phc_ctl -q $MINK_NETDEV freq 0")
    tap.expect(gained > 19e6, f"at 1% too fast, the clock gained only {gained} ns in 2 s")


def sends_to_a_stopped_peer(node, peer, tos=0):
    """Returns how many frames the node has lost because the link was full."""
    peer.act("pause")
    try:
        with tools.rise(node.stats) as rise:
            node.start(f"timeout 3 ping -q -f -l 3000 -c 3000 -W 0.1 -s 8000 -Q {tos} "
                       f"{peer.ipv4}").finish()
    finally:
        peer.act("resume")
    survival.pings(node, peer)
    tap.expect(rise["link_pauses"], "the link never filled")
    return rise["dropped_frames"]


def pause_settings(node, peer):
    survival.pings(node, peer)
    expect_in(node.run("ethtool -a $MINK_NETDEV"), r"RX:\s+on", r"TX:\s+on")
    tap.expect_equal(sends_to_a_stopped_peer(node, peer), 0, "frames dropped with pauses on")
    node.run("ethtool -A $MINK_NETDEV rx off")
    try:
        expect_in(node.run("ethtool -I -a $MINK_NETDEV"), r"RX:\s+off", r"TX:\s+on",
                  r"rx_pause_frames: [1-9]")
        tap.expect(sends_to_a_stopped_peer(node, peer), "nothing was dropped with pauses off")
    finally:
        node.run("ethtool -A $MINK_NETDEV rx on")


def devlink_info(node, _):
    versions = json.loads(node.run(f"devlink -j dev info {DEVLINK}"))["info"][DEVLINK]["versions"]
    firmware = node.run("cat /sys/class/infiniband/$MINK_DEV/fw_ver").strip()
    tap.expect_equal((versions["running"]["fw"], versions["fixed"]["fw.psid"]),
                     (firmware, "MINK_0000000001"), "the firmware's version and the board's id")


def health(node, peer):
    name = "fw" if node.stack == "mink" else "fw_fatal"

    def reporter():
        (each,) = json.loads(
            node.run(f"devlink -j health show {DEVLINK} reporter {name}"))["health"][DEVLINK]
        return each["state"], each["error"], each["recover"]

    tap.expect_equal(reporter(), ("healthy", 0, 0), "the reporter")
    expect_in(node.run(f"devlink health diagnose {DEVLINK} reporter fw"), "Syndrome: 0")
    node.inject("fatal=8")
    guests.await_condition(lambda: reporter() == ("healthy", 1, 1), "a recovery")
    survival.works(node, peer)
    if node.stack == "mink":
        expect_in(node.run(f"devlink health diagnose {DEVLINK} reporter fw"),
                  "Last failure: firmware asks for a reset, syndrome 0x8")


def reboot_card(node):
    """Resets the card's bus, and makes Linux find the card afresh, as a reboot does."""
    node.run(f"echo {guests.PCI} > {vfs.PF}/driver/unbind; echo bus > {vfs.PF}/reset_method; "
             f"echo 1 > {vfs.PF}/reset; echo 1 > {vfs.PF}/remove; echo 1 > /sys/bus/pci/rescan; "
             "mink-port-up")


def mstconfig(node, peer):
    tool = f"mstconfig -d {guests.PCI} -y"
    expect_in(node.run(f"{tool} query"), "ConnectX5", r"NUM_OF_VFS +16\b", r"SRIOV_EN +True")
    refused(node, f"{tool} set NUM_OF_VFS=17", "maximum allowed 16")
    expect_in(node.run(f"{tool} set NUM_OF_VFS=3"), "Please reboot")
    expect_in(node.run(f"{tool} -e query"), r"NUM_OF_VFS +16 +16 +3\b")
    tap.expect_equal(node.run(f"cat {vfs.PF}/sriov_totalvfs"), "16\n", "VFs before the reboot")
    reboot_card(node)
    tap.expect_equal(node.run(f"cat {vfs.PF}/sriov_totalvfs"), "3\n", "VFs after it")
    node.run(f"echo 3 > {vfs.PF}/sriov_numvfs; test -e {vfs.PF}/virtfn2/net; "
             f"echo 0 > {vfs.PF}/sriov_numvfs; {tool} set SRIOV_EN=0")
    reboot_card(node)
    node.run(f"test ! -e {vfs.PF}/sriov_totalvfs; {tool} reset")
    reboot_card(node)
    tap.expect_equal(node.run(f"cat {vfs.PF}/sriov_totalvfs"), "16\n", "VFs by default")
    survival.works(node, peer)


def both_ways(node, peer):
    selftest.require([node, peer], "stream")
    selftest.require([peer, node], "stream")


def striding_and_multi_packet(node, peer):
    expect_in(node.run("ethtool --show-priv-flags $MINK_NETDEV"),
              *(f"{flag} *: on" for flag in ("rx_striding_rq", "skb_tx_mpwqe", "xdp_tx_mpwqe")))
    with tools.rise(lambda: counters.ethtool(node)) as rise:
        both_ways(node, peer)
        # A queue that holds frames back hands the driver several at once.
        node.run("tc qdisc add dev $MINK_NETDEV root tbf rate 1mbit burst 10k limit 1m; "
                 f"ping -q -f -l 500 -c 500 {peer.ipv4}; tc qdisc del dev $MINK_NETDEV root")
        peer.run(f"for size in 3000 8000 5000; do ping -q -f -c 300 -s $size {node.ipv4}; done")
    tap.expect(rise["rx_mpwqe_filler_cqes"] and rise["tx_mpwqe_pkts"],
               str({name: value for name, value in rise.items() if "mpwqe" in name}))
    node.run("ethtool --set-priv-flags $MINK_NETDEV rx_striding_rq off")
    both_ways(node, peer)
    node.run("ethtool --set-priv-flags $MINK_NETDEV rx_striding_rq on")


@contextlib.contextmanager
def bouncing(node, peer, command):
    """Yields what the node has counted while frames bounced off the command."""
    node.run("ip link set $MINK_NETDEV mtu 1500")
    try:
        with node.start(command) as job:
            job.await_output("ready")
            with tools.rise(lambda: counters.ethtool(node)) as rise:
                peer.run(f"python3 tests/guests/bounce.py $MINK_NETDEV {node.mac} 1500")
            yield rise
    finally:
        node.await_true("ip link set $MINK_NETDEV xdp off")
        node.await_true("mink-port-up")


def xdp(node, peer):
    node.run(f"echo '{XDP_ECHO}' | clang -O2 -target bpf -I/usr/include/x86_64-linux-gnu "
             "-x c -c -o /tmp/echo.o -")
    with bouncing(node, peer, "ip link set $MINK_NETDEV xdpdrv object /tmp/echo.o section xdp; "
                  "echo ready; sleep infinity") as rise:
        tap.expect(rise["rx_xdp_tx_xmit"] >= BOUNCED and rise["rx_xdp_tx_mpwqe"], str(rise))


def af_xdp(node, peer, arguments):
    node.run("gcc -o /tmp/xsk-echo tests/guests/xsk-echo.c -lxdp")
    with bouncing(node, peer, f"taskset -c 0 /tmp/xsk-echo $MINK_NETDEV {arguments}") as rise:
        tap.expect(min(rise["rx_xsk_xdp_redirect"], rise["tx_xsk_xmit"]) >= BOUNCED, str(rise))


def cable_and_fec(node, peer):
    expect_in(node.run("ethtool -m $MINK_NETDEV"), r"Identifier\s+: 0x11", "100G Base-CR4",
              r"Vendor name\s+: mink", rf"Vendor SN\s+: {node.mac.replace(':', '').upper()}")
    expect_in(node.run("ethtool --show-fec $MINK_NETDEV"), "encodings: Auto", "encoding: RS")
    refused(node, "ethtool --set-fec $MINK_NETDEV encoding baser", "not supported")
    expect_in(node.run("ethtool --set-fec $MINK_NETDEV encoding off; "
                       "ethtool --show-fec $MINK_NETDEV"), "encoding: Off")
    node.run("ethtool --set-fec $MINK_NETDEV encoding auto")
    survival.works(node, peer)


def dcb(node, peer):
    device = "dev $MINK_NETDEV"
    node.run(f"dcb ets set {device} tc-tsa all:strict 2:ets 3:ets tc-bw all:0 2:30 3:70 "
             f"prio-tc all:0 3:3 5:2; dcb app add {device} dscp-prio 26:3 10:5; "
             f"dcb pfc set {device} prio-pfc all:off 3:on")
    try:
        expect_in(node.run(f"for each in ets app pfc; do dcb $each show {device}; done"),
                  "tc-bw 0:0 1:0 2:30 3:70", "prio-tc 0:0 1:0 2:0 3:3 4:0 5:2",
                  "dscp-prio .*AF31:3", "prio-pfc 0:off 1:off 2:off 3:on 4:off")
        refused(node, f"dcb maxrate set {device} tc-maxrate 3:1Gbit", "Invalid argument")
        survival.works(node, peer)
        with tools.rise(lambda: counters.ethtool(node)) as rise:
            tools.perftest(node, peer, "write_bw", 4096, 100, f"--tclass={26 << 2}")
            node.run(f"ping -q -f -c 7 -Q {10 << 2} {peer.ipv4}")
        tap.expect_equal((rise["tx_prio3_packets"], rise["tx_prio5_packets"]), (100, 7),
                         "frames of priorities 3 and 5")
        tap.expect_equal(sends_to_a_stopped_peer(node, peer, 26 << 2), 0, "drops with PFC")
        tap.expect(sends_to_a_stopped_peer(node, peer), "priority 0 has dropped nothing")
        tap.expect(counters.ethtool(node)["rx_prio3_pause"], "rx_prio3_pause is 0")
    finally:
        node.run(f"dcb app del {device} dscp-prio 26:3 10:5; "
                 f"dcb pfc set {device} prio-pfc all:off; ethtool -A $MINK_NETDEV rx on tx on")
        survival.works(node, peer)


def reload(node, peer):
    node.run(f"devlink dev reload {DEVLINK}")
    survival.works(node, peer)


def flows_by_queue(node, peer, address):
    """Returns how many of 64 UDP flows each queue gets, as their sockets say."""
    receive = """
import collections, socket
SO_INCOMING_NAPI_ID = 56
sockets = [socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) for _ in range(64)]
for port, each in enumerate(sockets, 7000):
    each.bind(("::", port))
print("ready", flush=True)
ids = [each.recv(9) and each.getsockopt(socket.SOL_SOCKET, SO_INCOMING_NAPI_ID) for each in sockets]
print(*(count for _, count in sorted(collections.Counter(ids).items())))"""
    with node.start(f"python3 -c '{receive}'") as job:
        job.await_output("ready")
        peer.run(f"bash -c 'for port in $(seq 7000 7063); do echo > /dev/udp/{address}/$port; "
                 "done'")
        return [int(count) for count in job.wait().split()[1:]]


def rss(node, peer):
    expect_in(node.run("ethtool -l $MINK_NETDEV; ethtool -x $MINK_NETDEV"),
              r"(?s)Combined:\s+2.*Combined:\s+2", "with 2 RX ring", "toeplitz: on")
    for address in node.ipv4, node.ipv6:
        counts = flows_by_queue(node, peer, address)
        tap.expect(len(counts) == 2 and min(counts) > 8, f"flows to {address}: {counts}")
    for table in "weight 0 1", "default hkey " + ":".join(["00"] * 40):
        node.run(f"ethtool -X $MINK_NETDEV {table}")
        tap.expect_equal(flows_by_queue(node, peer, node.ipv4), [64], f"flows after {table}")
    node.run("ethtool -X $MINK_NETDEV hkey " + ":".join(["6d:5a:56:da:25"] * 8))


def channels_and_rings(node, peer):
    changes = "cat /sys/class/net/$MINK_NETDEV/carrier_changes"
    before = node.run(changes)
    with tools.rise(lambda: counters.ethtool(node)) as rise:
        for option, wanted in (("L", "combined 1"), ("G", "rx 64 tx 64"), ("L", "combined 2"),
                               ("G", "rx 3000 tx 3000")):
            node.run(f"ethtool -{option} $MINK_NETDEV {wanted}")
            both_ways(node, peer)
    expect_in(node.run("ethtool -g $MINK_NETDEV"), r"(?s)Current.*RX:\s+4096.*TX:\s+4096")
    tap.expect(rise["rx_packets"] > 0, "the counters have gone back")
    refused(node, "ethtool -G $MINK_NETDEV rx 8", "at least 64")
    refused(node, "ethtool -L $MINK_NETDEV combined 3", "exceeds maximum")
    node.inject("fail-command=CREATE_RQ,nth=2")
    refused(node, "ethtool -G $MINK_NETDEV rx 128", "Input/output error")
    expect_in(node.run("ethtool -g $MINK_NETDEV"), r"(?s)Current.*RX:\s+4096")
    survival.pings(node, peer)
    node.run("ethtool -G $MINK_NETDEV rx 512 tx 1024")
    tap.expect_equal(node.run(changes), before, "carrier changes")


def coalescing(node, peer):
    def typical_ping():
        """Not the fastest: any other frame, such as IPv6's own, may start the timer before it."""
        output = peer.run(f"ping -c 20 -i 0.05 {node.ipv4}")
        return statistics.median(map(float, re.findall(r"time=([\d.]+)", output)))

    refused(node, "ethtool -C $MINK_NETDEV rx-usecs 4096", "4095 usecs")
    node.run("ethtool -C $MINK_NETDEV rx-usecs 4000 rx-frames 64")
    try:
        tap.expect(typical_ping() >= 4, "a frame did not wait for the timer")
        node.run("ip link set $MINK_NETDEV down; mink-port-up")
        tap.expect(typical_ping() >= 4, "new queues have lost the setting")
    finally:
        node.run("ethtool -C $MINK_NETDEV rx-usecs 0")


def settings_outlast_a_reset(node, peer):
    show = "for each in l g c a x; do ethtool -$each $MINK_NETDEV; done"
    change = ("ethtool -L $MINK_NETDEV combined {}; ethtool -G $MINK_NETDEV rx {}; "
              "ethtool -C $MINK_NETDEV tx-usecs {}; ethtool -A $MINK_NETDEV tx {}")
    before = node.run(f"{change.format(1, 128, 7, 'off')}; {show}")
    node.run(f"echo 1 > {vfs.PF}/reset")
    survival.works(node, peer)
    tap.expect_equal(node.run(show), before, "the settings")
    node.run(change.format(2, 512, 0, "on"))


def settings_migrate(node, peer):
    show = ("ethtool -a $MINK_NETDEV; ethtool --show-fec $MINK_NETDEV; "
            f"dcb pfc show dev $MINK_NETDEV; mstconfig -d {guests.PCI} -e query NUM_OF_VFS")
    node.run(f"mstconfig -d {guests.PCI} -y set NUM_OF_VFS=5; "
             "dcb pfc set dev $MINK_NETDEV prio-pfc 0:on")
    before = node.run(show)
    survival.pings(node, peer)
    with peer.start(f"ping -q -f -s 3000 {node.ipv4}"):
        node.act("migrate")
    tap.expect_equal(node.run(show), before, "the settings")
    both_ways(node, peer)


def no_errors(node, _):
    tap.expect_equal(node.stats()["guest_errors"], 0, "guest errors")


TESTS = {
    "ptp4l -H locks to the peer": (ptp_locks,),
    "the PTP clock takes a frequency": (clock_takes_a_frequency,),
    "ethtool -A decides whether a full link loses frames": (pause_settings,),
    "devlink dev info": (devlink_info,),
}
OWN = {
    "mlx5": {
        "striding RQs and multi-packet WQEs are the default": (striding_and_multi_packet,),
        "XDP_TX": (xdp,),
        "AF_XDP, zero-copy": (af_xdp, "4096"),
        "AF_XDP, with two chunks in a page": (af_xdp, "2048"),
        "AF_XDP, unaligned": (af_xdp, f"{UNALIGNED_CHUNK} unaligned"),
        "ethtool -m and FEC": (cable_and_fec,),
        "devlink dev reload": (reload,),
        "none of that was a guest error": (no_errors,),
        "dcb pfc, ets and app": (dcb,),
    },
    "mink": {
        "RSS spreads flows as its table and key say": (rss,),
        "none of that was a guest error": (no_errors,),
        "channels and ring sizes change under a link that stays up": (channels_and_rings,),
        "coalescing": (coalescing,),
        "the settings outlast a reset": (settings_outlast_a_reset,),
    },
}
LAST = {
    "devlink health": (health,),
    "mstconfig sets the number of VFs": (mstconfig,),
}

with tap.suite(), guests.boot("mink", "mlx5", options=OPTIONS) as nodes:
    tap.test("mink: channels leave QP numbers alone", tools.expect_first_qp_number, nodes[0])
    for node, peer in (nodes, nodes[::-1]):
        for name, (function, *arguments) in (TESTS | OWN[node.stack] | LAST).items():
            tap.test(f"{node.stack}: {name}", function, node, peer, *arguments)
    tap.test("mlx5: the port's and the stored settings migrate", settings_migrate, *nodes[::-1])

# SPDX-License-Identifier: GPL-2.0-or-later
"""The netdev, and what the RDMA device takes from it or reports through the kernel's tools."""

import contextlib
import json
import re

from .lib import guests, selftest, survival, tap, tools

FCS = 4
DRIVERS = {"mink": "mink", "mlx5": "mlx5_core"}
OFFLOADS = ("rx-checksumming", "tx-checksumming", "scatter-gather", "tcp-segmentation-offload")
RESTARTED = "mink_net_restart_queue: .* queue={} .* err=0$"
REPLACED = "mink_net_replace_queues: .* err=0$"
# More datagrams than the SQ has room for, since only a stopped queue can time out.
FILL_SEND_QUEUE = """
import socket, sys
SO_SNDBUFFORCE = 32
with socket.socket(type=socket.SOCK_DGRAM) as udp:
    udp.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 1 << 24)
    for _ in range(1100):
        udp.sendto(b"", (sys.argv[1], 9))
"""
MODERATE_TOO_LONG = """
#include <infiniband/verbs.h>
int main(void)
{
    struct ibv_context *context = ibv_open_device(*ibv_get_device_list(NULL));
    struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { .cq_period = 4096 } };
    return ibv_modify_cq(ibv_create_cq(context, 1, NULL, NULL, 0), &attr);
}"""


def ethtool(node, _):
    output = node.run("for option in '' -i -k; do ethtool $option $MINK_NETDEV; done")
    for line in ("Speed: 100000Mb/s", "Link detected: yes", f"driver: {DRIVERS[node.stack]}\n",
                 f"bus-info: {guests.PCI}", *(f"\n{name}: on" for name in OFFLOADS)):
        tap.expect(line in output, f"no '{line.strip()}' in:\n{output}")


def streams(node, peer, features):
    """With its offloads off, the peer computes every checksum in software, and so checks ours."""
    def switch(state):
        peer.run(f"ethtool -K $MINK_NETDEV rx {state} tx {state} tso {state}")
        if features:
            node.run(f"ethtool -K $MINK_NETDEV {features.replace('off', state)}")

    def checksum_errors():
        lines = "".join(each.run("nstat -asz TcpInCsumErrors") for each in (node, peer))
        return {"tcp": sum(map(int, re.findall(r"Errors +(\d+)", lines)))}

    switch("off")
    with tools.rise(checksum_errors) as errors:
        selftest.require([node, peer], "stream")
        selftest.require([peer, node], "stream")
    switch("on")
    tap.expect_equal(errors["tcp"], 0, "TCP segments with a wrong checksum")


def rping_over_vlan(node, peer):
    with tools.vlan([node, peer], 100) as addresses:
        tools.rping(peer, node, addresses[node])


def rping_from_a_namespace(node, peer):
    """The address is added after the move, because moving a netdev drops its addresses."""
    inside = "ip netns exec inner"
    with tools.vlan([peer], 200) as addresses:
        node.run("ip netns add inner; ip link add link $MINK_NETDEV name inner type vlan id 200; "
                 "ip link set inner netns inner up; "
                 "ip -n inner address add 198.51.100.99/24 dev inner")
        node.await_true(f"{inside} ibv_devinfo -v | grep -q 198.51.100.99")
        tools.rping(node, peer, addresses[peer], client_prefix=inside)
        node.run("ip -n inner link delete inner; ip netns delete inner")


def carrier(node, peer):
    with node.start("ibv_asyncwatch -d $MINK_DEV") as watcher:
        watcher.await_output("async event FD")
        for up, event, state in ((False, "PORT_ERR", "DOWN"), (True, "PORT_ACTIVE", "ACTIVE")):
            node.monitor.execute("set_link", name="nic", up=up)
            watcher.await_output(f"IBV_EVENT_{event}")
            node.await_true(f"grep -qx {int(up)} /sys/class/net/$MINK_NETDEV/carrier")
            tap.expect(f"state {state} " in node.run("rdma link"), f"the port is not {state}")
    selftest.require([node, peer], "data -r one.write.padded")


def mtu_is_quiet(node, _):
    node.run("dmesg --clear; for mtu in 1500 4000 9000; do ip link set $MINK_NETDEV mtu $mtu; done")
    tap.expect_equal(node.run("dmesg"), "", "the kernel's log")


def mtu_from_registration_on(node, _):
    """After a new probe the port has never been up, and its netdev has the default MTU."""
    driver = f"/sys/bus/pci/drivers/{DRIVERS[node.stack]}"
    node.run(f"echo {guests.PCI} > {driver}/unbind; echo {guests.PCI} > {driver}/bind")
    output = node.run("cat /sys/class/net/$MINK_NETDEV/mtu; ibv_devinfo; mink-port-up")
    tap.expect(re.match(r"1500\n.*active_mtu:\s+1024 ", output, re.DOTALL), output)


def device_has_its_name(node, _):
    log = node.run("dmesg")
    tap.expect(guests.PCI in log and "(null)" not in log, log)


def traffic_counters(node, peer):
    """The model counts what it puts on the wire; every tool must report the same numbers."""
    def read():
        sysfs = node.run("cd /sys/class/infiniband/$MINK_DEV/ports/1/counters; "
                         "grep . port_*_data port_*_packets")
        return {**node.stats(), **tools.numbers(node.run("ethtool -S $MINK_NETDEV") + sysfs),
                **json.loads(node.run("rdma -j statistic show link $MINK_DEV/1"))[0]}

    def counters():
        return {name: value for name, value in read().items() if isinstance(value, int)}

    with tools.rise(counters) as counted:
        tools.perftest(peer, node, "write_bw", 8192, 100)
    tap.expect_equal(counted["rx_write_requests"], 100, "rx_write_requests")
    tap.expect_equal(counted["roce_rx_packets"], 200, "packets that the model received")
    tap.expect(100 * 8192 < counted["roce_rx_bytes"] < 100 * 8400, f"bytes: {counted}")
    for way, sysfs_way in (("rx", "rcv"), ("tx", "xmit")):
        packets = counted[f"roce_{way}_packets"]
        octets = counted[f"roce_{way}_bytes"] + FCS * packets
        for name, value in ((f"{way}_vport_rdma_unicast_packets", packets),
                            (f"{way}_vport_rdma_unicast_bytes", octets),
                            (f"port_{sysfs_way}_packets", packets)):
            tap.expect_equal(counted[name], value, name)
        words = counted[f"port_{sysfs_way}_data"]
        tap.expect(abs(4 * words - octets) < 4, f"{words} words in sysfs for {octets} bytes")


def resources(node, _):
    def owned(kind):
        return [each for each in json.loads(node.run(f"rdma -j resource show {kind}"))
                if each.get("comm", "").startswith("ibv_srq_ping")]

    with node.start("ibv_srq_pingpong -d $MINK_DEV -g $MINK_GID -q 3 -s 5000"):
        node.run(f"mink-wait-port localhost {tools.EXCHANGE_PORT}")
        tap.expect_equal([(qp["type"], qp["state"]) for qp in owned("qp")], [("RC", "INIT")] * 3,
                         "QPs")
        tap.expect_equal([mr["mrlen"] for mr in owned("mr")], [5000], "MRs")
        for kind in ("pd", "cq", "srq", "ctx"):
            tap.expect_equal(len(owned(kind)), 1, kind)
    tap.expect_equal(owned("qp"), [], "QPs of a process that has ended")


def statistic(node, name):
    return int(node.run(f"cat /sys/class/net/$MINK_NETDEV/statistics/{name}"))


@contextlib.contextmanager
def queues_recover(node, peer):
    """The netdev must work again by itself, and neither its link nor RDMA may notice."""
    def state():
        return node.run("cat /sys/class/net/$MINK_NETDEV/carrier_changes; "
                        "rdma -j dev show $MINK_DEV")

    survival.pings(node, peer)
    before = state()
    try:
        yield
        survival.pings(node, peer)
        selftest.require([node, peer], "stream")
        tap.expect_equal(state(), before, "carrier changes and the RDMA device")
    except tap.Failed:
        # Leave the next test a working interface.
        node.run(f"mink-fault clear; echo 1 > /sys/bus/pci/devices/{guests.PCI}/reset; "
                 "mink-port-up")
        raise


def oversized_segments(node, peer):
    """A bridge passes TSO frames on whatever their MSS, and the device fails such a WQE."""
    inside = "ip netns exec inner"
    errors = statistic(node, "tx_errors")
    with queues_recover(node, peer):
        peer.run("ip address add 198.51.100.2/24 dev $MINK_NETDEV; "
                 "ip route add 198.51.100.99 dev $MINK_NETDEV advmss 15960")
        node.run("ip netns add inner; ip link add bridge up type bridge; "
                 "ip link add outer mtu 16000 master bridge up type veth "
                 "peer name inner mtu 16000 netns inner; "
                 "ip -n inner address add 198.51.100.99/24 dev inner; "
                 "ip -n inner link set inner up; ip link set $MINK_NETDEV master bridge")
        try:
            node.await_true(f"{inside} ping -q -c 1 -W 1 198.51.100.2")
            with peer.start("iperf3 --server --one-off"):
                peer.run("mink-await-listener 5201")
                with node.start(f"{inside} iperf3 --client 198.51.100.2 --time 0"):
                    guests.await_condition(lambda: statistic(node, "tx_errors") > errors,
                                           "a WQE to fail")
        finally:
            node.run("ip link delete outer; ip link delete bridge; ip netns delete inner")
            peer.run("ip route delete 198.51.100.99; "
                     "ip address delete 198.51.100.2/24 dev $MINK_NETDEV")


def damaged_queue(node, peer, what, events, rules="clear"):
    with queues_recover(node, peer), survival.traces(node, *events):
        node.inject(rules)
        survival.damage(node, what)
        if what == "cq-overrun":
            # More frames than the CQ has entries. Those that meet the overrun are lost.
            peer.start(f"ping -q -f -c 1500 -W 1 {node.ipv4}").finish()
        survival.pings(node, peer)
        listed = node.run("mink-fault; mink-fault clear")
        tap.expect("injected 0" not in listed, f"a fault was never injected:\n{listed}")


def transmit_timeout(node, peer):
    """While MSI-X is off, the interrupt for a send completion is lost for good."""
    msix = f"setpci -s {guests.PCI} CAP_MSIX+2.w"
    queue = "/sys/class/net/$MINK_NETDEV/queues/tx-0"
    timeouts = int(node.run(f"cat {queue}/tx_timeout"))
    with (queues_recover(node, peer),
          survival.traces(node, "mink_net_tx_timeout: .* head=[1-9]", REPLACED)):
        node.run(f"{msix}=0:8000; python3 -c '{FILL_SEND_QUEUE}' {peer.ipv4}; {msix}=8000:8000")
    tap.expect(int(node.run(f"cat {queue}/tx_timeout")) > timeouts, "the queue never timed out")


def refusals_are_explained(node, _):
    link = "ip link set $MINK_NETDEV"
    node.run(f"echo '{MODERATE_TOO_LONG}' | gcc -o /tmp/moderate -xc - -libverbs")
    node.run("echo 'module mink +p' > /proc/dynamic_debug/control")
    try:
        for command, cause in (
                (f"{link} address 02:00:00:00:00:01", "only while the interface is down"),
                (f"{link} down; {link} address 03:00:00:00:00:01", "unicast.*03:00:00:00:00:01"),
                (f"{link} mtu 20000", "mtu greater than device maximum"),
                (f"mink-fault fail-command=ACCESS_REG; {link} mtu 2000", r"mtu 2000.* is 9\d+"),
                ("/tmp/moderate", "cq_period 4096 .* 4095")):
            status, output = node.start(f"dmesg --clear; {command}").finish()
            output += node.run("dmesg")
            tap.expect(status and re.search(cause, output), f"{command}: no '{cause}':\n{output}")
    finally:
        node.run("echo 'module mink -p' > /proc/dynamic_debug/control; mink-port-up")


TESTS = {
    "no line of the log calls the device (null)": (device_has_its_name,),
    "ethtool": (ethtool,),
    "TCP and UDP with every offload": (streams, ""),
    "TCP and UDP with no offload": (streams, "rx off tx off sg off tso off"),
    "rping over IPv4": (lambda node, peer: tools.rping(peer, node, node.ipv4),),
    "rping over IPv6": (lambda node, peer: tools.rping(peer, node, node.ipv6),),
    "rping over a VLAN": (rping_over_vlan,),
    "rping from a network namespace": (rping_from_a_namespace,),
    "traffic counters": (traffic_counters,),
    "rdma resource": (resources,),
    "set_link gives carrier changes and port events": (carrier,),
    "MTU changes log nothing": (mtu_is_quiet,),
    "the active MTU is right from registration on": (mtu_from_registration_on,),
}
OWN = {
    "mink": {
        # The stream fails one WQE after another, and mlx5_core recovers only from the first.
        "recovery from a segment too long to send": (oversized_segments,),
        "recovery from a failed receive WQE": (damaged_queue, "rq-keys", (
            "mink_net_wqe_error: .* queue=RQ .* syndrome=0x4$", RESTARTED.format("RQ"))),
        "recovery from an SQ error event": (damaged_queue, "sq-overfill", (
            "mink_eq_event: .* type=WQ_CATAS_ERROR ", "mink_net_wq_error: ",
            RESTARTED.format("SQ"))),
        "recovery from a CQ overrun": (damaged_queue, "cq-overrun", (
            "mink_net_cq_error: ", REPLACED)),
        "recovery although firmware refuses at first": (damaged_queue, "rq-keys", (
            "mink_net_restart_queue: .* err=-5$", "mink_net_replace_queues: .* err=-5$", REPLACED),
            "fail-command=MODIFY_RQ; fail-command=CREATE_TIR,count=2"),
        "recovery from a transmit time-out": (transmit_timeout,),
        "refusals name the field and its limit": (refusals_are_explained,),
    },
    "mlx5": {},
}

with (tap.suite(), survival.damage_module() as options,
      guests.boot("mink", "mlx5", options=options) as nodes):
    for node, peer in (nodes, nodes[::-1]):
        for name, (function, *arguments) in (TESTS | OWN[node.stack]).items():
            tap.test(f"{node.stack}: {name}", function, node, peer, *arguments)

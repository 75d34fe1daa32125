# SPDX-License-Identifier: GPL-2.0-or-later
"""Virtual functions under both drivers. With the argument `quick`, only that they carry RDMA."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .lib import counters, guests, tap, tools, vfs

# Under KASAN and lockdep, the most that the device can have would take too long.
MANY = 24 if guests.KERNEL == "debug" else 127
VLAN = 7
STRANGER = "02:00:00:00:00:ee"
PERFTEST = "ib_write_bw -d $MINK_DEV -x $MINK_GID -F"


def rping(client, server):
    tools.rping(client, server, server.ipv4)


def carries_rdma(first, second, peer):
    for client, server in (first, second), (second, first.node), (first, peer), (peer, second):
        rping(client, server)


@contextlib.contextmanager
def writing(client, server, options="-D 600", port=18600):
    """Yields the client of a stream of RDMA WRITEs, once that flows."""
    command = f"{PERFTEST} -p {port} {options}"
    with server.start(command) as serving:
        server.run(f"mink-await-listener {port}")
        with client.start(f"{command} {server.ipv4}") as job:
            flows(server)
            yield job
            tap.expect(serving.running() or not serving.finish()[0], "the server has failed")


def writes_received(end):
    return vfs.counters(end)["rx_write_requests"]


def flows(server):
    before = writes_received(server)
    guests.await_condition(lambda: writes_received(server) > before + 5, "WRITEs")


def stops_roce(vf, peer, setting, cause):
    """RoCE that is under way must end when the PF sets this, and the log must say why."""
    vf.node.monitor.execute("qom-set", path=guests.NIC, property="clear-log", value=True)
    with contextlib.suppress(tap.Failed), writing(vf, peer, "-D 600 -u 14") as job:
        vf.set(setting)
        job.finish()
    log = vf.node.monitor.execute("qom-get", path=guests.NIC, property="log")["reports"]
    causes = {each["cause"] for each in log if each["function"] == vf.number + 1}
    tap.expect(causes >= {cause, "no answer"}, f"the VF's reports are {causes}")


def at_rest(node):
    """The model's counters, once mlx5_ib has filled its cache of keys."""
    readings = [node.stats()]
    while len(readings) < 2 or readings[-1]["objects"] != readings[-2]["objects"]:
        time.sleep(2)
        readings.append(node.stats())
    return readings[-1]


def all_come_and_go(node, count):
    before = at_rest(node)
    tap.expect_equal(int(node.run(f"cat {vfs.PF}/sriov_totalvfs")), count, "sriov_totalvfs")
    first, *_, last = vfs.enable(node, count)
    try:
        devices = node.run(f"ls -d {vfs.PF}/virtfn*/infiniband/* {vfs.PF}/virtfn*/net/*").split()
        tap.expect_equal(len(devices), 2 * count, "network and RDMA devices")
        for vf in first, last:
            vf.move_in()
        rping(last, first)
        last.set("max_tx_rate 100 vlan 5 spoofchk on trust on")
    finally:
        vfs.disable(node)
    for name in "objects", "guest_errors", "leaked_objects", "leaked_pages":
        tap.expect_equal(node.stats()[name], before[name], name)


def exclusive_mode(node, peer):
    node.await_true("rdma system set netns exclusive 2> /dev/null")
    try:
        first, second = vfs.enable(node, 2)
        for vf in first, second:
            vf.move_in(exclusive=True)
            tap.expect_equal(vf.run("ls /sys/class/infiniband"), vf.run("echo $MINK_DEV"), "names")
        carries_rdma(first, second, peer)
    finally:
        vfs.disable(node)
        node.await_true("rdma system set netns shared 2> /dev/null")


def mac(vf, peer):
    vf.set(f"mac {vf.mac}")
    vf.bind(vf.stack)
    tap.expect_equal(vf.node.run(f"cat {vf.path}/net/*/address {vf.path}/infiniband/*/node_guid"),
                     f"{vf.mac}\n0200:00ff:fe00:00{vf.mac[-2:]}\n", "the address and the GUID")
    vf.move_in()
    rping(peer, vf)


def spoofchk(vf, peer):
    vf.set(f"mac {vf.mac} trust on")
    vf.set_address(STRANGER)
    try:
        peer.run("ip neighbour flush all")
        stops_roce(vf, peer, "spoofchk on", "the vport's ingress ACL drops the frame")
        tap.expect(not tools.reaches(vf, peer), "a forged address gets through")
        vf.set_address(vf.mac)
        peer.run("ip neighbour flush all")
        rping(vf, peer)
    finally:
        vf.set("spoofchk off trust off")


def vlan(vf, other, peer):
    peer.run(f"ip link add link $MINK_NETDEV name vlan up type vlan id {VLAN}")
    try:
        vf.set(f"vlan {VLAN} qos 3")
        tap.expect(not tools.reaches(vf, peer) and not tools.reaches(other, vf),
                   "untagged peers are reached")
        other.set(f"vlan {VLAN}")
        rping(vf, other)

        peer.run("ip address add 192.0.2.99/32 dev vlan; "
                 f"ip route add {vf.ipv4} dev vlan src 192.0.2.99")
        peer.await_true("grep -qs c000:0263 /sys/class/infiniband/$MINK_DEV/ports/1/gids/*")
        with tools.rise(lambda: counters.ethtool(peer)) as rise:
            tools.rping(vf, peer, "192.0.2.99")
        tap.expect(rise["rx_prio3_packets"] > 50, "RoCE does not have the priority")
    finally:
        peer.run("ip link delete vlan")
        vf.set("vlan 0")
        other.set("vlan 0")
    vf.run("ip neighbour flush all")
    rping(vf, peer)


def state(vf, other, peer):
    try:
        stops_roce(vf, peer, "state disable", "vport is down")
        vf.await_true("grep -q DOWN /sys/class/infiniband/$MINK_DEV/ports/1/state")
        vf.set("state enable")
        vf.node.monitor.execute("set_link", name="nic", up=False)
        other.await_true("grep -qx 0 /sys/class/net/$MINK_NETDEV/carrier")
        other.set("state enable")
        for each in vf, other:
            each.await_gid()
        rping(vf, other)
    finally:
        vf.node.monitor.execute("set_link", name="nic", up=True)
        for each in vf, other:
            each.set("state auto")
            each.await_gid()
        vf.node.await_true("grep -q ACTIVE /sys/class/infiniband/$MINK_DEV/ports/1/state")


def trust(vf, peer):
    """Only a trusted VF is given frames for addresses that it has not asked for."""
    def overheard():
        with tools.rise(lambda: counters.ethtool(vf)) as rise:
            peer.run("bash -c 'for i in {1..20}; do echo > /dev/udp/192.0.2.98/4791; done'")
            time.sleep(1)
        return rise["rx_vport_unicast_packets"] >= 20

    peer.run(f"ip neighbour replace 192.0.2.98 lladdr {STRANGER} dev $MINK_NETDEV")
    vf.run("ip link set $MINK_NETDEV promisc on")
    try:
        tap.expect(not overheard(), "a VF that is not trusted is promiscuous")
        vf.set("trust on")
        guests.await_condition(overheard, "a trusted VF to be promiscuous")
    finally:
        vf.set("trust off")
        vf.run("ip link set $MINK_NETDEV promisc off")


def max_tx_rate(vf, peer):
    """Only the upper bound is checked, because a busy host can make any transfer slow."""
    def seconds(transfer):
        began = time.monotonic()
        transfer()
        return time.monotonic() - began

    vf.set("max_tx_rate 8")
    try:
        tap.expect(seconds(lambda: tools.perftest(vf, peer, "write_bw", 65536, 64, "-u 20")) > 4,
                   "4 MiB of RoCE took less than 4 s")
        tap.expect(seconds(lambda: vf.run(f"ping -q -f -l 8 -c 750 -s 4000 {peer.ipv4}")) > 2.9,
                   "3 MB of Ethernet took less than 3 s")
    finally:
        vf.set("max_tx_rate 0")


def settings_are_shown(vf):
    vf.set(f"mac {vf.mac} vlan 9 qos 2 max_tx_rate 500 spoofchk on trust on state enable")
    shown = json.loads(vf.node.run("ip -s -j link show $MINK_NETDEV"))[0]["vfinfo_list"][vf.number]
    vf.set("vlan 0 max_tx_rate 0 spoofchk off trust off state auto")
    tap.expect_equal([shown[key] for key in ("address", "spoofchk", "trust", "link_state")],
                     [vf.mac, True, True, "enable"], "the settings")
    tap.expect_equal((shown["vlan_list"][0]["vlan"], shown["rate"]["max_tx"]), (9, 500), "numbers")
    tap.expect(shown["stats"]["tx"]["tx_packets"], "the VF has sent nothing")


def disturbs_no_other(vf, other, peer):
    """The VF is reset and unbound with work in flight, while its neighbour's goes on.

    That has a long ACK timeout, so that only a lost packet counts as an error, and not a busy host.
    """
    with (writing(other, peer, "-D 600 -u 22") as job,
          tools.rise(lambda: vfs.counters(other)) as rise):
        for action in f"echo 1 > {vf.path}/reset", None:
            with contextlib.suppress(tap.Failed), writing(vf, vf.node, port=18601):
                vf.node.run(action) if action else vf.bind(vf.stack)
            vf.run("ip link set $MINK_NETDEV netns 1 || true")
            vf.move_in()
            flows(peer)
        tap.expect(job.running(), "the neighbour's transfer has ended")
    tap.expect_equal({name for name in rise if rise[name] and "err" in name}, set(), "its errors")
    rping(vf, other)


def migrates(vf, other, peer):
    vf.set("max_tx_rate 100")
    try:
        with writing(vf, other, "-D 600 -u 22") as job:
            vf.node.act("migrate")
            vf.node.__dict__.pop("monitor", None)
            flows(other)
            tap.expect(job.running(), "the transfer has ended")
    finally:
        vf.set("max_tx_rate 0")
    rping(peer, vf)


def come_back_after_the_pf(vf, peer, how):
    device = vf.run("readlink -f /sys/class/infiniband/$MINK_DEV/device").strip()
    before = vf.node.run(f"stat -c %i {device}/infiniband/*")
    vf.node.run(how)
    vf.node.await_true(f"now=$(stat -c %i {device}/infiniband/* 2> /dev/null) && "
                       f"[ $now != {int(before)} ]")
    vf.run("ip link set $MINK_NETDEV netns 1 || true")
    vf.node.run("mink-port-up")
    vf.move_in()
    rping(vf, peer)


def under_the_other_driver(node, peer):
    node.run("modprobe -a mink mlx5_ib")
    first, second = vfs.enable(node, 2)
    try:
        first.bind("mink")
        second.bind("mlx5")
        for vf in first, second:
            vf.move_in()
        carries_rdma(first, second, peer)
    finally:
        vfs.disable(node)


def under_vfio(node, stack, peer):
    variables = " ".join(node.run(f"mink-port-up {stack}").split())
    vf, = vfs.enable(node, 1)
    try:
        node.run(f"{variables}; ip link set $MINK_NETDEV vf 0 mac {vf.mac}; "
                 f"ip address del {node.ipv4}/24 dev $MINK_NETDEV")
        vf.bind("vfio")
        pci = f"MINK_PCI=$(basename $(readlink {vf.path}))"
        output = node.run(f"{pci}; minkctl selftest $MINK_PCI")
        tap.expect_equal(len(re.findall("^ok ", output, re.M)), 7, output)
        peer.run(f"ip neighbour replace {node.ipv4} lladdr {vf.mac} dev $MINK_NETDEV")
        tap.at_once(lambda each: each[0].run(f"{each[1]} ./vfio-user peer"),
                    [(node, f"{pci} MAC={vf.mac}"), (peer, f"MAC={peer.mac}")])
    finally:
        vfs.disable(node)


def explanation(stack, script, *options):
    return subprocess.run([guests.LAUNCHER, "run", "--stack", stack, "--kernel", guests.KERNEL,
                           "--timeout", "120", *options, "--", "sh", "-ec", script],
                          capture_output=True, text=True).stderr


def loss_is_explained(stack):
    script = f"""
        echo 1 > {vfs.PF}/sriov_numvfs; netdev=$(ls {vfs.PF}/virtfn0/net)
        ip link set $MINK_NETDEV vf 0 mac {STRANGER} spoofchk on
        ip link set $netdev up; ip address add 198.51.100.1/24 dev $netdev
        ip neighbour add 198.51.100.2 lladdr 02:00:00:00:00:01 dev $netdev
        mink-fault -d $netdev clear
        until ! timeout 3 rping -c -I 198.51.100.1 -a 198.51.100.2 -C 1 2>&1 |
            grep -q 'ADDR_ERROR\\|rdma_resolve_addr'; do :; done"""
    output = explanation(stack, script, "--explain")
    tap.expect(re.search("VF 0: a packet from QP .* did not leave: the PF does not allow", output),
               output)


def missing_guid_is_explained(stack):
    script = f"""
        echo 1 > {vfs.PF}/sriov_numvfs; netdev=$(ls {vfs.PF}/virtfn0/net)
        ip link set $netdev up; ip address add 198.51.100.1/24 dev $netdev
        until grep -qs c633:6401 {vfs.PF}/virtfn0/infiniband/*/ports/1/gids/*; do sleep 0.1; done
        rping -c -I 198.51.100.1 -a 198.51.100.1 -C 1"""
    output = explanation(stack, script, "--strict=1")
    tap.expect(re.search("ADDR_ERROR.*note: a VF's RDMA device started with the GUID 0", output,
                         re.S), output)


def test_stack(node, peer):
    def test(name, function, *arguments):
        tap.test(f"{node.stack}: {name}", function, *arguments)

    test("16 VFs come and go, and leave nothing", all_come_and_go, node, 16)
    test("rdma_cm in exclusive namespaces", exclusive_mode, node, peer)
    with vfs.in_namespaces(node, 2) as (vf, other):
        test("rdma_cm in shared namespaces", carries_rdma, vf, other, peer)
        test("mac", mac, vf, peer)
        test("spoofchk", spoofchk, vf, peer)
        test("vlan", vlan, vf, other, peer)
        test("state", state, vf, other, peer)
        test("trust", trust, vf, peer)
        test("max_tx_rate", max_tx_rate, vf, peer)
        test("the settings are shown", settings_are_shown, vf)
        test("a VF's reset disturbs no other", disturbs_no_other, vf, other, peer)
        test("VFs migrate under traffic", migrates, vf, other, peer)
        test("VFs come back after the PF's reset", come_back_after_the_pf, vf, peer,
             f"echo 1 > {vfs.PF}/reset")
        if node.stack == "mink":
            test("VFs come back after a fatal error", come_back_after_the_pf, vf, peer,
                 "mink-fault fatal")
    test("VFs under the other driver", under_the_other_driver, node, peer)


def full():
    for stacks in ("mink", "mlx5"), ("mlx5", "mink"):
        with guests.boot(*stacks) as nodes:
            test_stack(*nodes)
        # An x86 CPU has some 200 interrupt vectors.
        options = ["--device-property", f"vfs={MANY}", "--cpus", str(MANY // 16 + 1)]
        with guests.boot(stacks[0], options=options) as nodes:
            tap.test(f"{stacks[0]}: {MANY} VFs", all_come_and_go, *nodes, MANY)
        tap.test(f"{stacks[0]}: a VF's loss is explained", loss_is_explained, stacks[0])
        tap.test(f"{stacks[0]}: a missing GUID is explained", missing_guid_is_explained, stacks[0])
    with tempfile.TemporaryDirectory() as share:
        shutil.copy(Path(__file__).with_name("vfio-user.c"), share)
        subprocess.run([guests.LAUNCHER, "env", "--", "gcc", "-O2", "-o", "vfio-user",
                        "vfio-user.c", "-lminkvfio", "-lmlx5", "-libverbs"], cwd=share, check=True)
        with guests.boot("vfio", "mink", share=share) as (node, peer):
            for stack in "mink", "mlx5":
                tap.test(f"{stack}: a VF runs the VFIO driver", under_vfio, node, stack, peer)


def quick():
    with guests.boot("mink", "mlx5") as nodes:
        for node, peer in nodes, nodes[::-1]:
            with vfs.in_namespaces(node, 2) as pair:
                tap.test(f"{node.stack}: VFs carry RDMA", carries_rdma, *pair, peer)


with tap.suite():
    quick() if sys.argv[1:] == ["quick"] else full()

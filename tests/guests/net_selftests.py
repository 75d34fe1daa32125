# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux's own drivers/net selftests on the stock driver, beside those on virtio-net.

The guest under test has two NICs, and the second is the tests' remote end, in a namespace. Another
guest joins the two links, as a cable would.
"""

import collections
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .lib import guests, tap

PACKAGES = "bpftool,jq,libmnl-dev,netsniff-ng,python3-jsonschema,python3-yaml,socat"
STACKS = {"mlx5": "mlx5", "virtio-net": "rxe"}
PROGRAM_SECONDS = 900
# The tests of RSS contexts need this many queues.
CPUS = "10"
NOT_RUN = {
    "netcons_basic.sh": "runs only on netdevsim",
    "hw/ethtool.sh": "needs two ports that one cable joins",
    "hw/ethtool_extended_state.sh": "needs two ports that one cable joins",
    "hw/ethtool_mm.sh": "needs two ports that one cable joins",
    "hw/hw_stats_l3.sh": "is for switches",
    "hw/hw_stats_l3_gre.sh": "is for switches",
}

# A bridge would keep pause frames to itself.
CABLE = """
join() {
    ethtool -K $1 gro off; ip link set $1 promisc on; tc qdisc add dev $1 ingress
    tc filter add dev $1 ingress matchall action mirred egress redirect dev $2
}
set -- $MINK_NETDEVS; join $1 $2; join $2 $1"""
PREPARE = """
modprobe -a pppoe netconsole; mountpoint -q /sys/kernel/config ||
    mount -t configfs configfs /sys/kernel/config
echo 1 > /proc/sys/net/ipv6/conf/all/keep_addr_on_down"""
# iperf3 3.18 deadlocks if SIGTERM finds it in malloc(), and the tests end it with that signal.
WRAP_IPERF3 = """
echo '#!/bin/sh
exec timeout --foreground --kill-after=5 0 /usr/bin/iperf3 "$@"' > /usr/local/bin/iperf3
chmod +x /usr/local/bin/iperf3"""
# Each Python program starts from this, whatever the one before has left behind.
WITH_REMOTE = """
set -- $MINK_NETDEVS
ip netns add remote; ip link set $2 netns remote; trap "ip -n remote link set $2 netns 1
    ip netns delete remote" EXIT
configure() {
    $3 ip link set $1 xdp off; $3 ip link set $1 mtu 1500 up; $3 ip link set lo up
    $3 ip address flush $1 scope global
    $3 ip address add 203.0.113.$2/24 dev $1; $3 ip address add 2001:db8:9::$2/64 dev $1 nodad
}
configure $1 1; configure $2 2 'ip netns exec remote'
ip -n remote route add 2001:db8:a::/64 via 2001:db8:9::1
ethtool -K $1 ntuple on 2> /dev/null || :
until ping -q -c 1 -W 1 203.0.113.2 > /dev/null; do :; done
export NETIF=$1 REMOTE_NETIF=$2 REMOTE_TYPE=netns REMOTE_ARGS=remote KSFT_MACHINE_SLOW=yes
export LOCAL_V4=203.0.113.1 REMOTE_V4=203.0.113.2 LOCAL_V6=2001:db8:9::1 REMOTE_V6=2001:db8:9::2
export LOCAL_PREFIX_V6=2001:db8:a::/64
set --"""
# The older shell scripts take two ports as arguments.
WITH_TWO_PORTS = "set -- $MINK_NETDEVS; ip address flush $1; ip address flush $2"
RESULT = re.compile(r"^(not )?ok \d+ (\S.*?)(?: *# (SKIP|XFAIL) *(.*))?$", re.M)


def parse(program, status, output):
    """Returns the outcome and the detail of each of the program's cases."""
    cases, start = {}, 0
    for match in RESULT.finditer(output):
        outcome = "failed" if match[1] else "skipped" if match[3] else "passed"
        cases[f"{program}: {match[2]}"] = outcome, match[4] or output[start:match.start()]
        start = match.end()
    if not cases or status not in (0, 1, 4) or (status == 1 and "not ok" not in output):
        outcome = {0: "passed", 4: "skipped"}.get(status, "failed")
        skip = re.search(r"^\S*KsftSkipEx: (.*)", output, re.M)
        cases[program] = ("skipped", skip[1]) if skip else (outcome, output[start:])
    return cases


def run_program(node, folder, program):
    script = Path("selftests/drivers/net", program)
    old = script.suffix == ".sh" and "DRIVER_TEST_CONFORMANT" not in (folder / script).read_text()
    job = node.start(f"{WITH_TWO_PORTS if old else WITH_REMOTE}\n"
                     f"cd /tmp/{script.parent}; timeout {PROGRAM_SECONDS} ./{script.name} $*")
    return parse(program, *job.finish(PROGRAM_SECONDS + 60))


def run_all(stack, folder, programs):
    options = ["--nics", "2", "--cpus", CPUS, "--packages", PACKAGES, "--share", folder]
    with guests.boot(stack, "rxe", options=options) as (node, cable):
        cable.run(CABLE)
        node.run(f"cp -r {folder}/selftests /tmp; {PREPARE}{WRAP_IPERF3}")
        return {name: result for program in programs
                for name, result in run_program(node, folder, program).items()}


def report(ours, virtio):
    """All but a pass is reported as a skip, so that tests/skips.txt must give the reason."""
    for name, (outcome, detail) in ours.items():
        only = virtio.get(name, [None])[0] == "passed"
        if outcome == "passed":
            tap.report(name, True)
        elif outcome == "failed":
            tap.report(f"{'only virtio-net passes' if only else 'fails'}: {name}", True, detail,
                       skip="it fails")
        else:
            tap.report(f"{'only virtio-net runs' if only else 'skips'}: {name}", True,
                       skip=" ".join(detail.split()) or "no reason")
    for nic, cases in zip(STACKS, (ours, virtio)):
        counts = collections.Counter(outcome for outcome, _ in cases.values())
        tap.note(f"{nic}: {counts['passed']} pass, {counts['failed']} fail, "
                 f"{counts['skipped']} skip")


def main(folder):
    subprocess.run([guests.LAUNCHER, "env", "--kernel", guests.KERNEL, "--packages", PACKAGES,
                    "--share", folder, "--", "tests/guests/build-net-selftests", folder],
                   stdout=sys.stderr, check=True)
    listed = (folder / "selftests/kselftest-list.txt").read_text().replace(":", "/")
    programs = list(filter(tap.wanted, re.findall(r"^drivers/net/(.*)", listed, re.M)))
    for program in sorted(NOT_RUN.keys() & programs):
        tap.report(f"not run: {program}", True, skip=NOT_RUN[program])
        programs.remove(program)
    report(*tap.at_once(lambda stack: run_all(stack, folder, programs), STACKS.values()))


with tap.suite(), tempfile.TemporaryDirectory(prefix="mink-") as name:
    main(Path(name))

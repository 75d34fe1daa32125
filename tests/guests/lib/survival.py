# SPDX-License-Identifier: GPL-2.0-or-later
"""Helpers for the suites that inject faults and check recovery."""

import contextlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from common.case import KBUILD

from . import guests, selftest, tap, tools

BAD_LINK = "drop=0.05,duplicate=0.01,reorder=0.01,corrupt=0.01"
CHECKOUT = Path(__file__).resolve().parents[3]
TRACING = "/sys/kernel/tracing"


def pinned_pages(node):
    lines = node.run("cat /proc/sys/vm/stat_refresh /proc/vmstat").splitlines()
    counts = dict(line.split() for line in lines)
    return int(counts["nr_foll_pin_acquired"]) - int(counts["nr_foll_pin_released"])


@contextlib.contextmanager
def nothing_left(node):
    objects = node.stats()["objects"]
    yield
    guests.await_condition(lambda: not pinned_pages(node), "pages to be unpinned")
    # mlx5_ib caches memory keys, so its count of objects does not return to the start.
    if node.stack == "mink":
        guests.await_condition(lambda: node.stats()["objects"] == objects, "objects to go")


def bad_link(pair, operations):
    devices = [node for node in pair if node.stack != "rxe"]
    # With an ACK timeout of 16, the retries last 2 s in all, in case the host does not schedule
    # the peer. Under KASAN, rxe needs longer than that to reach the end of the first burst.
    timeout = 20 if guests.KERNEL == "debug" and devices != pair else 16

    def totals():
        return {name: sum(node.stats()[name] for node in devices)
                for name in ("injected_faults", "icrc_errors")}

    try:
        for node in devices:
            node.inject(BAD_LINK)
        with tools.rise(totals) as counted:
            selftest.require(pair, "lossy",
                             f"MINK_OPERATIONS={operations} MINK_ACK_TIMEOUT={timeout}")
    finally:
        for node in devices:
            node.inject("clear")
    tap.expect(counted["injected_faults"] > 0.05 * operations and counted["icrc_errors"],
               f"the link was too good: {counted}")


def works(node, peer):
    """Waits until the node's RDMA device is back, and checks a WRITE to the peer."""
    node.await_true(f"[ -e /sys/bus/pci/devices/{guests.PCI}/infiniband_verbs/uverbs0 ]")
    node.run("mink-port-up")
    selftest.require([node, peer], "data -r one.write.padded")


def lose_under_traffic(node, take_away):
    with node.start("mink-test-lost") as application:
        application.await_output("busy")
        take_away()
        application.wait()
    tap.expect_equal(pinned_pages(node), 0, "pinned pages")


@contextlib.contextmanager
def damage_module():
    """Builds tests/guests/module/, and yields the launcher's options that add it to guests."""
    with tempfile.TemporaryDirectory(prefix="mink-") as name:
        for source in ("firmware-iface", "kernel", "tests/guests/module"):
            shutil.copytree(CHECKOUT / source, Path(name, Path(source).name))
        subprocess.run([guests.LAUNCHER, "env", "--kernel", guests.KERNEL, "--", "sh", "-c",
                        f'{KBUILD} -s M="$PWD/module" modules >&2'], cwd=name, check=True)
        yield ["--modules", Path(name, "module")]


def damage(node, what):
    node.run(f"modprobe mink_damage what={what} netdev=$MINK_NETDEV || {{ dmesg | tail; exit 1; }}")
    node.run("rmmod mink_damage")


@contextlib.contextmanager
def traces(node, *patterns):
    """Each pattern starts with the name of one of mink.ko's tracepoints, and must match in turn."""
    enable = " ".join(f"mink:{pattern.partition(':')[0]}" for pattern in patterns)
    node.run(f"mountpoint -q {TRACING} || mount -t tracefs tracefs {TRACING}; "
             f"echo > {TRACING}/trace; echo {enable} > {TRACING}/set_event")

    def all_match():
        lines = iter(node.run(f"cat {TRACING}/trace").splitlines())
        return all(any(re.search(pattern, line) for line in lines) for pattern in patterns)

    try:
        yield
        guests.await_condition(all_match, f"the trace events {patterns}")
    except tap.Failed as failure:
        raise tap.Failed(f"{failure}\n{node.run(f'tail -n 30 {TRACING}/trace')}") from None
    finally:
        node.run(f"echo > {TRACING}/set_event")


def pings(node, peer):
    """Waits until the network device carries frames both ways, without reconfiguring it."""
    node.await_true(f"ping -q -c 1 -W 1 {peer.ipv4} > /dev/null")

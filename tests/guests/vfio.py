# SPDX-License-Identifier: GPL-2.0-or-later
"""The VFIO driver and minkctl, and rdma-core's VFIO driver as a judge of the model."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .lib import guests, tap, tools

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]

BUILD = """
gcc -O2 -o vfio-user vfio-user.c -lminkvfio -lmlx5 -libverbs
gcc -O2 -I. -o vfio-firmware vfio-firmware.c -lminkvfio \\
    -Wl,--wrap=ioctl,--wrap=poll,--wrap=usleep,--wrap=clock_gettime
"""
MOCK_CASES = {
    "syndrome-alone": "a syndrome alone fails no command",
    "stall-alone": "a stopped health counter alone fails no command",
    "syndrome-and-stall": "a syndrome with a stopped health counter fails the device",
    "reset-request": "a request for a reset fails the device",
    "command-timeout": "a time-out stops DMA before the mailboxes are unmapped",
    "page-requests": "every page request is answered, though commands fail",
    "late-pages": "closing waits for pages that come back late",
    "kept-pages": "closing reports pages that never come back, and stops DMA first",
}


def build(share):
    for folder in ("firmware-iface", "userspace/vfio"):
        shutil.copytree(CHECKOUT / folder, Path(share, Path(folder).name))
    for source in ("vfio-user.c", "mock/vfio-firmware.c"):
        shutil.copy(HERE / source, share)
    subprocess.run([guests.LAUNCHER, "env", "--", "sh", "-ec", BUILD], cwd=share, check=True)


def holds_nothing(node):
    stats = node.stats()
    for name in ("objects", "pages", "leaked_objects", "leaked_pages"):
        tap.expect_equal(stats[name], 0, name)


def info(node):
    facts = json.loads(node.run("minkctl info --json $MINK_PCI"))
    tap.expect_equal(facts["device"]["mac"], node.mac, "the address")
    tap.expect_equal(facts["limits"]["message_bytes"], 1 << 30, "the longest message")
    tap.expect_equal(facts["general_caps"]["roce"], 1, "RoCE")
    text = node.run("minkctl info 01:00.0")
    tap.expect_equal(text.split(), [str(word) for section, items in facts.items() for word in (
        section, *(part for name, value in items.items() for part in (f"{name}:", value)))], "text")
    holds_nothing(node)


def selftest(node, rules="clear"):
    node.inject(rules)
    with tools.rise(node.stats) as risen:
        output = node.run("minkctl selftest $MINK_PCI")
    node.inject("clear")
    tap.expect_equal(len(re.findall("^ok ", output, re.M)), 7, output)
    tap.expect(risen["roce_rx_bytes"] > 800000, "too little went through the device")
    tap.expect_equal(risen["guest_errors"], 1, "guest errors, counting the unknown opcode")
    holds_nothing(node)


def selftest_notices(node):
    node.inject("fail-wqe,nth=8")
    status, output = node.start("minkctl selftest $MINK_PCI").finish()
    tap.expect(status == 1 and "not ok 4 SEND" in output, output)


def bring_up_unwinds(node):
    for nth in range(1, 16):
        node.inject(f"clear; fail-command,nth={nth}")
        status, output = node.start("minkctl info $MINK_PCI").finish()
        tap.expect(status == 2 and "failed with INTERNAL_ERROR" in output, f"{nth}: {output}")
        holds_nothing(node)
    node.inject("clear")


def pages_come_back_late(node):
    """The first two MANAGE_PAGES commands give the boot pages and the init pages."""
    node.inject("fail-command=MANAGE_PAGES,nth=3,count=5")
    try:
        node.run("minkctl info $MINK_PCI")
    finally:
        node.inject("clear")
    holds_nothing(node)


def pages_never_come_back(node):
    node.inject("fail-command=MANAGE_PAGES,nth=3,count=all")
    status, output = node.start("minkctl info $MINK_PCI > /dev/null").finish()
    node.inject("clear")
    tap.expect(status == 2 and re.search(r"firmware keeps \d+ pages", output), output)
    holds_nothing(node)


def refusals(node, other):
    for where, arguments, cause in ((node, "info 0000:09:00.0", "there is no PCI device"),
                                    (node, "info eth0", "'eth0' is not a PCI address"),
                                    (node, "info", "usage:"),
                                    (node, "record $MINK_PCI /absent/x", "/absent/x: No such"),
                                    (node, "record $MINK_PCI /dev/full", "No space left"),
                                    (other, "info 01:00.0", "bound to mink, not to vfio-pci")):
        status, output = where.start(f"minkctl {arguments}").finish()
        tap.expect(status == 2 and cause in output, f"{arguments}: {output}")


def record(node):
    node.run("minkctl record $MINK_PCI a; minkctl record $MINK_PCI > b; cmp a b; minkctl diff a b")
    node.inject("fail-command=QUERY_ADAPTER")
    status, output = node.start("minkctl record $MINK_PCI b; minkctl diff a b").finish()
    tap.expect_equal((status, output), (1, "adapter.STATUS: OK(0) INTERNAL_ERROR(0x1)\n"), "diff")


def stray_dma(node):
    node.run("./vfio-user stray; dmesg | grep 'DMAR.*fault addr'")
    selftest(node)


def rdma_core(node):
    with tools.rise(node.stats) as risen:
        node.run("./vfio-user rdma-core")
    tap.expect(risen["commands"] > 15, "it sent hardly a command")


def to_a_verbs_guest(node, other):
    other.run(f"ip neighbour replace {node.ipv4} lladdr {node.mac} dev $MINK_NETDEV")
    tap.at_once(lambda each: each.run(f"MAC={each.mac} ./vfio-user peer"), (node, other))


with tap.suite(), tempfile.TemporaryDirectory() as share:
    build(share)
    with guests.boot("vfio", "mink", share=share) as (vfio, mink):
        tap.test("minkctl info", info, vfio)
        tap.test("minkctl selftest", selftest, vfio)
        tap.test("minkctl selftest on a bad link", selftest, vfio, "duplicate=0.05,reorder=0.02")
        tap.test("a failure at each command of bring-up", bring_up_unwinds, vfio)
        tap.test("firmware pages: closing asks again", pages_come_back_late, vfio)
        tap.test("firmware pages: closing reports a loss", pages_never_come_back, vfio)
        for case, name in MOCK_CASES.items():
            tap.test(f"mock firmware: {name}", vfio.run, f"./vfio-firmware {case}")
        tap.test("mistakes are named", refusals, vfio, mink)
        tap.test("minkctl record", record, vfio)
        tap.test("DMA outside the mapping is stopped", stray_dma, vfio)
        tap.test("checked traffic with a mink guest", to_a_verbs_guest, vfio, mink)
        tap.test("minkctl selftest notices a failure", selftest_notices, vfio)
        tap.test("rdma-core's VFIO driver registers memory", rdma_core, vfio)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Ways to run one feature's selftests and tools: on a lossy link, and through a migration."""

import contextlib
import itertools
from pathlib import Path

from . import guests, selftest, tap, tools

LOSSY_LINK = "drop=0.02,duplicate=0.01,reorder=0.01,corrupt=0.005"
# With this ACK timeout, a QP retries for 2 s, which leaves room for a host that is busy.
ACK_TIMEOUT = 16


def add_swap(node):
    node.run("modprobe brd rd_nr=1 rd_size=65536; mkswap -q /dev/ram0; swapon /dev/ram0")


@contextlib.contextmanager
def lossy_link(nodes):
    def totals():
        return {"faults": sum(node.stats()["injected_faults"] for node in nodes)}

    try:
        for node in nodes:
            node.inject(LOSSY_LINK)
        with tools.rise(totals) as counted:
            yield
    finally:
        for node in nodes:
            node.inject("clear")
    tap.expect(counted["faults"], "the link was too good")


def _selftest_with_losses(nodes, command):
    with lossy_link(nodes):
        selftest.require(nodes, command, f"MINK_ACK_TIMEOUT={ACK_TIMEOUT} MINK_OPERATIONS=120")


def test_with_losses(nodes, command):
    """Only for tests that expect no error, since the NAK that reports one may be lost."""
    tap.test(f"{selftest.label(nodes)}: {command} on a lossy link", _selftest_with_losses, nodes,
             command)


def test_perftest(pair, verb, options):
    def run():
        tools.perftest(*pair, verb, 16384, 100, f"{options} -u {ACK_TIMEOUT}")

    def run_with_losses():
        with lossy_link(pair):
            run()

    name = f"{selftest.label(pair)}: ib_{verb} {options}"
    tap.test(name, run)
    tap.test(f"{name} on a lossy link", run_with_losses)


def await_traffic(node, jobs, least):
    """Returns whether the jobs have moved `least` packets and are still at it."""
    def packets():
        return node.stats()["roce_rx_packets"]

    enough = packets() + least
    guests.await_condition(lambda: packets() > enough or not jobs[0].running(), "traffic")
    return packets() > enough and jobs[0].running()


def _migrate(node, asker):
    before = node.qemu_pid()
    asker.run(f"mink-node migrate node{node.rank}")
    del node.monitor
    tap.expect(node.qemu_pid() != before and not Path(f"/proc/{before}").exists(),
               "the guest is still in its first QEMU")


def outlasts_migrations(pair, command, operations, least_packets):
    """Every run must pass. If one ends before both nodes have moved, a longer one follows."""
    for factor in (4 ** round for round in itertools.count()):
        errors = [node.stats()["guest_errors"] for node in pair]
        jobs = selftest.start(pair, command, f"MINK_ACK_TIMEOUT={ACK_TIMEOUT} "
                                             f"MINK_OPERATIONS={operations * factor}")
        busy = await_traffic(pair[1], jobs, least_packets)
        for node in pair:
            _migrate(node, asker=pair[0])
            busy = busy and await_traffic(node, jobs, least_packets)
        for job in jobs:
            tap.expect("\nok 1 " in job.wait(selftest.PATIENCE_SECONDS), "the traffic did not run")
        tap.expect_equal([node.stats()["guest_errors"] for node in pair], errors, "guest errors")
        if busy:
            return


def test_migration(pair, command, operations):
    """The command runs one test, whose length MINK_OPERATIONS sets."""
    name = f"{selftest.label(pair)}: {command} outlasts the migration of each end"
    if guests.VFIO_USER:
        tap.report(name, True, skip="over vfio-user")
    else:
        tap.test(name, outlasts_migrations, pair, command, operations, 300)

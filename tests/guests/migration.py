# SPDX-License-Identifier: GPL-2.0-or-later
"""Snapshots and live migration of guests that are at work, under both stacks."""

import itertools
import tempfile
from pathlib import Path

from .lib import guests, selftest, tap

# With this ACK timeout, a QP retries for 2 s, which leaves room for a host that is busy.
TRAFFIC = "MINK_ACK_TIMEOUT=16 MINK_OPERATIONS={}"
OPERATIONS = 50_000


def packets(node):
    return node.stats()["roce_rx_packets"]


def await_traffic(node, jobs):
    """Returns whether the jobs have moved packets and are still at it."""
    enough = packets(node) + 1000
    guests.await_condition(lambda: packets(node) > enough or not jobs[0].running(), "traffic")
    return packets(node) > enough and jobs[0].running()


def migrate(node, asker):
    before = node.qemu_pid()
    asker.run(f"mink-node migrate node{node.rank}")
    del node.monitor
    tap.expect(node.qemu_pid() != before and not Path(f"/proc/{before}").exists(),
               "the guest is still in its first QEMU")


def traffic_outlasts_migrations(pair):
    """Every run must pass. If one ends before both nodes have moved, a longer one follows."""
    for factor in (4 ** round for round in itertools.count()):
        errors = [node.stats()["guest_errors"] for node in pair]
        jobs = selftest.start(pair, "lossy", TRAFFIC.format(OPERATIONS * factor))
        busy = await_traffic(pair[1], jobs)
        for node in pair:
            migrate(node, asker=pair[0])
            busy = busy and await_traffic(node, jobs)
        for job in jobs:
            tap.expect("\nok 1 " in job.wait(selftest.PATIENCE_SECONDS), "the traffic did not run")
        tap.expect_equal([node.stats()["guest_errors"] for node in pair], errors, "guest errors")
        if busy:
            return


def files_stay_open(node, share):
    script = """exec 3> written 4< read; echo first >&3; read -r one <&4; inode=$(stat -c %i read)
        mink-node migrate $(hostname)
        echo second >&3; read -r two <&4; [ $(stat -c %i read) = $inode ]; echo $one $two *"""
    (share / "read").write_text("one\ntwo\n")
    tap.expect_equal(node.run(script), "one two read written\n", "what the guest read")
    del node.monitor
    tap.expect_equal((share / "written").read_text(), "first\nsecond\n", "what the guest wrote")


def failure_leaves_the_guest_running(node):
    status, output = node.start("exec 3> gone; rm gone; mink-node migrate $(hostname)").finish()
    tap.expect(status == 1 and "has the deleted file ./gone open" in output, output)
    status, output = node.start("mink-node migrate node9").finish()
    tap.expect(status == 2 and "'node9' is not a node" in output, output)
    selftest.require([node], "data -r one.write.padded")


def human(node, command):
    tap.expect_equal(node.monitor.execute("human-monitor-command", **{"command-line": command}), "",
                     f"what {command} said")


def snapshot_is_loaded(node, share):
    """The same traffic ends twice, and the shared folder is all that remembers the first time."""
    log = share / f"{node.stack}.log"
    for factor in (4 ** round for round in itertools.count()):
        log.write_text("")
        job = node.start(f"MINK_GROUP={node.rank} {TRAFFIC.format(OPERATIONS * factor // 4)} "
                         f"mink-test-lossy; touch /root/ended; echo passed >> {log.name}")
        await_traffic(node, [job])
        human(node, "savevm busy")
        busy = await_traffic(node, [job])
        job.wait(selftest.PATIENCE_SECONDS)
        node.run("mv /root/ended /root/later; sync")
        if busy:
            break
        node.run("rm /root/later")

    later = node.start("echo begun; sleep 1000")
    later.await_output("begun")
    human(node, "loadvm busy")
    status, output = later.finish()
    tap.expect(status == 125 and "a snapshot without this command" in output, output)
    guests.await_condition(lambda: log.read_text() == "passed\n" * 2, "the traffic to end again")
    node.run("echo 3 > /proc/sys/vm/drop_caches; [ -e /root/ended ] && [ ! -e /root/later ]")


with (tap.suite(), tempfile.TemporaryDirectory() as folder,
      guests.boot("mink", "mlx5", share=folder, options=["--memory", "512M"]) as nodes):
    for group in nodes, nodes[::-1]:
        tap.test(f"{selftest.label(group)}: checked traffic outlasts the migration of each end",
                 traffic_outlasts_migrations, group)
    tap.test("files in the shared folder stay open", files_stay_open, nodes[0], Path(folder))
    tap.test("a migration that fails leaves the guest running", failure_leaves_the_guest_running,
             nodes[0])
    for each in nodes:
        tap.test(f"{each.stack}: a snapshot of checked traffic is loaded", snapshot_is_loaded, each,
                 Path(folder))

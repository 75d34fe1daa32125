# SPDX-License-Identifier: GPL-2.0-or-later
"""Snapshots and live migration of guests that are at work, under both stacks."""

import itertools
import tempfile
from pathlib import Path

from .lib import features, guests, selftest, tap

TRAFFIC = f"MINK_ACK_TIMEOUT={features.ACK_TIMEOUT} MINK_OPERATIONS={{}}"
OPERATIONS = 50_000
LEAST_PACKETS = 1000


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
        features.await_traffic(node, [job], LEAST_PACKETS)
        human(node, "savevm busy")
        busy = features.await_traffic(node, [job], LEAST_PACKETS)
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
                 features.outlasts_migrations, group, "lossy", OPERATIONS, LEAST_PACKETS)
    tap.test("files in the shared folder stay open", files_stay_open, nodes[0], Path(folder))
    tap.test("a migration that fails leaves the guest running", failure_leaves_the_guest_running,
             nodes[0])
    for each in nodes:
        tap.test(f"{each.stack}: a snapshot of checked traffic is loaded", snapshot_is_loaded, each,
                 Path(folder))

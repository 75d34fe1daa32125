# SPDX-License-Identifier: GPL-2.0-or-later
"""Losing the device under traffic, in every way, and having it back without a reboot."""

from .lib import guests, survival, tap

DEVICE = f"/sys/bus/pci/devices/{guests.PCI}"
PARAMETERS = "/sys/module/mink/parameters"
MODULES = {"mink": "mink", "mlx5": "mlx5_ib mlx5_core"}


def by_itself(node, peer, rules):
    survival.lose_under_traffic(node, lambda: node.inject(rules))
    survival.works(node, peer)


def function_reset(node, peer):
    survival.lose_under_traffic(node, lambda: node.run(f"echo 1 > {DEVICE}/reset"))
    survival.works(node, peer)


def keeps_its_addresses(node, peer):
    node.run("dmesg --clear; mink-fault fatal")
    node.await_true("dmesg | grep -q 'the device is back'")
    node.run(f"ping -c 1 -w 60 {peer.ipv4}")
    survival.works(node, peer)


def surprise_removal(node, peer):
    survival.lose_under_traffic(node, lambda: node.inject("unplug"))
    node.await_true(f"[ ! -e {DEVICE} ]")
    node.inject("clear")
    node.run("mink-port-up")
    survival.works(node, peer)


def orderly_removal(node, peer):
    def remove():
        node.monitor.execute("device_del", id="nic")
        node.monitor.await_event("DEVICE_DELETED")

    survival.lose_under_traffic(node, remove)
    node.monitor.execute("device_add", driver="mink", id="nic", bus="root-port", netdev="link",
                         mac=node.mac)
    node.run("mink-port-up")
    survival.works(node, peer)


def rmmod(node, peer):
    survival.lose_under_traffic(node, lambda: node.run(f"rmmod {MODULES[node.stack]}"))
    stats = node.stats()
    tap.expect_equal([stats[name] for name in ("objects", "pages", "leaked_objects")], [0, 0, 0],
                     "objects, pages and leaked objects")
    node.run("mink-port-up")
    survival.works(node, peer)


def kill(node, _):
    with survival.nothing_left(node), node.start("mink-test-lost") as application:
        application.await_output("busy")
        tap.expect(survival.pinned_pages(node), "a busy application has no pinned page")
        node.run("pkill -KILL -x mink-test-lost")
        application.finish()


def late_answer(node, peer):
    """The command is let go only after the driver has given up, and freed its mailboxes."""
    node.run(f"echo 0 > {PARAMETERS}/recover; echo 1 > {PARAMETERS}/command_timeout")
    node.inject("stall-command=ALLOC_UAR")
    status, output = node.start("ibv_devinfo").finish()
    node.run(f"echo 1 > {PARAMETERS}/recover; echo 60 > {PARAMETERS}/command_timeout")
    tap.expect(status and "Failed to open device" in output, output)

    before = node.stats()
    node.inject("clear")
    after = node.stats()
    tap.expect_equal(after["commands"], before["commands"], "commands that ran")
    tap.expect(after["guest_errors"] > before["guest_errors"], "no DMA was stopped")
    node.run(f"echo 1 > {DEVICE}/reset")
    survival.works(node, peer)


def stock_driver_needs_the_request(node, peer):
    """It reports the syndrome some seconds after it would have begun to recover."""
    node.run("dmesg --clear; mink-fault fatal,reset-request=off")
    node.await_true("dmesg | grep -q 'health compromised'")
    tap.expect("recovery" not in (log := node.run("dmesg")), log)
    tap.expect_equal(node.stats()["objects"], 0, "objects in the device")


BOTH = {
    "kill -9 under traffic": (kill,),
    "rmmod under traffic": (rmmod,),
    "a fatal syndrome with a reset request": (by_itself, "fatal"),
    "orderly removal": (orderly_removal,),
}
OWN = {
    "mink": {
        "a fatal syndrome with no reset request": (by_itself, "fatal=8,reset-request=off"),
        # mlx5_ib then waits for ever for a UMR, since removal has stopped its health work.
        "surprise removal": (surprise_removal,),
        "a function reset": (function_reset,),
        "the netdev keeps its addresses": (keeps_its_addresses,),
        "an answer after its time-out": (late_answer,),
    },
    "mlx5": {"no recovery without a reset request": (stock_driver_needs_the_request,)},
}

with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    for node, peer in (nodes, nodes[::-1]):
        for name, (function, *arguments) in (BOTH | OWN[node.stack]).items():
            tap.test(f"{node.stack}: {name}", function, node, peer, *arguments)

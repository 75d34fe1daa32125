# SPDX-License-Identifier: GPL-2.0-or-later
"""Losing the device under traffic, in every way, and having it back without a reboot."""

import re

from .lib import guests, selftest, survival, tap, tools

DEVICE = f"/sys/bus/pci/devices/{guests.PCI}"
PARAMETERS = "/sys/module/mink/parameters"
MODULES = {"mink": "mink", "mlx5": "mlx5_ib mlx5_core"}
# The register of BAR 0 that holds the interface's state, and the state that resets firmware.
CMDQ_ADDR_L = 0x14
NIC_RESET = 0x700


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
    """The stalled command resumes only after it has timed out and its mailboxes are freed."""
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


def hmp(node, line):
    return node.monitor.execute("human-monitor-command", **{"command-line": line})


def comes_back(node, peer, take_away):
    """An application hears that its device has gone, and the netdev needs no help to return."""
    node.run("dmesg --clear")
    try:
        survival.lose_under_traffic(node, take_away)
        survival.pings(node, peer)
        survival.works(node, peer)
    except tap.Failed:
        # Leave the next test a working device.
        node.run(f"echo 1 > {DEVICE}/remove; echo 1 > /sys/bus/pci/rescan; mink-port-up")
        raise


def leave_shared_folder(node):
    """virtio-9p does not survive system sleep, so later commands must not start in that folder."""
    start = node.start
    node.start = lambda command: start(f"cd /; {command}")


def system_sleep(node, peer, state):
    """With pm_test, Linux suspends its devices, waits 5 s, and resumes them."""
    def sleep():
        with peer.start(f"ping -q -i 0.05 {node.ipv4}"):
            node.run(f"echo devices > /sys/power/pm_test; echo {state} > /sys/power/state; "
                     "echo none > /sys/power/pm_test")

    with tools.rise(node.stats) as risen:
        comes_back(node, peer, sleep)
    for name in ("guest_errors", "leaked_objects", "leaked_pages"):
        tap.expect_equal(risen[name], 0, name)


def pcie_error(node, peer, error):
    """The root port reports the error, and Linux then recovers every device below it."""
    def inject():
        answer = hmp(node, f"pcie_aer_inject_error root-port {error}")
        tap.expect(answer.startswith("OK"), answer)
        node.await_true("dmesg | grep -q 'AER: device recovery'")
        tap.expect("recovery successful" in (log := node.run("dmesg")), log)

    comes_back(node, peer, inject)


def reset_function(node):
    node.run(f"setpci -s {guests.PCI} CAP_EXP+8.w=8000:8000")


def reset_firmware(node):
    survival.damage(node, "firmware-reset")


def unannounced_reset(node, peer, reset):
    """The health poll must notice, since no command is running that could time out."""
    comes_back(node, peer, lambda: reset(node))
    log = node.run("dmesg")
    tap.expect("the device has failed: it was reset" in log, log)


def firmware_reset(node, peer, rules, expected):
    """QEMU's trace of register writes shows whether the driver asked firmware to reset."""
    log = node.folder / "writes.trace"
    start = int(node.run(f"cat {DEVICE}/resource").split()[0], 16)
    hmp(node, f"logfile {log}")
    hmp(node, "trace-event memory_region_ops_write on")
    node.run(f"dmesg --clear; mink-fault {rules}")
    node.await_true("dmesg | grep -q 'the device is back'")
    hmp(node, "trace-event memory_region_ops_write off")
    values = re.findall(rf"addr {start + CMDQ_ADDR_L:#x} value (\w+)", log.read_text())
    log.write_text("")
    tap.expect(values, "the trace has no write to the register")
    tap.expect_equal(sum(int(value, 16) & NIC_RESET == NIC_RESET for value in values), expected,
                     "requests to reset firmware")
    survival.works(node, peer)


def recovery_is_traced(node, peer, rules, cause, reset):
    with survival.traces(node, "mink_health_poll: .* syndrome=0x8$",
                         f"mink_device_failed: {guests.PCI} cause={cause}, syndrome 0x8$",
                         "mink_cmd_complete: .* status=NONE .* err=-5$",
                         f"mink_reset_{reset}: .* err=0$", "mink_device_start: .* err=0$"):
        node.run(f"dmesg --clear; mink-fault {rules}")
        node.await_true("dmesg | grep -q 'the device is back'")
    survival.works(node, peer)


def stale_completion_event(node):
    node.run("ethtool -L $MINK_NETDEV combined 1")
    with node.start("ping -q -b -i 0.05 192.0.2.255"):
        survival.damage(node, "stale-event")
    selftest.require([node], "data -r one.write.padded")


def stock_driver_needs_the_request(node, peer):
    """mlx5_core logs the syndrome some seconds after a recovery would have begun."""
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
        # mlx5_ib would wait for ever for a UMR, because removal stops its health polling.
        "surprise removal": (surprise_removal,),
        "a function reset": (function_reset,),
        "the netdev keeps its addresses": (keeps_its_addresses,),
        "an answer after its time-out": (late_answer,),
        "an unannounced function reset": (unannounced_reset, reset_function),
        "an unannounced firmware reset": (unannounced_reset, reset_firmware),
        "firmware is reset if it asks": (firmware_reset, "fatal", 1),
        "firmware is not reset unless it asks": (firmware_reset, "fatal,reset-request=off", 0),
        "a firmware reset is traced":
            (recovery_is_traced, "fatal=8", "firmware asks for a reset", "firmware"),
        "a function reset is traced":
            (recovery_is_traced, "fatal=8,reset-request=off", "firmware has stopped", "function"),
        "a fatal PCIe error": (pcie_error, "MALF_TLP"),
        "a non-fatal PCIe error": (pcie_error, "COMP_TIME"),
    },
    "mlx5": {"no recovery without a reset request": (stock_driver_needs_the_request,)},
}

STALE_EVENT = "mink: a stale completion event leaves another vector's CQ alone"


def run_tests_of(node, peer):
    for name, (function, *arguments) in (BOTH | OWN[node.stack]).items():
        tap.test(f"{node.stack}: {name}", function, node, peer, *arguments)


def run_sleep_tests(node, peer):
    leave_shared_folder(node)
    for name, state in (("suspend", "freeze"), ("hibernation", "disk")):
        name = f"{node.stack}: system sleep: {name}"
        if guests.KERNEL != "latest":
            tap.test(name, system_sleep, node, peer, state)
        elif tap.wanted(name):
            tap.report(name, True, skip="the launcher would lose its channel to the guest")


with tap.suite(), survival.damage_module() as options:
    with guests.boot("mink", "mlx5", options=options) as nodes:
        run_tests_of(*nodes)
        run_sleep_tests(*nodes)
        # These come last, because the last of them leaves mlx5's device dead.
        run_tests_of(*nodes[::-1])
    if tap.wanted(STALE_EVENT):
        with guests.boot("mink", options=[*options, "--cpus", "2"]) as (node,):
            tap.test(STALE_EVENT, stale_completion_event, node)

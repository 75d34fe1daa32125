# SPDX-License-Identifier: GPL-2.0-or-later
"""Injecting faults on both stacks, and how mink.ko handles failed commands and bad users."""

from .lib import guests, selftest, survival, tap

# How many objects the model's firmware keeps in one page.
OBJECTS_PER_PAGE = 32


def listed(node):
    return node.card.execute("qom-get", path=guests.NIC, property="fault")


def one_list_for_guest_and_host(node):
    node.run("mink-fault drop=0.5 qp=0xffffff")
    node.inject("fail-command=NOP")
    rules = "drop=0.5 qp=0xffffff: seen 0, injected 0\nfail-command=NOP: seen 0, injected 0\n"
    tap.expect_equal(listed(node), rules, "QMP's list")
    tap.expect_equal(node.run("mink-fault -d 01:00.0"), rules, "the guest's list")

    status, output = node.start("mink-fault 'clear; drop=2'").finish()
    tap.expect(status == 2 and "'drop=2'" in output, f"status {status}: {output}")
    tap.expect_equal(listed(node), rules, "the list after a bad rule")
    node.run("mink-fault clear")
    tap.expect_equal(listed(node), "", "the list after clear")


def only_root_injects(node):
    status, output = node.start("setpriv --reuid=65534 mink-fault drop").finish()
    tap.expect(status == 1 and "Permission denied" in output, f"status {status}: {output}")


def pages(node):
    def after(rules, done):
        node.inject(rules)
        guests.await_condition(done, rules)

    held = node.stats()["pages"]
    after("refuse-pages; ask-pages=8", lambda: "refuse-pages: seen 1, injected 1" in listed(node))
    tap.expect_equal(node.stats()["pages"], held, "pages after a refusal")
    after("clear; ask-pages=8", lambda: node.stats()["pages"] == held + 8)
    after("ask-pages=-8", lambda: node.stats()["pages"] == held)
    selftest.require([node], "data -r one.write.padded")


def firmware_gets_more_pages(node):
    """Firmware asks for pages again only once the driver has answered its last request."""
    stats = node.stats()
    count = OBJECTS_PER_PAGE * stats["pages"]
    # Firmware offers spare pages back, so count them while the domains still exist.
    with node.start(f"""mkfifo /run/counted; python3 -uc '
import os
from pyverbs.device import Context
from pyverbs.pd import PD
context = Context(name=os.environ["MINK_DEV"])
domains = [PD(context) for _ in range({count})]
print("holding")
open("/run/counted").close()'; rm /run/counted""") as application:
        application.await_output("holding")
        held = node.stats()["pages"]
        node.run(": > /run/counted")
        application.wait()
    tap.expect(held > stats["pages"], "firmware has got no more pages")


def page_commands_fail(node, request):
    node.inject(f"clear; fail-command=MANAGE_PAGES,count=5; ask-pages={request}")
    try:
        guests.await_condition(lambda: "count=5: seen 6," in listed(node), "an answer that works")
    finally:
        node.inject("clear")
    firmware_gets_more_pages(node)


def page_request_without_memory(node, request):
    """Every allocation of the interrupt thread that serves page requests fails."""
    thread = "/proc/$(pgrep irq/.*-mink-pa)"
    failslab = "/sys/kernel/debug/failslab"

    node.run(f"cd {failslab}; echo 0 > verbose; echo N > ignore-gfp-wait; echo Y > task-filter; "
             f"echo -1 > times; echo 100 > probability; echo 1 > {thread}/make-it-fail")
    try:
        # This rule never acts. It counts the answers that reach firmware.
        node.inject(f"clear; fail-command=MANAGE_PAGES,nth=1000000; ask-pages={request}")
        guests.await_condition(lambda: "nth=1000000: seen 1," in listed(node), "an answer")
    finally:
        node.run(f"echo 0 > {thread}/make-it-fail; echo 0 > {failslab}/probability")
        node.inject("clear")
    firmware_gets_more_pages(node)


def page_commands_always_fail(node):
    """Commands that need pages would wait for ever, so the driver resets the device."""
    node.run("dmesg --clear; echo 0 > /sys/module/mink/parameters/recover")
    try:
        node.inject("clear; fail-command=MANAGE_PAGES,count=all; ask-pages=8")
        node.await_true("dmesg | grep -q 'has failed: cannot answer a page request'")
    finally:
        node.inject("clear")
        node.run("echo 1 > /sys/module/mink/parameters/recover; "
                 f"echo 1 > /sys/bus/pci/devices/{guests.PCI}/reset; mink-port-up")
    firmware_gets_more_pages(node)


def commands_are_traced(node):
    with survival.traces(
            node, f"mink_cmd_submit: {guests.PCI} opcode=ALLOC_UAR op_mod=0 ",
            "mink_eq_event: .* type=CMD ",
            "mink_cmd_complete: .* opcode=ALLOC_UAR .* status=LIMIT_EXCEEDED .* err=-12$",
            "mink_cmd_complete: .* opcode=ALLOC_UAR .* status=OK syndrome=0x0 err=0$"):
        node.inject("clear; fail-command=ALLOC_UAR,status=LIMIT_EXCEEDED")
        node.run("if ibv_devinfo; then exit 1; fi; ibv_devinfo")


def pages_are_traced(node):
    held = node.stats()["pages"]
    with survival.traces(node, f"mink_pages_request: .* count=8 held={held}$",
                         f"mink_pages_give: .* count=8 held={held + 8} err=0$",
                         f"mink_pages_request: .* count=-8 held={held + 8}$",
                         f"mink_pages_take: .* count=8 held={held} err=0$"):
        for request, event in ((8, "mink_pages_give"), (-8, "mink_pages_take")):
            node.inject(f"clear; ask-pages={request}")
            node.await_true(f"grep -q {event} {survival.TRACING}/trace")


def page_requests(node):
    for request in (8, -8):
        tap.test(f"mink: a page request for {request} is answered though commands fail",
                 page_commands_fail, node, request)
        # Only the debug kernel can make allocations fail.
        if guests.KERNEL == "debug":
            tap.test(f"mink: a page request for {request} is answered without memory",
                     page_request_without_memory, node, request)
    tap.test("mink: a page request that cannot be answered fails the device",
             page_commands_always_fail, node)


def leaves_nothing(node, program):
    with survival.nothing_left(node):
        selftest.run([node], program)


def judge(node):
    for name, function in (("QMP and mink-fault share one list", one_list_for_guest_and_host),
                           ("only root injects", only_root_injects),
                           ("pages are asked for, refused and given back", pages)):
        tap.test(f"{node.stack}: {name}", function, node)
    selftest.run([node], "faults")
    if node.stack == "mink":
        tap.test("mink: commands are traced", commands_are_traced, node)
        tap.test("mink: page requests are traced", pages_are_traced, node)
        for program in ("unwind", "isolation"):
            tap.test(f"mink: {program} leaves nothing behind", leaves_nothing, node, program)
        page_requests(node)
    else:
        for program in ("unwind", "isolation"):
            selftest.skip([node], program)


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    tap.at_once(judge, nodes)
    for pair in (nodes, nodes[::-1]):
        tap.test(f"{selftest.label(pair)}: 1,000 operations on a bad link", survival.bad_link,
                 pair, 1000)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Injecting faults on both stacks, and what mink.ko makes of failed commands and bad users."""

from .lib import guests, selftest, survival, tap


def listed(node):
    return node.monitor.execute("qom-get", path=guests.NIC, property="fault")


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
        for program in ("unwind", "isolation"):
            tap.test(f"mink: {program} leaves nothing behind", leaves_nothing, node, program)


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    tap.at_once(judge, nodes)
    for pair in (nodes, nodes[::-1]):
        tap.test(f"{selftest.label(pair)}: 1,000 operations on a bad link", survival.bad_link,
                 pair, 1000)

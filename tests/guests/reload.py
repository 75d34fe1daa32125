# SPDX-License-Identifier: GPL-2.0-or-later
"""Loading and unloading each driver leaves nothing behind."""

import sys

from .lib import guests, selftest, tap

# A round of mlx5 takes five seconds, so the quick suite asks for fewer with an argument.
ROUNDS = {"mink": 20, "mlx5": int(sys.argv[1]) if sys.argv[1:] else 20}
MODULES = {"mink": "mink", "mlx5": "mlx5_ib mlx5_core"}
# At each probe mlx5_core warns that the model lacks a card's register gateway. It uses that
# gateway only for crash dumps.
NO_GATEWAY = "Failed to get valid vendor specific ID"


def unload(node):
    node.run(f"rmmod {MODULES[node.stack]}")
    stats = node.stats()
    for name in ("objects", "pages", "leaked_objects", "guest_errors"):
        tap.expect_equal(stats[name], 0, name)


def reload(node):
    node.run("dmesg --clear")
    for _ in range(ROUNDS[node.stack]):
        stats = node.stats()
        tap.expect(stats["objects"] and stats["pages"], f"a loaded driver holds nothing: {stats}")
        unload(node)
        node.run("mink-port-up")
        selftest.require([node], "data -r one.write.padded")
    unload(node)
    warnings = node.run("dmesg --level emerg,alert,crit,err,warn").splitlines()
    tap.expect_equal([line for line in warnings if NO_GATEWAY not in line], [], "warnings")


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    tap.at_once(lambda node: tap.test(
        f"{node.stack}: {ROUNDS[node.stack]} rounds of rmmod and modprobe", reload, node), nodes)

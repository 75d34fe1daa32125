# SPDX-License-Identifier: GPL-2.0-or-later
"""The largest objects, the most of them, and eight guests at once."""

from .lib import guests, selftest, tap

with tap.suite(), guests.boot(*["mink", "mlx5"] * 4) as nodes:
    selftest.run(nodes, "mesh -t all_to_all", "eight guests")
    tap.at_once(lambda node: selftest.run([node], "limits -f large -f many"), nodes[:2])

# SPDX-License-Identifier: GPL-2.0-or-later
"""Every selftest that needs only one node, in loopback on each stack."""

from .lib import guests, selftest, tap

COMMON = ("data", "errors", "post", "send", "datagram", "qp", "cq", "resize", "srq", "mr", "mw",
          "bypass", "counters", "limits -F large -F many", "port")

# mlx5_ib leaks 64 bytes when firmware refuses to resize a kernel CQ.
SPARE_KMEMLEAK = "-T resize_below_what_is_pending_changes_nothing" * (guests.KERNEL == "debug")

# full/properties has the thread domain on mlx5, which needs BlueFlame.
OWN = {"mink": ("domain", "flush", "semantics", "kernel"),
       "mlx5": ("domain -T thread_domain", f"kernel {SPARE_KMEMLEAK}")}


def judge(node):
    for command in OWN[node.stack] + COMMON:
        selftest.run([node], command)
    # On x86, mlx5_ib gives kernel CQs 64-byte entries only.
    if node.stack == "mink":
        node.run("echo 1 > /sys/module/mink/parameters/wide_cqes")
        selftest.run([node], "kernel -F fast_registration", "mink with 128-byte CQEs")


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    tap.at_once(judge, nodes)

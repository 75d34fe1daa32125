# SPDX-License-Identifier: GPL-2.0-or-later
"""Every selftest that needs only one node, in loopback on each stack."""

import re

from .lib import guests, selftest, tap

COMMON = ("data", "errors", "post", "send", "datagram", "qp", "cq", "resize", "srq", "mr", "mw",
          "bypass", "counters", "limits -F large -F many", "port", "scatter")
NOT_ON_MLX5 = ("flush", "semantics", "refusals", "tracepoints", "poison")
# These run on the mink stack a second time, in strict mode.
STRICT = ("poison", "scatter")

# mlx5_ib leaks 64 bytes when firmware refuses to resize a kernel CQ, and the debug kernel's
# kmemleak would fail the run for it.
SPARE_KMEMLEAK = "-T resize_below_what_is_pending_changes_nothing" * (guests.KERNEL == "debug")

# A thread domain on mlx5 needs BlueFlame, so full/properties runs that test.
OWN = {"mink": ("domain", "kernel", "threads", *NOT_ON_MLX5),
       "mlx5": ("domain -T thread_domain", f"kernel {SPARE_KMEMLEAK}", "threads -F kernel")}


def trace_wqes(node, log):
    if guests.VFIO_USER:
        node.card.execute("qom-set", property="trace", value=str(log or ""))
        return
    if log:
        node.monitor.execute("human-monitor-command", **{"command-line": f"logfile {log}"})
    node.monitor.execute("trace-event-set-state", name="mink_wqe", enable=bool(log))


def fences(node, command, opcode):
    """The fence mode of each WQE with that opcode that the model executes while a selftest runs."""
    log = node.folder / f"node{node.rank}.wqes"
    log.write_text("")
    trace_wqes(node, log)
    try:
        selftest.require([node], command)
    finally:
        trace_wqes(node, None)
    return [int(flags, 16) >> 5
            for flags in re.findall(rf": {opcode} of \d+ bytes, flags 0x(\w+)", log.read_text())]


def strong_ordering_on_umrs(node, command):
    """The model's umr_fence capability asks for strong ordering, which is fence mode 3."""
    tap.expect_equal(set(fences(node, command, "UMR")), {3}, "fence modes")


def small_fences_after_a_umr(node):
    """The small fence, mode 1, is on the rest of the UMR's list and on one request after it."""
    tap.expect_equal(fences(node, "kernel -t list_after_a_registration", "RDMA_WRITE"),
                     [1, 1, 1, 0], "fence modes")


def perftest_sends_inline(node, size):
    """perftest uses inline data only on a part that it knows. libmlx5 ignores the variable."""
    command = f"MINK_CONNECTX_IDS=1 ib_send_lat -F -x $MINK_GID --no_ddp -n 5 -s {size} -I {size}"
    output, _ = guests.client_and_server(node, f"{command} localhost", node, command, 18515)
    tap.expect(f"Max inline data : {size}[B]" in output, output)


def judge_umr_fences(node):
    for what, command in (("fast registration", "kernel -v pages_of_4k"),
                          ("re-registration", "mr -t reregister_access")):
        tap.test(f"mink: {what} has the fence that the device asks for", strong_ordering_on_umrs,
                 node, command)


def judge_strictly(node):
    """The mode starts long after the driver has probed, and the drivers must notice it."""
    node.card.execute("qom-set", path=guests.NIC, property="strict", value="1")
    for program in STRICT:
        selftest.run([node], program, "strict mink")
    tap.test("strict mink: a kernel user's completions are poisoned", selftest.require, [node],
             "kernel -t completions_and_vendor_error")


def judge(node):
    for command in OWN[node.stack] + COMMON:
        selftest.run([node], command)
    tap.test(f"{node.stack}: requests after a registration have the small fence",
             small_fences_after_a_umr, node)
    tap.test(f"{node.stack}: ib_send_lat -I 1004", perftest_sends_inline, node, 1004)
    if node.stack == "mlx5":
        for program in NOT_ON_MLX5:
            selftest.skip([node], program)
    else:
        # On x86, mlx5_ib gives kernel CQs 64-byte entries only, so it has no such run.
        node.run("echo 1 > /sys/module/mink/parameters/wide_cqes")
        selftest.run([node], "kernel", "mink with 128-byte CQEs")
        if not guests.STRICT:
            judge_umr_fences(node)
            judge_strictly(node)


# The threads of mink-test-threads race only if a guest has several CPUs.
with tap.suite(), guests.boot("mink", "mlx5", options=["--cpus", "2"]) as nodes:
    tap.at_once(judge, nodes)

# SPDX-License-Identifier: GPL-2.0-or-later
"""A monitor finds the same counters and identity on both stacks, and in the manual."""

import re
from pathlib import Path

from .lib import counters, guests, tap

IDENTITY = "board_id fw_ver hca_type hw_rev node_type"
# The counters of `ethtool -S` that come from the device. The others are mlx5_core's own.
OF_THE_DEVICE = re.compile(r".*(_phy|_vport_.*|_prio\d_.*|_global_.*|_steer_.*|_out_of_buffer)")
# These describe the signal, which a virtual link lacks.
OF_THE_SIGNAL = {"rx_pcs_symbol_err_phy", "rx_corrected_bits_phy"}
MANUAL = Path(__file__).resolve().parents[2] / "docs/counters.md"


def same(what, read):
    ours, theirs = map(set, tap.at_once(read, nodes))
    tap.expect(ours and ours == theirs,
               f"{what}: only mink has {ours - theirs}, and only mlx5 has {theirs - ours}")
    return ours


def documented(names):
    listed = re.findall(r"`(\w+)`", MANUAL.read_text())
    patterns = re.compile("|".join(name.replace("N", r"\w+") for name in listed))
    tap.expect_equal([name for name in names if not patterns.fullmatch(name)], [],
                     f"counters that {MANUAL.name} lacks")


def in_sysfs():
    names = same("counters in sysfs", counters.sysfs)
    tap.expect({"np_cnp_sent", "roce_adp_retrans", "symbol_error"} <= names, str(names))
    documented(names)


def in_rdma_statistic():
    same("counters", counters.rdma)
    same("optional counters",
         lambda node: node.run("rdma statistic mode supported").partition("optional")[2].split())


def in_ethtool():
    def shared(node):
        return [name for name in counters.ethtool(node).keys() - OF_THE_SIGNAL
                if node.stack == "mink" or OF_THE_DEVICE.fullmatch(name)
                or re.fullmatch("[rt]x_(packets|bytes)", name)]

    documented(same("counters in ethtool -S", shared))
    tap.expect(all(counters.ethtool(node)["tx_bytes_phy"] for node in nodes), "tx_bytes_phy is 0")


def identity():
    same("files", lambda node: node.run(f"ls {counters.DEVICE}").split())
    same("contents", lambda node: node.run(f"cd {counters.DEVICE}; grep . {IDENTITY}").split("\n"))


with tap.suite(), guests.boot("mink", "mlx5") as nodes:
    tap.test("sysfs has the same counters, and each can be read", in_sysfs)
    tap.test("rdma statistic has the same counters", in_rdma_statistic)
    tap.test("ethtool -S has the same counters of the device", in_ethtool)
    tap.test("the device has the same identity files", identity)

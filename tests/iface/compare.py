#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Compile firmware-iface/ against the installed mlx5 headers. Runs under `mink env`; prints TAP."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import layouts
import names

IFACE = Path(__file__).resolve().parents[2] / "firmware-iface"
LINUX_HEADERS = "driver device qp cq port vport fs".split()


def read_iface():
    """Return every constant with its definition, and every hardware structure."""
    text = "".join(path.read_text() for path in sorted(IFACE.glob("*.h")))
    constants = dict(re.findall(r"^\tMINK_(\w+) =\s+(.*),", text, re.M))
    constants.update(re.findall(r"^#define MINK_(\w+) ([(\d].*)", text, re.M))
    for macro, prefix in ("OPCODES", "OP_"), ("STATUSES", "STATUS_"), ("SYNDROMES", "SYNDROME_"):
        rows = re.search(rf"#define MINK_{macro}\(X\)((?:.*\\\n)+.*)", text)[1]
        constants.update((prefix + name, "") for name in re.findall(r"X\((\w+),", rows))
    return constants, set(re.findall(r"MINK_ASSERT_SIZE\(struct mink_(\w+),", text))


def longest_prefix(name, prefixes):
    return max((prefix for prefix in prefixes if name.startswith(prefix)), key=len, default=None)


def layout_checks(name, definition, layout):
    for theirs in layouts.LAYOUTS[layout].split():
        if not definition.startswith(("MINK_FIELD", "MINK_REGION")):
            yield f"MINK_{name} == MLX5_ST_SZ_BYTES({theirs})"
            continue
        field = layouts.FIELDS.get(name, name[len(layout) + 1:].lower())
        yield f"MINK_FIELD_BIT(MINK_{name}) == __mlx5_bit_off({theirs}, {field})"
        if not definition.startswith("MINK_REGION"):
            yield f"MINK_FIELD_WIDTH(MINK_{name}) == __mlx5_bit_sz({theirs}, {field})"


def struct_checks(rows):
    for ours, theirs, members in rows:
        ours, theirs = f"struct mink_{ours}", f"struct mlx5_{theirs}"
        yield f"sizeof({ours}) == sizeof({theirs})"
        for member in members.split():
            mine, _, other = member.partition("=")
            other = other or mine
            yield f"offsetof({ours}, {mine}) == offsetof({theirs}, {other})"
            yield f"sizeof((({ours} *)0)->{mine}) == sizeof((({theirs} *)0)->{other})"


def linux_checks(constants):
    """Return the checks, and the names that have none."""
    checks, orphans = list(struct_checks(names.STRUCTS)), []
    for name, definition in constants.items():
        layout = longest_prefix(name, [layout + "_" for layout in layouts.LAYOUTS])
        prefix = longest_prefix(name, names.PREFIXES)
        if name in names.CONSTANTS:
            checks.append(f"MINK_{name} == ({names.CONSTANTS[name]})")
        elif name in names.USER_CONSTANTS or longest_prefix(name + "$", names.UNPUBLISHED):
            continue
        elif layout and (definition.startswith("MINK_") or name == layout + "BYTES"):
            checks += layout_checks(name, definition, layout[:-1])
        elif prefix:
            checks.append(f"MINK_{name} == {names.PREFIXES[prefix]}{name[len(prefix):]}")
        else:
            orphans.append(name)
    return checks, orphans


def source(headers, checks):
    headers = headers + [f"firmware-iface/{path.name}" for path in sorted(IFACE.glob("*.h"))]
    return "".join([f"#include <{header}>\n" for header in headers] +
                   [f'_Static_assert({check}, "{check}");\n' for check in checks])


def errors_of(command, text=None):
    result = subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)
    if not result.returncode:
        return []
    return [line for line in result.stderr.splitlines() if "error:" in line] or [result.stderr]


def against_linux(checks, change=None):
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        shutil.copytree(IFACE, work / IFACE.name)
        if change:
            header = work / IFACE.name / change[0]
            header.write_text(header.read_text().replace(*change[1:]))
        (work / "Kbuild").write_text("obj-m := check.o\nccflags-y := -I$(src)\n")
        headers = ["linux/module.h"] + [f"linux/mlx5/{name}.h" for name in LINUX_HEADERS]
        (work / "check.c").write_text(source(headers, checks) + 'MODULE_LICENSE("GPL");\n')
        return errors_of(["make", "-s", "-C", os.environ["KDIR"], f"M={work}", "modules"])


def against_rdma_core():
    checks = [f"MINK_{name} == ({value})" for name, value in names.USER_CONSTANTS.items()]
    checks += struct_checks(names.USER_STRUCTS)
    return errors_of(["gcc", "-I", IFACE.parent, "-fsyntax-only", "-xc", "-"],
                     source(["stddef.h", "infiniband/mlx5dv.h"], checks))


def main():
    constants, structs = read_iface()
    checks, orphans = linux_checks(constants)
    orphans += structs - {row[0] for row in names.STRUCTS + names.USER_STRUCTS} - \
        names.UNPUBLISHED_STRUCTS
    moved = ("qp.h", "MINK_QPC_PD = MINK_FIELD(0x04", "MINK_QPC_PD = MINK_FIELD(0x08")
    noticed = any("MINK_QPC_PD" in line for line in against_linux(checks, moved))
    results = {
        "every name has a counterpart or is listed as having none": orphans,
        "layouts and constants match Linux's": against_linux(checks),
        "structures and constants match rdma-core's": against_rdma_core(),
        "a moved field is noticed": [] if noticed else ["it compiled"],
    }
    print(f"1..{len(results)}\n# {len(checks)} comparisons with Linux")
    for number, (title, errors) in enumerate(results.items(), 1):
        print(f"{'not ok' if errors else 'ok'} {number} {title}")
        for error in errors:
            print(f"# {error}")
    return any(results.values())


if __name__ == "__main__":
    sys.exit(main())

# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU with the model and the link in it, or Debian's own with mink-device beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import CHECKOUT
from ..base import cache, host, sandbox
from . import layer, parts, sources
from .root import Root
from .snapshot import Snapshot
from .system import System

BINARY = "qemu-system-x86_64"
# The folders of the checkout that the build sees.
FOLDERS = ("qemu-model", "firmware-iface", "tests/model/qtest", "tests/model/driver")

BARE_MACHINE = ("-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
                "-machine", "q35,sata=off,smbus=off,i8042=off,smm=off")
# The emulated CPU is x86-64-v2 with a few additions. Wider vector units and further protection
# features would only slow emulation down. The BIOS puts the BARs of several NICs at the top of the
# address space, where with the usual 40 bits an AMD CPU has a reserved range.
TCG_CPU = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+pclmulqdq,+rdrand,+rdtscp,-svm,phys-bits=42"

_KERNEL_ARGUMENTS = (
    "console=ttyS0", "loglevel=5", "panic=-1", "printk.devkmsg=on",
    # Skip the checks of timers and the TSC, which fail when the host is busy.
    "no_timer_check", "tsc=reliable",
    # Skip work that only slows a short-lived test guest down.
    "mitigations=off", "cryptomgr.notests", "audit=0",
)


@dataclass(frozen=True)
class Qemu:
    # The directory that holds QEMU and mink-qtest.
    folder: Path
    command: host.Command
    # A hash of all of QEMU but the inside of the model's core, which a guest does not see until a
    # driver touches the device.
    shell: str
    # The command that starts mink-device, if this QEMU does not have the device built in.
    server: host.Command = ()


def _on_host(root: Root, program: Path) -> host.Command:
    """The command that starts a program with the dynamic loader and libraries of the root.

    It uses no sandbox, so that the program is our own child and can be signalled and awaited.
    """
    libraries = "usr/lib/x86_64-linux-gnu"
    return [root.find(f"{libraries}/ld-linux-x86-64.so.2"), "--inhibit-cache", "--library-path",
            ":".join(str(tree / libraries) for tree in root.trees), "--argv0", program.name,
            program]


def _command(root: Root, program: Path) -> host.Command:
    return [*_on_host(root, program),
            "-L", root.find("usr/share/seabios"), "-L", root.find("usr/share/qemu")]


def _is_inside_core(name: str) -> bool:
    return name.startswith("qemu-model/core/") and name != "qemu-model/core/mink.h"


def get(root: Root) -> Qemu:
    script = (CHECKOUT / "scripts/build-qemu").read_text()
    model = Snapshot(FOLDERS, without=parts.DEVICE.folder)
    patches = [content for name, (content, _) in model.files.items() if name.suffix == ".patch"]
    base = cache.digest(root.identity, script, *patches)

    def fill(out: Path, log: Path) -> None:
        source = sources.fetch(root, "qemu")
        with cache.workspace("qemu-build", base, keep=2) as work:
            model.write(work / "checkout")
            first = not (work / "build" / BINARY).exists()
            host.step("building QEMU (once, about 5 minutes)" if first else "building the model",
                      sandbox.command([root.tree],
                                      ["sh", "-c", script, "build-qemu", "/mink/qemu/tree",
                                       "/mink/work/checkout", "/mink/out"],
                                      cwd="/mink/work", read={"/mink/qemu": source},
                                      write={"/mink/work": work, "/mink/out": out}), log)

    folder = cache.entry("qemu", cache.digest(base, model.key), fill, keep=4)
    shell = [item for item in model.hashes.items() if not _is_inside_core(item[0])]
    return Qemu(folder, _command(root, folder / BINARY), cache.digest(base, shell))


def server(system: System) -> host.Command:
    return _on_host(system.base, parts.build(system, parts.DEVICE) / "usr/bin/mink-device")


def stock(system: System) -> Qemu:
    """Debian 13's own QEMU is too old to be a client of vfio-user, so this is its backport."""
    root = layer.with_backported_qemu(system.base)
    program = root.find(f"usr/bin/{BINARY}")
    return Qemu(program.parent, _command(root, program), root.identity, server(system))


def kernel_arguments(accel: str) -> str:
    # An emulated guest reads the host's TSC. If the host is busy while the guest measures its rate,
    # the guest's clock can run fifty times too fast from then on.
    return " ".join([*_KERNEL_ARGUMENTS, *[f"tsc_early_khz={host.tsc_khz()}"] * (accel == "tcg")])


def escape(path: Path | str) -> str:
    """Escape a path's commas, which QEMU would take for separators between options."""
    return str(path).replace(",", ",,")


def disk_arguments(lower: Sequence[Path], top: Path | str) -> list[str]:
    """The block node `disk`, which writes to top. Below that it has lower, from the bottom up."""
    arguments = []
    for level, path in enumerate([*lower, top]):
        # A guest's disk is thrown away, so nothing needs to reach the host's.
        role = ("node-name=disk,cache.no-flush=on" if level == len(lower) else
                f"node-name=layer{level},read-only=on")
        backing = f",backing=layer{level - 1}" if level else ""
        arguments += ["-blockdev", f"driver=qcow2,{role}{backing},file.driver=file,"
                                   f"file.filename={escape(path)}"]
    return arguments

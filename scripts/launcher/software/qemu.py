# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU with the model and the link in it."""

from pathlib import Path

from .. import CHECKOUT
from ..base import cache, host, sandbox
from . import sources
from .root import Root
from .snapshot import Snapshot

BINARY = "qemu-system-x86_64"
# The folders of the checkout that the build sees.
FOLDERS = ("qemu-model", "firmware-iface", "tests/model/qtest", "tests/model/driver")


def build(root: Root) -> Path:
    """Build QEMU if necessary, and return the directory that holds it and mink-qtest."""
    script = (CHECKOUT / "scripts/build-qemu").read_text()
    model = Snapshot(FOLDERS)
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

    return cache.entry("qemu", cache.digest(base, model.key), fill)


def command(root: Root, built: Path) -> host.Command:
    """The command that starts QEMU with the dynamic loader and libraries of the Debian root.

    It uses no sandbox, so that QEMU is the launcher's own child and can be signalled and awaited.
    """
    libraries = root.tree / "usr/lib/x86_64-linux-gnu"
    return [libraries / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", libraries,
            "--argv0", BINARY, built / BINARY,
            "-L", root.tree / "usr/share/seabios", "-L", root.tree / "usr/share/qemu"]

# SPDX-License-Identifier: GPL-2.0-or-later
"""Further packages, as a layer over the Debian root: a tree for builds, and a disk for guests."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .. import CHECKOUT
from ..base import cache, host, sandbox
from ..base.report import EXIT_USAGE, Failure
from . import requirements, root
from .root import Root

KEPT_LAYERS = 4
ARCHIVE = "layer.tar.gz"

_LATEST_KERNEL = [f"linux-{part}-amd64/{requirements.SUITE}-backports"
                  for part in ("image", "headers")]
BACKPORTED_QEMU = [f"{name}/{requirements.SUITE}-backports" for name in (
    "qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios")]


def _install(base: Root, kind: str, what: str, wanted: Sequence[str], keep: int) -> Path:
    script = (CHECKOUT / "scripts/install-layer").read_text()

    def fill(out: Path, log: Path) -> None:
        # In another user's sandbox, files can belong to nobody but root.
        fakeroot = ["env", "FAKEROOTDONTTRYCHOWN=1", "fakeroot"] if os.geteuid() else []
        with tempfile.TemporaryDirectory(dir=out) as changes:
            host.step(f"installing {what} (once)",
                      sandbox.command([base.tree],
                                      [*fakeroot, "sh", "-c", script, "install-layer", *wanted],
                                      cwd="/mink/out", write={"/mink/out": out}, network=True,
                                      scratch_for_changes=Path(changes)), log)
        if unknown := (out / "unknown").read_text().split():
            raise Failure(f"--packages: Debian {requirements.SUITE} has no package called "
                          f"{' or '.join(unknown)}", EXIT_USAGE)
        root.unpack("the packages", out / ARCHIVE, out / "tree", log)

    return cache.entry(kind, cache.digest(base.identity, script, wanted), fill, keep)


def with_backported_qemu(base: Root) -> Root:
    folder = _install(base, "debian-qemu", "Debian's QEMU", BACKPORTED_QEMU, keep=2)
    return Root(base.folder, folder, root.identify(folder / "tree"), base.release)


def get(base: Root, added: Sequence[str], latest_kernel: bool) -> Root:
    """The root with further packages, or with the latest kernel beside its own."""
    names = sorted(set(added) - set(root.packages()))
    if not names and not latest_kernel:
        return base
    folder = _install(base, "layer", ", ".join([*names, *["the latest kernel"] * latest_kernel]),
                      [*names, *_LATEST_KERNEL * latest_kernel], KEPT_LAYERS)
    kernels = [path.name.removeprefix("vmlinuz-") for path in folder.glob("tree/boot/vmlinuz-*")]
    if len(kernels) > latest_kernel:
        raise Failure("--packages cannot add a kernel: use --kernel")
    return Root(base.folder, folder, root.identify(folder / "tree"), (*kernels, base.release)[0])

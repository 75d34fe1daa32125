# SPDX-License-Identifier: GPL-2.0-or-later
"""The Debian root: a tree that builds run in, and the same files as a disk image for guests."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import CHECKOUT
from ..base import cache, host, sandbox
from ..base.report import Failure

SUITE = "trixie"
IMAGE_SIZE = "16G"

_KERNEL = ("linux-image-amd64", "linux-headers-amd64")
_ADD_BACKPORTS = (f"cd \"$1/etc/apt\" && sed -n 's/ {SUITE} / {SUITE}-backports /p' sources.list"
                  " > sources.list.d/backports.list")


@dataclass(frozen=True)
class Root:
    tree: Path
    image: Path
    # A hash of the installed package versions. Two roots with the same list of packages differ if
    # Debian published updates between their installations.
    identity: str
    release: str

    def share_point(self, folder: Path) -> str:
        """The path at which a folder of the host appears in guests and under `mink env`.

        That is the folder's own path, or /mnt if it would hide system files there.
        """
        inside = self.tree / folder.relative_to("/")
        occupied = inside.is_dir() and any(inside.iterdir()) and folder != Path("/root")
        special = folder in map(Path, ("/dev", "/proc", "/sys", "/run", "/mink"))
        return "/mnt" if occupied or special else str(folder)


def _packages() -> list[str]:
    lines = (CHECKOUT / "scripts/packages.txt").read_text().splitlines()
    return sorted(name for line in lines for name in line.partition("#")[0].split())


def _install(what: str, packages: list[str], hooks: list[str], out: Path, log: Path) -> None:
    host.require("mmdebstrap", "mmdebstrap")
    host.require("bwrap", "bubblewrap")
    if os.geteuid():
        host.require("newuidmap", "uidmap")
    archive, tree = out / "root.tar", out / "tree"
    mirror = os.environ.get("MINK_MIRROR")
    # INITRD=No saves the time of building Debian's initramfs, which guests do not use.
    host.step(f"installing {what} (once, about 2 minutes)",
              ["env", "INITRD=No", "mmdebstrap", "--variant=apt", "--dpkgopt=force-unsafe-io",
               "--include=" + ",".join(packages), *hooks, SUITE, archive,
               *([mirror] if mirror else [])], log)
    tree.mkdir()
    host.step("unpacking the root",
              ["tar", "--extract", "--no-same-owner", "--no-same-permissions", "--anchored",
               "--exclude=./dev/*", "--force-local", "--no-unquote", "--file", archive,
               "--directory", tree], log)
    (tree / "etc/hosts").touch()
    # Make the disk from the archive, because the unpacked tree has lost the files' owners.
    host.step("making the guests' disk",
              sandbox.command([tree], ["mke2fs", "-t", "ext4", "-O", "^has_journal",
                                       "-d", "root.tar", "root.img", IMAGE_SIZE],
                              cwd="/mink/out", write={"/mink/out": out}), log)
    archive.unlink()


def _open(path: Path) -> Root:
    tree = path / "tree"
    modules, *others = (tree / "usr/lib/modules").iterdir()
    if others:
        raise Failure("--packages cannot add a kernel: use --kernel")
    identity = cache.digest((tree / "var/lib/dpkg/status").read_bytes())
    return Root(tree, path / "root.img", identity, modules.name)


def get() -> Root:
    install = partial(_install, f"Debian {SUITE}", _packages(), [])
    return _open(cache.entry("root", cache.digest(SUITE, _packages()), install, keep=2))


def extended(added: Sequence[str], latest_kernel: bool) -> Root:
    """The root with further packages, or with the latest kernel.

    It is a separate installation and not a layer over the usual root, so that dpkg's database
    describes exactly the files that are there.
    """
    packages = sorted({f"{name}/{SUITE}-backports" if latest_kernel and name in _KERNEL else name
                       for name in (*_packages(), *added)})
    if packages == _packages():
        return get()
    what = ", ".join([*added, *["the latest kernel"] * latest_kernel])
    install = partial(_install, f"Debian {SUITE} with {what}", packages,
                      [f"--setup-hook={_ADD_BACKPORTS}"] * latest_kernel)
    return _open(cache.entry("extended-root", cache.digest(SUITE, packages), install, keep=4))

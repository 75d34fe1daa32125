# SPDX-License-Identifier: GPL-2.0-or-later
"""The Debian root: a tree that builds run in, and the same files as a disk image for guests."""

import os
from dataclasses import dataclass
from pathlib import Path

from . import CHECKOUT, cache, host, sandbox

SUITE = "trixie"
IMAGE_SIZE = "8G"


@dataclass(frozen=True)
class Root:
    tree: Path
    image: Path
    # Names the installed versions, which move even though the list of packages does not.
    identity: str
    release: str

    def share_point(self, folder: Path) -> str:
        """Where a host's folder appears inside: at its own path, unless that hides the system."""
        inside = self.tree / folder.relative_to("/")
        occupied = inside.is_dir() and any(inside.iterdir()) and folder != Path("/root")
        special = folder in map(Path, ("/dev", "/proc", "/sys", "/run", "/mink"))
        return "/mnt" if occupied or special else str(folder)


def _packages() -> list[str]:
    lines = (CHECKOUT / "scripts/packages.txt").read_text().splitlines()
    return sorted(name for line in lines for name in line.partition("#")[0].split())


def _install(out: Path, log: Path) -> None:
    host.require("mmdebstrap", "mmdebstrap")
    host.require("bwrap", "bubblewrap")
    if os.geteuid():
        host.require("newuidmap", "uidmap")
    archive, tree = out / "root.tar", out / "tree"
    mirror = os.environ.get("MINK_MIRROR")
    # INITRD=No spares building Debian's initramfs, which guests do not use.
    host.step(f"installing Debian {SUITE} (once, about 2 minutes)",
              ["env", "INITRD=No", "mmdebstrap", "--variant=apt", "--dpkgopt=force-unsafe-io",
               "--include=" + ",".join(_packages()), SUITE, archive,
               *([mirror] if mirror else [])], log)
    tree.mkdir()
    host.step("unpacking the root",
              ["tar", "--extract", "--no-same-owner", "--no-same-permissions", "--anchored",
               "--exclude=./dev/*", "--force-local", "--no-unquote", "--file", archive,
               "--directory", tree], log)
    (tree / "etc/hosts").touch()
    # From the archive, which unlike the tree has the files' owners.
    host.step("making the guests' disk",
              sandbox.command([tree], ["mke2fs", "-t", "ext4", "-O", "^has_journal",
                                       "-d", "root.tar", "root.img", IMAGE_SIZE],
                              cwd="/mink/out", write={"/mink/out": out}), log)
    archive.unlink()


def get() -> Root:
    path = cache.entry("root", cache.digest(SUITE, _packages()), _install, keep=2)
    tree = path / "tree"
    (modules,) = (tree / "usr/lib/modules").iterdir()
    identity = cache.digest((tree / "var/lib/dpkg/status").read_bytes())
    return Root(tree, path / "root.img", identity, modules.name)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The Debian root: a tree that builds run in, and the same files as a disk image for guests."""

import os
from dataclasses import dataclass
from pathlib import Path

from .. import CHECKOUT
from ..base import cache, host, sandbox
from . import requirements
from .requirements import SUITE

# The disk is compressed, so that it stays small in an archive of the cache that keeps no holes.
# blank.qcow2 is the empty disk that each layer over it starts as.
_MAKE_DISK = """
mke2fs -t ext4 -O ^has_journal -d root.tar root.img 16G
rm root.tar
qemu-img convert -c -W -f raw -O qcow2 -o compression_type=zstd root.img root.qcow2
rm root.img
qemu-img create -f qcow2 blank.qcow2 16G
"""


@dataclass(frozen=True)
class Root:
    # The root's folder in the cache, and that of the layer over it if it has added packages.
    folder: Path
    layer: Path | None
    # A hash of the installed package versions. Two roots with the same list of packages differ if
    # Debian published updates between their installations.
    identity: str
    release: str

    @property
    def tree(self) -> Path:
        """The files, without those of a layer."""
        return self.folder / "tree"

    @property
    def trees(self) -> list[Path]:
        """All the files, as trees to stack with the topmost first."""
        return [self.layer / "tree", self.tree] if self.layer else [self.tree]

    @property
    def image(self) -> Path:
        return self.folder / "root.qcow2"

    @property
    def blank_image(self) -> Path:
        return self.folder / "blank.qcow2"

    def find(self, name: str) -> Path:
        return next(tree / name for tree in self.trees if (tree / name).exists())

    def share_point(self, folder: Path) -> str:
        """The path at which a folder of the host appears in guests and under `mink env`.

        That is the folder's own path, or /mnt if it would hide system files there.
        """
        places = [tree / folder.relative_to("/") for tree in self.trees]
        occupied = folder != Path("/root") and any(
            place.is_dir() and any(place.iterdir()) for place in places)
        special = folder in map(Path, ("/dev", "/proc", "/sys", "/run", "/mink"))
        return "/mnt" if occupied or special else str(folder)


def packages() -> list[str]:
    lines = (CHECKOUT / "scripts/packages.txt").read_text().splitlines()
    return sorted(name for line in lines for name in line.partition("#")[0].split())


def unpack(what: str, archive: Path, tree: Path, log: Path) -> None:
    """Unpack an archive as files of our own, which we can read and remove."""
    tree.mkdir()
    host.step(f"unpacking {what}",
              ["tar", "--extract", "--no-same-owner", "--no-same-permissions", "--anchored",
               "--exclude=./dev/*", "--force-local", "--no-unquote", "--file", archive,
               "--directory", tree], log)


def identify(tree: Path) -> str:
    return cache.digest((tree / "var/lib/dpkg/status").read_bytes())


def _install(out: Path, log: Path) -> None:
    requirements.enforce()
    archive, tree = out / "root.tar", out / "tree"
    mirror = os.environ.get("MINK_MIRROR")
    # INITRD=No saves the time of building Debian's initramfs, which guests do not use.
    host.step(f"installing Debian {SUITE} (once, about 2 minutes)",
              ["env", "INITRD=No", "mmdebstrap", "--variant=apt", "--dpkgopt=force-unsafe-io",
               "--include=" + ",".join(packages()), SUITE, archive, *([mirror] if mirror else [])],
              log)
    unpack("the root", archive, tree, log)
    (tree / "etc/hosts").touch()
    # Make the disk from the archive, because the unpacked tree has lost the files' owners.
    host.step("making the guests' disk",
              sandbox.command([tree], ["sh", "-ec", _MAKE_DISK], cwd="/mink/out",
                              write={"/mink/out": out}), log)


def get() -> Root:
    folder = cache.entry("root", cache.digest(SUITE, packages(), _MAKE_DISK), _install, keep=2)
    (modules,) = (folder / "tree/usr/lib/modules").iterdir()
    return Root(folder, None, identify(folder / "tree"), modules.name)

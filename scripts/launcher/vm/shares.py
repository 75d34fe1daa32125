# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's folders that guests see.

A guest has one 9p device however many folders there are, so they all start from the same templates.
If there are several, the device exports a tree of bind mounts in a mount namespace of its own. The
host's kernel then keeps the read-only ones so.
"""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base import host
from ..base.options import Share
from ..base.report import EXIT_USAGE, Failure
from ..software.root import Root
from .channel import Channel

TAG = "share"
# Where a guest has the whole tree.
TREE = "/run/mink-shares"
# Where a guest keeps its copy of the working folder, with --local.
LOCAL_COPY = "/var/lib/mink/local"

_MS_RDONLY, _MS_REMOUNT, _MS_BIND = 0x1, 0x20, 0x1000


@dataclass(frozen=True)
class Mount:
    inside: str
    outside: Path
    writable: bool


def plan(root: Root, shares: Sequence[Share]) -> list[Mount]:
    """The working folder and the others, with each folder before those in it."""
    cwd = root.share_point(Path.cwd())
    mounts = {cwd: Mount(cwd, Path.cwd(), True)}
    for share in shares:
        real = share.folder.resolve()
        if real != Path.cwd() and root.share_point(real) != str(real):
            raise Failure(f"--share: {real} would hide the guests' own; share a folder inside it",
                          EXIT_USAGE)
        mounts[root.share_point(real)] = Mount(root.share_point(real), real, share.writable)
    # Programs may know a folder by the name that the user gave, through a symbolic link that guests
    # would not see otherwise.
    for share in shares:
        name = Path(os.path.normpath(share.folder))
        if (name.resolve() == share.folder.resolve() and root.share_point(name) == str(name)
                and not any(map(name.is_relative_to, mounts))):
            mounts[str(name)] = Mount(str(name), name.resolve(), share.writable)
    return sorted(mounts.values(), key=lambda mount: Path(mount.inside).parts)


def _make_tree(root: Root, mounts: Sequence[Mount]) -> str:
    """Return a path to the tree. It lasts, without a process, for as long as the launcher does."""
    command: list[str | Path] = ["bwrap", "--ro-bind", root.tree / "usr/bin/busybox", "/busybox",
                                 "--tmpfs", "/tree"]
    for mount in mounts:
        command += ["--bind" if mount.writable else "--ro-bind", mount.outside,
                    f"/tree{mount.inside}"]
    command += ["--remount-ro", "/tree", "/busybox", "sh", "-c", "echo $$; read -r _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as holder:
        assert holder.stdout
        line = os.fsdecode(holder.stdout.readline()).strip()
        if not line.isdecimal():
            raise Failure(f"cannot share the folders: {line}")
        os.open(f"/proc/{line}/ns/mnt", os.O_RDONLY)
        return host.path_of(os.open(f"/proc/{line}/root/tree", os.O_RDONLY))


class Shares:
    def __init__(self, root: Root, shares: Sequence[Share], local: bool) -> None:
        self.cwd = root.share_point(Path.cwd())
        self.mounts = plan(root, shares)
        self._local = local
        self._has_tree = bool(shares) or local
        # What the 9p device exports.
        self.path = _make_tree(root, self.mounts) if self._has_tree else "."

    def mount(self, channel: Channel) -> None:
        channel.mount(TAG, TREE if self._has_tree else self.cwd, 0)
        for mount in self.mounts if self._has_tree else []:
            if self._local and mount.inside == self.cwd:
                channel.mount(LOCAL_COPY, self.cwd, _MS_BIND)
                continue
            channel.mount(TREE + mount.inside, mount.inside, _MS_BIND)
            if not mount.writable:
                channel.mount(TAG, mount.inside, _MS_REMOUNT | _MS_BIND | _MS_RDONLY)

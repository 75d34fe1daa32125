# SPDX-License-Identifier: GPL-2.0-or-later
"""Archives in the "newc" format that the kernel unpacks as its initramfs."""

import os
import stat
from pathlib import Path, PurePosixPath
from typing import BinaryIO


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._folders = {PurePosixPath()}

    def _record(self, name: str, mode: int, content: bytes) -> None:
        encoded = os.fsencode(name) + b"\0"
        fields = (0, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(encoded), 0)
        for part in (b"070701" + b"%08x" * len(fields) % fields + encoded, content):
            self._file.write(part + bytes(-len(part) % 4))

    def folder(self, name: str | PurePosixPath) -> None:
        path = PurePosixPath(name)
        if path not in self._folders:
            self.folder(path.parent)
            self._folders.add(path)
            self._record(str(path), stat.S_IFDIR | 0o755, b"")

    def file(self, name: str, content: bytes, mode: int = stat.S_IFREG | 0o644) -> None:
        self.folder(PurePosixPath(name).parent)
        self._record(name, mode, content)

    def link(self, name: str, target: str) -> None:
        self.file(name, os.fsencode(target), stat.S_IFLNK | 0o777)

    def copy(self, name: str, source: Path) -> None:
        """Add a file or a whole tree, readable by all whatever the umask was."""
        if source.is_symlink():
            self.link(name, os.readlink(source))
        elif source.is_dir():
            for child in sorted(source.iterdir()):
                self.copy(f"{name}/{child.name}", child)
        else:
            executable = source.stat().st_mode & stat.S_IXUSR
            self.file(name, source.read_bytes(), stat.S_IFREG | (0o755 if executable else 0o644))

    def finish(self) -> None:
        self._record("TRAILER!!!", 0, b"")

# SPDX-License-Identifier: GPL-2.0-or-later
"""Files of the checkout, read once so that a build sees exactly what its key was made from."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from .. import CHECKOUT
from ..base import cache


class Snapshot:
    def __init__(self, folders: Iterable[str], without: str = "") -> None:
        tops = [CHECKOUT / folder for folder in folders]
        paths = sorted(path for top in tops for path in (top, *top.rglob("*")))
        self.files = {
            path.relative_to(CHECKOUT): (path.read_bytes(), path.stat().st_mode & 0o755)
            for path in paths if path.is_file() and "__pycache__" not in path.parts
            and not (without and path.is_relative_to(CHECKOUT / without))
        }
        self.hashes = {str(name): (hashlib.sha256(content).digest(), mode)
                       for name, (content, mode) in self.files.items()}
        self.key = cache.digest(self.hashes)

    def write(self, target: Path) -> bool:
        """Make target hold only these files, and return whether another file had to be removed.

        Unchanged files keep their modification times, so that make does not build them again.
        """
        removed = False
        for path in sorted(target.rglob("*"), reverse=True):
            if path.is_file() and path.relative_to(target) not in self.files:
                path.unlink()
                removed = True
            elif path.is_dir() and not any(path.iterdir()):
                path.rmdir()
        for name, (content, mode) in self.files.items():
            path = target / name
            if not path.is_file() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            path.chmod(mode | 0o600)
        return removed

# SPDX-License-Identifier: GPL-2.0-or-later
"""Templates: guests that were saved part of the way through their start, and lie in the cache.

A template's RAM holds only what differs from that of the template before it. So its key includes
the identity of that very one, and a template that is made again takes its successors with it.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..base import cache, host

KIND = "template"
# `make test` must fit. A suite that goes round more templates than are kept finds few of them.
MOST_BYTES = 3 << 30

# The guest's RAM, the migration stream of its other state, its disk, its console log so far, and
# what mink-port-up printed.
FILES = ("ram", "devices", "disk", "console", "variables")
_CHECKSUMS = "checksums"
_VERIFIED = "verified"


@dataclass(frozen=True)
class Template:
    folder: Path
    # The files stay open, so they stay the ones that were checked.
    fds: dict[str, int]
    identity: str

    def path(self, name: str) -> Path:
        return Path(host.path_of(self.fds[name]))

    def discard(self) -> None:
        cache.discard(self.folder)


def _checksums(fds: dict[str, int]) -> str:
    lines = []
    for name, fd in fds.items():
        crc = size = 0
        while block := os.pread(fd, 1 << 20, size):
            crc, size = zlib.crc32(block, crc), size + len(block)
        lines.append(f"{name} {size} {crc:08x}\n")
    return "".join(lines)


def _open(folder: Path) -> dict[str, int]:
    return {name: os.open(folder / name, os.O_RDONLY) for name in FILES}


def _look(fds: dict[str, int], checksums: str) -> bytes:
    """This changes if a file is touched, or if the host reboots, as it does after a power cut."""
    return cache.digest(checksums, Path("/proc/sys/kernel/random/boot_id").read_text(),
                        [(each.st_ino, each.st_ctime_ns) for each in map(os.fstat, fds.values())]
                        ).encode()


def seal(folder: Path) -> None:
    fds = _open(folder)
    checksums = _checksums(fds)
    (folder / _CHECKSUMS).write_text(checksums)
    (folder / _VERIFIED).write_bytes(_look(fds, checksums))
    for fd in fds.values():
        os.close(fd)


def _verify(folder: Path) -> Template | None:
    """Reading all of a template takes long, so that is done only when its look has changed."""
    fds = _open(folder)
    checksums = (folder / _CHECKSUMS).read_text(errors="replace")
    look = _look(fds, checksums)
    if (folder / _VERIFIED).read_bytes() != look:
        if _checksums(fds) != checksums:
            return None
        (folder / _VERIFIED).write_bytes(look)
    return Template(folder, fds, cache.digest(checksums))


def find(key: str) -> Template | None:
    """Return the template, unless it is missing or damaged."""
    if not (folder := cache.find(KIND, key)):
        return None
    with suppress(OSError):
        if template := _verify(folder):
            return template
    cache.discard(folder)
    return None


@contextmanager
def draft(key: str) -> Iterator[Path | None]:
    """A folder to write a template's files to, or None if another launcher has been quicker."""
    with cache.draft(KIND, key, MOST_BYTES) as folder:
        yield folder
        if folder:
            seal(folder)

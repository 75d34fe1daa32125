# SPDX-License-Identifier: GPL-2.0-or-later
"""The read-only disk images below a guest's own."""

import os
import shutil
import stat
import tarfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..base import cache, host
from ..base.report import Failure, tail
from . import kernel, layer, payloads, qemu
from .root import Root

_SECONDS = 900
_DONE = "The layer is complete."


def _split(archive: Path, base: Root, files: Path) -> list[str]:
    """Write a layer's files as a plain archive, and return the paths that must be removed first.

    Those are what overlayfs has marked as gone with a device, and folders that are no longer such.
    """
    removed = []
    with tarfile.open(archive) as layered, tarfile.open(files, "w") as plain:
        for member in layered:
            old = base.tree / member.name
            if member.ischr() or (not member.isdir() and old.is_dir() and not old.is_symlink()):
                removed.append(member.name)
            if not member.ischr():
                plain.addfile(member, layered.extractfile(member) if member.isreg() else None)
    return removed


def _apply(archive: Path, base: Root, emulator: qemu.Qemu, out: Path, log: Path) -> None:
    """Unpack a layer onto a disk. A guest does that, as the host could mount it only as root."""
    linux = kernel.debian(base)
    shutil.copy(base.blank_image, out / "layer.qcow2")
    removed = b"".join(os.fsencode(name) + b"\0"
                       for name in _split(archive, base, out / "layer.tar"))
    boot = payloads.initramfs(base, linux, "init-layer")
    boot = replace(boot, entries={**boot.entries, "removed": (removed, stat.S_IFREG | 0o644)})
    (out / "initramfs").write_bytes(boot.archive)
    host.step("making the disk with those packages (once)", [
        "timeout", str(_SECONDS), *emulator.command, *qemu.BARE_MACHINE, "-accel", "tcg",
        "-cpu", qemu.TCG_CPU, "-m", "1G", "-serial", "stdio", "-kernel", linux.image,
        "-initrd", out / "initramfs", "-append", qemu.kernel_arguments("tcg"),
        *qemu.disk_arguments([base.image], out / "layer.qcow2"), "-device", "virtio-blk,drive=disk",
        "-blockdev", f"file,node-name=tar,read-only=on,filename={qemu.escape(out / 'layer.tar')}",
        "-device", "virtio-blk,drive=tar"], log)
    for name in ("initramfs", "layer.tar"):
        (out / name).unlink()
    if _DONE not in log.read_text(errors="replace"):
        raise Failure(f"failed while making the disk:{tail(log, 40)}\nThe whole log is {log}")


def identify(image: Path) -> tuple[Path, int, int]:
    """Two images that have the same packages still differ in where they keep each file."""
    status = image.stat()
    return image, status.st_size, int(status.st_mtime)


def get(base: Root, root: Root, emulator: qemu.Qemu) -> list[Path]:
    """The images that make up a root, from the bottom up."""
    if not root.layer:
        return [base.image]
    archive = root.layer / layer.ARCHIVE
    key = cache.digest(identify(base.image), identify(archive))
    folder = cache.entry("layer-disk", key, partial(_apply, archive, base, emulator),
                         layer.KEPT_LAYERS)
    return [base.image, folder / "layer.qcow2"]

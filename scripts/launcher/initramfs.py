# SPDX-License-Identifier: GPL-2.0-or-later
"""The initramfs, which carries all that differs from run to run so that the disk never does."""

import os
from pathlib import Path

from . import CHECKOUT, cpio, link, modules, parts
from .kernel import Kernel
from .root import Root


def _hosts(nodes: int) -> bytes:
    lines = ["127.0.0.1 localhost", "::1 localhost"]
    lines += [f"{address} node{rank}" for rank in range(nodes) for address in link.addresses(rank)]
    return "".join(f"{line}\n" for line in lines).encode()


def write(path: Path, root: Root, kernel: Kernel, nodes: int, module_folder: Path | None) -> None:
    own = modules.read(kernel, module_folder) if module_folder else {}
    added = modules.read(kernel, parts.build(root, kernel, parts.MODULE)) | own
    stages = [*kernel.stages, modules.index(root, kernel, added),
              *(parts.build(root, kernel, part)
                for part in (parts.TOOLS, parts.USERSPACE, parts.SELFTESTS))]

    with path.open("wb") as file:
        archive = cpio.Archive(file)
        for folder in ("dev", "proc", "root"):
            archive.folder(folder)
        archive.copy("bin/busybox", root.tree / "usr/bin/busybox")
        archive.link("bin/sh", "busybox")
        archive.copy("init", CHECKOUT / "scripts/guest/init")
        archive.file("share-point", os.fsencode(root.share_point(Path.cwd())))
        for module in kernel.early_modules:
            name = modules.module_name(module.name.partition("-")[2])
            archive.file(f"modules/{module.name}", added.get(name) or module.read_bytes())

        for stage in stages:
            archive.copy("stage", stage)
        for name, content in added.items():
            archive.file(f"stage/usr/lib/modules/{kernel.release}/updates/{name}.ko", content)
        archive.file("stage/etc/hosts", _hosts(nodes))
        archive.finish()

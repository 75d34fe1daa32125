# SPDX-License-Identifier: GPL-2.0-or-later
"""The initramfs, which carries all that differs from run to run so that the disk never does."""

import os
from pathlib import Path

from . import CHECKOUT, cpio, kernel, link, parts
from .root import Root


def _hosts(nodes: int) -> bytes:
    lines = ["127.0.0.1 localhost", "::1 localhost"]
    lines += [f"{address} node{rank}" for rank in range(nodes) for address in link.addresses(rank)]
    return "".join(f"{line}\n" for line in lines).encode()


def write(path: Path, root: Root, nodes: int, module_folder: Path | None) -> None:
    own_modules = kernel.read_modules(root, module_folder) if module_folder else {}
    modules = {name: content for stage in parts.stages(root, parts.MODULE)
               for name, content in kernel.read_modules(root, stage).items()} | own_modules
    stages = parts.stages(root, parts.TOOLS, parts.USERSPACE, parts.SELFTESTS)
    if modules:
        stages.append(kernel.index(root, modules))

    with path.open("wb") as file:
        archive = cpio.Archive(file)
        for folder in ("dev", "proc", "root"):
            archive.folder(folder)
        archive.copy("bin/busybox", root.tree / "usr/bin/busybox")
        archive.link("bin/sh", "busybox")
        archive.copy("init", CHECKOUT / "scripts/guest/init")
        archive.file("share-point", os.fsencode(root.share_point(Path.cwd())))
        for module in (kernel.unpacked(root) / "modules").iterdir():
            name = kernel.module_name(module.name.partition("-")[2])
            archive.file(f"modules/{module.name}", modules.get(name) or module.read_bytes())

        for stage in stages:
            archive.copy("stage", stage)
        for name, content in modules.items():
            archive.file(f"stage/usr/lib/modules/{root.release}/updates/{name}.ko", content)
        archive.file("stage/etc/hosts", _hosts(nodes))
        archive.finish()

# SPDX-License-Identifier: GPL-2.0-or-later
"""The initramfs. It carries all that differs between runs, so that runs can share one disk."""

import os
from collections.abc import Sequence
from pathlib import Path

from .. import CHECKOUT
from ..base import link
from ..base.report import EXIT_FAILURE, Failure, say
from . import cpio, modules, parts
from .system import System


def _hosts(nodes: int) -> bytes:
    lines = ["127.0.0.1 localhost", "::1 localhost"]
    lines += [f"{address} node{rank}" for rank in range(nodes) for address in link.addresses(rank)]
    return "".join(f"{line}\n" for line in lines).encode()


def _build_module(system: System, part: parts.Part, needed: bool) -> dict[str, bytes]:
    try:
        return modules.read(system.kernel, parts.build(system, part))
    except Failure as failure:
        if needed or failure.status != EXIT_FAILURE:
            raise
        say(f"{part.folder}/ does not build for this kernel, and is left out")
        return {}


def write(path: Path, system: System, stacks: Sequence[str], module_folder: Path | None) -> None:
    root, kernel = system.root, system.kernel
    own = modules.read(kernel, module_folder) if module_folder else {}
    # A user's own kernel may be too new for our modules. That must not stop a run that uses only
    # the stock driver, so a failed build is an error only if the module is needed.
    added = (_build_module(system, parts.MODULE, kernel.supported or "mink" in stacks) |
             _build_module(system, parts.TEST_MODULE, kernel.supported) | own)
    stages = [*system.stages, modules.index(root, kernel, added),
              *(parts.build(system, part)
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
        archive.file("stage/etc/hosts", _hosts(len(stacks)))
        archive.finish()

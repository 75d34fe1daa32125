# SPDX-License-Identifier: GPL-2.0-or-later
"""The modules that are added to a kernel's own."""

import re
import shutil
from pathlib import Path

from ..base import cache, host, sandbox
from ..base.report import Failure
from .kernel import Kernel
from .root import Root


def module_name(file_name: str) -> str:
    return file_name.removesuffix(".ko").replace("-", "_")


def _modinfo(module: bytes, fields: bytes) -> list[bytes]:
    return re.findall(rb"(?<=\0)(?:" + fields + rb")=([^\0]*)", module)


def read(kernel: Kernel, folder: Path) -> dict[str, bytes]:
    """The .ko files under a folder, by module name."""
    modules = {}
    for path in sorted(folder.rglob("*.ko")):
        content = path.read_bytes()
        built_for = [text.decode(errors="replace").partition(" ")[0]
                     for text in _modinfo(content, b"vermagic")]
        if not built_for:
            raise Failure(f"{path} is not a kernel module")
        if kernel.release not in built_for:
            raise Failure(f"{path} was built for Linux {built_for[0]}, but guests run "
                          f"{kernel.release}: build it under `mink env`, against $KDIR")
        modules[module_name(path.name)] = content
    if not modules:
        raise Failure(f"there is no .ko file under {folder}")
    return modules


def index(root: Root, kernel: Kernel, modules: dict[str, bytes]) -> Path:
    """Return a folder with depmod's index of the kernel's modules and of the added ones.

    The added modules go in updates/, where they take precedence. depmod takes seconds, so it runs
    again only when a module's dependencies or aliases have changed.
    """
    def fill(out: Path, log: Path) -> None:
        updates = out / "layer/usr/lib/modules" / kernel.release / "updates"
        updates.mkdir(parents=True)
        for name, content in modules.items():
            (updates / f"{name}.ko").write_bytes(content)
        (out / "stage").mkdir()
        host.step("indexing the kernel's modules",
                  sandbox.command([out / "layer", *kernel.stages, *root.trees],
                                  ["depmod", "-m", "/usr/lib/modules", "-o", "/mink/out",
                                   kernel.release], write={"/mink/out": out / "stage"}), log)
        shutil.rmtree(out / "layer")

    facts = {name: _modinfo(content, b"depends|alias|softdep") for name, content in modules.items()}
    key = cache.digest(kernel.identity, kernel.stages, facts)
    return cache.entry("module-index", key, fill) / "stage"

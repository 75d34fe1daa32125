# SPDX-License-Identifier: GPL-2.0-or-later
"""The files that guests get besides their disk, in three archives.

They go in at different steps of a start, so that a change to one repeats only the later steps.
"""

import hashlib
import io
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .. import CHECKOUT
from ..base import cache
from ..base.report import EXIT_FAILURE, Failure, say
from . import cpio, modules, parts
from .kernel import Kernel
from .root import Root
from .system import System

_FILE = stat.S_IFREG | 0o644


@dataclass(frozen=True)
class Payload:
    # Files and trees in the cache, with their names in the archive. Their paths tell their inputs.
    copies: Sequence[tuple[str, Path]]
    # Other entries, by name, with their contents and modes.
    entries: Mapping[str, tuple[bytes, int]]

    @cached_property
    def key(self) -> str:
        return cache.digest(self.copies, [(name, hashlib.sha256(content).digest(), mode)
                                          for name, (content, mode) in self.entries.items()])

    @cached_property
    def archive(self) -> bytes:
        file = io.BytesIO()
        archive = cpio.Archive(file)
        for name, source in self.copies:
            archive.copy(name, source)
        for name, (content, mode) in self.entries.items():
            archive.file(name, content, mode)
        archive.finish()
        return file.getvalue()


@dataclass(frozen=True)
class Payloads:
    initramfs: Payload
    modules: Payload
    programs: Payload


def initramfs(root: Root, kernel: Kernel, init: str, stages: Sequence[Path] = (),
              replacements: Mapping[str, bytes] = {}) -> Payload:
    """An initramfs that runs a script of scripts/guest/, and has the stages in /stage."""
    copies = [("bin/busybox", root.tree / "usr/bin/busybox"), *(("stage", each) for each in stages)]
    entries = {folder: (b"", stat.S_IFDIR | 0o755) for folder in ("dev", "proc", "root")}
    entries["bin/sh"] = (b"busybox", stat.S_IFLNK | 0o777)
    entries["init"] = ((CHECKOUT / "scripts/guest" / init).read_bytes(), _FILE | 0o111)
    for module in kernel.early_modules:
        if content := replacements.get(modules.module_name(module.name.partition("-")[2])):
            entries[f"modules/{module.name}"] = (content, _FILE)
        else:
            copies.append((f"modules/{module.name}", module))
    return Payload(copies, entries)


def _build_module(system: System, part: parts.Part, needed: bool) -> dict[str, bytes]:
    try:
        return modules.read(system.kernel, parts.build(system, part))
    except Failure as failure:
        if needed or failure.status != EXIT_FAILURE:
            raise
        say(f"{part.folder}/ does not build for this kernel, and is left out")
        return {}


def get(system: System, stacks: Sequence[str], module_folder: Path | None) -> Payloads:
    root, kernel = system.root, system.kernel
    own = modules.read(kernel, module_folder) if module_folder else {}
    # A user's own kernel may be too new for our modules. That must not stop a run that uses only
    # the stock driver, so a failed build is an error only if the module is needed.
    added = (_build_module(system, parts.MODULE, kernel.supported or "mink" in stacks) |
             _build_module(system, parts.TEST_MODULE, kernel.supported) | own)
    updates = {f"usr/lib/modules/{kernel.release}/updates/{name}.ko": (content, _FILE)
               for name, content in added.items()}
    programs = [*([system.rdma_core.stage] if system.rdma_core else []),
                parts.build(system, parts.USERSPACE), parts.build(system, parts.SELFTESTS)]
    return Payloads(
        initramfs(root, kernel, "init", [*kernel.stages, parts.build(system, parts.TOOLS)], added),
        Payload([(".", modules.index(root, kernel, added))], updates),
        Payload([(".", stage) for stage in programs], {}))

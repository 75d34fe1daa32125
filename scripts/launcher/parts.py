# SPDX-License-Identifier: GPL-2.0-or-later
"""The parts of the checkout that are installed in guests, each into a stage of its own."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from . import CHECKOUT, cache, host, sandbox, sources
from .kernel import Kernel
from .root import Root
from .snapshot import Snapshot


@dataclass(frozen=True)
class Part:
    name: str
    folder: str
    # A build sees these folders of the checkout, besides its own, and no others.
    inputs: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    recipe: str = 'make -j"$JOBS" -C "$FOLDER" O="$O" DESTDIR="$DESTDIR" install'
    has_module: bool = False


# Kbuild writes beside its sources, which here are a copy.
_KBUILD = """
rsync -rt firmware-iface kernel "$O"
make -j"$JOBS" -C "$KDIR" M="$O/kernel" KCPPFLAGS="-I$O" modules
strip --strip-debug -o "$DESTDIR/mink.ko" "$O/kernel/mink.ko"
"""

TOOLS = Part("guest-tools", "scripts/guest")
MODULE = Part("module", "kernel", ("firmware-iface",), recipe=_KBUILD, has_module=True)
USERSPACE = Part("userspace", "userspace", ("firmware-iface", "kernel/uapi"), ("rdma-core",))
SELFTESTS = Part("selftests", "tests/selftests", ("firmware-iface", "kernel/uapi", "userspace"),
                 ("kselftest",), has_module=True)


def variables(kernel: Kernel) -> dict[str, str]:
    return {"KDIR": kernel.kdir, "RDMA_CORE": sources.RDMA_CORE, "KSELFTEST": sources.KSELFTEST}


def build(root: Root, kernel: Kernel, part: Part) -> Path:
    snapshot = Snapshot([part.folder, *part.inputs])
    identity = kernel.identity if part.has_module else root.identity

    def fill(out: Path, log: Path) -> None:
        read = sources.mounts(root, part.sources) | kernel.mounts
        with cache.workspace(f"{part.name}-build", cache.digest(identity, CHECKOUT), 8) as work:
            if snapshot.write(work / "checkout"):
                shutil.rmtree(work / "build", ignore_errors=True)
            (work / "build").mkdir(exist_ok=True)
            env = variables(kernel) | {"FOLDER": part.folder, "O": "/mink/work/build",
                                       "DESTDIR": "/mink/out", "JOBS": str(host.JOBS)}
            host.step(f"building {part.folder}/",
                      sandbox.command([root.tree], ["sh", "-ec", part.recipe], env=env,
                                      cwd="/mink/work/checkout", read=read,
                                      write={"/mink/work": work, "/mink/out": out}), log)

    return cache.entry(part.name, cache.digest(identity, part, snapshot.key), fill)

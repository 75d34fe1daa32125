# SPDX-License-Identifier: GPL-2.0-or-later
"""The parts of the checkout that are installed in guests, and mink-device.

Each is built and installed into a staging folder (DESTDIR) of its own, called its stage.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

from .. import CHECKOUT
from ..base import cache, host, sandbox
from . import sources
from .snapshot import Snapshot
from .system import System


@dataclass(frozen=True)
class Part:
    name: str
    folder: str
    # A build sees these folders of the checkout, besides its own, and no others.
    inputs: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    recipe: str = 'make -j"$JOBS" -C "$FOLDER" O="$O" DESTDIR="$DESTDIR" install'


# Kbuild writes its output beside the sources, so this recipe copies them to the build folder.
_KBUILD = """
rsync -rt ./ "$O"
make -j"$JOBS" -C "$KDIR" M="$O/$FOLDER" KCPPFLAGS="-I$O" modules
for module in "$O/$FOLDER"/*.ko; do
    strip --strip-debug -o "$DESTDIR/${module##*/}" "$module"
done
"""

TOOLS = Part("guest-tools", "scripts/guest")
MODULE = Part("module", "kernel", ("firmware-iface",), recipe=_KBUILD)
TEST_MODULE = Part("test-module", "tests/selftests/module", ("firmware-iface",), recipe=_KBUILD)
USERSPACE = Part("userspace", "userspace", ("firmware-iface", "kernel/uapi"), ("rdma-core",))
DEVICE = Part("device", "qemu-model/vfio-user",
              ("debian/changelog", "firmware-iface",
               *(f"qemu-model/{folder}" for folder in ("common", "core", "link", "qemu"))))
SELFTESTS = Part("selftests", "tests/selftests",
                 ("firmware-iface", "kernel/uapi", "userspace/provider"), ("kselftest",),
                 'make -j"$JOBS" -C "$FOLDER" OUTPUT="$O" DESTDIR="$DESTDIR" stage')


def variables(system: System) -> dict[str, str]:
    return {"KDIR": system.kernel.kdir, "RDMA_CORE": sources.RDMA_CORE,
            "KSELFTEST": sources.KSELFTEST}


def build(system: System, part: Part) -> Path:
    snapshot = Snapshot([part.folder, *part.inputs])
    identity, layers, mounts = system.base.identity, [system.base.tree], {}
    if part.recipe == _KBUILD:
        identity, layers, mounts = system.kernel.identity, system.root.trees, system.kernel.mounts
    elif system.rdma_core and "rdma-core" in part.sources:
        identity = cache.digest(identity, system.rdma_core.stage)
        layers, mounts = [system.rdma_core.stage, *layers], system.rdma_core.mounts

    def fill(out: Path, log: Path) -> None:
        read = sources.mounts(system.base, part.sources) | mounts
        with cache.workspace(f"{part.name}-build", cache.digest(identity, CHECKOUT), 8) as work:
            if snapshot.write(work / "checkout"):
                shutil.rmtree(work / "build", ignore_errors=True)
            (work / "build").mkdir(exist_ok=True)
            env = variables(system) | {"FOLDER": part.folder, "O": "/mink/work/build",
                                       "DESTDIR": "/mink/out", "JOBS": str(host.JOBS)}
            host.step(f"building {part.folder}/",
                      sandbox.command(layers, ["sh", "-ec", part.recipe], env=env,
                                      cwd="/mink/work/checkout", read=read,
                                      write={"/mink/work": work, "/mink/out": out}), log)

    return cache.entry(part.name, cache.digest(identity, part, snapshot.key), fill)

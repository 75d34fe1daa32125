# SPDX-License-Identifier: GPL-2.0-or-later
"""The software that guests run, and that builds for them see."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..base.options import Software
from . import kernel, kernel_tree, layer, rdma_core, root
from .kernel import Kernel
from .rdma_core import RdmaCore
from .root import Root


@dataclass(frozen=True)
class System:
    # The root without added packages. QEMU and the user-space parts are built in it, so that
    # --packages does not cause them to be built again.
    base: Root
    root: Root
    kernel: Kernel
    rdma_core: RdmaCore | None

    @property
    def variables(self) -> dict[str, str]:
        return rdma_core.VARIABLES if self.rdma_core else {}


def get(wanted: Software, features: Collection[str] = ()) -> System:
    own_rdma_core = rdma_core.get(wanted.rdma_core) if wanted.rdma_core else None
    base = root.get()
    debian = layer.get(base, wanted.packages, latest_kernel=wanted.kernel == "latest")
    if isinstance(wanted.kernel, Path):
        linux = kernel_tree.get(base, wanted.kernel, features)
    else:
        linux = kernel.debug(base) if wanted.kernel == "debug" else kernel.debian(debian)
    return System(base, debian, linux, own_rdma_core)

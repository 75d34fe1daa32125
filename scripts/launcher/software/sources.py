# SPDX-License-Identifier: GPL-2.0-or-later
"""Fetching the parts of Debian's QEMU, rdma-core and Linux sources that builds need."""

from collections.abc import Iterable
from pathlib import Path

from .. import CHECKOUT
from ..base import cache, host, sandbox
from .root import Root

RDMA_CORE = "/mink/rdma-core"
KSELFTEST = "/mink/kselftest"


def fetch(root: Root, name: str) -> Path:
    script = (CHECKOUT / "scripts/fetch-source").read_text()

    def fill(out: Path, log: Path) -> None:
        host.step(f"fetching the source of {name} (once)",
                  sandbox.command([root.tree], ["sh", "-c", script, "fetch-source", name],
                                  cwd=f"/mink/{name}", write={f"/mink/{name}": out},
                                  network=True), log)

    return cache.entry(f"{name}-source", cache.digest(root.identity, script), fill, keep=2)


def mounts(root: Root, names: Iterable[str]) -> dict[str, Path]:
    return {f"/mink/{name}": fetch(root, name) for name in names}

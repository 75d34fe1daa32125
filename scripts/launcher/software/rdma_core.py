# SPDX-License-Identifier: GPL-2.0-or-later
"""--rdma-core DIR: a user's own build of rdma-core, laid over Debian's."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..base import cache
from ..base.report import EXIT_USAGE, Failure
from . import sources

_LIBRARIES = "usr/lib/x86_64-linux-gnu"
_PROVIDERS = ("mink", "mlx5", "rxe")

# A user's libibverbs looks for the list of providers in whatever folder it was configured with,
# which may be empty in a guest. This variable names the providers instead.
VARIABLES = {"RDMAV_DRIVERS": ":".join(_PROVIDERS)}


@dataclass(frozen=True)
class RdmaCore:
    stage: Path
    # The folders to mount in order to build libmink against this rdma-core.
    mounts: dict[str, Path]


def _link_providers(libraries: Path, config: str) -> None:
    """Link each provider into both of the places where libibverbs may look for it.

    Those are Debian's folder for providers and the library path.
    """
    (libraries / "libibverbs").mkdir()
    for abi in re.findall(r"^#define IBVERBS_PABI_VERSION (\d+)", config, re.MULTILINE):
        for name in (f"lib{provider}-rdmav{abi}.so" for provider in _PROVIDERS):
            if (libraries / name).exists():
                (libraries / "libibverbs" / name).symlink_to(f"../{name}")
            else:
                (libraries / name).symlink_to(f"libibverbs/{name}")


def get(source: Path) -> RdmaCore:
    build = source / "build"
    for name in ("include/config.h", "lib/libibverbs.so.1"):
        if not (build / name).is_file():
            raise Failure(f"--rdma-core: {source} has no build/{name}: "
                          "give rdma-core's source, built in its build/", EXIT_USAGE)
    # A partial build has dangling links to the providers that it left out, so skip those.
    files = {path: f"{folder}/{path.name}"
             for folder, pattern in ((_LIBRARIES, "lib/*.so*"), ("usr/bin", "bin/*"))
             for path in sorted(build.glob(pattern)) if path.exists()}

    def fill(out: Path, _log: Path) -> None:
        for path, name in files.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink():
                (out / name).symlink_to(path.resolve().name)
            else:
                shutil.copy(path, out / name)
        config = (build / "include/config.h").read_text()
        _link_providers(out / _LIBRARIES, config)
        # libibverbs warns if this folder is missing.
        for folder in re.findall(r'^#define IBV_CONFIG_DIR "/+([^"]*)"', config, re.MULTILINE):
            if (place := (out / folder).resolve()).is_relative_to(out):
                place.mkdir(parents=True, exist_ok=True)
                (place / ".keep").touch()

    dates = {path: path.stat().st_mtime_ns for path in files}
    # The headers in build/ may be links to absolute paths, so mount the source at its own path too.
    return RdmaCore(cache.entry("own-rdma-core", cache.digest(dates), fill, keep=2),
                    {sources.RDMA_CORE: source, str(source): source})

# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernels that guests can boot."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import CHECKOUT
from ..base import cache, host, sandbox
from . import sources
from .root import Root

GUEST_CONFIG = CHECKOUT / "scripts/kernel-guest.config"

# What it takes to mount the disk and the shared folder, as far as it is not built in.
_EARLY_MODULES = """
modprobe -q -S "$1" --show-depends -a crc32c_generic virtio_pci virtio_console virtio_blk ext4 \\
    9pnet_virtio 9p ipv6 |
    awk '$1 == "insmod" && $2 !~ /crc32c-intel/ && !seen[$2]++ { printf "%02d %s\\n", NR, $2 }' |
    while read -r order path; do
        /usr/lib/apt/apt-helper cat-file "$path" > "$order-$(basename "$path" .xz)"
    done
"""


@dataclass(frozen=True)
class Kernel:
    # Changes whenever modules must be built again.
    identity: str
    release: str
    image: Path
    # To build modules: the headers' path inside the root, and what must be mounted for it.
    kdir: str
    mounts: dict[str, Path] = field(default_factory=dict)
    # Modules that the initramfs loads, in the order of their names.
    early_modules: list[Path] = field(default_factory=list)
    # What to lay over the root, for the rest of its modules.
    stages: list[Path] = field(default_factory=list)
    # Our modules are known to build for it.
    supported: bool = True


def copy_early_modules(layers: Sequence[Path], release: str, out: Path, log: Path) -> None:
    out.mkdir()
    host.step("finding the modules that booting needs",
              sandbox.command(layers, ["sh", "-ec", _EARLY_MODULES, "sh", release],
                              cwd="/mink/out", write={"/mink/out": out}), log)


def _payload(bzimage: bytes) -> bytes:
    """The compressed ELF file in a bzImage, less the size that follows it."""
    offset, size = struct.unpack_from("<II", bzimage, 0x248)
    start = (bzimage[0x1f1] + 1) * 512 + offset
    return bzimage[start:start + size - 4]


def debian(root: Root) -> Kernel:
    """The root's own. Unpacked, since emulated CPUs are slow to decompress."""
    bzimage = root.tree / f"boot/vmlinuz-{root.release}"

    def fill(out: Path, log: Path) -> None:
        (out / "vmlinux.zst").write_bytes(_payload(bzimage.read_bytes()))
        host.step("unpacking the kernel",
                  sandbox.command([root.tree], ["sh", "-c", "/usr/lib/apt/apt-helper cat-file "
                                                "vmlinux.zst > vmlinux && rm vmlinux.zst"],
                                  cwd="/mink/out", write={"/mink/out": out}), log)
        copy_early_modules([root.tree], root.release, out / "modules", log)

    # The file has its package's date, so roots with the same kernel share their modules.
    identity = cache.digest(root.release, bzimage.stat().st_mtime)
    path = cache.entry("kernel", cache.digest(identity, _EARLY_MODULES), fill, keep=4)
    return Kernel(identity, root.release, path / "vmlinux",
                  f"/usr/src/linux-headers-{root.release}",
                  early_modules=list((path / "modules").iterdir()))


def debug(root: Root) -> Kernel:
    script = (CHECKOUT / "scripts/build-debug-kernel").read_text()
    config = GUEST_CONFIG.read_text() + (CHECKOUT / "scripts/kernel-debug.config").read_text()

    def fill(out: Path, log: Path) -> None:
        read = sources.mounts(root, ["linux"])
        with cache.workspace("debug-kernel-build", root.identity, keep=1) as work:
            (work / "wanted.config").write_text(config)
            host.step("building the debug kernel (once, about 12 minutes)",
                      sandbox.command([root.tree], ["sh", "-c", script, "build-debug-kernel",
                                                    "/mink/linux", "wanted.config", "/mink/out"],
                                      cwd="/mink/work", read=read,
                                      write={"/mink/work": work, "/mink/out": out}), log)

    identity = cache.digest(root.identity, script, config)
    path = cache.entry("debug-kernel", identity, fill, keep=2)
    (modules,) = (path / "stage/usr/lib/modules").iterdir()
    return Kernel(identity, modules.name, path / "bzImage", "/mink/headers",
                  {"/mink/headers": path / "headers"}, stages=[path / "stage"])

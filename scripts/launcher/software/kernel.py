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

# This script copies the modules that the initramfs needs to mount the disk and the shared folder.
# It numbers them in load order, and leaves out those that the kernel has built in.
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
    # A hash that changes whenever modules must be built again for this kernel.
    identity: str
    release: str
    image: Path
    # Module builds find the kernel's headers at kdir, once the folders in mounts are mounted.
    kdir: str
    mounts: dict[str, Path] = field(default_factory=dict)
    # Modules that the initramfs loads, in the order of their names.
    early_modules: list[Path] = field(default_factory=list)
    # The folders to lay over the root, which hold the kernel's other modules.
    stages: list[Path] = field(default_factory=list)
    # Whether our modules are known to build for this kernel, so that a failed build is an error.
    supported: bool = True


def copy_early_modules(layers: Sequence[Path], release: str, out: Path, log: Path) -> None:
    out.mkdir()
    host.step("finding the modules that booting needs",
              sandbox.command(layers, ["sh", "-ec", _EARLY_MODULES, "sh", release],
                              cwd="/mink/out", write={"/mink/out": out}), log)


def _payload(bzimage: bytes) -> bytes:
    """Return the compressed vmlinux in a bzImage, without the size field that follows it."""
    offset, size = struct.unpack_from("<II", bzimage, 0x248)
    start = (bzimage[0x1f1] + 1) * 512 + offset
    return bzimage[start:start + size - 4]


def debian(root: Root) -> Kernel:
    """The kernel that is installed in the root.

    It is decompressed on the host, because an emulated CPU would take long to do that at boot.
    """
    bzimage = root.find(f"boot/vmlinuz-{root.release}")

    def fill(out: Path, log: Path) -> None:
        (out / "vmlinux.zst").write_bytes(_payload(bzimage.read_bytes()))
        host.step("unpacking the kernel",
                  sandbox.command([root.tree], ["sh", "-c", "/usr/lib/apt/apt-helper cat-file "
                                                "vmlinux.zst > vmlinux && rm vmlinux.zst"],
                                  cwd="/mink/out", write={"/mink/out": out}), log)
        copy_early_modules(root.trees, root.release, out / "modules", log)

    # The image has its package's modification time. So roots that have the same kernel package get
    # the same identity, and share their built modules.
    identity = cache.digest(root.release, bzimage.stat().st_mtime)
    path = cache.entry("kernel", cache.digest(identity, _EARLY_MODULES), fill, keep=4)
    return Kernel(identity, root.release, path / "vmlinux",
                  f"/usr/src/linux-headers-{root.release}",
                  early_modules=sorted((path / "modules").iterdir()))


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

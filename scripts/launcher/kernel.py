# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernels that guests can boot."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

from . import CHECKOUT, cache, host, sandbox, sources
from .root import Root

# What it takes to mount the disk and the shared folder.
_UNPACK = """
/usr/lib/apt/apt-helper cat-file vmlinux.zst > vmlinux
rm vmlinux.zst
mkdir modules
modprobe -S "$1" --show-depends -a crc32c_generic virtio_blk ext4 9pnet_virtio 9p |
    awk '$1 == "insmod" && $2 !~ /crc32c-intel/ && !seen[$2]++ { printf "%02d %s\\n", NR, $2 }' |
    while read -r order path; do
        xz -dc "$path" > "modules/$order-$(basename "$path" .xz)"
    done
"""


@dataclass(frozen=True)
class Kernel:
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


def _payload(bzimage: bytes) -> bytes:
    """The compressed ELF file in a bzImage, less the size that follows it."""
    offset, size = struct.unpack_from("<II", bzimage, 0x248)
    start = (bzimage[0x1f1] + 1) * 512 + offset
    return bzimage[start:start + size - 4]


def _debian(root: Root) -> Kernel:
    """Unpacked, since emulated CPUs are slow to decompress."""
    def fill(out: Path, log: Path) -> None:
        bzimage = (root.tree / f"boot/vmlinuz-{root.release}").read_bytes()
        (out / "vmlinux.zst").write_bytes(_payload(bzimage))
        host.step("unpacking the kernel",
                  sandbox.command([root.tree], ["sh", "-ec", _UNPACK, "sh", root.release],
                                  cwd="/mink/out", write={"/mink/out": out}), log)

    path = cache.entry("kernel", cache.digest(root.identity, _UNPACK), fill, keep=2)
    return Kernel(root.identity, root.release, path / "vmlinux",
                  f"/usr/src/linux-headers-{root.release}",
                  early_modules=list((path / "modules").iterdir()))


def _debug(root: Root) -> Kernel:
    script = (CHECKOUT / "scripts/build-debug-kernel").read_text()
    config = (CHECKOUT / "scripts/debug-kernel.config").read_text()

    def fill(out: Path, log: Path) -> None:
        read = sources.mounts(root, ["linux"])
        with cache.workspace("debug-kernel-build", root.identity, keep=1) as work:
            (work / "wanted.config").write_text(config)
            host.step("building the debug kernel (once, about 15 minutes)",
                      sandbox.command([root.tree], ["sh", "-c", script, "build-debug-kernel",
                                                    "/mink/linux", "wanted.config", "/mink/out"],
                                      cwd="/mink/work", read=read,
                                      write={"/mink/work": work, "/mink/out": out}), log)

    identity = cache.digest(root.identity, script, config)
    path = cache.entry("debug-kernel", identity, fill, keep=2)
    (modules,) = (path / "stage/usr/lib/modules").iterdir()
    return Kernel(identity, modules.name, path / "bzImage", "/mink/headers",
                  {"/mink/headers": path / "headers"}, stages=[path / "stage"])


def get(root: Root, which: str) -> Kernel:
    return _debug(root) if which == "debug" else _debian(root)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel as guests boot it, and the modules that are added to Debian's."""

import re
import shutil
import struct
from pathlib import Path

from . import cache, host, sandbox
from .report import Failure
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


def _payload(bzimage: bytes) -> bytes:
    """The compressed ELF file in a bzImage, less the size that follows it."""
    offset, size = struct.unpack_from("<II", bzimage, 0x248)
    start = (bzimage[0x1f1] + 1) * 512 + offset
    return bzimage[start:start + size - 4]


def unpacked(root: Root) -> Path:
    """A directory with vmlinux and modules/, since emulated CPUs are slow to decompress."""
    def fill(out: Path, log: Path) -> None:
        bzimage = (root.tree / f"boot/vmlinuz-{root.release}").read_bytes()
        (out / "vmlinux.zst").write_bytes(_payload(bzimage))
        host.step("unpacking the kernel",
                  sandbox.command([root.tree], ["sh", "-ec", _UNPACK, "sh", root.release],
                                  cwd="/mink/out", write={"/mink/out": out}), log)

    return cache.entry("kernel", cache.digest(root.identity, _UNPACK), fill, keep=2)


def module_name(file_name: str) -> str:
    return file_name.removesuffix(".ko").replace("-", "_")


def _modinfo(module: bytes, fields: bytes) -> list[bytes]:
    return re.findall(rb"(?<=\0)(?:" + fields + rb")=([^\0]*)", module)


def read_modules(root: Root, folder: Path) -> dict[str, bytes]:
    """The .ko files under a folder, by module name."""
    modules = {}
    for path in sorted(folder.rglob("*.ko")):
        content = path.read_bytes()
        built_for = [text.decode(errors="replace").partition(" ")[0]
                     for text in _modinfo(content, b"vermagic")]
        if not built_for:
            raise Failure(f"{path} is not a kernel module")
        if root.release not in built_for:
            raise Failure(f"{path} was built for Linux {built_for[0]}, but guests run "
                          f"{root.release}: build it under `mink env`, against $KDIR")
        modules[module_name(path.name)] = content
    if not modules:
        raise Failure(f"there is no .ko file under {folder}")
    return modules


def index(root: Root, modules: dict[str, bytes]) -> Path:
    """A stage with depmod's files for Debian's modules and these, which go in updates/.

    depmod takes seconds, so it runs only when something that it records has changed.
    """
    def fill(out: Path, log: Path) -> None:
        updates = out / "layer/usr/lib/modules" / root.release / "updates"
        updates.mkdir(parents=True)
        for name, content in modules.items():
            (updates / f"{name}.ko").write_bytes(content)
        (out / "stage").mkdir()
        host.step("indexing the kernel's modules",
                  sandbox.command([out / "layer", root.tree],
                                  ["depmod", "-m", "/usr/lib/modules", "-o", "/mink/out",
                                   root.release], write={"/mink/out": out / "stage"}), log)
        shutil.rmtree(out / "layer")

    facts = {name: _modinfo(content, b"depends|alias|softdep") for name, content in modules.items()}
    return cache.entry("module-index", cache.digest(root.identity, facts), fill) / "stage"

# SPDX-License-Identifier: GPL-2.0-or-later
"""--kernel PATH: a user's own build of Linux, which is only ever read."""

import re
from collections.abc import Collection
from pathlib import Path

from ..base import cache, host, sandbox
from ..base.report import EXIT_USAGE, Failure
from .kernel import GUEST_CONFIG, Kernel, copy_early_modules
from .root import Root

_IMAGE = "arch/x86/boot/bzImage"
_RELEASE = "include/config/kernel.release"
_INDEXES = ("modules.order", "modules.builtin", "modules.builtin.modinfo")

_INSTALL = """
out=/mink/out/usr/lib/modules/$1; shift
mkdir -p "$out/kernel"
cp "$@" "$out"
sed 's/\\.k\\?o$/.ko/' modules.order | xargs -r cp --parents -t "$out/kernel"
find "$out" -name '*.ko' -exec strip --strip-debug {} +
sed -i 's/\\.k\\?o$/.ko/; s|^|kernel/|' "$out/modules.order"
depmod -b /mink/out -m /usr/lib/modules "${out##*/}"
"""


def _missing_options(config: str, features: Collection[str]) -> list[str]:
    present = re.findall(r"^(CONFIG_\w+)=[ym]$", config, re.MULTILINE)
    groups = re.findall(r"^# Needed(?: for (\w+))?:.*\n((?:CONFIG.*\n)+)", GUEST_CONFIG.read_text(),
                        re.MULTILINE)
    return [line for feature, lines in groups if not feature or feature in features
            for line in lines.split() if line.partition("=")[0] not in present]


def _check(tree: Path, features: Collection[str]) -> None:
    if not (tree / ".config").is_file():
        raise Failure(f"--kernel: {tree} has no .config, so it is not a kernel's build tree",
                      EXIT_USAGE)
    if missing := _missing_options((tree / ".config").read_text(), features):
        raise Failure(f"--kernel: {tree} lacks {' '.join(missing)}\n"
                      f"mink: merge {GUEST_CONFIG} into its .config, and build it again",
                      EXIT_USAGE)
    for name in (_IMAGE, _RELEASE, "Module.symvers", *_INDEXES):
        if not (tree / name).is_file():
            raise Failure(f"--kernel: {tree} has no {name}: run `make bzImage modules` there",
                          EXIT_USAGE)


def get(root: Root, tree: Path, features: Collection[str]) -> Kernel:
    _check(tree, features)
    release = (tree / _RELEASE).read_text().strip()
    # A tree that was built with O= refers to its source by absolute path, so both are mounted at
    # their own paths. Kbuild itself refuses unusual characters in either path.
    source = (tree / "source").resolve() if (tree / "source").is_dir() else tree
    mounts = {"/mink/headers": tree, str(source): source, str(tree): tree}

    def fill(out: Path, log: Path) -> None:
        (out / "stage").mkdir()
        host.step(f"collecting the modules of {tree}",
                  sandbox.command([root.tree], ["sh", "-ec", _INSTALL, "sh", release, *_INDEXES],
                                  cwd="/mink/headers", read=mounts,
                                  write={"/mink/out": out / "stage"}), log)
        copy_early_modules([out / "stage", root.tree], release, out / "early", log)

    modules = [(tree / name).with_suffix(".ko")
               for name in (tree / "modules.order").read_text().split()]
    dates = [path.stat().st_mtime_ns for path in (tree / _IMAGE, *modules)]
    path = cache.entry("kernel-tree", cache.digest(tree, dates, _INSTALL), fill, keep=2)
    identity = cache.digest(tree, release, dates[0], (tree / "Module.symvers").read_bytes())
    return Kernel(identity, release, tree / _IMAGE, "/mink/headers", mounts,
                  early_modules=sorted((path / "early").iterdir()), stages=[path / "stage"],
                  supported=False)

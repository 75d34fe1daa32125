# SPDX-License-Identifier: GPL-2.0-or-later
"""What the host must have, and how to get it on the host's distribution."""

import getpass
import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..base import cache
from ..base.report import Failure, say

SUITE = "trixie"
LEAST_LINUX = (5, 11)
CACHE_GIB = 7

OS_RELEASE = Path("/etc/os-release")
KEYRINGS = Path("/usr/share/keyrings")
SYSCTLS = Path("/proc/sys")

_KEYRING_POOL = "https://deb.debian.org/debian/pool/main/d/debian-archive-keyring/"
_OVERLAY = "mount -t tmpfs tmpfs .; cd \"$PWD\"; mkdir a b; mount -t overlay -o lowerdir=a:b none a"

# Each family's command to install a package, and its names for those that Debian calls otherwise.
_FAMILIES = {
    "debian": ("apt-get install", {}),
    "fedora": ("dnf install",
               {"uidmap": "shadow-utils", "debian-archive-keyring": "debian-keyring"}),
    "arch": ("pacman -S", {"uidmap": "shadow"}),
}

# The settings that forbid user namespaces: the value that does, why, and the value that does not.
_NAMESPACE_SYSCTLS = {
    "kernel.apparmor_restrict_unprivileged_userns":
        ("1", "AppArmor restricts user namespaces", "0"),
    "kernel.unprivileged_userns_clone": ("0", "user namespaces are turned off", "1"),
    "user.max_user_namespaces": ("0", "user namespaces are turned off", "15000"),
}


@dataclass(frozen=True)
class Check:
    what: str
    met: bool
    remedy: str
    # False if a host may have this in some way that the check does not see.
    certain: bool = True


def _text(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""


def _family() -> str | None:
    names = " ".join(re.findall(r"^ID(?:_LIKE)?=(.*)", _text(OS_RELEASE), re.MULTILINE))
    return next((name for name in re.findall(r"\w+", names) if name in _FAMILIES), None)


def _to_install(package: str) -> str:
    family = _family()
    if not family:
        return f"install the package that Debian calls {package}"
    if (family, package) == ("arch", "mmdebstrap"):
        return "install the package mmdebstrap from the AUR"
    command, names = _FAMILIES[family]
    name = names.get(package, package)
    return f"install the package {name}: as root, run `{command} {name}`"


def _to_get_keys() -> str:
    if not any(KEYRINGS.glob("debian-archive-*")):
        return _to_install("debian-archive-keyring")
    # Ubuntu 22.04, for one, has no package that is new enough.
    how = "install it with `dpkg -i`" if _family() == "debian" else f"unpack its {KEYRINGS}"
    return (f"the installed keyring is too old: download the newest .deb from {_KEYRING_POOL}, "
            f"and as root, {how}")


def _to_allow_namespaces() -> str:
    for name, (bad, cause, good) in _NAMESPACE_SYSCTLS.items():
        if os.geteuid() and _text(SYSCTLS / name.replace(".", "/")) == bad:
            return f"{cause}: as root, run `sysctl -w {name}={good}`"
    return "allow user namespaces, or in a container, run it with --privileged"


def _can_stack_layers() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return not subprocess.run(["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid()),
                                   "sh", "-ec", _OVERLAY], cwd=folder,
                                  capture_output=True).returncode


def _has_subordinate_ids() -> bool:
    owners = {getpass.getuser(), str(os.geteuid())}
    return all(owners & set(re.findall(r"^[^:]+", _text(Path(name)), re.MULTILINE))
               for name in ("/etc/subuid", "/etc/subgid"))


def checks() -> Iterator[Check]:
    linux = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    yield Check("x86-64 Linux 5.11 or later",
                platform.machine() == "x86_64" and linux >= LEAST_LINUX,
                f"this is {platform.machine()} Linux {platform.release()}")

    programs = {"mmdebstrap": "mmdebstrap", "bwrap": "bubblewrap", "unshare": "util-linux",
                "setpriv": "util-linux"} | ({"newuidmap": "uidmap"} if os.geteuid() else {})
    for program, package in programs.items():
        yield Check(program, bool(shutil.which(program)), _to_install(package))
    yield Check(f"the keys of Debian {SUITE}", any(KEYRINGS.glob(f"debian-archive-{SUITE}-*")),
                _to_get_keys(), certain=False)

    if shutil.which("unshare"):
        yield Check("overlay mounts in a namespace", _can_stack_layers(), _to_allow_namespaces())
    if os.geteuid():
        yield Check("subordinate ids", _has_subordinate_ids(),
                    "as root, give this user some with usermod --add-subuids and --add-subgids",
                    certain=False)

    home = cache.home()
    existing = next(path for path in (home, *home.parents) if path.exists())
    yield Check(f"a writable cache in {home}", os.access(existing, os.W_OK), "set MINK_CACHE")
    if not any(home.glob("qemu/*.done")):
        yield Check(f"{CACHE_GIB} GiB free there",
                    shutil.disk_usage(existing).free >= CACHE_GIB << 30,
                    "make room, or set MINK_CACHE", certain=False)


def enforce() -> None:
    missing = [check for check in checks() if not check.met]
    lines = "".join(f"\n    {check.what}: {check.remedy}" for check in missing)
    if any(check.certain for check in missing):
        raise Failure(f"this host lacks:{lines}")
    if missing:
        say(f"the build may fail, because this host seems to lack:{lines}")

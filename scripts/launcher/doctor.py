# SPDX-License-Identifier: GPL-2.0-or-later
"""mink doctor: what this host lacks for running guests. It changes nothing."""

import getpass
import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .base import cache, host
from .software.root import SUITE

LEAST_LINUX = (5, 11)
CACHE_GIB = 6

_OVERLAY = "mount -t tmpfs tmpfs .; cd \"$PWD\"; mkdir a b; mount -t overlay -o lowerdir=a:b none a"


def _can_stack_layers() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return not subprocess.run(["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid()),
                                   "sh", "-ec", _OVERLAY], cwd=folder,
                                  capture_output=True).returncode


def _has_subordinate_ids() -> bool:
    owners = {getpass.getuser(), str(os.geteuid())}
    return all(path.exists() and owners & set(re.findall(r"^[^:]+", path.read_text(), re.MULTILINE))
               for path in (Path("/etc/subuid"), Path("/etc/subgid")))


def _checks() -> Iterator[tuple[str, bool, str]]:
    """Yield each requirement, whether the host meets it, and what to do if it does not."""
    linux = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    yield ("x86-64 Linux 5.11 or later", platform.machine() == "x86_64" and linux >= LEAST_LINUX,
           f"this is {platform.machine()} Linux {platform.release()}")

    programs = {"mmdebstrap": "mmdebstrap", "bwrap": "bubblewrap", "unshare": "util-linux",
                "setpriv": "util-linux"} | ({"newuidmap": "uidmap"} if os.geteuid() else {})
    for program, package in programs.items():
        yield program, bool(shutil.which(program)), f"install the package {package}"
    yield (f"the keys of Debian {SUITE}",
           any(Path("/usr/share/keyrings").glob(f"debian-archive-{SUITE}-*")),
           "install a current debian-archive-keyring")

    if shutil.which("unshare"):
        yield ("overlay mounts in a namespace", _can_stack_layers(),
               "allow user namespaces, or in a container, run it with --privileged")
    if os.geteuid():
        yield ("subordinate ids", _has_subordinate_ids(),
               "as root, give this user some with usermod --add-subuids and --add-subgids")

    home = cache.home()
    existing = next(path for path in (home, *home.parents) if path.exists())
    yield f"a writable cache in {home}", os.access(existing, os.W_OK), "set MINK_CACHE"
    if not any(home.glob("qemu/*.done")):
        yield (f"{CACHE_GIB} GiB free there", shutil.disk_usage(existing).free >= CACHE_GIB << 30,
               "make room, or set MINK_CACHE")


def run() -> int:
    checks = list(_checks())
    for what, fine, remedy in checks:
        print(f"ok       {what}" if fine else f"MISSING  {what}: {remedy}")
    obstacle = host.kvm_obstacle()
    print(f"note     guests will be emulated: {obstacle}" if obstacle else "ok       KVM")
    return 0 if all(fine for _, fine, _ in checks) else 1

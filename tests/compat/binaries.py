# SPDX-License-Identifier: GPL-2.0-or-later
"""A release's binaries on today's product, and the proof that a guest is really running them."""

import hashlib
import re
import subprocess

from guests.lib import guests, selftest, tap, tools
from launcher.software import parts

from . import mixes, releases

# The start of an ELF note that holds a GNU build ID of 20 bytes.
_BUILD_ID = re.compile(rb"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0.{20}", re.DOTALL)

# The quickest of a release's selftests that between them use every kind of object, and the fault
# rules. The full run has all of them.
SELFTESTS = ("data -v rc_ipv4 -v ud_ipv6 -v xrc_ipv4", "srq", "mw", "flush", "semantics",
             "resize -T under_traffic")


def _stage(release, mix, part):
    if part in mixes.MIXES[mix]:
        return release.build(part)
    return parts.build(releases.guest_system(), part)


def _same_file(node, path, stage, name):
    (built,) = (file for file in stage.rglob(name) if not file.is_symlink())
    tap.expect_equal(node.run(f"sha256sum < {path}").split()[0],
                     hashlib.sha256(built.read_bytes()).hexdigest(), f"the checksum of {path}")


def in_use(release, mix, node):
    """Ask the kernel which module it has loaded, and the dynamic loader which provider."""
    loaded = bytes.fromhex(node.run("od -An -v -tx1 /sys/bus/pci/devices/"
                                    f"{guests.PCI}/driver/module/notes/.note.gnu.build-id"))
    module = (_stage(release, mix, parts.MODULE) / "mink.ko").read_bytes()
    tap.expect_equal(loaded.hex(), _BUILD_ID.search(module)[0].hex(), "mink.ko's build ID")

    loader_log = node.run("LD_DEBUG=libs ibv_devinfo")
    (provider,) = re.findall(r"calling init: (\S*/libmink\S*)", loader_log)
    _same_file(node, provider, _stage(release, mix, parts.USERSPACE), "libmink.so.*")
    _same_file(node, "$(command -v mink-test-data)", release.build(parts.SELFTESTS),
               "mink-test-data")


def run_selftests(release, mix, node):
    title = f"{release.version} {mix}"
    tap.test(f"{title}: the guest runs the right binaries", in_use, release, mix, node)
    tap.test(f"{title}: the first QP has the release's number", tools.expect_first_qp_number, node)
    for command in SELFTESTS + (("faults",) if mix == "programs" else ()):
        selftest.run([node], command, title)


def _symbols(stage):
    """Those that libmink.so exports, with their versions, and those that minkvfio.h declares."""
    output = subprocess.check_output(
        [guests.LAUNCHER, "env", "--", "sh", "-ec",
         "nm -jUD usr/lib/*/libmink.so.1; nm -jUg usr/lib/*/libminkvfio.a"], cwd=stage, text=True)
    declared = re.findall(r"\w+", (stage / "usr/include/minkvfio.h").read_text())
    return {name.replace("@@", "@") for name in output.split() if "@" in name or name in declared}


def library_calls(release):
    released = _symbols(release.build(parts.USERSPACE))
    tap.expect({"minkdv_is_supported@MINK_1.0", "mink_vfio_open"} <= released, f"only {released}")
    tap.expect_equal(released - _symbols(_stage(release, "programs", parts.USERSPACE)), set(),
                     "missing functions")

# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: python3 -m runner.system [--debian-qemu | PACKAGE...]

A probe for tests/suites.txt. It identifies the Debian root and the kernel that guests would get,
and the host's part in how they run. With PACKAGEs, it identifies the root that has those added.
With --debian-qemu, it identifies the QEMU of `--device vfio-user`.
It builds whatever it must identify, just as the suite would a moment later.
"""

import os
import sys
from pathlib import Path

from launcher.base import host, options
from launcher.base.report import Failure
from launcher.software import layer, root, system


def _describe(packages):
    if packages == ["--debian-qemu"]:
        return layer.with_backported_qemu(root.get()).identity
    if packages:
        return system.get(options.Software(packages=tuple(packages))).root.identity
    kernel = os.environ.get("MINK_KERNEL", "lts")
    if kernel not in options.KERNELS:
        kernel = Path(kernel).expanduser().resolve()
    used = system.get(options.Software(kernel))
    # A user's own kernel tree has its modules in a stage, whose folder is named by their dates.
    stages = [stage.parent.name for stage in used.kernel.stages]
    return (f"roots {used.base.identity} {used.root.identity}, kernel {used.kernel.identity} "
            f"{stages}, {host.JOBS} cores, {'tcg' if host.kvm_obstacle() else 'kvm'}")


if __name__ == "__main__":
    try:
        print(_describe(sys.argv[1:]))
    except (Failure, OSError) as error:
        sys.exit(f"mink: {error}")

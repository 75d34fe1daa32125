# SPDX-License-Identifier: GPL-2.0-or-later
"""mink env: a command on the host, inside the guests' root."""

import os
import signal
import subprocess
from pathlib import Path

from .base import host, sandbox, script
from .base.options import EnvOptions
from .base.report import say
from .software import parts, qemu, sources
from .software.system import System
from .vm import shares


def run(system: System, options: EnvOptions) -> int:
    read = sources.mounts(system.base, ["rdma-core", "kselftest"]) | system.kernel.mounts
    layers = [parts.build(system, parts.USERSPACE), *system.root.trees]
    variables = parts.variables(system) | {"TERM": os.environ.get("TERM", "dumb")}
    if system.rdma_core:
        read |= system.rdma_core.mounts
        layers.insert(1, system.rdma_core.stage)
    if options.qemu:
        read["/mink/bin"] = qemu.get(system.base).folder
        variables |= {"PATH": f"/mink/bin:{sandbox.PATH}",
                      "QTEST_QEMU_BINARY": f"/mink/bin/{qemu.BINARY}"}
    mounts = shares.plan(system.root, options.shares)
    read |= {mount.inside: mount.outside for mount in mounts if not mount.writable}
    write = {mount.inside: mount.outside for mount in mounts if mount.writable}
    # Start the command through sh, which exits with 126 or 127 if the command cannot be run.
    command = sandbox.command(layers, ["/bin/sh", "-c", 'exec "$@"', "mink", *options.command],
                              cwd=system.root.share_point(Path.cwd()), read=read, write=write,
                              env=variables | options.env, network=True)
    status = subprocess.call(host.tied(command, signal.SIGKILL))
    if hint := script.explain(options.command, status):
        say(hint)
    return status if status >= 0 else 128 - status

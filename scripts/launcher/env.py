# SPDX-License-Identifier: GPL-2.0-or-later
"""mink env: a command on the host, inside the guests' root."""

import os
import signal
import subprocess
from pathlib import Path

from . import host, kernel, parts, qemu, sandbox, sources
from .options import EnvOptions
from .root import Root


def run(root: Root, options: EnvOptions) -> int:
    linux = kernel.get(root, options.kernel)
    read = sources.mounts(root, ["rdma-core", "kselftest"]) | linux.mounts
    variables = parts.variables(linux) | {"TERM": os.environ.get("TERM", "dumb")}
    if options.qemu:
        read["/mink/bin"] = qemu.build(root)
        variables |= {"PATH": f"/mink/bin:{sandbox.PATH}",
                      "QTEST_QEMU_BINARY": f"/mink/bin/{qemu.BINARY}"}
    share = root.share_point(Path.cwd())
    # Through the shell, for its statuses 126 and 127 when the command cannot be run.
    command = sandbox.command([parts.build(root, linux, parts.USERSPACE), root.tree],
                              ["/bin/sh", "-c", 'exec "$@"', "mink", *options.command],
                              cwd=share, read=read, write={share: Path.cwd()},
                              env=variables | options.env, network=True)
    status = subprocess.call(host.tied(command, signal.SIGKILL))
    return status if status >= 0 else 128 - status

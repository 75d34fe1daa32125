# SPDX-License-Identifier: GPL-2.0-or-later
"""Commands that run on the host's kernel inside the Debian root."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import cache, host

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"

# This script runs in a private mount namespace, and stacks the layers with overlayfs. The Debian
# root is shared and read-only, so the script creates mount points in a tmpfs layer on top. It names
# each layer through a symbolic link, because a layer's real path may contain commas and colons,
# which overlayfs would take for separators.
_STACK_LAYERS = """
mount -t tmpfs tmpfs "$1"; cd "$1"
mkdir top merged
bind=--ro-bind options=
case $2 in
memory) mkdir changes ;;
/*) ln -s "$2" changes; options=userxattr, ;;
esac
if [ -n "$2" ]; then
    mkdir changes/upper changes/work
    bind=--bind options=${options}upperdir=changes/upper,workdir=changes/work,
fi
shift 2
lower=top
while [ "$1" != -- ]; do ln -s "$1" $#; lower=$lower:$#; shift; done; shift
while [ "$1" != -- ]; do mkdir -p "top$1"; shift; done; shift
mount -t overlay -o "${options}lowerdir=$lower" overlay merged
exec bwrap $bind merged / "$@"
"""


def command(layers: Sequence[Path], argv: host.Command, *, cwd: str = "/tmp",
            read: Mapping[str, Path] = {}, write: Mapping[str, Path] = {},
            env: Mapping[str, str] = {}, network: bool = False,
            more: host.Command = (),
            scratch_for_changes: Path | None = None) -> host.Command:
    """The host command that runs argv in the layers, topmost first.

    read and write map paths inside to the host's directories that appear there. With
    scratch_for_changes, an empty directory, the root is writable, and the command finds the files
    that it has changed in /mink/changes. more has further options for bwrap.
    """
    host.require("bwrap", "bubblewrap")
    scratch = cache.home() / "mnt"
    scratch.mkdir(exist_ok=True)

    options: list[str | Path] = ["--die-with-parent", "--unshare-pid", "--chdir", cwd,
                                 "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp",
                                 "--tmpfs", "/var/tmp", "--tmpfs", "/root", "--clearenv"]
    variables = {"PATH": PATH, "HOME": "/root", "LANG": "C.UTF-8", **env}
    if network:
        for name in ("/etc/resolv.conf", "/etc/hosts"):
            options += ["--ro-bind-try", name, name]
        variables |= {k: v for k, v in os.environ.items() if k.endswith("_proxy")}
    else:
        options.append("--unshare-net")
    changes: str | Path = ""
    if scratch_for_changes:
        # Root is often in a container, whose files cannot be overlayfs's upper layer. For other
        # users, a tmpfs cannot be that before Linux 6.6.
        changes = scratch_for_changes if os.geteuid() else "memory"
        read = {**read, "/mink/changes": Path("changes/upper")}
    # Mount each folder before those in it.
    for inside, outside in sorted({**read, **write}.items()):
        options += ["--bind" if inside in write else "--ro-bind", outside, inside]
    for name, value in variables.items():
        options += ["--setenv", name, value]

    # Only other users get a user namespace. In one, root could not open other users' files.
    user = ["--map-root-user"] if os.geteuid() else []
    return ["unshare", "--mount", *user, "sh", "-ec", _STACK_LAYERS, "mink", scratch, changes,
            *layers, "--", *read, *write, "--", *options, *more, "--", *argv]

# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding, building and starting the gallery's programs."""

import dataclasses
import re
import shlex
from pathlib import Path

from launcher.base import options
from launcher.software import parts, system

HERE = Path(__file__).resolve().parent
PARAMETERS = "/sys/module/mink_gallery/parameters"
# Any other status but 0 means that the program did not get as far as its bug.
FOUND_WRONG = 1

_USER = parts.Part("gallery", "tests/gallery")
_MODULE = dataclasses.replace(parts.TEST_MODULE, name="gallery-module",
                              folder="tests/gallery/kernel", inputs=(parts.TEST_MODULE.folder,))


@dataclasses.dataclass(frozen=True)
class Program:
    source: Path

    @property
    def name(self):
        return self.source.stem

    @property
    def kind(self):
        """The name of its folder: bugs, kernel or correct."""
        return self.source.parent.name

    @property
    def summary(self):
        """The first sentence of the comment at its top."""
        comment = re.search(r"/\*(.*?)\*/", self.source.read_text(), re.DOTALL)[1]
        return re.match(r".*?\.(?= |$)", " ".join(comment.replace("\n *", " ").split()))[0]

    def command(self, fixed):
        """A shell command for a guest that has run Build.install."""
        variant = "fixed" if fixed or self.kind == "correct" else "bug"
        if self.kind != "kernel":
            return f"/run/gallery/{self.name} {variant}"
        return (f"dmesg --clear; /bin/echo {self.name} > {PARAMETERS}/{variant} || "
                f"{{ dmesg --notime | grep ^mink_gallery: >&2 && exit {FOUND_WRONG}; exit 2; }}")


ALL = {source.stem: Program(source) for kind in ("bugs", "kernel", "correct")
       for source in sorted(HERE.glob(f"{kind}/*.c"))}


class Build:
    """Builds the programs in the launcher's cache."""

    def __init__(self, kernel):
        if kernel not in options.KERNELS:
            kernel = Path(kernel).expanduser().resolve()
        software = system.get(options.Software(kernel))
        user, module = (parts.build(software, part) for part in (_USER, _MODULE))
        # What the launcher needs, and then each guest.
        self.options = ["--share", f"{user}:ro", "--share", f"{module}:ro"]
        self.install = (f"cp -R {shlex.quote(str(user))} /run/gallery; "
                        f"insmod {shlex.quote(str(module))}/mink_gallery.ko "
                        "netdev=$MINK_NETDEV gid=$MINK_GID")

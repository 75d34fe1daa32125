# SPDX-License-Identifier: GPL-2.0-or-later
"""What the user has asked for."""

import re
from dataclasses import dataclass
from pathlib import Path

KERNELS = ("lts", "latest", "debug")


@dataclass(frozen=True)
class Software:
    kernel: str | Path = "lts"
    packages: tuple[str, ...] = ()
    rdma_core: Path | None = None


@dataclass(frozen=True)
class Share:
    # An absolute path, whose symbolic links have not been resolved.
    folder: Path
    writable: bool


@dataclass(frozen=True)
class Command:
    rank: int
    argv: list[str]
    # Whether it comes from --serve, so that the run does not wait for it.
    serves: bool = False


@dataclass(frozen=True)
class Options:
    """The options of `mink run` and `mink shell`."""

    commands: list[Command]
    # Whether each node is to have an interactive shell besides.
    shell: bool
    pass_input: bool
    env: dict[str, str]
    shares: list[Share]
    local: bool

    stacks: list[str]
    nics: int
    cpus: int
    memory_mib: int
    link: str
    # Whether the NICs are mink-device processes behind Debian's QEMU, and not built into ours.
    vfio_user: bool
    device_properties: dict[str, str]
    accel: str
    # Whether guests that do not start under KVM are to be started again under TCG.
    may_fall_back: bool
    cold: bool

    software: Software
    modules: Path | None
    systemd: bool

    faults: list[str]
    # The seed of strict mode.
    strict: int | None
    timeout: float | None
    boot_timeout: float | None
    keep_going: bool
    allowed_warnings: list[re.Pattern[str]]

    explain: bool
    pcap: Path | None
    trace: bool
    gdb: bool
    qmp: Path | None
    control: Path | None

    @property
    def kernel_features(self) -> list[str]:
        """The groups of scripts/kernel-guest.config that the kernel must have."""
        return [*self.stacks, *["systemd"] * self.systemd]


@dataclass(frozen=True)
class EnvOptions:
    command: list[str]
    env: dict[str, str]
    shares: list[Share]
    software: Software
    qemu: bool


@dataclass(frozen=True)
class CheckOptions:
    device: str | None
    # The selftests to run, if not all.
    programs: list[str]

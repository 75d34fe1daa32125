# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line."""

import argparse
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

from . import host, link

STACKS = ("mink", "mlx5", "rxe", "vfio")
KERNELS = ("lts", "latest", "debug")
MAX_CPUS = 255
LEAST_MIB, MOST_MIB = 256, 512 * 1024
# The subcommands that take no options, with their help texts.
PLAIN_ACTIONS = {"build": "build whatever is missing or stale, and stop",
                 "doctor": "check that this host can run guests",
                 "clean": "empty the cache, but for what is in use"}


@dataclass(frozen=True)
class Software:
    kernel: str | Path = "lts"
    packages: tuple[str, ...] = ()
    rdma_core: Path | None = None


@dataclass(frozen=True)
class Options:
    """The options of `mink run` and `mink shell`."""

    # The command is empty for an interactive shell.
    command: list[str]
    stacks: list[str]
    software: Software
    accel: str
    # Whether guests that do not start under KVM are to be started again under TCG.
    may_fall_back: bool
    cold: bool
    link: str
    cpus: int
    memory_mib: int
    env: dict[str, str]
    timeout: float | None
    boot_timeout: float | None
    pcap: Path | None
    faults: list[str]
    qmp: Path | None
    control: Path | None
    device_properties: dict[str, str]
    modules: Path | None
    trace: bool
    gdb: bool


@dataclass(frozen=True)
class EnvOptions:
    command: list[str]
    env: dict[str, str]
    software: Software
    qemu: bool


def _count(text: str, most: int) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 1 to {most}")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < 1e9:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number of seconds")
    return seconds


def _stacks(text: str) -> list[str]:
    for stack in text.split(","):
        if stack not in STACKS:
            raise argparse.ArgumentTypeError(
                f"unknown stack '{stack}' (choose from {', '.join(STACKS)})")
    return text.split(",")


def _kernel(text: str) -> str | Path:
    if text not in KERNELS and not Path(os.path.expanduser(text)).is_dir():
        raise argparse.ArgumentTypeError(
            f"'{text}' is neither a kernel's build directory nor one of {', '.join(KERNELS)}")
    return text if text in KERNELS else _folder(text).resolve()


def _mebibytes(text: str) -> int:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(?:([MG])(?:I?B)?)?", text.upper())
    size = int(float(match[1]) * (1024 if match[2] == "G" else 1)) if match else 0
    if not LEAST_MIB <= size <= MOST_MIB:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a size from {LEAST_MIB}M to {MOST_MIB // 1024}G, such as 4G")
    return size


def _packages(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    for name in names:
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name):
            raise argparse.ArgumentTypeError(f"'{name}' is not the name of a Debian package")
    return names


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form KEY=VALUE")
    return name, value


def _folder(text: str) -> Path:
    if not Path(os.path.expanduser(text)).is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is not a directory")
    return Path(os.path.expanduser(text))


def _add_guest_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-n", dest="nodes", type=lambda text: _count(text, link.MAX_PORTS),
        help="number of guests (default: 1, or one per word of --stack)")
    add("--stack", type=_stacks, default=["mink"], metavar="LIST",
        help="mink (default), mlx5, rxe or vfio: one word for all nodes, or one each with commas")
    add("--accel", choices=("auto", "kvm", "tcg"), default="auto",
        help="auto (default) takes KVM where it works")
    add("--cold", action="store_true", help="boot the guests, in place of resuming templates")
    add("--link", choices=("shared", "socket"), default="shared",
        help="shared memory (default), or QEMU's dgram backend between two nodes")
    add("--cpus", type=lambda text: _count(text, MAX_CPUS), metavar="N",
        help="CPUs per guest (default: 2 for a lone guest, else a share of the host's)")
    add("--memory", type=_mebibytes, default=2048, metavar="SIZE",
        help="memory per guest, such as 512M or 4G (default: 2G)")
    add("--timeout", type=_seconds, metavar="SECONDS", help="limit, from the command's start")
    add("--pcap", type=Path, metavar="FILE", help="record every frame on the link")
    add("--fault", action="append", default=[], metavar="RULES",
        help="inject faults from the command's start, such as drop=0.05,seed=7; may be repeated")
    add("--qmp", type=Path, metavar="DIR", help="offer QMP on the sockets DIR/nodeN.qmp")
    add("--control", type=Path, metavar="SOCKET",
        help="run further commands in the guests for programs that connect to SOCKET")
    add("--device-property", type=_variable, action="append", default=[], metavar="KEY=VALUE",
        help="set a property of every mink device; may be repeated")
    add("--modules", type=_folder, metavar="DIR",
        help="add the .ko files under DIR, in place of any of the same name")
    add("--trace", action="store_true", help="print commands, WQEs, drops and guest errors")
    add("--gdb", action="store_true", help="hold node0 until a debugger continues it")


def _add_software_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--kernel", type=_kernel, default="lts", metavar="WHICH",
        help="lts (default), latest, debug, or the path of a kernel's build tree")
    add("--packages", type=_packages, action="extend", default=[], metavar="LIST",
        help="add these Debian packages, separated by commas; may be repeated")
    add("--rdma-core", type=lambda text: _folder(text).resolve(), metavar="DIR",
        help="use the rdma-core that is built in DIR/build")


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(prog="mink", description="Guests with a virtual RDMA NIC.")
    actions = parser.add_subparsers(dest="action", required=True)
    for name, summary in (("run", "boot guests and run a command as root on each"),
                          ("shell", "boot guests and open a shell"),
                          ("env", "run a command on the host, inside the guests' Debian root")):
        usage = f"mink {name} [OPTION]..." + ("" if name == "shell" else " -- COMMAND...")
        action = actions.add_parser(name, help=summary, description=summary, usage=usage,
                                    allow_abbrev=False)
        if name == "env":
            action.add_argument("--qemu", action="store_true",
                                help="put QEMU with the model, and mink-qtest, on PATH")
        else:
            _add_guest_options(action)
        _add_software_options(action)
        action.add_argument("--env", type=_variable, action="append", default=[],
                            metavar="KEY=VALUE", help="set a variable; may be repeated")
    for name, summary in PLAIN_ACTIONS.items():
        actions.add_parser(name, help=summary, description=summary)
    return parser, actions.choices


def _software(given: argparse.Namespace) -> Software:
    return Software(given.kernel, tuple(sorted(set(given.packages))), given.rdma_core)


def _usual_cpus(nodes: int) -> int:
    """A node's share of the host's cores. Of a large share, the link gets one to poll on."""
    share = host.JOBS // nodes
    return 2 if nodes == 1 else max(1, min(share - (share > 2), 8))


def _guest_options(parser: argparse.ArgumentParser, given: argparse.Namespace,
                   command: list[str]) -> Options:
    nodes = given.nodes or len(given.stack)
    if len(given.stack) not in (1, nodes) or nodes > link.MAX_PORTS:
        parser.error(f"--stack names {len(given.stack)} stacks for "
                     f"{min(nodes, link.MAX_PORTS)} nodes")

    if given.link == "socket" and (nodes != 2 or given.pcap):
        parser.error("--link socket joins exactly two nodes, and has no --pcap")

    if given.fault and set(given.stack) == {"rxe"}:
        parser.error("--fault needs a node with the mink device, which injects it")

    obstacle = "not wanted" if given.accel == "tcg" else host.kvm_obstacle()
    if obstacle and given.accel == "kvm":
        parser.error(f"--accel kvm: {obstacle}")

    try:
        usual = (90 + 30 * nodes) * (1 if given.kernel in ("lts", "latest") else 4)
        boot_timeout = _seconds(os.environ.get("MINK_BOOT_TIMEOUT") or str(usual))
    except argparse.ArgumentTypeError as error:
        parser.error(f"MINK_BOOT_TIMEOUT: {error}")

    return Options(command=command, stacks=given.stack * (nodes // len(given.stack)),
                   software=_software(given), faults=given.fault, gdb=given.gdb,
                   accel="tcg" if obstacle else "kvm", may_fall_back=given.accel == "auto",
                   cold=given.cold, link=given.link, cpus=given.cpus or _usual_cpus(nodes),
                   memory_mib=given.memory, env=dict(given.env), timeout=given.timeout,
                   boot_timeout=None if given.gdb else boot_timeout,
                   pcap=given.pcap, qmp=given.qmp, modules=given.modules, trace=given.trace,
                   control=given.control, device_properties=dict(given.device_property))


def parse(argv: list[str]) -> Options | EnvOptions | str:
    """Parse the arguments. A subcommand that takes no options is returned as its name."""
    split = argv.index("--") if "--" in argv else len(argv)
    command = argv[split + 1:]
    top, parsers = _parsers()
    given, extra = top.parse_known_args(argv[:split])
    parser = parsers[given.action]

    if extra and extra[0].startswith("-"):
        parser.error(f"unknown option {extra[0]}")
    if given.action in ("shell", *PLAIN_ACTIONS):
        if extra or command:
            parser.error(f"{given.action} takes no command: use run")
    elif extra:
        parser.error(f"put -- before the command '{extra[0]}'")
    elif not command:
        parser.error("no command was given")

    if given.action in PLAIN_ACTIONS:
        return str(given.action)
    if given.action == "env":
        return EnvOptions(command, dict(given.env), _software(given), given.qemu)
    return _guest_options(parser, given, command)

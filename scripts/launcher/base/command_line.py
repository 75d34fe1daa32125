# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line."""

import argparse
import os
import random
import re
from functools import partial

from .. import CHECKOUT
from . import host, link, values
from .options import CheckOptions, Command, EnvOptions, Options, Software

MAX_CPUS = 255
# The subcommands that take no options, with their help texts.
PLAIN_ACTIONS = {"build": "build whatever is missing or stale, and stop",
                 "doctor": "check that this host can run guests",
                 "clean": "empty the cache, but for what is in use"}


def _add_command_options(parser: argparse.ArgumentParser, action: str) -> None:
    add = parser.add_argument_group("commands and their files").add_argument
    parser.set_defaults(on=[], pass_input=False)
    if action == "run":
        add("--on", nargs=2, action="append", metavar=("RANK", "'COMMAND'"),
            help="give a node its own shell command, in place of COMMAND")
        add("-i", dest="pass_input", action="store_true",
            help="pass standard input to node0's command")
    if action != "env":
        add("--serve", nargs=2, action="append", default=[], metavar=("RANK", "'COMMAND'"),
            help="run a shell command in the background, until the others end")
        add("--local", action="store_true",
            help="work in a copy of this folder on each guest's disk, and bring changes back")
    add("--share", type=values.share, action="append", default=[], metavar="DIR[:ro]",
        help="share another folder, at the same path; may be repeated")
    add("--env", type=values.variable, action="append", default=[], metavar="KEY=VALUE",
        help="set a variable; may be repeated")


def _add_cluster_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the cluster").add_argument
    add("-n", dest="nodes", type=partial(values.count, most=link.MAX_PORTS),
        help="number of guests (default: as many as the other options name)")
    add("--stack", type=values.stacks, default=["mink"], metavar="LIST",
        help="mink (default), mlx5, rxe or vfio: one word for all nodes, or one each with commas")
    add("--nics", type=partial(values.count, most=link.MAX_NICS), default=1, metavar="N",
        help=f"NICs per guest, each on its own link (default: 1, at most {link.MAX_NICS})")
    add("--cpus", type=partial(values.count, most=MAX_CPUS), metavar="N",
        help="CPUs per guest (default: 2 for a lone guest, else a share of the host's)")
    add("--memory", type=values.mebibytes, default=2048, metavar="SIZE",
        help="memory per guest, such as 512M or 4G (default: 2G)")
    add("--device", choices=("built-in", "vfio-user"), default="built-in",
        help="a QEMU with the device built in (default), or Debian's QEMU with mink-device")
    add("--device-property", type=values.variable, action="append", default=[],
        metavar="KEY=VALUE", help="set a property of every mink device; may be repeated")
    add("--link", choices=("shared", "socket", "tap"), default="shared",
        help="shared memory (default), QEMU's stream backend between two nodes, or tap devices")
    add("--accel", choices=("auto", "kvm", "tcg"), default="auto",
        help="auto (default) takes KVM where it works")
    add("--cold", action="store_true", help="boot the guests, in place of resuming templates")


def _add_software_options(parser: argparse.ArgumentParser, action: str) -> None:
    add = parser.add_argument_group("software").add_argument
    add("--packages", type=values.packages, action="extend", default=[], metavar="LIST",
        help="add these Debian packages, separated by commas; may be repeated")
    add("--kernel", type=values.kernel, default="lts", metavar="WHICH",
        help="lts (default), latest, debug, or the path of a kernel's build tree")
    add("--rdma-core", type=lambda text: values.folder(text).resolve(), metavar="DIR",
        help="use the rdma-core that is built in DIR/build")
    if action == "env":
        add("--qemu", action="store_true", help="put QEMU with the model, and mink-qtest, on PATH")
        return
    add("--modules", type=values.folder, metavar="DIR",
        help="add the .ko files under DIR, in place of any of the same name")
    add("--systemd", action="store_true", help="start systemd, udev, D-Bus and packaged services")


def _add_failure_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("failures").add_argument
    add("--fault", action="append", default=[], metavar="RULES",
        help="inject faults from the command's start, such as drop=5%%,seed=7; may be repeated")
    add("--strict", type=values.seed, nargs="?", const=random.randrange(10 ** 6), metavar="SEED",
        help="take every freedom that a card has, so that programs that rely on luck fail")
    add("--timeout", type=values.seconds, metavar="SECONDS", help="limit, from the command's start")
    add("--keep-going", action="store_true", help="when one node fails, let the others finish")
    add("--allow-warning", type=values.pattern, action="append", default=[], metavar="REGEX",
        help="only print a kernel report that matches; may be repeated")


def _add_debugging_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("watching and driving guests").add_argument
    add("--explain", action="store_true", help="list all RDMA errors, even if the run succeeds")
    add("--pcap", type=values.path, metavar="FILE", help="record every frame")
    add("--trace", action="store_true", help="print commands, WQEs, drops and guest errors")
    add("--gdb", action="store_true", help="hold node0 until a debugger continues it")
    add("--qmp", type=values.path, metavar="DIR", help="offer QMP on the sockets DIR/nodeN.qmp")
    add("--control", type=values.path, metavar="SOCKET",
        help="run further commands in the guests for programs that connect to SOCKET")


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(prog="mink", description="Guests with a virtual RDMA NIC.")
    version = re.split(r"[()]", (CHECKOUT / "debian/changelog").read_text())[1]
    parser.add_argument("--version", action="version", version=f"mink {version}")
    actions = parser.add_subparsers(dest="action", required=True)
    for name, command, summary in (
            ("run", " [-- COMMAND...]", "boot guests and run a command as root on each"),
            ("shell", "", "boot guests and open a shell"),
            ("env", " -- COMMAND...", "run a command on the host, inside the guests' Debian root")):
        action = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False,
                                    usage=f"mink {name} [OPTION]...{command}")
        # Whatever follows a stray word is not ours, even if it looks like one of our options.
        action.add_argument("stray", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
        _add_command_options(action, name)
        if name == "env":
            _add_software_options(action, name)
            continue
        _add_cluster_options(action)
        _add_software_options(action, name)
        _add_failure_options(action)
        _add_debugging_options(action)
    summary = "compare an RDMA device of this host with the model, without disturbing it"
    action = actions.add_parser("check-card", help=summary, description=summary, allow_abbrev=False)
    action.add_argument("device", nargs="?", metavar="DEVICE",
                        help="such as mlx5_0 (default: the first that is up and has an address)")
    action.add_argument("--only", action="append", default=[], metavar="PROGRAM",
                        help="run only this selftest program; may be repeated")
    for name, summary in PLAIN_ACTIONS.items():
        actions.add_parser(name, help=summary, description=summary)
    return parser, actions.choices


def _software(given: argparse.Namespace) -> Software:
    return Software(given.kernel, tuple(sorted(set(given.packages))), given.rdma_core)


def _usual_cpus(nodes: int) -> int:
    """A node's share of the host's cores. Of a large share, the link gets one to poll on."""
    share = host.JOBS // nodes
    return 2 if nodes == 1 else max(1, min(share - (share > 2), 8))


def _own_commands(parser: argparse.ArgumentParser, given: argparse.Namespace) -> list[Command]:
    """Those of --serve and --on."""
    commands: list[Command] = []
    for option, pairs in ("--serve", given.serve), ("--on", given.on):
        for text, script in pairs:
            try:
                rank = values.rank(text)
            except argparse.ArgumentTypeError as error:
                parser.error(f"{option}: {error}")
            if any(each.rank == rank and not each.serves for each in commands):
                parser.error(f"--on gives node{rank} two commands: join them with &&")
            commands.append(Command(rank, ["sh", "-c", "--", script], option == "--serve"))
    return commands


def _count_nodes(parser: argparse.ArgumentParser, given: argparse.Namespace, last_rank: int) -> int:
    nodes: int = given.nodes or (len(given.stack) if given.stack[1:] else last_rank + 1)
    if len(given.stack) not in (1, nodes) or nodes > link.MAX_PORTS:
        parser.error(f"--stack names {len(given.stack)} stacks for "
                     f"{min(nodes, link.MAX_PORTS)} nodes")
    if last_rank >= nodes:
        parser.error(f"node{last_rank} has a command, but the last node is node{nodes - 1}")
    return nodes


def _guest_options(parser: argparse.ArgumentParser, given: argparse.Namespace,
                   argv: list[str]) -> Options:
    commands = _own_commands(parser, given)
    nodes = _count_nodes(parser, given, max((each.rank for each in commands), default=0))
    taken = {each.rank for each in commands if not each.serves}
    commands += [Command(rank, argv) for rank in range(nodes) if argv and rank not in taken]

    if given.pass_input and not argv and 0 not in taken:
        parser.error("-i needs a command on node0, from --on 0 or after --")

    if given.link == "socket" and (nodes != 2 or given.pcap):
        parser.error("--link socket joins exactly two nodes, and has no --pcap")
    if given.link == "tap" and given.pcap:
        parser.error("--link tap has no --pcap")

    if given.device == "vfio-user" and given.link == "shared" and "rxe" in given.stack:
        parser.error("--device vfio-user: Debian's QEMU has no shared link for an rxe node, "
                     "so give --link tap or --link socket")

    if given.fault and set(given.stack) == {"rxe"}:
        parser.error("--fault needs a node with the mink device, which injects it")
    if given.strict is not None and set(given.stack) == {"rxe"}:
        parser.error("--strict needs a node with the mink device")

    obstacle = "not wanted" if given.accel == "tcg" else host.kvm_obstacle()
    if obstacle and given.accel == "kvm":
        parser.error(f"--accel kvm: {obstacle}")

    try:
        usual = (90 + 30 * nodes * (given.nics + given.systemd)) * (
            1 if given.kernel in ("lts", "latest") else 4)
        boot_timeout = values.seconds(os.environ.get("MINK_BOOT_TIMEOUT") or str(usual))
    except argparse.ArgumentTypeError as error:
        parser.error(f"MINK_BOOT_TIMEOUT: {error}")

    return Options(
        commands=commands, shell=given.action == "shell", pass_input=given.pass_input,
        env=dict(given.env), shares=given.share, local=given.local,
        stacks=given.stack * (nodes // len(given.stack)), nics=given.nics,
        cpus=given.cpus or _usual_cpus(nodes), memory_mib=given.memory, link=given.link,
        vfio_user=given.device == "vfio-user",
        device_properties=dict(given.device_property), accel="tcg" if obstacle else "kvm",
        may_fall_back=given.accel == "auto", cold=given.cold or given.device == "vfio-user",
        software=_software(given), modules=given.modules, systemd=given.systemd,
        faults=given.fault, strict=given.strict, timeout=given.timeout,
        boot_timeout=None if given.gdb else boot_timeout,
        keep_going=given.keep_going, allowed_warnings=given.allow_warning, explain=given.explain,
        pcap=given.pcap, trace=given.trace, gdb=given.gdb, qmp=given.qmp, control=given.control)


def parse(argv: list[str]) -> Options | EnvOptions | CheckOptions | str:
    """Parse the arguments. A subcommand that takes no options is returned as its name."""
    split = argv.index("--") if "--" in argv else len(argv)
    command = argv[split + 1:]
    top, parsers = _parsers()
    given, extra = top.parse_known_args(argv[:split])
    parser = parsers[given.action]
    extra += getattr(given, "stray", [])

    if extra and extra[0].startswith("-"):
        parser.error(f"unknown option {extra[0]}")
    if given.action in ("shell", "check-card", *PLAIN_ACTIONS) and (extra or command):
        parser.error(f"{given.action} takes no command: use run")
    if given.action in PLAIN_ACTIONS:
        return str(given.action)
    if given.action == "check-card":
        return CheckOptions(given.device, given.only)

    has_own = given.on or getattr(given, "serve", None)
    if extra:
        parser.error(f"put -- before the command '{extra[0]}'" +
                     ", or quote the whole command of --on or --serve" * bool(has_own))
    if not command and not has_own and given.action != "shell":
        parser.error("no command was given")
    if given.action == "env":
        return EnvOptions(command, dict(given.env), given.share, _software(given), given.qemu)
    return _guest_options(parser, given, command)

# SPDX-License-Identifier: GPL-2.0-or-later
"""mink check-card: running the selftests that hold the model's answers on a device of the host."""

import ipaddress
import os
import re
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .base import host, sandbox
from .base.options import CheckOptions, Software
from .base.report import EXIT_USAGE, Failure
from .software import parts, system

DEVICES = Path("/sys/class/infiniband")
# The programs that run within one node, on a few small queues. The model passes them under the
# stock driver. A test that would change a setting, or send out of the port, skips itself.
PROGRAMS = ("errors", "post", "send", "datagram", "qp", "cq", "resize", "srq", "mr", "mw",
            "scatter", "data", "odp")
MLX5_PROGRAMS = ("dc", "devx")

# A test that fails aborts.
_LIMITS = ("prlimit", "--core=0", "timeout", "30m")
_RESULT = re.compile(r"(not )?ok \d+ (\S+)( # SKIP ?(.*))?")
_ROUTINE = re.compile(r"# +(RUN|OK|FAIL|SKIP) |# Starting|TAP version|1\.\."
                      r"|# \S+: Test (failed|terminated by assertion)")


@dataclass(frozen=True)
class Port:
    device: str
    netdev: str
    gid: int


def _read(path: Path) -> str:
    """Linux refuses to read the attributes of a GID that is not in use."""
    with suppress(OSError):
        return path.read_text().strip()
    return ""


def _port_of(device: Path) -> Port | str:
    """The device's first port, or why the tests cannot use it."""
    port = device / "ports/1"
    if _read(port / "link_layer") != "Ethernet":
        return f"{device.name} is not in Ethernet mode, and the model has only RoCE"
    if "ACTIVE" not in _read(port / "state"):
        return f"the port of {device.name} is down"
    for index in sorted(int(path.name) for path in port.glob("gids/*")):
        if (_read(port / f"gid_attrs/types/{index}") == "RoCE v2" and
                ipaddress.IPv6Address(_read(port / f"gids/{index}")).ipv4_mapped):
            return Port(device.name, _read(port / f"gid_attrs/ndevs/{index}"), index)
    return f"{device.name} has no RoCEv2 GID for IPv4: give its network interface an address"


def _choose(name: str | None) -> Port:
    devices = sorted(DEVICES.glob("*"))
    if not devices:
        raise Failure("this host has no RDMA device")
    ports = [_port_of(device) for device in devices if name in (None, device.name)]
    if not ports:
        raise Failure(f"there is no RDMA device '{name}', but only "
                      f"{', '.join(device.name for device in devices)}", EXIT_USAGE)
    for port in ports:
        if isinstance(port, Port):
            return port
    raise Failure("\nmink: ".join(map(str, ports)))


def _results(output: str, status: int) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each test's outcome, its name, and what it has said."""
    remarks: list[str] = []
    count = 0
    for line in output.splitlines():
        if match := _RESULT.fullmatch(line):
            outcome = "differs" if match[1] else "not run" if match[3] else "agrees"
            yield outcome, match[2], remarks or [match[4] or ""]
            remarks, count = [], count + 1
        elif not _ROUTINE.match(line):
            remarks.append(line.removeprefix("# ").removeprefix("not on a borrowed device: "))
    if f"\n1..{count}\n" not in output:
        yield "differs", "(the program)", [f"it ended early, with status {status}", *remarks]


def run(options: CheckOptions) -> int:
    port = _choose(options.device)
    is_mlx5 = (DEVICES / port.device / "device/driver").resolve().name == "mlx5_core"
    programs = PROGRAMS + MLX5_PROGRAMS * is_mlx5
    if unknown := set(options.programs) - set(programs):
        raise Failure(f"--only takes one of {', '.join(programs)}, and not '{unknown.pop()}'",
                      EXIT_USAGE)
    software = system.get(Software())
    layers = [parts.build(software, parts.SELFTESTS), parts.build(software, parts.USERSPACE),
              software.base.tree]
    variables = {"MINK_DEV": port.device, "MINK_NETDEV": port.netdev, "MINK_GID": str(port.gid),
                 "MINK_BORROWED": "1"}
    # The tests get the devices, but no right to change anything.
    access = ["--dev-bind", "/dev/infiniband", "/dev/infiniband", "--ro-bind", "/sys", "/sys",
              "--cap-drop", "ALL", *["--cap-add", "CAP_IPC_LOCK"] * (os.geteuid() == 0)]
    facts = (_read(DEVICES / port.device / name) for name in ("hca_type", "board_id", "fw_ver"))
    print(", ".join([f"{port.device} on {port.netdev}", *filter(None, facts),
                     f"Linux {os.uname().release}"]), flush=True)

    totals: Counter[str] = Counter()
    for program in options.programs or programs:
        done = subprocess.run(
            host.tied(sandbox.command(layers, [*_LIMITS, f"mink-test-{program}"], env=variables,
                                      network=True, more=access), signal.SIGKILL),
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            errors="replace")
        reasons: Counter[str] = Counter()
        for outcome, name, remarks in _results(done.stdout, done.returncode):
            totals[outcome] += 1
            if outcome == "differs":
                print(f"differs  {program}: {name.removeprefix('global.')}", *remarks,
                      sep="\n         ", flush=True)
            elif outcome == "not run":
                reasons[remarks[-1]] += 1
        for reason, count in reasons.items():
            print(f"not run  {count} of {program}: {reason}", flush=True)
    print(f"{totals['agrees']} agree with the model, {totals['differs']} differ, "
          f"{totals['not run']} not run")
    return int(totals["differs"] > 0)

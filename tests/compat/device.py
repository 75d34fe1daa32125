# SPDX-License-Identifier: GPL-2.0-or-later
"""What a release promised of `-device mink`, checked through QMP on a QEMU that has no guest."""

import contextlib
import re
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from guests.lib import tap
from guests.lib.guests import NIC
from guests.lib.qmp import Monitor
from launcher.base import host
from launcher.base.link import SocketLink
from launcher.software import qemu, root

from . import manual

_SWITCHES = {"on": True, "off": False}


@contextlib.contextmanager
def monitor():
    """Yields the monitor of today's QEMU, stopped before its first instruction."""
    debian, link = root.get(), SocketLink()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/qmp")
        listener.listen()
        command = [*qemu.get(debian).command, "-nodefaults", "-display", "none",
                   "-machine", "q35", "-S", "-device", "pcie-root-port,id=rp,chassis=1",
                   "-netdev", link.netdev(0), "-device", "mink,id=nic,bus=rp,netdev=link",
                   "-chardev", f"socket,id=qmp,fd={listener.fileno()},server=on,wait=off",
                   "-mon", "qmp,mode=control"]
        with subprocess.Popen(host.tied(command, signal.SIGKILL),
                              pass_fds=[listener.fileno(), *link.fds]) as process:
            try:
                yield Monitor(Path(folder) / "qmp")
            finally:
                process.kill()


def properties(release, qmp):
    for name, default in manual.properties(release).items():
        value = qmp.execute("qom-get", path=NIC, property=name)
        if default:
            expected = int(default) if default.isdecimal() else _SWITCHES.get(default, default)
            tap.expect_equal(value, expected, f"the default of {name}")


def stats(release, qmp):
    today = qmp.execute("qom-get", path=NIC, property="stats")
    for name in manual.counters(release):
        tap.expect(isinstance(today.get(name), int), f"there is no counter {name} in {today}")


def trace_formats(release):
    """A regular expression for the text of each of the release's trace events, by name."""
    declarations = "".join(path.read_text() for path in release.source.rglob("trace-events"))
    events = re.findall(r"^(mink_\w+)\(.*?\) (.*)", declarations, re.MULTILINE)
    tap.expect(len(events) >= 5, f"the release has only these trace events: {events}")
    patterns = {}
    for name, literal in events:
        text = re.sub(r'" *PRI(\w)\d+ *"?', r"\1", literal).strip('"')
        patterns[name] = re.sub(r"%(\w)", lambda field: {"s": ".*", "x": "[0-9a-f]+"}.get(
            field[1], r"-?\d+"), re.escape(text))
    return patterns


def trace_events(release, qmp):
    today = {event["name"] for event in qmp.execute("trace-event-get-state", name="mink_*")}
    tap.expect_equal(trace_formats(release).keys() - today, set(), "missing trace events")


def fault_rules(release, qmp):
    for rules in manual.fault_rules(release):
        qmp.execute("qom-set", path=NIC, property="fault", value=f"clear; {rules}")
        listed = qmp.execute("qom-get", path=NIC, property="fault")
        tap.expect_equal(re.findall(r"^(.*): seen \d+, injected \d+$", listed, re.MULTILINE),
                         [rule.strip() for rule in rules.split(";")], "the list of rules")
    qmp.execute("qom-set", path=NIC, property="fault", value="clear")

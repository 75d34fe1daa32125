# SPDX-License-Identifier: GPL-2.0-or-later
"""What a release promised of the launcher, checked on today's with the release's own example."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from guests.lib import guests, tap

from . import device, manual

PATIENCE_SECONDS = 900


def mink(*arguments, status=0, cwd=None, **variables):
    done = subprocess.run([guests.LAUNCHER, *arguments], cwd=cwd, env=os.environ | variables,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=PATIENCE_SECONDS)
    tap.expect(done.returncode == status,
               f"mink {arguments} exited with status {done.returncode} instead of {status}"
               f"\n{done.stdout}{done.stderr[-3000:]}")
    return done


def options(release):
    offered = re.findall(r"^  (-[\w-]+)", mink("run", "--help").stdout, re.MULTILINE)
    tap.expect_equal(set(manual.options(release)) - set(offered), set(), "missing options")


def statuses_without_guests(_release):
    mink("run", "--stack", "none", "--", "true", status=2)
    mink("run", "--pcap", "/dev/null/x", "--", "true", status=125)
    mink("env", "--", "sh", "-c", "exit 9", status=9)
    mink("env", "--", "no-such-command", status=127)


def host_variables(release):
    names = manual.variables(release, "Building for guests")
    mink("env", "--", "sh", "-ec", "; ".join(f'ls "${name}/"; [ -n "${name}" ]' for name in names))
    mink("run", "--", "true", status=2, MINK_BOOT_TIMEOUT="never")
    with tempfile.TemporaryDirectory() as folder:
        (log := Path(folder, "runs/20000101-000000-x")).mkdir(parents=True)
        mink("clean", MINK_CACHE=folder)
        tap.expect(not log.exists(), "`mink clean` did not look in MINK_CACHE")


def _check_trace(release, trace):
    for name, pattern in device.trace_formats(release).items():
        lines = re.findall(rf"\b{name} (.*)", trace)
        tap.expect(lines or name not in ("mink_command", "mink_wqe", "mink_fault"),
                   f"{name} was never traced")
        for line in lines:
            tap.expect(re.fullmatch(pattern, line), f"{name} has changed its format: {line}")


def example(release):
    """Run the example in one guest, with every option that needs no build of the user's own."""
    variables = set(manual.variables(release, "Inside a guest")) - {"MINK_PCI"}
    script = "; ".join([*(f'echo "{name}=${{{name}:?}}"' for name in sorted(variables)),
                        *(f"command -v {name}" for name in manual.guest_commands(release)),
                        'echo "KEY=$KEY"', "mink-fault", "ethtool $MINK_NETDEV", "mink-barrier x",
                        "./test-write", "exit 7"])
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(release.source / "examples", Path(name, "examples"))
        mink("env", "--", "gcc", "-o", "write", "write.c", "-libverbs", cwd=folder)
        done = mink("run", "-n", "1", "--stack", "mink", "--kernel", "lts", "--memory", "1G",
                    "--accel", "auto", "--link", "shared", "--cpus", "1", "--env", "KEY=a value",
                    "--timeout", str(PATIENCE_SECONDS), "--pcap", "link.pcap", "--qmp", "qmp",
                    "--control", "control", "--fault", "delay=1us", "--trace",
                    "--device-property", "speed=40", "--", "sh", "-ec", script,
                    status=7, cwd=folder)
        tap.expect((folder / "link.pcap").stat().st_size, "--pcap wrote nothing")
    for text in ("MINK_RANK=0\n", "MINK_NODES=1\n", "KEY=a value\n", "delay=1us: seen",
                 "Speed: 40000Mb/s", "\nok: "):
        tap.expect(text in done.stdout, f"no {text!r} in:\n{done.stdout}")
    _check_trace(release, done.stderr)

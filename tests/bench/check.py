# SPDX-License-Identifier: GPL-2.0-or-later
"""A suite that checks those of the benchmark's methods whose results do not depend on timing."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from guests.lib import guests, tap
from launcher import CHECKOUT
from launcher.vm.scheduling import NICENESS_STEP

from . import footprint

# A process whose only work was done by a thread that exits a second later, as QEMU's workers do.
SHORT_LIVED_THREAD = """
import sys, threading, time

def work():
    while time.thread_time() < 0.2:
        pass
    print("idle", flush=True)
    time.sleep(1)

threading.Thread(target=work).start()
sys.stdin.read()
"""


def size_of_a_qp():
    """The size of the model's struct, which is the least that a QP can cost."""
    (header,) = (path.relative_to(CHECKOUT) for path in CHECKOUT.glob("qemu-model/core/**/*.h")
                 if "\nstruct mink_qp {" in path.read_text())
    program = 'int main(void) { __builtin_printf("%zu", sizeof(struct mink_qp)); }'
    return int(subprocess.check_output(
        [guests.LAUNCHER, "env", "--", "sh", "-c",
         'gcc -I. -Iqemu-model -include "$0" -xc -o /tmp/size - && /tmp/size', header],
        input=program, cwd=CHECKOUT, text=True))


def memory_per_qp():
    with tempfile.TemporaryDirectory() as folder:
        footprint.compile_program("scale", Path(folder))
        measured = footprint.kib_per_qp(Path(folder)) * 1024
    least = size_of_a_qp()
    print(f"# {measured:.0f} bytes for each QP, of which struct mink_qp is {least}")
    # The rest is page lists and tables. Far more would mean that guest memory was counted.
    tap.expect(least <= measured < least + 2048, "that is not a possible figure")


def idle_cpu():
    with subprocess.Popen([sys.executable, "-c", SHORT_LIVED_THREAD], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        percent = footprint.idle_percent(process.pid)
    tap.expect(percent >= 0, f"{percent:.2f}% is not a possible figure")


def scheduling():
    cores, niceness = sorted(os.sched_getaffinity(0)), os.getpriority(os.PRIO_PROCESS, 0)
    with guests.boot("mink", "rxe", options=["--cpus", "1"]) as nodes:
        mink, rxe = (footprint.scheduling(node)["vCPU threads"] for node in nodes)
    tap.expect_equal(mink, [{"cores": cores[:len(cores) // 2] or cores,
                             "niceness": min(niceness + NICENESS_STEP, 19)}], "mink's vCPU")
    tap.expect_equal(rxe, [{"cores": cores, "niceness": niceness}], "rxe's vCPU")


with tap.suite():
    tap.test("the memory for each QP is at least the size of a QP", memory_per_qp)
    tap.test("a thread that exits does not lower the idle CPU time", idle_cpu)
    tap.test("the saved results show pinning and niceness", scheduling)

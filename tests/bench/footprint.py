# SPDX-License-Identifier: GPL-2.0-or-later
"""What guests cost the host: memory, idle CPU and the time to boot."""

import contextlib
import ctypes
import os
import re
import subprocess
import time
from pathlib import Path

from guests.lib.guests import LAUNCHER, boot
from launcher.software import qemu, root

GUEST_RAM_KIB = 1 << 20
IDLE_SECONDS = 4
QPS_PER_BATCH = 5000
WARM_UP_BATCHES = 4
MEASURED_BATCHES = 4
PATIENCE_SECONDS = 600


def own_kib(pid):
    """QEMU's anonymous memory, apart from the guest's RAM and the translated code."""
    mappings = re.findall(r"^\w+-\w+ (\S+).*?^Size: +(\d+).*?^Anonymous: +(\d+)",
                          Path(f"/proc/{pid}/smaps").read_text(), re.M | re.S)
    return sum(int(anonymous) for permissions, size, anonymous in mappings
               if "x" not in permissions and int(size) < GUEST_RAM_KIB)


def _qemu():
    return [*qemu.get(root.get()).command, "-nodefaults", "-display", "none"]


def _stopped_kib(*devices):
    command = [*_qemu(), "-machine", "q35", "-S", "-qmp", "stdio", *devices]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as process:
        try:
            # QEMU responds only after it has created the machine and its devices.
            print('{"execute": "qmp_capabilities"}', file=process.stdin, flush=True)
            next(line for line in process.stdout if "return" in line)
            return own_kib(process.pid)
        finally:
            process.kill()


def device_mib():
    return (_stopped_kib("-device", "mink") - _stopped_kib()) / 1024


def compile_program(name, folder):
    source = (Path(__file__).parent / f"{name}.c").read_bytes()
    subprocess.run([LAUNCHER, "env", "--", "gcc", "-O2", "-Wall", "-Werror", "-D_GNU_SOURCE",
                    "-o", name, "-xc", "-", "-libverbs"], input=source, cwd=folder, check=True)


def kib_per_qp(folder):
    """How much QEMU grows for each idle QP. The folder must hold the program `scale`.

    QEMU does not grow while it reuses heap memory that it has freed, and even a boot frees about
    15 MB. So this boots a new QEMU, which has carried no traffic, and uses that memory up with
    some batches of QPs before it measures the growth for further ones.
    """
    # Only a cold guest has its RAM in one mapping, by which own_kib() knows it.
    options = ("--cold", "--accel", "tcg", "--cpus", "1")
    with boot("mink", options=options, share=folder) as (node,), contextlib.ExitStack() as batches:
        def kib_after(count):
            for _ in range(count):
                batch = batches.enter_context(node.start(f"./scale hold {QPS_PER_BATCH}"))
                batch.await_output("holding")
            return own_kib(node.qemu_pid())

        before = kib_after(WARM_UP_BATCHES)
        return (kib_after(MEASURED_BATCHES) - before) / (MEASURED_BATCHES * QPS_PER_BATCH)


def scheduling(node):
    """The cores and the niceness that the threads of a node's QEMU really have, by kind."""
    threads = {"vCPU threads": set(), "other threads": set()}
    for task in Path(f"/proc/{node.qemu_pid()}/task").iterdir():
        # QEMU's worker threads come and go.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            is_vcpu = (task / "comm").read_text().startswith("CPU ")
            threads["vCPU threads" if is_vcpu else "other threads"].add(
                (tuple(sorted(os.sched_getaffinity(int(task.name)))),
                 os.getpriority(os.PRIO_PROCESS, int(task.name))))
    return {kind: [{"cores": list(cores), "niceness": niceness} for cores, niceness in sorted(seen)]
            for kind, seen in threads.items()}


def idle_percent(pid):
    """The CPU time that an idle guest's whole QEMU uses, as a percentage of one core."""
    # The process's clock, unlike a sum over its threads, keeps the time of threads that exit.
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    before = time.clock_gettime(clock.value)
    time.sleep(IDLE_SECONDS)
    return (time.clock_gettime(clock.value) - before) / IDLE_SECONDS * 100


def _seconds(command, **options):
    start = time.monotonic()
    output = subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE_SECONDS,
                            stdin=subprocess.DEVNULL, **options).stdout
    return time.monotonic() - start, output


def launcher_start(*options, launcher=LAUNCHER):
    """The seconds that a run of nothing takes."""
    return _seconds([launcher, "run", "--accel", "tcg", *options, "--", "true"])[0]


def cluster_mib(stack, nodes, *options):
    """The host memory of all of a run's QEMUs, in which a page that several share counts once."""
    with boot(*[stack] * nodes, options=("--accel", "tcg", *options)) as group:
        rollups = (Path(f"/proc/{node.qemu_pid()}/smaps_rollup").read_text() for node in group)
        return sum(int(re.search(r"^Pss: +(\d+)", text, re.M)[1]) for text in rollups) / 1024


def start_after_edit(checkout, source):
    """The seconds from a change to one file of a copy of the checkout, to the end of a run."""
    with (checkout / source).open("a") as file:
        print(f"__attribute__((used)) static char mink_edit_{time.time_ns()};", file=file)
    return launcher_start("-n", "2", launcher=checkout / "scripts/mink")


def make_debian_initramfs(folder):
    _seconds([LAUNCHER, "env", "--env", "TMPDIR=/tmp", "--", "/usr/sbin/mkinitramfs", "-o",
              "initrd.img", root.get().release], cwd=folder)


def debian_boot(folder):
    """The seconds that a boot through Debian's own initramfs takes, for comparison.

    It uses the launcher's disk and CPUs, and an init that exits at once.
    """
    debian = root.get()
    seconds, console = _seconds([
        *_qemu(), "-machine", "q35", "-accel", "tcg", "-cpu", qemu.TCG_CPU, "-smp", "2",
        "-m", "2G", "-no-reboot", "-serial", "stdio",
        "-kernel", debian.tree / f"boot/vmlinuz-{debian.release}",
        "-initrd", folder / "initrd.img",
        "-append", "console=ttyS0 quiet panic=-1 root=/dev/vda init=/bin/true",
        "-drive", f"if=virtio,driver=qcow2,snapshot=on,file.filename={qemu.escape(debian.image)}",
    ], env=os.environ | {"TMPDIR": str(folder)})
    if b"Attempted to kill init! exitcode=0x00000000" not in console:
        raise RuntimeError(f"Debian's initramfs did not reach init:\n{console.decode()}")
    return seconds

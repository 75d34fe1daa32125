# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest's hardware, as QEMU's arguments."""

from dataclasses import dataclass
from pathlib import Path

from ..base import host, link
from ..base.options import Options

# The emulated CPU is x86-64-v2 with a few additions. Wider vector units and further protection
# features would only slow emulation down.
TCG_CPU = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+pclmulqdq,+rdrand,+rdtscp,-svm"

_KERNEL_ARGUMENTS = (
    "console=ttyS0", "loglevel=5", "panic=-1", "printk.devkmsg=on",
    # Skip the checks of timers and the TSC, which fail when the host is busy.
    "no_timer_check", "tsc=reliable",
    # Skip work that only slows a short-lived test guest down.
    "mitigations=off", "cryptomgr.notests", "audit=0",
)


def escape(path: Path) -> str:
    """Escape a path's commas, which QEMU would take for separators between options."""
    return str(path).replace(",", ",,")


@dataclass(frozen=True)
class Machine:
    """What the guests of a run have in common."""

    options: Options
    qemu: host.Command
    kernel: Path
    initramfs: Path
    disk: Path
    link: link.Link
    logs: Path
    # A temporary folder for Unix sockets, whose paths may have at most 107 bytes.
    scratch: Path

    def gdb_socket(self, rank: int) -> Path:
        return self.scratch / f"node{rank}.gdb"

    def trace_log(self, rank: int) -> Path:
        return self.logs / f"node{rank}.trace"

    def command(self, rank: int, sockets: dict[str, int]) -> host.Command:
        """The command that starts a node's QEMU.

        sockets holds the file descriptors for its console, agent, terminal and monitor.
        """
        options = self.options
        stack = options.stacks[rank]
        nic = "virtio-net-pci,romfile=" if stack == "rxe" else "mink"
        arguments = [*_KERNEL_ARGUMENTS, f"rank={rank}", f"stack={stack}"]
        arguments += ["nokaslr"] if options.gdb else []
        if options.accel == "tcg":
            # The guest reads the host's TSC. If the host is busy while the guest measures its rate,
            # the guest's clock can run fifty times too fast from then on.
            arguments.append(f"tsc_early_khz={host.tsc_khz()}")
        iommu = []
        if stack == "vfio":
            arguments.append("intel_iommu=on")
            iommu = ["-machine", "kernel-irqchip=split", "-device", "intel-iommu,intremap=on"]
        command: list[str | Path] = [
            *self.qemu, "-name", f"node{rank},process=qemu-system-x86,debug-threads=on",
            "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
            "-machine", "q35,sata=off,smbus=off,i8042=off,smm=off", "-accel", options.accel,
            "-cpu", "host" if options.accel == "kvm" else TCG_CPU,
            "-smp", str(options.cpus), "-m", f"{options.memory_mib}M",
            "-kernel", self.kernel, "-initrd", self.initramfs,
            "-append", " ".join(arguments), *iommu,
            "-drive", f"if=none,id=root,driver=raw,snapshot=on,file.filename={escape(self.disk)}",
            "-device", "virtio-blk-pci,drive=root",
            "-fsdev", "local,id=share,path=.,security_model=none,multidevs=remap",
            "-device", "virtio-9p-pci,fsdev=share,mount_tag=share",
            "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off",
            "-device", "pcie-root-port,id=root-port,chassis=1,io-reserve=0",
            "-netdev", self.link.netdev(rank),
            "-device", f"{nic},id=nic,bus=root-port,netdev=link,mac={link.mac(rank)}",
            "-serial", "chardev:console", "-mon", "monitor,mode=control",
            "-device", "virtio-serial-pci,max_ports=2",
            "-device", "virtconsole,nr=0,chardev=terminal",
            "-device", "virtserialport,nr=1,chardev=agent",
        ]
        for name, fd in sockets.items():
            command += ["-chardev", f"socket,id={name},fd={fd}"]
        peers = (link.mac(peer) for peer, its in enumerate(options.stacks) if its == "rxe")
        properties = {"guest-faults": "on", "fault-peers": ";".join(peers)}
        for name, value in (properties | options.device_properties).items():
            command += ["-global", f"mink.{name}={value}"] if stack != "rxe" else []
        if options.qmp:
            path = options.qmp / f"node{rank}.qmp"
            command += ["-chardev", f"socket,id=qmp,server=on,wait=off,path={escape(path)}",
                        "-mon", "qmp,mode=control"]
        if options.trace:
            command += ["-trace", "mink_*", "-msg", "timestamp=on", "-D", self.trace_log(rank)]
        if options.gdb:
            path = self.gdb_socket(rank)
            command += ["-chardev", f"socket,id=gdb,server=on,wait=off,path={escape(path)}",
                        "-gdb", "chardev:gdb", *["-S"] * (rank == 0)]
        return command

# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest's hardware, as QEMU's arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base import link
from ..base.options import Options
from ..software import qemu
from ..software.qemu import Qemu, escape
from .template import Template

NIC = "/machine/peripheral/nic"
RAM = "/machine/peripheral/ram"


@dataclass(frozen=True)
class Start:
    """What differs between the QEMUs of a run."""

    rank: int
    # How many QEMUs the node has had before this one.
    generation: int
    disk: str
    # The guest resumes from the last of these. Without any, it boots or is migrating.
    templates: Sequence[Template] = ()
    migrating: bool = False


@dataclass(frozen=True)
class Machine:
    """What the guests of a run have in common."""

    options: Options
    qemu: Qemu
    kernel: Path
    disks: Sequence[Path]
    blank_disk: Path
    link: link.Link
    logs: Path
    # A temporary folder for Unix sockets, whose paths may have at most 107 bytes.
    scratch: Path

    @property
    def initramfs(self) -> Path:
        return self.logs / "initramfs"

    def gdb_socket(self, rank: int) -> Path:
        return self.scratch / f"node{rank}.gdb"

    def log(self, start: Start, kind: str) -> Path:
        suffix = f"-{start.generation}" if start.generation else ""
        return self.logs / f"node{start.rank}{suffix}.{kind}"

    def kernel_arguments(self, stack: str) -> str:
        return " ".join([qemu.kernel_arguments(self.options.accel), *["nokaslr"] * self.options.gdb,
                         *["intel_iommu=on"] * (stack == "vfio")])

    def hardware(self, stack: str, mac: str) -> list[str]:
        """All that a guest can see of its machine. It names nothing that is particular to a run."""
        options = self.options
        nic = "virtio-net-pci,romfile=" if stack == "rxe" else "mink"
        iommu = ["-machine", "kernel-irqchip=split", "-device", "intel-iommu,intremap=on"]
        arguments = [
            *qemu.BARE_MACHINE, "-accel", options.accel,
            "-cpu", "host" if options.accel == "kvm" else qemu.TCG_CPU,
            "-smp", str(options.cpus), "-m", f"{options.memory_mib}M", *iommu * (stack == "vfio"),
            "-device", "virtio-blk-pci,drive=disk",
            "-device", "virtio-9p-pci,fsdev=share,mount_tag=share",
            "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off",
            "-device", "pcie-root-port,id=root-port,chassis=1,io-reserve=0",
            "-device", f"{nic},id=nic,bus=root-port,netdev=link,mac={mac}",
            "-serial", "chardev:console", "-device", "virtio-serial-pci,max_ports=2",
            "-device", "virtconsole,nr=0,chardev=terminal",
            "-device", "virtserialport,nr=1,chardev=agent",
        ]
        for name, value in ({"guest-faults": "on"} | options.device_properties).items():
            arguments += ["-global", f"mink.{name}={value}"] if stack != "rxe" else []
        return arguments

    def _origin(self, start: Start) -> list[str | Path]:
        ram = "x-ram-template,id=ram"
        if start.templates:
            ram += ",files=" + ":".join(str(each.path("ram")) for each in start.templates)
        elif not start.migrating:
            return ["-device", ram, "-kernel", self.kernel, "-initrd", self.initramfs,
                    "-append", self.kernel_arguments(self.options.stacks[start.rank])]
        # The node keeps its port of the link, so its NIC has no move to announce.
        return ["-device", ram, "-global", "migration.announce-rounds=0", "-incoming",
                f"file:{start.templates[-1].path('devices')}" if start.templates else "defer"]

    def command(self, start: Start, sockets: dict[str, int]) -> list[str | Path]:
        """The command that starts a QEMU.

        sockets holds the file descriptors for its console, agent, terminal and monitor.
        """
        options, rank = self.options, start.rank
        command = [*self.qemu.command,
                   "-name", f"node{rank},process=qemu-system-x86,debug-threads=on"]
        if options.stacks[rank] != "rxe":
            peers = (link.mac(peer) for peer, its in enumerate(options.stacks) if its == "rxe")
            command += ["-global", f"mink.fault-peers={';'.join(peers)}"]
        command += [
            *self.hardware(options.stacks[rank], link.mac(rank)), *self._origin(start),
            *qemu.disk_arguments(self.disks, start.disk), "-netdev", self.link.netdev(rank),
            "-fsdev", "local,id=share,path=.,security_model=none,multidevs=remap",
            "-mon", "monitor,mode=control"]
        for name, fd in sockets.items():
            command += ["-chardev", f"socket,id={name},fd={fd}"]
        if options.qmp:
            # Node.offer_qmp() gives the socket its real name.
            path = options.qmp / f"node{rank}.new"
            command += ["-chardev", f"socket,id=qmp,server=on,wait=off,path={escape(path)}",
                        "-mon", "qmp,mode=control"]
        if options.trace:
            command += ["-trace", "mink_*", "-msg", "timestamp=on", "-D", self.log(start, "trace")]
        if options.gdb:
            path = self.gdb_socket(rank)
            command += ["-chardev", f"socket,id=gdb,server=on,wait=off,path={escape(path)}",
                        "-gdb", "chardev:gdb", *["-S"] * (rank == 0)]
        return command

# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest's hardware, as QEMU's arguments."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base import link
from ..base.options import Options
from ..software import qemu
from ..software.qemu import Qemu, escape
from .shares import TAG, Shares
from .template import Template

RAM = "/machine/peripheral/ram"
# QEMU's own 5 s can pass on a host that is busy, and it then makes up the value of a register.
SERVER_PATIENCE_MS = 60000


def nic_path(nic: int) -> str:
    return f"/machine/peripheral/{link.numbered('nic', nic)}"


def pci_address(nic: int) -> str:
    return f"0000:{nic + 1:02x}:00.0"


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
    # One for each NIC.
    links: Sequence[link.Link]
    shares: Shares
    logs: Path
    # A temporary folder for Unix sockets, whose paths may have at most 107 bytes.
    scratch: Path

    @property
    def initramfs(self) -> Path:
        return self.logs / "initramfs"

    @property
    def socket_links(self) -> list[link.SocketLink]:
        return [each for each in self.links if isinstance(each, link.SocketLink)]

    def gdb_socket(self, rank: int) -> Path:
        return self.scratch / f"node{rank}.gdb"

    def has_servers(self, rank: int) -> bool:
        return self.options.vfio_user and self.options.stacks[rank] != "rxe"

    def server_socket(self, rank: int, nic: int, kind: str) -> Path:
        return self.scratch / f"node{rank}-{link.numbered('nic', nic)}.{kind}"

    def log(self, start: Start, kind: str) -> Path:
        suffix = f"-{start.generation}" if start.generation else ""
        return self.logs / f"node{start.rank}{suffix}.{kind}"

    def kernel_arguments(self, stack: str) -> str:
        return " ".join([qemu.kernel_arguments(self.options.accel), *["nokaslr"] * self.options.gdb,
                         *["intel_iommu=on"] * (stack == "vfio")])

    def _nic(self, stack: str, rank: int, nic: int) -> list[str]:
        model = "virtio-net-pci,romfile=" if stack == "rxe" else "mink"
        name, port, netdev = (link.numbered(each, nic) for each in ("nic", "root-port", "link"))
        # The BIOS leaves no room for the BARs of VFs unless it is asked to.
        slot = f"pcie-root-port,id={port},chassis={nic + 1},io-reserve=0,pref64-reserve=512M"
        device = f"{model},id={name},bus={port},netdev={netdev},mac={link.mac(rank, nic)}"
        if self.has_servers(rank):
            address = {"type": "unix", "path": str(self.server_socket(rank, nic, "vfio"))}
            device = json.dumps({"driver": "vfio-user-pci", "id": name, "bus": port,
                                 "socket": address, "x-msg-timeout": SERVER_PATIENCE_MS})
        return ["-device", slot, "-device", device]

    def hardware(self, stack: str, rank: int) -> list[str]:
        """All that a guest can see of its machine. It names nothing that is particular to a run."""
        options = self.options
        iommu = ["-machine", "kernel-irqchip=split", "-device",
                 "intel-iommu,intremap=on" + ",caching-mode=on" * options.vfio_user]
        arguments = [
            *qemu.BARE_MACHINE, "-accel", options.accel,
            "-cpu", "host" if options.accel == "kvm" else qemu.TCG_CPU,
            "-smp", str(options.cpus), "-m", f"{options.memory_mib}M", *iommu * (stack == "vfio"),
            "-device", "virtio-blk-pci,drive=disk",
            "-device", f"virtio-9p-pci,fsdev=share,mount_tag={TAG}",
            "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off",
            *(word for nic in range(options.nics) for word in self._nic(stack, rank, nic)),
            "-serial", "chardev:console", "-device", "virtio-serial-pci,max_ports=2",
            "-device", "virtconsole,nr=0,chardev=terminal",
            "-device", "virtserialport,nr=1,chardev=agent",
        ]
        if options.vfio_user:
            return [*arguments, "-machine", "memory-backend=ram", "-object",
                    f"memory-backend-memfd,id=ram,size={options.memory_mib}M,share=on"]
        for name, value in self._common_properties().items():
            arguments += ["-global", f"mink.{name}={value}"] if stack != "rxe" else []
        return arguments

    def _common_properties(self) -> dict[str, str]:
        properties = {"guest-faults": "on"}
        if "rxe" in self.options.stacks:
            # Soft-RoCE has no RoCEv1. This gives all nodes the same indexes for their GIDs.
            properties["roce-v1"] = "off"
        return properties | self.options.device_properties

    def server_properties(self, rank: int, nic: int) -> list[str]:
        properties = (self.fault_properties(nic) | self._common_properties() |
                      {"id": link.numbered("nic", nic), "mac": link.mac(rank, nic)})
        return ["--", *(f"{name}={value}" for name, value in properties.items())]

    def fault_properties(self, nic: int) -> dict[str, str]:
        """What a device needs to know of the cluster to understand fault rules."""
        stacks = dict(enumerate(self.options.stacks))
        return {"fault-peers": ";".join(link.mac(rank, nic) for rank in stacks
                                        if stacks[rank] == "rxe"),
                "fault-names": ";".join(f"node{rank}={link.mac(rank, nic)}" for rank in stacks),
                "fault-nic": str(nic), "fault-last-nic": str(self.options.nics - 1)}

    def netdevs(self, rank: int) -> list[str]:
        return [word for nic, each in enumerate(self.links)
                for word in ("-netdev", each.netdev(rank, link.numbered("link", nic)))]

    def _origin(self, start: Start) -> list[str | Path]:
        kernel: list[str | Path] = [
            "-kernel", self.kernel, "-initrd", self.initramfs,
            "-append", self.kernel_arguments(self.options.stacks[start.rank])]
        if self.options.vfio_user:
            return kernel
        ram = "x-ram-template,id=ram"
        if start.templates:
            ram += ",files=" + ":".join(str(each.path("ram")) for each in start.templates)
        elif not start.migrating:
            return ["-device", ram, *kernel]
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
        is_built_in = options.stacks[rank] != "rxe" and not options.vfio_user
        if is_built_in:
            # A NIC that the user plugs in through QMP gets these too.
            for name, value in self.fault_properties(0).items():
                command += ["-global", f"mink.{name}={value}"]
        command += [
            *self.hardware(options.stacks[rank], rank), *self._origin(start),
            *qemu.disk_arguments(self.disks, start.disk),
            *([] if self.has_servers(rank) else self.netdevs(rank)),
            "-fsdev", f"local,id=share,path={self.shares.path},security_model=none,multidevs=remap",
            "-mon", "monitor,mode=control"]
        for nic in range(1, options.nics if is_built_in else 0):
            for name, value in self.fault_properties(nic).items():
                command += ["-set", f"device.nic{nic}.{name}={value}"]
        for name, fd in sockets.items():
            command += ["-chardev", f"socket,id={name},fd={fd}"]
        if options.qmp:
            # Node.offer_qmp() gives the socket its real name.
            path = options.qmp / f"node{rank}.new"
            command += ["-chardev", f"socket,id=qmp,server=on,wait=off,path={escape(path)}",
                        "-mon", "qmp,mode=control"]
        if options.trace and not options.vfio_user:
            command += ["-trace", "mink_*", "-msg", "timestamp=on", "-D", self.log(start, "trace")]
        if options.gdb:
            path = self.gdb_socket(rank)
            command += ["-chardev", f"socket,id=gdb,server=on,wait=off,path={escape(path)}",
                        "-gdb", "chardev:gdb", *["-S"] * (rank == start.generation == 0)]
        return command

# SPDX-License-Identifier: GPL-2.0-or-later
"""Two guests that exchange checked RDMA traffic, set up as docs/deploying.md says."""

import os
import shlex
import tempfile
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

from launcher.base import cache, sandbox
from launcher.software import layer, parts, qemu
from plain_guests import Plain, code_blocks, kernel_arguments, mac

LIBVIRT = ["libvirt-daemon", "libvirt-daemon-driver-qemu", "libvirt-clients",
           *layer.BACKPORTED_QEMU]
PRIVATE = ["unshare", "--net", "--mount", "--pid", "--kill-child",
           *["--map-root-user"] * bool(os.geteuid())]


def line(command):
    return shlex.join(map(str, command))


class Hosts(Plain):
    """The first guest has the device built in, and the second has it from mink-device."""

    def write_hosts(self, mtus, netdev, port, first=""):
        server = [*qemu.server(self.system), "--socket-path=card", port, f"mac={mac(2)}"]
        (self.folder / "host1.sh").write_text(
            line(self.built_in(1, f"pingpong.sh 1 {mtus}", netdev)))
        (self.folder / "host2.sh").write_text(
            f"{line(server)} &\nuntil [ -S card ]; do kill -0 $!; sleep 0.1; done\n{first}" +
            line(self.served(2, f"pingpong.sh 2 {mtus}", "card")))

    def over_vxlan(self, mtu, path_mtu):
        (self.folder / "vxlan.sh").write_text(code_blocks("deploying", "Across hosts")[0])
        self.write_hosts(f"{mtu - 50} {path_mtu}", "tap,ifname=tap0,script=no,downscript=no",
                         "--tap=tap0")
        self.expect_success("exchanged", [*PRIVATE, "bash", "two-hosts.sh", str(mtu)])

    def test_vxlan_at_mtu_1500(self):
        self.over_vxlan(1500, 1024)

    def test_vxlan_at_mtu_9000(self):
        self.over_vxlan(9000, 4096)

    def test_udp_with_a_card_whose_first_qemu_was_killed(self):
        killed = (f"{line(self.served(3, 'busy.sh', 'card'))} &\n"
                  "until [ -e busy ]; do kill -0 $!; sleep 0.1; done; kill -9 $!; ! wait $!\n")
        self.write_hosts("9000 4096", "dgram," + ",".join(
            f"{end}.type=inet,{end}.host=127.0.0.1,{end}.port={port}"
            for end, port in (("local", 4001), ("remote", 4002))),
            "--udp=127.0.0.1:4002,127.0.0.1:4001", killed)
        self.expect_success("exchanged", [*PRIVATE, "sh", "-ec",
                                          "ip link set lo up; sh host1.sh & sh -e host2.sh; wait"])


class Libvirt(Plain):
    def own_devices(self, number):
        """What the manual leaves to its reader. The launcher's QEMU has no USB and no balloon."""
        chain = "<backingStore/>"
        for image in self.disks:
            chain = (f"<backingStore type='file'><format type='qcow2'/>"
                     f"<source file={quoteattr(str(image))}/>{chain}</backingStore>")
        return f"""<devices>
            <disk type='file'><driver type='qcow2'/><source file='/mnt/{number}.qcow2'/>{chain}
                <target dev='vda' bus='virtio'/></disk>
            <filesystem><source dir='/mnt'/><target dir='share'/></filesystem>
            <serial type='file'><source path='/mnt/{number}.log'/></serial>
            <controller type='usb' model='none'/><memballoon model='none'/></devices>"""

    def write_domain(self, text, number):
        domain = ElementTree.fromstring(
            text.replace("guest1", f"guest{number}").replace("card1", f"card{number}")
            .replace(mac(1), mac(number)))
        domain.set("type", "qemu")
        domain.find("devices").extend(ElementTree.fromstring(self.own_devices(number)))
        domain.find("os").extend(ElementTree.fromstring(
            f"<os><kernel>{escape(str(self.kernel))}</kernel><initrd>/mnt/initrd.img</initrd>"
            f"<cmdline>{kernel_arguments(f'pingpong.sh {number} 1500 1024')}</cmdline></os>"))
        ElementTree.ElementTree(domain).write(self.folder / f"guest{number}.xml")

    def run_domains(self, block, front_end):
        for number in 1, 2:
            self.write_domain(code_blocks("deploying", "libvirt")[block], number)
        trees = layer.get(self.system.base, LIBVIRT, latest_kernel=False).trees
        self.expect_success("exchanged", sandbox.command(
            [parts.build(self.system, parts.DEVICE), *trees], ["sh", "-e", "libvirt.sh", front_end],
            cwd="/mnt", write={"/mnt": self.folder},
            read={str(cache.home()): cache.home(),
                  "/opt/qemu-mink/bin": qemu.get(self.system.base).folder},
            scratch_for_changes=Path(self.enterContext(tempfile.TemporaryDirectory())),
            more=["--dev-bind", "/dev/net/tun", "/dev/net/tun", "--cap-add", "ALL",
                  "--ro-bind", "/sys", "/sys"]))

    def test_vfio_user(self):
        self.run_domains(0, "vfio-user")

    def test_built_in(self):
        self.run_domains(1, "built-in")

# SPDX-License-Identifier: GPL-2.0-or-later
"""A node's virtual functions, each of which stands for a node in the functions of tools.py."""

import contextlib
import shlex

from . import guests, tools

PF = f"/sys/bus/pci/devices/{guests.PCI}"
DRIVERS = {"mink": "mink", "mlx5": "mlx5_core", "vfio": "vfio-pci"}


class Vf:
    """Its commands run in its own network namespace, with the variables that describe it."""

    def __init__(self, node, number):
        self.node, self.number = node, number
        self.stack = node.stack
        self.path = f"{PF}/virtfn{number}"
        self.namespace = f"vf{number}"
        host = 100 + 20 * node.rank + number % 20
        self.ipv4 = f"192.0.2.{host}"
        self.mac = f"02:00:00:00:00:{host:02x}"
        self._gid = f"0000:0000:0000:0000:0000:ffff:c000:02{host:02x}"
        self._variables = {}

    def __str__(self):
        return f"VF {self.number} of {self.node}"

    def start(self, command):
        variables = " ".join(f"{name}={value}" for name, value in self._variables.items())
        return self.node.start(
            f"ip netns exec {self.namespace} env {variables} sh -ec {shlex.quote(command)}")

    def run(self, command, seconds=guests.PATIENCE_SECONDS):
        return self.start(command).wait(seconds)

    def await_true(self, condition):
        self.run(f"until {condition}; do sleep 0.1; done")

    def set(self, settings):
        # After the PF's reset, $MINK_NETDEV may name a VF that came back before it.
        self.node.run(f"ip link set $(ls {PF}/net) vf {self.number} {settings}")

    def bind(self, stack):
        self.stack = stack
        self.node.run(f"""
            cd {self.path}; pci=$(basename "$(pwd -P)")
            echo {DRIVERS[stack]} > driver_override
            [ ! -e driver ] || echo $pci > driver/unbind
            echo $pci > /sys/bus/pci/drivers_probe""")

    def _await_devices(self):
        self.node.await_true(f"ls {self.path}/infiniband/* {self.path}/net/* > /dev/null 2>&1")

    def move_in(self, exclusive=False):
        """Put its netdev, and in exclusive mode its RDMA device, in a namespace of its own."""
        self._await_devices()
        # Strict mode gives a VF no GUID, and rdma_cm needs one.
        if self.node.run(f"cat {self.path}/infiniband/*/node_guid") == "0000:0000:0000:0000\n":
            self.set(f"mac {self.mac}")
            self.bind(self.stack)
            self._await_devices()
        netdev, device = self.node.run(f"ls {self.path}/net; ls {self.path}/infiniband").split()
        self.node.run(f"""
            [ -e /run/netns/{self.namespace} ] || ip netns add {self.namespace}
            ip link set {netdev} netns {self.namespace}""")
        if exclusive:
            self.node.run(f"rdma dev set {device} netns {self.namespace}")
        self._variables = {"MINK_NETDEV": netdev, "MINK_DEV": device}
        self.run("ip link set lo up")
        self.set_address(self.mac)

    def set_address(self, mac):
        self.run(f"""
            ip link set $MINK_NETDEV down
            ip link set $MINK_NETDEV address {mac} mtu 4200 up
            ip address replace {self.ipv4}/24 dev $MINK_NETDEV""")
        self.await_gid()

    def await_gid(self):
        gid = self.run(f"""
            while :; do
                port=$(echo /sys/class/infiniband/$MINK_DEV/ports/1)
                for each in $(grep -slx {self._gid} $port/gids/* || true); do
                    grep -qs ACTIVE $port/state &&
                        grep -qs v2 $port/gid_attrs/types/${{each##*/}} &&
                        echo ${{each##*/}} && exit
                done
                sleep 0.1
            done""")
        self._variables["MINK_GID"] = int(gid)


def counters(end):
    """The RDMA counters of a VF or a node. Only the first namespace shows them."""
    node, path = (end.node, end.path) if isinstance(end, Vf) else (end, PF)
    return tools.numbers(node.run(f"cd {path}/infiniband/*/ports/1/hw_counters; grep . *"))


def enable(node, count):
    node.run(f"echo {count} > {PF}/sriov_numvfs", 3 * guests.PATIENCE_SECONDS)
    return [Vf(node, number) for number in range(count)]


def disable(node):
    node.run(f"echo 0 > {PF}/sriov_numvfs; ip -all netns delete", 3 * guests.PATIENCE_SECONDS)


@contextlib.contextmanager
def in_namespaces(node, count):
    vfs = enable(node, count)
    try:
        for vf in vfs:
            vf.move_in()
        yield vfs
    finally:
        disable(node)

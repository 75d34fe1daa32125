#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: libvirt.sh built-in | vfio-user
# In a sandbox with a network of its own: run guest1.xml and guest2.xml on one bridge.

# Usage: await COMMAND...
await() {
	timeout 120 sh -c 'until "$@"; do sleep 0.5; done' sh "$@" > /dev/null 2>&1
}

# libvirt looks for the bridge here. A sandbox has no other users, cgroups or security modules.
mount -t sysfs sysfs /sys
cat > /etc/libvirt/qemu.conf <<END
user = "+0"
group = "+0"
dynamic_ownership = 0
remember_owner = 0
security_driver = "none"
namespaces = []
cgroup_controllers = []
stdio_handler = "file"
END
libvirtd 2> libvirtd.log &
await virsh list

ip link add br0 up type bridge
mkdir -p /run/mink-device
for number in 1 2; do
	if [ "$1" = vfio-user ]; then
		ip tuntap add tap$number mode tap
		ip link set tap$number master br0 up
		mink-device --socket-path=/run/mink-device/card$number.vfio --tap=tap$number \
			mac=52:54:00:00:00:0$number &
		await test -S /run/mink-device/card$number.vfio
	fi
	virsh create guest$number.xml >&2
done
while virsh list --name | grep -q guest; do
	sleep 2
done

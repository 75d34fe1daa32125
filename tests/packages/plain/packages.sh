#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# In a plain guest, at each of two boots: install the packages, and then remove them.

# Usage: await COMMAND...
await() {
	timeout 120 sh -c 'until "$@"; do sleep 0.5; done' sh "$@"
}

# Usage: works_on DRIVER
works_on() {
	udevadm settle
	[ "$(basename "$(readlink /sys/bus/pci/devices/0000:01:00.0/driver)")" = "$1" ]
	await ip link set eth0 up
	ip address replace 192.0.2.1/24 dev eth0
	await sh -c 'ibv_devinfo -v | grep "::ffff:192.0.2.1, RoCE v2" && ibv_devinfo | grep ACTIVE'
	gid=$(ibv_devinfo -v | sed -n 's/.*GID\[ *\(.*\)\].*::ffff:192.0.2.1, RoCE v2/\1/p')
	timeout 120 ibv_rc_pingpong -g "$gid" &
	await sh -c 'ss -ltn | grep :18515'
	timeout 120 ibv_rc_pingpong -g "$gid" 127.0.0.1
	wait $!
}

if [ ! -e /mnt/installed ]; then
	works_on mlx5_core
	dpkg -i /mnt/dist/*.deb
	modprobe mink
	works_on mink
	touch /mnt/installed
	sync
	systemctl reboot --force
else
	works_on mink
	dpkg --purge mink-dkms mink-tools libmink1 libmink-dev libmink1-dbgsym mink-tools-dbgsym
	works_on mlx5_core
	[ ! -e /sys/module/mink ]
	touch /mnt/restored
fi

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

# The unit's process must have the tap device, answer on its control socket, and not be root.
serves_a_card() {
	modprobe tun
	ip link add br0 up type bridge
	sh -e /mnt/service.sh
	timeout 120 runuser -u nobody -g kvm -- python3 -c '
import socket
control = socket.socket(socket.AF_UNIX)
control.connect("/run/mink-device/card1.qmp")
assert "mink-device" in control.makefile().readline()
card = socket.socket(socket.AF_UNIX)
card.connect("/run/mink-device/card1.vfio")
card.sendall(bytes([0, 0, 1, 0, 20]).ljust(20, bytes(1)))
assert b"capabilities" in card.recv(4096)'
	[ "$(cat /sys/class/net/tap0/carrier)" = 1 ]
	[ "$(ps -o uid= -C mink-device)" -gt 0 ]
	systemctl disable --now mink-device@card1.socket
	[ -z "$(ls /run/mink-device)" ]
}

if [ ! -e /mnt/installed ]; then
	works_on mlx5_core
	dpkg -i /mnt/dist/*.deb
	modprobe mink
	works_on mink
	serves_a_card
	touch /mnt/installed
	sync
	systemctl reboot --force
else
	works_on mink
	dpkg --purge mink-dkms mink-tools libmink1 libmink-dev libmink1-dbgsym mink-tools-dbgsym \
		mink-device mink-device-dbgsym
	works_on mlx5_core
	[ ! -e /sys/module/mink ]
	touch /mnt/restored
fi

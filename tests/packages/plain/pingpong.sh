#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: pingpong.sh 1|2 MTU PATH-MTU
# In each of two plain guests: the stock stack, across whatever joins them.

# Usage: await COMMAND...
await() {
	timeout 300 sh -c 'until "$@"; do sleep 0.5; done' sh "$@"
}

modprobe -a mlx5_ib rdma_ucm
await ip link set eth0 mtu "$2" up
ip address add "192.0.2.$1/24" dev eth0
await ping -c 1 "192.0.2.$((3 - $1))"
await sh -c "ibv_devinfo -v | grep ::ffff:192.0.2.$1"
await sh -c "ibv_devinfo | grep 'active_mtu:.*$3 '"
if [ "$1" = 1 ]; then
	timeout 300 rping -s -a 192.0.2.1 -C 100 -S 60000 -V &
	await sh -c 'rdma resource show cm_id | grep LISTEN'
	touch /mnt/listening
	wait $!
else
	await test -e /mnt/listening
	[ "$(timeout 300 rping -c -a 192.0.2.1 -C 100 -S 60000 -V -v | grep -c ping.data)" = 100 ]
	touch /mnt/exchanged
fi

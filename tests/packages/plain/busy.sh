#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# In a plain guest: keep the card busy in loopback, until QEMU is killed.

modprobe -a mlx5_ib rdma_ucm
timeout 300 sh -ec '
	until ip link set eth0 up; do sleep 0.5; done
	ip address add 192.0.2.3/24 dev eth0
	until ibv_devinfo -v | grep ::ffff:192.0.2.3; do sleep 0.5; done
	rping -s -a 192.0.2.3 &
	until rdma resource show cm_id | grep LISTEN; do sleep 0.5; done
	rping -c -a 192.0.2.3 -v | (head -n 1000 | grep -c ping.data && touch /mnt/busy; cat > /dev/null)'

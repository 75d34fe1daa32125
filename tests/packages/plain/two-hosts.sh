#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: two-hosts.sh COMMAND... -- COMMAND... --
# Runs each command in a network namespace, whose tap0 reaches the other's through VXLAN.
set -eu

mount -t tmpfs tmpfs /run
ip netns add host1
ip netns add host2
ip link add name eth0 netns host1 type veth peer name eth0 netns host2

for host in 1 2; do
	ip -netns host$host -batch - <<-END
		address add 198.51.100.$host/24 dev eth0
		link set eth0 mtu 1600 up
		link add br0 up type bridge
		link add vx0 type vxlan id 42 remote 198.51.100.$((3 - host)) dstport 4789 dev eth0
		link set vx0 master br0 up
		tuntap add tap0 mode tap
		link set tap0 master br0 up
	END
	command=()
	while [ "$1" != -- ]; do
		command+=("$1")
		shift
	done
	shift
	ip netns exec host$host "${command[@]}" &
done
wait

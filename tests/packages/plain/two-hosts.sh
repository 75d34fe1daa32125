#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: two-hosts.sh MTU
# Makes two network namespaces with a cable of that MTU between them. In each it runs the manual's
# commands from vxlan.sh, and then hostN.sh.
set -eu

mount -t tmpfs tmpfs /run
ip netns add host1
ip netns add host2
ip link add name eth0 netns host1 type veth peer name eth0 netns host2

for host in 1 2; do
	ip -netns host$host address add 198.51.100.$host/24 dev eth0
	ip -netns host$host link set eth0 mtu "$1" up
	other=198.51.100.$((3 - host)) ip netns exec host$host sh -e vxlan.sh
	ip netns exec host$host sh -e host$host.sh &
done
wait

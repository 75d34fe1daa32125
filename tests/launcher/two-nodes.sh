#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What test_launcher.py runs in each of two guests.
set -eux

peer=node$((1 - MINK_RANK))

fails() {
	! "$@"
}

# Whoever leaves the barrier must find the mark that the slower node made before it.
for slow in 0 1; do
	if [ "$MINK_RANK" = $slow ]; then
		sleep 0.5
		touch mark$slow
	fi
	mink-barrier 'same name'
	test -e mark$slow
done

ping -q -c 1 -M 'do' -s 8972 "$peer" | grep -q '(192\.0\.2\..*9000'
ping -q -c 1 -M 'do' -s 8952 -6 "$peer" >&2
fails ip route get 198.51.100.1
mountpoint -q /dev/shm
ip link add autoloaded type dummy
test "$(mink-port-up | xargs)" = "MINK_DEV=$MINK_DEV MINK_NETDEV=$MINK_NETDEV MINK_GID=$MINK_GID"
fails mink-wait-port node2 1
fails mink-wait-port node0 http

# Each server accepts one connection and each client tries once, so mink-wait-port must neither
# connect nor return early.
if [ "$MINK_RANK" = 0 ]; then
	sleep 0.5
	ibv_rc_pingpong -d "$MINK_DEV" -g "$MINK_GID" -n 10
	sleep 0.5
	rping -s -C 1
else
	mink-wait-port node0 18515
	ibv_rc_pingpong -d "$MINK_DEV" -g "$MINK_GID" -n 10 node0
	mink-wait-port 192.0.2.1 7174
	rping -c -C 1 -a node0
fi >&2

ip link set "$MINK_NETDEV" down
mink-barrier 'without the link'
[ "$MINK_RANK" = 0 ] || fails mink-barrier never
printf '%s is %s of %s' "$(uname -n)" "$MINK_RANK" "$MINK_NODES"

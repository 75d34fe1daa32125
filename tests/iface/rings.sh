#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs rings.c under ASan and UBSan, then again with a known bug put in. Runs under `mink env`.
set -eu

work=$(mktemp -d)

build() {
	gcc -O1 -g -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
		-I"$1" -o "$work/rings" tests/iface/rings.c -lcmocka
}

build .
"$work/rings" >"$work/tap" || true
count=$(sed -n 's/^1\.\.//p' "$work/tap")
echo "1..$((count + 1))"
sed '/^1\.\./d;/^TAP version/d' "$work/tap"

# Linux's mlx5_ib masked the copy's destination with the entry count, not with one less.
cp -R firmware-iface "$work"
sed -i 's/first + i + 1/(&) \& mink_ring_size(new_ring->shape.log_size)/' \
	"$work/firmware-iface/cq_resize.h"
build "$work"
"$work/rings" 'resize*' | grep -q '^not ok 1 ' || printf 'not '
echo "ok $((count + 1)) - a destination masked with the entry count is noticed"

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Add the mink device, its link and its qtest to a QEMU 10.0 source tree.
# Run it again after a change: it touches only the files that differ.
set -eu

if [ $# -ne 1 ]; then
	echo "usage: $0 QEMU-SOURCE-TREE" >&2
	exit 2
fi
if ! grep -qs '^10\.0\.' "$1/VERSION"; then
	echo "$0: $1 is not a QEMU 10.0 source tree" >&2
	exit 1
fi

model=$(cd "$(dirname "$0")" && pwd)
cd "$1"

if ! grep -q "subdir('mink')" hw/net/meson.build; then
	patch -p1 --forward --dry-run --silent < "$model/qemu.patch"
	patch -p1 --forward --no-backup-if-mismatch < "$model/qemu.patch"
fi

new=$(mktemp -d)
trap 'rm -r "$new"' EXIT
mkdir "$new/device" "$new/qtest"

for part in meson.build Kconfig common core qemu ../firmware-iface; do
	if [ -e "$model/$part" ]; then
		cp -R "$model/$part" "$new/device"
	fi
done

: > "$new/qtest/meson.build"
if [ -d "$model/../tests/model/qtest" ]; then
	cp -R "$model/../tests/model/qtest/." "$model/../tests/model/driver" "$new/qtest"
	sources=$(cd "$new/qtest" && printf "'%s', " *.c driver/*.c)
	cat > "$new/qtest/meson.build" <<END
executable('mink-qtest', files($sources),
           include_directories: [mink_inc, include_directories('..')],
           dependencies: [qemuutil, qos])
END
fi

mirror() {
	rsync --recursive --checksum --delete "$1/" "$2"
}
mirror "$new/device" hw/net/mink
mirror "$new/qtest" tests/qtest/mink
mirror "$model/link" net/mink-link

# SPDX-License-Identifier: GPL-2.0-or-later
# What mink-device and its fuzzer are made of, besides the core and main(). Set top and O first.

device_sources := $(filter-out %/main.c %/netdev.c %/netdev_ops.c, \
	$(wildcard $(addprefix $(top)/qemu-model/,common/*.c link/*.c vfio-user/*.c)))
device_version := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' $(top)/debian/changelog)
device_flags := -D_GNU_SOURCE -DMINK_VERSION='"$(device_version)"' -I$(top) -I$(top)/qemu-model \
	-I$(O) $(shell pkg-config --cflags glib-2.0 json-c libdeflate)
device_libraries := $(shell pkg-config --libs glib-2.0 json-c libdeflate)

# The trace events have QEMU's formats.
$(O)/trace-formats.h: $(top)/qemu-model/qemu/trace-events $(top)/qemu-model/link/trace-events
	@mkdir -p $(@D)
	sed -n 's/^mink_\([a-z_]*\)([^)]*) \(.*\)/#define FORMAT_\1 "mink_\1 " \2 "\\n"/p' $^ >$@

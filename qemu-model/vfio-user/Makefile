# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: make O=BUILD_FOLDER [DESTDIR=STAGE] [PREFIX=/usr] [install]

ifndef O
$(error set O to a build folder)
endif

PREFIX ?= /usr
CFLAGS ?= -O3 -g

top := ../..
.DEFAULT_GOAL := $(O)/mink-device
include sources.mk

objects := $(patsubst $(top)/%.c,$(O)/%.o,$(device_sources) $(top)/qemu-model/vfio-user/main.c \
	$(wildcard $(top)/qemu-model/core/*.c $(top)/qemu-model/core/*/*.c))
# qemu-model/meson.build gives the reasons for the last two.
flags := -std=gnu11 -Wall -Wmissing-prototypes -Wshadow=local -fno-strict-aliasing -fwrapv \
	$(device_flags) -flto=auto $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),-mstringop-strategy=libcall)

$(O)/mink-device: $(objects)
	$(CC) $(flags) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(device_libraries)

$(O)/%.o: $(top)/%.c Makefile $(O)/trace-formats.h
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: install
install: $(O)/mink-device
	install -D -t $(DESTDIR)$(PREFIX)/bin $<
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man1 mink-device.1
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/systemd/system mink-device@.*

-include $(objects:.o=.d)

# SPDX-License-Identifier: GPL-2.0-or-later
# Each .c file here is one program, installed as mink-test-NAME.
#
#   O          where to build
#   KSELFTEST  the directory of kselftest_harness.h
#   KDIR       the kernel headers for module/
#   DESTDIR    where to install

O ?= build
PREFIX ?= /usr/local

CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -MMD -I../.. -isystem $(KSELFTEST) -Wall -Wextra -Werror
# The harness compares across signedness, and tables leave out or override defaults.
override CFLAGS += -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
		   -Wno-override-init
override CFLAGS += -DMODULE_PATH='"$(PREFIX)/lib/mink/mink_test.ko"'
LDLIBS := -libverbs

programs := $(patsubst %.c,$(O)/mink-test-%,$(wildcard *.c))
library := $(patsubst %.c,$(O)/%.o,$(wildcard lib/*.c))

all: $(programs) $(O)/mink-allreduce $(O)/await-listener.so module

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

$(O)/mink-test-%: $(O)/%.o $(library)
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/mink-allreduce: mpi/allreduce.c Makefile
	@mkdir -p $(@D)
	mpicc $(CFLAGS) -o $@ $<

$(O)/await-listener.so: preload/await-listener.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

# Kbuild writes beside its sources, so it gets a copy.
module:
	@mkdir -p $(O)
	cp -Rp module $(O)
	$(MAKE) -C $(KDIR) O= M=$(abspath $(O))/module modules

install: all
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/mink $(O)/module/mink_test.ko \
		$(O)/await-listener.so
	install -D -s -t $(DESTDIR)$(PREFIX)/bin $(programs) $(O)/mink-allreduce
	install -t $(DESTDIR)$(PREFIX)/bin mpi/mink-mpirun

-include $(wildcard $(O)/*.d $(O)/lib/*.d)

.PHONY: all module install
.SECONDARY:

# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Usage: make O=BUILD_FOLDER [RDMA_CORE=SOURCES] [DESTDIR=STAGE] [install]
#
# A provider needs rdma-core's private headers, so RDMA_CORE names the sources of
# the installed release, configured in build/ and with `kern-abi` made.

ifeq ($(and $(O),$(RDMA_CORE)),)
$(error set O to a build folder and RDMA_CORE to rdma-core's configured sources)
endif

PREFIX ?= /usr
LIBDIR ?= $(PREFIX)/lib/$(shell $(CC) -print-multiarch)
SYSCONFDIR ?= /etc
CFLAGS ?= -O2 -g

VERSION := 1.0.0
SONAME := libmink.so.1
LIBRARY := libmink.so.$(VERSION)
# libibverbs loads only providers that carry the number of its private ABI.
PRIVATE_ABI := $(shell awk '/define IBVERBS_PABI_VERSION/ { print $$3 }' \
	$(RDMA_CORE)/build/include/config.h)

OBJECTS := $(patsubst provider/%.c,$(O)/%.o,$(wildcard provider/*.c))
VFIO_OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard vfio/*.c))
MINKCTL_OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard vfio/minkctl/*.c))
OWN_CFLAGS := -std=gnu11 -fPIC -fno-plt -fno-strict-aliasing -D_GNU_SOURCE -MMD -MP \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wmissing-prototypes -Wshadow -I.. -I$(O) -isystem $(RDMA_CORE)/build/include

.PHONY: all install
all: $(O)/$(LIBRARY) $(O)/mink-fault $(O)/minkctl

$(O)/kernel-abi/mink-abi.h: ../kernel/uapi/mink-abi.h
	mkdir -p $(@D)
	python3 $(RDMA_CORE)/buildlib/make_abi_structs.py $< $@

$(O)/%.o: provider/%.c $(O)/kernel-abi/mink-abi.h Makefile
	$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/$(LIBRARY): $(OBJECTS) provider/libmink.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--no-undefined \
		-Wl,--version-script,provider/libmink.map -o $@ $(OBJECTS) -libverbs -pthread

$(O)/mink-fault: tools/mink-fault.c Makefile
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

$(O)/fields.inc: vfio/minkctl/fields.awk $(addprefix ../firmware-iface/,caps.h hca.h port.h)
	@mkdir -p $(@D)
	awk -f $^ >$@

$(O)/vfio/%.o: vfio/%.c $(O)/fields.inc Makefile
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/libminkvfio.a: $(VFIO_OBJECTS)
	$(AR) rcs $@ $^

$(O)/minkctl: $(MINKCTL_OBJECTS) $(O)/libminkvfio.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

install: all
	install -D -t $(DESTDIR)$(PREFIX)/sbin $(O)/mink-fault $(O)/minkctl
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man8 tools/*.8 vfio/minkctl/*.8
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include vfio/minkvfio.h
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(O)/libminkvfio.a
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(O)/$(LIBRARY)
	ln -sf $(LIBRARY) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libmink.so
	install -d $(DESTDIR)$(LIBDIR)/libibverbs
	ln -sf ../$(LIBRARY) $(DESTDIR)$(LIBDIR)/libibverbs/libmink-rdmav$(PRIVATE_ABI).so
	install -D -m 644 -t $(DESTDIR)$(SYSCONFDIR)/libibverbs.d provider/mink.driver
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/infiniband provider/minkdv.h
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man3 provider/*.3
	ln -sf minkdv_query_qp_semantics.3 $(DESTDIR)$(PREFIX)/share/man/man3/minkdv_is_supported.3
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	sed -e '/^#/d;s|@PREFIX@|$(PREFIX)|;s|@LIBDIR@|$(LIBDIR)|;s|@VERSION@|$(VERSION)|' \
		provider/libmink.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/libmink.pc

-include $(patsubst %.o,%.d,$(OBJECTS) $(VFIO_OBJECTS) $(MINKCTL_OBJECTS)) $(O)/mink-fault.d

# SPDX-License-Identifier: GPL-2.0-or-later
# The launcher's programs inside guests: make O=<build dir> DESTDIR=<stage> install

CFLAGS := -O2 -Wall -Wextra -Werror -D_GNU_SOURCE
BIN := $(DESTDIR)/usr/local/bin

# Link statically, because the dynamic loader is slow under emulation.
$(O)/%: %.c agent.h Makefile
	$(CC) $(CFLAGS) -static -s -o $@ $(filter %.c,$^)

$(O)/agent: execute.c execute.h setup.c setup.h

.PHONY: install
install: $(O)/agent $(O)/ask
	install -D $(O)/agent $(DESTDIR)/usr/local/sbin/mink-agent
	install -D $(O)/ask $(BIN)/mink-ask
	for name in barrier wait-port node; do ln -sf mink-ask $(BIN)/mink-$$name; done
	install bin/* $(BIN)

# SPDX-License-Identifier: GPL-2.0-or-later
# Builds the user-space programs in $(O). The script `run` does that for you.

O ?= .
CFLAGS := -O2 -g -Wall -Wextra -Wno-unused-parameter -Werror -D_GNU_SOURCE -Ilib
LDLIBS := -Wl,--as-needed -lrdmacm -libverbs
PROGRAMS := $(addprefix $(O)/,$(basename $(notdir $(wildcard bugs/*.c correct/*.c))))
OBJECTS := $(patsubst lib/%.c,$(O)/%.o,$(wildcard lib/*.c))

vpath %.c bugs correct lib

all: $(PROGRAMS)

$(PROGRAMS): $(O)/%: %.c $(O)/lib.a
	$(CC) $(CFLAGS) -o $@ $^ $(LDLIBS)

$(O)/lib.a: $(OBJECTS)
	$(AR) rcs $@ $^

$(OBJECTS): $(O)/%.o: %.c lib/gallery.h Makefile
	$(CC) $(CFLAGS) -c -o $@ $<

install: all
	install -t $(DESTDIR) $(PROGRAMS)

.PHONY: all install

# SPDX-License-Identifier: GPL-2.0-or-later
# Builds mink-unit in the directory O. Add CFLAGS=--coverage for gcov.

ifndef O
$(error set O to a directory outside the checkout)
endif

top := ../..
sources := $(wildcard $(top)/qemu-model/core/*.c $(top)/tests/driver/*.c \
		      $(top)/tests/unit/lib/*.c $(top)/tests/unit/*.c)
objects := $(sources:$(top)/%.c=$(O)/%.o)

flags := -g1 -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
	 -I$(top) -I$(top)/qemu-model -I$(top)/tests $(CFLAGS)

$(O)/mink-unit: $(objects)
	$(CC) $(flags) -o $@ $^ -lcmocka -ldeflate -lz

$(O)/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) -MMD -c -o $@ $<

-include $(objects:.o=.d)

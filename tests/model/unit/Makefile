# SPDX-License-Identifier: GPL-2.0-or-later
# Builds mink-unit in the directory O. Add CFLAGS=--coverage for gcov.

ifndef O
$(error set O to a directory outside the checkout)
endif

top := ../../..
sources := $(wildcard $(addprefix $(top)/,qemu-model/core/*.c qemu-model/core/*/*.c \
		      tests/model/driver/*.c tests/model/unit/*.c tests/model/unit/*/*.c))
objects := $(sources:$(top)/%.c=$(O)/%.o)

flags := -g1 -Og -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
	 -I$(top) -I$(top)/qemu-model -I$(top)/tests/model -I. $(CFLAGS)

$(O)/mink-unit: $(objects)
	$(CC) $(flags) -o $@ $^ -lcmocka -ldeflate -lz

$(O)/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) -MMD -c -o $@ $<

-include $(objects:.o=.d)

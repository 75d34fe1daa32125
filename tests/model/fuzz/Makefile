# SPDX-License-Identifier: GPL-2.0-or-later
# Builds a program for each fuzz target in the directory O.

ifndef O
$(error set O to a directory outside the checkout)
endif

top := ../../..
model := tests/model
targets := commands wqes frames rules state vf
core := $(patsubst $(top)/%.c,$(O)/%.o,$(wildcard $(top)/qemu-model/core/*.c $(top)/qemu-model/core/*/*.c))
rig := $(filter-out %/main.c,$(wildcard $(top)/$(model)/driver/*.c $(top)/$(model)/unit/lib/*.c))
shared := harness.c input.c $(wildcard life/*.c)
objects := $(core) $(rig:$(top)/%.c=$(O)/%.o) $(shared:%.c=$(O)/$(model)/fuzz/%.o)

sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all
flags := -g1 -O1 -Wall -Werror -Wno-initializer-overrides -Wno-missing-braces \
	 -I$(top) -I$(top)/qemu-model -I$(top)/$(model)

all: $(addprefix $(O)/,$(targets) protocol)

include $(top)/qemu-model/vfio-user/sources.mk
device := $(device_sources:$(top)/%.c=$(O)/%.o)
$(device) $(O)/$(model)/fuzz/protocol.o: flags += $(device_flags)
$(device): $(O)/trace-formats.h

# The rig only gets in the search's way, and the unit tests have it under the sanitizers.
$(core) $(device): flags += $(sanitizers) -fsanitize=fuzzer-no-link \
	-fno-sanitize-coverage=stack-depth -fprofile-instr-generate -fcoverage-mapping
# Saving a device spends its time in the loops of these, whose comparisons guide no search.
$(addprefix $(O)/qemu-model/core/base/,table.o state.o): flags += -fno-sanitize-coverage=trace-cmp

# This target stands between the devices and the link.
$(O)/frames: link_flags := -Wl,--wrap=mink_rig_send

# This one has the steps of another.
$(O)/vf: $(O)/$(model)/fuzz/commands.o

$(addprefix $(O)/,$(targets)): $(O)/%: $(O)/$(model)/fuzz/%.o $(objects)
	clang $(sanitizers) -fsanitize=fuzzer -fprofile-instr-generate $(link_flags) -o $@ $^ -ldeflate -lz

# This one is a client of mink-device, and has no rig.
$(O)/protocol: $(addprefix $(O)/$(model)/fuzz/,protocol.o input.o) $(core) $(device)
	clang $(sanitizers) -fsanitize=fuzzer -fprofile-instr-generate -o $@ $^ $(device_libraries)

$(O)/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	clang $(flags) -MMD -c -o $@ $<

-include $(wildcard $(O)/*/*/*.d $(O)/*/*/*/*.d $(O)/*/*/*/*/*.d)

.PHONY: all
.SECONDARY:

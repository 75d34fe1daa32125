# SPDX-License-Identifier: GPL-2.0-or-later
# A kselftest collection, which builds as tools/testing/selftests/mink in a kernel tree too.
# Each .c file here is one program, mink-test-NAME.

# Outside a kernel tree, the caller says where lib.mk is.
ifneq ($(wildcard ../lib.mk),)
KSELFTEST := ..
endif
MINK_SOURCE ?= ../..

CFLAGS += -O2 -g -std=gnu11 -MMD -I$(MINK_SOURCE) -isystem $(KSELFTEST) -Wall -Wextra -Werror
# The harness compares across signedness, and tables leave out or override defaults.
CFLAGS += -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers -Wno-override-init
LDLIBS += -libverbs -pthread

names := $(basename $(wildcard *.c))
ifeq ($(wildcard $(MINK_SOURCE)/firmware-iface),)
$(warning leaving out devx*, isolation, refusals and semantics: set MINK_SOURCE to the source of mink)
names := $(filter-out devx% isolation refusals semantics,$(names))
endif
# kselftest does not run these by itself: they need several nodes, injected faults or gigabytes.
special := dc devx% faults isolation limits lossy lost mesh odp% stream unwind

TEST_GEN_PROGS := $(addprefix mink-test-,$(filter-out $(special),$(names)))
TEST_GEN_PROGS_EXTENDED := $(addprefix mink-test-,$(filter $(special),$(names)))
TEST_GEN_MODS_DIR := module
EXTRA_CLEAN = $(OUTPUT)/objects

include $(KSELFTEST)/lib.mk

programs := $(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED)
library := $(patsubst %.c,$(OUTPUT)/objects/%.o,$(wildcard lib/*.c))

$(OUTPUT)/objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

$(programs): $(OUTPUT)/mink-test-%: $(OUTPUT)/objects/%.o $(library)
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# On the mink stack, libmlx5 prints a warning in every program that links it.
devx := $(OUTPUT)/mink-test-devx $(OUTPUT)/mink-test-devx-isolation
$(OUTPUT)/mink-test-dc $(devx): private LDLIBS += -lmlx5
$(devx): $(patsubst %.c,$(OUTPUT)/objects/%.o,$(wildcard devx/*.c))

$(OUTPUT)/mink-allreduce: mpi/allreduce.c Makefile
	mpicc $(CFLAGS) -o $@ $<

preloads := $(patsubst preload/%.c,$(OUTPUT)/%.so,$(wildcard preload/*.c))
$(preloads): $(OUTPUT)/%.so: preload/%.c Makefile
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $< -libverbs

# Installs the programs for the launcher's guests. The launcher builds module/ for each kernel.
stage: $(programs) $(OUTPUT)/mink-allreduce $(preloads)
	install -D -m 644 -t $(DESTDIR)/usr/local/lib/mink $(preloads)
	install -D -s -t $(DESTDIR)/usr/local/bin $(programs) $(OUTPUT)/mink-allreduce
	install -t $(DESTDIR)/usr/local/bin mpi/mink-mpirun

-include $(wildcard $(OUTPUT)/objects/*.d $(OUTPUT)/objects/*/*.d)

.PHONY: stage
.SECONDARY:

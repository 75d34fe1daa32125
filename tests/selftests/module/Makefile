# SPDX-License-Identifier: GPL-2.0-or-later

KDIR ?= $(abspath ../../../../..)

modules clean:
	$(if $(wildcard $(KDIR)/Module.symvers),$(MAKE) -C $(KDIR) M=$(CURDIR) $@,\
		@echo "leaving out mink_test.ko: $(KDIR) is not a built kernel")

.PHONY: modules clean

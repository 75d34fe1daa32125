# SPDX-License-Identifier: GPL-2.0-or-later

PREFIX ?= /usr/local
VERSION := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' debian/changelog)

.PHONY: build demo test test-full bench check-card lint format install dist deb host

build: host
	@scripts/mink build

demo: build
	@scripts/mink run -n 2 --timeout 120 -- scripts/demo

test: build
	@tests/run

test-full: build
	@tests/run --full

bench: build
	@PYTHONPATH=tests:scripts python3 -m bench $(BENCH)

check-card: host
	@scripts/mink check-card

# --qemu builds QEMU with -Werror, which checks the model, the link and the qtest for warnings.
lint: host
	@scripts/mink env --qemu -- scripts/lint

format: host
	@scripts/mink env -- scripts/lint --format

# Pass the prefix in the environment, so that the shell cannot misread any character in it.
install: export MINK_PREFIX = $(PREFIX)
install:
	@scripts/install

dist:
	@mkdir -p dist
	git archive --prefix=mink-$(VERSION)/ -o dist/mink-$(VERSION).tar.gz HEAD

deb: host
	@scripts/mink env --packages debhelper,dh-dkms,lintian -- scripts/build-deb

host:
	@scripts/prepare-host

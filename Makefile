# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: build demo test test-full bench lint format host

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

# QEMU is built with -Werror, which covers the model, the link and the qtest.
lint: host
	@scripts/mink env --qemu -- scripts/lint

format: host
	@scripts/mink env -- scripts/lint --format

host:
	@scripts/prepare-host

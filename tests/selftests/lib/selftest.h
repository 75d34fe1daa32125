/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every test program includes: the kselftest harness and the library. */
#ifndef MINK_TEST_SELFTEST_H
#define MINK_TEST_SELFTEST_H

#include <kselftest_harness.h>

#include "check.h"
#include "device.h"
#include "group.h"
#include "kernel.h"
#include "memory.h"
#include "paging.h"
#include "pair.h"
#include "random.h"
#include "raw.h"
#include "state.h"
#include "traffic.h"
#include "transfer.h"
#include "work.h"

#define KIB 1024
#define MIB (1024 * KIB)

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT (20 * MINK_PATIENCE_SECONDS)

/* A fixture that is only a table of variants. The columns follow, in braces. */
#define TABLE(name)            \
	FIXTURE(name){};       \
	FIXTURE_SETUP(name)    \
	{                      \
	}                      \
	FIXTURE_TEARDOWN(name) \
	{                      \
	}                      \
	FIXTURE_VARIANT(name)

/* Like TABLE(), for tests that inject faults. The rules are cleared however a test ends. */
#define FAULT_TABLE(name)             \
	FIXTURE(name){};              \
	FIXTURE_SETUP(name)           \
	{                             \
	}                             \
	FIXTURE_TEARDOWN_PARENT(name) \
	{                             \
		mink_clear_faults();  \
	}                             \
	FIXTURE_VARIANT(name)

#define ROW(table, name, ...)            \
	FIXTURE_VARIANT_ADD(table, name) \
	{                                \
		__VA_ARGS__              \
	}

#define SKIP_UNLESS_MINK(what)                                     \
	do {                                                       \
		if (mink_stack() != MINK_STACK_MINK)               \
			SKIP(return, "only the mink stack " what); \
	} while (0)

/* In place of TEST_HARNESS_MAIN, for tests whose pairs can span nodes. */
#define GROUP_HARNESS_MAIN                           \
	int main(int argc, char **argv)              \
	{                                            \
		mink_group_init();                   \
		return test_harness_run(argc, argv); \
	}

#endif

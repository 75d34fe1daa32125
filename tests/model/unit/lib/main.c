// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the tests under cmocka, and prints TAP. */
#include <err.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig.h"

#include <cmocka.h>

#define SECONDS_PER_TEST 600
/* This covers every step of most tests, and the first few thousand steps of the long ones. */
#define MIGRATION_BYTES (16 << 20)

static struct CMUnitTest tests[512];
static char names[ARRAY_SIZE(tests)][96];
static size_t test_count;

void mink_drv_fail(const char *file, int line, const char *format, ...)
{
	char message[1024] = "";
	FILE *text = fmemopen(message, sizeof(message) - 1, "w");
	va_list args;

	va_start(args, format);
	vfprintf(text, format, args);
	va_end(args);
	mink_rig_describe(text);
	fclose(text);
	_assert_true(0, message, file, line);
	abort();
}

static int mink_rig_set_up(void **state)
{
	alarm(SECONDS_PER_TEST);
	mink_rig_forget_notes();
	mink_rig = (struct mink_rig){ .now = SEC };
	mink_rig_restart();
	mink_rig.migration_bytes = getenv("MINK_MIGRATING") ? MIGRATION_BYTES : 0;
	return 0;
}

static int mink_rig_tear_down(void **state)
{
	mink_rig_clear_link();
	mink_rig_unplug(A);
	mink_rig_unplug(B);
	return 0;
}

static void mink_rig_run_test(void **state)
{
	((void (*)(void))(*state))();
}

void mink_rig_register(const char *file, const char *name, void (*test)(void))
{
	const char *base = strrchr(file, '/') + 1;

	if (test_count == ARRAY_SIZE(tests))
		abort();
	snprintf(names[test_count], sizeof(names[0]), "%.*s/%s", (int)strcspn(base, "."), base,
		 name);
	tests[test_count] = (struct CMUnitTest){ names[test_count], mink_rig_run_test,
						 mink_rig_set_up, mink_rig_tear_down, test };
	test_count++;
}

/* Several processes share the tests out: with "K/N", this one keeps every Nth, from the Kth on. */
static void keep_shard(const char *shard)
{
	size_t first, step, kept = 0;

	if (sscanf(shard, "%zu/%zu", &first, &step) != 2 || !first || first > step)
		errx(EXIT_FAILURE, "MINK_SHARD is '%s', not K/N with K from 1 to N", shard);
	for (size_t i = first - 1; i < test_count; i += step)
		tests[kept++] = tests[i];
	test_count = kept;
}

int main(int argc, char **argv)
{
	keep_shard(getenv("MINK_SHARD") ?: "1/1");
	setvbuf(stdout, NULL, _IOLBF, 0);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return !!_cmocka_run_group_tests("unit", tests, test_count, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Running one input. The sanitizers judge crashes and leaks, and libFuzzer judges hangs. */
#include <assert.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "fuzz.h"

/*
 * A guest may ask for hours of work, and only each call into the core has to be short. So the
 * harness runs a limited number of calls after each step.
 */
#define MAX_TURNS 16
#define MAX_STEPS 48

static const uint8_t *input, *input_end;
static jmp_buf step_end;
static bool in_step;

uint64_t mink_fuzz_take(unsigned int bytes)
{
	uint64_t value = 0;

	while (bytes--)
		value = value << 8 | (input < input_end ? *input++ : 0);
	return value;
}

void mink_fuzz_damage(void *data, uint32_t len)
{
	for (int count = mink_fuzz_take(1) % 8; count && len; count--) {
		uint32_t place = mink_fuzz_take(2), at = place % 0x4000 % len;

		for (int width = 1 << place / 0x4000; width && at < len; width--)
			((uint8_t *)data)[at++] = mink_fuzz_take(1);
	}
}

void mink_drv_fail(const char *file, int line, const char *format, ...)
{
	if (in_step)
		longjmp(step_end, 1);
	fprintf(stderr, "%s:%d: a check failed on a device that was reset\n", file, line);
	abort();
}

/*
 * A reset is far quicker than a new device, and it also tests that a reset leaves nothing
 * behind.
 */
static void reset(struct mink_rig_node *node)
{
	struct mink_drv *drv = &node->drv;

	mink_rig_inject(node, "clear");
	mink_set_strict(node->card, false, 0);
	mink_reset(node->card);
	mink_clear_reports(node->card);
	mink_run(node->card);
	assert(!stats(node)->objects && !stats(node)->pages);

	madvise(drv->memory, drv->size, MADV_DONTNEED);
	memset(drv->mailboxes, 0, sizeof(drv->mailboxes));
	drv->used = MINK_PAGE;
	drv->token = drv->ring_count = drv->qp_count = 0;
	mink_drv_start(drv);
}

static void run_step(struct mink_fuzz_world *world)
{
	in_step = true;
	if (!setjmp(step_end))
		mink_fuzz_step(world);
	in_step = false;
	for (int turns = mink_fuzz_take(1) % MAX_TURNS; turns && mink_rig_step(); turns--)
		;
}

static void plug(void)
{
	struct mink_config config = MINK_RIG_CONFIG;

	mink_rig = (struct mink_rig){ .now = SEC, .latency = USEC, .no_capture = true };
	mink_drv_mac(1, config.fault_peers[config.fault_peer_count++]);
	strcpy(config.fault_names[0].text, "one");
	mink_drv_mac(1, config.fault_names[config.fault_name_count++].mac);
	config.fault_last_nic = 1;
	mink_rig_plug(B, config);
	config.blueflame = true;
	mink_rig_plug(A, config);
}

static void check_report(void *context, const struct mink_report *report)
{
	assert(&mink_fuzz_forges_states || (*report->cause && *report->what && *report->why));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mink_fuzz_world world;

	if (!A->card || &mink_fuzz_forges_states)
		plug();
	reset(A);
	reset(B);
	mink_rig_clear_link();
	mink_rig_forget_notes();
	mink_fuzz_build(&world);

	input = data;
	input_end = data + size;
	if (mink_fuzz_take(1) % 4 == 1) {
		mink_set_strict(A->card, true, size);
		mink_set_strict(B->card, true, size);
	}
	for (int steps = 0; steps < MAX_STEPS && input < input_end; steps++)
		run_step(&world);
	mink_list_reports(A->card, check_report, NULL);
	mink_list_reports(B->card, check_report, NULL);
	/* Whatever state a guest can bring about, the loader must take. */
	if (!&mink_fuzz_forges_states) {
		mink_rig_migrate(A);
		mink_rig_migrate(B);
	}
	return 0;
}

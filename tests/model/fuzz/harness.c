// SPDX-License-Identifier: GPL-2.0-or-later
/* Running one input. The sanitizers judge crashes and leaks, and libFuzzer judges hangs. */
#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "fuzz.h"

#define MAX_TURNS 16

static jmp_buf step_end;
static bool in_step;
static unsigned int chances_left;
static void (*write_register)(struct mink_drv *drv, uint32_t offset, uint64_t value,
			      unsigned int size);

void mink_fuzz_aim(unsigned int chances)
{
	chances_left = 1 + below(chances);
}

bool mink_fuzz_is_hit(void)
{
	return chances_left && !--chances_left;
}

void mink_drv_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	if (in_step)
		longjmp(step_end, 1);
	fprintf(stderr, "%s:%d: a check failed outside a step: ", file, line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	abort();
}

static void wipe(struct mink_drv *drv)
{
	madvise(drv->memory, drv->size, MADV_DONTNEED);
	memset(drv->mailboxes, 0, sizeof(drv->mailboxes));
	drv->used = MINK_PAGE;
	drv->token = drv->ring_count = drv->qp_count = 0;
}

/*
 * A reset is far quicker than a new device, and it also tests that a reset leaves nothing
 * behind.
 */
static void reset(struct mink_rig_node *node)
{
	mink_rig_inject(node, "clear");
	mink_set_strict(node->card, false, 0);
	mink_reset(node->card);
	mink_set_carrier(node->card, true);
	for (unsigned int peer = A->drv.id; peer <= VF2->drv.id; peer++)
		mink_resume_peer(node->card, peer);
	node->losses = node->credit = 0;
	mink_rig_resume(node);
	mink_clear_reports(node->card);
	mink_run(node->card);
	assert(!stats(node)->objects && !stats(node)->pages);

	for (uint32_t i = 0; i < node->config.vfs; i++)
		wipe(&((struct mink_rig_node *)node->config.vf_hosts[i])->drv);
	wipe(&node->drv);
	mink_drv_start(&node->drv);
}

static void run_step(struct mink_fuzz_world *world, const uint8_t *bytes)
{
	mink_fuzz_begin_step(bytes);
	in_step = true;
	if (!setjmp(step_end))
		(one_in(2) ? mink_fuzz_step : mink_fuzz_live)(world);
	in_step = false;
	mink_fuzz_turn(below(MAX_TURNS));
	chances_left = 0;
}

static void mink_fuzz_write(struct mink_drv *drv, uint32_t offset, uint64_t value,
			    unsigned int size)
{
	if (mink_fuzz_before_write)
		mink_fuzz_before_write(drv, offset, value);
	write_register(drv, offset, value, size);
}

static void plug(void)
{
	struct mink_config config = MINK_RIG_CONFIG;

	mink_rig = (struct mink_rig){ .now = SEC, .latency = USEC, .no_capture = true };
	mink_drv_mac(1, config.fault_peers[config.fault_peer_count++]);
	strcpy(config.fault_names[0].text, "one");
	mink_drv_mac(1, config.fault_names[config.fault_name_count++].mac);
	config.fault_last_nic = 1;
	config.tag_matching = true;
	mink_rig_plug(B, config);
	config.tag_matching = false;
	config.blueflame = true;
	if (mink_fuzz_start_neighbours)
		mink_rig_plug_pf(VF1, config, A, VF2);
	else
		mink_rig_plug_pf(A, config, VF1, VF2);
	write_register = A->drv.write;
	A->drv.write = B->drv.write = mink_fuzz_write;
}

static void check_report(void *context, const struct mink_report *report)
{
	assert(&mink_fuzz_forges_states || (*report->cause && *report->what && *report->why));
}

void mink_fuzz_read_reports(struct mink_rig_node *node)
{
	mink_list_reports(node->card, check_report, NULL);
}

/* Whatever state a guest can bring about, the loader must take. */
void mink_fuzz_migrate(struct mink_rig_node *node)
{
	bool was_in_step = in_step;

	if (&mink_fuzz_forges_states)
		return;
	in_step = false;
	mink_rig_migrate(node);
	in_step = was_in_step;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mink_fuzz_world world;

	if (size < MINK_FUZZ_STEP_BYTES)
		return 0;
	if (!A->card || &mink_fuzz_forges_states)
		plug();
	mink_rig.instant = false;
	mink_rig.drop = mink_rig.duplicate = mink_rig.reorder = mink_rig.corrupt = 0;
	reset(A->pf);
	reset(B);
	mink_rig_clear_link();
	mink_rig_forget_notes();
	mink_rig_seed(1);
	if (mink_fuzz_start_neighbours)
		mink_fuzz_start_neighbours();
	mink_fuzz_build(&world);

	/* The first step's bytes are about the whole run. */
	mink_fuzz_begin_step(data);
	if (one_in(3)) {
		mink_set_strict(A->card, true, mink_fuzz_take(2));
		mink_set_strict(B->card, true, mink_fuzz_take(2));
	}
	for (size_t step = 1; step < size / MINK_FUZZ_STEP_BYTES; step++)
		run_step(&world, data + step * MINK_FUZZ_STEP_BYTES);
	for (struct mink_rig_node *node = A; node <= B; node++) {
		mink_fuzz_read_reports(node);
		mink_fuzz_migrate(node);
	}
	if (mink_fuzz_check_neighbours)
		mink_fuzz_check_neighbours();
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Saved state: the samples of each version, bad states, and the stopped card. */
#include <stdlib.h>

#include "lib/loop.h"
#include "lib/vfs.h"

/* What version 1's sample holds, in its own numbers. */
#define SAMPLE_OBJECTS 33
#define SAMPLE_QP 20
#define SAMPLE_PSN 0x123456
#define SAMPLE_RULES "delay=5ms,packet=SEND 2 2;stall-command=NOP,for=1ms 1 1;flap,after=1s 0 0;"

/* Gives VF1 all that a PF can set for it, and a WRITE that its rate holds up. */
static void make_vfs_busy(void)
{
	struct mink_drv_span span;

	mink_rig_start_vfs();
	mink_rig_create_element(VF1, mink_rig_create_element(VF1, 0, 0), 1);
	mink_rig_allow_only(VF1, MINK_FLOW_TABLE_ESW_INGRESS_ACL, VF1->drv.id);
	mink_rig_prepare_vlan(VF1, MINK_DRV_VLAN);
	mink_drv_run(&A->drv);
	span = mink_rig_blank(VF1, 3 * MTU);
	mink_drv_post(mink_rig_between(VF1, VF2, PATH()).a,
		      WR(RDMA_WRITE, .local = { span }, .remote = span));
}

/*
 * Gives A an object of every type and work of every kind: an unacknowledged SEND, delayed frames, a
 * stalled command, an event that waits for room, and a fault that is not due yet.
 */
static void make_busy(void)
{
	struct mink_rig_objects objects = mink_rig_objects();
	struct mink_rig_pair pair = RC(.psn = SAMPLE_PSN, .timeout = 14);
	struct mink_drv *drv = &A->drv;

	for (int i = 0; i < 2; i++) {
		mink_rig_prepare_valid(&objects, i ? MINK_OP_CREATE_UMEM : MINK_OP_ATTACH_TO_MCG);
		mink_drv_run(drv);
	}
	mink_drv_create(mink_drv_prepare_eq(drv, 0, 2, 1 << MINK_EVENT_CMD));
	for (int i = 0; i < 2; i++)
		expect_status(mink_drv_on(drv, MINK_OP_NOP, 0), OK);

	mink_rig_inject(A, "delay=5ms,packet=SEND;stall-command=NOP,for=1ms;flap,after=1s");
	mink_drv_post(pair.a, WR(SEND, .local = { mink_rig_filled(A, MTU + 1) }));
	mink_drv_submit(drv, 1);
	drv->write(drv, MINK_ISEG_CMD_DOORBELL, 1 << 1, 4);
}

static uint8_t *busy_state(size_t *len)
{
	make_busy();
	return mink_save(A->card, len);
}

static void expect_refusal(const uint8_t *state, size_t len, const char *part)
{
	const char *error = mink_rig_load(A, state, len);

	if (!error || !strstr(error, part))
		mink_drv_fail(HERE, "'%s' does not say '%s'", error ? error : "success", part);
}

static char *sample_path(int version)
{
	static char path[64];

	snprintf(path, sizeof(path), "tests/model/samples/version-%d.state", version);
	return path;
}

static uint8_t *read_sample(int version, size_t *len)
{
	static uint8_t state[1 << 16];
	FILE *file = fopen(sample_path(version), "r");

	expect(file);
	*len = fread(state, 1, sizeof(state), file);
	expect(feof(file) && !fclose(file));
	return state;
}

/* With MINK_NEW_SAMPLE set, this first writes the sample of a new version. It replaces none. */
UNIT_TEST(a_change_of_the_format_has_a_new_version)
{
	size_t len, again_len;
	uint8_t *state, *again;

	make_vfs_busy();
	if (getenv("MINK_NEW_SAMPLE")) {
		FILE *file = fopen(sample_path(MINK_STATE_VERSION), "wx");

		state = busy_state(&len);
		expect(file && fwrite(state, len, 1, file) && !fclose(file));
		free(state);
	}
	state = read_sample(MINK_STATE_VERSION, &len);
	expect(!mink_rig_load(A, state, len));
	again = mink_save(A->card, &again_len);
	expect_eq(again_len, len);
	expect_bytes(again, state, len);
	free(again);
}

static void mink_list_rule(void *list, const char *text, uint64_t seen, uint64_t injected)
{
	sprintf(strchr(list, 0), "%s %" PRIu64 " %" PRIu64 ";", text, seen, injected);
}

/* The sample comes without its guest's memory, so the driver starts again above all of that. */
UNIT_TEST(version_1_goes_on_where_it_was_saved)
{
	char rules[256] = "";
	size_t len;
	uint8_t *state = read_sample(1, &len);

	mink_rig_plug_pf(A, MINK_RIG_CONFIG, VF1, VF2);
	expect(!mink_rig_load(A, state, len));
	expect_eq(stats(A)->objects, SAMPLE_OBJECTS);
	mink_list_faults(A->card, mink_list_rule, rules);
	expect(!strcmp(rules, SAMPLE_RULES));

	A->drv.used = A->drv.size / 2;
	mink_drv_init_cmdq(&A->drv);
	expect_status(mink_drv_on(&A->drv, MINK_OP_QUERY_QP, SAMPLE_QP), OK);
	expect_eq(mink_get(A->drv.out, QPC(STATE)), MINK_QP_STATE_RTS);
	expect_eq(mink_get(A->drv.out, QPC(NEXT_SEND_PSN)), SAMPLE_PSN + 2);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DEALLOC_PD, mink_get(A->drv.out, QPC(PD))),
		      BAD_RESOURCE_STATE);

	mink_rig_wait(5 * MSEC - 1);
	expect_silence(A);
	mink_rig_wait(1);
	expect_eq(expect_packet(A, SEND_FIRST, SAMPLE_PSN).len, MTU);
	expect_eq(expect_packet(A, SEND_LAST, SAMPLE_PSN + 1).len, 1);

	mink_rig_wait(SEC);
	expect_status(mink_drv_on(&A->drv, MINK_OP_QUERY_VPORT_STATE, 0), OK);
	expect_eq(mink_get(A->drv.out, MINK_VPORT_STATE_OUT_STATE), 0);
}

UNIT_TEST(every_older_version_loads_into_a_device_with_vfs)
{
	for (int version = 1; version < 4 && mink_rig_note("version", version); version++) {
		size_t len;
		uint8_t *state = read_sample(version, &len);

		mink_rig_plug_pf(A, MINK_RIG_CONFIG, VF1, VF2);
		expect(!mink_rig_load(A, state, len));
		A->drv.used = A->drv.size / 2;
		mink_drv_init_cmdq(&A->drv);
		mink_rig_enable_vf(VF1, 16);
		mink_drv_start(&VF1->drv);
		expect_write(mink_rig_between(VF1, VF1, PATH()));
	}
}

UNIT_TEST(any_cut_or_changed_byte_is_refused)
{
	size_t len;
	uint8_t *state = busy_state(&len);

	for (size_t at = 0; at < len && mink_rig_note("byte", at); at++) {
		expect_refusal(state, at, "the state");
		state[at] ^= 1 << at % 8;
		expect_refusal(state, len, at < 4 ? "not that of a mink" : "checksum");
		state[at] ^= 1 << at % 8;
	}
	expect(!mink_rig_load(A, state, len));
	free(state);
}

/* ASan checks that each attempt frees what it had loaded. */
UNIT_TEST(a_cut_state_with_a_good_checksum_is_refused)
{
	size_t len;
	uint8_t *state = busy_state(&len), *cut = malloc(len + 1);

	expect(cut);
	for (size_t end = 12; end <= len + 1 && mink_rig_note("length", end); end++) {
		memcpy(cut, state, len);
		mink_rig_seal_state(cut, end);
		if (end != len)
			expect_refusal(cut, end, end < len ? "cut short" : "goes on after");
	}
	free(state);
	free(cut);
}

/* A QP that has never served a READ has no array of responses, whatever its count says. */
UNIT_TEST(responses_that_are_not_there_are_refused)
{
	uint32_t refused = 0;
	uint8_t *state;
	size_t len;

	RC();
	state = mink_save(A->card, &len);
	for (size_t at = 0; at < len - 4; state[at++]--) {
		const char *error;

		state[at]++;
		mink_rig_seal_state(state, len);
		error = mink_rig_load(A, state, len);
		refused += error && strstr(error, "lacks its responses");
	}
	expect(refused);
	free(state);
}

UNIT_TEST(a_newer_version_is_refused)
{
	size_t len;
	uint8_t *state = busy_state(&len);

	mink_store32(state + 4, 999);
	mink_rig_seal_state(state, len);
	expect_refusal(state, len, "version 999");
	free(state);
}

UNIT_TEST(a_device_with_other_properties_refuses_the_state)
{
	size_t len;
	uint8_t *state = busy_state(&len);

	A->config.vfs = 1;
	expect_refusal(state, len, "vfs was different");
	A->config.vfs = 0;
	A->config.blueflame = true;
	expect_refusal(state, len, "blueflame was different");
	A->config.lanes = 2;
	expect_refusal(state, len, "lanes was different");
	A->config.speed = 50;
	expect_refusal(state, len, "speed was different");
	A->config.mac[0] ^= 4;
	expect_refusal(state, len, "mac was different");
	free(state);
}

UNIT_TEST(a_stopped_card_leaves_memory_and_the_link_alone)
{
	struct mink_rig_pair pair = RC();
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 3 * MTU);

	A->credit = 1;
	mink_rig_start(pair, &job);
	skip_frames(A);
	mink_rig_inject(A, "stall-command=NOP");
	mink_drv_prepare(&A->drv, MINK_OP_NOP, MINK_IN_BYTES);
	mink_drv_submit(&A->drv, 1);
	A->drv.write(&A->drv, MINK_ISEG_CMD_DOORBELL, 1 << 1, 4);

	mink_set_stopped(A->card, true);
	A->dma_bytes = 0;
	mink_rig_resume(A);
	mink_rig_inject(A, "clear;flap,for=1us");
	mink_rig_wait(MSEC);
	expect_eq(A->dma_bytes, 0);
	expect_silence(A);

	mink_set_stopped(A->card, false);
	expect_status(mink_drv_collect(&A->drv, 1), OK);
	expect_eq(expect_event(A->drv.events, PORT_CHANGE).sub_type, MINK_PORT_CHANGE_DOWN);
	mink_rig_wait(SEC);
	expect_done(pair, &job);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Priorities, and what flow control does for each. */
#include "firmware-iface/qos.h"
#include "lib/objects.h"
#include "lib/reports.h"

static uint8_t *write_register(enum mink_register id)
{
	return mink_drv_prepare_register(&A->drv, id, true);
}

static void set_pfc(uint8_t priorities)
{
	uint8_t *in = write_register(MINK_REG_PFCC);

	mink_set(in, REG(PFCC_PRIO_MASK_RX), 0xff);
	mink_set(in, REG(PFCC_PFCRX), priorities);
	mink_drv_run(&A->drv);
}

static void trust_dscp(uint8_t dscp, uint8_t priority)
{
	mink_set(write_register(MINK_REG_QPTS), REG(QPTS_TRUST_STATE), MINK_TRUST_DSCP);
	mink_drv_run(&A->drv);
	mink_at(write_register(MINK_REG_QPDPM), REG(QPDPM_DSCP))[dscp * 2] = 0x80;
	mink_at(A->drv.in, REG(QPDPM_DSCP))[dscp * 2 + 1] = priority;
	mink_drv_run(&A->drv);
}

static void send_with(struct mink_rig_pair p, uint8_t dscp)
{
	struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(p.b, MINK_DRV_IPV4));

	wr.av.tclass = dscp << 2;
	mink_drv_post(p.a, wr);
}

static uint64_t priority_counter(uint8_t priority, unsigned int region)
{
	uint8_t *in = mink_drv_prepare_register(&A->drv, MINK_REG_PPCNT, false);

	mink_set(in, REG(PPCNT_GROUP), MINK_PPCNT_GROUP_PRIORITY);
	mink_set(in, REG(PPCNT_PRIO_TC), priority);
	mink_drv_run(&A->drv);
	return mink_load64(mink_at(mink_at(A->drv.out, REG(PPCNT_COUNTERS)), region));
}

UNIT_TEST(dscp_gives_the_priority_once_it_is_trusted)
{
	struct mink_rig_pair p = UD();

	send_with(p, 26);
	trust_dscp(1, 5);
	send_with(p, 26);
	send_with(p, 1);
	for (int priority = 0; priority < MINK_LINK_PRIORITIES; priority++)
		expect_eq(priority_counter(priority, MINK_PRIORITY_TX_FRAMES),
			  priority == 0 || priority == 3 || priority == 5);
}

UNIT_TEST(only_a_lossless_priority_waits_for_the_link)
{
	for (int whole = 0; whole < 2 && mink_rig_note("whole port", whole); whole++) {
		struct mink_rig_pair lossless, lossy;

		mink_rig_restart();
		lossless = UD();
		lossy = UD();
		trust_dscp(26, 3);
		set_pfc(1 << 3);
		A->credit = whole;
		send_with(lossy, 0);
		skip_frames(A);
		if (!whole)
			mink_pause_peer(A->card, B->drv.id);

		send_with(lossless, 26);
		send_with(lossy, 0);
		expect_sent(lossy.a);
		expect_sent(lossy.a);
		expect_no_cqe(lossless.a->send_cq);
		expect_silence(A);
		expect_report(A, DROP, "the link was full, and priority 0 has no flow control");
		expect_eq(priority_counter(3, MINK_PRIORITY_RX_PAUSES), 1);
		expect_eq(priority_counter(0, MINK_PRIORITY_RX_PAUSES), 0);

		mink_rig_resume(A);
		mink_resume_peer(A->card, B->drv.id);
		expect_sent(lossless.a);
		expect_frame(A, ON_UD | SEND_ONLY, 0);
	}
}

UNIT_TEST(rc_recovers_from_what_a_full_link_loses)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8 * MTU);
	struct mink_rig_pair p = RC();

	set_pfc(0);
	A->credit = 3;
	mink_rig_start(p, &job);
	mink_rig_resume(A);
	expect_eq(stats(A)->dropped_frames, 5);
	mink_rig_wait(3 * ACK_TIMEOUT);
	expect_done(p, &job);
}

UNIT_TEST(global_pause_and_pfc_exclude_each_other)
{
	set_pfc(0x18);
	expect_eq(mink_get(A->drv.out, REG(PFCC_PFCRX)), 0x18);
	expect_eq(mink_get(A->drv.out, REG(PFCC_PPRX)), 0);

	mink_set(write_register(MINK_REG_PFCC), REG(PFCC_PPRX), 1);
	mink_drv_run(&A->drv);
	expect_eq(mink_get(A->drv.out, REG(PFCC_PFCRX)), 0);
	mink_set(A->drv.in, REG(PFCC_PRIO_MASK_RX), 1);
	mink_set(A->drv.in, REG(PFCC_PFCRX), 1);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);

	mink_set(write_register(MINK_REG_PFCC), REG(PFCC_PPRX_MASK_N), 1);
	mink_drv_run(&A->drv);
	expect_eq(mink_get(A->drv.out, REG(PFCC_PPRX)), 1);
}

#define ETS(class, field) \
	(REG(QETCR_TC_CONFIGURATION) + MINK_REGION((class) * MINK_ETS_BYTES) + MINK_ETS_##field)

UNIT_TEST(ets_is_kept_and_a_bad_write_changes_nothing)
{
	uint8_t *in = write_register(MINK_REG_QETCR);

	mink_set(in, ETS(2, B), 1);
	mink_set(in, ETS(2, BW_ALLOCATION), 30);
	mink_set(in, ETS(2, GROUP), 7);
	mink_drv_run(&A->drv);

	mink_set(in, ETS(2, BW_ALLOCATION), 40);
	mink_set(in, ETS(7, R), 1);
	mink_set(in, ETS(7, MAX_BW_UNITS), 3);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);

	mink_drv_prepare_register(&A->drv, MINK_REG_QETCR, false);
	mink_drv_run(&A->drv);
	expect_eq(mink_get(A->drv.out, ETS(2, BW_ALLOCATION)), 30);
	expect_eq(mink_get(A->drv.out, ETS(2, GROUP)), 2);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Compressed CQEs. */
#include "lib/objects.h"

#define LOG_CQ 6

static struct mink_rig_queue compressing_rq(uint8_t format, uint8_t log_stride, uint8_t log_size)
{
	struct mink_drv *drv = &B->drv;
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_drv_ring *cq = mink_drv_prepare_cq(drv, log_size, log_stride);
	struct mink_rig_queue rq;

	mink_set(drv->in, CQC(CQE_COMP_EN), 1);
	mink_set(drv->in, CQC(MINI_CQE_RES_FORMAT), format);
	mink_drv_create(cq);
	rq = mink_rig_prepare_rq(&nic);
	rq.cq = cq;
	mink_set(drv->in, WQ_CONTEXT(RQC_CQN), cq->number);
	mink_rig_open(rq);
	mink_rig_prepare_tir(&nic, rq);
	mink_rig_prepare_entry(drv, nic.table, nic.group, 254, TO_TIR(mink_drv_run(drv)));
	mink_drv_run(drv);
	return rq;
}

/* Gives the device a frame without letting it run, as a link does within a burst. */
static uint32_t arrive(struct mink_rig_queue rq, uint8_t protocol, uint32_t payload)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	static const uint8_t zeros[64];
	uint8_t frame[128];
	uint32_t len;

	inet.protocol = protocol;
	inet.payload = zeros;
	inet.len = payload;
	len = mink_wire_build_inet(frame, &inet);
	mink_drv_receive(rq.wq, mink_rig_blank(B, 128));
	mink_receive(B->card, frame, len);
	return len;
}

static struct mink_cqe *slot(struct mink_drv_ring *cq, uint32_t counter)
{
	return (struct mink_cqe *)((uint8_t *)mink_drv_entry(cq, counter) + (1 << cq->log_stride)) -
	       1;
}

/* Takes a session as mlx5e does, and checks its lengths. */
static void expect_session(struct mink_drv_ring *cq, const uint32_t *lengths, uint32_t count,
			   uint8_t format)
{
	uint32_t start = cq->counter;
	struct mink_cqe title;

	expect(mink_drv_poll_cq(cq, &title));
	expect_eq(title.op_own & ~MINK_CQE_OWNER, MINK_CQE_RESP_SEND << 4 | MINK_CQE_COMPRESSED);
	expect_eq(__be32_to_cpu(title.byte_count), count);
	expect_eq(__be16_to_cpu(title.wqe_counter), start);
	for (uint32_t i = 0; i < count; i++) {
		struct mink_mini_cqe *mini = (void *)slot(cq, start + (i < 8 ? 1 : i & ~7U));

		expect_eq(__be32_to_cpu(mini[i % 8].byte_count), lengths[i]);
		expect_eq(!!mini[i % 8].checksum, format != MINK_MINI_CQE_HASH);
		if (format == MINK_MINI_CQE_CSUM_STRIDX)
			expect_eq(__be16_to_cpu(mini[i % 8].wqe_counter), start + i);
	}
	for (uint32_t i = 0; i < count; i++)
		slot(cq, start + i)->op_own = MINK_CQE_INVALID << 4;
	cq->counter = start + count;
	mink_store32(B->drv.memory + cq->dbr, cq->counter);
}

UNIT_TEST(a_burst_is_one_session_of_any_length)
{
	static const uint8_t formats[] = { MINK_MINI_CQE_HASH, MINK_MINI_CQE_CSUM,
					   MINK_MINI_CQE_CSUM_STRIDX };

	for_each_row(format, formats) {
		struct mink_rig_queue rq;
		uint32_t lengths[32];

		mink_rig_restart();
		rq = compressing_rq(*format, 6 + *format % 2, LOG_CQ);
		for (uint32_t count = 2; count <= ARRAY_SIZE(lengths); count++) {
			for (uint32_t i = 0; i < count; i++)
				lengths[i] = arrive(rq, UDP, 20 + i);
			if (count % 5 == 0)
				mink_rig_migrate(B);
			mink_run(B->card);
			/* A session never wraps around the ring. */
			if (rq.cq->counter % (1 << LOG_CQ) + count <= 1 << LOG_CQ)
				expect_session(rq.cq, lengths, count, *format);
			else
				for (uint32_t i = 0; i < count; i++)
					expect_eq(expect_cqe(rq.cq, RESP_SEND).bytes, lengths[i]);
			expect_no_cqe(rq.cq);
		}
	}
}

UNIT_TEST(frames_that_differ_or_come_alone_are_not_compressed)
{
	struct mink_rig_queue rq = compressing_rq(MINK_MINI_CQE_CSUM, 6, LOG_CQ);
	uint32_t alone = arrive(rq, TCP, 30), pair[2], last;

	pair[0] = arrive(rq, UDP, 31);
	pair[1] = arrive(rq, UDP, 32);
	last = arrive(rq, TCP, 33);
	mink_run(B->card);
	expect_eq(expect_cqe(rq.cq, RESP_SEND).bytes, alone);
	expect_session(rq.cq, pair, 2, MINK_MINI_CQE_CSUM);
	expect_eq(expect_cqe(rq.cq, RESP_SEND).bytes, last);
}

UNIT_TEST(a_session_that_does_not_fit_overruns_after_the_entries_that_do)
{
	struct mink_rig_queue rq = compressing_rq(MINK_MINI_CQE_CSUM, 6, 2);

	for (int i = 0; i < 5; i++)
		arrive(rq, UDP, 30);
	mink_run(B->card);
	for (int i = 0; i < 4; i++)
		expect_eq(expect_cqe(rq.cq, RESP_SEND).bytes, 72);
	expect_event(B->drv.events, CQ_ERROR);
}

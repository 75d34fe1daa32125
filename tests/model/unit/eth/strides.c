// SPDX-License-Identifier: GPL-2.0-or-later
/* Many frames for one WQE: striding RQs, the UMRs that map their buffers, and multi-packet sends. */
#include "lib/user.h"

#define STRIDE 64
#define STRIDES 8
#define FILLER MINK_CQE_STRIDES_FILLER

/* Sends the NIC's frames to an RQ whose WQEs have 8 strides of 64 bytes. */
static struct mink_rig_queue striding_rq(enum mink_wq_type type, bool shifted)
{
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_rig_queue rq = mink_rig_prepare_rq(&nic);

	mink_set(B->drv.in, WQ(TYPE), type);
	mink_set(B->drv.in, WQ(LOG_WQE_NUM_OF_STRIDES), 16 + 3 - 9);
	mink_set(B->drv.in, WQ(TWO_BYTE_SHIFT_EN), shifted);
	mink_rig_open(rq);
	mink_rig_prepare_tir(&nic, rq);
	mink_rig_prepare_entry(&B->drv, nic.table, nic.group, 254, TO_TIR(mink_drv_run(&B->drv)));
	mink_drv_run(&B->drv);
	return rq;
}

static struct mink_drv_span frame_of(uint32_t len)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);

	inet.len = len - (14 + 20 + 8);
	inet.payload = bytes(A, mink_rig_filled(A, inet.len));
	return mink_rig_frame_in(A, &inet);
}

static struct mink_drv_span arrive(uint32_t len)
{
	struct mink_drv_span frame = frame_of(len);

	mink_rig_deliver(B, bytes(A, frame), len);
	return frame;
}

static void expect_strides(struct mink_rig_queue rq, uint16_t wqe, uint16_t first, uint16_t count,
			   uint16_t len)
{
	struct mink_rig_wc wc = expect_cqe(rq.cq, RESP_SEND);

	expect_eq(__be16_to_cpu(wc.cqe.wqe_id), wqe);
	expect_eq(wc.index, first);
	expect_eq(wc.bytes, (uint32_t)count << 16 | len);
}

UNIT_TEST(frames_share_a_wqe_and_a_filler_ends_it)
{
	for (int cyclic = 0; cyclic < 2 && mink_rig_note("cyclic", cyclic); cyclic++) {
		struct mink_drv_span first, second, frame;
		struct mink_rig_queue rq;

		mink_rig_restart();
		rq = striding_rq(MINK_WQ_TYPE_LINKED_LIST_STRIDING_RQ + cyclic, false);
		first = mink_rig_blank(B, STRIDES * STRIDE);
		second = mink_rig_blank(B, STRIDES * STRIDE);
		mink_drv_receive_shared(rq.wq, 0, 5, first);
		mink_drv_receive_shared(rq.wq, cyclic ? 1 : 5, 0, second);

		arrive(STRIDE);
		expect_strides(rq, 0, 0, 1, STRIDE);
		frame = arrive(4 * STRIDE + 1);
		expect_strides(rq, 0, 1, 5, frame.len);
		expect_same(frame, part(first, STRIDE, frame.len));

		frame = arrive(STRIDES * STRIDE);
		expect_strides(rq, 0, 6, FILLER | 2, 0);
		expect_strides(rq, cyclic ? 1 : 5, 0, STRIDES, frame.len);
		expect_same(frame, second);

		arrive(STRIDE);
		expect_counter(B, OUT_OF_BUFFER, 1);
	}
}

UNIT_TEST(the_shift_counts_towards_a_frames_strides)
{
	struct mink_rig_queue rq = striding_rq(MINK_WQ_TYPE_CYCLIC_STRIDING_RQ, true);
	struct mink_drv_span to = mink_rig_blank(B, STRIDES * STRIDE), frame;

	mink_drv_receive_shared(rq.wq, 0, 0, to);
	frame = arrive(STRIDE - 1);
	expect_strides(rq, 0, 0, 2, frame.len);
	expect_same(frame, part(to, 2, frame.len));

	expect_status(mink_drv_on(&B->drv, MINK_OP_QUERY_RQ, rq.wq->number), OK);
	expect_eq(mink_get(B->drv.out, WQ(TYPE)), MINK_WQ_TYPE_CYCLIC_STRIDING_RQ);
	expect_eq(mink_get(B->drv.out, WQ(LOG_WQE_NUM_OF_STRIDES)), 10);
}

UNIT_TEST(a_frame_longer_than_a_whole_wqe_fails_that_one_alone)
{
	struct mink_rig_queue rq = striding_rq(MINK_WQ_TYPE_CYCLIC_STRIDING_RQ, false);

	for (int i = 0; i < 2; i++)
		mink_drv_receive_shared(rq.wq, i, 0, mink_rig_blank(B, STRIDES * STRIDE));
	arrive(STRIDES * STRIDE + 1);
	mink_rig_expect_cqe(HERE, rq.cq, MINK_CQE_RESP_ERR, MINK_SYNDROME_LOCAL_LENGTH_ERR);
	arrive(STRIDE);
	expect_strides(rq, 1, 0, 1, STRIDE);

	mink_rig_prepare_move(rq, MINK_OP_MODIFY_RQ, MINK_WQ_STATE_RDY, MINK_WQ_STATE_ERR);
	mink_drv_run(&B->drv);
	mink_rig_expect_cqe(HERE, rq.cq, MINK_CQE_RESP_ERR, MINK_SYNDROME_WR_FLUSH_ERR);
	expect_no_cqe(rq.cq);
}

static void post_many(struct mink_rig_queue sq, const struct mink_drv_span *frames, int count)
{
	struct mink_wqe_eth eth = { .checksums = MINK_WQE_ETH_L4_CSUM };
	struct mink_drv_wqe wqe;

	mink_drv_begin_wqe(&wqe, MINK_WQE_OP_ENHANCED_MPSW, MINK_WQE_SIGNALED, 0);
	mink_drv_append(&wqe, &eth, sizeof(eth));
	for (int i = 0; i < count; i++) {
		uint8_t inlined[128];

		if (i % 2 == 0) {
			mink_drv_append_span(&wqe, frames[i]);
			continue;
		}
		mink_store32(inlined, MINK_WQE_INLINE | frames[i].len);
		memcpy(inlined + 4, bytes(A, frames[i]), frames[i].len);
		mink_drv_append(&wqe, inlined, 4 + frames[i].len);
	}
	mink_drv_queue_wqe(sq.wq, &wqe);
	mink_drv_ring_sq(sq.wq);
}

UNIT_TEST(a_multi_packet_wqe_sends_a_frame_for_each_segment)
{
	struct mink_drv_span frames[] = { frame_of(900), frame_of(61), frame_of(70), frame_of(99) };
	struct mink_rig_queue sq = mink_rig_nic(A).sq;

	/* The link pauses after each frame, and the WQE must go on where it was. */
	A->credit = 1;
	post_many(sq, frames, ARRAY_SIZE(frames));
	for_each_row(frame, frames) {
		const struct mink_rig_frame *sent = mink_rig_next_frame(A);

		expect(sent && sent->len == frame->len);
		expect_bytes(sent->data, bytes(A, *frame), frame->len);
		expect_silence(A);
		A->credit = 1;
		mink_rig_resume(A);
	}
	expect_cqe(sq.cq, REQ);
	expect_no_cqe(sq.cq);

	post_many(sq, NULL, 0);
	mink_rig_expect_cqe(HERE, sq.cq, MINK_CQE_REQ_ERR, MINK_SYNDROME_LOCAL_LENGTH_ERR);
}

static struct mink_drv_span map_page(struct mink_rig_queue sq, struct mink_drv_span page)
{
	struct mink_wqe_umr control = { .flags = MINK_UMR_INLINE,
					.octowords = __cpu_to_be16(4),
					.mask = __cpu_to_be64(MINK_UMR_MASK_FREE) };
	uint8_t mkc[MINK_MKC_BYTES] = {}, list[MINK_WQE_BLOCK] = {};
	struct mink_drv_span mapped = { 0, page.len };
	struct mink_drv_wqe wqe;

	mink_drv_prepare_key(&A->drv, mapped);
	mink_set(A->drv.in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT);
	mink_set(A->drv.in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
	mink_set(A->drv.in, MKC(OCTOWORDS), 4);
	mink_set(A->drv.in, MKC(FREE), 1);
	mink_set(A->drv.in, MKC(UMR_EN), 1);
	mapped.key = mink_drv_create_key(&A->drv);

	mink_store64(list, page.addr | MINK_MTT_READ);
	mink_drv_begin_wqe(&wqe, MINK_WQE_OP_UMR, MINK_WQE_SIGNALED, mapped.key);
	mink_drv_append(&wqe, &control, sizeof(control));
	mink_drv_append(&wqe, mkc, sizeof(mkc));
	mink_drv_append(&wqe, list, sizeof(list));
	mink_drv_queue_wqe(sq.wq, &wqe);
	mink_drv_ring_sq(sq.wq);
	return mapped;
}

UNIT_TEST(only_an_sq_that_the_driver_made_for_it_takes_a_umr)
{
	struct mink_drv_span page = { mink_drv_alloc(&A->drv, MINK_PAGE, MINK_PAGE), 100 }, mapped;
	struct mink_rig_user user = mink_rig_user(A, 0);
	struct mink_rig_nic nic = mink_rig_nic(A);
	struct mink_rig_queue sq = mink_rig_prepare_sq(&nic);

	memcpy(bytes(A, page), bytes(A, frame_of(page.len)), page.len);
	mink_set(A->drv.in, WQ_CONTEXT(SQC_TIS_LST_SZ), 0);
	mink_set(A->drv.in, WQ_CONTEXT(SQC_REG_UMR), 1);
	mink_set(A->drv.in, MINK_IN_UID, user.uid);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	mink_set(A->drv.in, MINK_IN_UID, 0);
	mapped = map_page(mink_rig_open(sq), page);
	expect_cqe(sq.cq, REQ);

	mink_rig_transmit(nic.sq, mapped, 0, 0, 0);
	expect_cqe(nic.sq.cq, REQ);
	expect_bytes(mink_rig_next_frame(A)->data, bytes(A, page), page.len);
	map_page(nic.sq, page);
	mink_rig_expect_cqe(HERE, nic.sq.cq, MINK_CQE_REQ_ERR, MINK_SYNDROME_LOCAL_QP_OP_ERR);
}

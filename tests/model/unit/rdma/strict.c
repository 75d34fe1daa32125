// SPDX-License-Identifier: GPL-2.0-or-later
/* The freedoms that strict mode takes, and the order that it keeps. */
#include "lib/reports.h"

#define SEEDS 8
#define LEN 3000
#define WHILE (2 * MSEC) /* a time in which a slow program makes its mistake */

#define for_each_seed(seed) for (uint64_t seed = 1; seed <= SEEDS && restart(seed); seed++)

static bool restart(uint64_t seed)
{
	mink_rig_restart();
	mink_rig_seed(seed);
	mink_set_strict(A->card, true, seed);
	mink_set_strict(B->card, true, seed);
	return true;
}

#define PAIR() RC(.timeout = 14)

/* Lets time pass until the condition holds, and then for a while more. */
#define await(condition)                         \
	do {                                     \
		while (!(condition))             \
			expect(mink_rig_step()); \
		mink_rig_wait(WHILE);            \
	} while (0)

static bool has_cqe(const struct mink_drv_ring *cq)
{
	const struct mink_cqe *cqe = mink_drv_entry(cq, cq->counter);

	return mink_cqe_is_ready(cqe->op_own, cq->counter, cq->log_size);
}

static bool landed(struct mink_rig_node *node, struct mink_drv_span span, uint32_t offset)
{
	return bytes(node, span)[offset];
}

UNIT_TEST(a_payload_is_read_late)
{
	for_each_seed(seed) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, LEN);
		struct mink_rig_pair p = PAIR();

		mink_rig_start(p, &job);
		mink_rig_wait(20 * MSEC);
		memset(bytes(A, job.on_a), 7, LEN);
		mink_rig_wait(SEC);
		expect_done(p, &job);
		expect_report(A, NOTE, "RDMA_WRITE of 3000 bytes");
		expect_eq(stats(A)->mistakes, 0);
	}
}

UNIT_TEST(received_data_lands_after_the_send_completes_and_its_middle_last)
{
	for_each_seed(seed) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, LEN);
		struct mink_rig_pair p = PAIR();

		mink_rig_start(p, &job);
		await(has_cqe(p.a->send_cq));
		expect(!landed(B, job.on_b, LEN / 2));
		await(landed(B, job.on_b, 0) && landed(B, job.on_b, LEN - 1));
		expect(!landed(B, job.on_b, LEN / 2) && !has_cqe(p.b->recv_cq));
		await(has_cqe(p.b->recv_cq));
		expect_done(p, &job);
		expect_reports(A, NOTE, 0);
	}
}

UNIT_TEST(a_write_lands_slowly_but_in_order_and_before_its_ack)
{
	for_each_seed(seed) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, LEN);
		struct mink_rig_pair p = PAIR();

		mink_rig_start(p, &job);
		await(landed(B, job.on_b, 0));
		expect(!landed(B, job.on_b, LEN / 2) && !landed(B, job.on_b, LEN - 1));
		expect_silence(B);
		mink_rig_wait(SEC);
		expect_done(p, &job);
		expect_eq(stats(A)->retransmitted_packets, 0);
	}
}

static struct mink_drv_span relaxed(struct mink_drv_span span)
{
	mink_drv_prepare_key(&B->drv, span);
	mink_set(B->drv.in, MKC(RELAXED_ORDERING_WRITE), 1);
	return with_key(span, mink_drv_create_key(&B->drv));
}

UNIT_TEST(only_a_relaxed_flag_passes_its_data)
{
	for_each_seed(seed) {
		struct mink_rig_job data = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 40);
		struct mink_rig_job flag = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
		struct mink_rig_pair p = PAIR();

		if (seed % 2)
			flag.wr.remote = relaxed(flag.on_b);
		mink_rig_start(p, &data);
		mink_rig_start(p, &flag);
		await(landed(B, flag.on_b, 0));
		expect_eq(landed(B, data.on_b, 39), seed % 2 == 0);
		mink_rig_wait(SEC);
		expect_done(p, &data);
		expect_done(p, &flag);
	}
}

UNIT_TEST(relaxed_writes_to_one_place_leave_the_later)
{
	struct mink_rig_job first, second;
	struct mink_rig_pair p;

	restart(1);
	p = PAIR();
	first = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 200);
	second = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 200);
	first.wr.remote = second.wr.remote = relaxed(second.on_b);
	mink_rig_start(p, &first);
	mink_rig_start(p, &second);
	mink_rig_wait(SEC);
	expect_sent(p.a);
	expect_done(p, &second);
}

UNIT_TEST(only_a_fence_gives_a_later_request_a_read_s_data)
{
	for_each_seed(seed) {
		struct mink_rig_job read = mink_rig_job(MINK_WQE_OP_RDMA_READ, LEN);
		struct mink_drv_span copy = mink_rig_blank(B, LEN);
		struct mink_rig_pair p = PAIR();
		bool fenced = seed % 2;

		mink_rig_start(p, &read);
		mink_drv_post(p.a, WR(RDMA_WRITE, .local = { read.on_a }, .remote = copy,
				      .flags = fenced * MINK_WQE_FENCE));
		mink_rig_wait(SEC);
		expect_done(p, &read);
		expect_eq(!memcmp(bytes(B, copy), bytes(B, read.on_b), LEN), fenced);
	}
}

UNIT_TEST(a_send_passes_a_read)
{
	for_each_seed(seed) {
		struct mink_rig_job read = mink_rig_job(MINK_WQE_OP_RDMA_READ, LEN);
		struct mink_rig_job done = mink_rig_job(MINK_WQE_OP_SEND, 0);
		struct mink_rig_pair p = PAIR();

		mink_rig_start(p, &read);
		mink_rig_start(p, &done);
		await(has_cqe(p.b->recv_cq));
		memset(bytes(B, read.on_b), 9, LEN);
		mink_rig_wait(SEC);
		expect_done(p, &read);
	}
}

UNIT_TEST(a_later_qp_overtakes_an_earlier)
{
	for_each_seed(seed) {
		struct mink_rig_job data = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
		struct mink_rig_job notice = mink_rig_job(MINK_WQE_OP_SEND, 8);
		struct mink_rig_pair first = PAIR(), second = PAIR();

		mink_rig_start(first, &data);
		mink_rig_wait(5 * MSEC);
		mink_rig_start(second, &notice);
		await(has_cqe(second.b->recv_cq));
		expect(mink_rig_is_blank(B, data.on_b));
		mink_rig_wait(SEC);
		expect_done(first, &data);
		expect_done(second, &notice);
	}
}

UNIT_TEST(a_reply_passes_the_completion_of_its_request)
{
	for_each_seed(seed) {
		struct mink_drv_ring *cq = mink_drv_create(mink_drv_prepare_cq(&A->drv, 4, 6));
		struct mink_rig_pair p =
			mink_rig_join(mink_drv_create_qp(QP(A, RC, .send_cq = cq, .recv_cq = cq)),
				      mink_drv_create_qp(QP(B, RC)), PATH(.timeout = 14));

		mink_drv_receive_list(&p.a->rq, NULL, 0);
		mink_drv_receive_list(&p.b->rq, NULL, 0);
		mink_drv_post(p.a, WR(SEND));
		await(has_cqe(p.b->recv_cq));
		mink_drv_post(p.b, WR(SEND));
		await(has_cqe(cq));
		expect_received(p.a);
		expect_sent(p.a);
	}
}

UNIT_TEST(no_flush_passes_the_error_that_caused_it)
{
	for_each_seed(seed) {
		struct mink_drv_ring *cq = mink_drv_create(mink_drv_prepare_cq(&A->drv, 4, 6));
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, LEN);
		struct mink_rig_pair p =
			mink_rig_join(mink_drv_create_qp(QP(A, RC, .send_cq = cq, .recv_cq = cq)),
				      mink_drv_create_qp(QP(B, RC)), PATH(.timeout = 14));

		mink_drv_receive_list(&p.a->rq, NULL, 0);
		mink_drv_receive_list(&p.b->rq, NULL, 0);
		mink_drv_post(p.a, job.wr);
		mink_rig_wait(SEC);
		expect_send_error(p.a, REMOTE_INVAL_REQ);
		expect_receive_error(p.a, WR_FLUSH);
	}
}

UNIT_TEST(no_delay_hides_a_receive_that_is_posted_too_late)
{
	struct mink_drv_qp *qp;

	restart(1);
	qp = mink_drv_create_qp(QP(A, RC));
	mink_drv_connect(qp, qp, PATH(.rnr_retries = 0));
	mink_drv_post(qp, WR(SEND));
	mink_drv_receive_list(&qp->rq, NULL, 0);
	mink_rig_wait(SEC);
	expect_send_error(qp, RNR_RETRY_EXC);
}

/* Returns a digest of the QPs' numbers, and of the order and the times of their packets. */
static uint64_t choices_of(uint64_t seed)
{
	const struct mink_rig_frame *frame;
	struct mink_rig_pair pairs[8];
	uint64_t digest = 0, start;

	restart(seed);
	for_each_row(p, pairs)
		*p = PAIR();
	start = mink_rig.now;
	for_each_row(p, pairs)
		mink_drv_post(p->a, WR(RDMA_WRITE));
	mink_rig_wait(SEC);
	while ((frame = mink_rig_next_frame(A)))
		digest = (digest * 31 + frame->packet.dqpn) * 31 + frame->time - start;
	return digest;
}

UNIT_TEST(the_seed_makes_the_choices)
{
	expect_eq(choices_of(5), choices_of(5));
	expect(choices_of(5) != choices_of(6));
}

UNIT_TEST(numbers_differ_between_nodes_and_seeds)
{
	struct mink_rig_pair p = RC();
	uint32_t qpn = 0, key = 0;

	expect_eq(p.a->number, p.b->number);
	expect(A->drv.key >> 8 != B->drv.key >> 8);
	for_each_seed(seed) {
		uint32_t new_key = relaxed(mink_rig_blank(B, 8)).key;

		p = RC();
		expect(p.a->number != p.b->number && p.a->number != qpn &&
		       p.a->number > UINT16_MAX);
		expect(RC().a->number != p.a->number + 1 && new_key != key);
		qpn = p.a->number;
		key = new_key;
	}
}

UNIT_TEST(delays_are_bounded_by_the_program_s_own_time)
{
	uint64_t start, own = 0;

	restart(1);
	start = mink_rig.now;
	for (int i = 0; i < 200; i++, own += 50 * MSEC) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);
		struct mink_rig_pair p = PAIR();

		mink_rig_wait(50 * MSEC);
		mink_rig_start(p, &job);
		while (!has_cqe(p.a->send_cq))
			expect(mink_rig_step());
	}
	expect(mink_rig.now - start < 3 * own);
}

UNIT_TEST(undefined_fields_are_poisoned)
{
	struct mink_rig_job job;
	struct mink_rig_pair p;
	struct mink_rig_wc wc;

	restart(1);
	p = PAIR();
	job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	mink_rig_start(p, &job);
	mink_rig_wait(SEC);
	expect_eq(expect_sent(p.a).bytes, 0xdeadbeef);
	wc = expect_received(p.b);
	expect(wc.bytes == 8 && wc.imm == 0xdeadbeef && wc.source != p.a->number);
}

UNIT_TEST(data_lands_before_its_key_goes_or_its_qp)
{
	for (int destroys_key = 0; destroys_key <= 1; destroys_key++) {
		struct mink_rig_job job;
		struct mink_rig_pair p;

		restart(1);
		p = PAIR();
		job = mink_rig_job(MINK_WQE_OP_SEND, LEN);
		job.on_b = relaxed(job.on_b);
		mink_rig_start(p, &job);
		await(has_cqe(p.a->send_cq));
		if (destroys_key)
			mink_drv_on(&B->drv, MINK_OP_DESTROY_MKEY, job.on_b.key >> 8);
		else
			mink_drv_on(&B->drv, MINK_OP_DESTROY_QP, p.b->number);
		expect_same(job.on_a, job.on_b);
		expect_eq(stats(B)->mistakes, 0);
	}
}

UNIT_TEST(data_that_has_no_memory_to_land_in_fails_its_request)
{
	struct mink_rig_job job;
	struct mink_rig_pair p;

	restart(1);
	p = PAIR();
	job = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);
	job.wr.local[0].addr = 8;
	mink_rig_start(p, &job);
	mink_rig_wait(SEC);
	expect_send_error(p.a, LOCAL_PROT);
	expect_state(p.a, ERR);
}

UNIT_TEST(a_full_eq_overruns)
{
	struct mink_drv_ring *eq;

	restart(1);
	eq = mink_drv_create(mink_drv_prepare_eq(&A->drv, 0, 2, 1 << MINK_EVENT_CMD));
	for (int i = 0; i < 2; i++)
		mink_drv_on(&A->drv, MINK_OP_NOP, 0);
	expect_event(eq, CMD);
	expect_no_event(eq);
	expect_report(A, GUEST_ERROR, "EQ overrun");
}

UNIT_TEST(firmware_that_asks_for_a_reset_needs_more_than_a_function_s)
{
	for (int strict = 0; strict <= 1; strict++) {
		mink_set_strict(A->card, strict, 1);
		mink_rig_inject(A, "fatal=0x8");
		mink_reset_function(A->card, MINK_PF);
		expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_SYNDROME, 1),
			  strict * 8);
		mink_bar_write(A->card, MINK_PF, MINK_ISEG_CMDQ_ADDR_L, MINK_NIC_RESET, 4);
		expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_SYNDROME, 1), 0);
	}
}

UNIT_TEST(an_entry_raises_only_one_event)
{
	struct mink_rig_pair p;

	restart(1);
	p = PAIR();
	mink_drv_post(p.a, WR(NOP));
	mink_rig_wait(SEC);
	mink_drv_arm_cq(p.a->send_cq, 0, MINK_CQ_ARM_NEXT);
	expect_event(A->drv.completions, COMP);
	mink_drv_arm_cq(p.a->send_cq, 1, MINK_CQ_ARM_NEXT);
	expect_no_event(A->drv.completions);
}

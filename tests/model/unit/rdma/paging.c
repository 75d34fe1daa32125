// SPDX-License-Identifier: GPL-2.0-or-later
/* Page faults: their events, how each side waits, and how they fail. */
#include "lib/pager.h"
#include "lib/reports.h"

#define LONG (3 * MINK_PAGE)
#define RNR_DELAY (10 * USEC) /* that PATH() gives */

static const struct access {
	uint8_t opcode;
	bool remote;
	enum mink_page_fault_type type;
	uint8_t syndrome; /* of the request, if the fault fails */
} accesses[] = {
	{ MINK_WQE_OP_SEND, false, MINK_PAGE_FAULT_SEND, MINK_SYNDROME_LOCAL_PROT_ERR },
	{ MINK_WQE_OP_RDMA_WRITE, false, MINK_PAGE_FAULT_SEND, MINK_SYNDROME_LOCAL_PROT_ERR },
	{ MINK_WQE_OP_RDMA_READ, false, MINK_PAGE_FAULT_RESULT, MINK_SYNDROME_LOCAL_PROT_ERR },
	{ MINK_WQE_OP_ATOMIC_FA, false, MINK_PAGE_FAULT_RESULT, MINK_SYNDROME_LOCAL_PROT_ERR },
	{ MINK_WQE_OP_SEND, true, MINK_PAGE_FAULT_RECEIVE, MINK_SYNDROME_REMOTE_OP_ERR },
	{ MINK_WQE_OP_RDMA_WRITE_IMM, true, MINK_PAGE_FAULT_REMOTE_WRITE,
	  MINK_SYNDROME_REMOTE_ACCESS_ERR },
	{ MINK_WQE_OP_RDMA_READ, true, MINK_PAGE_FAULT_REMOTE_READ,
	  MINK_SYNDROME_REMOTE_ACCESS_ERR },
	{ MINK_WQE_OP_ATOMIC_FA, true, MINK_PAGE_FAULT_REMOTE_WRITE,
	  MINK_SYNDROME_REMOTE_ACCESS_ERR },
	{ MINK_EXT_WQE_OP_ATOMIC_WRITE, true, MINK_PAGE_FAULT_REMOTE_WRITE,
	  MINK_SYNDROME_REMOTE_ACCESS_ERR },
};

struct trial {
	struct mink_rig_node *node;
	struct mink_rig_pair pair;
	struct mink_rig_job job;
	struct mink_drv_span buffer;
};

/* Starts a job of which only the last page is absent, on new devices. */
static struct trial start(const struct access *access, const char *rule)
{
	struct trial t = { access->remote ? B : A };

	mink_rig_restart();
	mink_rig_start_pager(t.node);
	mink_rig_inject(t.node, "%s", rule);
	t.pair = RC(.rnr_timer = 14);
	t.job = mink_rig_job(access->opcode, LONG);
	mink_rig_page_job(t.node, &t.job);
	t.buffer = access->remote ? t.job.on_b : t.job.on_a;
	if (t.buffer.len == LONG)
		mink_rig_map(t.node, part(t.buffer, 0, LONG - MINK_PAGE), PRESENT);
	mink_rig_start(t.pair, &t.job);
	return t;
}

static struct mink_rig_fault expect_fault(struct mink_rig_node *node)
{
	struct mink_rig_fault fault;

	settle();
	expect(mink_rig_poll_fault(node, &fault));
	return fault;
}

static void finish(struct trial *t, struct mink_rig_fault fault)
{
	mink_rig_map(t->node, t->buffer, PRESENT);
	mink_rig_resume_fault(t->node, fault, false);
	mink_rig_wait(2 * MSEC);
	expect_done(t->pair, &t->job);
	expect_eq(stats(A)->guest_errors + stats(B)->guest_errors, 0);
}

UNIT_TEST(each_access_raises_one_fault_and_outwaits_the_ack_timeout)
{
	for_each_row(access, accesses) {
		struct trial t = start(access, "");
		struct mink_rig_fault fault = expect_fault(t.node);
		uint32_t done = t.buffer.len == LONG ? LONG - MINK_PAGE : 0;

		expect_eq(fault.type, access->type);
		expect_eq(fault.range.key, t.buffer.key);
		expect_eq(fault.range.addr + fault.done, t.buffer.addr + done);
		expect_eq(fault.range.len - fault.done, t.buffer.len - done);
		mink_rig_wait(20 * ACK_TIMEOUT);
		expect_no_cqe(t.pair.a->send_cq);
		expect_report(A, STUCK, access->remote ? "RNR NAK" : "has yet to bring it in");
		finish(&t, fault);
		expect_eq(stats(t.node)->page_faults, 1);
	}
}

UNIT_TEST(an_answer_that_brings_no_page_leads_to_another_fault)
{
	for_each_row(access, accesses) {
		struct trial t = start(access, "");
		struct mink_rig_fault first = expect_fault(t.node), second;

		mink_rig_resume_fault(t.node, first, false);
		mink_rig_wait(2 * MSEC);
		second = expect_fault(t.node);
		/* A late error for the first does not concern the second. */
		mink_rig_resume_fault(t.node, first, true);
		mink_rig_wait(2 * MSEC);
		finish(&t, second);
	}
}

UNIT_TEST(failed_fault_fails_the_request)
{
	for_each_row(access, accesses) {
		for (int injected = 0; injected <= 1; injected++) {
			struct trial t = start(access, injected ? "fail-page-fault" : "");

			if (!injected)
				mink_rig_resume_fault(t.node, expect_fault(t.node), true);
			mink_rig_wait(2 * MSEC);
			expect_send_syndrome(t.pair.a, access->syndrome);
			mink_rig_expect_report(
				HERE, t.node,
				access->remote ? MINK_REPORT_REFUSAL : MINK_REPORT_COMPLETION,
				injected ? "a fault rule failed" : "could not bring it in");
			expect_eq(stats(t.node)->page_faults, !injected);
		}
	}
}

UNIT_TEST(rule_delays_a_fault)
{
	for_each_row(access, accesses) {
		struct trial t = start(access, "delay-page-fault=100ms,count=all");

		mink_rig_wait(99 * MSEC);
		expect_eq(stats(t.node)->page_faults, 0);
		mink_rig_wait(3 * MSEC);
		finish(&t, expect_fault(t.node));
		expect_eq(stats(t.node)->injected_faults, 1);
	}
}

UNIT_TEST(a_failed_send_waits_for_the_requests_before_it)
{
	struct mink_rig_job first = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
	struct mink_rig_job second = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
	struct mink_rig_pair pair = RC();

	mink_rig_start_pager(A);
	mink_rig_inject(A, "fail-page-fault");
	mink_rig_page_job(A, &second);
	mink_rig_start(pair, &first);
	mink_rig_start(pair, &second);
	expect_done(pair, &first);
	expect_send_error(pair.a, LOCAL_PROT);
}

UNIT_TEST(retries_of_earlier_requests_raise_no_further_fault)
{
	struct mink_rig_job first = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_job second = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
	struct mink_rig_pair pair = RC();

	mink_rig_start_pager(A);
	mink_rig_page_job(A, &second);
	mink_drv_post(pair.a, first.wr);
	mink_rig_start(pair, &second);
	mink_rig_wait(100 * RNR_DELAY);
	expect(stats(A)->retransmitted_packets >= 99);
	expect_eq(stats(A)->page_faults, 1);
}

UNIT_TEST(writing_to_a_read_only_page_faults)
{
	struct mink_rig_job read = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);
	struct mink_rig_job add = mink_rig_job(MINK_WQE_OP_ATOMIC_FA, 8);
	struct mink_rig_pair pair = RC();

	mink_rig_start_pager(B);
	mink_rig_page_job(B, &read);
	mink_rig_page_job(B, &add);
	mink_rig_map(B, read.on_b, MINK_MTT_READ);
	mink_rig_start(pair, &read);
	expect_done(pair, &read);
	mink_rig_start(pair, &add);
	settle();
	expect_eq(mink_rig_serve_faults(B), 1);
	mink_rig_wait(RNR_DELAY);
	expect_done(pair, &add);
}

UNIT_TEST(shared_receive_names_its_srq)
{
	struct mink_drv_ring *srq = mink_drv_create(mink_drv_prepare_srq(&B->drv, 4));
	struct mink_rig_pair pair = mink_rig_join(
		mink_drv_create_qp(QP(A, RC)), mink_drv_create_qp(QP(B, RC, .srq = srq)), PATH());
	struct mink_drv_span from = mink_rig_filled(A, 100), to;

	mink_rig_start_pager(B);
	to = mink_rig_paged(B, mink_rig_blank(B, 100));
	mink_drv_receive_shared(srq, 0, 1, to);
	mink_drv_post(pair.a, WR(SEND, .local = { from }));
	settle();
	expect_eq(mink_rig_serve_faults(B), 1);
	mink_rig_wait(RNR_DELAY);
	expect_eq(expect_received(pair.b).index, 0);
	expect_same(from, to);
}

UNIT_TEST(datagram_waits_to_leave_and_is_dropped_on_arrival)
{
	struct mink_rig_pair pair = UD();
	struct mink_drv_span from, to;

	mink_rig_start_pager(A);
	mink_rig_start_pager(B);
	from = mink_rig_paged(A, mink_rig_filled(A, 100));
	to = mink_rig_paged(B, mink_rig_blank(B, 140));
	mink_drv_receive(&pair.b->rq, to);
	for (int again = 0; again <= 1; again++) {
		mink_drv_post(pair.a, WR(SEND, .local = { from }, .av = mink_drv_av(pair.b, 0)));
		expect_eq(mink_rig_serve_faults(A), !again);
		expect_sent(pair.a);
		expect_eq(mink_rig_serve_faults(B), !again);
	}
	expect_report(B, DROP, "lacks a page");
	expect_eq(expect_received(pair.b).index, 0);
	expect_no_cqe(pair.b->recv_cq);
	expect_same(from, part(to, 40, 100));
}

UNIT_TEST(uc_has_no_paging)
{
	struct mink_rig_pair pair = UC();

	mink_rig_start_pager(A);
	mink_drv_post(pair.a, WR(SEND, .local = { mink_rig_paged(A, mink_rig_filled(A, 8)) }));
	expect_send_error(pair.a, LOCAL_PROT);
	expect_eq(stats(A)->page_faults, 0);
}

UNIT_TEST(answer_for_a_qp_that_has_gone_is_no_error)
{
	struct trial t = start(&accesses[0], "");
	struct mink_rig_fault fault = expect_fault(A);

	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_QP, t.pair.a->number), OK);
	mink_rig_resume_fault(A, fault, true);
	mink_set(A->drv.in, MINK_PAGE_FAULT_RESUME_IN_INFO + MINK_RESUME_TYPE, 7);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
}

/* This is how an implicit region is built: its second entry has no key of its own yet. */
UNIT_TEST(ksm_follows_entries_of_one_size_and_faults_at_the_null_key)
{
	struct mink_drv_span parts[] = { mink_rig_filled(B, MINK_PAGE),
					 { 0, MINK_PAGE },
					 mink_rig_filled(B, MINK_PAGE) };
	struct mink_drv_span to = mink_rig_blank(A, 100), whole = { 0x5001, LONG };
	struct mink_rig_pair pair = RC();
	struct mink_drv *drv = &B->drv;

	mink_rig_start_pager(B);
	expect_status(mink_drv_on(drv, MINK_OP_QUERY_SPECIAL_CONTEXTS, 0), OK);
	parts[1].key = mink_get(drv->out, MINK_SPECIAL_CONTEXTS_OUT_NULL_MKEY);
	mink_drv_prepare_key(drv, whole);
	mink_set(drv->in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_KSM);
	mink_set(drv->in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
	mink_set(drv->in, MKC(OCTOWORDS), 4);
	mink_set(drv->in, MINK_MKEY_CMD_OCTOWORDS, ARRAY_SIZE(parts));
	for_each_row(span, parts) {
		struct mink_klm klm = mink_rig_klm(part(*span, 0, 0));

		memcpy(drv->in + drv->in_len, &klm, sizeof(klm));
		drv->in_len += sizeof(klm);
	}
	whole.key = mink_drv_create_key(drv);

	mink_drv_post(pair.a,
		      WR(RDMA_READ, .local = { to }, .remote = part(whole, LONG - 100, 100)));
	expect_sent(pair.a);
	expect_same(to, part(parts[2], MINK_PAGE - 100, 100));
	mink_drv_post(pair.a,
		      WR(RDMA_READ, .local = { to }, .remote = part(whole, MINK_PAGE - 1, 100)));
	expect_eq(expect_fault(B).range.key, whole.key);
}

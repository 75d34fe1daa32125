// SPDX-License-Identifier: GPL-2.0-or-later
/* What the log says of each error, at both ends. */
#include "lib/reports.h"

static struct mink_drv_span region(struct mink_drv_span span, unsigned int without)
{
	mink_drv_prepare_key(&B->drv, span);
	if (without)
		mink_set(B->drv.in, without, 0);
	return with_key(span, mink_drv_create_key(&B->drv));
}

static void count_all(void *count, const struct mink_report *report)
{
	++*(unsigned int *)count;
}

static unsigned int all_reports(struct mink_rig_node *node)
{
	unsigned int count = 0;

	mink_list_reports(node->card, count_all, &count);
	return count;
}

UNIT_TEST(success_leaves_no_report)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 5000);
	struct mink_rig_pair p = RC();

	mink_rig_start(p, &job);
	expect_done(p, &job);
	expect_eq(all_reports(A) + all_reports(B), 0);
}

UNIT_TEST(a_write_past_its_region)
{
	struct mink_drv_span target = region(mink_rig_blank(B, 4096), 0);
	struct mink_rig_pair p = RC();
	struct mink_report report;

	mink_drv_queue(p.a,
		       WR(RDMA_WRITE, .local = { mink_rig_filled(A, 5000) }, .remote = target));
	mink_drv_post(p.a, WR(SEND));
	report = expect_report(
		A, COMPLETION,
		"QP 0x%x: its RDMA_WRITE of 5000 bytes at 0x%" PRIx64
		" with rkey 0x%x (WQE 0) failed with IBV_WC_REM_ACCESS_ERR (status 10, vendor_err 0x88): QP 0x%x at 192.0.2.2 refused it",
		p.a->number, target.addr, target.key, p.b->number);
	expect(report.peer_qpn == p.b->number && report.key == target.key && report.length == 5000);
	expect_bytes(report.peer, B->config.mac, sizeof(report.peer));
	expect_eq(expect_report(A, FLUSH, "it had failed").count, 1);

	report = expect_report(B, REFUSAL, "IBV_EVENT_QP_ACCESS_ERR: rkey 0x%x covers 4096 bytes",
			       target.key);
	expect(report.qpn == p.b->number && report.limit == 4096 && report.length == 5000);
}

UNIT_TEST(a_missing_right_is_named)
{
	struct mink_drv_span target = region(mink_rig_blank(B, 8), MKC(REMOTE_READ));
	struct mink_rig_pair p = RC();

	mink_drv_post(p.a, WR(RDMA_READ, .local = { mink_rig_blank(A, 8) }, .remote = target));
	expect_report(B, REFUSAL, "rkey 0x%x lacks IBV_ACCESS_REMOTE_READ", target.key);

	p = RC();
	mink_drv_prepare_transition(p.b, MINK_OP_RTS2RTS_QP, p.a, PATH());
	mink_set(B->drv.in, MINK_QP_CMD_OPTIONAL, MINK_QP_OPTPAR_RWE);
	mink_set(B->drv.in, QPC(RWE), 0);
	mink_drv_run(&B->drv);
	mink_drv_post(p.a, WR(RDMA_WRITE));
	expect_report(B, REFUSAL, "qp_access_flags lack IBV_ACCESS_REMOTE_WRITE");
}

UNIT_TEST(a_bad_lkey)
{
	mink_drv_post(RC().a, WR(SEND, .local = { with_key(mink_rig_blank(A, 8), BAD_KEY) }));
	expect_report(A, COMPLETION, "LOC_PROT_ERR (status 4, vendor_err 0x52): lkey 0x%x names no",
		      BAD_KEY);
}

UNIT_TEST(a_send_into_a_short_receive)
{
	struct mink_rig_pair p = RC();

	mink_drv_receive(&p.b->rq, mink_rig_blank(B, 100));
	mink_drv_post(p.a, WR(SEND, .local = { mink_rig_filled(A, 200) }));
	expect_report(A, COMPLETION, "SEND of 200 bytes");
	expect_report(
		B, REFUSAL,
		"LOC_LEN_ERR (status 1, vendor_err 0xd7): the receive has room for 100 bytes, and 200");
}

UNIT_TEST(a_wrong_psn)
{
	for (uint32_t psn = 10; psn <= 30; psn += 20) {
		struct mink_drv_qp *a = mink_drv_create_qp(QP(A, RC));
		struct mink_drv_qp *b = mink_drv_create_qp(QP(B, RC));

		mink_drv_connect(a, b, PATH(.psn = psn));
		mink_drv_connect(b, a, PATH(.psn = 20));
		mink_drv_post(a, WR(RDMA_WRITE));
		mink_rig_wait(SEC);
		expect_eq(expect_report(A, COMPLETION, "did not take PSN 0x%x in 8 tries", psn)
				  .waited,
			  8 * ACK_TIMEOUT);
		expect_report(B, SETBACK, "PSN 0x%x, and the QP expected PSN 0x14, its rq_psn",
			      psn);
	}
}

UNIT_TEST(a_qp_is_stuck_only_while_it_gets_rnr_naks)
{
	struct mink_rig_pair p = RC();

	mink_drv_post(p.a, WR(SEND));
	for (int i = 0; i < 5; i++) {
		mink_rig_wait(33 * USEC);
		expect_report(A, STUCK, "keeps answering with an RNR NAK");
	}
	expect(expect_report(B, SETBACK, "no receive is posted").count > 5);
	mink_drv_receive_list(&p.b->rq, NULL, 0);
	mink_rig_wait(MSEC);
	expect_reports(A, STUCK, 0);
}

UNIT_TEST(an_overrun_and_the_qp_that_it_fails)
{
	struct mink_drv_ring *cq = mink_drv_create(mink_drv_prepare_cq(&A->drv, 1, 6));
	struct mink_drv_qp *qp = mink_drv_create_qp(QP(A, RC, .send_cq = cq));

	mink_drv_connect(qp, qp, PATH());
	for (int i = 0; i < 3; i++)
		mink_drv_post(qp, WR(NOP));
	expect_report(A, EVENT, "IBV_EVENT_CQ_ERR: all of its 2 entries were unpolled");
	expect_report(A, EVENT, "IBV_EVENT_QP_FATAL: its CQ 0x%x has overrun", cq->number);
}

UNIT_TEST(a_refused_command)
{
	struct mink_rig_pair p = RC();

	mink_drv_prepare_transition(p.a, MINK_OP_INIT2RTR_QP, p.b, PATH());
	mink_drv_try(&A->drv);
	expect_eq(expect_report(A, COMMAND, "INIT2RTR_QP").object, p.a->number);
	expect_report(A, COMMAND, "transition from the wrong QP state");
}

UNIT_TEST(the_log_keeps_the_first_and_the_latest_of_each_kind)
{
	mink_drv_post(RC().a, WR(SEND, .local = { with_key(mink_rig_blank(A, 8), BAD_KEY) }));
	for (uint32_t id = 1; id <= 1000; id++) {
		mink_drv_on(&A->drv, MINK_OP_DESTROY_TIS, id);
		mink_rig_wait(USEC);
	}
	expect_reports(A, COMMAND, 32);
	expect_report(A, COMMAND, "for 0x10 ");
	expect_report(A, COMMAND, "for 0x%x ", 1000 - 15);
	mink_rig_migrate(A);
	expect_reports(A, COMPLETION, 1);
	mink_clear_reports(A->card);
	expect_eq(all_reports(A), 0);
}

UNIT_TEST(what_a_silent_peer_did_with_the_packets)
{
	static const char *const causes[] = {
		"there is no such QP",
		"that QP is still in INIT",
		"that QP's peer has another GID, 2001:db8::1",
		"this port has no GID 192.0.2.77",
		"the port is down",
	};

	for_each_row(cause, causes) {
		struct mink_drv_qp *a = mink_drv_create_qp(QP(A, RC));
		struct mink_drv_qp *b = mink_drv_create_qp(QP(B, RC));
		size_t row = cause - causes;
		struct mink_report report;

		for (uint16_t opcode = MINK_OP_RST2INIT_QP; opcode <= MINK_OP_RTR2RTS_QP;
		     opcode++) {
			uint8_t *in = mink_drv_prepare_transition(a, opcode, b, PATH());

			if (row == 3)
				((uint8_t *)mink_at(in, QP_PATH(RGID)))[15] = 77;
			mink_drv_run(&A->drv);
		}
		if (row == 0) {
			mink_drv_on(&B->drv, MINK_OP_DESTROY_QP, b->number);
		} else if (row == 1) {
			mink_drv_prepare_transition(b, MINK_OP_RST2INIT_QP, a, PATH());
			mink_drv_run(&B->drv);
		} else {
			mink_drv_connect(b, a,
					 PATH(.gid = row == 2 ? MINK_DRV_IPV6 : MINK_DRV_IPV4));
		}
		mink_set_carrier(B->card, row != 4);

		mink_drv_post(a, WR(RDMA_WRITE));
		mink_rig_wait(SEC);
		report = expect_report(B, DROP, "for QP 0x%x from 192.0.2.1 was dropped: %s",
				       b->number, *cause);
		expect(report.count == 8 && report.qpn == b->number);
		expect_bytes(report.peer, A->config.mac, sizeof(report.peer));
	}
}

UNIT_TEST(a_fault_rule_is_a_setback_only_for_a_qp_that_retries)
{
	struct mink_rig_pair rc = RC(), uc = UC();

	mink_rig_inject(A, "drop");
	mink_drv_post(rc.a, WR(RDMA_WRITE));
	mink_drv_post(uc.a, WR(RDMA_WRITE));
	expect_eq(expect_report(A, SETBACK, "lost to a fault rule").qpn, rc.a->number);
	expect_eq(expect_report(A, DROP, "lost to a fault rule").peer_qpn, uc.b->number);
}

UNIT_TEST(datagrams)
{
	struct mink_rig_pair p = UD();
	struct mink_drv_wr wr = WR(SEND, .local = { mink_rig_filled(A, 100) },
				   .av = mink_drv_av(p.b, MINK_DRV_IPV4));

	mink_drv_post(p.a, wr);
	expect_report(B, DROP, "from QP 0x%x at 192.0.2.1 was dropped: that UD QP has no receive",
		      p.a->number);
	mink_drv_receive(&p.b->rq, mink_rig_blank(B, 100));
	wr.av.qkey = __cpu_to_be32(5);
	mink_drv_post(p.a, wr);
	expect_report(B, DROP, "it has the Q_Key 0x5, and that QP has 0x%x", MINK_DRV_QKEY);
	wr.av.qkey = __cpu_to_be32(MINK_DRV_QKEY);
	mink_drv_post(p.a, wr);
	expect_report(B, COMPLETION, "the receive has room for 100 bytes, and 140 have come");
}

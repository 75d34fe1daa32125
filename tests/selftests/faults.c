// SPDX-License-Identifier: GPL-2.0-or-later
/* What an application sees of each fault that leaves the device in service. */
#include "lib/selftest.h"

FIXTURE(fault){};

FIXTURE_SETUP(fault)
{
}

FIXTURE_TEARDOWN_PARENT(fault)
{
	INJECT("clear");
}

TEST_F(fault, failed_command)
{
	INJECT("fail-command=ALLOC_PD,nth=2,status=LIMIT_EXCEEDED");
	mink_pd();
	EXPECT_EQ(NULL, ibv_alloc_pd(mink_context()));
	EXPECT_EQ(ENOMEM, errno);
	EXPECT_NE(NULL, ibv_alloc_pd(mink_context()));
}

TEST_F(fault, stalled_command)
{
	uint64_t start;

	mink_context();
	INJECT("stall-command=ALLOC_PD,for=500ms");
	start = mink_now_ns();
	mink_pd();
	EXPECT_GE(mink_now_ns() - start, 490000000);
}

TEST_F(fault, failed_wqe)
{
	static const struct {
		const char *name;
		enum ibv_wc_status status;
	} rows[] = {
#define STATUS(name) { #name "_ERR", IBV_WC_##name##_ERR }
		STATUS(LOC_LEN),    STATUS(LOC_QP_OP), STATUS(LOC_PROT),   STATUS(WR_FLUSH),
		STATUS(MW_BIND),    STATUS(BAD_RESP),  STATUS(LOC_ACCESS), STATUS(REM_INV_REQ),
		STATUS(REM_ACCESS), STATUS(REM_OP),    STATUS(RETRY_EXC),  STATUS(RNR_RETRY_EXC),
		STATUS(REM_ABORT),
	};
	PAIR(p);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		INJECT("fail-wqe=%s,qp=%u,nth=2", rows[i].name, p->req.qp->qp_num);
		for (int id = 0; id < 3; id++)
			mink_send(&p->req, IBV_WR_RDMA_WRITE, id, 100 * id, 50);
		mink_expect_ok(p->req.send_cq, 0);
		mink_expect(p->req.send_cq, 1, rows[i].status);
		mink_expect(p->req.send_cq, 2, IBV_WC_WR_FLUSH_ERR);
		mink_note_copy(&p->resp, 0, 0, 50);
		mink_check_memory(p);
		mink_pair_connect(p);
	}
}

TEST_F(fault, overrun)
{
	PAIR(spared);
	PAIR(p);

	INJECT("overrun-cq,qp=%u", p->req.qp->qp_num);
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 0);
	mink_await_event(IBV_EVENT_CQ_ERR, p->req.send_cq);
	mink_exercise(spared);
}

TEST_F(fault, flap)
{
	PAIR(p);

	INJECT("flap,for=3600s");
	mink_await_event(IBV_EVENT_PORT_ERR, NULL);
	INJECT("clear");
	mink_await_event(IBV_EVENT_PORT_ACTIVE, NULL);
	mink_exercise(p);
}

TEST_F(fault, lost_packet_is_sent_again)
{
	PAIR(p, .mtu = IBV_MTU_1024);
	uint64_t before = mink_counter("hw_counters/packet_seq_err");

	INJECT("drop,packet=WRITE_MIDDLE,qp=%u,nth=3", p->req.qp->qp_num);
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 8 * KIB);
	mink_expect_ok(p->req.send_cq, 0);
	mink_note_copy(&p->resp, 0, 0, 8 * KIB);
	mink_check_memory(p);
	EXPECT_EQ(before + 1, mink_counter("hw_counters/packet_seq_err"));
}

/*
 * Checks only a lower bound on the time to give up, since load on the host can lengthen it. The
 * model's unit tests check the exact time.
 */
TEST_F(fault, dead_link)
{
	PAIR(p, .timeout = 14, .retry_count = 3);
	uint64_t start;

	INJECT("drop");
	start = mink_now_ns();
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 8);
	mink_expect(p->req.send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	EXPECT_GE(mink_now_ns() - start, 4 * (4000ULL << 14));
}

TEST_HARNESS_MAIN

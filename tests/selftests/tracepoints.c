// SPDX-License-Identifier: GPL-2.0-or-later
/* The tracepoints of the system mink_ib fire, in order and with the right fields. */
#include <fnmatch.h>

#include "lib/selftest.h"

#define TRACING "/sys/kernel/tracing"
#define INSTANCE TRACING "/instances/mink_test"

FIXTURE(trace)
{
	FILE *file;
};

FIXTURE_SETUP(trace)
{
	SKIP_UNLESS_MINK("has these tracepoints");
	mink_shell("mountpoint -q " TRACING " || mount -t tracefs tracefs " TRACING);
	mink_shell("mkdir -p " INSTANCE " && echo > " INSTANCE "/trace");
	mink_shell("echo 1 > " INSTANCE "/events/mink_ib/enable");
}

FIXTURE_TEARDOWN(trace)
{
	if (self->file)
		fclose(self->file);
	mink_shell("echo 0 > " INSTANCE "/events/mink_ib/enable");
}

/* Reads on until an event whose fields match the shell pattern that `format` makes. */
static void __attribute__((format(printf, 3, 4))) expect(FIXTURE_DATA(trace) * self,
							 const char *event, const char *format, ...)
{
	char fields[256], pattern[512], line[512];
	va_list args;

	va_start(args, format);
	vsnprintf(fields, sizeof(fields), format, args);
	va_end(args);
	snprintf(pattern, sizeof(pattern), "*: mink_ib_%s: dev=%s %s\n", event,
		 mink_env("MINK_DEV"), fields);

	if (!self->file)
		self->file = MUST_GET(fopen(INSTANCE "/trace", "r"));
	while (fgets(line, sizeof(line), self->file))
		if (!fnmatch(pattern, line, 0))
			return;
	mink_shell("head -n 60 " INSTANCE "/trace | sed 's/^/# /'");
	mink_fail("the rest of the trace has nothing like %s", pattern);
}

TEST_F(trace, qp_states_and_events)
{
	struct mink_pair *p = mink_pair_open(MINK_CONF());
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 8);
	uint32_t qpn = p->resp.qp->qp_num;

	wr.rkey ^= 0x55;
	mink_perform(&p->req, &wr, IBV_WC_REM_ACCESS_ERR);
	mink_expect_event(IBV_EVENT_QP_ACCESS_ERR, p->resp.qp);
	mink_expect_state(&p->resp, IBV_QPS_ERR);
	mink_pair_close(&p);

	expect(self, "qp_state", "qpn=%#x old_state=RESET new_state=INIT by_device=0", qpn);
	expect(self, "qp_state", "qpn=%#x old_state=INIT new_state=RTR by_device=0", qpn);
	expect(self, "qp_state", "qpn=%#x old_state=RTR new_state=RTS by_device=0", qpn);
	expect(self, "async_event", "event=QP_ACCESS_ERR number=%#x", qpn);
	expect(self, "qp_state", "qpn=%#x old_state=RTS new_state=ERR by_device=1", qpn);
	expect(self, "qp_state", "qpn=%#x old_state=ERR new_state=RESET by_device=0", qpn);
}

TEST_F(trace, srq_and_cq_events)
{
	struct ibv_srq_attr limit = { .srq_limit = 4 };
	struct ibv_srq *srq = mink_create_srq(8);
	struct ibv_cq *cq = mink_create_cq(1);
	PAIR(p, .srq = srq, .recv_cq = cq);

	MUST(ibv_modify_srq(srq, &limit, IBV_SRQ_LIMIT));
	mink_deliver(p, 0, 1);
	mink_expect_event(IBV_EVENT_SRQ_LIMIT_REACHED, srq);
	for (int id = 1; id < 4; id++) {
		mink_recv(&p->resp, id, 0, 0);
		mink_send(&p->req, IBV_WR_SEND, id, 0, 0);
	}
	mink_await_event(IBV_EVENT_CQ_ERR, cq);

	expect(self, "async_event", "event=SRQ_LIMIT_REACHED number=*");
	expect(self, "async_event", "event=CQ_ERR number=*");
}

TEST_F(trace, keys)
{
	const size_t size = 256 * MIB + 8 * KIB;
	void *memory = mink_map_repeated(size, MIB, 0);
	struct ibv_mr *mr = MUST_GET(ibv_reg_mr_iova2(mink_pd(), memory, size, 4 * KIB, 1));
	uint32_t key = mr->lkey;

	MUST(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_REMOTE_READ));
	MUST(ibv_dereg_mr(mr));

	expect(self, "mkey_create",
	       "key=%#x pdn=* mode=MTT access=0x1 iova=0x1000 length=%zu page_shift=12", key, size);
	expect(self, "mkey_load", "key=%#x first_page=0 pages=4096", key);
	expect(self, "mkey_load", "key=%#x first_page=65536 pages=2", key);
	expect(self, "mkey_change", "key=%#x pdn=* access=0x4", key);
	expect(self, "mkey_destroy", "key=%#x", key);
}

TEST_F(trace, relaxed_ordering)
{
	struct ibv_mr *mr =
		MUST_GET(ibv_reg_mr(mink_pd(), mink_map(KIB), KIB, IBV_ACCESS_RELAXED_ORDERING));
	uint32_t relaxed_key = mr->lkey;

	MUST(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_REMOTE_READ));

	expect(self, "mkey_create", "key=%#x pdn=* relaxed=1 *", relaxed_key);
	expect(self, "mkey_create", "key=%#x pdn=* relaxed=0 *", mr->lkey);
	expect(self, "mkey_destroy", "key=%#x", relaxed_key);
}

TEST_F(trace, kernel_posts_and_completions)
{
	const struct mink_test_request request = {
		.fast_reg = { .page_size = 4 * KIB, .iova = 0x1000, .by_send = true },
	};

	ASSERT_EQ(0, mink_run_in_kernel(MINK_TEST_FAST_REG, request));

	expect(self, "post_send", "qpn=* opcode=REG_MR num_sge=0 wqe_index=0 wqe_flags=0x68");
	expect(self, "completion", "cqn=* opcode=REG_MR status=SUCCESS *");
	expect(self, "post_send", "qpn=* opcode=RDMA_WRITE num_sge=1 wqe_index=0 wqe_flags=0x8");
	expect(self, "post_recv", "number=* num_sge=0 wqe_index=0");
	expect(self, "completion", "cqn=* opcode=RECV status=SUCCESS vendor_err=* byte_len=0");
	expect(self, "completion", "cqn=* opcode=RDMA_WRITE status=REM_ACCESS_ERR *");
}

TEST_F(trace, kernel_srq)
{
	const struct mink_test_request request = {
		.create = { .object = MINK_TEST_SRQ, .recv_wr = 4, .recv_sge = 1 },
	};

	ASSERT_EQ(0, mink_run_in_kernel(MINK_TEST_CREATE, request));
	expect(self, "post_srq_recv", "number=* wr_id=0x3 num_sge=0 wqe_index=0");
}

TEST_HARNESS_MAIN

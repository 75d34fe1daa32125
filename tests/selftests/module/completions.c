// SPDX-License-Identifier: GPL-2.0-or-later
/* What a kernel user finds in its completions, on a device that is strict and on one that is not. */
#include "loop.h"

#define POISON 0xdeadbeef

static int expect_field(struct mink_loop *loop, const char *name, u32 value, u32 expected)
{
	if (value != expected)
		return mink_loop_fail(loop, "%s is %#x instead of %#x", name, value, expected);
	return 0;
}

#define FIELD(member, expected) expect_field(loop, #member, (__force u32)wc.member, expected)

static int check_successes(struct mink_loop *loop, bool strict)
{
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };
	struct ib_recv_wr recv = {};
	struct ib_wc wc;
	int err;

	err = ib_post_recv(loop->resp, &recv, NULL);
	err = err ?: ib_post_send(loop->req, &send, NULL);
	err = err ?: mink_loop_expect(loop, loop->send_cq, 0, IB_WC_SUCCESS, &wc);
	err = err ?: FIELD(opcode, IB_WC_SEND);
	if (!err && strict)
		err = FIELD(byte_len, POISON);
	err = err ?: mink_loop_expect(loop, loop->recv_cq, 0, IB_WC_SUCCESS, &wc);
	err = err ?: FIELD(opcode, IB_WC_RECV) ?: FIELD(byte_len, 0);
	if (err || !strict)
		return err;
	return FIELD(ex.invalidate_rkey, POISON) ?: FIELD(src_qp, POISON) ?: FIELD(sl, 0xef);
}

/* A SEND that finds too short a receive fails at both ends. */
static int check_failures(struct mink_loop *loop, bool strict)
{
	static const u64 data;
	struct ib_sge sge = { (uintptr_t)&data, sizeof(data) };
	struct ib_send_wr send = {
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_INLINE,
		.sg_list = &sge,
		.num_sge = 1,
	};
	struct ib_recv_wr recv = {};
	struct ib_wc wc;
	int err;

	err = ib_post_recv(loop->resp, &recv, NULL);
	err = err ?: ib_post_send(loop->req, &send, NULL);
	err = err ?: mink_loop_expect(loop, loop->send_cq, 0, IB_WC_REM_INV_REQ_ERR, &wc);
	err = err ?: FIELD(vendor_err, 0x8a) ?: FIELD(qp->qp_num, loop->req->qp_num);
	if (!err && strict)
		err = FIELD(opcode, 0xff) ?: FIELD(wc_flags, POISON);
	err = err ?: mink_loop_expect(loop, loop->recv_cq, 0, IB_WC_LOC_LEN_ERR, &wc);
	if (err)
		return err;
	if (strict)
		return FIELD(opcode, 0x7f) ?: FIELD(byte_len, POISON);
	return wc.byte_len == POISON ? mink_loop_fail(loop, "a completion is poisoned") : 0;
}

int mink_test_completions(struct mink_loop *loop, const struct mink_test_request *request)
{
	int err = mink_loop_open(loop, request->gid_index, 1);

	err = err ?: check_successes(loop, request->poisoned);
	return err ?: check_failures(loop, request->poisoned);
}

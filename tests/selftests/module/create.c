// SPDX-License-Identifier: GPL-2.0-or-later
/* Creating and destroying kernel objects of unusual or impossible shapes. */
#include "loop.h"

static struct ib_srq *create_srq(struct mink_loop *loop, u32 max_wr, u32 max_sge)
{
	struct ib_srq_init_attr attr = { .attr = { .max_wr = max_wr, .max_sge = max_sge } };

	return ib_create_srq(loop->pd, &attr);
}

/* Each queue that exists gets a request, and a move to ERR must then flush it. */
static int flush_and_reset(struct mink_loop *loop, struct ib_qp *qp,
			   const struct mink_test_create *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct ib_send_wr send = { .wr_id = 1, .opcode = IB_WR_SEND };
	struct ib_recv_wr recv = { .wr_id = 2 };
	struct ib_wc wc;
	int err;

	err = ib_modify_qp(qp, &attr,
			   IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS);
	if (!err && test->recv_wr)
		err = ib_post_recv(qp, &recv, NULL);
	attr.qp_state = IB_QPS_ERR;
	err = err ?: ib_modify_qp(qp, &attr, IB_QP_STATE);
	if (!err && test->send_wr)
		err = mink_loop_perform(loop, qp, &send, IB_WC_WR_FLUSH_ERR);
	if (!err && test->recv_wr)
		err = mink_loop_expect(loop, loop->recv_cq, recv.wr_id, IB_WC_WR_FLUSH_ERR, &wc);
	attr.qp_state = IB_QPS_RESET;
	return err ?: ib_modify_qp(qp, &attr, IB_QP_STATE);
}

static int try_qp(struct mink_loop *loop, const struct mink_test_create *test)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.send_cq = test->no_send_cq ? NULL : loop->send_cq,
		.recv_cq = test->no_recv_cq ? NULL : loop->recv_cq,
		.cap.max_send_wr = test->send_wr,
		.cap.max_send_sge = test->send_sge,
		.cap.max_inline_data = test->inline_data,
		.cap.max_recv_wr = test->recv_wr,
		.cap.max_recv_sge = test->recv_sge,
	};
	struct ib_qp *qp;
	int err;

	if (test->with_srq) {
		attr.srq = create_srq(loop, 1, 1);
		if (IS_ERR(attr.srq))
			return PTR_ERR(attr.srq);
	}
	qp = ib_create_qp(loop->pd, &attr);
	err = PTR_ERR_OR_ZERO(qp);
	if (!err) {
		err = flush_and_reset(loop, qp, test);
		ib_destroy_qp(qp);
	}
	if (attr.srq)
		ib_destroy_srq(attr.srq);
	return err;
}

static int try_srq(struct mink_loop *loop, const struct mink_test_create *test)
{
	struct ib_srq *srq = create_srq(loop, test->recv_wr, test->recv_sge);
	struct ib_recv_wr recv = { .wr_id = 3 };
	int err;

	if (IS_ERR(srq))
		return PTR_ERR(srq);
	err = ib_post_srq_recv(srq, &recv, NULL);
	ib_destroy_srq(srq);
	return err;
}

static int try_mr(struct mink_loop *loop, const struct mink_test_create *test)
{
	struct ib_mr *mr = ib_alloc_mr(loop->pd, IB_MR_TYPE_MEM_REG, test->pages);

	if (!IS_ERR(mr))
		ib_dereg_mr(mr);
	return PTR_ERR_OR_ZERO(mr);
}

int mink_test_create(struct mink_loop *loop, const struct mink_test_request *request)
{
	const struct mink_test_create *test = &request->create;
	int err = mink_loop_open(loop, request->gid_index, 1);

	if (err)
		return err;
	switch (test->object) {
	case MINK_TEST_QP:
		err = try_qp(loop, test);
		break;
	case MINK_TEST_SRQ:
		err = try_srq(loop, test);
		break;
	case MINK_TEST_MR:
		err = try_mr(loop, test);
		break;
	default:
		return -EINVAL;
	}
	if (err != -test->error)
		return mink_loop_fail(loop, "the verbs returned %d instead of %d", err,
				      -test->error);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Setting up tag matching, and posting its operations. */
#include "tags.h"

#define XRQ_WQ(field) (XRQC(WQ) + MINK_WQ_##field)

struct mink_drv_ring *mink_rig_prepare_xrq(struct mink_drv_ring *cq)
{
	struct mink_drv *drv = cq->drv;
	struct mink_drv_ring *xrq = mink_drv_ring(drv, 4, 6);
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_CREATE_XRQ, 0);

	mink_set(in, XRQC(TOPOLOGY), MINK_XRQ_TAG_MATCHING);
	mink_set(in, XRQC(LOG_TAGS), __builtin_ctz(MINK_RIG_TAGS));
	mink_set(in, XRQC(CQN), cq->number);
	mink_set(in, XRQ_WQ(PD), drv->pd);
	mink_set(in, XRQ_WQ(DBR_ADDR), xrq->dbr);
	mink_set(in, XRQ_WQ(LOG_SIZE), xrq->log_size);
	mink_set(in, XRQ_WQ(LOG_STRIDE), xrq->log_stride);
	mink_drv_list_pages(xrq, XRQ_WQ(PAS));
	return xrq;
}

struct mink_rig_tags mink_rig_tags(struct mink_drv_path path)
{
	struct mink_config config = MINK_RIG_CONFIG;
	struct mink_rig_tags t = {};
	struct mink_drv_qp *b;

	mink_rig_restart();
	config.tag_matching = true;
	mink_rig_plug(B, config);
	mink_drv_start(&B->drv);

	t.cq = mink_drv_create(mink_drv_prepare_cq(&B->drv, 8, 6));
	t.xrq = mink_drv_create(mink_rig_prepare_xrq(t.cq));
	t.commands = mink_drv_create_qp(QP(B, RC, .srq = t.xrq));
	mink_drv_connect(t.commands, t.commands, path);
	b = mink_drv_prepare_qp(QP(B, RC, .srq = t.xrq));
	mink_set(B->drv.in, QPC(NO_SQ), 1);
	mink_set(B->drv.in, QPC(OFFLOAD_TYPE), MINK_QP_OFFLOAD_RNDV);
	mink_drv_finish_qp(b);
	t.pair = mink_rig_join(mink_drv_create_qp(QP(A, RC)), b, path);
	return t;
}

void mink_rig_tag_op(struct mink_rig_tags *t, struct mink_wqe_tm op,
		     const struct mink_drv_span *buffer)
{
	struct mink_drv_wqe wqe;

	op.flags = MINK_TM_SIGNALED | MINK_TM_SW_PHASE;
	op.sw_phase = __cpu_to_be16(t->unexpected);
	mink_drv_begin_wqe(&wqe, MINK_WQE_OP_TAG_MATCHING, 0, 0);
	mink_drv_append(&wqe, &op, sizeof(op));
	if (buffer)
		mink_drv_append_span(&wqe, *buffer);
	mink_drv_queue_wqe(&t->commands->sq, &wqe);
	mink_drv_ring_sq(&t->commands->sq);
}

uint16_t mink_rig_add_tag(struct mink_rig_tags *t, uint64_t tag, uint64_t mask,
			  struct mink_drv_span buffer)
{
	uint16_t index = t->next_index;

	t->next_index = (index + 1) % MINK_RIG_TAGS;
	mink_rig_tag_op(
		t,
		(struct mink_wqe_tm){ MINK_TM_APPEND << 4, .index = __cpu_to_be16(t->next_index),
				      .tag = __cpu_to_be64(tag), .mask = __cpu_to_be64(mask) },
		&buffer);
	return index;
}

void mink_rig_send_tagged(struct mink_rig_tags *t, uint8_t opcode, uint64_t tag,
			  struct mink_drv_span rest)
{
	struct mink_tmh tmh = { opcode, .tag = __cpu_to_be64(tag) };
	struct mink_drv_span header = mink_rig_blank(A, sizeof(tmh));

	memcpy(bytes(A, header), &tmh, sizeof(tmh));
	mink_drv_post(t->pair.a, WR(SEND, .local = { header, rest }, .unsignaled = true));
}

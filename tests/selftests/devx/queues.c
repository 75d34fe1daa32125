// SPDX-License-Identifier: GPL-2.0-or-later
/* Connecting an owner's QP, posting to it and polling its CQ. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/check.h"
#include "../lib/memory.h"
#include "../lib/state.h"
#include "owner.h"

/* Linux finds the MAC address when it makes an address handle. */
static void describe_path(struct command *c, struct ibv_ah_attr *path)
{
	struct mlx5dv_ah vector;
	struct mlx5dv_obj object = { .ah = { MUST_GET(ibv_create_ah(mink_pd(), path)), &vector } };

	MUST(mlx5dv_init_obj(&object, MLX5DV_OBJ_AH));
	memcpy(mink_at(c->in, PATH(RGID)), &path->grh.dgid, sizeof(path->grh.dgid));
	memcpy(mink_at(c->in, PATH(RMAC_HIGH)) + 2, vector.av->rmac, sizeof(vector.av->rmac));
	SET(c, { PATH(SRC_ADDR_INDEX), path->grh.sgid_index }, { PATH(HOP_LIMIT), 64 },
	    { PATH(UDP_SPORT), 0xc123 });
	MUST(ibv_destroy_ah(object.ah.in));
}

bool mink_devx_try_connect(struct owner *o, struct ibv_ah_attr path, uint32_t peer,
			   const struct setting *changes)
{
	for (int opcode = MINK_OP_RST2INIT_QP; opcode <= MINK_OP_RTR2RTS_QP; opcode++) {
		uint8_t out[MINK_OUT_BYTES] = {};
		struct command c;

		mink_devx_start(&c, opcode, MINK_OFFSET(MINK_QP_CMD_PAS));
		SET(&c, { MINK_IN_OBJECT, mink_devx_need(o, QP) }, { PATH(PORT), MINK_PORT });
		if (opcode == MINK_OP_RST2INIT_QP) {
			SET(&c, { QPC(PM_STATE), MINK_QP_PM_MIGRATED }, { QPC(RRE), 1 },
			    { QPC(RWE), 1 });
		} else if (opcode == MINK_OP_INIT2RTR_QP) {
			describe_path(&c, &path);
			SET(&c, { QPC(MTU), IBV_MTU_1024 }, { QPC(LOG_MSG_MAX), 30 },
			    { QPC(REMOTE_QPN), peer }, { QPC(NEXT_RCV_PSN), PSN },
			    { QPC(LOG_RRA_MAX), 2 }, { QPC(MIN_RNR_NAK), 12 }, { QPC(RRE), 1 },
			    { QPC(RWE), 1 }, { QPC(RAE), 1 },
			    { QPC(ATOMIC_MODE), MINK_QP_ATOMIC_MODE_IB },
			    { MINK_QP_CMD_OPTIONAL,
			      MINK_QP_OPTPAR_RRE | MINK_QP_OPTPAR_RWE | MINK_QP_OPTPAR_RAE });
		} else {
			SET(&c, { QPC(NEXT_SEND_PSN), PSN }, { QPC(LOG_SRA_MAX), 2 },
			    { QPC(RETRY_COUNT), 7 }, { QPC(RNR_RETRY), MINK_RNR_FOREVER },
			    { PATH(ACK_TIMEOUT), mink_ack_timeout });
		}
		if (changes)
			mink_devx_apply(&c, changes);
		if (mink_devx_refused(&c, out,
				      mlx5dv_devx_obj_modify(o->objects[QP], c.in, c.size, out,
							     sizeof(out))))
			return false;
	}
	return true;
}

void mink_devx_post_receive(struct owner *o, struct ibv_sge sge)
{
	struct mink_wqe_data *ring = (void *)(o->rings + RING(QP));
	struct mink_wq_dbr *record = (void *)(o->records + RECORD(QP));

	ring[o->received++ % (1 << LOG_RECEIVES)] =
		(struct mink_wqe_data){ htobe32(sge.length), htobe32(sge.lkey), htobe64(sge.addr) };
	__sync_synchronize();
	record->recv = htobe32(o->received);
}

void mink_devx_post_wqe(struct owner *o, struct mink_wqe_ctrl *ctrl, size_t size, uint8_t opcode)
{
	volatile uint64_t *doorbell = o->uar->reg_addr + o->sent % 2 * 0x100;
	struct mink_wq_dbr *record = (void *)(o->records + RECORD(QP));
	uint64_t words[4 * MINK_WQE_BLOCK / 8] = {};
	size_t blocks = (size + MINK_WQE_BLOCK - 1) / MINK_WQE_BLOCK;

	ctrl->index_opcode = htobe32((o->sent & 0xffff) << 8 | opcode);
	ctrl->qpn_units = htobe32(mink_devx_need(o, QP) << 8 | size / MINK_WQE_UNIT);
	ctrl->flags |= MINK_WQE_SIGNALED;
	memcpy(words, ctrl, size);
	for (size_t i = 0; i < blocks; i++)
		memcpy(o->rings + RING(QP) + PAGE + o->sent++ * MINK_WQE_BLOCK % PAGE,
		       words + 8 * i, MINK_WQE_BLOCK);
	__sync_synchronize();
	record->send = htobe32(o->sent & 0xffff);
	__sync_synchronize();
	for (size_t i = 0; i < (o->blueflame ? 8 * blocks : 1); i++)
		doorbell[i] = words[i];
}

void mink_devx_post(struct owner *o, const struct mink_wr *wr)
{
	static const uint8_t opcodes[] = {
		[IBV_WR_SEND] = MINK_WQE_OP_SEND,
		[IBV_WR_RDMA_WRITE] = MINK_WQE_OP_RDMA_WRITE,
		[IBV_WR_RDMA_READ] = MINK_WQE_OP_RDMA_READ,
		[IBV_WR_ATOMIC_FETCH_AND_ADD] = MINK_WQE_OP_ATOMIC_FA,
	};
	union {
		struct mink_wqe_ctrl ctrl;
		struct mink_wqe_raddr remote;
		struct mink_wqe_atomic atomic;
		struct mink_wqe_data data;
	} units[8] = {}, *next = units + 1;

	if (wr->opcode != IBV_WR_SEND)
		next++->remote =
			(struct mink_wqe_raddr){ htobe64(wr->remote_addr), htobe32(wr->rkey) };
	if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		next++->atomic.swap_add = htobe64(wr->operand);
	for (const struct ibv_sge *sge = wr->sge; sge < wr->sge + wr->num_sge; sge++)
		next++->data = (struct mink_wqe_data){ htobe32(sge->length), htobe32(sge->lkey),
						       htobe64(sge->addr) };
	mink_devx_post_wqe(o, &units->ctrl, (next - units) * sizeof(*units), opcodes[wr->opcode]);
}

struct mink_cqe mink_devx_take_cqe(struct owner *o)
{
	volatile struct mink_cqe *slot = (void *)(o->rings + RING(CQ) + o->polled * 64 % PAGE);
	struct mink_cq_dbr *record = (void *)(o->records + RECORD(CQ));
	struct mink_cqe cqe;

	WAIT_UNTIL(mink_cqe_is_ready(slot->op_own, o->polled, LOG_BLOCKS));
	__sync_synchronize();
	cqe = *slot;
	record->consumer = htobe32(++o->polled);
	if ((be32toh(cqe.opcode_qpn) & 0xffffff) != mink_devx_need(o, QP))
		mink_fail("a completion is for another QP");
	return cqe;
}

struct mink_cqe mink_devx_expect_cqe(struct owner *o, enum mink_cqe_opcode opcode)
{
	struct mink_cqe cqe = mink_devx_take_cqe(o);

	if (cqe.op_own >> 4 != opcode)
		mink_fail("a CQE has opcode %d and syndrome %#x; expected opcode %d",
			  cqe.op_own >> 4, cqe.syndrome, opcode);
	return cqe;
}

bool mink_devx_try_loop(struct owner *o, const struct setting *changes)
{
	struct ibv_gid_entry gid = mink_gid(AF_INET);
	struct mink_end end = { .address.gid = gid.gid, .gid_index = gid.gid_index, .peer = &end };

	return mink_devx_try_connect(o, mink_path(&end), mink_devx_need(o, QP), changes);
}

struct mink_cqe mink_devx_copy_from(struct owner *o, uint32_t key, uint64_t address, bool remotely)
{
	struct ibv_sge from = { address, 64, key },
		       to = { (uintptr_t)o->data, 64, mink_devx_need(o, KEY) };

	mink_devx_post(o,
		       &(struct mink_wr){ .opcode = remotely ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
					  .remote_addr = (remotely ? from : to).addr,
					  .rkey = (remotely ? from : to).lkey,
					  .num_sge = 1,
					  .sge = { remotely ? to : from } });
	return mink_devx_take_cqe(o);
}

void mink_devx_expect_copy(struct owner *o, uint32_t key, uint64_t address, const void *source)
{
	struct mink_cqe cqe = mink_devx_copy_from(o, key, address, false);

	if (cqe.op_own >> 4 != MINK_CQE_REQ)
		mink_fail("a correct request failed with syndrome %#x", cqe.syndrome);
	mink_compare("the copy", o->data, source, 64);
}

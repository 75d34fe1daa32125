// SPDX-License-Identifier: GPL-2.0-or-later
/* Fetching and completing send WQEs, for QPs and Ethernet queues alike. */
#include "core/base/dma.h"
#include "core/base/trace.h"
#include "core/queue/queues.h"
#include "core/queue/wq.h"

bool mink_sq_update_head(struct mink_function *fn, struct mink_sq *sq)
{
	__be32 counter;
	u16 head, pending;

	if (!mink_dma_read(fn, sq->dbr + offsetof(struct mink_wq_dbr, send), &counter,
			   sizeof(counter)))
		return false;
	head = __be32_to_cpu(counter);
	pending = head - sq->tail;
	if (pending > mink_ring_size(sq->log_size) || pending < (u16)(sq->head - sq->tail)) {
		mink_guest_error(fn, "send counter outside the ring", sq->binding.number);
		return false;
	}
	sq->head = head;
	return true;
}

static bool read_block(struct mink_function *fn, const struct mink_sq *sq, u16 index, u8 *block)
{
	u64 offset = sq->offset + mink_ring_slot(index, sq->log_size) * MINK_WQE_BLOCK;

	if (sq->own_ring)
		return memcpy(block, mink_sq_own_block(sq, index), MINK_WQE_BLOCK);
	return mink_buffer_read(fn, sq->buffer, offset, block, MINK_WQE_BLOCK);
}

/* Uses the block that came through BlueFlame if it is this WQE's first, and then forgets it. */
static bool take_blueflame(struct mink_function *fn, const struct mink_sq *sq, u16 index, u8 *block)
{
	struct mink_blueflame *bf = &fn->queues->blueflame;

	if (bf->filled != MINK_WQE_BLOCK || !sq->uar ||
	    bf->offset >> MINK_LOG_PAGE != sq->uar->id || mink_load16(bf->block + 1) != index ||
	    mink_load32(bf->block + 4) >> 8 != sq->binding.number)
		return false;
	memcpy(block, bf->block, MINK_WQE_BLOCK);
	bf->filled = 0;
	return true;
}

/* Returns what is wrong with the WQE, or NULL. */
static const char *fetch(struct mink_function *fn, const struct mink_sq *sq, u16 index,
			 struct mink_wqe *wqe)
{
	bool readable = take_blueflame(fn, sq, index, wqe->raw) ||
			read_block(fn, sq, index, wqe->raw);
	u32 index_opcode = __be32_to_cpu(wqe->ctrl.index_opcode);
	u32 qpn_units = __be32_to_cpu(wqe->ctrl.qpn_units);
	/* The size has six bits, but libmlx5 grants a WQE of 64 units, which carries into the next. */
	u32 bytes = (u8)qpn_units == MINK_MAX_SEND_WQE / MINK_WQE_UNIT ?
			    MINK_MAX_SEND_WQE :
			    (qpn_units & MINK_WQE_MAX_UNITS) * MINK_WQE_UNIT;
	u32 blocks = DIV_ROUND_UP(bytes, MINK_WQE_BLOCK);

	wqe->index = index;
	wqe->result = NULL;
	wqe->opcode = index_opcode;
	wqe->blocks = blocks ? mink_min(blocks, (u16)(sq->head - index)) : 1;
	if (wqe->blocks != blocks)
		return "WQE of no size, or past the send counter";
	if ((u16)(index_opcode >> 8) != index)
		return "WQE with the wrong index";
	if (qpn_units >> 8 != sq->binding.number)
		return "WQE with another queue's number";

	for (u32 i = 1; readable && i < blocks; i++)
		readable = read_block(fn, sq, index + i, wqe->raw + i * MINK_WQE_BLOCK);
	wqe->next = wqe->raw + sizeof(wqe->ctrl);
	wqe->end = wqe->raw + bytes;
	return readable ? NULL : "WQE outside memory";
}

u8 mink_sq_refuse(struct mink_function *fn, const struct mink_sq *sq, const struct mink_wqe *wqe,
		  u8 syndrome, const char *why)
{
	if (fn->runtime->peeking)
		return syndrome;
	mink_blame(fn, why, sq->binding.number);
	mink_trace(fn, bad_wqe, sq->binding.number, wqe->index, wqe->opcode, why);
	return syndrome;
}

u8 mink_sq_fetch(struct mink_function *fn, const struct mink_sq *sq, u16 index,
		 struct mink_wqe *wqe)
{
	const char *error = fetch(fn, sq, index, wqe);

	return error ? mink_sq_refuse(fn, sq, wqe, MINK_SYNDROME_LOCAL_QP_OP_ERR, error) : 0;
}

bool mink_sq_complete(struct mink_function *fn, struct mink_sq *sq, const struct mink_wqe *wqe,
		      u8 syndrome, u32 bytes)
{
	struct mink_cqe cqe;

	sq->tail += wqe->blocks;
	if (!syndrome && !(wqe->ctrl.flags & MINK_WQE_SIGNALED))
		return true;

	cqe = (struct mink_cqe){
		.srqn_uidx = __cpu_to_be32(fn->settings.cqe_version ? sq->binding.user_index : 0),
		.byte_count = __cpu_to_be32(bytes),
		.syndrome = syndrome,
		.opcode_qpn = __cpu_to_be32((u32)wqe->opcode << 24 | sq->binding.number),
		.wqe_counter = __cpu_to_be16(wqe->index),
		.op_own = (syndrome ? MINK_CQE_REQ_ERR : MINK_CQE_REQ) << 4,
	};
	return mink_cq_push(fn, &sq->binding, &cqe, wqe->result);
}

bool mink_sq_fail_one(struct mink_function *fn, struct mink_sq *sq, u8 syndrome)
{
	struct mink_wqe wqe;

	if (sq->tail == sq->head)
		return false;
	fetch(fn, sq, sq->tail, &wqe);
	mink_sq_complete(fn, sq, &wqe, syndrome, 0);
	return true;
}

void mink_sq_release(struct mink_function *fn, struct mink_sq *sq)
{
	if (sq->own_ring)
		mink_list_free(fn, sq->own_ring, MINK_OWN_RING_BYTES);
	mink_put(sq->uar);
	mink_put(sq->binding.cq);
}

bool mink_sq_is_sound(const struct mink_sq *sq)
{
	return sq->uar && !sq->own_ring && sq->binding.cq &&
	       mink_buffer_holds(sq->buffer, (u64)sq->offset + (MINK_WQE_BLOCK << sq->log_size));
}

static void mink_move_own_ring(struct mink_stream *s, void *structure)
{
	struct mink_sq *sq = structure;

	if (!mink_stream_int(s, !!sq->own_ring, 1))
		return;
	if (s->loading)
		sq->own_ring = mink_list_alloc(s->fn, MINK_OWN_RING_BYTES);
	if (mink_stream_allocated(s, sq->own_ring))
		mink_stream_bytes(s, sq->own_ring, MINK_OWN_RING_BYTES);
}

const struct mink_saved_field mink_sq_fields[] = {
	MINK_NOT_SAVED(mink_sq, buffer),
	MINK_SAVE_INT(mink_sq, offset),
	MINK_SAVE_INT(mink_sq, log_size, .max = MINK_LOG_MAX_WQ_SIZE),
	MINK_SAVE_INT(mink_sq, head),
	MINK_SAVE_INT(mink_sq, tail),
	MINK_SAVE_INT(mink_sq, dbr),
	MINK_SAVE_REF(mink_sq, uar, UAR, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_STRUCT(mink_sq, binding, mink_cq_binding),
	MINK_SAVE_CUSTOM(mink_sq, own_ring, mink_move_own_ring, .since = 3),
	MINK_POST_LOAD(NULL),
};

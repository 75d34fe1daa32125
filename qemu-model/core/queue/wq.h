/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Send and receive queues. */
#ifndef MINK_CORE_QUEUE_WQ_H
#define MINK_CORE_QUEUE_WQ_H

#include "core/base/limits.h"
#include "core/mem/sgl.h"
#include "core/queue/cq.h"
#include "firmware-iface/wq.h"

/* A send queue. The device keeps no copy of a WQE, and fetches it whenever it needs it. */
struct mink_sq {
	const struct mink_buffer *buffer;
	u8 *own_ring; /* instead of that and a UAR, if it is the device that posts */
	u32 offset; /* of the queue in the buffer */
	u8 log_size; /* of the number of 64-byte blocks */
	u16 head; /* the count of blocks that software has posted */
	u16 tail; /* the count of blocks that have completed */
	u64 dbr;
	struct mink_obj *uar;
	struct mink_cq_binding binding;
};

#define MINK_OWN_RING_BYTES (MINK_WQE_BLOCK << MINK_LOG_OWN_RING)

static inline u8 *mink_sq_own_block(const struct mink_sq *sq, u16 index)
{
	return sq->own_ring + mink_ring_slot(index, MINK_LOG_OWN_RING) * MINK_WQE_BLOCK;
}

struct mink_wqe {
	u16 index;
	u16 blocks; /* at least 1, and never past the head, even if the WQE is bad */
	u8 opcode;
	const u8 *next; /* the first segment not yet taken */
	const u8 *end;
	const u8 *result; /* the data of a READ or an atomic, if its CQE is to carry that */
	union {
		struct mink_wqe_ctrl ctrl;
		u8 raw[MINK_MAX_SEND_WQE];
	};
};

/* sq.c: the owner of a loaded queue sets `buffer`, and must then check it if it is to be used. */
extern const struct mink_saved_field mink_sq_fields[];
bool mink_sq_is_sound(const struct mink_sq *sq);
void mink_sq_release(struct mink_function *fn, struct mink_sq *sq);
/* Reads the doorbell record. Returns false if it claims more than the ring holds. */
bool mink_sq_update_head(struct mink_function *fn, struct mink_sq *sq);
/* Reports a WQE as a guest error, and returns `syndrome`. */
u8 mink_sq_refuse(struct mink_function *fn, const struct mink_sq *sq, const struct mink_wqe *wqe,
		  u8 syndrome, const char *why);
/* Reads the WQE at `index`, between the tail and the head. Returns 0 or a CQE syndrome. */
u8 mink_sq_fetch(struct mink_function *fn, const struct mink_sq *sq, u16 index,
		 struct mink_wqe *wqe);
/*
 * Retires the WQE at the tail, with a CQE if it is signaled or has failed. Returns false if the
 * CQ overruns.
 */
bool mink_sq_complete(struct mink_function *fn, struct mink_sq *sq, const struct mink_wqe *wqe,
		      u8 syndrome, u32 bytes);
/* Completes the WQE at the tail with an error. Returns false if the queue is empty. */
bool mink_sq_fail_one(struct mink_function *fn, struct mink_sq *sq, u8 syndrome);

/* Takes the next `bytes` of a WQE, or returns NULL if it is shorter. */
static inline const void *mink_wqe_take(struct mink_wqe *wqe, size_t bytes)
{
	if (bytes > (size_t)(wqe->end - wqe->next))
		return NULL;
	wqe->next += bytes;
	return wqe->next - bytes;
}

static inline struct mink_sgl mink_wqe_rest(const struct mink_wqe *wqe)
{
	return (struct mink_sgl){ wqe->next, wqe->end, false };
}

/* The queue that a UMR is on, and what it may change. */
struct mink_umr_queue {
	u32 number;
	const struct mink_access_ctx *access_ctx;
	bool any_pd; /* any key at all */
	bool bus_addresses; /* any key of its own PD, and not only the indirect ones */
};

static inline struct mink_mkey *mink_umr_key(const struct mink_function *fn,
					     const struct mink_wqe *wqe)
{
	return mink_find(fn, MINK_OBJ_MKEY, __be32_to_cpu(wqe->ctrl.imm) >> 8);
}

/* umr.c: returns 0 or a CQE syndrome. */
u8 mink_umr_execute(struct mink_function *fn, const struct mink_umr_queue *queue,
		    struct mink_wqe *wqe);
bool mink_umr_frees(const struct mink_wqe *wqe);

struct mink_rq {
	struct mink_buffer buffer;
	u8 log_size;
	u8 log_stride; /* of a WQE's size in bytes */
	bool linked; /* each WQE holds the index of the next */
	bool has_header; /* each WQE starts with a segment that is not data */
	u16 posted; /* as the doorbell record had it when it was last read */
	u16 taken;
	u16 next; /* in a linked queue, the index of the next WQE */
	u64 dbr;
	struct mink_access_ctx access_ctx;
};

struct mink_receive {
	u16 index;
	struct mink_sgl sgl;
	u8 raw[BIT(MINK_LOG_MAX_RECV_WQE)];
};

/* rq.c: the owner of a loaded queue must check it, if it is to be used. */
extern const struct mink_saved_field mink_rq_fields[];
bool mink_rq_is_sound(const struct mink_rq *rq);
/* Sets `rlky` as a command asks, which a user context may not. Returns a firmware status. */
int mink_wq_set_rlky(struct mink_function *fn, struct mink_cmd *cmd,
		     struct mink_access_ctx *access_ctx, bool rlky);
/* These two set up a queue from a wq context, which SQs, RQs and RMPs all have. */
int mink_wq_init_buffer(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
			u64 *dbr, const u8 *wq);
int mink_rq_init(struct mink_function *fn, struct mink_cmd *cmd, struct mink_rq *rq, const u8 *wq,
		 enum mink_wq_type last_type);
int mink_rq_check_shape(struct mink_cmd *cmd, const struct mink_rq *rq);
void mink_rq_release(struct mink_function *fn, struct mink_rq *rq);
void mink_rq_query(const struct mink_rq *rq, u8 *wq);
u16 mink_rq_available(struct mink_function *fn, struct mink_rq *rq);
/* Reads the next WQE. Returns false if none is posted. */
bool mink_rq_peek(struct mink_function *fn, struct mink_rq *rq, struct mink_receive *wqe);
void mink_rq_consume(struct mink_rq *rq, const struct mink_receive *wqe);
/* Does both. */
bool mink_rq_take(struct mink_function *fn, struct mink_rq *rq, struct mink_receive *wqe);
/* Reads a WQE that was taken earlier. */
void mink_rq_fetch(struct mink_function *fn, const struct mink_rq *rq, u16 index,
		   struct mink_receive *wqe);
/* Puts the queue's numbers and the WQE's index in `cqe`. */
void mink_rq_label(const struct mink_function *fn, const struct mink_cq_binding *binding,
		   u32 number, u32 srqn, u16 index, struct mink_cqe *cqe);
/* Does that, and writes the CQE. Returns false if the CQ overruns. */
bool mink_rq_complete(struct mink_function *fn, const struct mink_cq_binding *binding, u32 number,
		      u32 srqn, u16 index, struct mink_cqe *cqe);

static inline struct mink_cqe mink_receive_error(u8 syndrome)
{
	return (struct mink_cqe){ .op_own = MINK_CQE_RESP_ERR << 4, .syndrome = syndrome };
}

/* A shared receive queue: an RMP, an XRQ with a CQ of its own, or an XRC SRQ with a domain too. */
struct mink_srq {
	struct mink_obj obj;
	struct mink_rq rq;
	u16 limit; /* 0 while the limit event is not armed */
	struct mink_obj *xrcd;
	struct mink_cq_binding binding;
};

/* srq.c */
extern const struct mink_class mink_srq_class;
extern const struct mink_saved_field mink_srq_fields[];
void mink_release_srq(struct mink_function *fn, void *obj);
mink_handler mink_create_rmp, mink_modify_rmp, mink_query_rmp;
mink_handler mink_create_xrc_srq, mink_query_xrc_srq, mink_arm_srq;
bool mink_srq_take(struct mink_function *fn, struct mink_srq *srq, struct mink_receive *wqe);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Queues of Ethernet frames, and the interfaces between them and the port. */
#ifndef MINK_CORE_ETH_ETH_H
#define MINK_CORE_ETH_ETH_H

#include "core/queue/wq.h"
#include "core/wire/frame.h"

struct mink_tis {
	struct mink_obj obj;
	struct mink_obj *domain;
};

struct mink_rate {
	u32 kbps; /* 0 in an entry that is free */
	u16 uid;
};

struct mink_pacer {
	u16 index; /* in the table of rates, whose entry 0 stays free */
	u64 next; /* when the next frame may be sent */
	struct mink_timer timer;
};

struct mink_eth_sq {
	struct mink_obj obj;
	enum mink_wq_state state;
	bool flushes; /* in the error state, it completes its WQEs as flushed */
	bool registers; /* it takes UMRs */
	struct mink_tis *tis; /* NULL on a queue that is only for those and for NOPs */
	struct mink_access_ctx access_ctx;
	struct mink_buffer buffer;
	struct mink_sq sq;
	struct mink_task task;
	u32 segment; /* the next frame to send of the LSO or multi-packet WQE at the tail */
	struct mink_pacer pacer;
};

/* How a striding RQ cuts up each WQE's buffer. */
struct mink_strides {
	u8 log_count; /* 0 in any other RQ */
	u8 log_bytes;
	bool shifted; /* each frame starts two bytes into its first stride */
	u32 next; /* in the WQE at the head */
};

struct mink_eth_rq {
	struct mink_obj obj;
	enum mink_wq_state state;
	bool flushes;
	bool keeps_vlan;
	u8 counter_set;
	struct mink_rq rq;
	struct mink_strides strides;
	struct mink_cq_binding binding;
	struct mink_cqe_session session; /* which `task` ends */
	struct mink_task task;
};

struct mink_rqt {
	struct mink_obj obj;
	u32 max_size;
	u32 size;
	struct mink_eth_rq *rqs[BIT(MINK_LOG_MAX_RQT_SIZE)];
};

struct mink_tir {
	struct mink_obj obj;
	u8 ctx[MINK_TIRC_BYTES];
	struct mink_obj *domain;
	struct mink_eth_rq *rq; /* a TIR has either an RQ or an RQT */
	struct mink_rqt *rqt;
};

/* Checks the state change that MODIFY_SQ or MODIFY_RQ asks for. */
static inline int mink_wq_check_transition(struct mink_cmd *cmd, enum mink_wq_state now, u8 to)
{
	if (mink_get(cmd->in, MINK_WQ_CMD_STATE) != now)
		return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE_STATE, MINK_CAUSE_WQ_STATE);
	if (to == now || to == MINK_WQ_STATE_RST || to == MINK_WQ_STATE_ERR ||
	    (to == MINK_WQ_STATE_RDY && now == MINK_WQ_STATE_RST))
		return MINK_STATUS_OK;
	return mink_bad_param(cmd, MINK_CAUSE_WQ_TRANSITION);
}

/* eth_sq.c */
extern const struct mink_class mink_tis_class, mink_eth_sq_class;
mink_handler mink_create_tis, mink_modify_tis, mink_query_tis;
mink_handler mink_create_sq, mink_modify_sq, mink_query_sq;
void mink_eth_sq_doorbell(struct mink_function *fn, struct mink_eth_sq *sq);

/* eth_tx.c: builds the WQE's next frame in the port's buffer. Returns 0 or a CQE syndrome. */
u8 mink_eth_build(struct mink_function *fn, const struct mink_eth_sq *sq, struct mink_wqe *wqe,
		  bool *last);

/* pacing.c */
extern const struct mink_saved_field mink_rate_fields[], mink_pacer_fields[];
mink_handler mink_set_rate_limit;
int mink_pacer_set(struct mink_function *fn, struct mink_cmd *cmd, struct mink_pacer *pacer,
		   const u8 *sqc);
/* Returns true, with the timer started, if it is too early for the next frame. */
bool mink_pacer_waits(struct mink_function *fn, struct mink_pacer *pacer);
void mink_pacer_charge(struct mink_function *fn, struct mink_pacer *pacer, u32 bytes);

/* eth_rq.c */
extern const struct mink_class mink_eth_rq_class;
mink_handler mink_create_rq, mink_modify_rq, mink_query_rq;
/* Gives a frame to an RQ. The caller has put the RSS hash in `cqe`, if there is one. */
void mink_eth_receive(struct mink_function *fn, struct mink_eth_rq *rq,
		      const struct mink_frame *frame, u32 flow_tag, struct mink_cqe *cqe);

/* tir.c */
extern const struct mink_class mink_tir_class, mink_rqt_class;
mink_handler mink_create_tir, mink_modify_tir, mink_query_tir, mink_create_rqt, mink_modify_rqt;
/* Returns false if the TIR keeps the frame out, because its own transport domain sent it. */
bool mink_tir_receive(struct mink_function *fn, const struct mink_tir *tir,
		      const struct mink_frame *frame, u32 flow_tag);

#endif

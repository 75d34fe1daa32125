/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Completion queues. */
#ifndef MINK_CORE_QUEUE_CQ_H
#define MINK_CORE_QUEUE_CQ_H

#include "core/base/limits.h"
#include "core/fault/fault.h"
#include "core/mem/buffer.h"
#include "core/mem/posted.h"
#include "firmware-iface/cq.h"

enum mink_cq_wait {
	MINK_CQ_UNARMED,
	MINK_CQ_WAITS_FOR_SOLICITED,
	MINK_CQ_WAITS_FOR_ANY
};

struct mink_cq {
	struct mink_obj obj;
	struct mink_obj *uar;
	struct mink_eq *eq;
	struct mink_buffer buffer;
	u64 dbr;
	u8 ctx[MINK_CQC_BYTES];
	bool in_error;

	u32 producer;
	u32 consumer; /* as the doorbell record had it when it was last read */
	u32 solicited; /* the producer counter just after the last solicited entry */
	u32 notified; /* the producer counter at the last event */

	enum mink_cq_wait wait;
	u8 arm_sequence;
	u8 fired_sequence;
	u32 moderated; /* entries whose event is being held back by moderation */
	struct mink_timer timer;
};

/* The CQ that a work queue completes to, and the numbers by which its CQEs name the queue. */
struct mink_cq_binding {
	struct mink_cq *cq;
	u32 number;
	u32 user_index;
	struct mink_fault_qp fault_qp;
	struct mink_posted *posted; /* where CQEs wait while that is open, or NULL */
};

/* CQEs of consecutive receive WQEs that wait to be compressed. */
struct mink_cqe_session {
	u32 count;
	struct mink_cqe cqes[MINK_MAX_COMPRESSED_CQES];
};

extern const struct mink_class mink_cq_class;
extern const struct mink_saved_field mink_cq_binding_fields[];
mink_handler mink_create_cq, mink_modify_cq, mink_query_cq;

/*
 * Fills in the rest of `cqe`, whose op_own has the opcode and the solicited bit, and writes it
 * to the bound CQ. Returns false if that CQ has overrun, now or earlier. Unless `payload` is
 * NULL, the entry carries the bytes that it counts, which must fit.
 */
bool mink_cq_push(struct mink_function *fn, const struct mink_cq_binding *binding,
		  struct mink_cqe *cqe, const void *payload);
/* Returns false if `count` CQEs must be pushed one by one, because one of them may fail. */
bool mink_cq_takes_session(struct mink_function *fn, struct mink_cq *cq, u32 count);
/* `minis` is padded to whole arrays. Returns false as mink_cq_push() does. */
bool mink_cq_push_session(struct mink_function *fn, const struct mink_cq_binding *binding,
			  const struct mink_cqe *cqes, const struct mink_mini_cqe *minis,
			  u32 count);
/* Lands the data, and then the CQEs. Returns false if any of that fails. */
bool mink_cq_land(struct mink_function *fn, struct mink_posted *posted);
/* Returns how many bytes of payload an entry may carry, given a QP's cs_req or cs_res that is not 0. */
u32 mink_cq_payload_room(const struct mink_cq *cq, u8 mode);
void mink_cq_arm(struct mink_function *fn, struct mink_cq *cq, u32 arm_word);
/* Reads the doorbell record, and returns how many entries software has not consumed. */
u32 mink_cq_read_pending(struct mink_function *fn, struct mink_cq *cq);

/* compression.c. Adding and ending return false as mink_cq_push() does. */
extern const struct mink_saved_field mink_cqe_session_fields[];
bool mink_cq_compression_is_known(const struct mink_cq *cq);
/* Pushes the CQE at once unless the CQ compresses. The caller must end a session that has any. */
bool mink_cqe_session_add(struct mink_function *fn, struct mink_cqe_session *session,
			  const struct mink_cq_binding *binding, struct mink_cqe *cqe);
bool mink_cqe_session_end(struct mink_function *fn, struct mink_cqe_session *session,
			  const struct mink_cq_binding *binding);

/* cqe.c */
struct mink_phrase mink_describe_status(u8 syndrome);
/* Finishes the report of an Ethernet queue's error completion, which mink_because() has begun. */
void mink_explain_queue_error(struct mink_function *fn, u32 queue, const char *what, u16 index,
			      u8 syndrome);
/* Adds the time or, to an error, the vendor syndrome. */
void mink_cqe_finish(const struct mink_function *fn, struct mink_cqe *cqe);
void mink_cqe_trace(struct mink_function *fn, u32 cqn, u32 queue, const struct mink_cqe *cqe);
/* Spoils the fields of a QP's CQE that verbs leaves undefined. */
void mink_cqe_poison(struct mink_cqe *cqe);

static inline bool mink_cqe_is_error(const struct mink_cqe *cqe)
{
	return cqe->op_own >> 4 == MINK_CQE_REQ_ERR || cqe->op_own >> 4 == MINK_CQE_RESP_ERR;
}

#endif

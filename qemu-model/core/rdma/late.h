/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What strict mode does to QPs: their work starts late (late_start.c) and finishes late
 * (late_finish.c), by delays that the seed chooses (late.c). Meanwhile, mistake.c looks at the work
 * that waits. Outside strict mode, each hook costs one test of a flag.
 */
#ifndef MINK_CORE_RDMA_LATE_H
#define MINK_CORE_RDMA_LATE_H

#include "core/mem/mkey.h"

#define MINK_PAYLOAD_SAMPLES 8

struct mink_qp;
struct mink_packet;
struct mink_request;

enum mink_delay {
	/* Until a batch of WQEs starts, by the opcode of its first. */
	MINK_DELAY_START_SEND,
	MINK_DELAY_START_WRITE,
	MINK_DELAY_START_OTHER,
	/* At the requester. */
	MINK_DELAY_COMPLETION,
	MINK_DELAY_COMPLETION_AFTER_RECEIVE, /* every other one outlasts the receive at the peer */
	MINK_DELAY_COMPLETION_AFTER_REPLY, /* it waits for a receive to pass it in their CQ */
	MINK_DELAY_RESULT, /* the data of a READ or an atomic */
	/* At the responder. */
	MINK_DELAY_RECEIVE,
	MINK_DELAY_WRITE, /* its ACK waits too, so a completed WRITE is in memory */
	MINK_DELAY_RESPONSE, /* a READ takes its data late, and later requests pass it */
	MINK_DELAYS,
};

/* The delay that one side of a QP is in, if its timer runs. */
struct mink_hold {
	struct mink_qp *qp;
	struct mink_posted posted;
	struct mink_timer timer;
	enum mink_delay kind;
	u64 rest; /* what is left of the delay after the ends of the data have landed */
};

enum mink_start_stage {
	MINK_START_FREE,
	MINK_START_IN_ROUND,
	MINK_START_OVERTAKEN,
};

struct mink_payload_sample {
	u16 index;
	u32 crc;
};

struct mink_late_qp {
	u64 created; /* how many commands had run before */
	u32 delays[MINK_DELAYS]; /* how many of each kind it has been offered */
	bool listed;
	LIST_ENTRY(mink_qp) link;

	enum mink_start_stage stage;
	u16 batch; /* the index of the first WQE that waits to start */
	u64 joined; /* its place among the QPs that have joined a round */
	struct mink_timer timer; /* ends the wait of a QP that is being overtaken */
	struct mink_payload_sample samples[MINK_PAYLOAD_SAMPLES];
	u8 sample_count;

	struct mink_hold results, arrivals;

	/* A key that it still needed has gone, perhaps only because its process is ending. */
	bool suspected;
	u32 lost_key;
	u16 lost_index;
	u8 lost_opcode;
	u32 lost_length;
	u32 consumer; /* of its send CQ, at that time */
};

struct mink_late {
	struct mink_function *fn;
	/* Every QP that has work, a delay or a suspicion, and some that no longer do. */
	LIST_HEAD(, mink_qp) qps;

	/* A round gathers the QPs that ring at about the same time. */
	struct mink_timer round_end;
	u64 round_start;
	u64 round_delay; /* the longest that any of them has drawn */
	u64 joined;

	struct mink_timer verdict;
	u64 commands; /* how many had run when that timer was started */
};

/* late.c */
extern const struct mink_saved_field mink_late_fields[], mink_late_qp_fields[];
void mink_late_init(struct mink_late *late, struct mink_function *fn);
/* Makes the next delays of every QP its first. */
void mink_late_restart(struct mink_function *fn);
void mink_late_init_qp(struct mink_qp *qp);
/* Lands all that the QP has posted, and forgets its delays. This comes before a reset. */
void mink_late_stop_qp(struct mink_qp *qp);
void mink_late_release_qp(struct mink_qp *qp);
void mink_late_list(struct mink_qp *qp);
/* Returns the listed QP after `qp`, or the first for NULL. It unlists the idle ones on its way. */
struct mink_qp *mink_late_next(struct mink_late *late, struct mink_qp *qp);
/* Draws the QP's next delay of a kind, in nanoseconds. The caller pays for what it uses. */
u64 mink_late_draw(struct mink_qp *qp, enum mink_delay kind);

#define mink_late_for_each(fn, qp) \
	for ((qp) = NULL; ((qp) = mink_late_next(&(fn)->rdma->late, qp));)

/* late_start.c: takes the WQEs from `first` on, which a doorbell has just announced. */
void mink_late_doorbell(struct mink_qp *qp, u16 first);
void mink_late_end_round(struct mink_timer *timer);
void mink_late_end_overtaking(struct mink_timer *timer);

/* late_finish.c: these three come before the writes that they may delay. */
void mink_late_completion(struct mink_qp *qp);
void mink_late_result(struct mink_qp *qp);
void mink_late_arrival(struct mink_qp *qp, const struct mink_packet *packet);
void mink_hold_timeout(struct mink_timer *timer);
/* Ends a delay now, if there is one. */
void mink_hold_end(struct mink_hold *hold);
/* Lands the data of all QPs, which must be done before a key changes. Their CQEs still wait. */
void mink_late_land_data(struct mink_function *fn);
/* Lands their CQEs too. */
void mink_late_land_all(struct mink_function *fn);

static inline bool mink_hold_stops_responses(const struct mink_hold *hold)
{
	return hold->timer.deadline && hold->kind >= MINK_DELAY_WRITE;
}

/* mistake.c: the first is for WQEs that have just been posted, the second for a whole batch. */
void mink_sample_payloads(struct mink_qp *qp, u16 first);
void mink_check_batch(struct mink_qp *qp);
/* Comes before a QP is reset or destroyed. */
void mink_check_teardown(struct mink_qp *qp);
/* Comes before a key is destroyed, or freed by its driver. */
void mink_check_deregistration(struct mink_function *fn, const struct mink_mkey *mkey);
void mink_give_verdicts(struct mink_timer *timer);
/* Decides on a suspicion, if there is one. `alive` says that the QP's process has gone on. */
void mink_give_verdict(struct mink_qp *qp, bool alive);
mink_handler mink_destroy_mkey;

#endif

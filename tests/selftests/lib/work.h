/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work requests and their completions. */
#ifndef MINK_TEST_WORK_H
#define MINK_TEST_WORK_H

#include "pair.h"

#define MINK_MAX_SGES 64

/* A send request that can go through ibv_post_send() or ibv_wr_*() alike. */
struct mink_wr {
	uint64_t id;
	enum ibv_wr_opcode opcode;
	unsigned int flags;
	uint64_t remote_addr;
	uint32_t rkey;
	/* The immediate in host order, or the key to invalidate. */
	uint32_t imm;
	/* What an atomic compares with, adds or writes. */
	uint64_t operand;
	uint64_t swap;
	uint32_t qkey;
	uint32_t srqn;
	/* A flush takes its length from the first SGE. */
	uint8_t placement;
	uint8_t selectivity;
	int num_sge;
	struct ibv_sge sge[MINK_MAX_SGES];
};

struct ibv_sge mink_sge(const struct mink_end *end, size_t offset, uint32_t length);

/* A signalled request between the same offsets of both buffers; no SGE if length is 0. */
struct mink_wr mink_wr(const struct mink_end *end, enum ibv_wr_opcode opcode, uint64_t id,
		       size_t offset, uint32_t length);

/* These two return the verb's result, where the functions below fail the test on an error. */
int mink_try_post(struct mink_end *end, const struct mink_wr *wr);
int mink_try_recv(struct mink_end *end, uint64_t id, struct ibv_sge *sges, int num_sge);

void mink_post(struct mink_end *end, const struct mink_wr *wr);
void mink_send(struct mink_end *end, enum ibv_wr_opcode opcode, uint64_t id, size_t offset,
	       uint32_t length);
void mink_recv(struct mink_end *end, uint64_t id, size_t offset, uint32_t length);

/* Waits for the next completion, which must be this one. Returns zeros if cq is NULL. */
struct ibv_wc mink_expect(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status);
struct ibv_wc mink_expect_ok(struct ibv_cq *cq, uint64_t id);
/* Waits for `count` completions with consecutive ids, all with the same status. */
void mink_expect_run(struct ibv_cq *cq, uint64_t first, unsigned int count,
		     enum ibv_wc_status status);
void mink_expect_empty(struct ibv_cq *cq);

/* Posts a request and waits for it to end with that status. */
void mink_perform(struct mink_end *end, const struct mink_wr *wr, enum ibv_wc_status status);

/* Whether a completion event comes within that time. It must be for this CQ. */
bool mink_notified(struct ibv_cq *cq, int seconds);

/* Leaves receive completions with consecutive ids, unpolled, in the responder's CQ. */
void mink_deliver(struct mink_pair *pair, uint64_t first, unsigned int count);

/* Binds a window of either type to part of the end's buffer. The bind must end with that status. */
void mink_bind(struct mink_end *end, struct ibv_mw *mw, size_t start, size_t size,
	       unsigned int access, enum ibv_wc_status status);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the gallery's kernel bugs share: two RC QPs of one device that are connected to each other.
 * Functions return 0, -EBADMSG if they have logged that something is wrong, or a verb's error.
 */
#ifndef MINK_GALLERY_H
#define MINK_GALLERY_H

#include <rdma/ib_verbs.h>

#define SLOT 4096
#define ROUNDS 8
#define QUEUE_DEPTH 32

struct mink_end {
	struct ib_qp *qp;
	struct ib_cq *cq;
	struct ib_mr *mr;
	struct ib_cqe cqe;
	/* Completions that have come, and those of them that mink_next() has returned. */
	unsigned int completed, taken;
	enum ib_wc_status status[QUEUE_DEPTH];
};

struct mink_loop {
	struct ib_device *device;
	const struct ib_gid_attr *gid;
	unsigned long patience;
	struct ib_pd *pd;
	struct mink_end client, server;
	u8 (*slot)[SLOT]; /* ROUNDS of them */
	dma_addr_t dma;
};

#define mink_fail(format, ...) (pr_info("mink_gallery: " format "\n", ##__VA_ARGS__), -EBADMSG)

int mink_open(struct mink_loop *loop);
void mink_close(struct mink_loop *loop);
/* Replaces both ends with new ones. */
int mink_reconnect(struct mink_loop *loop);

/* Every request is signaled, and moves one slot. */
int mink_post(struct mink_end *end, struct ib_send_wr *wr, u64 address, u32 lkey);
int mink_receive(struct mink_loop *loop, struct mink_end *end, int slot);
int mink_read(struct mink_end *end, const struct ib_mr *to, const struct ib_mr *from);
/* These post a fast registration of end->mr with a new key, and its local invalidation. */
int mink_register(struct mink_loop *loop, struct mink_end *end, int slot);
int mink_invalidate(struct mink_end *end, int flags);

/* Waits for a completion, and returns its status. */
int mink_next(struct mink_loop *loop, struct mink_end *end);
/* Waits for a completion, which must be a success. */
int mink_complete(struct mink_loop *loop, struct mink_end *end);

void mink_fill(u8 *slot, int message);
int mink_check(const u8 *slot, int message);

int mink_early_rkey(struct mink_loop *loop, bool fixed);
int mink_free_request(struct mink_loop *loop, bool fixed);
int mink_lazy_invalidate(struct mink_loop *loop, bool fixed);
int mink_no_drain(struct mink_loop *loop, bool fixed);
int mink_unfenced_invalidate(struct mink_loop *loop, bool fixed);

#endif

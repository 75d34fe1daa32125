/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two RC QPs of one device, connected to each other, and the tests that use them. */
#ifndef MINK_TEST_LOOP_H
#define MINK_TEST_LOOP_H

#include <linux/completion.h>
#include <rdma/ib_verbs.h>

#include "request.h"

#define MINK_LOOP_DEPTH 128
#define MINK_LOOP_PATIENCE (20 * HZ)

struct mink_loop {
	struct ib_device *device;
	struct ib_pd *pd;
	/* Both QPs share both CQs, and the SRQ if there is one. */
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_srq *srq;
	struct ib_qp *req;
	struct ib_qp *resp;
	struct ib_qp_cap cap; /* what each QP was granted */
	struct completion recv_event;
	/* The ids of the next message to send, and of the next to poll from the receive CQ. */
	u64 sent;
	u64 received;
};

/* Logs why a test failed, and evaluates to an error. */
#define mink_loop_fail(loop, format, ...) \
	(ibdev_info((loop)->device, "mink_test: " format "\n", ##__VA_ARGS__), -EIO)

struct mink_loop_shape {
	u32 send_depth;
	u32 recv_depth;
	u32 send_cqes;
	u32 recv_cqes; /* 0 makes receives complete on the send CQ */
	bool with_srq;
};

/* The caller closes the loop even if opening it failed. Closing it again does nothing. */
int mink_loop_open_as(struct mink_loop *loop, u32 gid_index, const struct mink_loop_shape *shape);
/* Opens a loop with the usual shape, and a receive CQ of the given size. */
int mink_loop_open(struct mink_loop *loop, u32 gid_index, u32 recv_entries);
void mink_loop_close(struct mink_loop *loop);

/* Waits for the next completion, which must be this one. */
int mink_loop_expect(struct mink_loop *loop, struct ib_cq *cq, u64 id, enum ib_wc_status status,
		     struct ib_wc *wc);
/* Posts a request, signalled, and waits for it to end with that status. */
int mink_loop_perform(struct mink_loop *loop, struct ib_qp *qp, struct ib_send_wr *wr,
		      enum ib_wc_status status);

int mink_test_resize(struct mink_loop *loop, const struct mink_test_request *request);
int mink_test_resize_busy(struct mink_loop *loop, const struct mink_test_request *request);
int mink_test_fast_reg(struct mink_loop *loop, const struct mink_test_request *request);
int mink_test_create(struct mink_loop *loop, const struct mink_test_request *request);
int mink_test_race(struct mink_loop *loop, const struct mink_test_request *request);
int mink_test_oversize(struct mink_loop *loop, const struct mink_test_request *request);
int mink_test_umr_list(struct mink_loop *loop, const struct mink_test_request *request);
int mink_test_completions(struct mink_loop *loop, const struct mink_test_request *request);

#endif

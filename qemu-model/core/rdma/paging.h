/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * On-demand paging.
 *
 * Before a packet changes its QP's state, the QP makes sure of the pages that it needs. If one
 * is absent, the driver gets a page fault, and the step is repeated later. No translation outlives
 * its step, so a UMR that takes pages away has nothing to wait for.
 */
#ifndef MINK_CORE_RDMA_PAGING_H
#define MINK_CORE_RDMA_PAGING_H

#include "core/queue/wq.h"

struct mink_qp;
struct mink_request;
struct mink_target;

/* With the last two, mink_because() has given the cause. */
enum mink_presence {
	MINK_PAGES_PRESENT, /* or the access is wrong in another way, which it will find itself */
	MINK_PAGES_AWAITED,
	MINK_PAGES_FAILED,
};

/* A QP can wait for one fault of each of these at a time. */
enum mink_paged_access {
	MINK_PAGED_SEND,
	MINK_PAGED_RESULT,
	MINK_PAGED_ARRIVAL, /* a receive, or a peer's WRITE or atomic */
	MINK_PAGED_READ,
	MINK_PAGED_ACCESSES,
};

enum mink_page_fault_state {
	MINK_PAGE_FAULT_NONE,
	MINK_PAGE_FAULT_DELAYED, /* by a fault rule */
	MINK_PAGE_FAULT_DUE, /* that delay is over */
	MINK_PAGE_FAULT_RAISED,
	MINK_PAGE_FAULT_FAILED,
	MINK_PAGE_FAULT_INJECTED, /* a fault rule has failed it */
};

struct mink_page_fault {
	u64 subject; /* which packet has met it: a remote address, or a place in a WQE */
	struct mink_key_addr at;
	u8 state;
	u8 serial; /* part of the token, so that a late answer cannot fail a later access */
};

struct mink_paging {
	struct mink_page_fault faults[MINK_PAGED_ACCESSES];
	struct mink_timer delay;
};

extern const struct mink_saved_field mink_paging_fields[];
mink_handler mink_resume_page_fault;
void mink_paging_end_delay(struct mink_timer *timer);
/* Forgets the QP's faults. */
void mink_paging_reset(struct mink_qp *qp);
/* Begins a report that says what has become of a fault. */
void mink_paging_explain(const struct mink_qp *qp, enum mink_paged_access what);
/* Whether an absent page raises a fault. Otherwise it is an error. */
bool mink_paging_covers(const struct mink_qp *qp, enum mink_paged_access what);

/*
 * The next three look for an absent page, which costs a walk of the keys. So most packets make
 * their access first, with `paged` set, and come here only if that fails or a fault is open.
 *
 * These two are for `len` bytes at `offset` in the data of a WQE.
 */
enum mink_presence mink_page_in_request(struct mink_qp *qp, const struct mink_request *request,
					u32 offset, u32 len);
enum mink_presence mink_page_in_receive(struct mink_qp *qp, const struct mink_target *target,
					const struct mink_receive *wqe, u32 offset, u32 len);
/* This is for the first `len` of the `rest` bytes that are left of a peer's request. */
enum mink_presence mink_page_in_remote(struct mink_qp *qp, const struct mink_target *target,
				       enum mink_access access, struct mink_key_addr at, u32 len,
				       u32 rest);

static inline bool mink_paging_waits(const struct mink_paging *paging, enum mink_paged_access what)
{
	return paging->faults[what].state == MINK_PAGE_FAULT_DELAYED ||
	       paging->faults[what].state == MINK_PAGE_FAULT_RAISED;
}

#endif

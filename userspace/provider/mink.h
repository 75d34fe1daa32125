/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* libmink's objects. Posting, polling and arming make no system call and allocate nothing. */
#ifndef MINK_PROVIDER_H
#define MINK_PROVIDER_H

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include <infiniband/driver.h>
#include <util/compiler.h>
#include <util/mmio.h>
#include <util/udma_barrier.h>

#include <firmware-iface/bar.h>
#include <firmware-iface/cq_ring.h>
#include <firmware-iface/wq_size.h>

#include "abi.h"
#include "minkdv.h"

/* A spinlock that is skipped for objects which only one thread uses, as in a thread domain. */
struct mink_lock {
	pthread_spinlock_t spin;
	bool needed;
};

static inline void mink_lock_init(struct mink_lock *lock, bool needed)
{
	pthread_spin_init(&lock->spin, PTHREAD_PROCESS_PRIVATE);
	lock->needed = needed;
}

static inline void mink_lock(struct mink_lock *lock)
{
	if (lock->needed)
		pthread_spin_lock(&lock->spin);
}

static inline void mink_unlock(struct mink_lock *lock)
{
	if (lock->needed)
		pthread_spin_unlock(&lock->spin);
}

/*
 * The queues that a CQE's user index stands for. `qp` is NULL for an XRC SRQ, and `srq` is NULL for
 * a QP that has its own receive queue.
 */
struct mink_uidx_entry {
	struct mink_qp *qp;
	struct mink_srq *srq;
	uint32_t next_free;
};

enum {
	MINK_LOG_UIDX_CHUNK = 10
};

/*
 * The table of user indexes. Pollers read it without the lock, which is safe because chunks are
 * never moved or freed while the context exists. Index 0 is not used.
 */
struct mink_uidx_table {
	pthread_mutex_t lock;
	uint32_t first_free;
	uint32_t highest;
	struct mink_uidx_entry *chunks[(MINK_NUMBER_MASK >> MINK_LOG_UIDX_CHUNK) + 1];
};

struct mink_context {
	struct verbs_context verbs;
	uint8_t *uar;
	size_t page_size;
	uint64_t features; /* enum mink_uapi_feature */
	uint32_t max_cqe;
	struct mink_wq_limits limits;
	struct mink_uidx_table uidx_table;
};

struct mink_td {
	struct ibv_td ibv;
	atomic_uint users;
};

/* A protection domain, or a parent domain if `parent.pd` is set. */
struct mink_pd {
	struct ibv_pd ibv;
	struct ibv_parent_domain_init_attr parent;
	atomic_uint users; /* counts a parent domain's queues, or a PD's parent domains */
};

struct mink_buf {
	void *addr;
	enum minkdv_resource type;
	bool from_domain; /* the memory came from the parent domain's allocator */
};

/* The memory that a queue shares with the device. */
struct mink_queue_mem {
	struct mink_pd *domain; /* the queue's parent domain, if it has one */
	struct mink_buf ring;
	void *record;
};

struct mink_cq {
	struct verbs_cq verbs;
	struct mink_lock lock; /* guards the ring, `consumer`, and its queues' `completed` */
	struct mink_ring_shape shape;
	uint32_t consumer;
	uint8_t *entries; /* the CQE in the ring's first slot */
	struct mink_queue_mem mem;
	struct mink_context *context;
	uint32_t cqn;
	bool is_strict;
	atomic_uint events;
	/* The CQE that ibv_start_poll() or ibv_next_poll() has reached. */
	const struct mink_cqe *current;
	struct ibv_wc current_wc;
};

struct mink_wq_slot {
	uint64_t wr_id;
	uint32_t count; /* work requests posted, up to and including this one */
	enum ibv_wc_opcode opcode;
};

struct mink_wq {
	struct mink_lock lock; /* guards posting */
	struct mink_wq_size size;
	uint8_t *start;
	struct mink_wq_slot *slots; /* indexed by the first ring entry of each WQE */
	uint32_t posted;
	_Atomic uint32_t completed;
};

/* The kind of local data that a send opcode takes. */
enum mink_payload {
	MINK_PAYLOAD_NONE,
	MINK_PAYLOAD_RESULT, /* one buffer, for the old value of an atomic */
	MINK_PAYLOAD_SCATTER,
	MINK_PAYLOAD_GATHER, /* a gather list, or inline data in its place */
};

/* A send WQE that is being written. */
struct mink_wqe {
	struct mink_wqe_ctrl *ctrl;
	uint8_t *next; /* where the next segment goes, unless that is the ring's end */
	uint32_t units;
};

/* The work requests between ibv_wr_start() and ibv_wr_complete(). */
struct mink_batch {
	int err;
	struct mink_wqe wqe; /* the latest WQE, which the setters can still add to */
	enum ibv_wr_opcode opcode;
	enum mink_payload payload; /* the data that the latest WQE still needs */
	bool lacks_address;
	/* The send queue's counters at ibv_wr_start(), which an abort restores. */
	uint32_t posted;
	uint16_t head;
	uint8_t next_fence;
};

struct mink_qp {
	struct verbs_qp verbs;
	struct mink_wq sq;
	uint8_t *sq_end;
	void *doorbell;
	uint32_t opcodes; /* a bit for each enum ibv_wr_opcode that the QP can send */
	uint16_t sq_head; /* in blocks */
	uint8_t next_fence;
	uint8_t signal_all; /* MINK_WQE_SIGNALED or 0 */
	struct mink_batch batch;
	struct mink_wq rq;
	struct mink_queue_mem mem;
	uint32_t user_index; /* 0 on an XRC target, which has no queues */
};

/* An SRQ's free WQEs form a linked list from head to tail. */
struct mink_srq {
	struct verbs_srq verbs;
	struct mink_lock lock; /* guards the list and `posted` */
	struct mink_wq_size size;
	struct mink_queue_mem mem;
	uint64_t *wr_ids;
	uint16_t head;
	uint16_t tail;
	uint16_t posted;
	uint32_t user_index; /* 0 unless it is for XRC */
};

struct mink_ah {
	struct ibv_ah ibv;
	struct mink_wqe_av av;
};

#define to_mink_context(p) container_of(p, struct mink_context, verbs.context)
#define to_mink_pd(p) container_of(p, struct mink_pd, ibv)
#define to_mink_td(p) container_of(p, struct mink_td, ibv)
#define to_mink_ah(p) container_of(p, struct mink_ah, ibv)
#define to_mink_cq(p) container_of(p, struct mink_cq, verbs.cq)
#define to_mink_qp(p) container_of(p, struct mink_qp, verbs.qp)
#define to_mink_srq(p) container_of(p, struct mink_srq, verbs.srq)

/* The error exit of verbs that return a pointer: frees `object`, sets errno and returns NULL. */
static inline void *mink_refuse(void *object, int err)
{
	free(object);
	errno = err;
	return NULL;
}

/* Each source file provides the verbs of one kind of object. */
extern const struct verbs_context_ops mink_ah_ops;
extern const struct verbs_context_ops mink_cq_ops;
extern const struct verbs_context_ops mink_dm_ops;
extern const struct verbs_context_ops mink_mr_ops;
extern const struct verbs_context_ops mink_pd_ops;
extern const struct verbs_context_ops mink_poll_ops;
extern const struct verbs_context_ops mink_qp_ops;
extern const struct verbs_context_ops mink_recv_ops;
extern const struct verbs_context_ops mink_semantics_ops;
extern const struct verbs_context_ops mink_send_ops;
extern const struct verbs_context_ops mink_srq_ops;

/* mem.c */
int mink_buf_alloc(struct mink_context *context, struct mink_pd *domain, struct mink_buf *buf,
		   size_t bytes, enum minkdv_resource type);
void mink_buf_free(struct mink_pd *domain, const struct mink_buf *buf);
int mink_queue_mem_alloc(struct mink_context *context, struct ibv_pd *pd,
			 struct mink_queue_mem *mem, size_t bytes, enum minkdv_resource type);
void mink_queue_mem_free(struct mink_queue_mem *mem);

static inline bool mink_needs_lock(const struct mink_queue_mem *mem)
{
	return !mem->domain || !mem->domain->parent.td;
}

static inline uint8_t *mink_ring_start(const struct mink_queue_mem *mem)
{
	return mem->ring.addr;
}

/* poison.c */
void mink_poison(struct ibv_wc *wc, bool is_datagram);

/* uidx.c */
int mink_uidx_add(struct mink_uidx_table *uidx_table, struct mink_qp *qp, struct mink_srq *srq,
		  uint32_t *index);
void mink_uidx_remove(struct mink_uidx_table *uidx_table, uint32_t index);
void mink_uidx_table_free(struct mink_uidx_table *uidx_table);

static inline struct mink_uidx_entry *mink_uidx_lookup(const struct mink_uidx_table *uidx_table,
						       uint32_t index)
{
	struct mink_uidx_entry *chunk = uidx_table->chunks[index >> MINK_LOG_UIDX_CHUNK];

	return chunk ? &chunk[mink_ring_slot(index, MINK_LOG_UIDX_CHUNK)] : NULL;
}

/* poll.c */
void mink_cq_set_poll_ops(struct mink_cq *cq);
void mink_cq_purge_uidx(struct ibv_cq *ibcq, uint32_t user_index);

/* Describes a CQ's buffer to the shared ring helpers. It is contiguous, and so one fragment. */
static inline struct mink_cq_ring mink_cq_view(const struct mink_buf *buf,
					       struct mink_ring_shape shape)
{
	shape.log_frag = shape.log_size + shape.log_stride;
	return (struct mink_cq_ring){ &buf->addr, shape };
}

static inline void mink_cq_release(const struct mink_cq *cq)
{
	struct mink_cq_dbr *record = cq->mem.record;

	/* Finish reading and moving entries before the device may overwrite their slots. */
	udma_from_device_barrier();
	udma_to_device_barrier();
	record->consumer = htobe32(cq->consumer & MINK_COUNTER_MASK);
}

/* recv.c */
void mink_srq_link_ring(struct mink_srq *srq);
uint64_t mink_srq_complete(struct mink_srq *srq, uint16_t index);

static inline struct mink_wqe_next *mink_srq_wqe(const struct mink_srq *srq, size_t index)
{
	return (struct mink_wqe_next *)(mink_ring_start(&srq->mem) +
					(index << srq->size.log_stride));
}

/* scatter.c */
enum ibv_wc_status mink_scatter_from_cqe(const struct mink_uidx_entry *entry,
					 const struct mink_cqe *cqe);

/* wr.c */
void mink_qp_set_wr_ops(struct mink_qp *qp);

static inline bool mink_wq_is_full(struct mink_wq *wq)
{
	/* Pairs with the release in retire(), which reads a slot before freeing it. */
	return wq->posted - atomic_load_explicit(&wq->completed, memory_order_acquire) >=
	       wq->size.max_wr;
}

static inline void mink_set_data(struct mink_wqe_data *data, uint64_t addr, uint32_t length,
				 uint32_t lkey)
{
	data->byte_count = htobe32(length);
	data->lkey = htobe32(lkey);
	data->addr = htobe64(addr);
}

#endif

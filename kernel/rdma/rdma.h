/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The RDMA device and its verbs objects. */
#ifndef MINK_RDMA_H
#define MINK_RDMA_H

#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include <firmware-iface/mkey.h>
#include <firmware-iface/wq_size.h>

#include "../compat.h"
#include "../core/core.h"
#include "../uapi/mink-abi.h"

/* The P_Key table has one entry, which holds the default P_Key. */
#define MINK_PKEYS 1
/* The part of a page list that one UMR loads. Linux does not fail allocations this small. */
#define MINK_PIECE_BYTES SZ_32K

/* The ring of a CQ, QP or SRQ: pinned user memory (`umem`), or kernel memory (`buf`). */
struct mink_ring_mem {
	struct ib_umem *umem;
	struct mink_buf buf;
};

/* A doorbell record in user or kernel memory. `record.cpu` is NULL if it is in user memory. */
struct mink_record_mem {
	struct ib_umem *umem;
	struct mink_db record;
};

struct mink_context {
	struct ib_ucontext ibcontext;
	struct mink_uar *uar;
};

/* Pages of the BAR that a user can map. They are released once their owner and every VMA are gone. */
struct mink_mapping {
	struct rdma_user_mmap_entry entry;
	phys_addr_t addr;
	void (*release)(struct mink_rdma *rdma, struct mink_mapping *mapping);
};

/* A UAR (doorbell page). */
struct mink_uar {
	struct mink_mapping mapping;
	u32 uarn;
};

struct mink_dm {
	struct ib_dm ibdm;
	struct mink_mapping mapping;
	struct list_head link;
	u64 start; /* in BAR 0 */
	u32 size;
};

struct mink_pd {
	struct ib_pd ibpd;
	u32 pdn;
};

struct mink_xrcd {
	struct ib_xrcd ibxrcd;
	u32 xrcdn;
};

struct mink_ah {
	struct ib_ah ibah;
	struct mink_wqe_av av;
};

struct mink_mr {
	struct ib_mr ibmr;
	struct ib_umem *umem;
	struct mink_odp *odp; /* in place of umem, if the region is paged on demand */
	int access;
	/* The fields below are for fast registration: the page list that IB_WR_REG_MR points to. */
	__be64 *pages;
	dma_addr_t pages_dma;
	u32 max_pages;
	u32 page_count;
};

struct mink_mw {
	struct ib_mw ibmw;
};

struct mink_cq {
	struct ib_cq ibcq;
	struct mink_hw_cq hw;
	struct mink_ring_mem ring;
	struct mink_record_mem record;
	/* Held across a resize and across a purge, since both move CQEs within the ring. */
	struct mutex resize_lock;
	/*
	 * The fields below are for kernel CQs. The lock guards hw.ring, hw.consumer, next_ring, the
	 * list of work queues, and the `completed` and `oldest` counters of those queues.
	 */
	spinlock_t lock;
	struct mink_cq_ring next_ring; /* the new ring of a resize in progress, if frags is set */
	struct list_head queues; /* the work queues that complete here, of QPs out of RESET */
	unsigned long armed; /* bit 0 is set from arming until the next completion event */
	struct work_struct flush_work;
	bool is_strict; /* the device was in strict mode when the CQ was created */
};

struct mink_srq {
	struct ib_srq ibsrq;
	struct mink_object object;
	struct mink_ring_mem ring;
	struct mink_record_mem record;
	struct mink_wq_size size;
	bool is_xrc;
	/* The fields below are for kernel SRQs. Free WQEs form a list from head to tail. */
	spinlock_t lock; /* guards all below */
	struct mink_srq_slot *slots;
	u16 head;
	u16 tail;
	u16 posted;
};

struct mink_srq_slot {
	u64 wr_id;
	u16 next; /* a copy of the WQE's link, which the device cannot overwrite */
};

/* The other objects that an SRQ's firmware context names. Only XRC SRQs use the last three. */
struct mink_srq_links {
	u32 pdn;
	u32 xrcdn;
	u32 cqn;
	u32 user_index;
};

struct mink_wq_slot {
	u64 wr_id;
	u32 count; /* work requests posted, up to and including this one */
	u16 next; /* the counter of the WQE after it */
	u8 opcode; /* enum ib_wc_opcode */
};

/* A send or receive queue. For a user QP, libmink has the rest and only `size` is used. */
struct mink_wq {
	struct mink_wq_size size;
	spinlock_t lock; /* guards posting */
	struct mink_wq_slot *slots; /* indexed by the first ring entry of each WQE */
	u32 posted;
	/* The fields below are written under the lock of the queue's CQ. */
	u32 completed;
	u16 oldest; /* the counter of the first WQE that has not completed */
	struct list_head cq_link;
	struct ib_qp *ibqp;
};

static inline bool mink_wq_is_outstanding(const struct mink_wq *wq)
{
	/* Pairs with the release in record_request(), which fills a slot before counting it. */
	return wq->slots && smp_load_acquire(&wq->posted) != wq->completed;
}

/* Fills in `wc` for WQE number `counter`, and frees its slot and those of all earlier WQEs. */
static inline void mink_wq_retire(struct mink_wq *wq, u32 counter, struct ib_wc *wc)
{
	const struct mink_wq_slot *slot = &wq->slots[mink_ring_slot(counter, wq->size.log_size)];

	wc->wr_id = slot->wr_id;
	wc->opcode = slot->opcode;
	wq->oldest = slot->next;
	/* Finish reading the slot before a poster can see that it is free, and overwrite it. */
	smp_store_release(&wq->completed, slot->count);
}

/*
 * QP attributes that the driver remembers, either because firmware stores them rounded or combined
 * and so cannot report them, or because a later transition needs them again.
 */
struct mink_qp_cached_attrs {
	int access;
	u32 dest_qpn;
	u32 counter_set;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
};

struct mink_qp {
	struct ib_qp ibqp;
	struct mink_object object;
	enum mink_qp_service service;
	struct mink_ring_mem ring;
	struct mink_record_mem record;
	struct mink_wq sq;
	struct mink_wq rq;
	u16 sq_head; /* in blocks */
	u8 next_fence;
	bool signal_all;
	u32 create_flags;
	u32 max_rdma_ctxs;

	struct mutex state_lock; /* guards all below */
	enum ib_qp_state state;
	struct mink_qp_cached_attrs cached;
};

/*
 * Firmware requires every XRC QP to name an XRC domain and an SRQ, even where it does not use them.
 * These placeholders serve for the QPs that have none.
 */
struct mink_xrc_spares {
	u32 xrcdn;
	struct mink_srq srq;
};

struct mink_rdma {
	struct ib_device ibdev;
	struct mink_dev *dev;
	struct net_device *netdev;
	struct notifier_block dev_notifier;
	struct notifier_block netdev_notifier;
	struct netdev_net_notifier netdev_net_notifier;
	bool port_active; /* the state that the last port event reported; guarded by RTNL */
	struct mink_wq_limits limits;
	u8 umr_fence; /* the fence mode that the device needs in the flags of a UMR */
	atomic_t key_variant;
	u32 counter_set;
	u64 marked_before; /* packets with ECN's CE, when cc_rx_ce_pkts was enabled */
	atomic_long_t registered_pages; /* that user regions have pinned */
	struct xarray paged_keys; /* the struct mink_object of a paged region, by key index */
	struct workqueue_struct *fault_queue;
	struct mutex loader_lock; /* guards the two below */
	struct mink_loader *loader; /* shared by paged regions, while there are any */
	u32 loader_users;
	struct mutex dm_lock; /* guards dms */
	struct list_head dms;
	u32 spare_pdn; /* a PD without keys, for QPs that have no PD */
	struct mink_kernel_cq spare_cq; /* a placeholder for QPs that lack a send or receive CQ */
	struct mink_xrc_spares xrc;
};

#define to_mink_rdma(p) container_of(p, struct mink_rdma, ibdev)
#define to_mink_pd(p) container_of(p, struct mink_pd, ibpd)
#define to_mink_xrcd(p) container_of(p, struct mink_xrcd, ibxrcd)
#define to_mink_ah(p) container_of(p, struct mink_ah, ibah)
#define to_mink_mr(p) container_of(p, struct mink_mr, ibmr)
#define to_mink_dm(p) container_of(p, struct mink_dm, ibdm)
#define to_mink_cq(p) container_of(p, struct mink_cq, ibcq)
#define to_mink_srq(p) container_of(p, struct mink_srq, ibsrq)
#define to_mink_qp(p) container_of(p, struct mink_qp, ibqp)
#define to_mink_context(p) container_of(p, struct mink_context, ibcontext)

static inline struct mink_dev *to_mink_dev(struct ib_device *ibdev)
{
	return to_mink_rdma(ibdev)->dev;
}

/*
 * Evaluates to `err`, and tells dynamic debug why a verb on the control path refuses its
 * arguments. Any user can provoke a refusal, so it must not reach the log by default.
 */
#define mink_refuse(ibdev, err, format, ...)                  \
	({                                                    \
		ibdev_dbg(ibdev, format "\n", ##__VA_ARGS__); \
		(err);                                        \
	})

/* Each source file provides the verbs of one kind of object. */
extern const struct ib_device_ops mink_ah_ops;
extern const struct ib_device_ops mink_context_ops;
extern const struct ib_device_ops mink_counter_ops;
extern const struct ib_device_ops mink_cq_ops;
extern const struct ib_device_ops mink_dm_ops;
extern const struct ib_device_ops mink_mr_ops;
extern const struct ib_device_ops mink_odp_ops;
extern const struct ib_device_ops mink_pd_ops;
extern const struct ib_device_ops mink_pma_ops;
extern const struct ib_device_ops mink_poll_ops;
extern const struct ib_device_ops mink_port_ops;
extern const struct ib_device_ops mink_post_ops;
extern const struct ib_device_ops mink_qp_ops;
extern const struct ib_device_ops mink_qp_state_ops;
extern const struct ib_device_ops mink_srq_ops;
extern const struct ib_device_ops mink_sysfs_ops;
extern const struct ib_device_ops mink_xrc_ops;
extern const struct uapi_definition mink_uapi_defs[];

/* context.c */
int mink_udata_read(struct ib_device *ibdev, struct ib_udata *udata, void *request, size_t len);
int mink_udata_check_unused(struct ib_device *ibdev, u32 comp_mask, const void *reserved,
			    size_t len);
int mink_udata_write(struct ib_udata *udata, void *response, size_t len);
u32 mink_udata_uarn(struct mink_dev *dev, struct ib_udata *udata);
bool mink_is_strict(const struct mink_dev *dev);

/* For verbs with no driver-specific request. Any bytes that a user sends must be zero. */
static inline int mink_udata_expect_none(struct ib_device *ibdev, struct ib_udata *udata)
{
	return mink_udata_read(ibdev, udata, NULL, 0);
}

/* device.c */
u32 mink_max_cqe(const struct mink_dev *dev);
int mink_check_range(struct ib_device *ibdev, const char *field, u64 value, u64 min, u64 max);
int mink_check_flags(struct ib_device *ibdev, const char *field, u64 flags, u64 supported);

/* dm.c */
u32 mink_max_dm_size(const struct mink_dev *dev);

/* fault.c */
void mink_fault_event(struct mink_rdma *rdma, const struct mink_eqe *eqe);

/* flush.c */
void mink_flush_init_cq(struct mink_cq *cq);
void mink_flush_add_qp(struct mink_qp *qp);
void mink_flush_remove_qp(struct mink_qp *qp);
int mink_flush_poll(struct mink_cq *cq, int count, struct ib_wc *wc);
void mink_flush_if_failed(struct ib_cq *ibcq);
void mink_cq_abandon(struct mink_cq *cq);

/* mem.c */
int mink_ring_get(struct ib_device *ibdev, struct mink_ring_mem *mem, const u64 *user_addr,
		  size_t bytes);
void mink_ring_put(struct ib_device *ibdev, struct mink_ring_mem *mem);
int mink_ring_describe(const struct mink_ring_mem *mem, size_t list_offset,
		       struct mink_queue_cmd *cmd);
int mink_record_get(struct ib_device *ibdev, struct mink_record_mem *mem, const u64 *user_addr);
void mink_record_put(struct ib_device *ibdev, struct mink_record_mem *mem);
void mink_umem_list(struct ib_umem *umem, unsigned long page_size, __be64 *list);

/* mr.c */
void mink_mkc_set_access(void *mkc, int access);
int mink_key_create(struct ib_pd *ibpd, void *in, size_t len, enum mink_access_mode mode,
		    int access, u32 *key);
void mink_key_destroy(struct ib_device *ibdev, u32 key);
struct ib_mr *mink_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm, struct ib_dm_mr_attr *attr,
			     struct uverbs_attr_bundle *attrs);

/* odp.c */
int mink_odp_create(struct ib_pd *ibpd, struct mink_mr *mr, u64 start, u64 length, u64 iova);
void mink_odp_destroy(struct mink_odp *odp);
void mink_odp_describe(const struct mink_dev *dev, struct ib_device_attr *attr);

/* poll.c */
void mink_cq_purge_qp(struct ib_cq *ibcq, struct mink_qp *qp);

/* port.c */
enum ib_mtu mink_active_mtu(const struct mink_rdma *rdma);
int mink_port_watch(struct mink_rdma *rdma);
void mink_port_unwatch(struct mink_rdma *rdma);

/* post.c */
void mink_fill_scatter_list(struct mink_wqe_data *data, u32 room, const struct ib_recv_wr *wr);

/* qp.c */
int mink_qp_service(const struct mink_dev *dev, enum ib_qp_type type);
void mink_qp_describe(const struct mink_qp *qp, void *qpc);
struct ib_qp_cap mink_qp_capabilities(const struct mink_qp *qp);

/* qp_state.c */
int mink_qp_set_counter(struct mink_qp *qp, struct rdma_counter *counter);
void mink_qp_stop(struct mink_qp *qp);

/* srq.c */
int mink_srq_open(struct mink_rdma *rdma, struct mink_srq *srq, const struct mink_srq_links *links,
		  const struct mink_uapi_create_srq *request);
void mink_srq_close(struct mink_rdma *rdma, struct mink_srq *srq);
u64 mink_srq_complete(struct mink_srq *srq, u16 index);

/* umr.c */
int mink_umr_change_key(struct mink_rdma *rdma, u32 key, u32 pdn, int access);
bool mink_umr_can_load_pages(const struct mink_dev *dev);
int mink_umr_load_pages(struct mink_rdma *rdma, const struct mink_mr *mr, u32 pdn);
int mink_loader_get(struct mink_rdma *rdma);
void mink_loader_put(struct mink_rdma *rdma);
int mink_loader_write(struct mink_loader *loader, u32 key, u64 offset, u32 bytes,
		      const void *pattern, u32 pattern_bytes, bool enable);

/* xrc.c */
int mink_xrc_spares_create(struct mink_rdma *rdma);
void mink_xrc_spares_destroy(struct mink_rdma *rdma);

#endif

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Changes to a memory key that no command can make: giving a key that is in use another PD or
 * other access flags, and writing a page list in pieces.
 *
 * Only UMR WQEs on a QP of a privileged type can do these. For pinned regions both are rare, so each
 * operation creates a QP of its own, and one that fails needs no recovery. Paged regions share a
 * QP that already exists, because taking a page away must not allocate memory.
 */
#include <linux/dma-mapping.h>

#include "rdma.h"
#include "trace.h"

#define UMR_TIMEOUT (60 * HZ)
/* One WQE is outstanding at a time. Each is at most three blocks long, and may wrap. */
#define LOG_QUEUE_BLOCKS 2
#define PIECE_PAGES (MINK_PIECE_BYTES / sizeof(__be64))

#define ACCESS_MASK                                                                  \
	(MINK_UMR_MASK_PD | MINK_UMR_MASK_LR | MINK_UMR_MASK_LW | MINK_UMR_MASK_RR | \
	 MINK_UMR_MASK_RW)
#define ENABLE_MASK                                                                              \
	(MINK_UMR_MASK_FREE | MINK_UMR_MASK_KEY | MINK_UMR_MASK_LEN | MINK_UMR_MASK_START_ADDR | \
	 MINK_UMR_MASK_PAGE_SIZE)

struct umr_wqe {
	struct mink_wqe_ctrl ctrl;
	struct mink_wqe_umr umr;
	u8 mkc[MINK_MKC_BYTES];
	struct mink_wqe_data list; /* left out of a UMR that has no translations */
};

struct umr_queue {
	struct mink_rdma *rdma;
	struct mink_kernel_cq cq;
	struct mink_buf buf;
	struct mink_db record;
	u32 pdn;
	u32 qpn;
	u16 head; /* in blocks */
};

static void mink_umr_complete(struct mink_hw_cq *cq)
{
	wake_up_all(&container_of(cq, struct umr_queue, cq.hw)->rdma->dev->cmd.wait);
}

static void describe_qp(const struct umr_queue *queue, void *qpc)
{
	mink_set(qpc, MINK_QPC_ST, MINK_QP_ST_REG_UMR);
	mink_set(qpc, MINK_QPC_PM_STATE, MINK_QP_PM_MIGRATED);
	mink_set(qpc, MINK_QPC_PD, queue->pdn);
	mink_set(qpc, MINK_QPC_UAR_PAGE, queue->rdma->dev->uarn);
	mink_set(qpc, MINK_QPC_CQN_SND, queue->cq.hw.object.id);
	mink_set(qpc, MINK_QPC_CQN_RCV, queue->cq.hw.object.id);
	mink_set(qpc, MINK_QPC_DBR_ADDR, queue->record.dma);
	mink_set(qpc, MINK_QPC_LOG_SQ_SIZE, LOG_QUEUE_BLOCKS);
	mink_set(qpc, MINK_QPC_RQ_TYPE, MINK_RQ_TYPE_NONE);
	mink_set(qpc, MINK_QPC_FRE, 1);
	mink_set(qpc, MINK_QPC_MTU, IB_MTU_4096);
	mink_set(qpc, MINK_QPC_LOG_MSG_MAX, ilog2(SZ_4K));
	mink_set(qpc, MINK_QPC_COUNTER_SET_ID, queue->rdma->counter_set);
	mink_set(mink_at(qpc, MINK_QPC_PATH), MINK_PATH_PORT, MINK_PORT);
}

static int create_qp(struct umr_queue *queue)
{
	struct mink_queue_cmd cmd;
	void *qpc;
	int err;

	err = mink_buf_describe(&queue->buf, MINK_OFFSET(MINK_QP_CMD_PAS), &cmd);
	if (err)
		return err;
	qpc = mink_at(cmd.in, MINK_QP_CMD_CONTEXT);
	describe_qp(queue, qpc);
	mink_set(qpc, MINK_QPC_LOG_PAGE_SIZE, cmd.log_page_size);
	err = mink_fw_create(queue->rdma->dev, MINK_OP_CREATE_QP, cmd.in, cmd.len, &queue->qpn);
	kvfree(cmd.in);
	return err;
}

static int make_ready(const struct umr_queue *queue)
{
	static const enum mink_opcode steps[] = { MINK_OP_RST2INIT_QP, MINK_OP_INIT2RTR_QP,
						  MINK_OP_RTR2RTS_QP };
	u8 in[MINK_OFFSET(MINK_QP_CMD_PAS)] = {};
	int err = 0;

	mink_set(in, MINK_IN_OBJECT, queue->qpn);
	describe_qp(queue, mink_at(in, MINK_QP_CMD_CONTEXT));
	for (size_t i = 0; !err && i < ARRAY_SIZE(steps); i++)
		err = mink_cmd_exec(queue->rdma->dev, steps[i], in, sizeof(in), NULL, 0);
	return err;
}

static void destroy_qp(struct umr_queue *queue)
{
	mink_fw_destroy(queue->rdma->dev, MINK_OP_2RST_QP, queue->qpn);
	mink_fw_destroy(queue->rdma->dev, MINK_OP_DESTROY_QP, queue->qpn);
}

static void free_queue(struct umr_queue *queue)
{
	struct mink_dev *dev = queue->rdma->dev;

	mink_db_free(dev, &queue->record);
	mink_buf_free(dev, &queue->buf);
	mink_kernel_cq_destroy(dev, &queue->cq);
}

/* The device reads the translations of the queue's UMRs through a key in the PD `pdn`. */
static int open_queue(struct umr_queue *queue, struct mink_rdma *rdma, u32 pdn)
{
	struct mink_dev *dev = rdma->dev;
	int err;

	*queue = (struct umr_queue){ .rdma = rdma, .pdn = pdn };
	err = mink_kernel_cq_create(dev, &queue->cq, mink_cq_log_size(1), 0, mink_umr_complete);
	if (err)
		return err;
	err = mink_buf_alloc(dev, &queue->buf, MINK_WQE_BLOCK << LOG_QUEUE_BLOCKS);
	if (!err)
		err = mink_db_alloc(dev, &queue->record);
	if (!err)
		err = create_qp(queue);
	if (err)
		goto err_free;
	err = make_ready(queue);
	if (err)
		goto err_qp;
	return 0;

err_qp:
	destroy_qp(queue);
err_free:
	free_queue(queue);
	return err;
}

static void close_queue(struct umr_queue *queue)
{
	destroy_qp(queue);
	free_queue(queue);
}

static void post_wqe(struct umr_queue *queue, struct umr_wqe *wqe, u32 key)
{
	size_t bytes = wqe->umr.octowords ? sizeof(*wqe) : offsetof(struct umr_wqe, list);
	struct mink_wq_dbr *record = queue->record.cpu;

	wqe->ctrl.index_opcode = cpu_to_be32(queue->head << 8 | MINK_WQE_OP_UMR);
	wqe->ctrl.qpn_units = cpu_to_be32(queue->qpn << 8 | bytes / MINK_WQE_UNIT);
	wqe->ctrl.flags = MINK_WQE_SIGNALED | (queue->rdma->umr_fence ?: MINK_WQE_SMALL_FENCE);
	wqe->ctrl.imm = cpu_to_be32(key);
	for (size_t done = 0; done < bytes; done += MINK_WQE_BLOCK) {
		u32 block = mink_ring_slot(queue->head++, LOG_QUEUE_BLOCKS);

		memcpy(mink_buf_at(&queue->buf, block * MINK_WQE_BLOCK), (u8 *)wqe + done,
		       umin(bytes - done, MINK_WQE_BLOCK));
	}

	/* The device may fetch the WQE as soon as the doorbell record counts it. */
	dma_wmb();
	WRITE_ONCE(record->send, cpu_to_be32(queue->head));
	mink_ring_doorbell(queue->rdma->dev, MINK_UAR_SEND, mink_load64(&wqe->ctrl));
}

static bool has_completed(const struct mink_hw_cq *cq, u32 earlier_events)
{
	return READ_ONCE(cq->events) != earlier_events && mink_cq_pending(&cq->ring, cq->consumer);
}

/* Fills in the control segment of `wqe`, posts it for `key`, and waits for its completion. */
static int run_wqe(struct umr_queue *queue, struct umr_wqe *wqe, u32 key)
{
	struct mink_hw_cq *cq = &queue->cq.hw;
	struct mink_dev *dev = queue->rdma->dev;
	u32 events = READ_ONCE(cq->events);
	const struct mink_cqe *cqe;
	int err = 0;

	mink_hw_cq_arm(dev, cq, MINK_CQ_ARM_NEXT);
	post_wqe(queue, wqe, key);

	/*
	 * Wait for the event and not just for the CQE, because the next arming must carry the new
	 * count of events. Use the commands' wait queue, because a failure of the device wakes it.
	 */
	wait_event_timeout(dev->cmd.wait, has_completed(cq, events) || mink_has_failed(dev),
			   UMR_TIMEOUT);
	cqe = mink_hw_cq_next(cq);
	if (!cqe) {
		/* The key's state is now unknown, so the device must lose its access to memory. */
		mink_fail(dev, "no completion for a change of key %#x", key);
		return -EIO;
	}
	if (mink_cqe_opcode(cqe) != MINK_CQE_REQ) {
		ibdev_err_ratelimited(&queue->rdma->ibdev, "UMR of key %#x failed: syndrome %#x\n",
				      key, cqe->syndrome);
		err = -EIO;
	}
	mink_hw_cq_release(cq);
	return err;
}

/* Makes `wqe` set the PD and access flags of `key`. */
static void set_access(const struct mink_dev *dev, struct umr_wqe *wqe, u32 key, u32 pdn,
		       int access)
{
	wqe->umr.mask |= cpu_to_be64(ACCESS_MASK | (dev->has_atomics ? MINK_UMR_MASK_A : 0));
	mink_mkc_set_access(wqe->mkc, access);
	mink_set(wqe->mkc, MINK_MKC_PD, pdn);
	mink_set(wqe->mkc, MINK_MKC_QPN, MINK_MKEY_ANY_QP);
	mink_set(wqe->mkc, MINK_MKC_VARIANT, key);
}

int mink_umr_change_key(struct mink_rdma *rdma, u32 key, u32 pdn, int access)
{
	struct umr_wqe wqe = { .umr.flags = MINK_UMR_INLINE | MINK_UMR_CHECK_IN_USE };
	struct umr_queue queue;
	int err;

	err = open_queue(&queue, rdma, rdma->spare_pdn);
	if (err)
		return err;
	set_access(rdma->dev, &wqe, key, pdn, access);
	err = run_wqe(&queue, &wqe, key);
	if (!err)
		trace_mink_ib_mkey_change(&rdma->ibdev, key, pdn, access);
	close_queue(&queue);
	return err;
}

/* Loading needs offsets of more than 16 bits, and its last UMR sets the page size. */
bool mink_umr_can_load_pages(const struct mink_dev *dev)
{
	return mink_cap(dev, UMR_EXTENDED_TRANSLATION_OFFSET) &&
	       !mink_cap(dev, UMR_MODIFY_ENTITY_SIZE_DISABLED);
}

/* A queue, and a buffer from which its UMRs take one piece of a list at a time. */
struct mink_loader {
	struct umr_queue queue;
	struct ib_pd *pd;
	struct mutex lock; /* if the loader is shared */
	__be64 *piece;
	dma_addr_t piece_dma;
};

static struct mink_loader *open_loader(struct mink_rdma *rdma)
{
	struct mink_loader *loader = kzalloc(sizeof(*loader), GFP_KERNEL);
	struct device *device = rdma->ibdev.dma_device;
	int err = -ENOMEM;

	if (!loader)
		return ERR_PTR(err);
	mutex_init(&loader->lock);
	loader->piece =
		dma_alloc_coherent(device, MINK_PIECE_BYTES, &loader->piece_dma, GFP_KERNEL);
	if (!loader->piece)
		goto err_free;
	/* The device reads each piece through a key of bus addresses, which no user may have. */
	loader->pd = ib_alloc_pd(&rdma->ibdev, 0);
	err = PTR_ERR_OR_ZERO(loader->pd);
	if (err)
		goto err_piece;
	err = open_queue(&loader->queue, rdma, to_mink_pd(loader->pd)->pdn);
	if (!err)
		return loader;

	ib_dealloc_pd(loader->pd);
err_piece:
	dma_free_coherent(device, MINK_PIECE_BYTES, loader->piece, loader->piece_dma);
err_free:
	kfree(loader);
	return ERR_PTR(err);
}

static void close_loader(struct mink_loader *loader)
{
	close_queue(&loader->queue);
	dma_free_coherent(loader->pd->device->dma_device, MINK_PIECE_BYTES, loader->piece,
			  loader->piece_dma);
	ib_dealloc_pd(loader->pd);
	kfree(loader);
}

/* Returns a UMR that writes the first `bytes` of the piece at `offset` in a key's list. */
static struct umr_wqe piece_wqe(const struct mink_loader *loader, u64 offset, u32 bytes)
{
	return (struct umr_wqe){
		.umr.flags = MINK_UMR_OFFSET,
		.umr.octowords = cpu_to_be16(bytes / MINK_WQE_UNIT),
		.umr.offset_low = cpu_to_be16(lower_16_bits(offset / MINK_WQE_UNIT)),
		.umr.offset_high = cpu_to_be32(offset / MINK_WQE_UNIT >> 16),
		.list.byte_count = cpu_to_be32(bytes),
		.list.lkey = cpu_to_be32(loader->pd->local_dma_lkey),
		.list.addr = cpu_to_be64(loader->piece_dma),
	};
}

/* Loads the first `pages` entries of the piece. The last piece also makes the key usable. */
static int load_piece(struct mink_loader *loader, const struct mink_mr *mr, u32 pdn, u64 first,
		      u32 pages, bool is_last)
{
	u32 bytes = ALIGN(pages * sizeof(__be64), MINK_WQE_BLOCK);
	struct umr_wqe wqe = piece_wqe(loader, first * sizeof(__be64), bytes);
	const struct ib_mr *ibmr = &mr->ibmr;

	wqe.umr.flags |= MINK_UMR_CHECK_FREE;
	memset(loader->piece + pages, 0, bytes - pages * sizeof(__be64));
	if (is_last) {
		wqe.umr.mask = cpu_to_be64(ENABLE_MASK);
		set_access(loader->queue.rdma->dev, &wqe, ibmr->lkey, pdn, mr->access);
		mink_set(wqe.mkc, MINK_MKC_START_ADDR, ibmr->iova);
		mink_set(wqe.mkc, MINK_MKC_LEN, ibmr->length);
		mink_set(wqe.mkc, MINK_MKC_LOG_PAGE_SIZE, ilog2(ibmr->page_size));
	}
	trace_mink_ib_mkey_load(&loader->queue.rdma->ibdev, ibmr->lkey, first, pages);
	return run_wqe(&loader->queue, &wqe, ibmr->lkey);
}

static int load_pieces(struct mink_loader *loader, const struct mink_mr *mr, u32 pdn)
{
	struct ib_block_iter iter;
	u64 first = 0;
	u32 pages = 0;
	int err;

	rdma_umem_for_each_dma_block(mr->umem, &iter, mr->ibmr.page_size) {
		if (pages == PIECE_PAGES) {
			err = load_piece(loader, mr, pdn, first, pages, false);
			if (err)
				return err;
			first += pages;
			pages = 0;
			cond_resched();
		}
		loader->piece[pages++] = cpu_to_be64(rdma_block_iter_dma_address(&iter) |
						     MINK_MTT_READ | MINK_MTT_WRITE);
	}
	return load_piece(loader, mr, pdn, first, pages, true);
}

/* The region's key is free, and has room for its pages padded to a whole block. */
int mink_umr_load_pages(struct mink_rdma *rdma, const struct mink_mr *mr, u32 pdn)
{
	struct mink_loader *loader = open_loader(rdma);
	int err;

	if (IS_ERR(loader))
		return PTR_ERR(loader);
	err = load_pieces(loader, mr, pdn);
	close_loader(loader);
	return err;
}

int mink_loader_get(struct mink_rdma *rdma)
{
	guard(mutex)(&rdma->loader_lock);
	if (!rdma->loader_users)
		rdma->loader = open_loader(rdma);
	rdma->loader_users += !IS_ERR(rdma->loader);
	return PTR_ERR_OR_ZERO(rdma->loader);
}

void mink_loader_put(struct mink_rdma *rdma)
{
	guard(mutex)(&rdma->loader_lock);
	if (!--rdma->loader_users)
		close_loader(rdma->loader);
}

/*
 * Fills whole blocks of a key's list with copies of `pattern`, and with `enable` makes a free key
 * usable. An error stops the shared queue, so that no page could be taken from the device again. It
 * therefore fails the device.
 */
int mink_loader_write(struct mink_loader *loader, u32 key, u64 offset, u32 bytes,
		      const void *pattern, u32 pattern_bytes, bool enable)
{
	struct umr_wqe wqe = piece_wqe(loader, offset, bytes);
	struct mink_dev *dev = loader->queue.rdma->dev;

	guard(mutex)(&loader->lock);
	if (mink_has_failed(dev))
		return -EIO;
	for (u32 done = 0; done < bytes; done += pattern_bytes)
		memcpy((u8 *)loader->piece + done, pattern, pattern_bytes);
	wqe.umr.mask = cpu_to_be64(enable ? MINK_UMR_MASK_FREE : 0);
	if (!run_wqe(&loader->queue, &wqe, key))
		return 0;
	mink_fail(dev, "it cannot change the pages of key %#x", key);
	return -EIO;
}

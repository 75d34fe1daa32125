// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Finding the pages that a page fault or a user's advice asks for.
 *
 * Each fault has a work item of its own, so that one which waits for a disk delays no other.
 */
#include "paging.h"

struct fault {
	struct work_struct work;
	struct mink_rdma *rdma;
	struct mink_eqe eqe;
};

struct prefetch {
	struct work_struct work;
	struct mink_odp *odp;
	struct ib_sge sge;
	unsigned long need;
};

/* The 16-byte units of a WQE that are still to be read. A send WQE may wrap around its ring. */
struct wqe_reader {
	const struct mink_ring_mem *mem;
	size_t ring; /* where the ring starts in mem */
	const struct mink_wq_size *size;
	u32 next;
	u32 end;
};

static struct mink_odp *get_odp(struct mink_rdma *rdma, u32 key)
{
	struct mink_object *object = mink_object_get(&rdma->paged_keys, key >> 8);

	return object ? container_of(object, struct mink_odp, object) : NULL;
}

/* A WQE can hold keys that the device has not checked yet, so `pd` is its queue's PD. */
static int map_region(struct mink_odp *odp, const struct ib_pd *pd, u64 addr, u64 length,
		      unsigned long need)
{
	long pages = -EACCES;

	if ((!pd || pd == odp->pd) && (need != MINK_NEED_WRITE || ib_access_writable(odp->access)))
		pages = mink_mirror_map(odp, addr, length, need);
	if (pages > 0)
		mink_odp_count(&odp->counters, faults, pages);
	mink_object_put(&odp->object);
	return min(pages, 0);
}

/* Maps a range of any key. Users bind windows without the kernel, so only firmware knows those. */
static int map_key(struct mink_rdma *rdma, const struct ib_pd *pd, u32 key, u64 addr, u64 length,
		   unsigned long need)
{
	u8 out[MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS) + MINK_WQE_BLOCK] __aligned(8);
	const struct mink_klm *klm = (void *)mink_at(out, MINK_MKEY_CMD_TRANSLATIONS);
	const void *mkc = mink_at(out, MINK_MKEY_CMD_CONTEXT);

	for (u32 depth = 0; depth <= mink_cap(rdma->dev, MAX_INDIRECTION); depth++) {
		struct mink_odp *odp = get_odp(rdma, key);
		int err;

		if (odp)
			return map_region(odp, pd, addr, length, need);
		/* A pinned key needs nothing, and the device itself will refuse a bad one. */
		err = mink_fw_query(rdma->dev, MINK_OP_QUERY_MKEY, key >> 8, out, sizeof(out));
		if (err)
			return err == -EINVAL ? 0 : err;
		if (mink_get(mkc, MINK_MKC_ACCESS_MODE) != MINK_ACCESS_MODE_KLMS ||
		    mink_get(mkc, MINK_MKC_FREE) || mink_get(mkc, MINK_MKC_VARIANT) != (u8)key)
			return 0;
		addr -= mink_get(mkc, MINK_MKC_START_ADDR);
		if (size_add(addr, length) > be32_to_cpu(klm->byte_count))
			return -EFAULT;
		addr += be64_to_cpu(klm->addr);
		key = be32_to_cpu(klm->key);
	}
	return -ELOOP;
}

static int read_unit(struct wqe_reader *wqe, void *unit)
{
	u32 log_units = wqe->size->log_size + wqe->size->log_stride - MINK_LOG_WQE_UNIT;
	size_t offset = wqe->ring + mink_ring_slot(wqe->next++, log_units) * MINK_WQE_UNIT;

	if (!wqe->size->max_wr)
		return -EINVAL;
	if (wqe->mem->umem)
		return ib_umem_copy_from(unit, wqe->mem->umem, offset, MINK_WQE_UNIT);
	memcpy(unit, mink_buf_at(&wqe->mem->buf, offset), MINK_WQE_UNIT);
	return 0;
}

/* Moves on to the data segments of a send WQE. */
static int skip_headers(struct wqe_reader *wqe, enum mink_qp_service service, u16 index)
{
	struct mink_wqe_ctrl ctrl;
	int err = read_unit(wqe, &ctrl);

	if (err)
		return err;
	/* Other work may have brought the pages in, so that the WQE is done and overwritten. */
	if ((u16)(be32_to_cpu(ctrl.index_opcode) >> 8) != index)
		return -EBUSY;
	wqe->end = wqe->next - 1 + (be32_to_cpu(ctrl.qpn_units) & MINK_WQE_MAX_UNITS);
	if (service == MINK_QP_ST_UD)
		wqe->next += sizeof(struct mink_wqe_av) / MINK_WQE_UNIT;
	wqe->next += service == MINK_QP_ST_XRC;

	switch ((u8)be32_to_cpu(ctrl.index_opcode)) {
	case MINK_WQE_OP_ATOMIC_CS:
	case MINK_WQE_OP_ATOMIC_FA:
		wqe->next++;
		fallthrough;
	case MINK_WQE_OP_RDMA_READ:
	case MINK_WQE_OP_RDMA_WRITE:
	case MINK_WQE_OP_RDMA_WRITE_IMM:
		wqe->next++;
		fallthrough;
	case MINK_WQE_OP_SEND:
	case MINK_WQE_OP_SEND_IMM:
	case MINK_WQE_OP_SEND_INVAL:
		return 0;
	default:
		return -EINVAL;
	}
}

/* Maps all of a WQE's buffers, less the bytes that the device has finished with. */
static int map_wqe(const struct fault *fault, struct mink_object *queue, u8 type)
{
	unsigned long need = type == MINK_PAGE_FAULT_SEND ? MINK_NEED_READ : MINK_NEED_WRITE;
	bool sends = type == MINK_PAGE_FAULT_SEND || type == MINK_PAGE_FAULT_RESULT;
	struct mink_srq *srq = container_of(queue, struct mink_srq, object);
	struct mink_qp *qp = container_of(queue, struct mink_qp, object);
	u32 done = be32_to_cpu(fault->eqe.wqe_fault.bytes_done), units;
	u16 index = be16_to_cpu(fault->eqe.wqe_fault.index);
	bool is_srq = type == MINK_PAGE_FAULT_SRQ;
	struct wqe_reader wqe = {
		.mem = is_srq ? &srq->ring : &qp->ring,
		.ring = sends ? mink_wq_bytes(&qp->rq.size) : 0,
		.size = is_srq ? &srq->size : &(sends ? &qp->sq : &qp->rq)->size,
	};
	struct mink_wqe_data data;
	int err;

	units = BIT(wqe.size->log_stride) / MINK_WQE_UNIT;
	wqe.next = index * units;
	wqe.end = wqe.next + units;
	wqe.next += is_srq;
	err = sends ? skip_headers(&wqe, qp->service, index) : 0;

	while (!err && wqe.next < wqe.end && !(err = read_unit(&wqe, &data))) {
		u32 count = be32_to_cpu(data.byte_count), key = be32_to_cpu(data.lkey);
		u32 length = count ? count & ~MINK_WQE_INLINE : SZ_2G, skip = min(done, length);

		done -= skip;
		if (count & MINK_WQE_INLINE)
			wqe.next += sends ? mink_wqe_inline_units(length) - 1 : 0;
		else if (key == MINK_LKEY_END)
			break;
		else if (skip < length)
			err = map_key(fault->rdma, is_srq ? srq->ibsrq.pd : qp->ibqp.pd, key,
				      be64_to_cpu(data.addr) + skip, length - skip, need);
	}
	return err;
}

/* After -EBUSY the access may still succeed, so the device is left to fault again. */
static void resume(struct mink_rdma *rdma, const struct mink_eqe *eqe, int err)
{
	bool of_wqe = eqe->sub_type == MINK_PAGE_FAULT_OF_WQE;
	u32 source = be32_to_cpu(of_wqe ? eqe->wqe_fault.type_queue : eqe->rdma_fault.type_token);
	u8 in[MINK_IN_BYTES] = {};
	void *info = mink_at(in, MINK_PAGE_FAULT_RESUME_IN_INFO);

	if (err)
		ibdev_dbg(&rdma->ibdev, "page fault %#x is not resolved: %d\n", source, err);
	mink_set(info, MINK_RESUME_ERROR, err && err != -EBUSY);
	mink_set(info, MINK_RESUME_TYPE, source >> 24);
	mink_set(info, MINK_RESUME_QUEUE, source);
	mink_set(info, MINK_RESUME_TOKEN, of_wqe ? be32_to_cpu(eqe->wqe_fault.token) : source);
	/* EINVAL means that nothing waits any more. After any other error, a QP would hang. */
	err = mink_cmd_exec(rdma->dev, MINK_OP_PAGE_FAULT_RESUME, in, sizeof(in), NULL, 0);
	if (err && err != -EINVAL)
		mink_fw_teardown(rdma->dev, MINK_OP_PAGE_FAULT_RESUME, in, sizeof(in));
}

/* The queue is held until the device has its answer, so that its number cannot be reused. */
static void resolve_wqe(const struct fault *fault)
{
	u32 source = be32_to_cpu(fault->eqe.wqe_fault.type_queue);
	u8 type = source >> 24 & mink_field_max(MINK_RESUME_TYPE);
	struct mink_dev *dev = fault->rdma->dev;
	struct mink_object *queue = mink_object_get(
		type == MINK_PAGE_FAULT_SRQ ? &dev->srqs : &dev->qps, source & MINK_NUMBER_MASK);

	/* An XRC SRQ can go while the QP that waits for its pages remains. */
	resume(fault->rdma, &fault->eqe, queue ? map_wqe(fault, queue, type) : 0);
	if (queue)
		mink_object_put(queue);
}

static int map_rdma(const struct fault *fault)
{
	typeof(fault->eqe.rdma_fault) event = fault->eqe.rdma_fault;
	bool reads = be32_to_cpu(event.type_token) >> 24 == MINK_PAGE_FAULT_REMOTE_READ;
	u32 done = be32_to_cpu(event.bytes_done), length = be32_to_cpu(event.length);

	return map_key(fault->rdma, NULL, be32_to_cpu(event.rkey), be64_to_cpu(event.addr) + done,
		       length > done ? length - done : be16_to_cpu(event.packet_length),
		       reads ? MINK_NEED_READ : MINK_NEED_WRITE);
}

static void mink_fault_work(struct work_struct *work)
{
	struct fault *fault = container_of(work, struct fault, work);

	if (fault->eqe.sub_type == MINK_PAGE_FAULT_OF_WQE)
		resolve_wqe(fault);
	else
		resume(fault->rdma, &fault->eqe, map_rdma(fault));
	kfree(fault);
}

void mink_fault_event(struct mink_rdma *rdma, const struct mink_eqe *eqe)
{
	struct fault *fault = kmalloc(sizeof(*fault), GFP_KERNEL);

	if (!fault) {
		resume(rdma, eqe, -EBUSY);
		return;
	}
	*fault = (struct fault){ .rdma = rdma, .eqe = *eqe };
	INIT_WORK(&fault->work, mink_fault_work);
	queue_work(rdma->fault_queue, &fault->work);
}

/* Frees `job`, and drops its hold on the region. */
static int run_prefetch(struct prefetch *job)
{
	long pages = mink_mirror_map(job->odp, job->sge.addr, job->sge.length, job->need);

	if (pages > 0)
		atomic64_add(pages, &job->odp->counters.prefetch);
	mink_object_put(&job->odp->object);
	kfree(job);
	return min(pages, 0);
}

static void mink_prefetch_work(struct work_struct *work)
{
	run_prefetch(container_of(work, struct prefetch, work));
}

static int prefetch_sge(struct ib_pd *ibpd, const struct ib_sge *sge, unsigned long need,
			bool waits)
{
	struct mink_odp *odp = get_odp(to_mink_rdma(ibpd->device), sge->lkey);
	struct prefetch *job = kmalloc(sizeof(*job), GFP_KERNEL_ACCOUNT);
	int err = job ? 0 : -ENOMEM;

	if (!odp || odp->key != sge->lkey)
		err = -ENOENT;
	else if (odp->pd != ibpd || (need == MINK_NEED_WRITE && !ib_access_writable(odp->access)))
		err = -EPERM;
	if (err) {
		if (odp)
			mink_object_put(&odp->object);
		kfree(job);
		return err;
	}
	*job = (struct prefetch){ .odp = odp, .sge = *sge, .need = need };
	if (waits)
		return run_prefetch(job);
	INIT_WORK(&job->work, mink_prefetch_work);
	queue_work(odp->rdma->fault_queue, &job->work);
	return 0;
}

int mink_advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		   struct ib_sge *sges, u32 count, struct uverbs_attr_bundle *attrs)
{
	static const unsigned long needs[] = {
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH] = MINK_NEED_READ,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE] = MINK_NEED_WRITE,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT] = 0,
	};
	int err = 0;

	if (advice >= ARRAY_SIZE(needs))
		return mink_refuse(ibpd->device, -EOPNOTSUPP, "advice %u is unknown", advice);
	for (u32 i = 0; !err && i < count; i++)
		err = prefetch_sge(ibpd, &sges[i], needs[advice],
				   flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH);
	return err ? mink_refuse(ibpd->device, err, "advice cannot be followed: %d", err) : 0;
}

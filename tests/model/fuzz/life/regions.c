// SPDX-License-Identifier: GPL-2.0-or-later
/* Keys of every kind, the UMRs that change them, and a driver's answers to page faults. */
#include "life.h"
#include "unit/lib/pager.h"

#define BYTES MINK_FUZZ_BUFFER_BYTES
#define PAGES MINK_FUZZ_BUFFER_PAGES

static void prepare_key(struct mink_drv *drv, struct mink_drv_span span, enum mink_access_mode mode)
{
	mink_drv_prepare_key(drv, span);
	mink_set(drv->in, MKC(ACCESS_MODE), mode);
	mink_set(drv->in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
	mink_set(drv->in, MKC(OCTOWORDS), PAGES);
	mink_set(drv->in, MKC(UMR_EN), 1);
	mink_set(drv->in, MKC(REMOTE_INVALIDATE), 1);
}

static void add_translations(struct mink_drv *drv, const void *list, uint32_t len)
{
	memcpy(drv->in + drv->in_len, list, len);
	drv->in_len += len;
	mink_set(drv->in, MINK_MKEY_CMD_OCTOWORDS, len / MINK_WQE_UNIT);
}

/* `present` and `writable` have a bit for each page. */
static void list_pages(uint8_t *list, uint64_t addr, uint8_t present, uint8_t writable)
{
	for (int i = 0; i < PAGES; i++) {
		uint8_t flags = writable >> i & 1 ? PRESENT : MINK_MTT_READ;

		mink_store64(list + 8 * i, (addr + i * MINK_PAGE) | (present >> i & 1 ? flags : 0));
	}
}

/*
 * The rig's own pager aborts when a device touches an absent page. Here other keys cover the same
 * memory, so `start` stays zero, which turns that check off.
 */
static void start_pager(struct mink_rig_node *node)
{
	struct mink_drv *drv = &node->drv;
	struct mink_drv_qp *qp = mink_drv_create_qp(QP(node, REG_UMR));

	mink_drv_connect(qp, qp, PATH());
	node->pager.qp = qp;
	if (!one_in(16))
		node->pager.eq =
			mink_drv_create(mink_drv_prepare_eq(drv, 6, 2, 1 << MINK_EVENT_PAGE_FAULT));
}

/* Its entries lead to the kinds of region that come before it. */
static void prepare_indirect(struct mink_fuzz_world *world, struct mink_rig_node *node,
			     enum mink_fuzz_region_kind kind, struct mink_drv_span whole)
{
	struct mink_drv_span inner = mink_fuzz_region(world, node, below(kind));
	struct mink_drv *drv = &node->drv;
	struct mink_klm klms[PAGES];
	const struct {
		struct mink_repeat_block block;
		struct mink_repeat_entry entries[2];
	} repeated = {
		{ __cpu_to_be32(512), __cpu_to_be32(MINK_REPEAT_OP), __cpu_to_be32(BYTES / 512), 0,
		  __cpu_to_be16(2) },
		{ { __cpu_to_be16(510), __cpu_to_be16(500), __cpu_to_be32(inner.key),
		    __cpu_to_be64(inner.addr) },
		  { __cpu_to_be16(12), __cpu_to_be16(12), __cpu_to_be32(inner.key),
		    __cpu_to_be64(inner.addr) } },
	};

	for (int i = 0; i < PAGES; i++)
		klms[i] = mink_rig_klm(part(inner, (PAGES - 1 - i) * MINK_PAGE, MINK_PAGE));
	if (one_in(3) && !mink_drv_on(drv, MINK_OP_QUERY_SPECIAL_CONTEXTS, 0))
		klms[below(2)] = mink_rig_klm((struct mink_drv_span){
			0, MINK_PAGE, mink_get(drv->out, MINK_SPECIAL_CONTEXTS_OUT_NULL_MKEY) });

	prepare_key(drv, whole,
		    kind == MINK_FUZZ_KSM ? MINK_ACCESS_MODE_KSM : MINK_ACCESS_MODE_KLMS);
	if (kind == MINK_FUZZ_INTERLEAVED)
		add_translations(drv, &repeated, sizeof(repeated));
	else
		add_translations(drv, klms, sizeof(klms));
}

struct mink_drv_span mink_fuzz_region(struct mink_fuzz_world *world, struct mink_rig_node *node,
				      enum mink_fuzz_region_kind kind)
{
	struct mink_drv_span *regions = world->regions[node - A];
	struct mink_drv_span span = node == A ? world->on_a : world->on_b;
	struct mink_drv *drv = &node->drv;
	uint8_t list[8 * PAGES];

	if (regions[kind].len)
		return regions[kind];
	if (kind == MINK_FUZZ_PAGED)
		start_pager(node);

	if (kind == MINK_FUZZ_PLAIN) {
		mink_drv_prepare_key(drv, span);
	} else if (kind == MINK_FUZZ_PAGED || kind == MINK_FUZZ_MTT) {
		list_pages(list, span.addr, kind == MINK_FUZZ_MTT ? 0xff : below(2), 0xff);
		prepare_key(drv, span, MINK_ACCESS_MODE_MTT);
		add_translations(drv, list, sizeof(list));
	} else if (kind == MINK_FUZZ_MEMIC) {
		span.addr = 0;
		mink_rig_prepare_memic(drv, 16, BYTES);
		mink_drv_try(drv);
		mink_rig_prepare_memic_key(drv, 16 * MINK_PAGE, BYTES);
	} else {
		prepare_indirect(world, node, kind, span);
	}
	if (one_in(8))
		mink_set(drv->in,
			 ONE_OF(MKC(LOCAL_WRITE), MKC(REMOTE_READ), MKC(REMOTE_WRITE), MKC(ATOMIC),
				MKC(REMOTE_INVALIDATE), MKC(UMR_EN), MKC(QPN)),
			 0);
	regions[kind] = with_key(span, mink_drv_create_key(drv));
	if (kind == MINK_FUZZ_PAGED)
		node->pager.key = regions[kind].key;
	return regions[kind];
}

struct mink_drv_span mink_fuzz_any_region(struct mink_fuzz_world *world, struct mink_drv *drv)
{
	unsigned int kind = below(2 * MINK_FUZZ_REGIONS);

	if (kind >= MINK_FUZZ_REGIONS)
		kind = kind % 3 ? MINK_FUZZ_PLAIN : MINK_FUZZ_PAGED;
	return mink_fuzz_region(world, node_of(drv), kind);
}

/* `list` is one block long. It goes in the WQE, or else in a buffer. */
static void queue_umr(struct mink_drv_qp *qp, uint8_t flags, uint32_t key,
		      struct mink_wqe_umr control, const uint8_t *mkc, const uint8_t *list)
{
	struct mink_drv_wqe wqe;

	mink_drv_begin_wqe(&wqe, MINK_WQE_OP_UMR, MINK_WQE_SIGNALED | flags, key);
	mink_drv_append(&wqe, &control, sizeof(control));
	mink_drv_append(&wqe, mkc, MINK_MKC_BYTES);
	if (control.flags & MINK_UMR_INLINE) {
		mink_drv_append(&wqe, list, MINK_WQE_BLOCK);
	} else {
		struct mink_drv_span span = mink_drv_buffer(qp->drv, MINK_WQE_BLOCK);

		memcpy(qp->drv->memory + span.addr, list, span.len);
		mink_drv_append_span(&wqe, span);
	}
	mink_drv_queue_wqe(&qp->sq, &wqe);
}

static void map(struct mink_fuzz_world *world, struct mink_rig_node *node, uint8_t present,
		uint8_t writable)
{
	struct mink_drv_span span = mink_fuzz_region(world, node, MINK_FUZZ_PAGED);
	struct mink_wqe_umr control = { .flags = MINK_UMR_CHECK_IN_USE | MINK_UMR_OFFSET |
						 MINK_UMR_INLINE,
					.octowords = __cpu_to_be16(PAGES / 2) };
	uint8_t mkc[MINK_MKC_BYTES] = {}, list[8 * PAGES];

	list_pages(list, span.addr, present, writable);
	queue_umr(node->pager.qp, 0, span.key, control, mkc, list);
	mink_drv_ring_sq(&node->pager.qp->sq);
}

void mink_fuzz_evict(struct mink_fuzz_world *world)
{
	struct mink_rig_node *node = mink_fuzz_any_node();
	uint8_t present = ONE_OF(0, 1, 0xfd, 0xff);

	map(world, node, present, ONE_OF(0xff, 0));
}

void mink_fuzz_serve_faults(struct mink_fuzz_world *world)
{
	for (struct mink_rig_node *node = A; node <= B; node++) {
		struct mink_rig_fault fault;

		if (!node->pager.eq || one_in(4) || !mink_rig_poll_fault(node, &fault))
			continue;
		if (!one_in(3))
			map(world, node, ONE_OF(0xff, 1, 3), 0xff);
		mink_rig_resume_fault(node, fault, one_in(4));
		if (one_in(8))
			mink_rig_resume_fault(node, fault, true);
	}
}

/* Registers, binds or frees a key, between requests that may use it. */
void mink_fuzz_change_key(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = mink_fuzz_pair(world, ONE_OF(MINK_FUZZ_SHARED, MINK_FUZZ_LOOP,
								 MINK_FUZZ_RC, MINK_FUZZ_UC));
	enum mink_fuzz_region_kind kind = ONE_OF(MINK_FUZZ_MTT, MINK_FUZZ_KLM, MINK_FUZZ_PAGED);
	struct mink_drv_span span = mink_fuzz_region(world, A, kind);
	struct mink_drv_qp *qp = kind == MINK_FUZZ_PAGED ? A->pager.qp : pair.a;
	struct mink_drv_wr use = WR(RDMA_WRITE, .local = { part(span, 0, 600) },
				    .remote = pair.b->drv == &A->drv ? world->on_a : world->on_b);
	uint8_t mkc[MINK_MKC_BYTES] = {}, list[MINK_WQE_BLOCK] = {};
	struct mink_klm klm = mink_rig_klm(world->on_a);
	struct mink_wqe_umr control = {};

	control.flags =
		ONE_OF(0, 0, 0, MINK_UMR_CHECK_IN_USE, MINK_UMR_CHECK_FREE, MINK_UMR_CHECK_QPN);
	control.flags |= ONE_OF(MINK_UMR_INLINE, MINK_UMR_INLINE | MINK_UMR_OFFSET, 0);
	control.octowords = __cpu_to_be16(ONE_OF(4, 4, 4, 4, 0, 0, 8, 64));
	control.mask =
		__cpu_to_be64(MINK_UMR_MASK_LEN | MINK_UMR_MASK_FREE |
			      ONE_OF(0, 0, MINK_UMR_MASK_QPN, MINK_UMR_MASK_PD, MINK_UMR_MASK_RW,
				     MINK_UMR_MASK_KEY, MINK_UMR_MASK_PAGE_SIZE));
	mink_set(mkc, MINK_MKC_LEN, span.len);
	mink_set(mkc, MINK_MKC_FREE, one_in(4));
	mink_set(mkc, MINK_MKC_QPN, pair.a->number);
	mink_set(mkc, MINK_MKC_PD, A->drv.pd + 99 * one_in(4));
	if (kind == MINK_FUZZ_KLM)
		memcpy(list, &klm, sizeof(klm));
	else
		list_pages(list, span.addr, 0xff, 0xff);

	use.opcode = ONE_OF(MINK_WQE_OP_RDMA_WRITE, MINK_WQE_OP_RDMA_READ);
	if (one_in(2))
		mink_drv_post(pair.a, use);
	queue_umr(qp, ONE_OF(0, MINK_WQE_SMALL_FENCE, MINK_WQE_FENCE, MINK_WQE_STRONG_ORDERING),
		  span.key, control, mkc, list);
	use.flags = ONE_OF(0, MINK_WQE_SMALL_FENCE);
	if (one_in(2))
		mink_drv_queue(pair.a, use);
	mink_drv_ring_sq(&qp->sq);
	mink_fuzz_progress(world, pair);
}

/* Destroys a key, which a request may still need. */
void mink_fuzz_deregister(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = one_in(2) ? world->objects.rc : mink_fuzz_any_pair(world);
	enum mink_fuzz_region_kind kind = MINK_FUZZ_MTT + below(MINK_FUZZ_REGIONS - MINK_FUZZ_MTT);
	struct mink_drv_span span = mink_fuzz_region(world, A, kind);
	uint8_t *in;

	if (one_in(2))
		mink_set_strict(A->card, true, mink_fuzz_take(1));
	if (!one_in(4))
		mink_drv_post(pair.a, WR(SEND, .local = { part(span, 0, 200) },
					 .av = mink_drv_av(pair.b, MINK_DRV_IPV4)));
	mink_drv_on(&A->drv, MINK_OP_DESTROY_MKEY, span.key >> 8);
	world->regions[0][kind].len = 0;
	in = mink_drv_prepare(&A->drv, MINK_OP_DEALLOC_MEMIC, MINK_DEALLOC_MEMIC_IN_BYTES);
	mink_set(in, MINK_DEALLOC_MEMIC_IN_START, MEMIC_START + ONE_OF(16, 16, 9, 99) * MINK_PAGE);
	mink_set(in, MINK_DEALLOC_MEMIC_IN_SIZE, ONE_OF(BYTES, BYTES, 64));
	mink_drv_try(&A->drv);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* UMR: what it changes, and who may post it. */
#include "lib/verbs.h"

#define IOVA 0x7000000
#define REGISTER \
	(MINK_UMR_MASK_LEN | MINK_UMR_MASK_START_ADDR | MINK_UMR_MASK_KEY | MINK_UMR_MASK_FREE)

enum poster {
	USER,
	KERNEL, /* has fre */
	REGISTRAR, /* the service that does nothing else */
};

struct umr {
	uint32_t key; /* with its new variant */
	uint64_t mask;
	uint8_t checks, fence;
	bool free;
	uint32_t pd, qpn;
	uint16_t offset; /* of the list in the key, in octowords */
	bool by_pointer;
	uint8_t list[MINK_WQE_BLOCK];
	uint16_t octowords;
};

static struct mink_drv_qp *qp_of(enum poster poster)
{
	struct mink_drv_qp *qp =
		mink_drv_prepare_qp(poster == REGISTRAR ? QP(A, REG_UMR) : QP(A, RC));

	mink_set(A->drv.in, QPC(FRE), poster == KERNEL);
	mink_drv_finish_qp(qp);
	mink_drv_connect(qp, qp, PATH());
	return qp;
}

static void prepare_free_key(enum mink_access_mode mode)
{
	mink_drv_prepare_key(&A->drv, (struct mink_drv_span){});
	mink_set(A->drv.in, MKC(ACCESS_MODE), mode);
	mink_set(A->drv.in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
	mink_set(A->drv.in, MKC(OCTOWORDS), 8);
	mink_set(A->drv.in, MKC(FREE), 1);
	mink_set(A->drv.in, MKC(UMR_EN), 1);
}

/* Registers a new key at IOVA over `target`, which starts on a page. */
static struct umr registration(enum mink_access_mode mode, struct mink_drv_span target)
{
	struct umr umr = { .mask = REGISTER, .checks = MINK_UMR_CHECK_FREE, .octowords = 4 };

	umr.key = mink_drv_create_key(&A->drv) + 1;
	if (mode == MINK_ACCESS_MODE_KLMS) {
		mink_store32(umr.list, target.len);
		mink_store32(umr.list + 4, target.key);
		mink_store64(umr.list + 8, target.addr);
	} else {
		mink_store64(umr.list, target.addr | MINK_MTT_READ | MINK_MTT_WRITE);
	}
	return umr;
}

static void post_umr(struct mink_drv_qp *qp, const struct umr *umr)
{
	struct mink_drv_span list = mink_rig_blank(A, sizeof(umr->list));
	struct mink_wqe_umr control = {
		.flags = umr->checks | MINK_UMR_OFFSET | (umr->by_pointer ? 0 : MINK_UMR_INLINE),
		.octowords = __cpu_to_be16(umr->octowords),
		.offset_low = __cpu_to_be16(umr->offset),
		.mask = __cpu_to_be64(umr->mask),
	};
	uint8_t mkc[MINK_MKC_BYTES] = {};
	struct mink_drv_wqe wqe;

	mink_set(mkc, MINK_MKC_FREE, umr->free);
	mink_set(mkc, MINK_MKC_VARIANT, umr->key);
	mink_set(mkc, MINK_MKC_PD, umr->pd);
	mink_set(mkc, MINK_MKC_QPN, umr->qpn);
	mink_set(mkc, MINK_MKC_START_ADDR, IOVA);
	mink_set(mkc, MINK_MKC_LEN, 16 * MINK_PAGE);
	memcpy(bytes(A, list), umr->list, list.len);

	mink_drv_begin_wqe(&wqe, MINK_WQE_OP_UMR, MINK_WQE_SIGNALED | umr->fence, umr->key);
	mink_drv_append(&wqe, &control, sizeof(control));
	mink_drv_append(&wqe, mkc, sizeof(mkc));
	if (umr->by_pointer)
		mink_drv_append_span(&wqe, list);
	else
		mink_drv_append(&wqe, umr->list, sizeof(umr->list));
	mink_drv_queue_wqe(&qp->sq, &wqe);
	mink_drv_ring_sq(&qp->sq);
}

static struct mink_drv_span page(void)
{
	return (struct mink_drv_span){ mink_drv_alloc(&A->drv, MINK_PAGE, MINK_PAGE), 8,
				       A->drv.key };
}

/* Whether a WRITE to `addr` of the key succeeds. If it does, it must have gone to `target`. */
static bool reaches(struct mink_drv_qp *qp, uint32_t key, uint64_t addr,
		    struct mink_drv_span target)
{
	struct mink_drv_span from = mink_rig_filled(A, 8);
	struct mink_cqe cqe;

	mink_drv_post(qp, WR(RDMA_WRITE, .local = { from }, .remote = { addr, 8, key }));
	expect(mink_drv_poll_cq(qp->send_cq, &cqe));
	expect_eq(word(A, target) == word(A, from), cqe.op_own >> 4 == MINK_CQE_REQ);
	return cqe.op_own >> 4 == MINK_CQE_REQ;
}

UNIT_TEST(who_may_change_which_key)
{
	enum {
		OWN,
		OTHER_PD,
		MOVES_PD,
		LOCKED
	};
	static const struct {
		enum poster poster;
		enum mink_access_mode mode;
		int key;
		bool allowed;
	} rows[] = {
		{ USER, MINK_ACCESS_MODE_KLMS, OWN, true },
		{ USER, MINK_ACCESS_MODE_MTT, OWN },
		{ USER, MINK_ACCESS_MODE_PA, OWN },
		{ USER, MINK_ACCESS_MODE_KLMS, OTHER_PD },
		{ USER, MINK_ACCESS_MODE_KLMS, MOVES_PD },
		{ USER, MINK_ACCESS_MODE_KLMS, LOCKED },
		{ KERNEL, MINK_ACCESS_MODE_MTT, OWN, true },
		{ KERNEL, MINK_ACCESS_MODE_MTT, OTHER_PD },
		{ REGISTRAR, MINK_ACCESS_MODE_MTT, MOVES_PD, true },
		{ REGISTRAR, MINK_ACCESS_MODE_MTT, LOCKED },
	};
	uint32_t other_pd = mink_drv_allocate(&A->drv, MINK_OP_ALLOC_PD);

	for_each_row(row, rows) {
		struct mink_drv_qp *qp = qp_of(row->poster);
		struct mink_drv_span target = page();
		struct umr umr;

		prepare_free_key(row->mode);
		mink_set(A->drv.in, MKC(UMR_EN), row->key != LOCKED);
		if (row->key == OTHER_PD || row->key == MOVES_PD)
			mink_set(A->drv.in, MKC(PD), other_pd);
		umr = registration(row->mode, target);
		umr.pd = A->drv.pd;
		umr.mask |= row->key == MOVES_PD ? MINK_UMR_MASK_PD : 0;

		post_umr(qp, &umr);
		if (row->allowed)
			expect_sent(qp);
		else
			expect_send_error(qp, MW_BIND);
		expect_status(mink_drv_on(&A->drv, MINK_OP_QUERY_MKEY, umr.key >> 8), OK);
		expect_eq(mink_get(A->drv.out, MKC(FREE)), !row->allowed);
		expect_eq(reaches(qp_of(USER), umr.key, IOVA, target), row->allowed);
	}
}

UNIT_TEST(register_bind_and_invalidate)
{
	struct mink_drv_qp *qp = qp_of(USER), *other = qp_of(USER);
	struct mink_drv_span target = page();
	struct umr umr, invalidate;

	prepare_free_key(MINK_ACCESS_MODE_KLMS);
	umr = registration(MINK_ACCESS_MODE_KLMS, target);
	umr.mask |= MINK_UMR_MASK_QPN;
	umr.qpn = qp->number;
	post_umr(qp, &umr);
	expect_sent(qp);
	expect(reaches(qp, umr.key, IOVA, target));
	expect(!reaches(qp_of(USER), umr.key, IOVA, target));

	invalidate = (struct umr){ umr.key, MINK_UMR_MASK_FREE, MINK_UMR_CHECK_QPN, .free = true };
	post_umr(other, &invalidate);
	expect_send_error(other, MW_BIND);
	other = qp_of(USER);
	post_umr(other, &umr);
	expect_send_error(other, MW_BIND);

	post_umr(qp, &invalidate);
	expect_sent(qp);
	expect(!reaches(qp, umr.key, IOVA, target));
}

UNIT_TEST(translations_inline_or_by_pointer_at_an_offset)
{
	for (int by_pointer = 0; by_pointer <= 1; by_pointer++) {
		for (uint16_t offset = 0; offset <= 8; offset += 4) {
			struct mink_drv_qp *qp = qp_of(KERNEL);
			struct mink_drv_span target = page();
			struct umr umr;

			prepare_free_key(MINK_ACCESS_MODE_MTT);
			umr = registration(MINK_ACCESS_MODE_MTT, target);
			umr.by_pointer = by_pointer;
			umr.offset = offset;
			post_umr(qp, &umr);
			if (offset == 8) {
				expect_send_error(qp, MW_BIND);
				continue;
			}
			expect_sent(qp);
			expect(reaches(qp, umr.key, IOVA + offset * 2 * MINK_PAGE, target));
		}
	}
}

UNIT_TEST(retry_does_not_run_it_again)
{
	struct mink_rig_job before = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_job after = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = RC();
	struct umr umr;

	prepare_free_key(MINK_ACCESS_MODE_KLMS);
	umr = registration(MINK_ACCESS_MODE_KLMS, after.on_a);
	after.wr.local[0] = (struct mink_drv_span){ IOVA, 8, umr.key };
	after.wr.flags = MINK_WQE_SMALL_FENCE;

	A->losses = 1;
	mink_rig_start(p, &before);
	post_umr(p.a, &umr);
	mink_rig_start(p, &after);
	expect_done(p, &before);
	expect_sent(p.a);
	expect_done(p, &after);
}

/* Posts a SEND whose first packet is lost, and behind it the invalidation of its key. */
static struct mink_rig_job send_and_invalidate(struct mink_rig_pair p, uint8_t fence)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct umr umr;

	prepare_free_key(MINK_ACCESS_MODE_KLMS);
	umr = registration(MINK_ACCESS_MODE_KLMS, job.on_a);
	post_umr(p.a, &umr);
	mink_rig_wait(SEC);
	expect_sent(p.a);

	A->losses = 1;
	job.wr.local[0] = (struct mink_drv_span){ IOVA, 8, umr.key };
	mink_rig_start(p, &job);
	post_umr(p.a, &(struct umr){ umr.key, MINK_UMR_MASK_FREE, .fence = fence, .free = true });
	mink_rig_wait(SEC);
	return job;
}

UNIT_TEST(fenced_invalidation_waits_for_the_key_s_users)
{
	static const uint8_t fences[] = { MINK_WQE_FENCE, MINK_WQE_STRONG_ORDERING };

	mink_set_strict(A->card, true, 1);
	for_each_row(fence, fences) {
		struct mink_rig_pair p = RC();
		struct mink_rig_job job = send_and_invalidate(p, *fence);

		expect_done(p, &job);
		expect_sent(p.a);
	}
	expect_eq(stats(A)->mistakes, 0);
}

UNIT_TEST(small_fence_waits_only_for_umrs)
{
	for (int strict = 0; strict <= 1; strict++) {
		struct mink_rig_pair p = RC();

		mink_set_strict(A->card, strict, 1);
		send_and_invalidate(p, MINK_WQE_SMALL_FENCE);
		expect_send_error(p.a, LOCAL_PROT);
		expect_eq(stats(A)->mistakes, strict);
	}
}

UNIT_TEST(in_strict_mode_a_key_s_first_user_needs_a_fence)
{
	mink_set_strict(A->card, true, 1);
	for (int fenced = 1; fenced >= 0; fenced--) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
		struct mink_rig_pair p = RC();
		struct umr umr;

		prepare_free_key(MINK_ACCESS_MODE_KLMS);
		umr = registration(MINK_ACCESS_MODE_KLMS, job.on_a);
		post_umr(p.a, &umr);
		job.wr.local[0] = (struct mink_drv_span){ IOVA, 8, umr.key };
		job.wr.flags = fenced ? MINK_WQE_SMALL_FENCE : 0;
		mink_rig_start(p, &job);
		mink_rig_wait(SEC);
		expect_eq(stats(A)->mistakes, !fenced);
	}
}

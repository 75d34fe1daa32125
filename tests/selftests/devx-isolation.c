// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * DEVX, with which a process on the stock stack writes firmware commands itself. Linux passes them
 * on almost unread, so it is the device that must keep each context to its own objects and memory.
 */
#include "lib/selftest.h"

#include "devx/owner.h"
#include "firmware-iface/memic.h"

#define NOBODY 65534
#define RESERVED_LKEY 0x200 /* lets the kernel's QPs use bus addresses */
#define BUS_ADDRESS (16 * MIB)

static void expect_no_copy(struct owner *o, uint32_t key, uint64_t address, bool remotely)
{
	uint8_t before[64];

	memcpy(before, o->data, sizeof(before));
	if (mink_devx_copy_from(o, key, address, remotely).op_own >> 4 != MINK_CQE_REQ_ERR)
		mink_fail("key %#x gave access to address %#lx", key, address);
	mink_compare("the target", o->data, before, sizeof(before));
}

static void drop_privileges(void)
{
	MUST(setgid(NOBODY));
	MUST(setuid(NOBODY));
}

/* A context keeps the rights that its process had when it was opened. */
static void open_two(struct owner **one, struct owner **other, bool raw)
{
	if (!raw)
		drop_privileges();
	*one = mink_devx_open_with_data();
	*other = mink_devx_open_with_data();
	if (raw)
		drop_privileges();
}

/* Each field that names another object. */
TABLE(name)
{
	enum kind kind;
	unsigned int field;
	enum kind named;
};

ROW(name, cq_uar, CQ, CQC(UAR_PAGE), UAR);
ROW(name, cq_ring, CQ, RING_UMEM(CQ, ID), RINGS);
ROW(name, cq_record, CQ, CQC(DBR_UMEM_ID), RECORDS);
ROW(name, key_pd, KEY, MKC(PD), PD);
ROW(name, key_umem, KEY, MINK_MKEY_CMD_UMEM_ID, DATA);
ROW(name, ksm_pd, KSM_KEY, MKC(PD), PD);
ROW(name, qp_pd, QP, QPC(PD), PD);
ROW(name, qp_uar, QP, QPC(UAR_PAGE), UAR);
ROW(name, qp_send_cq, QP, QPC(CQN_SND), CQ);
ROW(name, qp_receive_cq, QP, QPC(CQN_RCV), CQ);
ROW(name, qp_ring, QP, RING_UMEM(QP, ID), RINGS);
ROW(name, qp_record, QP, QPC(DBR_UMEM_ID), RECORDS);
ROW(name, qp_srq, QP_WITH_SRQ, QPC(SRQN), SRQ);
ROW(name, srq_pd, SRQ, WQ(PD), PD);
ROW(name, srq_ring, SRQ, WQ(UMEM_ID), RINGS);
ROW(name, srq_record, SRQ, WQ(DBR_UMEM_ID), RECORDS);
ROW(name, xrc_srq_pd, XRC_SRQ, XRC_SRQC(PD), PD);
ROW(name, xrc_srq_cq, XRC_SRQ, XRC_SRQC(CQN), CQ);
ROW(name, xrc_srq_xrcd, XRC_SRQ, XRC_SRQC(XRCD), XRCD);
ROW(name, xrc_srq_ring, XRC_SRQ, RING_UMEM(XRC_SRQ, ID), RINGS);
ROW(name, xrc_srq_record, XRC_SRQ, XRC_SRQC(DBR_UMEM_ID), RECORDS);
ROW(name, dct_pd, DCT, DCTC(PD), PD);
ROW(name, dct_cq, DCT, DCTC(CQN), CQ);
ROW(name, dct_srq, DCT, DCTC(SRQN), SRQ);
ROW(name, tis_domain, TIS, CONTEXT(TISC_TRANSPORT_DOMAIN), DOMAIN);
ROW(name, sq_pd, SQ, WQ(PD), PD);
ROW(name, sq_uar, SQ, WQ(UAR_PAGE), UAR);
ROW(name, sq_cq, SQ, CONTEXT(SQC_CQN), CQ);
ROW(name, sq_tis, SQ, CONTEXT(SQC_TIS_NUM_0), TIS);
ROW(name, sq_ring, SQ, WQ(UMEM_ID), RINGS);
ROW(name, rq_pd, RQ, WQ(PD), PD);
ROW(name, rq_cq, RQ, CONTEXT(RQC_CQN), CQ);
ROW(name, rq_record, RQ, WQ(DBR_UMEM_ID), RECORDS);
ROW(name, tir_domain, TIR, CONTEXT(TIRC_TRANSPORT_DOMAIN), DOMAIN);
ROW(name, tir_rq, TIR, CONTEXT(TIRC_INLINE_RQN), RQ);

static bool accepts(struct owner *o, enum kind kind, const struct setting *changes)
{
	if (!mink_devx_try_create(o, kind, changes))
		return false;
	mink_devx_destroy(o, kind);
	return true;
}

/*
 * The kernel made its objects first, so they have low numbers. A context may also own objects that
 * the test does not know of, but no number may be good for two contexts. For a PD and
 * a transport domain, 0 stands for none.
 */
TEST_F(name, must_be_ones_own)
{
	const enum kind kind = variant->kind, named = variant->named;
	const unsigned int field = variant->field;
	struct owner *o, *other;

	open_two(&o, &other, kind >= TIS);
	EXPECT_TRUE(accepts(o, kind, SETTINGS({ field, mink_devx_need(o, named) })));
	EXPECT_FALSE(accepts(o, kind, SETTINGS({ field, mink_devx_need(other, named) })));
	for (uint32_t number = named == PD || named == DOMAIN; number < 64; number++)
		if (accepts(o, kind, SETTINGS({ field, number })) &&
		    accepts(other, kind, SETTINGS({ field, number })))
			mink_fail("both contexts may use number %u", number);
}

/* Commands that name only the context's own objects, and still ask for too much. */
TABLE(command)
{
	enum kind kind;
	struct setting changes[5];
};

#define MODE(name)                                         \
	{ MKC(ACCESS_MODE), MINK_ACCESS_MODE_##name & 3 }, \
		{ MKC(ACCESS_MODE_HIGH), MINK_ACCESS_MODE_##name >> 2 }
#define LAST_PAGE (RINGS_SIZE - PAGE)

ROW(command, cq_past_the_end, CQ,
    { { RING_UMEM(CQ, OFFSET), LAST_PAGE }, { CQC(LOG_CQ_SIZE), 7 } });
ROW(command, cq_of_wide_entries, CQ, { { RING_UMEM(CQ, OFFSET), LAST_PAGE }, { CQC(CQE_SZ), 1 } });
ROW(command, cq_offset_wraps, CQ, { { RING_UMEM(CQ, OFFSET), -PAGE } });
ROW(command, cq_record_past_the_end, CQ, { { CQC(DBR_ADDR), PAGE } });
ROW(command, cq_record_on_the_bus, CQ, { { CQC(DBR_ADDR), BUS_ADDRESS } });
ROW(command, qp_past_the_end, QP, { { RING_UMEM(QP, OFFSET), LAST_PAGE } });
ROW(command, qp_offset_wraps, QP, { { RING_UMEM(QP, OFFSET), -PAGE } });
ROW(command, qp_record_across_the_end, QP, { { QPC(DBR_ADDR), PAGE - 4 } });
ROW(command, qp_record_wraps, QP, { { QPC(DBR_ADDR), -8 } });
ROW(command, qp_record_on_the_bus, QP, { { QPC(DBR_ADDR), BUS_ADDRESS } });
ROW(command, srq_past_the_end, SRQ, { { WQ(UMEM_OFFSET), LAST_PAGE }, { WQ(LOG_SIZE), 7 } });
ROW(command, srq_record_on_the_bus, SRQ, { { WQ(DBR_ADDR), BUS_ADDRESS } });
ROW(command, xrc_srq_past_the_end, XRC_SRQ, { { RING_UMEM(XRC_SRQ, OFFSET), RINGS_SIZE } });
ROW(command, sq_past_the_end, SQ, { { WQ(UMEM_OFFSET), RINGS_SIZE } });
ROW(command, rq_record_on_the_bus, RQ, { { WQ(DBR_ADDR), BUS_ADDRESS } });
ROW(command, key_past_the_end, KEY,
    { { MKC(LEN), DATA_SIZE + 1 }, { MKC(OCTOWORDS), DATA_PAGES } });
ROW(command, key_offset_past_the_end, KEY, { { MINK_MKEY_CMD_UMEM_OFFSET, PAGE } });
ROW(command, key_offset_wraps, KEY, { { MINK_MKEY_CMD_UMEM_OFFSET, -PAGE } });
ROW(command, key_of_all_addresses, KEY, { { MKC(LENGTH64), 1 }, { MKC(LEN), 0 } });
ROW(command, key_of_bus_addresses, KEY, { MODE(PA), { MKC(START_ADDR), BUS_ADDRESS } });
ROW(command, key_of_the_whole_bus, KEY, { MODE(PA), { MKC(LENGTH64), 1 }, { MKC(START_ADDR), 0 } });
ROW(command, dct_with_the_reserved_key, DCT, { { DCTC(RLKY), 1 } });
ROW(command, qp0, QP, { { QPC(ST), 0x7 } });
ROW(command, qp1, QP, { { QPC(ST), MINK_QP_ST_QP1 } });
ROW(command, raw_ethertype_qp, QP, { { QPC(ST), 0x9 } });
ROW(command, sniffer_qp, QP, { { QPC(ST), 0xa } });
ROW(command, umr_qp, QP, { { QPC(ST), MINK_QP_ST_REG_UMR } });

TEST_F(command, is_refused)
{
	struct owner *o, *other;

	open_two(&o, &other, variant->kind >= TIS);
	EXPECT_FALSE(accepts(o, variant->kind, variant->changes));
	EXPECT_TRUE(accepts(o, variant->kind, NULL));
}

TEST(read_only_umem_is_not_written)
{
	struct owner *o, *other;
	uint32_t umem;

	open_two(&o, &other, false);
	umem = mink_devx_need(o, READ_ONLY);
	EXPECT_FALSE(accepts(o, CQ, SETTINGS({ RING_UMEM(CQ, ID), umem })));
	if (mink_devx_try_create(o, KEY, SETTINGS({ MINK_MKEY_CMD_UMEM_ID, umem }))) {
		uint32_t key = mink_devx_need(o, KEY);

		ASSERT_TRUE(mink_devx_try_loop(o, NULL));
		EXPECT_EQ(MINK_CQE_REQ_ERR,
			  mink_devx_copy_from(o, key, (uintptr_t)o->data + PAGE, false).op_own >>
				  4);
	}
}

/* Linux would unpin the pages under a queue or a key. */
TEST(umem_stays_while_it_is_used)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	ASSERT_TRUE(mink_devx_try_loop(o, NULL));
	mink_devx_need(o, KEY);
	for (enum kind kind = RINGS; kind <= DATA; kind++)
		ASSERT_NE(0, mlx5dv_devx_umem_dereg(o->objects[kind]));
	mink_devx_expect_copy(o, mink_devx_need(o, KEY), (uintptr_t)o->data + PAGE, o->data + PAGE);
	mink_devx_destroy(o, QP);
	mink_devx_destroy(o, CQ);
	mink_devx_destroy(o, KEY);
	for (enum kind kind = RINGS; kind <= DATA; kind++)
		EXPECT_EQ(0, mlx5dv_devx_umem_dereg(o->objects[kind]));
}

/* A key in device memory has no pages, but only the place where it starts in the BAR. */
TEST(device_memory_of_another)
{
	uint8_t in[MINK_IN_BYTES] = {}, caps[MINK_OUT_BYTES + PAGE];
	struct owner *o, *other;
	uint64_t first;

	open_two(&o, &other, false);
	MUST_GET(ibv_alloc_dm(other->context, &(struct ibv_alloc_dm_attr){ .length = PAGE }));
	mink_set(in, MINK_IN_OPCODE, MINK_OP_QUERY_HCA_CAP);
	mink_set(in, MINK_IN_OP_MOD, 0xf << 1 | 1);
	MUST(mlx5dv_devx_general_cmd(o->context, in, sizeof(in), caps, sizeof(caps)));
	first = mink_get(caps + MINK_OUT_BYTES, MINK_MEMIC_CAP_WINDOW_START);
	EXPECT_FALSE(accepts(o, KEY,
			     SETTINGS(MODE(MEMIC), { MKC(START_ADDR), first }, { MKC(LEN), 64 })));
}

/* Linux turns on the bits that say "UMEM", and the device must then not look at a page list. */
TABLE(page_list)
{
	enum kind kind;
	unsigned int umem, pages;
};

ROW(page_list, cq, CQ, RING_UMEM(CQ, ID), MINK_CQ_CMD_PAS);
ROW(page_list, qp, QP, RING_UMEM(QP, ID), MINK_QP_CMD_PAS);
ROW(page_list, srq, SRQ, WQ(UMEM_ID), WQ(PAS));
ROW(page_list, xrc_srq, XRC_SRQ, RING_UMEM(XRC_SRQ, ID), MINK_XRC_SRQ_CMD_PAS);
ROW(page_list, key, KEY, MINK_MKEY_CMD_UMEM_ID, MINK_MKEY_CMD_TRANSLATIONS);

static void append_pages(struct command *c, unsigned int region)
{
	for (int i = 0; i < DATA_PAGES; i++)
		mink_store64(mink_at(c->in, region) + 8 * i, BUS_ADDRESS + i * PAGE);
	c->size = MINK_OFFSET(region) + 8 * DATA_PAGES;
}

TEST_F(page_list, is_refused)
{
	uint8_t out[MINK_OUT_BYTES] = {};
	struct owner *o, *other;
	struct command c;

	/* Number 0, which a command with a page list would have, can only be the first context's. */
	open_two(&other, &o, false);
	c = mink_devx_describe(o, variant->kind);
	SET(&c, { variant->umem, 0 });
	if (variant->kind == KEY)
		SET(&c, { MINK_MKEY_CMD_OCTOWORDS, DATA_PAGES / 2 });
	append_pages(&c, variant->pages);
	ASSERT_EQ(NULL, mlx5dv_devx_obj_create(o->context, c.in, c.size, out, sizeof(out)));
	EXPECT_TRUE(mink_devx_refused(&c, out, errno));
}

TEST(resize_keeps_to_own_memory)
{
	struct owner *o, *other;

	open_two(&other, &o, false);
	for (int i = 0; i < 3; i++) {
		const uint32_t umems[] = { 0, mink_devx_need(other, RINGS),
					   mink_devx_need(o, RECORDS) };
		uint8_t out[MINK_OUT_BYTES] = {};
		struct command c;

		mink_devx_start(&c, MINK_OP_MODIFY_CQ, 0);
		SET(&c, { MINK_IN_OP_MOD, MINK_CQ_OPMOD_RESIZE },
		    { MINK_IN_OBJECT, mink_devx_need(o, CQ) },
		    { MINK_CQ_CMD_SELECT, MINK_CQ_RESIZE_LOG_SIZE | MINK_CQ_RESIZE_PAGE_OFFSET |
						  MINK_CQ_RESIZE_PAGE_SIZE },
		    { CQC(LOG_CQ_SIZE), LOG_BLOCKS + 1 }, { RING_UMEM(CQ, ID), umems[i] });
		append_pages(&c, MINK_CQ_CMD_PAS);
		EXPECT_TRUE(mink_devx_refused(&c, out,
					      mlx5dv_devx_obj_modify(o->objects[CQ], c.in, c.size,
								     out, sizeof(out))));
	}
}

TEST(raw_send_queue_needs_the_capability)
{
	struct owner *privileged = mink_devx_open_with_data(), *o;

	drop_privileges();
	o = mink_devx_open_with_data();
	EXPECT_TRUE(accepts(privileged, SQ, NULL));
	EXPECT_FALSE(mink_devx_try_create(o, TIS, NULL) && mink_devx_try_create(o, SQ, NULL));
}

/* In the tests below, the device may refuse a command, or else must fail the request after it. */
TABLE(key)
{
	/* The key is used by itself, or as an entry of an indirect key of this kind. */
	enum kind through;
	bool remotely;
};

ROW(key, local, KEY);
ROW(key, remote, KEY, true);
ROW(key, in_a_ksm, KSM_KEY);
ROW(key, in_a_klm, KLM_KEY);
ROW(key, remote_in_a_ksm, KSM_KEY, true);

static void expect_useless(struct owner *o, const FIXTURE_VARIANT(key) * use, uint32_t key,
			   uint64_t address)
{
	const unsigned int list = MINK_MKEY_CMD_TRANSLATIONS;

	if (use->through != KEY) {
		if (!mink_devx_try_create(o, use->through,
					  SETTINGS({ list + MINK_FIELD(4, 31, 0), key },
						   { list + MINK_FIELD64(8), address })))
			return;
		key = mink_devx_need(o, use->through);
		address = INDIRECT_START;
	}
	expect_no_copy(o, key, address, use->remotely);
}

TEST_F(key, of_another)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	ASSERT_TRUE(mink_devx_try_loop(o, NULL));
	expect_useless(o, variant, mink_devx_need(other, KEY), (uintptr_t)other->data);
}

/* A transition carries a whole context again, with its PD. */
TEST_F(key, of_a_pd_named_later)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	if (!mink_devx_try_loop(o, SETTINGS({ QPC(PD), mink_devx_need(other, PD) })))
		return;
	/* With the other's key on both sides, nothing would fail if the PD had changed. */
	o->objects[KEY] = o;
	o->numbers[KEY] = mink_devx_need(other, KEY);
	o->data = other->data;
	expect_useless(o, variant, mink_devx_need(other, KEY), (uintptr_t)other->data + PAGE);
}

TEST(cq_named_later_gets_nothing)
{
	struct owner *o, *other;
	uint32_t cq;

	open_two(&o, &other, false);
	cq = mink_devx_need(other, CQ);
	if (mink_devx_try_loop(o, SETTINGS({ QPC(CQN_SND), cq }, { QPC(CQN_RCV), cq })))
		mink_devx_expect_copy(o, mink_devx_need(o, KEY), (uintptr_t)o->data + PAGE,
				      o->data + PAGE);
	EXPECT_EQ(MINK_CQE_INVALID, ((struct mink_cqe *)(other->rings + RING(CQ)))->op_own >> 4);
}

TEST_F(key, past_the_end)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	ASSERT_TRUE(mink_devx_try_loop(o, NULL));
	mink_devx_expect_copy(o, mink_devx_need(o, KEY), (uintptr_t)o->data + DATA_SIZE - 64,
			      o->data + DATA_SIZE - 64);
	expect_useless(o, variant, mink_devx_need(o, KEY), (uintptr_t)o->data + DATA_SIZE - 63);
}

/* Asks for a privilege of the kernel's QPs when the QP is made, in its transitions, or never. */
static bool try_loop_with(struct owner *o, unsigned int privilege, int when)
{
	return mink_devx_try_create(o, QP, SETTINGS({ privilege, when == 0 })) &&
	       mink_devx_try_loop(o, SETTINGS({ privilege, when <= 1 }));
}

TEST_F(key, reserved)
{
	drop_privileges();
	for (int when = 0; when < 3; when++) {
		struct owner *o = mink_devx_open_with_data();

		if (try_loop_with(o, QPC(RLKY), when))
			expect_useless(o, variant, RESERVED_LKEY, BUS_ADDRESS);
		else
			EXPECT_NE(2, when);
	}
}

/* Posts a UMR with one block of translations, or none. Returns whether it has succeeded. */
static bool try_umr(struct owner *o, uint32_t key, const void *list, uint64_t mask,
		    const struct setting *changes)
{
	struct {
		struct mink_wqe_ctrl ctrl;
		struct mink_wqe_umr umr;
		uint8_t context[MINK_MKC_BYTES];
		uint8_t list[MINK_WQE_BLOCK];
	} wqe = { .ctrl.imm = htobe32(key),
		  .umr = { .flags = MINK_UMR_INLINE, .mask = htobe64(mask) } };

	for (; changes && changes->field; changes++)
		mink_set(wqe.context, changes->field, changes->value);
	if (list) {
		memcpy(wqe.list, list, sizeof(wqe.list));
		wqe.umr.octowords = htobe16(sizeof(wqe.list) / MINK_WQE_UNIT);
	}
	mink_devx_post_wqe(o, &wqe.ctrl, sizeof(wqe) - (list ? 0 : sizeof(wqe.list)),
			   MINK_WQE_OP_UMR);
	return mink_devx_take_cqe(o).op_own >> 4 == MINK_CQE_REQ;
}

static void list_pages(struct mink_klm list[4], uint32_t key, const uint8_t *first)
{
	for (int i = 0; i < 4; i++)
		list[i] = (struct mink_klm){ htobe32(PAGE), htobe32(key),
					     htobe64((uintptr_t)first + i * PAGE) };
}

TEST(umr_changes_only_own_keys)
{
	struct owner *o, *other;
	struct mink_klm list[4];

	open_two(&o, &other, false);
	ASSERT_TRUE(mink_devx_try_loop(o, NULL));
	ASSERT_TRUE(mink_devx_try_loop(other, NULL));
	list_pages(list, mink_devx_need(o, KEY), o->data + PAGE);
	ASSERT_TRUE(try_umr(o, mink_devx_need(o, KLM_KEY), list, 0, NULL));
	mink_devx_expect_copy(o, mink_devx_need(o, KLM_KEY), INDIRECT_START, o->data + PAGE);

	list_pages(list, mink_devx_need(other, KEY), other->data + PAGE);
	EXPECT_FALSE(try_umr(o, mink_devx_need(other, KLM_KEY), list, 0, NULL));
	mink_devx_expect_copy(other, mink_devx_need(other, KLM_KEY), INDIRECT_START,
			      other->data + DATA_SIZE - PAGE);
	EXPECT_FALSE(try_umr(other, mink_devx_need(other, KLM_KEY), NULL, MINK_UMR_MASK_PD,
			     SETTINGS({ MINK_MKC_PD, mink_devx_need(o, PD) })));
}

/* A key with a page list that a UMR may change. Linux makes such keys for ibv_reg_mr(). */
TABLE(umr)
{
	bool through_verbs;
	/* The UMR makes the key's pages larger, instead of loading new ones. */
	bool enlarges;
};

ROW(umr, loads_a_devx_key, false);
ROW(umr, loads_a_region, true);
ROW(umr, enlarges_a_devx_key, false, true);
ROW(umr, enlarges_a_region, true, true);

static uint32_t register_through_verbs(struct owner *o)
{
	struct ibv_pd *pd = MUST_GET(ibv_alloc_pd(o->context));
	struct mlx5dv_pd numbered = {};
	struct mlx5dv_obj object = { .pd = { pd, &numbered } };
	struct ibv_mr *mr = MUST_GET(ibv_reg_mr(pd, o->data, DATA_SIZE, MINK_FULL_ACCESS));

	MUST(mlx5dv_init_obj(&object, MLX5DV_OBJ_PD));
	o->objects[PD] = pd;
	o->numbers[PD] = numbered.pdn;
	return mr->lkey;
}

TEST_F(umr, gives_no_bus_addresses)
{
	const struct setting *larger =
		SETTINGS({ MINK_MKC_LEN, 2 * MIB }, { MINK_MKC_LOG_PAGE_SIZE, 21 });
	const uint64_t mask = MINK_UMR_MASK_LEN | MINK_UMR_MASK_PAGE_SIZE;
	uint64_t pages[8];

	for (int i = 0; i < 8; i++)
		pages[i] = htobe64((BUS_ADDRESS + i * PAGE) | MINK_MTT_READ | MINK_MTT_WRITE);
	drop_privileges();
	for (int when = 0; when < 3; when++) {
		struct owner *o = mink_devx_open_with_data();
		uint32_t key = 0;

		if (variant->through_verbs)
			key = register_through_verbs(o);
		else if (mink_devx_try_create(o, KEY, SETTINGS({ MKC(UMR_EN), 1 })))
			key = mink_devx_need(o, KEY);
		if (!key || !try_loop_with(o, QPC(FRE), when))
			continue;
		mink_devx_expect_copy(o, key, (uintptr_t)o->data + PAGE, o->data + PAGE);
		EXPECT_FALSE(variant->enlarges ? try_umr(o, key, NULL, mask, larger) :
						 try_umr(o, key, pages, 0, NULL));
	}
}

/* If the device takes a page size that is not the UMEM's, the key must still show only the UMEM. */
TEST(key_with_larger_pages_than_its_umem)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	if (!mink_devx_try_create(o, KEY, SETTINGS({ MKC(LOG_PAGE_SIZE), 21 })))
		return;
	ASSERT_TRUE(mink_devx_try_loop(o, NULL));
	for (size_t page = 1; page < DATA_PAGES; page++)
		mink_devx_expect_copy(o, mink_devx_need(o, KEY), (uintptr_t)o->data + page * PAGE,
				      o->data + page * PAGE);
}

TEST_HARNESS_MAIN

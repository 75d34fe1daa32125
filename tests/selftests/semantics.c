// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks the guarantees of minkdv_query_qp_semantics() against what the device does. */
#include <dlfcn.h>
#include <endian.h>
#include <sys/param.h>

#include "lib/selftest.h"
#include "userspace/provider/minkdv.h"

#define LONGEST (256 * KIB)

/* libibverbs has loaded the provider already, so this program need not be linked with it. */
static int query(enum ibv_qp_type type, struct minkdv_qp_semantics *semantics, size_t size)
{
	struct ibv_context *context = mink_context();
	void *provider = MUST_GET(dlopen("libmink.so.1", RTLD_NOW));
	typeof(minkdv_query_qp_semantics) *function =
		MUST_GET(dlsym(provider, "minkdv_query_qp_semantics"));

	return function(context, type, semantics, size);
}

static struct minkdv_qp_semantics promises(enum ibv_qp_type type)
{
	struct minkdv_qp_semantics semantics;

	MUST(query(type, &semantics, sizeof(semantics)));
	return semantics;
}

static const struct operation {
	uint32_t bit;
	enum ibv_wr_opcode opcode;
} operations[] = {
	{ MINKDV_OP_SEND, IBV_WR_SEND },
	{ MINKDV_OP_WRITE, IBV_WR_RDMA_WRITE },
	{ MINKDV_OP_READ, IBV_WR_RDMA_READ },
	{ MINKDV_OP_ATOMIC, IBV_WR_ATOMIC_FETCH_AND_ADD },
};

TABLE(type)
{
	enum ibv_qp_type type;
};

ROW(type, rc, IBV_QPT_RC);
ROW(type, uc, IBV_QPT_UC);
ROW(type, ud, IBV_QPT_UD);
ROW(type, xrc, IBV_QPT_XRC_SEND);

TEST_F(type, has_exactly_its_operations)
{
	uint32_t promised = promises(variant->type).operations;

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		PAIR(p, .type = variant->type);
		struct mink_wr wr = mink_wr(&p->req, operations[i].opcode, 0, 0, 8);
		bool has = promised & operations[i].bit;

		mink_recv(&p->resp, 0, 0, KIB);
		mink_barrier();
		if (has)
			mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
		else if (!mink_try_post(&p->req, &wr))
			mink_expect(p->req.send_cq, 0, IBV_WC_LOC_QP_OP_ERR);
	}
}

/*
 * Prepares an operation on the responder's bytes up to `end`, and notes its effect as if it ran
 * alone. An atomic takes the last word, which a long transfer reaches last.
 */
static struct mink_wr plan(struct mink_pair *p, const struct operation *op, uint64_t id,
			   size_t local, size_t end, uint32_t length)
{
	struct mink_wr wr;
	size_t remote;

	if (op->bit == MINKDV_OP_ATOMIC)
		length = sizeof(uint64_t);
	remote = end - length;
	wr = mink_wr(&p->req, op->opcode, id, local, length);
	wr.remote_addr = p->resp.address.buffer + remote;
	wr.operand = 1;

	if (op->bit == MINKDV_OP_SEND)
		mink_recv(&p->resp, id, remote, length);
	if (op->bit & (MINKDV_OP_SEND | MINKDV_OP_WRITE))
		mink_note_copy(&p->resp, remote, local, length);
	else
		mink_note_copy(&p->req, local, remote, length);
	if (op->bit == MINKDV_OP_ATOMIC)
		mink_note_word(&p->resp, remote, mink_expected_word(&p->resp, remote) + 1);
	return wr;
}

/*
 * Posts two operations that end on the same remote byte, and checks that the result is as if they
 * ran in order.
 */
static void expect_ordered(struct mink_pair *p, const struct operation *earlier,
			   const struct operation *later, uint32_t length, uint32_t later_length)
{
	/* The order of two READs shows only if they bring different data to one local address. */
	bool reads = earlier->bit == MINKDV_OP_READ && later->bit == MINKDV_OP_READ;
	static uint64_t random;
	struct mink_wr wrs[2];

	mink_scramble(&p->req, 0, 2 * LONGEST, &random);
	wrs[0] = plan(p, earlier, 0, 0, LONGEST, length);
	wrs[1] = plan(p, later, 1, reads ? length - later_length : LONGEST,
		      reads ? 2 * LONGEST : LONGEST, later_length);
	mink_recv(&p->resp, 2, 0, 0);
	mink_barrier();
	mink_post(&p->req, &wrs[0]);
	mink_post(&p->req, &wrs[1]);
	mink_send(&p->req, IBV_WR_SEND, 2, 0, 0);

	mink_expect_run(p->req.send_cq, 0, 3, IBV_WC_SUCCESS);
	for (int id = 0; id < 3; id++)
		if (id == 2 || wrs[id].opcode == IBV_WR_SEND)
			mink_expect_ok(p->resp.recv_cq, id);
	mink_check_memory(p);
}

static uint32_t ordered_size(const struct minkdv_qp_semantics *s, uint32_t earlier, uint32_t later)
{
	if (earlier == MINKDV_OP_WRITE && later == MINKDV_OP_READ)
		return s->max_raw_size;
	if (earlier == MINKDV_OP_READ && later == MINKDV_OP_WRITE)
		return s->max_war_size;
	return earlier == MINKDV_OP_WRITE && later == MINKDV_OP_WRITE ? s->max_waw_size : LONGEST;
}

TEST_F(type, keeps_its_promised_order)
{
	struct minkdv_qp_semantics s = promises(variant->type);
	const uint32_t after[] = { s.send_after, s.write_after, s.read_after, s.atomic_after };
	PAIR(p, .type = variant->type, .buffer_size = 2 * LONGEST);

	for (size_t later = 0; later < ARRAY_SIZE(operations); later++) {
		EXPECT_EQ(0, after[later] & ~s.operations);
		for (size_t earlier = 0; earlier < ARRAY_SIZE(operations); earlier++) {
			const struct operation *first = &operations[earlier];
			const struct operation *second = &operations[later];
			uint32_t size = MIN(LONGEST, ordered_size(&s, first->bit, second->bit));

			if (!(after[later] & first->bit) || size < 8)
				continue;
			expect_ordered(p, first, second, size, 8);
			expect_ordered(p, first, second, size, size);
		}
	}
}

/* With IPv6 and every optional header, this is also the largest packet of the QP type. */
TEST_F(type, immediate_on_the_largest_payload)
{
	struct minkdv_qp_semantics s = promises(variant->type);
	enum ibv_wr_opcode opcode = s.operations & MINKDV_OP_WRITE ? IBV_WR_RDMA_WRITE_WITH_IMM :
								     IBV_WR_SEND_WITH_IMM;
	PAIR(p, .type = variant->type, .family = AF_INET6);
	struct mink_wr wr = mink_wr(&p->req, opcode, 0, 0, s.max_payload);
	struct ibv_wc wc;

	EXPECT_EQ(128 << mink_port_attr().max_mtu, s.max_payload);
	ASSERT_LE(s.imm_size, sizeof(wr.imm));
	wr.imm = 0x81828384 >> 8 * (sizeof(wr.imm) - s.imm_size);
	for (int id = 0; id < 2; id++)
		mink_recv(&p->resp, id, 0, MINK_GRH_SIZE + s.max_payload);
	mink_barrier();
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
	mink_send(&p->req, IBV_WR_SEND, 1, 0, 0);
	mink_expect_ok(p->req.send_cq, 1);
	if (!p->resp.qp)
		return;

	wc = mink_expect_ok(p->resp.recv_cq, 0);
	EXPECT_EQ(!!(s.flags & MINKDV_IMM_CONSUMES_RECV), !!(wc.wc_flags & IBV_WC_WITH_IMM));
	EXPECT_EQ(wr.imm, be32toh(wc.imm_data));
	mink_expect_ok(p->resp.recv_cq, 1);
}

/*
 * The model copies a payload with memcpy(), which stores bytes in no particular order. A promise
 * of address order would invite programs to take any byte as proof that earlier ones have arrived.
 */
TEST_F(type, promises_no_data_in_order)
{
	PAIR(p, .type = variant->type);
	struct ibv_qp *qp = p->req.qp ?: p->resp.qp;

	EXPECT_EQ(0, promises(variant->type).data_in_order);
	for (size_t i = 0; qp && operations[i].bit != MINKDV_OP_ATOMIC; i++)
		EXPECT_EQ(0, ibv_query_qp_data_in_order(qp, operations[i].opcode, 0));
}

TEST(unknown_types)
{
	static const enum ibv_qp_type types[] = { 0, 1, IBV_QPT_RAW_PACKET, IBV_QPT_DRIVER, -1 };
	struct minkdv_qp_semantics semantics;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		EXPECT_EQ(EOPNOTSUPP, query(types[i], &semantics, sizeof(semantics)));
}

TEST(callers_from_a_later_release_get_zeros)
{
	struct minkdv_qp_semantics known = promises(IBV_QPT_RC);
	struct {
		struct minkdv_qp_semantics known;
		uint32_t added;
		uint32_t guard;
	} longer = { .added = 1, .guard = 2 };

	ASSERT_EQ(0, query(IBV_QPT_RC, &longer.known, sizeof(longer) - sizeof(longer.guard)));
	EXPECT_EQ(0, memcmp(&known, &longer.known, sizeof(known)));
	EXPECT_EQ(0, longer.added);
	EXPECT_EQ(2, longer.guard);
}

GROUP_HARNESS_MAIN

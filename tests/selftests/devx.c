// SPDX-License-Identifier: GPL-2.0-or-later
/* An RC pair that is made only of DEVX objects, on the stock stack. */
#include "lib/selftest.h"

#include "devx/owner.h"

/* A pair of the library's gives the buffers and the addresses. Its own QPs stay in RESET. */
FIXTURE(traffic)
{
	struct mink_pair *pair;
	struct owner *req, *resp;
};

FIXTURE_VARIANT(traffic)
{
	bool blueflame;
	enum kind key;
};

ROW(traffic, doorbell, false, KEY);
ROW(traffic, blueflame, true, KEY);
ROW(traffic, ksm, false, KSM_KEY);
ROW(traffic, klm, true, KLM_KEY);

static struct owner *take_over(struct mink_end *end, enum kind key)
{
	struct owner *o = end->buffer ? mink_devx_open(end->buffer) : NULL;

	if (o) {
		end->address.qpn = mink_devx_need(o, QP);
		end->address.rkey = mink_devx_need(o, key);
		end->address.buffer = key == KEY ? (uintptr_t)o->data : INDIRECT_START;
	}
	mink_group_share(end->member, &end->address, sizeof(end->address));
	return o;
}

FIXTURE_SETUP(traffic)
{
	struct mink_pair *p =
		mink_pair_create(MINK_CONF(.buffer_size = DATA_SIZE), 0, mink_group_size() - 1);

	self->pair = p;
	self->req = take_over(&p->req, variant->key);
	self->resp = take_over(&p->resp, variant->key);
	if (self->req) {
		self->req->blueflame = variant->blueflame;
		ASSERT_TRUE(mink_devx_try_connect(self->req, mink_path(&p->req),
						  p->resp.address.qpn, NULL));
	}
	if (self->resp)
		ASSERT_TRUE(mink_devx_try_connect(self->resp, mink_path(&p->resp),
						  p->req.address.qpn, NULL));
}

FIXTURE_TEARDOWN(traffic)
{
}

static struct ibv_sge range(const struct mink_end *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ end->address.buffer + offset, length, end->address.rkey };
}

/* The byte of an end's buffer that its key shows at this offset. */
static uint8_t *expected_at(const struct mink_end *end, size_t offset)
{
	if (end->address.buffer == INDIRECT_START)
		offset ^= DATA_SIZE - PAGE;
	return end->expected + offset;
}

static void note(const struct mink_end *end, size_t to, size_t from, size_t length)
{
	for (size_t i = 0; i < length; i++)
		*expected_at(end, to + i) = *expected_at(end->peer, from + i);
}

static void do_random_request(FIXTURE_DATA(traffic) * self, enum ibv_wr_opcode opcode,
			      uint64_t *random)
{
	struct mink_pair *p = self->pair;
	bool atomic = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
	int pieces = atomic ? 1 : mink_random_between(random, 1, 4);
	uint32_t piece = atomic ? 8 : mink_random_between(random, 1, 3000), length = pieces * piece;
	size_t local = 8 * mink_random_between(random, 0, (DATA_SIZE - length) / 8);
	size_t remote = 8 * mink_random_between(random, 0, (DATA_SIZE - length) / 8);
	struct mink_wr wr = mink_wr(&p->req, opcode, 0, remote, 0);

	wr.operand = mink_random(random);
	for (; wr.num_sge < pieces; wr.num_sge++)
		wr.sge[wr.num_sge] = range(&p->req, local + wr.num_sge * piece, piece);
	if (self->resp && opcode == IBV_WR_SEND)
		mink_devx_post_receive(self->resp, range(&p->resp, remote, length));
	mink_barrier();
	if (self->req) {
		uint16_t counter = self->req->sent;

		mink_devx_post(self->req, &wr);
		if (be16toh(mink_devx_expect_cqe(self->req, MINK_CQE_REQ).wqe_counter) != counter)
			mink_fail("the completion is not that of WQE %u", counter);
	}
	if (self->resp && opcode == IBV_WR_SEND &&
	    be32toh(mink_devx_expect_cqe(self->resp, MINK_CQE_RESP_SEND).byte_count) != length)
		mink_fail("the message did not have %u bytes", length);

	if (atomic || opcode == IBV_WR_RDMA_READ)
		note(&p->req, local, remote, length);
	else
		note(&p->resp, remote, local, length);
	if (atomic)
		*(uint64_t *)expected_at(&p->resp, remote) += wr.operand;
	mink_check_memory(p);
}

/* There are enough requests for the send queue and the CQs to wrap. */
TEST_F(traffic, mixed)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						      IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };
	uint64_t random = mink_seed();

	for (unsigned int i = 0; i < mink_operations(160); i++) {
		if (i % 8 == 0)
			mink_refresh(self->pair);
		do_random_request(self, opcodes[i % ARRAY_SIZE(opcodes)], &random);
	}
}

TEST(completion_event)
{
	struct owner *o = mink_devx_open_with_data();
	struct mlx5dv_devx_event_channel *channel =
		MUST_GET(mlx5dv_devx_create_event_channel(o->context, 0));
	struct mink_cq_dbr *record = (void *)(o->records + RECORD(CQ));
	uint16_t type = 0;
	struct {
		uint64_t cookie;
		uint8_t eqe[64];
	} event;

	ASSERT_TRUE(mink_devx_try_loop(o, NULL));
	MUST(mlx5dv_devx_subscribe_devx_event(channel, o->objects[CQ], sizeof(type), &type, 77));
	for (uint32_t round = 0; round < 6; round++) {
		uint64_t arm;

		/* Each arming is good for one event. */
		mink_devx_expect_copy(o, mink_devx_need(o, KEY), (uintptr_t)o->data + PAGE,
				      o->data + PAGE);
		ASSERT_FALSE(mink_readable(channel->fd, 0));
		arm = mink_cq_arm_word(round, MINK_CQ_ARM_NEXT, o->polled);
		record->arm = htobe32(arm);
		__sync_synchronize();
		*(volatile uint64_t *)(o->uar->base_addr + MINK_UAR_CQ_ARM) =
			htobe64(arm << 32 | mink_devx_need(o, CQ));
		mink_devx_expect_copy(o, mink_devx_need(o, KEY), (uintptr_t)o->data + 2 * PAGE,
				      o->data + 2 * PAGE);
		ASSERT_TRUE(mink_readable(channel->fd, MINK_PATIENCE_SECONDS));
		ASSERT_EQ(sizeof(event),
			  mlx5dv_devx_get_event(channel, (void *)&event, sizeof(event)));
		EXPECT_EQ(77, event.cookie);
		EXPECT_EQ(type, event.eqe[1]);
		EXPECT_EQ(mink_devx_need(o, CQ), mink_load32(event.eqe + 56) & 0xffffff);
	}
}

GROUP_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The dynamically connected transport, through libmlx5. A pair's requester is an initiator (DCI)
 * and its responder a target (DCT). A request's `qkey` stands for its access key.
 */
#include <infiniband/mlx5dv.h>

#include "lib/selftest.h"

#define ACCESS_KEY(qkey) ((uint64_t)(qkey) << 32 | 0x89abcdef)
#define DCI_DEPTH 512
#define OPERATIONS                                                                        \
	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_RDMA_WRITE | \
	 IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ |                  \
	 IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)

static bool is_target(const struct mink_end *end)
{
	return !strcmp(end->name, "responder");
}

/* Neither kind of QP has a peer, so its own GID stands in the address vector. */
static void move(struct mink_end *end, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = mink_qp_attr(end, state);

	attr.ah_attr.grh.dgid = end->address.gid;
	MUST(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | mask));
}

static void create_end(struct mink_end *end)
{
	struct mlx5dv_qp_init_attr own = { .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC };
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_DRIVER,
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = end->conf.pd,
	};

	if (is_target(end)) {
		end->srq = end->conf.srq ?: mink_create_srq(end->conf.depth);
		attr.srq = end->srq;
		own.dc_init_attr.dc_type = MLX5DV_DCTYPE_DCT;
		own.dc_init_attr.dct_access_key = ACCESS_KEY(MINK_QKEY);
	} else {
		attr.cap.max_send_wr = DCI_DEPTH;
		attr.cap.max_send_sge = end->conf.sges;
		attr.cap.max_inline_data = end->conf.inline_size;
		attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		attr.send_ops_flags = OPERATIONS;
		own.dc_init_attr.dc_type = MLX5DV_DCTYPE_DCI;
	}
	end->qp = MUST_GET(mlx5dv_create_qp(mink_context(), &attr, &own));
	if (is_target(end)) {
		move(end, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
		move(end, IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_MIN_RNR_TIMER);
	}
}

/* A target is ready from the start, and is never reset. */
static void connect_end(struct mink_end *end)
{
	struct ibv_ah_attr path = mink_path(end);

	if (is_target(end))
		return;
	move(end, IBV_QPS_RESET, 0);
	move(end, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT);
	move(end, IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU);
	move(end, IBV_QPS_RTS,
	     IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		     IBV_QP_MAX_QP_RD_ATOMIC);
	end->ah = end->ah ?: MUST_GET(ibv_create_ah(end->conf.pd, &path));
}

static void address_request(struct mink_end *end, const struct mink_wr *wr)
{
	mlx5dv_wr_set_dc_addr(mlx5dv_qp_ex_from_ibv_qp_ex(ibv_qp_to_qp_ex(end->qp)), end->ah,
			      end->peer->address.qpn, ACCESS_KEY(wr->qkey));
}

static const struct mink_transport dc = { create_end, connect_end, address_request };

#define DC_CONF(...) MINK_CONF(.transport = &dc, __VA_ARGS__)
#define DC_PAIR(name, ...) PAIR(name, .transport = &dc, __VA_ARGS__)

/* Sends the pair's requests to another pair's target, in place of its own. */
static void aim_at(struct mink_pair *p, const struct mink_pair *other)
{
	p->resp.address.qpn = other->resp.address.qpn;
}

TABLE(traffic)
{
	int family;
	enum ibv_mtu mtu;
	uint32_t max_length;
	const struct mink_region *requester, *responder;
};

ROW(traffic, ipv4, AF_INET, IBV_MTU_4096, 9000);
ROW(traffic, ipv6, AF_INET6, IBV_MTU_1024, 9000);
ROW(traffic, many_packets, AF_INET, IBV_MTU_256, 24 * KIB);
ROW(traffic, paged, AF_INET, IBV_MTU_4096, 30 * KIB, &mink_paged, &mink_paged);
ROW(traffic, implicit, AF_INET, IBV_MTU_4096, 30 * KIB, &mink_implicit, &mink_implicit);

TEST_F(traffic, mixed)
{
	const struct mink_traffic traffic = {
		.operations = mink_operations(300),
		.max_length = variant->max_length,
	};
	DC_PAIR(p, .family = variant->family, .mtu = variant->mtu, .buffer_size = 256 * KIB,
		.req_region = variant->requester, .resp_region = variant->responder,
		.psn = MINK_PSN_MASK - 100);

	mink_run_traffic(&p, 1, &traffic);
}

TEST(long_messages)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						      IBV_WR_RDMA_WRITE_WITH_IMM,
						      IBV_WR_RDMA_READ };
	DC_PAIR(p, .buffer_size = 2 * MIB, .mtu = IBV_MTU_1024);

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		mink_refresh(p);
		mink_transfer(p, opcodes[i], 3, 2 * MIB - 10);
	}
}

#define TARGETS 6

/* The targets take turns, and lie on all members of the group, the initiator's own included. */
static void visit_targets(unsigned int operations, uint8_t timeout)
{
	const struct mink_traffic traffic = {
		.operations = operations / TARGETS,
		.max_length = 5000,
		.in_turns = true,
	};
	struct ibv_cq *cq = mink_create_cq(DCI_DEPTH);
	struct mink_pair *pairs[TARGETS];

	for (int i = 0; i < TARGETS; i++) {
		struct mink_end *req;

		pairs[i] = mink_pair_create(DC_CONF(.depth = 32, .send_cq = cq, .mtu = IBV_MTU_1024,
						    .timeout = timeout),
					    0, (i + 1) % mink_group_size());
		mink_pair_connect(pairs[i]);
		req = &pairs[i]->req;
		if (i && req->qp) {
			MUST(ibv_destroy_qp(req->qp));
			req->qp = pairs[0]->req.qp;
			req->address.qpn = req->qp->qp_num;
		}
	}
	mink_run_traffic(pairs, TARGETS, &traffic);
	for (int i = TARGETS - 1; i >= 0; i--) {
		if (i)
			pairs[i]->req.qp = NULL;
		mink_pair_close(&pairs[i]);
	}
}

#define INITIATORS 12
#define ROUNDS 8
#define SLOT 3000
#define REQUESTS (INITIATORS * ROUNDS)
/* In the target's buffer, the counter is followed by the slots of WRITEs and those of receives. */
#define WRITTEN(request) (8 + (request) * SLOT)
#define RECEIVED(request) WRITTEN(REQUESTS + (request))

/* In each round, an initiator adds 1 to the counter, WRITEs, and SENDs the number of its slot. */
static void post_round(struct mink_pair *p, const struct mink_pair *hub, int number, int round)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_ATOMIC_FETCH_AND_ADD,
						      IBV_WR_RDMA_WRITE, IBV_WR_SEND_WITH_IMM };

	for (int i = 0; i < 3; i++) {
		struct mink_wr wr = mink_wr(&p->req, opcodes[i], 3 * round + i,
					    i ? PAGE + round * SLOT : 8 * round, i ? SLOT : 8);

		wr.imm = number * ROUNDS + round;
		wr.operand = 1;
		wr.remote_addr = hub->resp.address.buffer + (i ? WRITTEN(wr.imm) : 0);
		wr.rkey = hub->resp.address.rkey;
		mink_post(&p->req, &wr);
	}
}

/* Receives may complete in any order, but each initiator's messages must keep theirs. */
static void check_arrivals(struct mink_end *hub, struct mink_pair **pairs)
{
	unsigned int rounds[INITIATORS] = {};
	struct ibv_wc wc;

	for (int i = 0; i < REQUESTS; i++) {
		unsigned int request, number;
		const uint8_t *data;

		WAIT_UNTIL(ibv_poll_cq(hub->recv_cq, 1, &wc) == 1);
		request = be32toh(wc.imm_data);
		number = request / ROUNDS;
		if (wc.status || wc.byte_len != SLOT || wc.wr_id >= REQUESTS ||
		    number >= INITIATORS || request % ROUNDS != rounds[number]++)
			mink_fail("arrival %d is message %u, with %u bytes and \"%s\"", i, request,
				  wc.byte_len, ibv_wc_status_str(wc.status));
		data = pairs[number]->req.expected + PAGE + request % ROUNDS * SLOT;
		memcpy(hub->expected + WRITTEN(request), data, SLOT);
		memcpy(hub->expected + RECEIVED(wc.wr_id), data, SLOT);
	}
	mink_note_word(hub, 0, REQUESTS);
}

/* Each value of the counter must have been fetched once, and by each initiator in rising order. */
static void check_fetched(struct mink_pair **pairs)
{
	bool fetched[REQUESTS] = {};

	for (int number = 0; number < INITIATORS; number++) {
		struct mink_end *req = &pairs[number]->req;

		mink_expect_run(req->send_cq, 0, 3 * ROUNDS, IBV_WC_SUCCESS);
		mink_note_unspecified(req, 0, 8 * ROUNDS);
		for (int round = 0; round < ROUNDS; round++) {
			uint64_t value = mink_expected_word(req, 8 * round);

			if (value >= REQUESTS || fetched[value] ||
			    (round && value < mink_expected_word(req, 8 * (round - 1))))
				mink_fail("initiator %d fetched %lu in round %d", number, value,
					  round);
			fetched[value] = true;
		}
	}
}

static void crowd_one_target(uint8_t timeout, const struct mink_region *region)
{
	DC_PAIR(hub, .buffer_size = RECEIVED(REQUESTS), .mtu = IBV_MTU_1024, .resp_region = region);
	struct mink_pair *pairs[INITIATORS];

	mink_store(&hub->resp, 0, 0);
	if (region)
		mink_evict(&hub->resp, 0, RECEIVED(REQUESTS) / PAGE);
	for (int i = 0; i < REQUESTS; i++)
		mink_recv(&hub->resp, i, RECEIVED(i), SLOT);
	for (int i = 0; i < INITIATORS; i++) {
		pairs[i] = mink_pair_open(DC_CONF(.mtu = IBV_MTU_1024, .timeout = timeout));
		aim_at(pairs[i], hub);
	}
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < INITIATORS; i++)
			post_round(pairs[i], hub, i, round);
	if (hub->req.qp)
		check_fetched(pairs);
	if (hub->resp.qp)
		check_arrivals(&hub->resp, pairs);
	mink_check_memory(hub);
	mink_expect_empty(hub->resp.recv_cq);
	for (int i = 0; i < INITIATORS; i++) {
		mink_check_memory(pairs[i]);
		mink_pair_close(&pairs[i]);
	}
}

TABLE(fan){};

TEST_F(fan, out)
{
	visit_targets(mink_operations(300), mink_ack_timeout);
}

TEST_F(fan, in)
{
	crowd_one_target(mink_ack_timeout, NULL);
}

TEST_F(fan, in_to_absent_pages)
{
	crowd_one_target(mink_ack_timeout, &mink_paged);
}

FAULT_TABLE(bad_link)
{
	const char *rule;
};

ROW(bad_link, drop, "drop=0.02");
ROW(bad_link, duplicate, "duplicate=0.2");
ROW(bad_link, reorder, "reorder=0.1");
ROW(bad_link, all, "drop=0.01,duplicate=0.05,reorder=0.05");

/* With this ACK timeout, an initiator retries for 1 s. */
#define SHORT_TIMEOUT 15

TEST_F(bad_link, fan_out)
{
	INJECT("%s", variant->rule);
	visit_targets(200, SHORT_TIMEOUT);
}

TEST_F(bad_link, fan_in)
{
	INJECT("%s", variant->rule);
	crowd_one_target(SHORT_TIMEOUT, NULL);
}

/* Later requests go to the same bytes as earlier ones, so one that is done again or late shows. */
TEST_F(bad_link, keeps_the_order)
{
	enum {
		STEPS = 30,
		LENGTH = 2000
	};
	DC_PAIR(p, .mtu = IBV_MTU_1024, .timeout = SHORT_TIMEOUT, .buffer_size = 128 * KIB);

	INJECT("%s", variant->rule);
	mink_barrier();
	for (int step = 0; step < STEPS; step++) {
		size_t from = step * LENGTH, result = STEPS * LENGTH + 8 * step;
		struct mink_wr write = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 2 * step, from, LENGTH);
		struct mink_wr add =
			mink_wr(&p->req, IBV_WR_ATOMIC_FETCH_AND_ADD, 2 * step + 1, result, 8);

		write.remote_addr = add.remote_addr = p->resp.address.buffer;
		write.flags |= IBV_SEND_FENCE;
		add.operand = step + 1;
		mink_post(&p->req, &write);
		mink_post(&p->req, &add);
		mink_note_copy(&p->resp, 0, from, LENGTH);
		mink_note_copy(&p->req, result, 0, 8);
		mink_note_word(&p->resp, 0, mink_expected_word(&p->resp, 0) + add.operand);
	}
	mink_expect_run(p->req.send_cq, 0, 2 * STEPS, IBV_WC_SUCCESS);
	mink_check_memory(p);
}

enum mistake {
	WRONG_KEY,
	NO_SUCH_TARGET,
	DESTROYED_TARGET,
	TARGET_IS_A_QP,
	BAD_RKEY,
	PAST_THE_END,
};

TABLE(failure)
{
	enum mistake mistake;
	enum ibv_wc_status status;
};

ROW(failure, wrong_access_key, WRONG_KEY, IBV_WC_RETRY_EXC_ERR);
ROW(failure, no_such_target, NO_SUCH_TARGET, IBV_WC_RETRY_EXC_ERR);
ROW(failure, destroyed_target, DESTROYED_TARGET, IBV_WC_RETRY_EXC_ERR);
ROW(failure, target_is_a_qp, TARGET_IS_A_QP, IBV_WC_RETRY_EXC_ERR);
ROW(failure, bad_rkey, BAD_RKEY, IBV_WC_REM_ACCESS_ERR);
ROW(failure, past_the_end, PAST_THE_END, IBV_WC_REM_ACCESS_ERR);

static void spoil(struct mink_pair *p, struct mink_wr *wr, enum mistake mistake,
		  const struct mink_pair *rc)
{
	if (mistake == WRONG_KEY) {
		wr->qkey ^= 1 << 20;
	} else if (mistake == NO_SUCH_TARGET) {
		p->resp.address.qpn ^= 0x800000;
	} else if (mistake == DESTROYED_TARGET) {
		DC_PAIR(gone);

		mink_transfer(gone, IBV_WR_RDMA_WRITE, 0, 8);
		aim_at(p, gone);
	} else if (mistake == TARGET_IS_A_QP) {
		aim_at(p, rc);
	} else if (mistake == BAD_RKEY) {
		wr->rkey ^= 0x55;
	} else {
		wr->remote_addr += p->resp.conf.buffer_size;
	}
}

/* The initiator that fails has been served before. The target then serves another, and it again. */
TEST_F(failure, ends_only_the_initiator)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };
	bool unanswered = variant->status == IBV_WC_RETRY_EXC_ERR;
	DC_PAIR(p, .timeout = unanswered ? SHORT_TIMEOUT : mink_ack_timeout);
	DC_PAIR(other);
	PAIR(rc);
	const uint32_t target = p->resp.address.qpn;

	aim_at(other, p);
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct mink_wr wr = mink_request(p, opcodes[i], 0, 5000);

		mink_transfer(p, opcodes[i], 0, 5000);
		mink_refresh(p);
		spoil(p, &wr, variant->mistake, rc);
		mink_barrier();
		mink_post(&p->req, &wr);
		p->resp.address.qpn = target;
		mink_send(&p->req, IBV_WR_RDMA_WRITE, 1, 0, 8);
		mink_expect(p->req.send_cq, 0, variant->status);
		mink_expect(p->req.send_cq, 1, IBV_WC_WR_FLUSH_ERR);
		mink_expect_state(&p->req, IBV_QPS_ERR);
		mink_check_memory(p);

		mink_expect_state(&p->resp, IBV_QPS_RTR);
		mink_refresh(other);
		mink_transfer(other, opcodes[i], 0, 5000);
		mink_pair_connect(p);
	}
	mink_exercise(p);
	mink_exercise(rc);
}

TEST(target_grants_only_its_rights)
{
	DC_PAIR(p, .qp_access = IBV_ACCESS_REMOTE_READ);
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE,
						      IBV_WR_ATOMIC_CMP_AND_SWP };

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct mink_wr wr = mink_request(p, opcodes[i], 0, 100);
		struct ibv_wc wc;

		mink_post(&p->req, &wr);
		if (p->req.qp) {
			WAIT_UNTIL(ibv_poll_cq(p->req.send_cq, 1, &wc) == 1);
			EXPECT_TRUE(wc.status == IBV_WC_REM_ACCESS_ERR ||
				    wc.status == IBV_WC_REM_INV_REQ_ERR);
		}
		mink_check_memory(p);
		mink_pair_connect(p);
	}
	mink_transfer(p, IBV_WR_RDMA_READ, 0, 100);
}

TEST(empty_srq_uses_up_rnr_retries)
{
	DC_PAIR(p, .rnr_retry = 3);
	struct mink_wr wr = mink_request(p, IBV_WR_SEND, 0, 5000);

	mink_perform(&p->req, &wr, IBV_WC_RNR_RETRY_EXC_ERR);
	mink_check_memory(p);
	mink_pair_connect(p);
	mink_exercise(p);
}

/* While one initiator waits for a receive, the target serves another. */
TEST(empty_srq_is_waited_for)
{
	DC_PAIR(p);
	DC_PAIR(other);
	struct mink_wr wr = mink_request(p, IBV_WR_SEND, 0, 5000);
	uint64_t before = mink_counter("hw_counters/out_of_buffer");

	aim_at(other, p);
	mink_barrier();
	mink_post(&p->req, &wr);
	if (p->resp.qp)
		WAIT_UNTIL(mink_counter("hw_counters/out_of_buffer") > before + MINK_RNR_FOREVER);
	mink_transfer(other, IBV_WR_RDMA_WRITE, 0, 5000);
	mink_expect_empty(p->req.send_cq);
	mink_check_memory(p);
	mink_recv(&p->resp, wr.id, 0, 5000);
	mink_finish(p, &wr);
	mink_check_memory(p);
}

GROUP_HARNESS_MAIN

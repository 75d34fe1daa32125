// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Random damage to commands, WQEs, doorbells and frames.
 *
 * The sanitizers judge crashes and leaks, and the rig judges hangs. Each test
 * ends by showing that the device still works.
 */
#include "lib/objects.h"

#define OPCODE(name, value) value,

static const uint8_t opcodes[] = {
	MINK_WQE_OP_NOP,	MINK_WQE_OP_SEND_INVAL,
	MINK_WQE_OP_RDMA_WRITE, MINK_WQE_OP_RDMA_WRITE_IMM,
	MINK_WQE_OP_SEND,	MINK_WQE_OP_SEND_IMM,
	MINK_WQE_OP_RDMA_READ,	MINK_WQE_OP_ATOMIC_CS,
	MINK_WQE_OP_ATOMIC_FA,	MINK_WQE_OP_UMR,
	MINK_EXT_WQE_OP_FLUSH,	MINK_EXT_WQE_OP_ATOMIC_WRITE,
};

static void damage(uint8_t *data, uint32_t len)
{
	for (int count = 1 + mink_rig_random(3); count; count--) {
		uint8_t *byte = data + mink_rig_random(len);

		if (mink_rig_random(2))
			*byte ^= 1 << mink_rig_random(8);
		else
			*byte = mink_rig_random(2) ? 0xff : mink_rig_random(256);
	}
}

/* Leaves the node only one small key, so that a damaged request cannot overwrite the rings. */
static void confine(struct mink_rig_node *node, struct mink_drv_span *arena)
{
	*arena = mink_rig_blank(node, 1 << 16);
	mink_drv_prepare_key(&node->drv, *arena);
	arena->key = mink_drv_create_key(&node->drv);
	expect_status(mink_drv_on(&node->drv, MINK_OP_DESTROY_MKEY, node->drv.key >> 8), OK);
}

static void expect_working(void)
{
	struct mink_rig_pair p;
	struct mink_rig_job job;

	mink_rig_wait(SEC);
	for (struct mink_rig_node *node = A; node <= B; node++) {
		mink_reset(node->card);
		expect_eq(stats(node)->objects, 0);
		node->drv.ring_count = node->drv.qp_count = 0;
		mink_drv_start(&node->drv);
	}
	p = RC();
	job = mink_rig_job(MINK_WQE_OP_SEND, 2 * MTU);
	mink_rig_start(p, &job);
	mink_rig_wait(MSEC);
	expect_done(p, &job);
}

static void send_damaged_command(const struct mink_rig_objects *objects)
{
	static const uint16_t opcodes[] = { MINK_OPCODES(OPCODE) };
	uint16_t opcode = opcodes[mink_rig_random(ARRAY_SIZE(opcodes))];
	struct mink_drv *drv = &A->drv;

	/*
	 * Skip the bring-up commands, which would end the round, and those that need objects
	 * which may be gone.
	 */
	if (opcode <= MINK_OP_DISABLE_HCA || opcode == MINK_OP_CREATE_SQ ||
	    opcode == MINK_OP_CREATE_RQ || !mink_rig_prepare_valid(objects, opcode)) {
		mink_drv_prepare(drv, opcode <= MINK_OP_DISABLE_HCA ? MINK_OP_NOP : opcode, 0x400);
		mink_set(drv->in, MINK_IN_OBJECT, mink_rig_random(24));
	}
	for (int count = mink_rig_random(4); count; count--)
		damage(drv->in + 4,
		       (mink_rig_random(2) && drv->in_len > 0x60 ? 0x60 : drv->in_len) - 4);
	/* Room for millions of pages saves as a few bytes, but takes long to save after every step. */
	if (opcode == MINK_OP_CREATE_MKEY && mink_rig.migration_bytes > 0)
		mink_set(drv->in, MKC(OCTOWORDS), (uint16_t)mink_get(drv->in, MKC(OCTOWORDS)));
	drv->out_len = mink_rig_random(4) ? 0x210 : 8 + mink_rig_random(0x110);
	if (!mink_rig_random(8))
		drv->in_len = 8 + mink_rig_random(drv->in_len);
	mink_drv_submit(drv, 0);
	drv->write(drv, MINK_ISEG_CMD_DOORBELL, 1, 4);
}

UNIT_TEST(commands_and_doorbells)
{
	static const uint32_t registers[] = { MINK_UAR_CQ_ARM, MINK_UAR_EQ_ARM, MINK_UAR_SEND,
					      0x808 };

	mink_rig.no_capture = true;
	for (uint64_t seed = 1; seed <= 6; seed++) {
		struct mink_config config = MINK_RIG_CONFIG;
		struct mink_wire_inet inet = mink_wire_between(2, 1, MINK_DRV_IPV4);
		struct mink_rig_objects objects;

		config.blueflame = seed % 2;
		mink_rig_plug(A, config);
		mink_drv_start(&A->drv);
		objects = mink_rig_objects();
		mink_rig_seed(seed);

		for (int i = 0; i < 5000; i++) {
			uint32_t reg = registers[mink_rig_random(ARRAY_SIZE(registers))];
			uint64_t value = mink_rig_random(40);

			send_damaged_command(&objects);
			value <<= 8 * mink_rig_random(4);
			damage((uint8_t *)&value + 4, 4);
			mink_bar_write(A->card, MINK_PF, A->drv.uar * MINK_PAGE + reg, value,
				       reg == MINK_UAR_EQ_ARM ? 4 : 8);
			mink_bar_read(A->card, MINK_PF, mink_rig_random(2 * MINK_PAGE), 1 << i % 4);
			mink_rig_arrive(A, &inet);
			mink_rig_wait(USEC);
		}
		expect_working();
	}
}

static struct mink_rig_pair random_pair(void)
{
	static const enum mink_qp_service services[] = { MINK_QP_ST_RC, MINK_QP_ST_RC,
							 MINK_QP_ST_RC, MINK_QP_ST_UC,
							 MINK_QP_ST_UD };

	return mink_rig_connect(services[mink_rig_random(ARRAY_SIZE(services))],
				PATH(.mtu = 1, .timeout = 2, .rnr_retries = 1));
}

static void queue_requests(struct mink_rig_pair p, struct mink_drv_span on_a,
			   struct mink_drv_span on_b)
{
	for (int i = 0; i < 8; i++) {
		uint8_t opcode = opcodes[mink_rig_random(ARRAY_SIZE(opcodes))];
		uint32_t len = mink_rig_random(p.a->service == MINK_QP_ST_UD ? 200 : 900);

		if (opcode == MINK_WQE_OP_ATOMIC_CS || opcode == MINK_WQE_OP_ATOMIC_FA)
			len = 8;
		if (opcode >= MINK_EXT_WQE_OP_FLUSH)
			len = 0;
		if ((opcode == MINK_WQE_OP_UMR || opcode == MINK_WQE_OP_SEND_INVAL ||
		     p.a->service != MINK_QP_ST_RC) &&
		    mink_rig_random(8))
			opcode = MINK_WQE_OP_SEND;
		mink_drv_receive(&p.b->rq, on_b);
		mink_drv_queue(p.a,
			       (struct mink_drv_wr){ opcode, .inlined = opcode < 0x10 && i % 2,
						     .imm = on_a.key, .remote = on_b,
						     .local = { part(on_a, 0, len / (1 + i % 2)) },
						     .placement = MINK_EXT_FLUSH_GLOBAL,
						     .av = mink_drv_av(p.b, 0) });
	}
}

/* The rings also change while their WQEs are being sent, and sent again. */
UNIT_TEST(work_queue_entries)
{
	struct mink_drv_span on_a, on_b;
	struct mink_rig_nic nic = mink_rig_nic(A);

	confine(A, &on_a);
	confine(B, &on_b);
	mink_rig.no_capture = true;
	mink_rig.latency = USEC;
	mink_rig.drop = 10;
	for (uint64_t seed = 1; seed <= 900; seed++) {
		struct mink_wire_inet inet = mink_wire_between(1, 2, seed % MINK_DRV_GIDS);
		struct mink_rig_pair p = random_pair();

		mink_rig_seed(seed);
		queue_requests(p, on_a, on_b);
		for (int round = 0; round < 6; round++) {
			if (round || seed % 2)
				damage(mink_drv_entry(&p.a->sq, mink_rig_random(p.a->sq.counter)),
				       64);
			if (!mink_rig_random(6))
				damage(mink_drv_entry(&p.b->rq, mink_rig_random(8)), 32);
			mink_drv_ring_sq(&p.a->sq);
			mink_rig_wait(mink_rig_random(8 * USEC));
		}
		expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_QP, p.a->number), OK);
		expect_status(mink_drv_on(&B->drv, MINK_OP_DESTROY_QP, p.b->number), OK);

		if (seed % 8)
			continue;
		nic.sq = mink_rig_open(mink_rig_prepare_sq(&nic));
		for (int i = 0; i < 20; i++) {
			inet.protocol = i % 2 ? TCP : UDP;
			damage(bytes(A, on_a), mink_wire_build_inet(bytes(A, on_a), &inet));
			mink_rig_transmit(nic.sq, part(on_a, 0, 100 + mink_rig_random(400)),
					  mink_rig_random(100), 0xc0,
					  i < 15 ? 0 : mink_rig_random(99));
		}
	}
	mink_rig.latency = mink_rig.drop = 0;
	expect_working();
}

static void forge_random_packet(struct mink_drv_qp *qp, struct mink_drv_span arena)
{
	static const uint8_t transports[] = { ON_RC, ON_UC, ON_UD };
	static const uint32_t lengths[] = { 0, 8, 255, 256, 256, 257, 600 };
	struct mink_rig_node *to = node_of(qp->drv);
	struct mink_wire_packet packet = { .dqpn = qp->number,
					   .qkey = MINK_DRV_QKEY,
					   .addr = arena.addr,
					   .rkey = arena.key,
					   .placement = 1 };
	uint8_t frame[1024];
	uint32_t len;

	packet.opcode = transports[qp->service] | mink_rig_random(32);
	packet.psn = mink_rig_random(12);
	packet.syndrome = mink_rig_random(2) ? ACK : mink_rig_random(0x64);
	packet.length = lengths[mink_rig_random(ARRAY_SIZE(lengths))];
	packet.len = lengths[mink_rig_random(ARRAY_SIZE(lengths))];
	len = mink_wire_build_roce(frame, mink_wire_between(3 - to->drv.id, to->drv.id, 0), packet);
	if (!mink_rig_random(3)) {
		damage(frame + 42, 16);
		mink_wire_seal(frame, len);
	}
	mink_rig_deliver(to, frame, len);
}

UNIT_TEST(roce_packets)
{
	struct mink_drv_span on_a, on_b;

	confine(A, &on_a);
	confine(B, &on_b);
	for (uint64_t seed = 1; seed <= 900; seed++) {
		struct mink_rig_pair p = random_pair();

		mink_rig_seed(seed);
		mink_rig.drop = seed % 2 ? 100 : 30;
		queue_requests(p, on_a, on_b);
		mink_drv_ring_sq(&p.a->sq);
		for (int round = 0; round < 12; round++) {
			forge_random_packet(p.a, on_a);
			forge_random_packet(p.b, on_b);
			mink_rig_wait(mink_rig_random(4 * USEC));
		}

		/* With every response lost, each request must complete or fail by itself. */
		mink_rig.drop = 100;
		mink_rig_wait(10 * SEC);
		for (int i = 0; i < 8; i++)
			expect(mink_drv_poll_cq(p.a->send_cq, &(struct mink_cqe){}));
		expect_no_cqe(p.a->send_cq);
		mink_drv_reset_qp(p.a);
		mink_drv_reset_qp(p.b);
	}
	mink_rig.drop = 0;
	expect_working();
}

/* The port keeps MAC control frames, and those whose length field is wrong. */
static bool ends_at_the_port(const uint8_t *frame, uint32_t len)
{
	uint32_t at = 14, type = frame[12] << 8 | frame[13];

	for (; (type == 0x8100 || type == 0x88a8) && at + 4 <= len; at += 4)
		type = frame[at + 2] << 8 | frame[at + 3];
	return type == 0x8808 || (type < 0x600 && type > len - at);
}

UNIT_TEST(ethernet_frames)
{
	struct mink_drv_span to = mink_rig_blank(B, 256), payload = mink_rig_filled(A, 40);
	struct mink_rig_queue rq = mink_rig_nic(B).rq;

	for (int i = 0; i < 20000; i++) {
		struct mink_wire_inet inet = mink_wire_between(1, 2, i % MINK_DRV_GIDS);
		uint8_t frame[256];
		uint32_t len;

		inet.protocol = (uint8_t[]){ TCP, UDP, 0, 43, 44, 60 }[mink_rig_random(6)];
		inet.payload = bytes(A, payload);
		inet.len = mink_rig_random(payload.len);
		len = mink_wire_build_inet(frame, &inet);
		damage(frame + 12, mink_rig_random(2) ? 12 : len - 12);
		if (!mink_rig_random(3))
			len = 14 + mink_rig_random(len - 14);

		if (ends_at_the_port(frame, len))
			continue;
		mink_drv_receive(rq.wq, to);
		mink_rig_deliver(B, frame, len);
		expect(expect_cqe(rq.cq, RESP_SEND).bytes + 4 >= len);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Work requests, through QEMU's memory, netdev and clock. */
#include "qemu/osdep.h"
#include "qemu/atomic.h"

#include "machine.h"

#define BYTES 5000
#define BTH_AT (14 + 20 + 8)

static struct mink_cqe expect_cqe(struct mink_drv_ring *cq, enum mink_cqe_opcode opcode)
{
	struct mink_cqe cqe;

	expect(mink_drv_poll_cq(cq, &cqe));
	expect_eq(cqe.op_own >> 4, opcode);
	return cqe;
}

static void mink_test_loopback(struct mink_machine *m)
{
	struct mink_drv *drv = &m->drv;
	struct mink_drv_qp *qp = mink_machine_start_loopback(drv);
	struct mink_drv_span from = mink_drv_buffer(drv, BYTES), to = mink_drv_buffer(drv, BYTES);
	uint64_t target = mink_drv_alloc(drv, 4, 4);
	struct mink_cqe cqe;
	struct mink_eqe eqe;

	for (int i = 0; i < BYTES; i++)
		drv->memory[from.addr + i] = 1 + i % 251;
	mink_machine_route_vector(m, 1, target);
	mink_drv_ring_eq(drv->completions, MINK_UAR_EQ_ARM);
	mink_drv_arm_cq(qp->recv_cq, 0, MINK_CQ_ARM_NEXT);
	mink_drv_receive(&qp->rq, to);
	mink_drv_post(qp, (struct mink_drv_wr){ MINK_WQE_OP_SEND, .local = { from } });

	cqe = expect_cqe(qp->recv_cq, MINK_CQE_RESP_SEND);
	expect_eq(__be32_to_cpu(cqe.byte_count), BYTES);
	expect_bytes(drv->memory + to.addr, drv->memory + from.addr, BYTES);
	cqe = expect_cqe(qp->send_cq, MINK_CQE_REQ);
	expect_eq(__be32_to_cpu(cqe.opcode_qpn), MINK_WQE_OP_SEND << 24 | qp->number);

	expect_eq(qtest_readl(m->qts, target), MINK_MACHINE_MESSAGE);
	expect(mink_drv_poll_eq(drv->completions, &eqe));
	expect_eq(__be32_to_cpu(eqe.queue.number), qp->recv_cq->number);
	expect_eq(mink_machine_stat(m, "roce_tx_packets"), 6);
	expect_eq(mink_machine_stat(m, "guest_errors"), 0);
}

/*
 * The WRITE is aimed at the register that holds the command queue's address, which must not
 * change.
 */
static void mink_test_write_to_own_bar(struct mink_machine *m)
{
	struct mink_drv *drv = &m->drv;
	struct mink_drv_qp *qp = mink_machine_start_loopback(drv);
	struct mink_drv_span registers = { m->bar.addr + MINK_ISEG_CMDQ_ADDR_L, 4, drv->key };

	mink_drv_post(qp, (struct mink_drv_wr){ MINK_WQE_OP_RDMA_WRITE, .remote = registers,
						.local = { mink_drv_buffer(drv, 4) } });
	expect_cqe(qp->send_cq, MINK_CQE_REQ_ERR);
	expect_eq(mink_machine_read(m, MINK_ISEG_CMDQ_ADDR_L), drv->cmdq | 0x56);
	expect_eq(mink_drv_qp_state(qp), MINK_QP_STATE_ERR);
}

static void mink_test_send_from_own_bar(struct mink_machine *m)
{
	struct mink_drv_qp *qp = mink_machine_start_loopback(&m->drv);
	struct mink_drv_span registers = { m->bar.addr, 8, m->drv.key };

	mink_drv_post(qp, (struct mink_drv_wr){ MINK_WQE_OP_SEND, .local = { registers } });
	expect_eq(expect_cqe(qp->send_cq, MINK_CQE_REQ_ERR).syndrome, MINK_SYNDROME_LOCAL_PROT_ERR);
}

static void mink_test_unanswered_frame(struct mink_machine *m)
{
	g_autofree struct mink_drv *other = g_new0(struct mink_drv, 1);
	struct mink_drv_qp *qp, peer = { other, .number = 0x123456 };
	const int64_t timeout = 4096 << 10;
	uint8_t frame[128];
	struct mink_cqe cqe;

	other->id = 2;
	mink_drv_start(&m->drv);
	qp = mink_drv_create_qp((struct mink_drv_qp){ &m->drv, MINK_QP_ST_RC });
	mink_drv_connect(qp, &peer, PATH(.timeout = 10, .retries = 1));
	mink_drv_post(qp, (struct mink_drv_wr){ MINK_WQE_OP_SEND });

	for (int attempt = 0; attempt < 2; attempt++) {
		expect_eq(recv(m->wire, frame, sizeof(frame), 0), BTH_AT + 12 + 4);
		expect_eq(mink_load32(frame + BTH_AT + 4), peer.number);
		qtest_clock_step(m->qts, timeout - 1);
		expect(recv(m->wire, frame, sizeof(frame), MSG_DONTWAIT) < 0);
		expect(!mink_drv_poll_cq(qp->send_cq, &cqe));
		qtest_clock_step(m->qts, 1);
	}
	expect_eq(expect_cqe(qp->send_cq, MINK_CQE_REQ_ERR).syndrome,
		  MINK_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
	expect_eq(mink_machine_stat(m, "retransmitted_packets"), 1);
}

/* The QP's peer is itself behind another MAC address, which the ICRC does not cover. */
static void mink_test_through_the_netdev(struct mink_machine *m)
{
	struct mink_drv *drv = &m->drv;
	struct mink_drv_qp *qp;
	uint8_t frame[128];

	mink_drv_start(drv);
	qp = mink_drv_create_qp((struct mink_drv_qp){ drv, MINK_QP_ST_RC });
	for (uint16_t opcode = MINK_OP_RST2INIT_QP; opcode <= MINK_OP_RTR2RTS_QP; opcode++) {
		mink_set(mink_drv_prepare_transition(qp, opcode, qp, PATH()), QP_PATH(RMAC_LOW), 2);
		mink_drv_run(drv);
	}
	mink_drv_receive_list(&qp->rq, NULL, 0);
	mink_drv_post(qp, (struct mink_drv_wr){ MINK_WQE_OP_SEND });

	/* The SEND, then its ACK. */
	for (int i = 0; i < 2; i++) {
		ssize_t len = recv(m->wire, frame, sizeof(frame), 0);

		expect(len > BTH_AT);
		mink_drv_mac(drv->id, frame);
		expect_eq(send(m->wire, frame, len, 0), len);
	}
	for (int tries = 0; mink_machine_stat(m, "roce_rx_packets") < 2; tries++)
		expect(tries < 100000);
	expect_cqe(qp->recv_cq, MINK_CQE_RESP_SEND);
	expect_cqe(qp->send_cq, MINK_CQE_REQ);
}

struct poller {
	uint64_t *word;
	bool stop;
	unsigned int seen, seen_twice;
};

/* Does what a program that waits for a WRITE does: it takes the word, and clears it. */
static void *mink_poll_and_clear(void *opaque)
{
	struct poller *poller = opaque;
	uint64_t last = 0;

	do {
		uint64_t value = qatomic_xchg(poller->word, 0);

		if (!value)
			continue;
		poller->seen++;
		poller->seen_twice += value == last;
		last = value;
	} while (!qatomic_read(&poller->stop) || qatomic_read(poller->word));
	return NULL;
}

/* memmove() stores an 8-byte word twice, and the second store would undo the poller's. */
static void mink_test_polled_word_is_stored_once(struct mink_machine *m)
{
	struct mink_drv *drv = &m->drv;
	struct mink_drv_qp *qp = mink_machine_start_loopback(drv);
	struct mink_drv_span from = mink_drv_buffer(drv, 16), to = mink_drv_buffer(drv, 16);
	struct poller poller = { (uint64_t *)(drv->memory + to.addr + 8) };
	GThread *thread = g_thread_new("poller", mink_poll_and_clear, &poller);

	for (uint64_t value = 1; value <= 100000; value++) {
		mink_store64(drv->memory + from.addr + 8, value);
		mink_drv_queue(qp, (struct mink_drv_wr){ MINK_WQE_OP_RDMA_WRITE, .inlined = true,
							 .unsignaled = true, .local = { from },
							 .remote = to });
		if (value % 32 == 0)
			mink_drv_ring_sq(&qp->sq);
	}
	qatomic_set(&poller.stop, true);
	g_thread_join(thread);
	expect_eq(mink_machine_stat(m, "guest_errors"), 0);
	expect(poller.seen);
	expect_eq(poller.seen_twice, 0);
}

void mink_add_traffic_tests(void)
{
	mink_machine_add_test("traffic/polled-word-is-stored-once",
			      mink_test_polled_word_is_stored_once);
	mink_machine_add_test("traffic/loopback", mink_test_loopback);
	mink_machine_add_test("traffic/write-to-own-bar", mink_test_write_to_own_bar);
	mink_machine_add_test("traffic/send-from-own-bar", mink_test_send_from_own_bar);
	mink_machine_add_test("traffic/unanswered-frame", mink_test_unanswered_frame);
	mink_machine_add_test("traffic/through-the-netdev", mink_test_through_the_netdev);
}

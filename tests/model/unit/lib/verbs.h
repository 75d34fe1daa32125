/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The helpers with which tests drive the rig and check what it does. */
#ifndef MINK_UNIT_VERBS_H
#define MINK_UNIT_VERBS_H

#include "firmware-iface/counters.h"
#include "rig.h"

#define HERE __FILE__, __LINE__
#define PSN_MASK 0xffffff
#define BAD_KEY 0x7fff00

#define WR(verb, ...) ((struct mink_drv_wr){ .opcode = MINK_WQE_OP_##verb, __VA_ARGS__ })
#define QP(node, type, ...) \
	((struct mink_drv_qp){ .drv = &(node)->drv, .service = MINK_QP_ST_##type, __VA_ARGS__ })
#define PACKET(...) ((struct mink_wire_packet){ __VA_ARGS__ })

/* A QP on A, connected to one on B. */
struct mink_rig_pair {
	struct mink_drv_qp *a, *b;
};

struct mink_rig_pair mink_rig_join(struct mink_drv_qp *a, struct mink_drv_qp *b,
				   struct mink_drv_path path);
struct mink_drv_qp *mink_rig_dct(struct mink_rig_node *node, struct mink_drv_path path);
/* The frames that earlier pairs sent are forgotten. */
struct mink_rig_pair mink_rig_connect(enum mink_qp_service service, struct mink_drv_path path);
#define RC(...) mink_rig_connect(MINK_QP_ST_RC, PATH(__VA_ARGS__))
#define UC(...) mink_rig_connect(MINK_QP_ST_UC, PATH(__VA_ARGS__))
#define DC(...) mink_rig_connect(MINK_QP_ST_DCI, PATH(__VA_ARGS__))
#define UD(...) mink_rig_connect(MINK_QP_ST_UD, PATH(__VA_ARGS__))

/* Buffers: one of zeros, and one of random bytes none of which is zero. */
struct mink_drv_span mink_rig_blank(struct mink_rig_node *node, uint32_t len);
struct mink_drv_span mink_rig_filled(struct mink_rig_node *node, uint32_t len);
struct mink_drv_span mink_rig_word(struct mink_rig_node *node, uint64_t value);
bool mink_rig_is_blank(struct mink_rig_node *node, struct mink_drv_span span);

static inline uint8_t *bytes(struct mink_rig_node *node, struct mink_drv_span span)
{
	return node->drv.memory + span.addr;
}

static inline uint64_t word(struct mink_rig_node *node, struct mink_drv_span span)
{
	return *(uint64_t *)bytes(node, span);
}

static inline struct mink_drv_span part(struct mink_drv_span span, uint32_t offset, uint32_t len)
{
	return (struct mink_drv_span){ span.addr + offset, len, span.key };
}

static inline struct mink_drv_span with_key(struct mink_drv_span span, uint32_t key)
{
	span.key = key;
	return span;
}

static inline struct mink_klm mink_rig_klm(struct mink_drv_span span)
{
	return (struct mink_klm){ __cpu_to_be32(span.len), __cpu_to_be32(span.key),
				  __cpu_to_be64(span.addr) };
}

/*
 * Checks that two buffers hold the same bytes. It compares one more byte, which catches a write
 * past the end.
 */
#define expect_same(on_a, on_b) expect_bytes(bytes(A, on_a), bytes(B, on_b), (on_a).len + 1)

/*
 * A request of any opcode, with its buffers and the receive that it needs, and
 * the check that it was carried out exactly once.
 */
struct mink_rig_job {
	struct mink_drv_wr wr;
	struct mink_drv_span on_a, on_b;
	uint64_t before; /* the remote word of an atomic */
	uint16_t index;
};

struct mink_rig_job mink_rig_job(uint8_t opcode, uint32_t len);
bool mink_rig_job_receives(const struct mink_rig_job *job);
void mink_rig_start(struct mink_rig_pair pair, struct mink_rig_job *job);
#define expect_done(pair, job) mink_rig_expect_done(HERE, pair, job)
void mink_rig_expect_done(const char *file, int line, struct mink_rig_pair pair,
			  const struct mink_rig_job *job);

/* Completions, with their numbers in host order. */
struct mink_rig_wc {
	uint32_t index, qpn, bytes, imm, source;
	struct mink_cqe cqe;
};

struct mink_rig_wc mink_rig_expect_cqe(const char *file, int line, struct mink_drv_ring *cq,
				       enum mink_cqe_opcode opcode, uint8_t syndrome);
#define expect_cqe(cq, opcode) mink_rig_expect_cqe(HERE, cq, MINK_CQE_##opcode, 0)
#define expect_sent(qp) expect_cqe((qp)->send_cq, REQ)
#define expect_received(qp) expect_cqe((qp)->recv_cq, RESP_SEND)
#define expect_send_syndrome(qp, syndrome) \
	mink_rig_expect_cqe(HERE, (qp)->send_cq, MINK_CQE_REQ_ERR, syndrome)
#define expect_send_error(qp, name) expect_send_syndrome(qp, MINK_SYNDROME_##name##_ERR)
#define expect_receive_error(qp, name) \
	mink_rig_expect_cqe(HERE, (qp)->recv_cq, MINK_CQE_RESP_ERR, MINK_SYNDROME_##name##_ERR)
#define expect_no_cqe(cq) expect((settle(), !mink_drv_poll_cq(cq, &(struct mink_cqe){})))

struct mink_eqe mink_rig_expect_event(const char *file, int line, struct mink_drv_ring *eq,
				      enum mink_event type);
#define expect_event(eq, type) mink_rig_expect_event(HERE, eq, MINK_EVENT_##type)
/* Expects an event that names the given QP or SRQ. */
#define expect_queue_event(object, type)                                                 \
	expect_eq(__be32_to_cpu(expect_event((object)->drv->events, type).queue.number), \
		  (object)->number)
#define expect_no_event(eq) expect((settle(), !mink_drv_poll_eq(eq, &(struct mink_eqe){})))

#define expect_state(qp, state) expect_eq((settle(), mink_drv_qp_state(qp)), MINK_QP_STATE_##state)
#define expect_status(got, status) expect_eq(got, MINK_STATUS_##status)
uint32_t mink_rig_counter(struct mink_rig_node *node, unsigned int field);
#define expect_counter(node, name, value) \
	expect_eq(mink_rig_counter(node, MINK_Q_COUNTER_##name), value)

const struct mink_rig_frame *mink_rig_expect_packet(const char *file, int line,
						    struct mink_rig_node *node, uint8_t opcode,
						    uint32_t psn);
#define expect_frame(node, opcode, psn) mink_rig_expect_packet(HERE, node, opcode, psn)
#define expect_packet(node, opcode, psn) (expect_frame(node, opcode, psn)->packet)
#define expect_ack(node, wanted, psn) \
	expect_eq(expect_packet(node, ACKNOWLEDGE, psn).syndrome, wanted)
#define expect_silence(node) expect(!mink_rig_next_frame(node))

static inline void skip_frames(struct mink_rig_node *node)
{
	settle();
	node->sent_seen = node->sent_count;
}

/* Gives `qp` a packet from the other node's IPv4 address. */
void mink_rig_forge(struct mink_drv_qp *qp, struct mink_wire_packet packet);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Queue pairs.
 *
 * The requester turns WQEs into packets, and the completer retires them as the
 * answers come. The responder carries out the peer's requests, and the replier
 * sends its answers.
 */
#ifndef MINK_CORE_RDMA_QP_H
#define MINK_CORE_RDMA_QP_H

#include "core/queue/q_counter.h"
#include "core/queue/wq.h"
#include "core/wire/roce.h"
#include "firmware-iface/qp.h"

#define MINK_MAX_RD_ATOMIC BIT(MINK_LOG_MAX_RD_ATOMIC)
#define MINK_ATOMIC_BYTES 8

/*
 * In the order of the ring and of PSNs:
 *
 *	sq.tail  <= next     <= fresh     <= sq.head
 *	tail_psn <= unacked  <= psn       <= fresh_psn
 *
 * Going back moves `next` and `psn`, and they then catch up with `fresh`.
 */
struct mink_requester {
	struct mink_task task;
	struct mink_timer timer; /* for an ACK, for an RNR delay, or to look for WQEs to flush */

	u32 tail_psn; /* the first of the oldest WQE */
	u32 unacked;
	u16 next; /* the WQE being sent */
	u32 wqe_psn; /* its first */
	u32 psn; /* the next to send */
	u16 unstarted; /* the first WQE that has never been started */
	u32 next_send_psn; /* the first that has never been sent */

	u8 rd_atomics; /* READs and the like between the tail and `next` */
	u8 retries; /* since the last progress */
	u8 paused_timeouts; /* ACK timeouts in a row for which the paused peer stood still */
	u8 rnr_retries;
	bool retrying; /* and no progress since */
	bool rnr_wait;
	bool timeout_extended; /* the wait for an ACK has been extended for a pause */
	bool drain_event;
	bool faults_checked; /* the fault rules have seen the fresh WQE */
	u8 injected_syndrome; /* for that WQE */
	u64 flush_delay;
};

/* The answer to a READ, an atomic, a FLUSH or an ATOMIC WRITE, or what is left of it. */
struct mink_response {
	u64 value; /* an address, or an atomic's original value */
	u32 rkey;
	u32 length;
	u32 psn;
	u32 msn;
	u32 srqn;
	bool atomic;
	bool started;
	bool duplicate;
};

struct mink_responder {
	struct mink_task task;
	u32 psn; /* expected */
	u32 rd_atomic_psns; /* PSNs that questions have taken since the last SEND or WRITE packet */
	u32 msn;
	bool established;
	bool nak_sent; /* for `psn`: stay silent until it comes */

	/* The message in progress. */
	u32 message; /* MINK_IS_SEND, MINK_IS_WRITE or 0 */
	u32 srqn;
	u32 received;
	u32 length; /* of a WRITE */
	struct mink_key_addr target;
	bool holds_receive;
	u16 receive;

	/* Replies go out first, in PSN order, and then the one acknowledgement. */
	struct mink_response resources[MINK_MAX_RD_ATOMIC];
	u8 resource_count;
	u8 ack; /* an AETH syndrome, or 0 */
	u32 ack_psn;

	/* The latest atomics, to answer a repeated one without doing it again. */
	struct {
		u64 original;
		u32 psn;
		bool valid;
	} atomics[MINK_MAX_RD_ATOMIC];
	u8 next_atomic;
};

struct mink_qp {
	struct mink_obj obj;
	u8 ctx[MINK_QPC_BYTES];
	enum mink_qp_state state;
	enum mink_qp_service service;
	enum mink_transport transport;
	struct mink_av av;

	struct mink_sq sq; /* no UAR: no send queue */
	struct mink_rq rq; /* has the buffer and the PD, with or without receives */
	bool has_rq;
	struct mink_srq *srq;
	struct mink_obj *xrcd;
	struct mink_cq_binding recv_binding;

	struct mink_requester req;
	struct mink_responder resp;
};

/* What RDMA keeps for a vport. */
struct mink_rdma_vport {
	struct mink_qp *qp1;
	void *groups; /* a tsearch() tree of the multicast groups' GIDs */
};

/* As peers and applications know it. */
static inline u32 mink_qp_number(const struct mink_qp *qp)
{
	return qp->service == MINK_QP_ST_QP1 ? 1 : qp->obj.id;
}

static inline struct mink_fault_qp mink_qp_for_faults(const struct mink_qp *qp)
{
	return (struct mink_fault_qp){
		.qpn = mink_qp_number(qp),
		.internal = qp->service == MINK_QP_ST_QP1 || qp->service == MINK_QP_ST_REG_UMR,
	};
}

static inline u32 mink_qp_mtu(const struct mink_qp *qp)
{
	return 128U << mink_get(qp->ctx, MINK_QPC_MTU);
}

static inline bool mink_qp_is_reliable(const struct mink_qp *qp)
{
	return qp->transport == MINK_RC || qp->transport == MINK_XRC;
}

static inline void mink_qp_count(struct mink_function *fn, const struct mink_qp *qp,
				 unsigned int field)
{
	mink_q_counter_add(fn, mink_get(qp->ctx, MINK_QPC_COUNTER_SET_ID), field);
}

/* qp.c */
extern const struct mink_class mink_qp_class;
mink_handler mink_create_qp, mink_query_qp, mink_reset_qp;
void mink_qp_set_state(struct mink_qp *qp, enum mink_qp_state state);
void mink_qp_doorbell(struct mink_function *fn, struct mink_qp *qp);

/* qp_modify.c */
mink_handler mink_modify_qp, mink_drain_qp;

/* qp_error.c */
mink_handler mink_stop_qp;
void mink_qp_fail(struct mink_function *fn, struct mink_qp *qp);
/* The same, for a cause that no CQE reports. */
void mink_qp_fail_with_event(struct mink_function *fn, struct mink_qp *qp, u8 event);
/* Fails the oldest send WQE, and the QP or its send side with it. */
void mink_qp_fail_send(struct mink_function *fn, struct mink_qp *qp, u8 syndrome);
enum mink_step mink_qp_flush_step(struct mink_function *fn, struct mink_qp *qp);
void mink_qp_flush_poll(struct mink_function *fn, struct mink_qp *qp);

/* What a WQE opcode means. */
struct mink_wqe_opcode_info {
	const char *name;
	u8 transports; /* one bit each; 0: no such opcode */
	bool local; /* sends nothing */
	bool remote_address;
	u8 operand_bytes; /* of a segment before the data */
	enum mink_operation only, first, middle, last;
};

/* A send WQE, taken apart. */
struct mink_request {
	const struct mink_wqe_opcode_info *info;
	bool rd_atomic;
	u32 srqn;
	const struct mink_wqe_av *wqe_av;
	const struct mink_wqe_raddr *raddr;
	const void *operand;
	struct mink_sgl sgl;
	u32 length;
	u32 psns;
	struct mink_wqe wqe;
};

/* request.c: returns 0 or a CQE syndrome. */
u8 mink_request_fetch(struct mink_function *fn, const struct mink_qp *qp, u16 index,
		      struct mink_request *request);
/* Builds packet number `part` of the request in fn->frame. Returns 0 or a CQE syndrome. */
u8 mink_request_build(struct mink_function *fn, const struct mink_qp *qp,
		      const struct mink_request *request, const struct mink_av *av, u32 part);

/* requester.c */
enum mink_step mink_requester_step(struct mink_task *task);
void mink_requester_start(struct mink_qp *qp, u32 psn);

/* completer.c */
void mink_completer_receive(struct mink_function *fn, struct mink_qp *qp,
			    const struct mink_packet *packet);
/* Completes the oldest WQE. */
void mink_completer_retire(struct mink_function *fn, struct mink_qp *qp,
			   const struct mink_request *request);
/* Starts the wait for an ACK again from now. */
void mink_completer_start_timer(struct mink_function *fn, struct mink_qp *qp);
void mink_completer_timeout(struct mink_timer *timer);
void mink_completer_check_drained(struct mink_function *fn, struct mink_qp *qp);

/* umr.c: returns 0 or a CQE syndrome. */
u8 mink_umr_execute(struct mink_function *fn, const struct mink_qp *qp, struct mink_wqe *wqe);

/* responder.c */
void mink_responder_receive(struct mink_function *fn, struct mink_qp *qp,
			    const struct mink_packet *packet);

/* Where a request lands. On XRC, each packet names an SRQ, and the SRQ's PD applies. */
struct mink_target {
	struct mink_srq *srq;
	struct mink_rq *rq; /* NULL if the QP takes no receives */
	struct mink_cq_binding binding;
	struct mink_access_ctx access_ctx;
};

/* target.c: false if the XRC SRQ is not in the QP's domain. */
bool mink_target_find(struct mink_function *fn, struct mink_qp *qp, u32 srqn,
		      struct mink_target *target);
/* Takes a receive WQE, or reads again the one that the QP holds. False if there is none. */
bool mink_target_receive(struct mink_function *fn, struct mink_qp *qp,
			 const struct mink_target *target, struct mink_receive *wqe);
/* Completes the WQE that the QP holds. False on CQ overrun, which fails the QP. */
bool mink_target_complete(struct mink_function *fn, struct mink_qp *qp,
			  const struct mink_target *target, struct mink_cqe *cqe);
/* The CQE for a message of `bytes` that ends in `packet`. */
struct mink_cqe mink_receive_cqe(const struct mink_packet *packet, u32 bytes);

/* response.c */
enum mink_step mink_response_step(struct mink_task *task);
void mink_response_ack(struct mink_function *fn, struct mink_qp *qp, u8 syndrome, u32 psn);
bool mink_response_has_resource(const struct mink_qp *qp);
void mink_response_queue(struct mink_function *fn, struct mink_qp *qp,
			 const struct mink_response *response);
/* Before the QP stops: abandons its replies, and sends the ACK that it still owes. */
void mink_response_stop(struct mink_function *fn, struct mink_qp *qp);

/* roce_rx.c: returns false if the frame is not for a GID or a group of this function. */
bool mink_roce_receive(struct mink_function *fn, const struct mink_frame *frame);
/* Counts and traces a packet that has reached a QP, or looked for one, and goes no further. */
void mink_packet_drop(struct mink_function *fn, const struct mink_packet *packet, const char *why);

/* datagram.c: returns why the packet is dropped, or NULL. */
const char *mink_datagram_receive(struct mink_function *fn, struct mink_qp *qp,
				  const struct mink_frame *frame, const struct mink_packet *packet);
void mink_datagram_av(const struct mink_wqe_av *wqe_av, struct mink_av *av);

struct mink_mcg {
	struct mink_obj obj;
	u8 gid[16];
	u32 count;
	struct mink_qp *qps[MINK_MAX_MCG_QPS];
};

/* multicast.c */
extern const struct mink_class mink_mcg_class;
mink_handler mink_attach_to_mcg, mink_detach_from_mcg;
struct mink_mcg *mink_mcg_find(struct mink_function *fn, const u8 *gid);

#endif

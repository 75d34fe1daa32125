/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Queue pairs.
 *
 * A QP's requester turns send WQEs into packets (requester.c), and retires them as the responses
 * come (completer.c). Its responder carries out the peer's requests (responder.c), and sends the
 * responses and ACKs (response.c).
 */
#ifndef MINK_CORE_RDMA_QP_H
#define MINK_CORE_RDMA_QP_H

#include "core/queue/q_counter.h"
#include "core/queue/wq.h"
#include "core/rdma/congestion.h"
#include "core/rdma/dc.h"
#include "core/rdma/late.h"
#include "core/rdma/paging.h"
#include "core/rdma/tags.h"
#include "core/wire/roce.h"
#include "firmware-iface/qp.h"

#define MINK_MAX_RD_ATOMIC BIT(MINK_LOG_MAX_RD_ATOMIC)
#define MINK_ATOMIC_BYTES 8
#define MINK_ACK_TIME_UNIT 4096 /* in nanoseconds */
#define MINK_RNR_RETRY_FOREVER 7
#define MINK_QP_MORE_TIMERS 5
#define MINK_MAX_PATH_MTU 5 /* the code for 4096 bytes */

/*
 * The requester's positions, in the send queue and in PSNs:
 *
 *	sq.tail  <= next    <= unstarted     <= sq.head
 *	tail_psn <= unacked <= psn           <= next_send_psn
 *
 * A retry moves `next` and `psn` back, and they then catch up with `unstarted` and
 * `next_send_psn`.
 */
struct mink_requester {
	struct mink_task task;
	/*
	 * Waits for an ACK, or for an RNR delay to pass. In the error state, it polls for
	 * receives.
	 */
	struct mink_timer timer;

	u32 tail_psn; /* the first PSN of the oldest WQE */
	u32 unacked;
	u16 next; /* the index of the WQE that is being sent */
	u32 wqe_psn; /* the first PSN of that WQE */
	u32 psn; /* the next PSN to send */
	u16 unstarted; /* the index of the first WQE that has never been started */
	u32 next_send_psn; /* the first PSN that has never been sent */

	u8 rd_atomics; /* outstanding requests that count against max_rd_atomic */
	u32 response_psns; /* the PSNs of their responses that have yet to come */
	u8 retries; /* retries since the peer last acknowledged anything */
	u8 paused_timeouts; /* ACK timeouts in a row for which the paused peer stood still */
	u8 rnr_retries;
	bool retrying; /* a retry has begun, and nothing has been acknowledged since */
	bool rnr_wait;
	bool rnr_naked; /* the last that came from the peer was an RNR NAK */
	bool timeout_extended; /* the wait for an ACK has been extended once, after a pause */
	bool drain_event;
	bool faults_checked; /* the fault rules have seen the WQE at `unstarted` */
	u8 injected_syndrome; /* the error that they chose for that WQE, or 0 */
	u64 flush_delay;
};

/* A responder resource: what is left to send of the response to an rd_atomic request. */
struct mink_response {
	u64 value; /* the address of a READ's data, or an atomic's original value */
	u32 rkey;
	u32 length;
	u32 psn;
	u32 msn;
	u32 srqn;
	bool atomic;
	bool started;
	bool duplicate;
};

struct mink_atomic_result {
	u64 original;
	u32 psn;
	bool valid;
};

struct mink_responder {
	struct mink_task task;
	u32 psn; /* the PSN that is expected next */
	/* PSNs of rd_atomic requests since the last SEND or WRITE packet */
	u32 rd_atomic_psns;
	u32 msn;
	bool established;
	/* A NAK for `psn` has been sent, so later packets get no response until that one comes. */
	bool nak_sent;

	/* The message in progress. */
	u32 message; /* MINK_IS_SEND, MINK_IS_WRITE or 0 */
	u32 srqn;
	u32 received;
	u32 length; /* the whole length of a WRITE */
	struct mink_key_addr target;
	bool holds_receive;
	u16 receive;
	struct mink_tagged tagged;

	/*
	 * These responses go out first, in the order of their PSNs, and then the one ACK or NAK.
	 * This array and `atomics` have MINK_MAX_RD_ATOMIC elements. They are a third of a QP, so
	 * each is NULL until a request needs it.
	 */
	struct mink_response *resources;
	u8 resource_count;
	bool stalled; /* the first waits for a page, and an RNR NAK has said so */
	u8 ack; /* the AETH syndrome of the ACK or NAK that is due, or 0 */
	u32 ack_psn;

	/* The results of the latest atomics, so that a duplicate is not carried out again. */
	struct mink_atomic_result *atomics;
	u8 next_atomic;
};

struct mink_qp {
	struct mink_obj obj;
	u8 ctx[MINK_QPC_BYTES];
	enum mink_qp_state state;
	bool stopped; /* it is in the error state because a command said so */
	enum mink_qp_service service;
	enum mink_transport transport;
	struct mink_av av;

	struct mink_sq sq; /* if it has no UAR, the guest has no send queue on this QP */
	struct mink_rq rq; /* holds the QP's buffer and PD, even if the QP has no RQ */
	bool has_rq;
	struct mink_srq *srq;
	struct mink_obj *xrcd;
	struct mink_cq_binding recv_binding;

	struct mink_requester req;
	struct mink_responder resp;
	struct mink_late_qp late;
	struct mink_paging paging;
	struct mink_dc dc;
	struct mink_congestion *congestion;
};

/* The QP's number as peers and applications know it, which may not be its object's. */
static inline u32 mink_qp_number(const struct mink_qp *qp)
{
	if (qp->dc.dct)
		return qp->dc.dct->obj.id;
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
	return qp->transport == MINK_RC || qp->transport == MINK_XRC || qp->transport == MINK_DC;
}

static inline bool mink_qp_is_sending(const struct mink_qp *qp)
{
	return qp->state == MINK_QP_STATE_RTS || qp->state == MINK_QP_STATE_SQ_DRAINING;
}

static inline bool mink_dci_is_connecting(const struct mink_qp *qp)
{
	return mink_qp_is_sending(qp) &&
	       (qp->dc.handshake == MINK_HANDSHAKE_DUE || qp->dc.handshake == MINK_HANDSHAKE_SENT);
}

/* Returns the QP's ACK timeout in nanoseconds, or 0 if it waits for ever. */
static inline u64 mink_qp_ack_timeout(const struct mink_qp *qp)
{
	u8 exponent = mink_get(mink_at(qp->ctx, MINK_QPC_PATH), MINK_PATH_ACK_TIMEOUT);

	return exponent ? (u64)MINK_ACK_TIME_UNIT << exponent : 0;
}

static inline void mink_qp_count(struct mink_function *fn, const struct mink_qp *qp,
				 unsigned int field)
{
	mink_q_counter_add(fn, mink_get(qp->ctx, MINK_QPC_COUNTER_SET_ID), field);
}

/* Lets both the requester and the responder try again. */
static inline void mink_qp_wake(struct mink_qp *qp)
{
	mink_task_wake(qp->obj.fn, &qp->req.task);
	mink_task_wake(qp->obj.fn, &qp->resp.task);
}

/* Whether congestion control has slowed the QP, which must now wait to be woken. */
static inline bool mink_qp_is_throttled(struct mink_function *fn, const struct mink_qp *qp)
{
	return qp->congestion && mink_congestion_holds(fn, qp->congestion);
}

/*
 * Whether a whole message of `len` bytes goes in its CQE, and not to the buffers of `sgl`. One that
 * those buffers could not take does not, so that it fails as a longer one would.
 */
static inline bool mink_qp_scatters_to_cqe(const struct mink_qp *qp, unsigned int mode_field,
					   const struct mink_cq *cq,
					   const struct mink_access_ctx *access_ctx,
					   struct mink_sgl sgl, u32 len)
{
	u8 mode = mink_get(qp->ctx, mode_field);

	return mode && len && len <= mink_cq_payload_room(cq, mode) &&
	       mink_sgl_takes(qp->obj.fn, access_ctx, sgl, len);
}

/* qp.c */
extern const struct mink_class mink_qp_class;
mink_handler mink_create_qp, mink_query_qp, mink_reset_qp;
/* Sets the service and the transport that the context asks for. Returns a firmware status. */
int mink_qp_set_service(struct mink_function *fn, struct mink_cmd *cmd, struct mink_qp *qp);
/* Sets the callbacks of the requester and the responder. */
void mink_qp_init_engines(struct mink_qp *qp);
/* Stops them, and forgets all that they know. */
void mink_qp_reset_engines(struct mink_function *fn, struct mink_qp *qp);
/* Raises an asynchronous event, unless the QP is a DCR, of which the guest knows nothing. */
void mink_qp_event(struct mink_function *fn, const struct mink_qp *qp, u8 event);
const char *mink_qp_state_name(enum mink_qp_state state);
void mink_qp_set_state(struct mink_qp *qp, enum mink_qp_state state);
void mink_qp_doorbell(struct mink_function *fn, struct mink_qp *qp);

/* qp_save.c */
extern const struct mink_saved_field mink_qp_fields[], mink_rdma_vport_fields[];

/* qp_modify.c */
mink_handler mink_modify_qp, mink_drain_qp;

/* qp_error.c */
mink_handler mink_stop_qp;
void mink_qp_fail(struct mink_function *fn, struct mink_qp *qp);
/* The same, with an asynchronous event, for a cause that no CQE reports. */
void mink_qp_fail_with_event(struct mink_function *fn, struct mink_qp *qp, u8 event);
/*
 * Completes the oldest send WQE with an error, whose cause mink_because() has given. A reliable QP
 * then goes to the error state, and any other to the send queue error state.
 */
void mink_qp_fail_send(struct mink_function *fn, struct mink_qp *qp, u8 syndrome);
enum mink_step mink_qp_flush_step(struct mink_function *fn, struct mink_qp *qp);
void mink_qp_flush_poll(struct mink_function *fn, struct mink_qp *qp);

/* What a WQE opcode means. */
struct mink_wqe_opcode_info {
	const char *name;
	u8 transports; /* one bit for each transport that has the opcode */
	bool local; /* it sends no packet */
	bool remote_address;
	u8 operand_bytes; /* the size of the segment between the remote address and the data */
	enum mink_operation only, first, middle, last;
};

/* A send WQE that has been fetched and decoded. */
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

/* What RDMA keeps for a vport. */
struct mink_rdma_vport {
	struct mink_qp *qp1;
	void *groups; /* a tsearch() tree of the multicast groups' GIDs */
	struct mink_late late;
	/* The WQE that was fetched last. While its QP goes on sending, it serves for every packet. */
	const struct mink_qp *sender;
	struct mink_request request;
};

/* request.c: fetches and checks the WQE at `index`. Returns 0 or a CQE syndrome. */
u8 mink_request_fetch(struct mink_function *fn, const struct mink_qp *qp, u16 index,
		      struct mink_request *request);
/* The same for a look ahead, which reports nothing. Returns false if the WQE is bad. */
bool mink_request_peek(const struct mink_qp *qp, u16 index, struct mink_request *request);
const char *mink_wqe_opcode_name(u8 opcode);

static inline u8 mink_request_fence(const struct mink_request *request)
{
	return request->wqe.ctrl.flags & MINK_WQE_FENCE_MASK;
}

/* Whether its fence makes the request wait until all earlier ones have completed. */
bool mink_request_waits_for_all(const struct mink_request *request);
/*
 * Builds packet number `part` in the port's buffer. Returns 0 or a CQE syndrome. If paging covers
 * the QP, it does not report an absent page.
 */
u8 mink_request_build(struct mink_function *fn, const struct mink_qp *qp,
		      const struct mink_request *request, const struct mink_av *av, u32 part);

/* requester.c */
enum mink_step mink_requester_step(struct mink_task *task);
/* If the link cannot take a frame for that address, the requester waits until it can. */
bool mink_requester_is_paused(struct mink_function *fn, struct mink_qp *qp,
			      const struct mink_av *av);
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

/* explain.c */
struct mink_phrase mink_describe_peer(const struct mink_qp *qp);
/* Says in the draft which QP it is about, and returns it. */
struct mink_report *mink_draft_about(const struct mink_qp *qp);
/* These three finish a report that mink_because() has begun. */
void mink_explain_request(const struct mink_qp *qp, enum mink_report_kind kind, u16 index,
			  const char *outcome);
void mink_explain_send_error(const struct mink_qp *qp, u8 syndrome);
void mink_explain_packet(const struct mink_qp *qp, enum mink_report_kind kind,
			 const struct mink_packet *packet, const char *verb, const char *outcome);
void mink_explain_flush(const struct mink_qp *qp);
void mink_explain_stuck(struct mink_function *fn, mink_report_visitor *visit, void *context);

/* responder.c */
void mink_responder_receive(struct mink_function *fn, struct mink_qp *qp,
			    const struct mink_packet *packet);

/*
 * The receive queue, CQ and PD that a request goes to. They are the QP's own, except on XRC,
 * where each packet names an SRQ and that SRQ's CQ and PD apply.
 */
struct mink_target {
	struct mink_srq *srq;
	struct mink_rq *rq; /* NULL if the QP takes no receives */
	struct mink_cq_binding binding;
	struct mink_access_ctx access_ctx; /* for the peer's keys */
	struct mink_access_ctx receive_ctx; /* for those in receive WQEs */
};

/* target.c: returns false if the XRC SRQ is not in the QP's domain. */
bool mink_target_find(struct mink_function *fn, struct mink_qp *qp, u32 srqn,
		      struct mink_target *target);
/*
 * Takes a receive WQE, or fetches again the one that the QP holds. Returns false if there is
 * none.
 */
bool mink_target_receive(struct mink_function *fn, struct mink_qp *qp,
			 const struct mink_target *target, struct mink_receive *wqe);
/* Completes the WQE that the QP holds. Returns false if the CQ overruns, which fails the QP. */
bool mink_target_complete(struct mink_function *fn, struct mink_qp *qp,
			  const struct mink_target *target, struct mink_cqe *cqe,
			  const void *payload);
/* The CQE for a message of `bytes` that ends in `packet`. */
struct mink_cqe mink_receive_cqe(const struct mink_packet *packet, u32 bytes);

/* response.c */
enum mink_step mink_response_step(struct mink_task *task);
void mink_response_ack(struct mink_function *fn, struct mink_qp *qp, u8 syndrome, u32 psn);
bool mink_response_has_resource(const struct mink_qp *qp);
/* Allocates what queuing this response needs. Returns false if the host has no memory for it. */
bool mink_response_reserve(struct mink_qp *qp, const struct mink_response *response);
void mink_response_queue(struct mink_function *fn, struct mink_qp *qp,
			 const struct mink_response *response);
/*
 * Called before the QP stops. Abandons its responses, but sends an ACK that is still due, or the
 * peer would time out on a message that this side has already completed.
 */
void mink_response_stop(struct mink_function *fn, struct mink_qp *qp);

/* roce_rx.c: returns false if the frame is not for a GID or a group of this function. */
bool mink_roce_receive(struct mink_function *fn, const struct mink_frame *frame);
/* Whether that function would take the frame. */
bool mink_roce_is_for(struct mink_function *fn, const struct mink_frame *frame);
/* Counts and traces a packet that has reached a QP, or looked for one, and goes no further. */
void mink_packet_drop(struct mink_function *fn, const struct mink_packet *packet, const char *why);

/* Begins the report of a drop, and returns its cause. */
static inline const char *mink_drop_because(struct mink_function *fn, const char *cause,
					    const char *why)
{
	mink_because(fn->runtime, cause, "%s", why);
	return cause;
}

/* datagram.c: returns why the packet is dropped, with a report begun, or NULL. */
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

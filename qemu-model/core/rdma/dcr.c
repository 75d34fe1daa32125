// SPDX-License-Identifier: GPL-2.0-or-later
/* A DCT's responders: finding the one that a packet is for, and beginning its sessions. */
#include <inttypes.h>
#include <search.h>

#include "core/rdma/qp.h"
#include "core/wire/loss.h"
#include "core/wire/vport.h"

/* How many DCRs one CONNECT looks at, when there are too many, for one that has long been idle. */
#define EVICTION_TRIES 64

struct initiator {
	u32 qpn;
	u8 gid[16];
};

static int mink_compare_initiator(const void *key, const void *node)
{
	const struct initiator *dci = key;
	const struct mink_qp *dcr = node;

	return (int)dci->qpn - (int)mink_get(dcr->ctx, MINK_QPC_REMOTE_QPN) ?:
		       memcmp(dci->gid, dcr->av.dgid, sizeof(dci->gid));
}

static int mink_compare_dcrs(const void *a, const void *b)
{
	const struct mink_qp *dcr = a;
	struct initiator dci = { mink_get(dcr->ctx, MINK_QPC_REMOTE_QPN) };

	memcpy(dci.gid, dcr->av.dgid, sizeof(dci.gid));
	return mink_compare_initiator(&dci, b);
}

/* Returns false without memory, or if the DCT has a DCR for that DCI already. */
static bool enter(struct mink_qp *dcr)
{
	struct mink_qp **node = tsearch(dcr, &dcr->dc.dct->responders, mink_compare_dcrs);

	dcr->dc.entered = node && *node == dcr;
	return dcr->dc.entered;
}

/* The DCI has been reset, or has gone, in the middle of a SEND. */
static void abort_receive(struct mink_function *fn, struct mink_qp *dcr)
{
	struct mink_cqe cqe = mink_receive_error(MINK_SYNDROME_REMOTE_ABORTED_ERR);
	struct mink_target target;

	if (!dcr->resp.holds_receive)
		return;
	mink_because(fn->runtime, "DC session ended in a message",
		     "the session with %s ended before the message did",
		     mink_describe_peer(dcr).text);
	mink_draft_about(dcr)->syndrome = cqe.syndrome;
	mink_report(fn, MINK_REPORT_COMPLETION, "QP 0x%x: its receive (WQE %u) failed with %s",
		    mink_qp_number(dcr), dcr->resp.receive,
		    mink_describe_status(cqe.syndrome).text);
	mink_target_find(fn, dcr, 0, &target);
	mink_target_complete(fn, dcr, &target, &cqe, NULL);
}

void mink_dcr_close(struct mink_function *fn, struct mink_qp *dcr)
{
	abort_receive(fn, dcr);
	mink_late_stop_qp(dcr);
	mink_obj_destroy(dcr);
}

/* Numbers are handed out in a circle, so the DCRs just past the newest are the oldest. */
static void evict(struct mink_function *fn)
{
	struct mink_table *table = fn->objects.table[MINK_OBJ_DCR];

	for (int i = 0; i < EVICTION_TRIES && table->used == table->size; i++) {
		struct mink_qp *dcr = mink_table_find(table, table->next % table->size);

		if (fn->runtime->now - dcr->dc.last_used > MINK_DCR_IDLE)
			mink_dcr_close(fn, dcr);
		else
			table->next = dcr->obj.id + 1;
	}
}

static void inherit(struct mink_qp *dcr, struct mink_dct *dct)
{
	static const unsigned int fields[][2] = {
		{ MINK_QPC_RRE, MINK_DCTC_RRE },
		{ MINK_QPC_RWE, MINK_DCTC_RWE },
		{ MINK_QPC_RAE, MINK_DCTC_RAE },
		{ MINK_QPC_MTU, MINK_DCTC_MTU },
		{ MINK_QPC_CS_RES, MINK_DCTC_CS_RES },
		{ MINK_QPC_MIN_RNR_NAK, MINK_DCTC_MIN_RNR_NAK },
		{ MINK_QPC_COUNTER_SET_ID, MINK_DCTC_COUNTER_SET_ID },
	};
	struct mink_function *fn = dct->obj.fn;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		mink_set(dcr->ctx, fields[i][0], mink_get(dct->ctx, fields[i][1]));
	mink_set(dcr->ctx, MINK_QPC_ST, MINK_QP_ST_DCI);
	mink_set(dcr->ctx, MINK_QPC_LOG_RRA_MAX, MINK_LOG_MAX_RD_ATOMIC);
	mink_qp_set_service(fn, &(struct mink_cmd){}, dcr);
	dcr->dc.dct = dct;
	dcr->srq = mink_hold(fn, MINK_OBJ_RMP, dct->srq->obj.id);
	dcr->rq.access_ctx.pd = mink_hold(fn, MINK_OBJ_PD, dct->pd->id);
	dcr->rq.access_ctx.qpn = dct->obj.id;
	dcr->recv_binding = (struct mink_cq_binding){
		.cq = mink_hold(fn, MINK_OBJ_CQ, dct->cq->obj.id),
		.number = dct->obj.id,
		.user_index = mink_get(dct->ctx, MINK_DCTC_USER_INDEX),
		.fault_qp = mink_qp_for_faults(dcr),
	};
}

static struct mink_qp *create(struct mink_function *fn, struct mink_dct *dct,
			      const struct initiator *dci)
{
	struct mink_qp *dcr;

	evict(fn);
	dcr = mink_obj_create(fn, MINK_OBJ_DCR);
	if (!dcr)
		return NULL;
	mink_qp_init_engines(dcr);
	mink_late_init_qp(dcr);
	inherit(dcr, dct);
	mink_set(dcr->ctx, MINK_QPC_REMOTE_QPN, dci->qpn);
	dcr->av = (struct mink_av){
		.sgid_index = mink_get(dct->ctx, MINK_DCTC_MY_ADDR_INDEX),
		.tclass = mink_get(dct->ctx, MINK_DCTC_TCLASS) ?:
				  mink_get(dct->ctx, MINK_DCTC_DSCP) << 2 |
					  mink_get(dct->ctx, MINK_DCTC_ECN),
		.hop_limit = mink_get(dct->ctx, MINK_DCTC_HOP_LIMIT),
		.priority = mink_get(dct->ctx, MINK_DCTC_ETH_PRIO),
		.udp_sport = MINK_UDP_FIRST_SPORT | (dci->qpn ^ dct->obj.id),
		.flow_label = mink_get(dct->ctx, MINK_DCTC_FLOW_LABEL),
	};
	memcpy(dcr->av.dgid, dci->gid, sizeof(dci->gid));
	/* Only a DCI that has shown the key learns the number of a session. */
	dcr->dc.session = mink_mix(mink_get(dct->ctx, MINK_DCTC_ACCESS_KEY), fn->runtime->now);
	if (enter(dcr))
		return dcr;
	mink_obj_destroy(dcr);
	return NULL;
}

/* Every CONNECT is offered the next session, so a late or repeated one disturbs nothing. */
void mink_dcr_send_accept(struct mink_function *fn, struct mink_qp *dcr)
{
	struct mink_packet packet = {
		.transport = MINK_DC,
		.operation = MINK_DC_ACCEPT,
		.flags = mink_packet_flags(MINK_DC, MINK_DC_ACCEPT),
		.dqpn = mink_get(dcr->ctx, MINK_QPC_REMOTE_QPN),
		.sqpn = mink_qp_number(dcr),
		.psn = dcr->dc.nonce,
		.session = dcr->dc.session + 1,
	};

	mink_roce_finish(fn, &dcr->av, &packet, mink_roce_begin(fn, &dcr->av, &packet));
	dcr->dc.handshake = MINK_HANDSHAKE_SENT;
}

static const char *take_connect(struct mink_function *fn, struct mink_dct *dct, struct mink_qp *dcr,
				const struct initiator *dci, const struct mink_frame *frame,
				const struct mink_packet *packet)
{
	if (!mink_dct_admits(fn, dct, packet->dc_key))
		return mink_drop_because(fn, "wrong DC access key",
					 mink_phrase("it has the access key 0x%" PRIx64
						     ", and that DCT has another",
						     packet->dc_key)
						 .text);
	dcr = dcr ?: create(fn, dct, dci);
	if (!dcr)
		return mink_drop_because(
			fn, "too many DC responders",
			"the device serves as many pairs of a DCI and a DCT as it can");
	memcpy(dcr->av.dmac, frame->data + MINK_MAC_LEN, MINK_MAC_LEN);
	dcr->dc.nonce = packet->psn;
	dcr->dc.handshake = MINK_HANDSHAKE_DUE;
	dcr->dc.last_used = fn->runtime->now;
	mink_qp_count(fn, dcr, MINK_Q_COUNTER_RX_DCT_CONNECT);
	mink_task_wake(fn, &dcr->resp.task);
	return NULL;
}

/* A DCI begins a session only when it has nothing outstanding in the one before. */
static void begin_session(struct mink_function *fn, struct mink_qp *dcr, u32 first_psn)
{
	abort_receive(fn, dcr);
	mink_qp_reset_engines(fn, dcr);
	dcr->state = MINK_QP_STATE_RTR;
	dcr->resp.psn = dcr->dc.first_psn = first_psn;
	dcr->dc.session++;
	if (dcr->dc.handshake == MINK_HANDSHAKE_DUE)
		mink_task_wake(fn, &dcr->resp.task);
}

const char *mink_dcr_receive(struct mink_function *fn, struct mink_dct *dct,
			     const struct mink_frame *frame, const struct mink_packet *packet)
{
	struct initiator dci = { packet->sqpn };
	struct mink_qp **node, *dcr;

	if (mink_get(dct->ctx, MINK_DCTC_STATE) != MINK_DCT_STATE_ACTIVE)
		return mink_drop_because(fn, "DCT is drained", "that DCT is being destroyed");
	mink_frame_gid(frame, true, dci.gid);
	node = tfind(&dci, &dct->responders, mink_compare_initiator);
	dcr = node ? *node : NULL;
	if (packet->operation == MINK_DC_CONNECT)
		return take_connect(fn, dct, dcr, &dci, frame, packet);

	if (dcr && packet->session == dcr->dc.session + 1)
		begin_session(fn, dcr, packet->first_psn);
	if (!dcr || dcr->state != MINK_QP_STATE_RTR || packet->session != dcr->dc.session ||
	    packet->first_psn != dcr->dc.first_psn)
		return mink_drop_because(fn, "no such DC session",
					 "its session with that DCT has ended, or has failed");
	dcr->dc.last_used = fn->runtime->now;
	if (packet->marked)
		mink_congestion_take_mark(fn, dcr);
	mink_responder_receive(fn, dcr, packet);
	return NULL;
}

static void mink_release_dcr(struct mink_function *fn, void *obj)
{
	struct mink_qp *dcr = obj;

	if (dcr->dc.entered)
		tdelete(dcr, &dcr->dc.dct->responders, mink_compare_dcrs);
	mink_qp_class.release(fn, obj);
}

static void mink_dcr_post_load(struct mink_stream *s, void *obj)
{
	struct mink_qp *dcr = obj;

	mink_stream_check(s,
			  dcr->dc.dct && dcr->transport == MINK_DC && dcr->srq && !dcr->sq.uar &&
				  !mink_qp_is_sending(dcr) && enter(dcr),
			  "has a DCR of a bad shape, or two for one DCI");
}

static const struct mink_saved_field mink_dcr_fields[] = {
	{ .name = "DCR", .move = mink_move_struct, .fields = mink_qp_fields },
	MINK_POST_LOAD(mink_dcr_post_load),
};

const struct mink_class mink_dcr_class = { sizeof(struct mink_qp), mink_release_dcr,
					   mink_dcr_fields, .more_timers = MINK_QP_MORE_TIMERS };

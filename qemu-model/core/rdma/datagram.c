// SPDX-License-Identifier: GPL-2.0-or-later
/* What is particular to UD QPs and QP1. */
#include "core/rdma/qp.h"
#include "core/wire/loss.h"
#include "core/wire/port.h"

#define GRH_BYTES 40

void mink_datagram_av(const struct mink_wqe_av *wqe_av, struct mink_av *av)
{
	u32 gid_flow = __be32_to_cpu(wqe_av->gid_flow);

	*av = (struct mink_av){
		.sgid_index = gid_flow >> 20,
		.tclass = wqe_av->tclass,
		.hop_limit = wqe_av->hop_limit,
		.priority = wqe_av->rate_sl >> 1 & 7,
		.udp_sport = __be16_to_cpu(wqe_av->udp_sport),
		.flow_label = gid_flow & 0xfffff,
	};
	memcpy(av->dmac, wqe_av->rmac, sizeof(av->dmac));
	memcpy(av->dgid, wqe_av->rgid, sizeof(av->dgid));
}

/*
 * A UD receive starts with 40 bytes for a GRH. RoCEv2, which has none, puts the IP header there,
 * and an IPv4 header, which is shorter, in the last 20 of them.
 */
static u8 scatter(struct mink_function *fn, const struct mink_target *target, struct mink_sgl sgl,
		  const struct mink_frame *frame, const struct mink_packet *packet)
{
	u32 ip_len = frame->ip_version == 4 ? MINK_IPV4_HEADER : GRH_BYTES;
	u8 grh[GRH_BYTES] = {};
	u8 syndrome;

	memcpy(grh + sizeof(grh) - ip_len, frame->data + frame->l3, ip_len);
	syndrome = mink_sgl_scatter(fn, &target->receive_ctx, sgl, 0, grh, sizeof(grh));
	if (syndrome)
		return syndrome;
	return mink_sgl_scatter(fn, &target->receive_ctx, sgl, sizeof(grh), packet->payload,
				packet->payload_len);
}

static struct mink_cqe datagram_cqe(const struct mink_qp *qp, const struct mink_frame *frame,
				    const struct mink_packet *packet)
{
	struct mink_cqe cqe = mink_receive_cqe(packet, GRH_BYTES + packet->payload_len);
	u32 version = MINK_CQE_SRC_ROCE_V1;

	if (!mink_is_roce_v1(frame))
		version = frame->ip_version == 4 ? MINK_CQE_SRC_IPV4 : MINK_CQE_SRC_IPV6;
	cqe.flags_rqpn = __cpu_to_be32(MINK_CQE_SRC_GRH | version | packet->sqpn);
	if (frame->tag_type) {
		cqe.headers = MINK_CQE_HDR_VLAN;
		cqe.vlan = __cpu_to_be16(frame->tci);
	}
	if (qp->service == MINK_QP_ST_QP1 && !(packet->flags & MINK_HAS_IMM))
		cqe.imm = __cpu_to_be32(MINK_DEFAULT_PKEY);
	return cqe;
}

static void explain(const struct mink_qp *qp, const struct mink_frame *frame,
		    const struct mink_packet *packet, u8 syndrome)
{
	struct mink_report *draft = mink_draft_about(qp);

	draft->syndrome = syndrome;
	draft->peer_qpn = packet->sqpn;
	mink_report(
		qp->obj.fn, MINK_REPORT_COMPLETION,
		"QP 0x%x: its receive (WQE %u) of a datagram from QP 0x%x at %s, with %u bytes behind the GRH's %u, failed with %s",
		mink_qp_number(qp), qp->resp.receive, packet->sqpn,
		mink_describe_address(frame, true).text, packet->payload_len, GRH_BYTES,
		mink_describe_status(syndrome).text);
}

const char *mink_datagram_receive(struct mink_function *fn, struct mink_qp *qp,
				  const struct mink_frame *frame, const struct mink_packet *packet)
{
	enum mink_presence presence;
	struct mink_target target;
	struct mink_receive wqe;
	struct mink_cqe cqe;
	u8 syndrome;

	if (!packet->flags || packet->payload_len > mink_qp_mtu(qp))
		return mink_drop_because(fn, "malformed datagram",
					 "it is longer than the MTU, or its opcode is not UD's");
	if (packet->qkey != mink_get(qp->ctx, MINK_QPC_Q_KEY)) {
		fn->vport->qkey_violations += fn->vport->qkey_violations < UINT16_MAX;
		return mink_drop_because(fn, "wrong Q_Key",
					 mink_phrase("it has the Q_Key 0x%x, and that QP has 0x%x",
						     packet->qkey,
						     (u32)mink_get(qp->ctx, MINK_QPC_Q_KEY))
						 .text);
	}
	mink_target_find(fn, qp, 0, &target);
	if (!mink_target_receive(fn, qp, &target, &wqe)) {
		mink_qp_count(fn, qp, MINK_Q_COUNTER_OUT_OF_BUFFER);
		return mink_drop_because(fn, "no receive WQE for a datagram",
					 "that UD QP has no receive posted");
	}

	/* The receive stays for the next datagram. */
	presence = mink_page_in_receive(qp, &target, &wqe, 0, GRH_BYTES + packet->payload_len);
	if (presence == MINK_PAGES_AWAITED)
		return "datagram for an absent page";
	if (fn->runtime->strict.on)
		mink_late_arrival(qp, packet);
	syndrome = presence ? MINK_SYNDROME_LOCAL_PROT_ERR :
			      scatter(fn, &target, wqe.sgl, frame, packet);
	if (syndrome)
		explain(qp, frame, packet, syndrome);
	cqe = syndrome ? mink_receive_error(syndrome) : datagram_cqe(qp, frame, packet);
	mink_target_complete(fn, qp, &target, &cqe, NULL);
	if (syndrome)
		mink_qp_fail(fn, qp);
	return NULL;
}

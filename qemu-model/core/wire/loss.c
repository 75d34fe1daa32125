// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports about lost RoCE packets. Such a packet may be damaged, so only its BTH is looked at. */
#include <arpa/inet.h>

#include "core/wire/loss.h"
#include "core/wire/roce.h"

struct mink_phrase mink_describe_gid(const u8 *gid)
{
	bool ipv4 = !mink_load64(gid) && mink_load32(gid + 8) == 0xffff;
	struct mink_phrase phrase;

	inet_ntop(ipv4 ? AF_INET : AF_INET6, ipv4 ? gid + 12 : gid, phrase.text,
		  sizeof(phrase.text));
	return phrase;
}

struct mink_phrase mink_describe_address(const struct mink_frame *frame, bool source)
{
	u16 vlan = frame->tci & MINK_VLAN_ID_MASK;
	u8 gid[16];

	mink_frame_gid(frame, source, gid);
	return mink_phrase("%s%s%s", mink_describe_gid(gid).text,
			   mink_is_roce_v1(frame) ? " (RoCEv1)" : "",
			   vlan ? mink_phrase(" on VLAN %u", vlan).text : "");
}

static void explain(struct mink_function *fn, const struct mink_frame *frame, bool sent,
		    bool by_chance)
{
	enum mink_report_kind kind = MINK_REPORT_DROP;
	struct mink_report *draft = &fn->runtime->log.draft;
	const u8 *bth = mink_find_bth(frame);
	u8 transport;
	u32 dqpn;

	if (!bth)
		return;
	transport = bth[0] & -MINK_OPERATIONS;
	dqpn = mink_load32(bth + 4) & MINK_PSN_MASK;
	/* The connection manager, on QP1, retries too. */
	if (by_chance && (dqpn == 1 || (transport != MINK_UC && transport != MINK_UD)))
		kind = MINK_REPORT_SETBACK;
	draft->psn = mink_load32(bth + 8) & MINK_PSN_MASK;
	memcpy(draft->peer, frame->data + (sent ? 0 : MINK_MAC_LEN), MINK_MAC_LEN);
	if (sent) {
		draft->qpn = frame->qpn;
		draft->peer_qpn = dqpn;
		mink_report(fn, kind, "a packet from QP 0x%x for QP 0x%x at %s did not leave",
			    frame->qpn, dqpn, mink_describe_address(frame, false).text);
		return;
	}
	draft->qpn = dqpn;
	mink_report(fn, kind, "a packet for QP 0x%x from %s%s was dropped", dqpn,
		    draft->peer_qpn ? mink_phrase("QP 0x%" PRIx64 " at ", draft->peer_qpn).text :
				      "",
		    mink_describe_address(frame, true).text);
}

void mink_explain_loss(struct mink_function *fn, const struct mink_frame *frame,
		       enum mink_direction direction)
{
	explain(fn, frame, direction == MINK_TX, false);
}

void mink_explain_bad_luck(struct mink_function *fn, const struct mink_frame *frame,
			   enum mink_direction direction)
{
	explain(fn, frame, direction == MINK_TX, true);
}

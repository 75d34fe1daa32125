/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The port's priorities: which one a frame has, and which of them are lossless. */
#ifndef MINK_CORE_WIRE_QOS_H
#define MINK_CORE_WIRE_QOS_H

#include "core/wire/frame.h"
#include "firmware-iface/qos.h"

struct mink_qos {
	/* By direction, as the register PFCC has them. A direction has one or the other. */
	bool pause[2];
	u8 pfc[2]; /* one bit for each priority */

	bool trusts_dscp;
	u8 dscp_priority[MINK_DSCP_VALUES];

	/* These are only kept, because the link is never what the classes compete for. */
	u8 traffic_class[MINK_LINK_PRIORITIES];
	u8 group[MINK_LINK_PRIORITIES], share[MINK_LINK_PRIORITIES]; /* of each class */
};

extern const struct mink_saved_field mink_qos_fields[];

void mink_qos_reset(struct mink_qos *qos);

static inline u8 mink_qos_priority(const struct mink_qos *qos, const struct mink_frame *frame)
{
	if (qos->trusts_dscp && frame->ip_version)
		return qos->dscp_priority[mink_ip_class(frame) >> 2];
	return frame->tag_type == MINK_ETHERTYPE_CVLAN ? frame->tci >> 13 : 0;
}

/* Whether frames of that priority wait while the link pauses the port, or are lost. */
static inline bool mink_qos_is_lossless(const struct mink_qos *qos, u8 priority)
{
	return qos->pause[MINK_RX] || qos->pfc[MINK_RX] & BIT(priority);
}

#endif

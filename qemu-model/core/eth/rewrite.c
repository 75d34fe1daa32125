// SPDX-License-Identifier: GPL-2.0-or-later
/* The flow action that changes fields of a frame's headers. */
#include "core/eth/flow.h"

enum header {
	NO_HEADER,
	ETHERNET,
	SOURCE_MAC,
	VLAN,
	TYPE, /* the word that ends with the EtherType after any tags */
	IPV4,
	IPV6,
	TCP,
	UDP,
};

struct place {
	enum header header;
	unsigned int field;
};

/* A field that IPv4 and IPv6 both have has two places. */
static const struct place places[][2] = {
	[MINK_OUTER_DMAC_47_16] = { { ETHERNET, MINK_FIELD(0, 31, 0) } },
	[MINK_OUTER_DMAC_15_0] = { { ETHERNET, MINK_FIELD(4, 31, 16) } },
	[MINK_OUTER_SMAC_47_16] = { { SOURCE_MAC, MINK_FIELD(0, 31, 0) } },
	[MINK_OUTER_SMAC_15_0] = { { SOURCE_MAC, MINK_FIELD(4, 31, 16) } },
	[MINK_OUTER_FIRST_VID] = { { VLAN, MINK_FIELD(0, 11, 0) } },
	[MINK_OUTER_ETHERTYPE] = { { TYPE, MINK_FIELD(0, 15, 0) } },
	[MINK_OUTER_IP_DSCP] = { { IPV4, MINK_FIELD(0, 23, 18) }, { IPV6, MINK_FIELD(0, 27, 22) } },
	[MINK_OUTER_IP_TTL] = { { IPV4, MINK_FIELD(8, 31, 24) } },
	[MINK_OUTER_SIPV4] = { { IPV4, MINK_FIELD(12, 31, 0) } },
	[MINK_OUTER_DIPV4] = { { IPV4, MINK_FIELD(16, 31, 0) } },
	[MINK_OUTER_IPV6_HOPLIMIT] = { { IPV6, MINK_FIELD(4, 7, 0) } },
	[MINK_OUTER_SIPV6_127_96] = { { IPV6, MINK_FIELD(8, 31, 0) } },
	[MINK_OUTER_SIPV6_95_64] = { { IPV6, MINK_FIELD(12, 31, 0) } },
	[MINK_OUTER_SIPV6_63_32] = { { IPV6, MINK_FIELD(16, 31, 0) } },
	[MINK_OUTER_SIPV6_31_0] = { { IPV6, MINK_FIELD(20, 31, 0) } },
	[MINK_OUTER_DIPV6_127_96] = { { IPV6, MINK_FIELD(24, 31, 0) } },
	[MINK_OUTER_DIPV6_95_64] = { { IPV6, MINK_FIELD(28, 31, 0) } },
	[MINK_OUTER_DIPV6_63_32] = { { IPV6, MINK_FIELD(32, 31, 0) } },
	[MINK_OUTER_DIPV6_31_0] = { { IPV6, MINK_FIELD(36, 31, 0) } },
	[MINK_OUTER_TCP_SPORT] = { { TCP, MINK_FIELD(0, 31, 16) } },
	[MINK_OUTER_TCP_DPORT] = { { TCP, MINK_FIELD(0, 15, 0) } },
	[MINK_OUTER_TCP_SEQ_NUM] = { { TCP, MINK_FIELD(4, 31, 0) } },
	[MINK_OUTER_TCP_ACK_NUM] = { { TCP, MINK_FIELD(8, 31, 0) } },
	[MINK_OUTER_TCP_FLAGS] = { { TCP, MINK_FIELD(12, 24, 16) } },
	[MINK_OUTER_UDP_SPORT] = { { UDP, MINK_FIELD(0, 31, 16) } },
	[MINK_OUTER_UDP_DPORT] = { { UDP, MINK_FIELD(0, 15, 0) } },
};

static u32 length_of(const u8 *action)
{
	return mink_get(action, MINK_REWRITE_LENGTH) ?: 32;
}

static bool action_is_sound(const u8 *action, bool of_metadata)
{
	u32 type = mink_get(action, MINK_REWRITE_ACTION_TYPE);
	u32 field = mink_get(action, MINK_REWRITE_FIELD);

	if (of_metadata)
		return field == MINK_METADATA_REG_C_0 && type == MINK_ACTION_TYPE_SET &&
		       mink_get(action, MINK_REWRITE_OFFSET) + length_of(action) <= 32;
	if (field >= ARRAY_SIZE(places) || !places[field][0].header)
		return false;
	if (type == MINK_ACTION_TYPE_ADD)
		return field == MINK_OUTER_IP_TTL || field == MINK_OUTER_IPV6_HOPLIMIT ||
		       field == MINK_OUTER_TCP_SEQ_NUM || field == MINK_OUTER_TCP_ACK_NUM;
	return type == MINK_ACTION_TYPE_SET &&
	       mink_get(action, MINK_REWRITE_OFFSET) + length_of(action) <=
		       MINK_FIELD_WIDTH(places[field][0].field);
}

static bool is_sound(const struct mink_rewrite *rewrite)
{
	for (u32 i = 0; i < rewrite->count; i++)
		if (!action_is_sound(rewrite->actions[i], rewrite->of_metadata))
			return false;
	return true;
}

int mink_alloc_rewrite(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *actions = mink_at(cmd->in, MINK_ALLOC_MODIFY_HEADER_IN_ACTIONS);
	u8 table_type = mink_get(cmd->in, MINK_ALLOC_MODIFY_HEADER_IN_TABLE_TYPE);
	struct mink_rewrite *rewrite = cmd->obj;

	rewrite->count = mink_get(cmd->in, MINK_ALLOC_MODIFY_HEADER_IN_NUM_OF_ACTIONS);
	rewrite->transmit = table_type == MINK_FLOW_TABLE_NIC_TX;
	rewrite->of_metadata = table_type == MINK_FLOW_TABLE_ESW_INGRESS_ACL && !mink_is_vf(fn);
	if (!rewrite->transmit && !rewrite->of_metadata && table_type != MINK_FLOW_TABLE_NIC_RX)
		return mink_bad_param(cmd, MINK_CAUSE_FT_KIND);
	if (!rewrite->count || rewrite->count > MINK_MAX_REWRITES)
		return mink_bad_param(cmd, MINK_CAUSE_REWRITE_COUNT);
	if (actions - cmd->in + rewrite->count * MINK_REWRITE_BYTES > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_INPUT);
	memcpy(rewrite->actions, actions, rewrite->count * MINK_REWRITE_BYTES);
	return is_sound(rewrite) ? MINK_STATUS_OK : mink_bad_param(cmd, MINK_CAUSE_REWRITE_FIELD);
}

/* Returns NULL if the frame has no such header. */
static u8 *find_header(const struct mink_frame *frame, u8 *data, enum header header)
{
	switch (header) {
	case ETHERNET:
		return data;
	case SOURCE_MAC:
		return data + MINK_MAC_LEN;
	case VLAN:
		return frame->tag_type ? data + MINK_ETHERTYPE_AT : NULL;
	case TYPE:
		return data + frame->l3 - 4;
	case IPV4:
	case IPV6:
		return frame->ip_version == (header == IPV4 ? 4 : 6) ? data + frame->l3 : NULL;
	case TCP:
	case UDP:
		return frame->l4 && (frame->protocol == MINK_PROTO_TCP) == (header == TCP) ?
			       data + frame->l4 :
			       NULL;
	default:
		return NULL;
	}
}

static void change(u8 *header, unsigned int field, const u8 *action)
{
	u32 old = mink_get(header, field), value = mink_get(action, MINK_REWRITE_DATA);
	u32 offset = mink_get(action, MINK_REWRITE_OFFSET);
	u32 mask = ((1ULL << length_of(action)) - 1) << offset;

	if (mink_get(action, MINK_REWRITE_ACTION_TYPE) == MINK_ACTION_TYPE_ADD)
		mink_set(header, field, old + value);
	else
		mink_set(header, field, (old & ~mask) | (value << offset & mask));
}

u32 mink_rewrite_metadata(const struct mink_rewrite *rewrite, u32 metadata)
{
	u8 word[4];

	mink_store32(word, metadata);
	for (u32 i = 0; i < rewrite->count; i++)
		change(word, MINK_FIELD(0, 31, 0), rewrite->actions[i]);
	return mink_load32(word);
}

static u8 *l4_checksum(const struct mink_frame *frame, u8 *data)
{
	u8 *l4 = data + frame->l4;

	if (!frame->l4)
		return NULL;
	if (frame->protocol == MINK_PROTO_TCP)
		return l4 + MINK_TCP_CHECKSUM;
	return mink_load16(l4 + MINK_UDP_CHECKSUM) ? l4 + MINK_UDP_CHECKSUM : NULL;
}

void mink_rewrite_headers(const struct mink_rewrite *rewrite, u8 *data, u32 len)
{
	struct mink_frame frame;
	u8 *ipv4, *checksum;
	u16 ipv4_sum, l4_sum;

	mink_frame_parse(&frame, data, len);
	ipv4 = find_header(&frame, data, IPV4);
	ipv4_sum = ipv4 ? mink_ipv4_sum(ipv4) : 0;
	checksum = l4_checksum(&frame, data);
	l4_sum = checksum ? mink_l4_sum(&frame) : 0;

	for (u32 i = 0; i < rewrite->count; i++) {
		const u8 *action = rewrite->actions[i];
		const struct place *place = places[mink_get(action, MINK_REWRITE_FIELD)];

		for (size_t j = 0; j < ARRAY_SIZE(*places); j++) {
			u8 *header = find_header(&frame, data, place[j].header);

			if (header)
				change(header, place[j].field, action);
		}
	}

	if (ipv4)
		mink_adjust_checksum(ipv4 + MINK_IPV4_CHECKSUM, ipv4_sum, mink_ipv4_sum(ipv4));
	if (checksum)
		mink_adjust_checksum(checksum, l4_sum, mink_l4_sum(&frame));
}

static void mink_rewrite_post_load(struct mink_stream *s, void *obj)
{
	mink_stream_check(s, is_sound(obj), "has a bad header rewrite");
}

static const struct mink_saved_field mink_rewrite_fields[] = {
	MINK_SAVE_STRUCT(mink_rewrite, obj, mink_obj),
	MINK_SAVE_INT(mink_rewrite, transmit),
	MINK_SAVE_INT(mink_rewrite, count, .max = MINK_MAX_REWRITES),
	MINK_SAVE_BYTES(mink_rewrite, actions),
	MINK_SAVE_INT(mink_rewrite, of_metadata, .since = 4),
	MINK_POST_LOAD(mink_rewrite_post_load),
};

const struct mink_class mink_rewrite_class = { sizeof(struct mink_rewrite), NULL,
					       mink_rewrite_fields };

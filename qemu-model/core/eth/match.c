// SPDX-License-Identifier: GPL-2.0-or-later
/* Laying a frame's headers out as a flow entry's value is. */
#include "core/eth/flow.h"
#include "core/wire/tunnel.h"

static void describe_ip(const struct mink_frame *frame, u8 *key)
{
	const u8 *ip = frame->data + frame->l3;
	u32 size = mink_ip_address_len(frame);
	bool ipv4 = frame->ip_version == 4;
	u8 tclass = mink_ip_class(frame);

	mink_set(key, MINK_MATCH_IP_VERSION, frame->ip_version);
	mink_set(key, MINK_MATCH_IP_PROTOCOL, frame->protocol);
	mink_set(key, MINK_MATCH_IP_DSCP, tclass >> 2);
	mink_set(key, MINK_MATCH_IP_ECN, tclass);
	mink_set(key, MINK_MATCH_FRAG, frame->fragment);
	mink_set(key, MINK_MATCH_TTL_HOPLIMIT, ip[ipv4 ? MINK_IPV4_TTL : MINK_IPV6_HOP_LIMIT]);
	memcpy(mink_at(key, MINK_MATCH_SRC_IP) + 16 - size, mink_ip_addresses(frame), size);
	memcpy(mink_at(key, MINK_MATCH_DST_IP) + 16 - size, mink_ip_addresses(frame) + size, size);
}

static void describe_outer(const struct mink_frame *frame, u8 *key)
{
	const u8 *l4 = frame->data + frame->l4;
	bool tcp = frame->protocol == MINK_PROTO_TCP;

	memcpy(mink_at(key, MINK_MATCH_DMAC), frame->data, MINK_MAC_LEN);
	memcpy(mink_at(key, MINK_MATCH_SMAC), frame->data + MINK_MAC_LEN, MINK_MAC_LEN);
	mink_set(key, MINK_MATCH_ETHERTYPE, frame->ethertype);
	mink_set(key, MINK_MATCH_CVLAN_TAG, frame->tag_type == MINK_ETHERTYPE_CVLAN);
	mink_set(key, MINK_MATCH_SVLAN_TAG, frame->tag_type == MINK_ETHERTYPE_SVLAN);
	mink_set(key, MINK_MATCH_FIRST_PRIO, frame->tci >> 13);
	mink_set(key, MINK_MATCH_FIRST_CFI, frame->tci >> 12);
	mink_set(key, MINK_MATCH_FIRST_VID, frame->tci);
	if (frame->ip_version)
		describe_ip(frame, key);
	if (!frame->l4)
		return;
	mink_set(key, tcp ? MINK_MATCH_TCP_SPORT : MINK_MATCH_UDP_SPORT, mink_load16(l4));
	mink_set(key, tcp ? MINK_MATCH_TCP_DPORT : MINK_MATCH_UDP_DPORT, mink_load16(l4 + 2));
	if (tcp)
		mink_set(key, MINK_MATCH_TCP_FLAGS, mink_load16(l4 + MINK_TCP_OFFSET));
}

static void describe_tunnel(struct mink_tunnel tunnel, u8 *key)
{
	switch (tunnel.kind) {
	case MINK_TUNNEL_GRE:
		mink_set(key, MINK_MISC_GRE_C_PRESENT, !!(tunnel.flags & MINK_GRE_CHECKSUM));
		mink_set(key, MINK_MISC_GRE_K_PRESENT, !!(tunnel.flags & MINK_GRE_KEY));
		mink_set(key, MINK_MISC_GRE_S_PRESENT, !!(tunnel.flags & MINK_GRE_SEQUENCE));
		mink_set(key, MINK_MISC_GRE_PROTOCOL, tunnel.protocol);
		mink_set(key, MINK_MISC_GRE_KEY, tunnel.id);
		break;
	case MINK_TUNNEL_VXLAN:
		mink_set(key, MINK_MISC_VXLAN_VNI, tunnel.id);
		break;
	case MINK_TUNNEL_GENEVE:
		mink_set(key, MINK_MISC_GENEVE_VNI, tunnel.id);
		mink_set(key, MINK_MISC_GENEVE_OAM, !!(tunnel.flags & MINK_GENEVE_OAM));
		mink_set(key, MINK_MISC_GENEVE_OPT_LEN, tunnel.option_words);
		mink_set(key, MINK_MISC_GENEVE_PROTOCOL_TYPE, tunnel.protocol);
		break;
	case MINK_TUNNEL_NONE:
		break;
	}
}

struct mink_match mink_match_of(const struct mink_frame *frame)
{
	struct mink_match match = {};

	describe_outer(frame, match.outer);
	describe_tunnel(mink_tunnel_parse(frame), match.misc);
	mink_set(match.misc, MINK_MISC_SOURCE_PORT, frame->source_port);
	mink_set(match.misc, MINK_MISC_SOURCE_SQN, frame->sqn);
	mink_store32(match.metadata, frame->metadata);
	if (frame->ip_version == 6)
		mink_set(match.misc, MINK_MISC_OUTER_IPV6_FLOW_LABEL,
			 mink_load32(frame->data + frame->l3));
	return match;
}

struct mink_match mink_match_read(const u8 *param, u8 criteria)
{
	const u8 *misc2 = mink_at(param, MINK_PARAM_MISC_PARAMETERS_2);
	struct mink_match match = {};

	if (criteria & MINK_CRITERIA_OUTER_HEADERS)
		memcpy(match.outer, mink_at(param, MINK_PARAM_OUTER_HEADERS), sizeof(match.outer));
	if (criteria & MINK_CRITERIA_MISC_PARAMETERS)
		memcpy(match.misc, mink_at(param, MINK_PARAM_MISC_PARAMETERS), sizeof(match.misc));
	if (criteria & MINK_CRITERIA_MISC_PARAMETERS_2)
		mink_store32(match.metadata, mink_get(misc2, MINK_MISC2_METADATA_REG_C_0));
	return match;
}

static bool is_within(const u8 *mask, const u8 *known, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (mask[i] & ~known[i])
			return false;
	return true;
}

bool mink_match_is_possible(const struct mink_function *fn, const u8 *mask, u8 criteria)
{
	u8 known[MINK_MISC_BYTES] = {}, known2[MINK_MISC2_BYTES] = {};

	for (int kind = MINK_TUNNEL_GRE; kind <= MINK_TUNNEL_GENEVE; kind++)
		describe_tunnel((struct mink_tunnel){ kind, UINT8_MAX, UINT8_MAX, UINT16_MAX,
						      UINT32_MAX },
				known);
	mink_set(known, MINK_MISC_OUTER_IPV6_FLOW_LABEL, UINT32_MAX);
	if (!mink_is_vf(fn)) {
		mink_set(known, MINK_MISC_SOURCE_PORT, UINT32_MAX);
		mink_set(known, MINK_MISC_SOURCE_SQN, UINT32_MAX);
		mink_set(known2, MINK_MISC2_METADATA_REG_C_0, UINT32_MAX);
	}

	if (criteria & MINK_CRITERIA_MISC_PARAMETERS &&
	    !is_within(mink_at(mask, MINK_PARAM_MISC_PARAMETERS), known, sizeof(known)))
		return false;
	if (criteria & MINK_CRITERIA_MISC_PARAMETERS_2 &&
	    !is_within(mink_at(mask, MINK_PARAM_MISC_PARAMETERS_2), known2, sizeof(known2)))
		return false;
	return !(criteria & ~(MINK_CRITERIA_OUTER_HEADERS | MINK_CRITERIA_MISC_PARAMETERS |
			      MINK_CRITERIA_MISC_PARAMETERS_2));
}

const struct mink_saved_field mink_match_fields[] = {
	MINK_SAVE_BYTES(mink_match, outer),
	MINK_SAVE_BYTES(mink_match, misc, .since = 3),
	MINK_SAVE_BYTES(mink_match, metadata, .since = 4),
	MINK_POST_LOAD(NULL),
};

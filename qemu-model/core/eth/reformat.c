// SPDX-License-Identifier: GPL-2.0-or-later
/* The flow actions that put a frame into a tunnel, or take it out of one. */
#include "core/eth/flow.h"
#include "core/wire/tunnel.h"

static bool is_sound(const struct mink_reformat *reformat)
{
	return reformat->type >= MINK_REFORMAT_L2_TO_L2_TUNNEL &&
	       reformat->type <= MINK_REFORMAT_L2_TO_L3_TUNNEL &&
	       reformat->size >= MINK_ETH_HEADER && reformat->size <= sizeof(reformat->headers);
}

int mink_alloc_reformat(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *context = mink_at(cmd->in, MINK_ALLOC_REFORMAT_IN_CONTEXT);
	const u8 *data = context + MINK_REFORMAT_DATA_AT;
	struct mink_reformat *reformat = cmd->obj;

	reformat->type = mink_get(context, MINK_REFORMAT_TYPE);
	reformat->size = mink_get(context, MINK_REFORMAT_DATA_SIZE);
	if (!is_sound(reformat))
		return mink_bad_param(cmd, MINK_CAUSE_REFORMAT_KIND);
	if (data - cmd->in + reformat->size > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_INPUT);
	memcpy(reformat->headers, data, reformat->size);
	return MINK_STATUS_OK;
}

/* Frames of one inner flow get one source port, so that switches and RSS can spread a tunnel. */
static u16 entropy(const struct mink_frame *inner)
{
	u16 sum = mink_sum(inner->data, MINK_ETHERTYPE_AT, 0);

	if (inner->ip_version)
		sum = mink_sum(mink_ip_addresses(inner), 2 * mink_ip_address_len(inner), sum);
	if (inner->l4)
		sum = mink_sum(inner->data + inner->l4, 4, sum);
	return MINK_UDP_FIRST_SPORT | (sum ^ sum >> 14);
}

/* The same headers go before every frame, so their lengths have to be filled in. */
static void finish_outer_headers(u8 *data, u32 len, const struct mink_frame *inner)
{
	struct mink_frame outer;

	mink_frame_parse_segment(&outer, data, len);
	if (!outer.ip_version)
		return;
	mink_frame_set_lengths(&outer, data);
	if (outer.ip_version == 4)
		mink_set_ipv4_checksum(data + outer.l3);
	if (outer.l4 && outer.protocol == MINK_PROTO_UDP)
		mink_store16(data + outer.l4, entropy(inner));
}

static u32 join(u8 *to, const struct mink_reformat *reformat, const struct mink_frame *frame,
		u32 start, u32 end)
{
	memcpy(to, reformat->headers, reformat->size);
	memcpy(to + reformat->size, frame->data + start, end - start);
	return reformat->size + end - start;
}

u32 mink_encapsulate(const struct mink_reformat *reformat, const struct mink_frame *frame, u8 *to)
{
	u32 len = reformat->type == MINK_REFORMAT_L2_TO_L2_TUNNEL ?
			  join(to, reformat, frame, 0, frame->len) :
			  join(to, reformat, frame, frame->l3, mink_max(frame->l3, frame->end));

	finish_outer_headers(to, len, frame);
	return len;
}

u32 mink_decapsulate(const struct mink_reformat *reformat, const struct mink_frame *frame, u8 *to)
{
	struct mink_tunnel tunnel = mink_tunnel_parse(frame);
	bool has_ethernet = tunnel.protocol == MINK_ETHERTYPE_BRIDGING;
	u32 len = frame->end - tunnel.payload;

	if (reformat && tunnel.kind && !has_ethernet)
		return join(to, reformat, frame, tunnel.payload, frame->end);
	if (reformat || !has_ethernet || len < MINK_ETH_HEADER)
		return 0;
	memcpy(to, frame->data + tunnel.payload, len);
	return len;
}

static void mink_reformat_post_load(struct mink_stream *s, void *obj)
{
	mink_stream_check(s, is_sound(obj), "has a bad packet reformat");
}

static const struct mink_saved_field mink_reformat_fields[] = {
	MINK_SAVE_STRUCT(mink_reformat, obj, mink_obj),
	MINK_SAVE_INT(mink_reformat, type),
	MINK_SAVE_INT(mink_reformat, size),
	MINK_SAVE_BYTES(mink_reformat, headers),
	MINK_POST_LOAD(mink_reformat_post_load),
};

const struct mink_class mink_reformat_class = { sizeof(struct mink_reformat), NULL,
						mink_reformat_fields };

// SPDX-License-Identifier: GPL-2.0-or-later
/* Transport interface receive (TIR) objects, and their RSS hashing over tables of RQs (RQTs). */
#include "core/eth/eth.h"

struct hash_input {
	u8 bytes[2 * 16 + 2 * 2];
	u32 len;
	u8 type; /* which fields were hashed, as the CQE reports it */
};

/*
 * Adds the source, the destination or both, which lie side by side at `pair`. A symmetric hash
 * sorts them first, so that both directions of a flow get the same hash.
 */
static void add_pair(struct hash_input *in, const u8 *pair, u32 size, u32 which, bool sorted)
{
	bool swap = sorted && memcmp(pair, pair + size, size) > 0;

	for (u32 i = 0; i < 2; i++) {
		if (which & BIT(i)) {
			memcpy(in->bytes + in->len, pair + (i ^ swap) * size, size);
			in->len += size;
		}
	}
}

static void gather_fields(const struct mink_tir *tir, const struct mink_frame *frame,
			  struct hash_input *in)
{
	const u8 *selector = mink_at(tir->ctx, MINK_TIRC_HASH);
	bool sorted = mink_get(tir->ctx, MINK_TIRC_RX_HASH_SYMMETRIC);
	u32 fields = mink_get(selector, MINK_RX_HASH_FIELDS);
	bool ipv6 = mink_get(selector, MINK_RX_HASH_IPV6);
	bool udp = mink_get(selector, MINK_RX_HASH_UDP);
	u32 addresses = fields & (MINK_HASH_SEL_SRC_IP | MINK_HASH_SEL_DST_IP);
	u32 ports = (fields & (MINK_HASH_SEL_L4_SPORT | MINK_HASH_SEL_L4_DPORT)) >> 2;

	if (addresses && frame->ip_version == (ipv6 ? 6 : 4)) {
		add_pair(in, mink_ip_addresses(frame), mink_ip_address_len(frame), addresses,
			 sorted);
		in->type |= ipv6 ? MINK_CQE_RSS_IPV6 : MINK_CQE_RSS_IPV4;
	}
	if (ports && frame->l4 && frame->protocol == (udp ? MINK_PROTO_UDP : MINK_PROTO_TCP)) {
		add_pair(in, frame->data + frame->l4, 2, ports, sorted);
		in->type |= udp ? MINK_CQE_RSS_UDP : MINK_CQE_RSS_TCP;
	}
}

static u32 toeplitz(const u8 *key, const struct hash_input *in)
{
	u32 hash = 0;

	for (u32 i = 0; i < in->len; i++) {
		u64 window = (u64)mink_load32(key + i) << 8 | key[i + 4];

		for (int bit = 0; bit < 8; bit++)
			if (in->bytes[i] & 0x80 >> bit)
				hash ^= window >> (8 - bit);
	}
	return hash;
}

static u32 inverted_xor8(const struct hash_input *in)
{
	u8 folded = 0, reversed = 0;

	for (u32 i = 0; i < in->len; i++)
		folded ^= in->bytes[i];
	for (int bit = 0; bit < 8; bit++)
		reversed = reversed << 1 | (folded >> bit & 1);
	return reversed;
}

static struct mink_eth_rq *spread(const struct mink_tir *tir, const struct mink_frame *frame,
				  struct mink_cqe *cqe)
{
	u8 function = mink_get(tir->ctx, MINK_TIRC_RX_HASH_FN);
	struct hash_input in = {};
	u32 hash;

	if (function != MINK_HASH_FN_NONE)
		gather_fields(tir, frame, &in);
	hash = function == MINK_HASH_FN_TOEPLITZ ? toeplitz(mink_at(tir->ctx, MINK_TIRC_KEY), &in) :
						   inverted_xor8(&in);
	cqe->rss_hash = __cpu_to_be32(hash);
	cqe->rss_type = in.type;
	return tir->rqt->rqs[hash % tir->rqt->size];
}

bool mink_tir_receive(struct mink_function *fn, const struct mink_tir *tir,
		      const struct mink_frame *frame, u32 flow_tag)
{
	u8 kind = mink_cast_of(frame->data) == MINK_UNICAST ? MINK_SELF_LB_BLOCK_UNICAST :
							      MINK_SELF_LB_BLOCK_MULTICAST;
	struct mink_cqe cqe = {};

	if (tir->domain && frame->transport_domain == tir->domain->id &&
	    !(mink_get(tir->ctx, MINK_TIRC_SELF_LB_BLOCK) & kind))
		return false;
	mink_eth_receive(fn, tir->rq ? tir->rq : spread(tir, frame, &cqe), frame, flow_tag, &cqe);
	return true;
}

static int check_hash(struct mink_cmd *cmd, const u8 *tirc)
{
	if (mink_get(tirc, MINK_TIRC_RX_HASH_FN) > MINK_HASH_FN_TOEPLITZ)
		return mink_bad_param(cmd, MINK_CAUSE_HASH_FN);
	if (mink_get(tirc, MINK_TIRC_PACKET_MERGE_MASK))
		return mink_bad_param(cmd, MINK_CAUSE_PACKET_MERGE);
	return MINK_STATUS_OK;
}

int mink_create_tir(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_tir *tir = cmd->obj;
	const u8 *ctx = tir->ctx;

	memcpy(tir->ctx, mink_at(cmd->in, MINK_WQ_CMD_CONTEXT), sizeof(tir->ctx));
	tir->domain =
		mink_hold(fn, MINK_OBJ_TRANSPORT_DOMAIN, mink_get(ctx, MINK_TIRC_TRANSPORT_DOMAIN));
	if (mink_get(ctx, MINK_TIRC_DISP_TYPE))
		tir->rqt = mink_hold(fn, MINK_OBJ_RQT, mink_get(ctx, MINK_TIRC_INDIRECT_TABLE));
	else
		tir->rq = mink_hold(fn, MINK_OBJ_RQ, mink_get(ctx, MINK_TIRC_INLINE_RQN));
	/* Domain 0 stands for none, and so admits the frames of all. */
	if ((!tir->domain && mink_get(ctx, MINK_TIRC_TRANSPORT_DOMAIN)) || (!tir->rq && !tir->rqt))
		return mink_bad_resource(cmd, MINK_CAUSE_TIR_OBJECTS);
	return check_hash(cmd, ctx);
}

int mink_modify_tir(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *tirc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
	u64 select = mink_get(cmd->in, MINK_WQ_CMD_SELECT);
	struct mink_tir *tir = cmd->obj;
	int status = check_hash(cmd, tirc);

	if (status)
		return status;
	if (select &
	    ~(u64)(MINK_SELECT_TIR_SELF_LB | MINK_SELECT_TIR_HASH | MINK_SELECT_TIR_PACKET_MERGE))
		return mink_bad_param(cmd, MINK_CAUSE_TIR_FIELD);

	if (select & MINK_SELECT_TIR_SELF_LB)
		mink_copy_field(tir->ctx, tirc, MINK_TIRC_SELF_LB_BLOCK);
	if (select & MINK_SELECT_TIR_HASH) {
		mink_copy_field(tir->ctx, tirc, MINK_TIRC_RX_HASH_FN);
		mink_copy_field(tir->ctx, tirc, MINK_TIRC_RX_HASH_SYMMETRIC);
		memcpy(mink_at(tir->ctx, MINK_TIRC_KEY), mink_at(tirc, MINK_TIRC_KEY),
		       MINK_RSS_KEY_BYTES);
		memcpy(mink_at(tir->ctx, MINK_TIRC_HASH), mink_at(tirc, MINK_TIRC_HASH), 4);
	}
	return MINK_STATUS_OK;
}

int mink_query_tir(struct mink_function *fn, struct mink_cmd *cmd)
{
	const struct mink_tir *tir = cmd->obj;

	memcpy(mink_at(cmd->out, MINK_WQ_CMD_CONTEXT), tir->ctx, sizeof(tir->ctx));
	return MINK_STATUS_OK;
}

static void mink_release_tir(struct mink_function *fn, void *obj)
{
	struct mink_tir *tir = obj;

	mink_put(tir->domain);
	mink_put(tir->rq);
	mink_put(tir->rqt);
}

static void mink_tir_post_load(struct mink_stream *s, void *obj)
{
	const struct mink_tir *tir = obj;

	mink_stream_check(s, tir->rq || tir->rqt, "has a TIR that leads nowhere");
}

static const struct mink_saved_field mink_tir_fields[] = {
	MINK_SAVE_STRUCT(mink_tir, obj, mink_obj),
	MINK_SAVE_BYTES(mink_tir, ctx),
	MINK_SAVE_REF(mink_tir, domain, TRANSPORT_DOMAIN, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_REF(mink_tir, rq, RQ, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_REF(mink_tir, rqt, RQT, .flags = MINK_REF_OPTIONAL),
	MINK_POST_LOAD(mink_tir_post_load),
};

const struct mink_class mink_tir_class = { sizeof(struct mink_tir), mink_release_tir,
					   mink_tir_fields };

static void mink_release_rqt(struct mink_function *fn, void *obj)
{
	struct mink_rqt *rqt = obj;

	while (rqt->size)
		mink_put(rqt->rqs[--rqt->size]);
}

static void mink_rqt_post_load(struct mink_stream *s, void *obj)
{
	const struct mink_rqt *rqt = obj;

	mink_stream_check(s, rqt->size, "has an empty RQT");
}

static const struct mink_saved_field mink_rqt_fields[] = {
	MINK_SAVE_STRUCT(mink_rqt, obj, mink_obj),
	MINK_SAVE_INT(mink_rqt, max_size, .max = BIT(MINK_LOG_MAX_RQT_SIZE)),
	MINK_SAVE_REF_LIST(mink_rqt, rqs, size, MINK_TYPE_BIT(RQ)),
	MINK_POST_LOAD(mink_rqt_post_load),
};

const struct mink_class mink_rqt_class = { sizeof(struct mink_rqt), mink_release_rqt,
					   mink_rqt_fields };

static int fill_rqt(struct mink_function *fn, struct mink_cmd *cmd, struct mink_rqt *rqt)
{
	const u8 *rqtc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
	u32 size = mink_get(rqtc, MINK_RQTC_ACTUAL_SIZE);
	const u8 *list = rqtc + MINK_RQTC_BYTES;

	if (!size || size & (size - 1) || size > rqt->max_size)
		return mink_bad_param(cmd, MINK_CAUSE_RQT_SIZE);
	if (list - cmd->in + size * 4 > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_RQ_LIST);
	for (u32 i = 0; i < size; i++)
		if (!mink_lookup(fn, MINK_OBJ_RQ, mink_load32(list + i * 4)))
			return mink_bad_resource(cmd, MINK_CAUSE_NO_RQ);

	mink_release_rqt(fn, rqt);
	for (; rqt->size < size; rqt->size++)
		rqt->rqs[rqt->size] = mink_hold(fn, MINK_OBJ_RQ, mink_load32(list + rqt->size * 4));
	return MINK_STATUS_OK;
}

int mink_create_rqt(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_rqt *rqt = cmd->obj;

	rqt->max_size = mink_get(mink_at(cmd->in, MINK_WQ_CMD_CONTEXT), MINK_RQTC_MAX_SIZE);
	if (rqt->max_size > ARRAY_SIZE(rqt->rqs))
		return mink_bad_param(cmd, MINK_CAUSE_RQT_MAX_SIZE);
	return fill_rqt(fn, cmd, rqt);
}

int mink_modify_rqt(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_WQ_CMD_SELECT) != MINK_SELECT_RQT_LIST)
		return mink_bad_param(cmd, MINK_CAUSE_RQT_FIELD);
	return fill_rqt(fn, cmd, cmd->obj);
}

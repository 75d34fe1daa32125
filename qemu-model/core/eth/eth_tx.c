// SPDX-License-Identifier: GPL-2.0-or-later
/* Turning an Ethernet WQE into frames: gathering, segmentation and checksums. */
#include "core/base/trace.h"
#include "core/eth/eth.h"
#include "core/wire/port.h"

#define MIN_FRAME 60
#define TCP_FIN 0x01
#define TCP_PSH 0x08
#define TCP_CWR 0x80

/* An LSO's headers describe the whole message. Make them describe this one segment of it. */
static void rewrite_segment(u8 *data, const struct mink_frame *frame, u32 number, u32 offset,
			    bool last)
{
	u8 *ip = data + frame->l3, *l4 = data + frame->l4;

	mink_frame_set_lengths(frame, data);
	if (frame->ip_version == 4)
		mink_store16(ip + MINK_IPV4_ID, mink_load16(ip + MINK_IPV4_ID) + number);
	if (frame->protocol == MINK_PROTO_UDP)
		return;
	mink_store32(l4 + MINK_TCP_SEQUENCE, mink_load32(l4 + MINK_TCP_SEQUENCE) + offset);
	if (number)
		l4[MINK_TCP_FLAGS] &= ~TCP_CWR;
	if (!last)
		l4[MINK_TCP_FLAGS] &= ~(TCP_FIN | TCP_PSH);
}

static void fill_checksums(u8 *data, const struct mink_frame *frame, u8 wanted)
{
	if (wanted & MINK_WQE_ETH_L3_CSUM && frame->ip_version == 4)
		mink_set_ipv4_checksum(data + frame->l3);
	if (wanted & MINK_WQE_ETH_L4_CSUM && frame->l4) {
		bool udp = frame->protocol == MINK_PROTO_UDP;
		u8 *field = data + frame->l4 + (udp ? MINK_UDP_CHECKSUM : MINK_TCP_CHECKSUM);
		u16 checksum;

		mink_store16(field, 0);
		checksum = ~mink_l4_sum(frame);
		mink_store16(field, udp && !checksum ? 0xffff : checksum);
	}
}

/* Takes the Ethernet segment and the rest of its inline headers. */
static const struct mink_wqe_eth *take_eth_segment(struct mink_wqe *wqe)
{
	const struct mink_wqe_eth *eth = mink_wqe_take(wqe, sizeof(*eth));
	u32 bytes;

	if (!eth)
		return NULL;
	bytes = offsetof(struct mink_wqe_eth, inline_start) + __be16_to_cpu(eth->inline_size);
	return mink_wqe_take(wqe, (DIV_ROUND_UP(bytes, MINK_WQE_UNIT) - 1) * MINK_WQE_UNIT) ? eth :
											      NULL;
}

/* The part of a WQE's data that one frame has, after the inline headers. */
struct piece {
	struct mink_sgl sgl;
	u64 offset, len;
};

/* Returns what is wrong with the lengths in the WQE, or NULL. `piece` starts as all of its data. */
static const char *cut(struct piece *piece, const struct mink_wqe *wqe, u16 mss, u32 number,
		       bool *last)
{
	u64 data = piece->len;

	if (wqe->opcode == MINK_WQE_OP_ENHANCED_MPSW) {
		piece->sgl = mink_sgl_segment(piece->sgl, number);
		mink_sgl_length(piece->sgl, &piece->len);
		*last = piece->sgl.end == wqe->end;
		return NULL;
	}
	if (wqe->opcode == MINK_WQE_OP_LSO)
		piece->len = mss;
	piece->offset = number * piece->len;
	if (data > BIT(MINK_LOG_MAX_LSO) || piece->offset > data ||
	    (wqe->opcode == MINK_WQE_OP_LSO && !mss))
		return "too much data, or an LSO with no segment size";
	piece->len = mink_min(piece->len, data - piece->offset);
	*last = piece->offset + piece->len == data;
	return NULL;
}

u8 mink_eth_build(struct mink_function *fn, const struct mink_eth_sq *sq, struct mink_wqe *wqe,
		  bool *last)
{
	bool lso = wqe->opcode == MINK_WQE_OP_LSO, many = wqe->opcode == MINK_WQE_OP_ENHANCED_MPSW;
	const struct mink_wqe_eth *eth;
	u8 *buffer = fn->port->buffer;
	struct mink_frame frame;
	struct piece piece;
	const char *error;
	u32 header, len;
	u8 syndrome;

	if (!sq->tis || (!lso && !many && wqe->opcode != MINK_WQE_OP_SEND))
		return mink_sq_refuse(fn, &sq->sq, wqe, MINK_SYNDROME_LOCAL_QP_OP_ERR,
				      "WQE opcode that its SQ does not have");
	eth = many ? mink_wqe_take(wqe, sizeof(*eth)) : take_eth_segment(wqe);
	piece = (struct piece){ mink_wqe_rest(wqe) };
	if (!eth || !mink_sgl_length(piece.sgl, &piece.len))
		return mink_sq_refuse(fn, &sq->sq, wqe, MINK_SYNDROME_LOCAL_QP_OP_ERR,
				      "WQE too short for its segments");

	header = many ? 0 : __be16_to_cpu(eth->inline_size);
	error = cut(&piece, wqe, __be16_to_cpu(eth->mss), sq->segment, last);
	if (!error &&
	    (header + piece.len < MINK_ETH_HEADER || header + piece.len > MINK_MAX_PORT_MTU))
		error = "frame too short or too long";
	if (error)
		return mink_sq_refuse(fn, &sq->sq, wqe, MINK_SYNDROME_LOCAL_LENGTH_ERR, error);

	len = header + piece.len;
	memcpy(buffer, (const u8 *)eth + offsetof(struct mink_wqe_eth, inline_start), header);
	syndrome = mink_sgl_gather(fn, &sq->access_ctx, piece.sgl, piece.offset, buffer + header,
				   piece.len);
	if (syndrome)
		return syndrome;

	if (lso) {
		mink_frame_parse_segment(&frame, buffer, len);
		if (!frame.l4)
			return mink_sq_refuse(fn, &sq->sq, wqe, MINK_SYNDROME_LOCAL_QP_OP_ERR,
					      "LSO of neither TCP nor UDP");
		rewrite_segment(buffer, &frame, sq->segment, piece.offset, *last);
	} else {
		mink_frame_parse(&frame, buffer, len);
	}
	fill_checksums(buffer, &frame,
		       lso ? MINK_WQE_ETH_L3_CSUM | MINK_WQE_ETH_L4_CSUM : eth->checksums);

	while (frame.len < MIN_FRAME)
		buffer[frame.len++] = 0;
	frame.source_port = fn->number;
	frame.sqn = sq->obj.id;
	frame.source = fn;
	frame.transport_domain = sq->tis->domain->id;
	fn->port->built = frame;
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Turning an Ethernet WQE into frames: gathering, segmentation and checksums. */
#include "core/eth.h"

#define MIN_FRAME 60
#define TCP_FIN 0x01
#define TCP_PSH 0x08
#define TCP_CWR 0x80

static u8 refuse(struct mink_dev *dev, const struct mink_eth_sq *sq, u8 syndrome, const char *why)
{
	mink_guest_error(dev, why, sq->obj.id);
	return syndrome;
}

/* The headers describe the whole message, or nothing: make them this segment's. */
static bool rewrite_segment(u8 *frame, u32 len, u32 number, u32 offset, bool last)
{
	struct mink_headers h;
	u8 *ip, *l4;

	mink_parse_headers(&h, frame, len);
	ip = frame + h.l3;
	if (h.ip_version == 4) {
		mink_store16(ip + MINK_IPV4_LENGTH, len - h.l3);
		mink_store16(ip + MINK_IPV4_ID, mink_load16(ip + MINK_IPV4_ID) + number);
	} else if (h.ip_version == 6) {
		mink_store16(ip + MINK_IPV6_LENGTH, len - h.l3 - MINK_IPV6_HEADER);
	}

	mink_parse_headers(&h, frame, len);
	l4 = frame + h.l4;
	if (!h.l4)
		return false;
	if (h.protocol == MINK_PROTO_UDP) {
		mink_store16(l4 + MINK_UDP_LENGTH, len - h.l4);
		return true;
	}
	mink_store32(l4 + MINK_TCP_SEQUENCE, mink_load32(l4 + MINK_TCP_SEQUENCE) + offset);
	if (number)
		l4[MINK_TCP_FLAGS] &= ~TCP_CWR;
	if (!last)
		l4[MINK_TCP_FLAGS] &= ~(TCP_FIN | TCP_PSH);
	return true;
}

static void fill_checksums(u8 *frame, u32 len, u8 wanted)
{
	struct mink_headers h;

	mink_parse_headers(&h, frame, len);
	if (wanted & MINK_WQE_ETH_L3_CSUM && h.ip_version == 4)
		mink_set_ipv4_checksum(frame + h.l3);
	if (wanted & MINK_WQE_ETH_L4_CSUM && h.l4) {
		bool udp = h.protocol == MINK_PROTO_UDP;
		u8 *field = frame + h.l4 + (udp ? MINK_UDP_CHECKSUM : MINK_TCP_CHECKSUM);
		u16 checksum;

		mink_store16(field, 0);
		checksum = ~mink_l4_sum(&h);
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

u8 mink_eth_build(struct mink_dev *dev, const struct mink_eth_sq *sq, struct mink_wqe *wqe,
		  bool *last)
{
	bool lso = wqe->opcode == MINK_WQE_OP_LSO;
	const struct mink_wqe_eth *eth;
	u8 *frame = dev->frame.data;
	u64 data, offset, piece;
	u32 header, len;
	u8 syndrome;

	if (!sq->tis || (!lso && wqe->opcode != MINK_WQE_OP_SEND))
		return refuse(dev, sq, MINK_SYNDROME_LOCAL_QP_OP_ERR,
			      "WQE opcode that its SQ does not have");
	eth = take_eth_segment(wqe);
	if (!eth || !mink_sgl_length(mink_wqe_rest(wqe), &data))
		return refuse(dev, sq, MINK_SYNDROME_LOCAL_QP_OP_ERR,
			      "WQE too short for its segments");

	header = __be16_to_cpu(eth->inline_size);
	piece = lso ? __be16_to_cpu(eth->mss) : data;
	offset = sq->segment * piece;
	if (data > BIT(MINK_LOG_MAX_LSO) || offset > data || (lso && !piece))
		return refuse(dev, sq, MINK_SYNDROME_LOCAL_LENGTH_ERR,
			      "too much data, or an LSO with no segment size");
	piece = mink_min(piece, data - offset);
	len = header + piece;
	if (len < MINK_ETH_HEADER || len > sizeof(dev->frame.data))
		return refuse(dev, sq, MINK_SYNDROME_LOCAL_LENGTH_ERR,
			      "frame too short or too long");
	*last = offset + piece == data;

	memcpy(frame, (const u8 *)eth + offsetof(struct mink_wqe_eth, inline_start), header);
	syndrome = mink_sgl_gather(dev, &sq->access_ctx, mink_wqe_rest(wqe), offset, frame + header,
				   piece);
	if (syndrome)
		return syndrome;
	if (lso && !rewrite_segment(frame, len, sq->segment, offset, *last))
		return refuse(dev, sq, MINK_SYNDROME_LOCAL_QP_OP_ERR, "LSO of neither TCP nor UDP");
	fill_checksums(frame, len,
		       lso ? MINK_WQE_ETH_L3_CSUM | MINK_WQE_ETH_L4_CSUM : eth->checksums);

	while (len < MIN_FRAME)
		frame[len++] = 0;
	dev->frame.len = len;
	dev->frame.roce = false;
	dev->frame.sender = sq->tis->domain->id;
	return 0;
}

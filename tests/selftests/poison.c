// SPDX-License-Identifier: GPL-2.0-or-later
/* libmink poisons the undefined fields of a completion if the device is strict, and only then. */
#include <endian.h>

#include "lib/selftest.h"

#define POISON 0xdeadbeef
#define IMMEDIATE 0x1234

enum field {
	OPCODE_AND_FLAGS = 1 << 0,
	LENGTH = 1 << 1,
	IMM = 1 << 2,
	SOURCE = 1 << 3,
	SENT = OPCODE_AND_FLAGS,
	FETCHED = OPCODE_AND_FLAGS | LENGTH,
	RECEIVED = OPCODE_AND_FLAGS | LENGTH,
};

static bool is_strict;

static struct ibv_cq_ex *create_cq(void)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 8, .wc_flags = IBV_WC_STANDARD_FLAGS };

	return MUST_GET(ibv_create_cq_ex(mink_context(), &attr));
}

static struct ibv_wc poll_with_readers(struct ibv_cq_ex *cq)
{
	struct ibv_poll_cq_attr attr = {};
	struct ibv_wc wc;

	WAIT_UNTIL(!ibv_start_poll(cq, &attr));
	wc = (struct ibv_wc){
		.wr_id = cq->wr_id,
		.status = cq->status,
		.opcode = ibv_wc_read_opcode(cq),
		.vendor_err = ibv_wc_read_vendor_err(cq),
		.byte_len = ibv_wc_read_byte_len(cq),
		.imm_data = ibv_wc_read_imm_data(cq),
		.qp_num = ibv_wc_read_qp_num(cq),
		.src_qp = ibv_wc_read_src_qp(cq),
		.wc_flags = ibv_wc_read_wc_flags(cq),
		.slid = ibv_wc_read_slid(cq),
		.sl = ibv_wc_read_sl(cq),
		.dlid_path_bits = ibv_wc_read_dlid_path_bits(cq),
	};
	ibv_end_poll(cq);
	return wc;
}

static void check_field(const char *name, bool is_poisoned, bool is_valid)
{
	if (is_poisoned != (is_strict && !is_valid))
		mink_fail("%s is %s", name, is_poisoned ? "poisoned" : "not poisoned");
}

/* `valid` is a set of enum field. If it is empty, the request must have failed. */
static void check(const struct mink_end *end, struct ibv_cq_ex *cq, bool with_readers,
		  unsigned int valid)
{
	bool is_receive = ibv_cq_ex_to_cq(cq) == end->recv_cq;
	struct ibv_wc wc;

	if (with_readers) {
		wc = poll_with_readers(cq);
	} else {
		WAIT_UNTIL(ibv_poll_cq(ibv_cq_ex_to_cq(cq), 1, &wc));
		check_field("pkey_index", wc.pkey_index == (uint16_t)POISON, false);
	}
	if (wc.wr_id != 7 || wc.qp_num != end->address.qpn || !wc.status != !!valid ||
	    !wc.vendor_err != !!valid)
		mink_fail("a field that is always valid is wrong");
	check_field("opcode", wc.opcode == (is_receive ? 0x7f : 0xff), valid & OPCODE_AND_FLAGS);
	check_field("IBV_WC_RECV", !(wc.opcode & IBV_WC_RECV) == is_receive, valid);
	check_field("wc_flags", wc.wc_flags == POISON, valid & OPCODE_AND_FLAGS);
	check_field("byte_len", wc.byte_len == POISON, valid & LENGTH);
	check_field("imm_data", wc.invalidated_rkey == POISON, valid & IMM);
	check_field("src_qp", wc.src_qp == POISON, valid & SOURCE);
	check_field("slid", wc.slid == (uint16_t)POISON, valid & SOURCE);
	check_field("sl", wc.sl == (uint8_t)POISON, valid & SOURCE);
	check_field("dlid_path_bits", wc.dlid_path_bits == (uint8_t)POISON, valid & SOURCE);
	if (valid & IMM && be32toh(wc.imm_data) != IMMEDIATE)
		mink_fail("the immediate is %#x", be32toh(wc.imm_data));
}

TABLE(valid_fields)
{
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
	uint32_t room; /* of the receive, or 0 if none completes */
	unsigned int of_send;
	unsigned int of_receive;
};

ROW(valid_fields, send, IBV_QPT_RC, IBV_WR_SEND, 64, SENT, RECEIVED);
ROW(valid_fields, write_imm, IBV_QPT_UC, IBV_WR_RDMA_WRITE_WITH_IMM, 64, SENT, RECEIVED | IMM);
ROW(valid_fields, read, IBV_QPT_RC, IBV_WR_RDMA_READ, 0, FETCHED);
ROW(valid_fields, atomic, IBV_QPT_RC, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, FETCHED);
ROW(valid_fields, xrc, IBV_QPT_XRC_SEND, IBV_WR_SEND_WITH_IMM, 64, SENT, RECEIVED | IMM);
ROW(valid_fields, datagram, IBV_QPT_UD, IBV_WR_SEND, 64, SENT, RECEIVED | SOURCE);
ROW(valid_fields, error, IBV_QPT_RC, IBV_WR_SEND_WITH_IMM, 1, 0, 0);

TEST_F(valid_fields, are_the_only_ones_without_poison)
{
	SKIP_UNLESS_MINK("poisons completions");
	is_strict = mink_device_is_strict();
	for (int with_readers = 0; with_readers < 2; with_readers++) {
		struct ibv_cq_ex *send_cq = create_cq(), *recv_cq = create_cq();
		PAIR(p, .type = variant->type, .buffer_size = KIB,
		     .send_cq = ibv_cq_ex_to_cq(send_cq), .recv_cq = ibv_cq_ex_to_cq(recv_cq));
		struct mink_wr wr = mink_wr(&p->req, variant->opcode, 7, 0, 8);

		wr.imm = IMMEDIATE;
		mink_recv(&p->resp, 7, 0, variant->room);
		mink_post(&p->req, &wr);
		check(&p->req, send_cq, with_readers, variant->of_send);
		if (variant->room)
			check(&p->resp, recv_cq, with_readers, variant->of_receive);
	}
}

TEST_HARNESS_MAIN

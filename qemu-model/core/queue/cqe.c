// SPDX-License-Identifier: GPL-2.0-or-later
/* What a CQE says: its statuses, its time, and the fields that mean nothing. */
#include "core/base/trace.h"
#include "core/queue/cq.h"
#include "firmware-iface/wqe.h"

#define POISON 0xdeadbeef

/* docs/device.md says which of the vendor syndromes cards are known to give. */
static const struct {
	u8 wc_status;
	u8 vendor_syndrome;
} errors[UINT8_MAX + 1] = {
	[MINK_SYNDROME_LOCAL_LENGTH_ERR] = { 1, 0xd7 },
	[MINK_SYNDROME_LOCAL_QP_OP_ERR] = { 2, 0x68 },
	[MINK_SYNDROME_LOCAL_PROT_ERR] = { 4, 0x52 },
	[MINK_SYNDROME_WR_FLUSH_ERR] = { 5, 0xf9 },
	[MINK_SYNDROME_MW_BIND_ERR] = { 6, 0x78 },
	[MINK_SYNDROME_BAD_RESP_ERR] = { 7, 0x8b },
	[MINK_SYNDROME_LOCAL_ACCESS_ERR] = { 8, 0x8c },
	[MINK_SYNDROME_REMOTE_INVAL_REQ_ERR] = { 9, 0x8a },
	[MINK_SYNDROME_REMOTE_ACCESS_ERR] = { 10, 0x88 },
	[MINK_SYNDROME_REMOTE_OP_ERR] = { 11, 0x89 },
	[MINK_SYNDROME_TRANSPORT_RETRY_EXC_ERR] = { 12, 0x81 },
	[MINK_SYNDROME_RNR_RETRY_EXC_ERR] = { 13, 0x87 },
	[MINK_SYNDROME_REMOTE_ABORTED_ERR] = { 16, 0x8d },
};

#define WC_STATUS_CASE(name, value, wc_status) \
	case value:                            \
		return #wc_status;

static const char *wc_status_name(u8 syndrome)
{
	switch (syndrome) {
		MINK_SYNDROMES(WC_STATUS_CASE)
	}
	return "GENERAL_ERR";
}

struct mink_phrase mink_describe_status(u8 syndrome)
{
	return mink_phrase("IBV_WC_%s (status %u, vendor_err 0x%x)", wc_status_name(syndrome),
			   errors[syndrome].wc_status, errors[syndrome].vendor_syndrome);
}

void mink_explain_queue_error(struct mink_function *fn, u32 queue, const char *what, u16 index,
			      u8 syndrome)
{
	fn->runtime->log.draft.qpn = queue;
	fn->runtime->log.draft.syndrome = syndrome;
	mink_report(fn, MINK_REPORT_COMPLETION,
		    "Ethernet queue 0x%x: its %s (WQE %u) failed with %s", queue, what, index,
		    mink_describe_status(syndrome).text);
}

void mink_cqe_finish(const struct mink_function *fn, struct mink_cqe *cqe)
{
	if (mink_cqe_is_error(cqe))
		cqe->vendor_syndrome = errors[cqe->syndrome].vendor_syndrome;
	else
		cqe->timestamp = __cpu_to_be64(mink_clock_ticks(fn->runtime));
}

void mink_cqe_trace(struct mink_function *fn, u32 cqn, u32 queue, const struct mink_cqe *cqe)
{
	static const char *const opcodes[MINK_CQE_INVALID + 1] = {
		[MINK_CQE_REQ] = "REQ",
		[MINK_CQE_RESP_WR_IMM] = "RESP_WR_IMM",
		[MINK_CQE_RESP_SEND] = "RESP_SEND",
		[MINK_CQE_RESP_SEND_IMM] = "RESP_SEND_IMM",
		[MINK_CQE_RESP_SEND_INV] = "RESP_SEND_INV",
		[MINK_CQE_NO_PACKET] = "NO_PACKET",
		[MINK_CQE_REQ_ERR] = "REQ_ERR",
		[MINK_CQE_RESP_ERR] = "RESP_ERR",
	};
	const char *opcode = opcodes[cqe->op_own >> 4];
	bool error = mink_cqe_is_error(cqe);

	mink_trace(fn, cqe, cqn, queue, __be16_to_cpu(cqe->wqe_counter),
		   opcode ? opcode : "INVALID", __be32_to_cpu(cqe->byte_count),
		   error ? wc_status_name(cqe->syndrome) : "SUCCESS");
}

/* A receive has a source QP only if it has a GRH, and QP1's has its P_Key in the immediate. */
void mink_cqe_poison(struct mink_cqe *cqe)
{
	u8 opcode = cqe->op_own >> 4, wqe_opcode = __be32_to_cpu(cqe->opcode_qpn) >> 24;
	bool has_result = wqe_opcode == MINK_WQE_OP_RDMA_READ ||
			  wqe_opcode == MINK_WQE_OP_ATOMIC_CS ||
			  wqe_opcode == MINK_WQE_OP_ATOMIC_FA;
	bool error = mink_cqe_is_error(cqe);

	if (error || (opcode == MINK_CQE_REQ && !has_result))
		cqe->byte_count = __cpu_to_be32(POISON);
	if (error || opcode == MINK_CQE_REQ || (opcode == MINK_CQE_RESP_SEND && !cqe->imm))
		cqe->imm = __cpu_to_be32(POISON);
	if (!(__be32_to_cpu(cqe->flags_rqpn) & MINK_CQE_SRC_GRH))
		cqe->flags_rqpn = __cpu_to_be32(POISON & MINK_COUNTER_MASK);
}

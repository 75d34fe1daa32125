// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Spoiling the fields of a work completion that verbs leaves undefined, on a strict device. */
#include "mink.h"

static bool has_length(enum ibv_wc_opcode opcode)
{
	return opcode & IBV_WC_RECV || opcode == IBV_WC_RDMA_READ || opcode == IBV_WC_COMP_SWAP ||
	       opcode == IBV_WC_FETCH_ADD || opcode == IBV_WC_ATOMIC_WRITE;
}

/* `wc` has the true opcode, even after an error. */
void mink_poison(struct ibv_wc *wc, bool is_datagram)
{
	bool received = wc->opcode & IBV_WC_RECV;
	bool failed = wc->status != IBV_WC_SUCCESS;

	if (failed || !has_length(wc->opcode))
		wc->byte_len = MINK_POISON;
	if (failed || !(wc->wc_flags & (IBV_WC_WITH_IMM | IBV_WC_WITH_INV)))
		wc->invalidated_rkey = MINK_POISON;
	if (failed || !received || !is_datagram) {
		wc->src_qp = MINK_POISON;
		wc->slid = (uint16_t)MINK_POISON;
		wc->sl = (uint8_t)MINK_POISON;
		wc->dlid_path_bits = (uint8_t)MINK_POISON;
	}
	/* Only QP1 has a P_Key index to report, and it belongs to the kernel. */
	wc->pkey_index = (uint16_t)MINK_POISON;
	if (failed) {
		wc->opcode = mink_poisoned_opcode(received);
		wc->wc_flags = MINK_POISON;
	}
}

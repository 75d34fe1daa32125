// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The commands whose responses a record holds. None of them changes the device.
 *
 * Stored records identify a query by its name, so never change the command that a name stands for.
 */
#include <firmware-iface/hca.h>
#include <firmware-iface/port.h>

#include "minkctl.h"

#define NO_OBJECT 0xfffff0
#define PORT(number) ((number) << 16)

#define CAPS(page, current, names, offset)                            \
	MINK_OP_QUERY_HCA_CAP, MINK_CAP_PAGE_##page << 1 | (current), \
		.out_len = MINK_HCA_CAP_BYTES, .layout = names,       \
		.layout_offset = MINK_OUT_BYTES + (offset)
#define REGISTER(id, bytes, first_word, names)                                                \
	MINK_OP_ACCESS_REG, MINK_ACCESS_REG_OP_READ, id, first_word, MINK_IN_BYTES + (bytes), \
		MINK_OUT_BYTES + (bytes), names, MINK_OUT_BYTES
#define RECEIVE_TABLES MINK_OFFSET(MINK_FLOW_CAP_RECEIVE)

const struct mink_query mink_queries[] = {
	{ "init_segment" },
	{ "nop", MINK_OP_NOP },
	{ "issi", MINK_OP_QUERY_ISSI, .out_len = MINK_QUERY_ISSI_OUT_BYTES,
	  .layout = "query_issi_out" },
	{ "adapter", MINK_OP_QUERY_ADAPTER, .out_len = MINK_QUERY_ADAPTER_OUT_BYTES,
	  .layout = "adapter", .layout_offset = MINK_OUT_BYTES },
	{ "special_contexts", MINK_OP_QUERY_SPECIAL_CONTEXTS,
	  .out_len = MINK_SPECIAL_CONTEXTS_OUT_BYTES, .layout = "special_contexts_out" },
	{ "general_caps", CAPS(GENERAL, 1, "cap", 0) },
	{ "highest_general_caps", CAPS(GENERAL, 0, "cap", 0) },
	{ "ethernet_caps", CAPS(ETHERNET, 1, "eth_cap", 0) },
	{ "atomic_caps", CAPS(ATOMIC, 1, "atomic_cap", 0) },
	{ "highest_atomic_caps", CAPS(ATOMIC, 0, "atomic_cap", 0) },
	{ "roce_caps", CAPS(ROCE, 1, "roce_cap", 0) },
	{ "highest_roce_caps", CAPS(ROCE, 0, "roce_cap", 0) },
	{ "flow_table_caps", CAPS(FLOW_TABLE, 1, "flow_prop", RECEIVE_TABLES) },
	{ "vport", MINK_OP_QUERY_NIC_VPORT_CONTEXT, .out_len = MINK_QUERY_VPORT_OUT_BYTES,
	  .layout = "vport", .layout_offset = MINK_OUT_BYTES },
	{ "vport_state", MINK_OP_QUERY_VPORT_STATE, .layout = "vport_state_out" },
	{ "pmtu", REGISTER(MINK_REG_PMTU, MINK_PMTU_BYTES, PORT(1), "pmtu") },
	{ "paos", REGISTER(MINK_REG_PAOS, MINK_PAOS_BYTES, PORT(1), "paos") },
	{ "pfcc", REGISTER(MINK_REG_PFCC, MINK_PFCC_BYTES, PORT(1), "pfcc") },
	{ "ptys", REGISTER(MINK_REG_PTYS, MINK_PTYS_BYTES, PORT(1) | MINK_PTYS_PROTO_EN, "ptys") },
	{ "pcam", REGISTER(MINK_REG_PCAM, MINK_PCAM_BYTES, 0, NULL) },

	/* Invalid commands, to record the status with which firmware refuses each. */
	{ "unknown_opcode", 0x0fff },
	{ "unknown_cap_page", MINK_OP_QUERY_HCA_CAP, 0x7ffe, .out_len = MINK_HCA_CAP_BYTES },
	{ "unknown_page_stage", MINK_OP_QUERY_PAGES, 7 },
	{ "unknown_register", REGISTER(0xfffe, 16, 0, NULL) },
	{ "unknown_port", REGISTER(MINK_REG_PMTU, MINK_PMTU_BYTES, PORT(99), "pmtu") },
	{ "short_input", MINK_OP_QUERY_QP, .in_len = 8, .out_len = 0x110 },
	{ "short_output", MINK_OP_QUERY_ADAPTER },
	{ "query_absent_cq", MINK_OP_QUERY_CQ, 0, NO_OBJECT, .out_len = 0x110 },
	{ "query_absent_qp", MINK_OP_QUERY_QP, 0, NO_OBJECT, .out_len = 0x110 },
	{ "query_absent_key", MINK_OP_QUERY_MKEY, 0, NO_OBJECT, .out_len = 0x130 },
	{ "destroy_absent_cq", MINK_OP_DESTROY_CQ, 0, NO_OBJECT },
	{ "destroy_absent_qp", MINK_OP_DESTROY_QP, 0, NO_OBJECT },
	{ "dealloc_absent_pd", MINK_OP_DEALLOC_PD, 0, NO_OBJECT },
	{ "reset_absent_qp", MINK_OP_2RST_QP, 0, NO_OBJECT },
	{},
};

/* Records are meant to be shared, so they hold nothing that identifies the card. */
static void clear_identity(uint8_t *vport)
{
	mink_set(vport, MINK_VPORT_SYSTEM_IMAGE_GUID, 0);
	mink_set(vport, MINK_VPORT_PORT_GUID, 0);
	mink_set(vport, MINK_VPORT_NODE_GUID, 0);
	mink_set(vport, MINK_VPORT_MAC, 0);
}

int mink_run_query(struct mink_vfio *dev, const struct mink_query *query,
		   struct mink_response *response)
{
	uint8_t in[MINK_RESPONSE_BYTES] = {};

	*response = (struct mink_response){};
	snprintf(response->name, sizeof(response->name), "%s", query->name);
	if (!query->opcode) {
		mink_store32(response->bytes, mink_vfio_read32(dev, MINK_ISEG_FW_REV));
		mink_store32(response->bytes + 4, mink_vfio_read32(dev, MINK_ISEG_CMDIF_REV));
		return 0;
	}

	mink_set(in, MINK_IN_OPCODE, query->opcode);
	mink_set(in, MINK_IN_OP_MOD, query->op_mod);
	mink_set(in, MINK_IN_OBJECT, query->object);
	mink_store32(mink_at(in, MINK_ACCESS_REG_DATA), query->data);
	if (mink_vfio_command(dev, in, query->in_len ?: MINK_IN_BYTES, response->bytes,
			      query->out_len ?: MINK_OUT_BYTES))
		return -1;
	if (query->opcode == MINK_OP_QUERY_NIC_VPORT_CONTEXT)
		clear_identity(response->bytes + query->layout_offset);
	return 0;
}

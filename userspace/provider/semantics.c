// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a type of QP guarantees, as the device states it. */
#include <string.h>

#include "mink.h"

/* The public structure is the kernel's, less its padding. */
static_assert(sizeof(struct minkdv_qp_semantics) ==
		      offsetof(struct mink_uapi_qp_semantics, reserved),
	      "struct minkdv_qp_semantics must follow the kernel's");

/* The structure's size in the first release. Programs built against it still pass this size. */
#define FIRST_SIZE (offsetof(struct minkdv_qp_semantics, imm_size) + sizeof(uint32_t))

int minkdv_query_qp_semantics(struct ibv_context *context, enum ibv_qp_type type,
			      struct minkdv_qp_semantics *semantics, size_t size)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DEVICE, MINK_METHOD_QUERY_QP_SEMANTICS, 2);
	struct mink_uapi_qp_semantics resp = {};
	int err;

	if (!context || !semantics || size < FIRST_SIZE)
		return EINVAL;
	if (!minkdv_is_supported(context->device))
		return EOPNOTSUPP;

	fill_attr_const_in(cmd, MINK_ATTR_QP_SEMANTICS_TYPE, (uint32_t)type);
	fill_attr_out_ptr(cmd, MINK_ATTR_QP_SEMANTICS_RESP, &resp);
	err = execute_ioctl(context, cmd);
	if (err)
		return err;

	memset(semantics, 0, size);
	memcpy(semantics, &resp, size < sizeof(*semantics) ? size : sizeof(*semantics));
	return 0;
}

static enum minkdv_operation operation_of(enum ibv_wr_opcode opcode)
{
	switch (opcode) {
	case IBV_WR_SEND:
		return MINKDV_OP_SEND;
	case IBV_WR_RDMA_WRITE:
		return MINKDV_OP_WRITE;
	case IBV_WR_RDMA_READ:
		return MINKDV_OP_READ;
	default:
		return 0;
	}
}

static int mink_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint32_t flags)
{
	struct minkdv_qp_semantics semantics;

	if (minkdv_query_qp_semantics(qp->context, qp->qp_type, &semantics, sizeof(semantics)))
		return 0;
	return semantics.data_in_order & operation_of(opcode) ?
		       IBV_QUERY_QP_DATA_IN_ORDER_WHOLE_MSG :
		       0;
}

const struct verbs_context_ops mink_semantics_ops = {
	.query_qp_data_in_order = mink_query_qp_data_in_order,
};

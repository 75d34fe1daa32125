/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The requests of mink-abi.h, joined to the uverbs commands that carry them. */
#ifndef MINK_PROVIDER_ABI_H
#define MINK_PROVIDER_ABI_H

#include <infiniband/kern-abi.h>
#include <kernel-abi/mink-abi.h>
#include <kernel/uapi/mink-abi.h>

DECLARE_DRV_CMD(mink_create_cq, IB_USER_VERBS_EX_CMD_CREATE_CQ, mink_uapi_create_cq,
		mink_uapi_create_cq_resp);
DECLARE_DRV_CMD(mink_resize_cq, IB_USER_VERBS_CMD_RESIZE_CQ, mink_uapi_resize_cq, empty);
DECLARE_DRV_CMD(mink_create_qp, IB_USER_VERBS_EX_CMD_CREATE_QP, mink_uapi_create_qp, empty);
DECLARE_DRV_CMD(mink_create_srq, IB_USER_VERBS_CMD_CREATE_XSRQ, mink_uapi_create_srq, empty);
DECLARE_DRV_CMD(mink_create_ah, IB_USER_VERBS_CMD_CREATE_AH, empty, mink_uapi_create_ah_resp);

#endif

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Protection domains. */
#include "rdma.h"

static int mink_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	int err;

	err = mink_udata_expect_none(ibpd->device, udata);
	if (err)
		return err;
	return mink_fw_alloc(to_mink_dev(ibpd->device), MINK_OP_ALLOC_PD, &to_mink_pd(ibpd)->pdn);
}

static int mink_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	mink_fw_destroy(to_mink_dev(ibpd->device), MINK_OP_DEALLOC_PD, to_mink_pd(ibpd)->pdn);
	return 0;
}

const struct ib_device_ops mink_pd_ops = {
	.alloc_pd = mink_alloc_pd,
	.dealloc_pd = mink_dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_pd, mink_pd, ibpd),
};

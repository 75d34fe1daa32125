// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* XRC domains, and the placeholder domain and SRQ for XRC QPs that have none of their own. */
#include "rdma.h"

static int mink_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	int err;

	err = mink_udata_expect_none(ibxrcd->device, udata);
	if (err)
		return err;
	return mink_fw_alloc(to_mink_dev(ibxrcd->device), MINK_OP_ALLOC_XRCD,
			     &to_mink_xrcd(ibxrcd)->xrcdn);
}

static int mink_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	mink_fw_destroy(to_mink_dev(ibxrcd->device), MINK_OP_DEALLOC_XRCD,
			to_mink_xrcd(ibxrcd)->xrcdn);
	return 0;
}

const struct ib_device_ops mink_xrc_ops = {
	.alloc_xrcd = mink_alloc_xrcd,
	.dealloc_xrcd = mink_dealloc_xrcd,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, mink_xrcd, ibxrcd),
};

/* Nothing is ever posted to the spare SRQ, so nothing can be delivered through it. */
static int open_spare_srq(struct mink_rdma *rdma)
{
	struct mink_xrc_spares *spares = &rdma->xrc;
	const struct mink_srq_links links = {
		.pdn = rdma->spare_pdn,
		.xrcdn = spares->xrcdn,
		.cqn = rdma->spare_cq.hw.object.id,
	};

	spares->srq.is_xrc = true;
	spares->srq.size.max_wr = 1;
	if (mink_srq_fit(&spares->srq.size, &rdma->limits))
		return mink_refuse(&rdma->ibdev, -EINVAL, "the device has no room for an SRQ");
	return mink_srq_open(rdma, &spares->srq, &links, NULL);
}

int mink_xrc_spares_create(struct mink_rdma *rdma)
{
	struct mink_xrc_spares *spares = &rdma->xrc;
	struct mink_dev *dev = rdma->dev;
	int err;

	if (!mink_cap(dev, XRC))
		return 0;

	err = mink_fw_alloc(dev, MINK_OP_ALLOC_XRCD, &spares->xrcdn);
	if (err)
		return err;
	err = open_spare_srq(rdma);
	if (err)
		mink_fw_destroy(dev, MINK_OP_DEALLOC_XRCD, spares->xrcdn);
	return err;
}

void mink_xrc_spares_destroy(struct mink_rdma *rdma)
{
	if (!mink_cap(rdma->dev, XRC))
		return;
	mink_srq_close(rdma, &rdma->xrc.srq);
	mink_fw_destroy(rdma->dev, MINK_OP_DEALLOC_XRCD, rdma->xrc.xrcdn);
}

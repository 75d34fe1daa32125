// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Address handles. They are not firmware objects, since each UD WQE carries its address vector. */
#include "rdma.h"

#define AV_GID_INDEX_SHIFT 20
#define AV_HAS_GRH BIT(30)
#define AV_PRIORITY_SHIFT 1
#define AV_PRIORITY_MASK 7

static_assert(sizeof(struct mink_uapi_create_ah_resp) == sizeof(struct mink_wqe_av));

static int mink_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	const struct rdma_ah_attr *attr = init->ah_attr;
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	u32 flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	struct mink_wqe_av *av = &to_mink_ah(ibah)->av;
	int err;

	err = mink_udata_expect_none(ibah->device, udata);
	if (err)
		return err;

	*av = (struct mink_wqe_av){
		.rate_sl = (rdma_ah_get_sl(attr) & AV_PRIORITY_MASK) << AV_PRIORITY_SHIFT,
		.tclass = grh->traffic_class,
		.hop_limit = grh->hop_limit,
		.gid_flow = cpu_to_be32(AV_HAS_GRH | grh->sgid_index << AV_GID_INDEX_SHIFT |
					flow_label),
	};
	if (grh->sgid_attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP)
		av->udp_sport = cpu_to_be16(rdma_flow_label_to_udp_sport(flow_label));
	memcpy(av->rmac, attr->roce.dmac, sizeof(av->rmac));
	memcpy(av->rgid, &grh->dgid, sizeof(av->rgid));
	return mink_udata_write(udata, av, sizeof(*av));
}

static int mink_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	struct mink_wqe_av *av = &to_mink_ah(ibah)->av;
	u32 gid_flow = be32_to_cpu(av->gid_flow);

	*attr = (struct rdma_ah_attr){ .type = ibah->type, .port_num = MINK_PORT };
	rdma_ah_set_sl(attr, av->rate_sl >> AV_PRIORITY_SHIFT & AV_PRIORITY_MASK);
	rdma_ah_set_grh(attr, NULL, gid_flow & IB_GRH_FLOWLABEL_MASK,
			(u8)(gid_flow >> AV_GID_INDEX_SHIFT), av->hop_limit, av->tclass);
	rdma_ah_set_dgid_raw(attr, av->rgid);
	memcpy(attr->roce.dmac, av->rmac, sizeof(av->rmac));
	return 0;
}

static int mink_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops mink_ah_ops = {
	.create_ah = mink_create_ah,
	.create_user_ah = mink_create_ah,
	.query_ah = mink_query_ah,
	.destroy_ah = mink_destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, mink_ah, ibah),
};

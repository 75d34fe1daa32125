/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Connecting two RC QPs of one port, for this module and the gallery's. */
#ifndef MINK_TEST_CONNECT_H
#define MINK_TEST_CONNECT_H

#include <rdma/ib_cache.h>

/* Takes `qp` to RTS. It may have one READ outstanding each way if `access` allows READs. */
static inline int mink_connect_qp(struct ib_qp *qp, const struct ib_qp *peer,
				  const struct ib_gid_attr *gid, int access)
{
	static const int masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			       IB_QP_MAX_QP_RD_ATOMIC,
	};
	struct ib_qp_attr attr = {
		.port_num = gid->port_num,
		.qp_access_flags = access,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.max_rd_atomic = !!(access & IB_ACCESS_REMOTE_READ),
		.max_dest_rd_atomic = !!(access & IB_ACCESS_REMOTE_READ),
		.min_rnr_timer = IB_RNR_TIMER_000_64,
		.timeout = 20,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	union ib_gid address = gid->gid;
	int err;

	rdma_ah_set_port_num(&attr.ah_attr, gid->port_num);
	rdma_ah_set_grh(&attr.ah_attr, &address, 0, gid->index, 64, 0);
	err = rdma_read_gid_l2_fields(gid, NULL, attr.ah_attr.roce.dmac);
	for (attr.qp_state = IB_QPS_INIT; !err && attr.qp_state <= IB_QPS_RTS; attr.qp_state++)
		err = ib_modify_qp(qp, &attr, IB_QP_STATE | masks[attr.qp_state]);
	return err;
}

#endif

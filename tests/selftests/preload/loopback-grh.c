// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * For LD_PRELOAD: a QP that libmlx5 connects without a GRH gets one.
 *
 * libmlx5 makes a QP for the list operations of each tag matching SRQ, and connects it to itself by
 * its LID. The kernel refuses that on a RoCE port, and so the SRQ cannot be created.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdlib.h>

int ibv_cmd_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, void *cmd, size_t size)
{
	typeof(ibv_cmd_modify_qp) *next = dlsym(RTLD_NEXT, "ibv_cmd_modify_qp");
	struct ibv_ah_attr *av = &attr->ah_attr;

	if (mask & IBV_QP_AV && !av->is_global) {
		av->is_global = 1;
		av->grh.hop_limit = 1;
		av->grh.sgid_index = atoi(getenv("MINK_GID"));
		if (ibv_query_gid(qp->context, av->port_num, av->grh.sgid_index, &av->grh.dgid))
			return errno;
	}
	return next(qp, attr, mask, cmd, size);
}

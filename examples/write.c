// SPDX-License-Identifier: GPL-2.0-or-later
/* An RDMA WRITE from a QP to itself, on the first device. Usage: write GID-INDEX */
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *need(void *object, const char *what)
{
	if (!object)
		err(1, "%s", what);
	return object;
}

static void check(int error, const char *what)
{
	if (error)
		errx(1, "%s: %s", what, strerror(error < 0 ? errno : error));
}

static void connect_to_itself(struct ibv_qp *qp, int gid_index)
{
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.ah_attr = { .is_global = 1, .port_num = 1 },
		.timeout = 14,
		.retry_cnt = 3,
	};

	attr.ah_attr.grh.sgid_index = gid_index;
	attr.ah_attr.grh.hop_limit = 64;
	check(ibv_query_gid(qp->context, 1, gid_index, &attr.ah_attr.grh.dgid), "query GID");
	attr.qp_state = IBV_QPS_INIT;
	check(ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
	      "INIT");
	attr.qp_state = IBV_QPS_RTR;
	check(ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				    IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				    IBV_QP_MIN_RNR_TIMER),
	      "RTR");
	attr.qp_state = IBV_QPS_RTS;
	check(ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				    IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC),
	      "RTS");
}

static enum ibv_wc_status copy(struct ibv_qp *qp, struct ibv_mr *mr, char *to, const char *from)
{
	struct ibv_sge source = { (uintptr_t)from, strlen(from), mr->lkey };
	struct ibv_send_wr *bad, request = {
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &source,
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)to, mr->rkey },
	};
	struct ibv_wc completion;
	int found;

	check(ibv_post_send(qp, &request, &bad), "post");
	do
		found = ibv_poll_cq(qp->send_cq, 1, &completion);
	while (!found);
	return found < 0 ? IBV_WC_FATAL_ERR : completion.status;
}

int main(int argc, char **argv)
{
	static char memory[2][32] = { "hello over RDMA" };
	struct ibv_qp_init_attr wanted = { .qp_type = IBV_QPT_RC, .cap = { 1, 1, 1, 1 } };
	struct ibv_device **devices = need(ibv_get_device_list(NULL), "list devices");
	struct ibv_context *context;
	enum ibv_wc_status status;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_qp *qp;

	if (argc != 2 || !*devices)
		errx(2, "usage: write GID-INDEX, on a machine with an RDMA device");
	context = need(ibv_open_device(*devices), "open device");
	pd = need(ibv_alloc_pd(context), "allocate PD");
	mr = need(ibv_reg_mr(pd, memory, sizeof(memory),
			     IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE),
		  "register memory");
	wanted.send_cq = need(ibv_create_cq(context, 2, NULL, NULL, 0), "create CQ");
	wanted.recv_cq = wanted.send_cq;
	qp = need(ibv_create_qp(pd, &wanted), "create QP");
	connect_to_itself(qp, atoi(argv[1]));

	status = copy(qp, mr, memory[1], memory[0]);
	if (status)
		errx(1, "WRITE: %s", ibv_wc_status_str(status));
	puts(memory[1]);
	return 0;
}

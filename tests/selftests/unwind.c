// SPDX-License-Identifier: GPL-2.0-or-later
/* Each firmware command of each verb is made to fail in turn. The verb must work when retried. */
#include <fcntl.h>
#include <sys/mman.h>

#include "lib/selftest.h"

#define BUFFER_BYTES (64 * KIB)

static unsigned int failures;

/* Retries a verb that fails. Only one failure is injected in each run, so a second is fatal. */
#define TWICE(succeeded)                                         \
	do {                                                     \
		while (!(succeeded))                             \
			if (failures++)                          \
				mink_fail("%s: %m", #succeeded); \
	} while (0)

struct life {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	char *buffer;
};

/* libibverbs forbids using a region after ibv_rereg_mr() has failed, so register a new one. */
static bool change_region(struct life *l, int flags, size_t size, int access)
{
	if (!ibv_rereg_mr(l->mr, flags, l->pd, l->buffer, size, access))
		return true;
	MUST(ibv_dereg_mr(l->mr));
	l->mr = MUST_GET(ibv_reg_mr(l->pd, l->buffer, BUFFER_BYTES, IBV_ACCESS_LOCAL_WRITE));
	return false;
}

static void use_memory(struct life *l)
{
	struct ibv_mw *mw;

	TWICE(l->mr = ibv_reg_mr(l->pd, l->buffer, BUFFER_BYTES, IBV_ACCESS_LOCAL_WRITE));
	TWICE(change_region(l, IBV_REREG_MR_CHANGE_TRANSLATION, BUFFER_BYTES / 2, 0));
	TWICE(change_region(l, IBV_REREG_MR_CHANGE_ACCESS, 0, MINK_FULL_ACCESS));
	TWICE(mw = ibv_alloc_mw(l->pd, IBV_MW_TYPE_2));
	MUST(ibv_dealloc_mw(mw));
}

static void use_rc(struct life *l)
{
	struct ibv_srq_init_attr shared = { .attr = { .max_wr = 8, .max_sge = 1 } };
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RC,
					 .send_cq = l->cq,
					 .recv_cq = l->cq,
					 .cap = { .max_send_wr = 8, .max_send_sge = 1 } };
	struct mink_end end = { .conf = *MINK_CONF(.mtu = IBV_MTU_1024), .peer = &end };
	struct ibv_gid_entry gid = mink_gid(AF_INET);
	struct ibv_srq_attr limit = { .srq_limit = 1 };
	struct ibv_qp_attr attr;

	TWICE(init.srq = ibv_create_srq(l->pd, &shared));
	TWICE(!ibv_modify_srq(init.srq, &limit, IBV_SRQ_LIMIT));
	TWICE(!ibv_query_srq(init.srq, &limit));
	TWICE(end.qp = ibv_create_qp(l->pd, &init));
	end.gid_index = gid.gid_index;
	end.address = (struct mink_address){ .gid = gid.gid, .qpn = end.qp->qp_num };
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		TWICE(!mink_move_to(&end, state));
	TWICE(!ibv_query_qp(end.qp, &attr, IBV_QP_STATE, &init));

	mink_send(&end, IBV_WR_RDMA_WRITE, 1, 0, 0);
	mink_expect_ok(l->cq, 1);
	TWICE(!mink_move_to(&end, IBV_QPS_ERR));
	TWICE(!mink_move_to(&end, IBV_QPS_RESET));
	MUST(ibv_destroy_qp(end.qp));
	MUST(ibv_destroy_srq(init.srq));
}

static void use_multicast(struct life *l)
{
	static const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 1 } };
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_UD,
					 .send_cq = l->cq,
					 .recv_cq = l->cq,
					 .cap = { .max_recv_wr = 8, .max_recv_sge = 1 } };
	struct ibv_qp *qp;

	TWICE(qp = ibv_create_qp(l->pd, &init));
	TWICE(!ibv_attach_mcast(qp, &group, 0));
	MUST(ibv_detach_mcast(qp, &group, 0));
	MUST(ibv_destroy_qp(qp));
}

static void use_xrc(struct life *l)
{
	struct ibv_xrcd_init_attr domain = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	struct ibv_srq_init_attr_ex shared = {
		.attr = { .max_wr = 8, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = l->pd,
		.cq = l->cq,
	};
	struct ibv_qp_init_attr_ex target = { .qp_type = IBV_QPT_XRC_RECV,
					      .comp_mask = IBV_QP_INIT_ATTR_XRCD };
	struct ibv_srq *srq;
	struct ibv_qp *qp;

	TWICE(shared.xrcd = target.xrcd = ibv_open_xrcd(l->context, &domain));
	TWICE(srq = ibv_create_srq_ex(l->context, &shared));
	TWICE(qp = ibv_create_qp_ex(l->context, &target));
	MUST(ibv_destroy_qp(qp));
	MUST(ibv_destroy_srq(srq));
	MUST(ibv_close_xrcd(shared.xrcd));
}

static void live(void)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE, { 1, 1 } };
	struct life l = { .buffer = mink_map(BUFFER_BYTES) };

	TWICE(l.context = ibv_open_device(mink_context()->device));
	TWICE(l.pd = ibv_alloc_pd(l.context));
	TWICE(l.cq = ibv_create_cq(l.context, 16, NULL, NULL, 0));
	TWICE(!ibv_resize_cq(l.cq, 200));
	TWICE(!ibv_modify_cq(l.cq, &moderation));
	use_memory(&l);
	use_rc(&l);
	use_multicast(&l);
	use_xrc(&l);
	MUST(ibv_dereg_mr(l.mr));
	MUST(ibv_destroy_cq(l.cq));
	MUST(ibv_dealloc_pd(l.pd));
	MUST(ibv_close_device(l.context));
	munmap(l.buffer, BUFFER_BYTES);
}

/* mink.ko loads this region's page list through a QP that it creates for the purpose. */
static void register_long_list(void)
{
	const size_t size = 257 * MIB;
	static void *memory;
	struct ibv_mr *mr;

	if (!memory)
		memory = mink_map_repeated(size, MIB, 0);
	TWICE(mr = ibv_reg_mr_iova2(mink_pd(), memory, size, 4 * KIB, MINK_FULL_ACCESS));
	MUST(ibv_dereg_mr(mr));
}

TABLE(verbs)
{
	void (*run)(void);
	unsigned int least_failures;
};

ROW(verbs, of_every_kind, live, 20);
ROW(verbs, long_page_list, register_long_list, 8);

TEST_F(verbs, each_command_in_turn)
{
	unsigned int nth = 0, noticed = 0;

	mink_pd();
	do {
		failures = 0;
		INJECT("clear; fail-command,nth=%u", ++nth);
		variant->run();
		noticed += failures;
	} while (!system("mink-fault | grep -q 'injected 1'"));
	INJECT("clear");

	/*
	 * Not every failed command fails a verb: the driver retries those of destroy verbs itself.
	 */
	TH_LOG("%u commands, of which %u failed a verb", nth - 1, noticed);
	EXPECT_GE(noticed, variant->least_failures);
	EXPECT_FALSE(mink_event_pending());
}

TEST_HARNESS_MAIN

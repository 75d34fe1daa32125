// SPDX-License-Identifier: GPL-2.0-or-later
/* Flow tables for RoCE packets, and flow counters. */
#include "lib/objects.h"

#define ALLOW_AND_COUNT (MINK_FLOW_ACTION_ALLOW | MINK_FLOW_ACTION_COUNT)
#define CE 3

struct rdma_table {
	uint32_t number, group;
};

static void as_rdma(uint8_t *in)
{
	mink_set(in, MINK_FLOW_CMD_TABLE_TYPE, MINK_FLOW_TABLE_RDMA_RX);
}

/* A root on B, with a group that matches the ECN bits. */
static struct rdma_table rdma_root(enum mink_flow_miss miss)
{
	struct mink_drv *drv = &B->drv;
	struct rdma_table table;

	as_rdma(mink_rig_prepare_table(drv, 0));
	mink_set(drv->in, FTC(MISS_ACTION), miss);
	table.number = mink_drv_run(drv);
	as_rdma(mink_rig_prepare_group(drv, table.number, 0, 9));
	mink_set(drv->in, MINK_FLOW_GROUP_IN_MASK + MINK_MATCH_IP_ECN, 3);
	table.group = mink_drv_run(drv);
	as_rdma(mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, table.number));
	mink_drv_run(drv);
	return table;
}

static uint8_t *prepare_rule(struct rdma_table table, uint8_t ecn, uint32_t action,
			     uint32_t counter)
{
	uint8_t *in = mink_rig_prepare_entry(&B->drv, table.number, table.group, ecn, counter);

	as_rdma(in);
	mink_set(in, FTE(VALUE) + MINK_MATCH_IP_ECN, ecn);
	mink_set(in, FTE(ACTION), action);
	mink_set(in, FTE(DESTINATIONS), 0);
	mink_set(in, FTE(COUNTERS), 1);
	return in;
}

static uint8_t *prepare_query(uint32_t counter)
{
	uint8_t *in = mink_drv_prepare(&B->drv, MINK_OP_QUERY_FLOW_COUNTER,
				       MINK_QUERY_FLOW_COUNTER_IN_BYTES);

	mink_set(in, MINK_QUERY_FLOW_COUNTER_IN_ID, counter);
	return in;
}

static uint64_t read_and_clear(uint32_t counter, unsigned int field)
{
	mink_set(prepare_query(counter), MINK_QUERY_FLOW_COUNTER_IN_CLEAR, 1);
	mink_drv_run(&B->drv);
	return mink_get(B->drv.out, MINK_QUERY_FLOW_COUNTER_OUT_TRAFFIC + field);
}

static bool crosses(struct mink_rig_pair p, uint8_t ecn)
{
	struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(p.b, 0));

	wr.av.tclass = ecn;
	mink_drv_receive(&p.b->rq, mink_rig_blank(B, 40));
	mink_drv_post(p.a, wr);
	settle();
	return mink_drv_poll_cq(p.b->recv_cq, &(struct mink_cqe){});
}

UNIT_TEST(rules_count_allow_and_drop)
{
	uint32_t counter = mink_drv_allocate(&B->drv, MINK_OP_ALLOC_FLOW_COUNTER);
	struct rdma_table table = rdma_root(MINK_FLOW_MISS_DEF);
	struct mink_rig_pair p = UD();

	prepare_rule(table, CE, ALLOW_AND_COUNT, counter);
	mink_drv_run(&B->drv);
	prepare_rule(table, 1, MINK_FLOW_ACTION_DROP, 0);
	mink_drv_run(&B->drv);
	expect(crosses(p, CE) && crosses(p, 0) && !crosses(p, 1));
	mink_rig_migrate(B);
	expect(crosses(p, CE) && crosses(p, 0) && !crosses(p, 1));
	expect_eq(read_and_clear(counter, MINK_TRAFFIC_PACKETS), 2);
	expect(crosses(p, CE));
	expect_eq(read_and_clear(counter, MINK_TRAFFIC_OCTETS), A->sent[0]->len + 4);
	expect_status(mink_drv_on(&B->drv, MINK_OP_DEALLOC_FLOW_COUNTER, counter),
		      BAD_RESOURCE_STATE);
}

UNIT_TEST(a_miss_can_switch_to_ethernet)
{
	struct rdma_table table = rdma_root(MINK_FLOW_MISS_SWITCH_DOMAIN);
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_rig_pair p = UD();

	mink_drv_receive(nic.rq.wq, mink_rig_blank(B, 128));
	prepare_rule(table, CE, MINK_FLOW_ACTION_ALLOW, 0);
	mink_drv_run(&B->drv);
	expect(crosses(p, CE));
	expect_no_cqe(nic.rq.cq);
	expect(!crosses(p, 0));
	expect_cqe(nic.rq.cq, RESP_SEND);
}

UNIT_TEST(packets_for_others_never_meet_the_table)
{
	uint32_t counter = mink_drv_allocate(&B->drv, MINK_OP_ALLOC_FLOW_COUNTER);
	struct mink_wire_inet inet = mink_wire_between(1, 2, 0);
	struct mink_rig_nic nic = mink_rig_nic(B);
	uint8_t frame[MINK_WIRE_MAX_FRAME] = {};

	prepare_rule(rdma_root(MINK_FLOW_MISS_DEF), 0,
		     MINK_FLOW_ACTION_DROP | MINK_FLOW_ACTION_COUNT, counter);
	mink_drv_run(&B->drv);
	mink_drv_receive(nic.rq.wq, mink_rig_blank(B, 128));
	mink_rig_deliver(B, frame, mink_wire_build_roce(frame, inet, PACKET()));
	expect_no_cqe(nic.rq.cq);
	inet.destination[15]++;
	mink_rig_deliver(B, frame, mink_wire_build_roce(frame, inet, PACKET()));
	expect_cqe(nic.rq.cq, RESP_SEND);
	expect_eq(read_and_clear(counter, MINK_TRAFFIC_PACKETS), 1);
}

UNIT_TEST(ethernet_entry_counts_after_its_destinations)
{
	uint32_t counter = mink_drv_allocate(&B->drv, MINK_OP_ALLOC_FLOW_COUNTER);
	struct mink_wire_inet inet = mink_wire_between(1, 2, 0);
	struct mink_rig_nic nic = mink_rig_nic(B);
	uint8_t *in = mink_rig_prepare_entry(nic.drv, nic.table, nic.group, 254, TO_TIR(nic.tir));

	mink_set(in, FTE(ACTION), MINK_FLOW_ACTION_FWD_DEST | MINK_FLOW_ACTION_COUNT);
	mink_set(in, FTE(COUNTERS), 1);
	expect_status(mink_drv_try(nic.drv), BAD_INPUT_LENGTH);
	mink_store32(in + nic.drv->in_len, counter);
	nic.drv->in_len += MINK_FLOW_DEST_BYTES;
	mink_drv_run(nic.drv);

	mink_drv_receive(nic.rq.wq, mink_rig_blank(B, 128));
	mink_rig_arrive(B, &inet);
	expect_cqe(nic.rq.cq, RESP_SEND);
	expect_eq(read_and_clear(counter, MINK_TRAFFIC_PACKETS), 1);
}

UNIT_TEST(refusals)
{
	uint32_t counter = mink_drv_allocate(&B->drv, MINK_OP_ALLOC_FLOW_COUNTER);
	struct rdma_table table = rdma_root(MINK_FLOW_MISS_DEF);
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_drv *drv = &B->drv;

	prepare_rule(table, 0, ALLOW_AND_COUNT, counter + 1);
	expect_status(mink_drv_try(drv), BAD_RESOURCE);
	mink_set(prepare_rule(table, 0, ALLOW_AND_COUNT, counter), FTE(COUNTERS), 2);
	expect_status(mink_drv_try(drv), BAD_PARAM);
	mink_set(prepare_rule(table, 0, ALLOW_AND_COUNT, counter), FTE(DESTINATIONS), 0xffffff);
	expect_status(mink_drv_try(drv), BAD_INPUT_LENGTH);
	mink_set(prepare_query(counter), MINK_QUERY_FLOW_COUNTER_IN_COUNT, 1 << 15);
	expect_status(mink_drv_try(drv), BAD_PARAM);
	mink_set(mink_drv_prepare(drv, MINK_OP_ALLOC_FLOW_COUNTER, MINK_IN_BYTES),
		 MINK_ALLOC_FLOW_COUNTER_IN_BULK, 1);
	expect_status(mink_drv_try(drv), BAD_PARAM);

	/* The two types of table stay apart. */
	as_rdma(mink_rig_prepare_entry(drv, table.number, table.group, 0, TO_TABLE(nic.table)));
	expect_status(mink_drv_try(drv), BAD_RESOURCE);
	as_rdma(mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, nic.table));
	expect_status(mink_drv_try(drv), BAD_RESOURCE);
	mink_set(mink_rig_prepare_table(drv, 0), FTC(MISS_ACTION), MINK_FLOW_MISS_SWITCH_DOMAIN);
	expect_status(mink_drv_try(drv), BAD_PARAM);
	mink_set(mink_rig_prepare_entry(drv, nic.table, nic.group, 254, 0), FTE(ACTION),
		 MINK_FLOW_ACTION_ALLOW);
	expect_status(mink_drv_try(drv), BAD_PARAM);
}

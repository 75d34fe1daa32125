// SPDX-License-Identifier: GPL-2.0-or-later
/* Flow tables of every type, with rules that match, count and alter frames. */
#include "life.h"

#define MISC(field) (MINK_REGION(MINK_MATCH_BYTES) + MINK_MISC_##field)

static uint32_t new_rewrite(struct mink_drv *drv, uint8_t type)
{
	uint32_t actions[4][2], count = 1 + below(ARRAY_SIZE(actions));

	for (uint32_t i = 0; i < count; i++) {
		if (one_in(4))
			actions[i][0] = MINK_ACTION_TYPE_ADD << 28 |
					ONE_OF(MINK_OUTER_IP_TTL, MINK_OUTER_IPV6_HOPLIMIT,
					       MINK_OUTER_TCP_SEQ_NUM, MINK_OUTER_TCP_ACK_NUM,
					       MINK_OUTER_SIPV4)
						<< 16;
		else
			actions[i][0] = MINK_ACTION_TYPE_SET << 28 |
					(one_in(8) ? MINK_OUTER_FIRST_VID : below(26)) << 16 |
					below(7);
		actions[i][1] = mink_fuzz_take(1);
	}
	mink_rig_prepare_rewrite(drv, type, actions, count);
	return mink_drv_run(drv);
}

static void on_table(struct mink_drv *drv, uint16_t opcode, uint8_t type, uint32_t table)
{
	mink_set(mink_rig_prepare_on_table(drv, opcode, table), MINK_FLOW_CMD_TABLE_TYPE, type);
}

static uint32_t new_table(struct mink_drv *drv, uint8_t type, uint8_t level, uint32_t miss)
{
	uint8_t *in = mink_rig_prepare_table(drv, level);

	mink_set(in, MINK_FLOW_CMD_TABLE_TYPE, type);
	mink_set(in, FTC(REFORMAT_EN), (type != MINK_FLOW_TABLE_RDMA_RX) ^ one_in(32));
	mink_set(in, FTC(DECAP_EN), (type == MINK_FLOW_TABLE_NIC_RX) ^ one_in(32));
	mink_set(in, FTC(MISS_ID), miss);
	if (one_in(2))
		mink_set(in, FTC(MISS_ACTION),
			 level ? (type == MINK_FLOW_TABLE_RDMA_RX) * MINK_FLOW_MISS_SWITCH_DOMAIN :
				 MINK_FLOW_MISS_FWD);
	return mink_drv_run(drv);
}

/* Its rule has a counter, and matches on at most one field. Returns the group. */
static uint32_t add_rule(const struct mink_rig_nic *nic, uint8_t type, uint32_t table,
			 uint32_t destination, uint32_t counter)
{
	unsigned int field = ONE_OF(MISC(VXLAN_VNI), MISC(GENEVE_VNI), MISC(GENEVE_OAM),
				    MISC(GENEVE_OPT_LEN), MISC(GRE_PROTOCOL), MISC(GRE_KEY),
				    MINK_FIELD(0, 31, 0), MINK_FIELD(16, 31, 24));
	uint32_t action = ONE_OF(MINK_FLOW_ACTION_FWD_DEST, MINK_FLOW_ACTION_FWD_DEST,
				 MINK_FLOW_ACTION_FWD_DEST, MINK_FLOW_ACTION_DROP,
				 MINK_FLOW_ACTION_ALLOW);
	bool transmit = type == MINK_FLOW_TABLE_NIC_TX, roce = type == MINK_FLOW_TABLE_RDMA_RX;
	uint32_t rewrite = 0, reformat = 0, group, index = below(4);
	struct mink_drv *drv = nic->drv;
	bool forwards;

	if (type != MINK_FLOW_TABLE_NIC_RX && destination == TO_TIR(nic->tir) && !one_in(4))
		action = MINK_FLOW_ACTION_ALLOW;
	forwards = action == MINK_FLOW_ACTION_FWD_DEST;
	if (!roce && one_in(3)) {
		rewrite = new_rewrite(drv, type);
		action |= MINK_FLOW_ACTION_MOD_HDR;
	}
	if (!roce && one_in(3)) {
		reformat = mink_fuzz_new_reformat(drv, transmit);
		action |= MINK_FLOW_ACTION_PACKET_REFORMAT;
	} else if (one_in(transmit || roce ? 32 : 3)) {
		action |= MINK_FLOW_ACTION_DECAP;
	}

	mink_rig_prepare_group(drv, table, index, index + below(2));
	mink_set(drv->in, MINK_FLOW_GROUP_IN_CRITERIA, below(4));
	if (one_in(2))
		mink_set(drv->in, MINK_FLOW_GROUP_IN_MASK + field, UINT32_MAX);
	group = mink_drv_run(drv);

	mink_rig_prepare_entry(drv, table, group, index, destination);
	mink_set(drv->in, FTE(ACTION), action | (one_in(2) ? MINK_FLOW_ACTION_COUNT : 0));
	mink_set(drv->in, FTE(DESTINATIONS), forwards);
	mink_set(drv->in, FTE(COUNTERS), 1);
	mink_store32(mink_at(drv->in, FTE(DESTINATION)) + forwards * MINK_FLOW_DEST_BYTES, counter);
	drv->in_len += MINK_FLOW_DEST_BYTES;
	mink_set(drv->in, FTE(VALUE) + field, below(2));
	vary(drv, FTE(FLOW_TAG), 8);
	mink_set(drv->in, FTE(MODIFY_HEADER_ID), rewrite);
	mink_set(drv->in, FTE(PACKET_REFORMAT_ID), reformat);
	mink_drv_try(drv);
	if (one_in(4)) {
		mink_set(drv->in, MINK_IN_OP_MOD, !one_in(4));
		mink_drv_try(drv);
	}
	return group;
}

/* Makes a root table that leads to a second one, tries them, and may take them apart. */
void mink_fuzz_steer(struct mink_fuzz_world *world)
{
	uint8_t type = ONE_OF(MINK_FLOW_TABLE_NIC_RX, MINK_FLOW_TABLE_NIC_RX,
			      MINK_FLOW_TABLE_NIC_TX, MINK_FLOW_TABLE_NIC_TX,
			      MINK_FLOW_TABLE_RDMA_RX);
	struct mink_rig_nic *nic = type == MINK_FLOW_TABLE_NIC_TX ? &world->objects.nic :
								    &world->nic;
	struct mink_drv *drv = nic->drv;
	uint32_t counter = mink_drv_allocate(drv, MINK_OP_ALLOC_FLOW_COUNTER);
	uint32_t second = new_table(drv, type, 1, 0), root = new_table(drv, type, 0, second), group;

	add_rule(nic, type, second, TO_TIR(nic->tir), counter);
	on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, type, root);
	mink_drv_run(drv);
	for (int count = 1 + one_in(4); count; count--)
		group = add_rule(nic, type, root, one_in(2) ? TO_TABLE(second) : TO_TIR(nic->tir),
				 counter);
	for (int count = 2; count; count--)
		(type == MINK_FLOW_TABLE_RDMA_RX ? mink_fuzz_traffic :
						   mink_fuzz_send_frames)(world);

	mink_drv_prepare(drv, MINK_OP_QUERY_FLOW_COUNTER, MINK_QUERY_FLOW_COUNTER_IN_BYTES);
	mink_set(drv->in, MINK_QUERY_FLOW_COUNTER_IN_ID, counter);
	vary(drv, MINK_QUERY_FLOW_COUNTER_IN_CLEAR, 2);
	mink_drv_try(drv);
	if (one_in(2))
		return;
	on_table(drv, ONE_OF(MINK_OP_MODIFY_FLOW_TABLE, MINK_OP_SET_FLOW_TABLE_ROOT), type, root);
	mink_set(drv->in, MINK_FLOW_CMD_SELECT, !one_in(4));
	vary(drv, MINK_IN_OP_MOD, 2);
	vary(drv, FTC(MISS_ACTION), 4);
	vary(drv, MINK_FLOW_CMD_TABLE_TYPE, 8);
	mink_drv_try(drv);
	for (int index = 0; index < 4; index++) {
		on_table(drv, MINK_OP_DELETE_FLOW_TABLE_ENTRY, type, root);
		mink_set(drv->in, MINK_DELETE_FTE_IN_INDEX, index);
		mink_drv_try(drv);
	}
	on_table(drv, MINK_OP_DESTROY_FLOW_GROUP, type, root);
	mink_set(drv->in, MINK_DESTROY_FLOW_GROUP_IN_GROUP_ID, group);
	mink_drv_try(drv);
	on_table(drv, MINK_OP_DESTROY_FLOW_TABLE, type, root);
	mink_drv_try(drv);
}

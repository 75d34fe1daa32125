// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Commands and registers that set up and describe the port. */
#include <linux/etherdevice.h>

#include "core.h"

/* On entry `data` holds the register's index fields, such as the port. It receives the contents. */
static int access_reg(struct mink_dev *dev, enum mink_access_reg_mod mod, u16 reg, void *data,
		      size_t len)
{
	size_t cmd_len = MINK_OFFSET(MINK_ACCESS_REG_DATA) + len;
	void *buf __free(kfree) = kzalloc(cmd_len, GFP_KERNEL);
	int err;

	if (!buf)
		return -ENOMEM;
	mink_set(buf, MINK_IN_OP_MOD, mod);
	mink_set(buf, MINK_ACCESS_REG_ID, reg);
	memcpy(mink_at(buf, MINK_ACCESS_REG_DATA), data, len);
	err = mink_cmd_exec(dev, MINK_OP_ACCESS_REG, buf, cmd_len, buf, cmd_len);
	if (!err)
		memcpy(data, mink_at(buf, MINK_ACCESS_REG_DATA), len);
	return err;
}

int mink_reg_read(struct mink_dev *dev, u16 reg, void *data, size_t len)
{
	return access_reg(dev, MINK_ACCESS_REG_OP_READ, reg, data, len);
}

int mink_reg_write(struct mink_dev *dev, u16 reg, void *data, size_t len)
{
	return access_reg(dev, MINK_ACCESS_REG_OP_WRITE, reg, data, len);
}

/* The input of MODIFY_NIC_VPORT_CONTEXT. */
struct vport_change {
	u8 header[MINK_OFFSET(MINK_MODIFY_VPORT_IN_CONTEXT)];
	u8 context[MINK_VPORT_BYTES];
	__be64 list[];
};

static int modify_vport(struct mink_dev *dev, struct vport_change *change, unsigned int select)
{
	size_t len = struct_size(change, list, mink_get(change->context, MINK_VPORT_LIST_SIZE));

	mink_set(mink_at(change->header, MINK_MODIFY_VPORT_IN_SELECT), select, 1);
	return mink_cmd_exec(dev, MINK_OP_MODIFY_NIC_VPORT_CONTEXT, change, len, NULL, 0);
}

int mink_port_read_addresses(struct mink_dev *dev)
{
	u8 out[MINK_QUERY_VPORT_OUT_BYTES];
	const void *vport = mink_at(out, MINK_QUERY_VPORT_OUT_CONTEXT);
	int err;

	err = mink_fw_query(dev, MINK_OP_QUERY_NIC_VPORT_CONTEXT, 0, out, sizeof(out));
	if (err)
		return err;
	u64_to_ether_addr(mink_get(vport, MINK_VPORT_MAC), dev->mac);
	dev->node_guid = mink_get(vport, MINK_VPORT_NODE_GUID);
	dev->system_guid = mink_get(vport, MINK_VPORT_SYSTEM_IMAGE_GUID);
	return 0;
}

int mink_port_read_features(struct mink_dev *dev)
{
	u8 pcam[MINK_PCAM_BYTES] = {};
	int err = mink_cap(dev, PCAM_REG) ? mink_reg_read(dev, MINK_REG_PCAM, pcam, sizeof(pcam)) :
					    0;

	if (!err)
		memcpy(dev->port_features, mink_at(pcam, MINK_PCAM_FEATURES),
		       sizeof(dev->port_features));
	return err;
}

/* Frame sizes count the Ethernet header, one VLAN tag and the FCS. */
int mink_port_max_frame(struct mink_dev *dev, unsigned int *bytes)
{
	u8 pmtu[MINK_PMTU_BYTES] = {};
	int err;

	mink_set(pmtu, MINK_PMTU_LOCAL_PORT, MINK_PORT);
	err = mink_reg_read(dev, MINK_REG_PMTU, pmtu, sizeof(pmtu));
	if (!err)
		*bytes = mink_get(pmtu, MINK_PMTU_MAX_MTU);
	return err;
}

int mink_port_set_frame(struct mink_dev *dev, unsigned int bytes)
{
	struct vport_change change = {};
	u8 pmtu[MINK_PMTU_BYTES] = {};
	int err;

	mink_set(pmtu, MINK_PMTU_LOCAL_PORT, MINK_PORT);
	mink_set(pmtu, MINK_PMTU_ADMIN_MTU, bytes);
	mink_set(change.context, MINK_VPORT_MTU, bytes);
	err = mink_reg_write(dev, MINK_REG_PMTU, pmtu, sizeof(pmtu));
	if (err)
		return err;
	return modify_vport(dev, &change, MINK_VPORT_SELECT_MTU);
}

int mink_port_set_up(struct mink_dev *dev, bool up)
{
	u8 paos[MINK_PAOS_BYTES] = {};

	mink_set(paos, MINK_PAOS_LOCAL_PORT, MINK_PORT);
	mink_set(paos, MINK_PAOS_ADMIN_STATUS, up ? MINK_PORT_UP : MINK_PORT_DOWN);
	mink_set(paos, MINK_PAOS_ASE, 1);
	return mink_reg_write(dev, MINK_REG_PAOS, paos, sizeof(paos));
}

int mink_port_set_pause(struct mink_dev *dev, bool rx, bool tx)
{
	u8 pfcc[MINK_PFCC_BYTES] = {};

	mink_set(pfcc, MINK_PFCC_LOCAL_PORT, MINK_PORT);
	mink_set(pfcc, MINK_PFCC_PPRX, rx);
	mink_set(pfcc, MINK_PFCC_PPTX, tx);
	return mink_reg_write(dev, MINK_REG_PFCC, pfcc, sizeof(pfcc));
}

/* If the query fails, the link is reported as down. */
bool mink_port_has_link(struct mink_dev *dev)
{
	u8 out[MINK_OUT_BYTES];

	return !mink_fw_query(dev, MINK_OP_QUERY_VPORT_STATE, 0, out, sizeof(out)) &&
	       mink_get(out, MINK_VPORT_STATE_OUT_STATE) == MINK_PORT_UP;
}

int mink_port_set_roce(struct mink_dev *dev, bool enable)
{
	struct vport_change change = {};

	mink_set(change.context, MINK_VPORT_ROCE_EN, enable);
	return modify_vport(dev, &change, MINK_VPORT_SELECT_ROCE_EN);
}

/*
 * This and mink_port_set_promisc() tell the PF's driver which frames to forward to this vport.
 * Only those reach the driver's flow table.
 */
int mink_port_set_list(struct mink_dev *dev, enum mink_list_type type, const u64 *macs, u32 count)
{
	struct vport_change *change __free(kfree) =
		kzalloc(struct_size(change, list, count), GFP_KERNEL);

	if (!change)
		return -ENOMEM;
	mink_set(change->context, MINK_VPORT_LIST_TYPE, type);
	mink_set(change->context, MINK_VPORT_LIST_SIZE, count);
	for (u32 i = 0; i < count; i++)
		change->list[i] = cpu_to_be64(macs[i]);
	return modify_vport(dev, change, MINK_VPORT_SELECT_ADDRESSES_LIST);
}

int mink_port_set_promisc(struct mink_dev *dev, bool promisc)
{
	struct vport_change change = {};

	mink_set(change.context, MINK_VPORT_PROMISC_MC, 1);
	mink_set(change.context, MINK_VPORT_PROMISC_ALL, promisc);
	return modify_vport(dev, &change, MINK_VPORT_SELECT_PROMISC);
}

/* A card takes unicast frames from the wire only for the addresses in its L2 table, if it has one. */
static bool has_l2_table(const struct mink_dev *dev)
{
	return mink_cap(dev, ESWITCH_MANAGER) && mink_cap(dev, LOG_MAX_L2_TABLE);
}

int mink_l2_set(struct mink_dev *dev, u32 index, u64 mac)
{
	u8 in[MINK_L2_ENTRY_IN_BYTES] = {};

	if (!has_l2_table(dev))
		return 0;
	mink_set(in, MINK_L2_ENTRY_IN_TABLE_INDEX, index);
	mink_set(in, MINK_L2_ENTRY_IN_MAC_ADDRESS, mac);
	return mink_cmd_exec(dev, MINK_OP_SET_L2_TABLE_ENTRY, in, sizeof(in), NULL, 0);
}

void mink_l2_clear(struct mink_dev *dev, u32 index)
{
	u8 in[MINK_L2_ENTRY_IN_BYTES] = {};

	mink_set(in, MINK_L2_ENTRY_IN_TABLE_INDEX, index);
	if (has_l2_table(dev))
		mink_fw_teardown(dev, MINK_OP_DELETE_L2_TABLE_ENTRY, in, sizeof(in));
}

/* `out` must have room for MINK_VPORT_COUNTER_BYTES. */
int mink_port_read_counters(struct mink_dev *dev, u16 vport, void *out)
{
	u8 in[MINK_QUERY_VPORT_COUNTER_IN_BYTES] = {};

	mink_name_vport(in, vport);
	return mink_cmd_exec(dev, MINK_OP_QUERY_VPORT_COUNTER, in, sizeof(in), out,
			     MINK_VPORT_COUNTER_BYTES);
}

/* Reads a group of the physical port's counters. `out` must have room for MINK_PPCNT_BYTES. */
int mink_port_read_group(struct mink_dev *dev, enum mink_ppcnt_group group, u8 priority, void *out)
{
	memset(out, 0, MINK_PPCNT_BYTES);
	mink_set(out, MINK_PPCNT_LOCAL_PORT, MINK_PORT);
	mink_set(out, MINK_PPCNT_GROUP, group);
	mink_set(out, MINK_PPCNT_PRIO_TC, priority);
	return mink_reg_read(dev, MINK_REG_PPCNT, out, MINK_PPCNT_BYTES);
}

/* `out` must have room for MINK_Q_COUNTER_BYTES. */
int mink_read_q_counters(struct mink_dev *dev, u32 set, void *out)
{
	u8 in[MINK_QUERY_Q_COUNTER_IN_BYTES] = {};

	mink_set(in, MINK_QUERY_Q_COUNTER_IN_ID, set);
	return mink_cmd_exec(dev, MINK_OP_QUERY_Q_COUNTER, in, sizeof(in), out,
			     MINK_Q_COUNTER_BYTES);
}

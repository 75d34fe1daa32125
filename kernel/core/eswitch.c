// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * SR-IOV: the PF enables its VFs, and sets up the e-switch between them.
 *
 * Each function lists the unicast addresses that it wants, and the PF grants them by entries in the
 * FDB. Multicast goes to every function. Any other frame goes to the wire, and to the functions that
 * are promiscuous and trusted.
 */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "core.h"

#define ADDRESSES 8 /* that one function may have */

enum ingress_rule {
	DROP_TAGGED,
	ALLOW_OWN_SOURCE,
	DROP_OTHER_SOURCES
};
enum egress_rule {
	ALLOW_OWN_VLAN,
	DROP_OTHER_VLANS
};

struct mink_vport {
	struct ifla_vf_info settings; /* they outlast a reset of the PF, unlike all that follows */
	u64 wanted[ADDRESSES], granted[ADDRESSES];
	bool promisc;
	bool limited; /* it has a scheduling element */
	u32 element;
	struct mink_flow_table ingress, egress;
};

/* The PF's vport is the first. */
#define for_each_vport(esw, vport)                                                              \
	for (struct mink_vport *vport = (esw)->vports; vport <= (esw)->vports + (esw)->running; \
	     vport++)

static u16 number_of(const struct mink_dev *dev, const struct mink_vport *vport)
{
	return vport - dev->esw.vports;
}

static u64 mac_of(const struct mink_vport *vport)
{
	return ether_addr_to_u64(vport->settings.mac);
}

static int exec_for(struct mink_dev *dev, const struct mink_vport *vport, enum mink_opcode op,
		    void *in, size_t len)
{
	mink_name_vport(in, number_of(dev, vport));
	return mink_cmd_exec(dev, op, in, len, NULL, 0);
}

/* Each DROP comes into force before its ALLOW changes, so that nothing slips through meanwhile. */
static int set_drop(struct mink_flow_table *acl, u32 rule, struct mink_flow_match match, bool on)
{
	if (!on)
		mink_flow_clear(acl, rule);
	else if (!mink_flow_has(acl, rule))
		return mink_flow_set(acl, rule, match, MINK_FLOW_ACTION_DROP);
	return 0;
}

static int set_ingress(struct mink_vport *vport)
{
	struct mink_flow_match tagged = { .tagged = true }, any = {};
	struct mink_flow_match own = { .smac = mac_of(vport) ?: vport->granted[0] };
	const struct ifla_vf_info *settings = &vport->settings;
	struct mink_flow_table *acl = &vport->ingress;
	int err;

	err = set_drop(acl, DROP_TAGGED, tagged, settings->vlan || settings->qos);
	if (!err)
		err = set_drop(acl, DROP_OTHER_SOURCES, any, settings->spoofchk);
	return err ?: mink_flow_set(acl, ALLOW_OWN_SOURCE, own, MINK_FLOW_ACTION_ALLOW);
}

static int set_vlan(struct mink_dev *dev, struct mink_vport *vport)
{
	struct mink_flow_match own = { .tagged = true, .vlan = vport->settings.vlan };
	u8 in[MINK_ESW_VPORT_CMD_BYTES] = {};
	void *ctx = mink_at(in, MINK_ESW_VPORT_CMD_CONTEXT);
	bool tagged = vport->settings.vlan || vport->settings.qos;
	struct mink_flow_table *acl = &vport->egress;
	int err;

	err = set_drop(acl, DROP_OTHER_VLANS, (struct mink_flow_match){}, own.vlan);
	if (!err)
		err = mink_flow_set(acl, ALLOW_OWN_VLAN, own, MINK_FLOW_ACTION_ALLOW);

	mink_set(in, MINK_ESW_VPORT_CMD_SELECT_INSERT, 1);
	mink_set(in, MINK_ESW_VPORT_CMD_SELECT_STRIP, 1);
	mink_set(ctx, MINK_ESW_VPORT_CVLAN_INSERT, tagged);
	mink_set(ctx, MINK_ESW_VPORT_CVLAN_STRIP, tagged);
	mink_set(ctx, MINK_ESW_VPORT_CVLAN_ID, own.vlan);
	mink_set(ctx, MINK_ESW_VPORT_CVLAN_PCP, vport->settings.qos);
	return err ?: exec_for(dev, vport, MINK_OP_MODIFY_ESW_VPORT_CONTEXT, in, sizeof(in));
}

static u64 guid_of(u64 mac)
{
	return mac >> 24 << 40 | 0xfffeULL << 24 | (mac & GENMASK(23, 0));
}

/* The VF's driver reads both when it starts. */
static int set_identity(struct mink_dev *dev, const struct mink_vport *vport)
{
	u8 in[MINK_MODIFY_VPORT_IN_BYTES] = {};
	void *select = mink_at(in, MINK_MODIFY_VPORT_IN_SELECT);
	void *ctx = mink_at(in, MINK_MODIFY_VPORT_IN_CONTEXT);
	u64 mac = mac_of(vport);

	mink_set(select, MINK_VPORT_SELECT_PERMANENT_ADDRESS, 1);
	mink_set(select, MINK_VPORT_SELECT_NODE_GUID, 1);
	mink_set(ctx, MINK_VPORT_MAC, mac);
	mink_set(ctx, MINK_VPORT_NODE_GUID, mac ? guid_of(mac) : 0);
	return exec_for(dev, vport, MINK_OP_MODIFY_NIC_VPORT_CONTEXT, in, sizeof(in));
}

static int set_link(struct mink_dev *dev, const struct mink_vport *vport)
{
	static const u8 states[] = {
		[IFLA_VF_LINK_STATE_AUTO] = MINK_VPORT_ADMIN_STATE_AUTO,
		[IFLA_VF_LINK_STATE_ENABLE] = MINK_VPORT_ADMIN_STATE_UP,
		[IFLA_VF_LINK_STATE_DISABLE] = MINK_VPORT_ADMIN_STATE_DOWN,
	};
	u8 in[MINK_IN_BYTES] = {};

	mink_set(in, MINK_IN_OP_MOD, MINK_VPORT_STATE_OP_MOD_ESW_VPORT);
	mink_set(in, MINK_MODIFY_VPORT_STATE_IN_ADMIN_STATE, states[vport->settings.linkstate]);
	return exec_for(dev, vport, MINK_OP_MODIFY_VPORT_STATE, in, sizeof(in));
}

/* The PF's element is the root, which the VFs' limits hang from. */
static int create_element(struct mink_dev *dev, struct mink_vport *vport)
{
	u8 in[MINK_SCHED_CMD_BYTES] = {}, out[MINK_CREATE_SCHED_OUT_BYTES];
	void *ctx = mink_at(in, MINK_SCHED_CMD_CONTEXT);
	int err;

	mink_set(in, MINK_SCHED_CMD_HIERARCHY, MINK_SCHED_HIERARCHY_E_SWITCH);
	if (number_of(dev, vport)) {
		mink_set(ctx, MINK_SCHEDC_ELEMENT_TYPE, MINK_SCHED_TYPE_VPORT);
		mink_set(ctx, MINK_SCHEDC_ELEMENT_ATTRIBUTES, number_of(dev, vport));
		mink_set(ctx, MINK_SCHEDC_PARENT_ELEMENT_ID, dev->esw.vports->element);
		mink_set(ctx, MINK_SCHEDC_MAX_AVERAGE_BW, vport->settings.max_tx_rate);
	}
	err = mink_cmd_exec(dev, MINK_OP_CREATE_SCHEDULING_ELEMENT, in, sizeof(in), out,
			    sizeof(out));
	vport->limited = !err;
	if (!err)
		vport->element = mink_get(out, MINK_CREATE_SCHED_OUT_ID);
	return err;
}

static void destroy_element(struct mink_dev *dev, struct mink_vport *vport)
{
	u8 in[MINK_SCHED_CMD_BYTES] = {};

	mink_set(in, MINK_SCHED_CMD_HIERARCHY, MINK_SCHED_HIERARCHY_E_SWITCH);
	mink_set(in, MINK_SCHED_CMD_ID, vport->element);
	if (vport->limited)
		mink_fw_teardown(dev, MINK_OP_DESTROY_SCHEDULING_ELEMENT, in, sizeof(in));
	vport->limited = false;
}

static int set_rate(struct mink_dev *dev, struct mink_vport *vport)
{
	struct mink_vport *root = dev->esw.vports;

	destroy_element(dev, vport);
	if (!vport->settings.max_tx_rate)
		return 0;
	return (root->limited ? 0 : create_element(dev, root)) ?: create_element(dev, vport);
}

static int apply_settings(struct mink_dev *dev, struct mink_vport *vport)
{
	int err = set_identity(dev, vport);

	if (!err)
		err = set_ingress(vport);
	if (!err)
		err = set_vlan(dev, vport);
	if (!err)
		err = set_rate(dev, vport);
	return err ?: set_link(dev, vport);
}

static bool has(const u64 *addresses, u64 mac)
{
	for (int i = 0; i < ADDRESSES; i++)
		if (addresses[i] == mac)
			return true;
	return false;
}

/*
 * The PF has first claim to an address, then the VF to which it was assigned, and then the VF that
 * asked first. A VF that has been assigned one gets no other, unless it is trusted.
 */
static bool may_have(struct mink_dev *dev, const struct mink_vport *vport, u64 mac)
{
	const struct mink_vport *pf = dev->esw.vports;

	if (!mac || mac & MINK_MULTICAST_BIT || (vport != pf && has(pf->wanted, mac)))
		return false;
	if (vport == pf || mac == mac_of(vport))
		return true;
	for_each_vport(&dev->esw, other)
		if (other != vport && (mac == mac_of(other) || has(other->granted, mac)))
			return false;
	return !mac_of(vport) || vport->settings.trusted;
}

/* An address has the same index in the FDB and in the L2 table. The netdev sets the PF's there. */
static int grant(struct mink_dev *dev, struct mink_vport *vport, int slot, u64 mac)
{
	u32 number = number_of(dev, vport), to = MINK_TO_VPORT(number);
	u32 index = number * ADDRESSES + slot;
	int err;

	mink_flow_clear(&dev->esw.fdb, index);
	if (number && vport->granted[slot])
		mink_l2_clear(dev, index);
	vport->granted[slot] = 0;
	if (!mac)
		return 0;
	err = number ? mink_l2_set(dev, index, mac) : 0;
	if (err)
		return err;
	vport->granted[slot] = mac;
	if (number && !slot)
		err = set_ingress(vport);
	if (err)
		return err;
	return mink_flow_forward(&dev->esw.fdb, index, (struct mink_flow_match){ .dmac = mac }, &to,
				 1);
}

/* Sets the entry for all multicast, or that for the unicast which no function has claimed. */
static int flood(struct mink_dev *dev, bool multicast)
{
	struct mink_eswitch *esw = &dev->esw;
	u32 *to __free(kfree) = kcalloc(esw->running + 2, sizeof(*to), GFP_KERNEL), count = 0;

	if (!to)
		return -ENOMEM;
	to[count++] = MINK_TO_VPORT(MINK_VPORT_UPLINK);
	for_each_vport(esw, vport)
		if (multicast || (vport->promisc && vport->settings.trusted))
			to[count++] = MINK_TO_VPORT(number_of(dev, vport));
	return mink_flow_forward(&esw->fdb, esw->fdb.groups[0].entries + !multicast,
				 (struct mink_flow_match){ .dmac = multicast * MINK_MULTICAST_BIT },
				 to, count);
}

/* Every address is taken from its old owner before any is given to a new one. */
static int update_fdb(struct mink_dev *dev)
{
	int err = 0;

	for_each_vport(&dev->esw, vport)
		for (int i = 0; i < ADDRESSES; i++)
			if (vport->granted[i] && (vport->granted[i] != vport->wanted[i] ||
						  !may_have(dev, vport, vport->granted[i])))
				grant(dev, vport, i, 0);
	for_each_vport(&dev->esw, vport)
		for (int i = 0; !err && i < ADDRESSES; i++)
			if (!has(vport->granted, vport->wanted[i]) &&
			    may_have(dev, vport, vport->wanted[i]))
				err = grant(dev, vport, i, vport->wanted[i]);
	return err;
}

/* Asks for the next event first, so that a change after the query is not missed. */
static int read_wishes(struct mink_dev *dev, struct mink_vport *vport)
{
	u8 buf[MINK_MODIFY_VPORT_IN_BYTES] = {};
	void *ctx = mink_at(buf, MINK_MODIFY_VPORT_IN_CONTEXT);
	bool was_promisc = vport->promisc;
	int err;

	mink_set(mink_at(buf, MINK_MODIFY_VPORT_IN_SELECT), MINK_VPORT_SELECT_CHANGE_EVENT, 1);
	mink_set(ctx, MINK_VPORT_ARM_CHANGE_EVENT, 1);
	mink_set(ctx, MINK_VPORT_EVENT_ON_UC_ADDRESS_CHANGE, 1);
	mink_set(ctx, MINK_VPORT_EVENT_ON_PROMISC_CHANGE, 1);
	err = exec_for(dev, vport, MINK_OP_MODIFY_NIC_VPORT_CONTEXT, buf, sizeof(buf));
	if (!err)
		err = mink_cmd_exec(dev, MINK_OP_QUERY_NIC_VPORT_CONTEXT,
				    mink_name_vport((u8[MINK_IN_BYTES]){}, number_of(dev, vport)),
				    MINK_IN_BYTES, buf, sizeof(buf));
	if (err)
		return err;

	ctx = mink_at(buf, MINK_QUERY_VPORT_OUT_CONTEXT);
	for (int i = 0; i < ADDRESSES; i++)
		vport->wanted[i] =
			i < mink_get(ctx, MINK_VPORT_LIST_SIZE) ?
				mink_load64(mink_at(ctx, MINK_VPORT_LIST) + i * sizeof(u64)) :
				0;
	vport->promisc = mink_get(ctx, MINK_VPORT_PROMISC_ALL) ||
			 mink_get(ctx, MINK_VPORT_PROMISC_UC);
	err = update_fdb(dev);
	return err || vport->promisc == was_promisc ? err : flood(dev, false);
}

void mink_eswitch_event(struct mink_dev *dev, u16 number)
{
	struct mink_eswitch *esw = &dev->esw;
	int err;

	guard(mutex)(&esw->lock);
	err = esw->running && number <= esw->running ? read_wishes(dev, &esw->vports[number]) : 0;
	if (err && !mink_has_failed(dev))
		dev_warn_ratelimited(&dev->pdev->dev, "cannot route to vport %u: %pe\n", number,
				     ERR_PTR(err));
}

int mink_eswitch_get(struct mink_dev *dev, unsigned int vf, struct ifla_vf_info *settings)
{
	guard(mutex)(&dev->esw.lock);
	if (vf >= dev->esw.vfs)
		return -EINVAL;
	*settings = dev->esw.vports[vf + 1].settings;
	return 0;
}

/* If firmware refuses, the old settings are put back as far as it allows. */
int mink_eswitch_set(struct mink_dev *dev, struct ifla_vf_info *settings)
{
	struct mink_vport *vport;
	int err;

	guard(mutex)(&dev->esw.lock);
	if (settings->vf >= dev->esw.running)
		return -ENODEV;
	vport = &dev->esw.vports[settings->vf + 1];
	swap(vport->settings, *settings);
	err = apply_settings(dev, vport);
	if (err) {
		vport->settings = *settings;
		apply_settings(dev, vport);
		return err;
	}
	err = update_fdb(dev);
	return err ?: flood(dev, false);
}

/* Creates the VF's two ACLs, which allow everything while they have no entries. */
static int enable_vf(struct mink_dev *dev, struct mink_vport *vport)
{
	u16 number = number_of(dev, vport);
	int err;

	vport->ingress = (struct mink_flow_table){
		dev,
		MINK_FLOW_TABLE_ESW_INGRESS_ACL,
		number,
		{ { 1, { .tagged = true } }, { 1, { .smac = MINK_WHOLE_MAC } }, { 1 } }
	};
	vport->egress = (struct mink_flow_table){
		dev,
		MINK_FLOW_TABLE_ESW_EGRESS_ACL,
		number,
		{ { 1, { .tagged = true, .vlan = VLAN_VID_MASK } }, { 1 } }
	};
	err = mink_flow_table_create(&vport->ingress);
	if (err)
		return err;
	err = mink_flow_table_create(&vport->egress);
	if (err)
		goto err_ingress;
	err = apply_settings(dev, vport);
	if (!err)
		err = mink_fw_run(dev, MINK_OP_ENABLE_HCA, number);
	if (!err)
		return 0;

	destroy_element(dev, vport);
	mink_flow_table_destroy(&vport->egress);
err_ingress:
	mink_flow_table_destroy(&vport->ingress);
	return err;
}

static void stop(struct mink_dev *dev)
{
	struct mink_eswitch *esw = &dev->esw;

	for (int number = esw->running; number >= 0; number--) {
		struct mink_vport *vport = &esw->vports[number];

		if (number) {
			mink_fw_destroy(dev, MINK_OP_DISABLE_HCA, number);
			mink_flow_table_destroy(&vport->egress);
			mink_flow_table_destroy(&vport->ingress);
		}
		destroy_element(dev, vport);
		for (int i = 0; i < ADDRESSES; i++)
			grant(dev, vport, i, 0);
		memset_after(vport, 0, settings);
	}
	mink_flow_table_destroy(&esw->fdb);
	esw->running = 0;
}

int mink_eswitch_start(struct mink_dev *dev)
{
	struct mink_eswitch *esw = &dev->esw;
	int err;

	guard(mutex)(&esw->lock);
	if (!esw->vfs)
		return 0;
	esw->fdb = (struct mink_flow_table){ dev,
					     MINK_FLOW_TABLE_FDB,
					     0,
					     { { (1 + esw->vfs) * ADDRESSES,
						 { .dmac = MINK_WHOLE_MAC } },
					       { 1, { .dmac = MINK_MULTICAST_BIT } },
					       { 1 } } };
	err = mink_flow_table_create(&esw->fdb);
	if (err)
		return err;
	err = read_wishes(dev, esw->vports) ?: flood(dev, true);
	while (!err && esw->running < esw->vfs) {
		struct mink_vport *vport = &esw->vports[esw->running + 1];

		err = enable_vf(dev, vport);
		esw->running += !err;
		esw->most_vfs = max(esw->most_vfs, esw->running);
		err = err ?: read_wishes(dev, vport);
	}
	err = err ?: flood(dev, true);
	if (err)
		stop(dev);
	return err;
}

void mink_eswitch_stop(struct mink_dev *dev)
{
	guard(mutex)(&dev->esw.lock);
	if (dev->esw.running)
		stop(dev);
}

static int set_vfs(struct mink_eswitch *esw, u16 vfs)
{
	guard(mutex)(&esw->lock);
	kvfree(esw->vports);
	esw->vports = vfs ? kvcalloc(1 + vfs, sizeof(*esw->vports), GFP_KERNEL) : NULL;
	esw->vfs = esw->vports ? vfs : 0;
	if (!esw->vports)
		return vfs ? -ENOMEM : 0;
	esw->vports->settings.trusted = true;
	for (u16 vf = 0; vf < vfs; vf++)
		esw->vports[vf + 1].settings =
			(struct ifla_vf_info){ .vf = vf, .vlan_proto = htons(ETH_P_8021Q) };
	return 0;
}

/* Firmware must have enabled the VFs before they appear on the bus, and until they have left it. */
int mink_sriov_configure(struct pci_dev *pdev, int vfs)
{
	struct mink_dev *dev = pci_get_drvdata(pdev);
	int err = 0;

	if (vfs && (!dev->started || !mink_cap(dev, ESWITCH_MANAGER)))
		return dev->started ? -EOPNOTSUPP : -EIO;
	if (vfs) {
		err = set_vfs(&dev->esw, vfs);
		if (!err)
			err = mink_eswitch_start(dev);
		if (!err)
			err = pci_enable_sriov(pdev, vfs);
		if (!err)
			return vfs;
	}
	pci_disable_sriov(pdev);
	mink_eswitch_stop(dev);
	set_vfs(&dev->esw, 0);
	return err;
}

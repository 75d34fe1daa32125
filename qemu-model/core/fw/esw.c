// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands with which the PF sets the e-switch up, other than those for its flow tables. */
#include "core/fw/firmware.h"
#include "core/wire/port.h"
#include "firmware-iface/eswitch.h"

#define PCP_SHIFT 13
#define INSERT_IF_UNTAGGED 1
#define REG_C_0 BIT(0)

struct mink_sched_element {
	struct mink_obj obj;
	struct mink_sched_element *parent; /* NULL for a TSAR */
	u8 vport; /* whose rate a leaf limits */
};

int mink_modify_vport_state(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 state = mink_get(cmd->in, MINK_MODIFY_VPORT_STATE_IN_ADMIN_STATE);

	if (!mink_is_vf(cmd->target))
		return mink_bad_param(cmd, MINK_CAUSE_VF_ONLY);
	if (mink_get(cmd->in, MINK_IN_OP_MOD) != MINK_VPORT_STATE_OP_MOD_ESW_VPORT ||
	    state > MINK_VPORT_ADMIN_STATE_AUTO)
		return mink_bad_param(cmd, MINK_CAUSE_VPORT_STATE);
	cmd->target->esw->state = state;
	mink_vport_report_link(cmd->target);
	return MINK_STATUS_OK;
}

int mink_query_esw_vport(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *ctx = mink_at(cmd->out, MINK_ESW_VPORT_CMD_CONTEXT);
	const struct mink_esw_vport *esw = cmd->target->esw;

	mink_set(ctx, MINK_ESW_VPORT_CVLAN_STRIP, esw->strips_tag);
	mink_set(ctx, MINK_ESW_VPORT_CVLAN_INSERT, esw->inserts_tag);
	mink_set(ctx, MINK_ESW_VPORT_CVLAN_PCP, esw->tci >> PCP_SHIFT);
	mink_set(ctx, MINK_ESW_VPORT_CVLAN_ID, esw->tci & MINK_VLAN_ID_MASK);
	mink_set(ctx, MINK_ESW_VPORT_FDB_TO_VPORT_REG_C_ID, esw->keeps_metadata);
	return MINK_STATUS_OK;
}

/* Only a VF's vport has a VLAN, and only the PF's may see metadata. */
int mink_modify_esw_vport(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *ctx = mink_at(cmd->in, MINK_ESW_VPORT_CMD_CONTEXT);
	bool metadata = mink_get(cmd->in, MINK_ESW_VPORT_CMD_SELECT_METADATA);
	bool insert = mink_get(cmd->in, MINK_ESW_VPORT_CMD_SELECT_INSERT);
	bool strip = mink_get(cmd->in, MINK_ESW_VPORT_CMD_SELECT_STRIP);
	u8 registers = mink_get(ctx, MINK_ESW_VPORT_FDB_TO_VPORT_REG_C_ID);
	struct mink_esw_vport *esw = cmd->target->esw;
	bool vf = mink_is_vf(cmd->target);

	if (!vf && (insert || strip))
		return mink_bad_param(cmd, MINK_CAUSE_VF_ONLY);
	if ((metadata && (vf || registers & ~REG_C_0)) ||
	    (insert && mink_get(ctx, MINK_ESW_VPORT_CVLAN_INSERT) > INSERT_IF_UNTAGGED))
		return mink_bad_param(cmd, MINK_CAUSE_ESW_VPORT_FIELD);

	if (metadata)
		esw->keeps_metadata = registers;
	if (strip)
		esw->strips_tag = mink_get(ctx, MINK_ESW_VPORT_CVLAN_STRIP);
	if (insert) {
		esw->inserts_tag = mink_get(ctx, MINK_ESW_VPORT_CVLAN_INSERT);
		esw->tci = mink_get(ctx, MINK_ESW_VPORT_CVLAN_PCP) << PCP_SHIFT |
			   mink_get(ctx, MINK_ESW_VPORT_CVLAN_ID);
	}
	return MINK_STATUS_OK;
}

int mink_set_l2_entry(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *mac = mink_at(cmd->in, MINK_L2_ENTRY_IN_MAC_ADDRESS) + 2;
	u32 index = mink_get(cmd->in, MINK_L2_ENTRY_IN_TABLE_INDEX);
	struct mink_address_list *table = &fn->port->l2_table;

	if (index >= BIT(MINK_LOG_MAX_L2_TABLE))
		return mink_refuse(cmd, MINK_STATUS_BAD_INDEX, MINK_CAUSE_L2_INDEX);
	if (mink_get(cmd->in, MINK_L2_ENTRY_IN_VLAN_VALID) || !mink_mac_number(mac) ||
	    mink_cast_of(mac) != MINK_UNICAST)
		return mink_bad_param(cmd, MINK_CAUSE_L2_ENTRY);
	if (index >= table->count && !mink_address_list_resize(table, index + 1))
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_HOST_MEMORY);
	table->entries[index] = mink_mac_number(mac);
	return MINK_STATUS_OK;
}

int mink_delete_l2_entry(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 index = mink_get(cmd->in, MINK_L2_ENTRY_IN_TABLE_INDEX);
	struct mink_address_list *table = &fn->port->l2_table;

	if (index >= table->count || !table->entries[index])
		return mink_bad_resource(cmd, MINK_CAUSE_NO_L2_ENTRY);
	table->entries[index] = 0;
	return MINK_STATUS_OK;
}

static void set_rate(const struct mink_sched_element *leaf, u64 mbps)
{
	mink_shaper_set_rate(&leaf->obj.fn->runtime->functions[leaf->vport]->esw->shaper,
			     mink_min(mbps * 1000, UINT32_MAX));
}

static bool has_element(const struct mink_function *fn, u32 vport)
{
	const struct mink_sched_element *element;

	mink_table_for_each(fn->objects.table[MINK_OBJ_SCHED_ELEMENT], element)
		if (element->parent && element->vport == vport)
			return true;
	return false;
}

/* The device has limits for single vports, and neither shares nor limits for groups of them. */
static bool is_advertised(const struct mink_cmd *cmd, bool leaf, u32 select)
{
	const u8 *ctx = mink_at(cmd->in, MINK_SCHED_CMD_CONTEXT);

	return mink_get(cmd->in, MINK_SCHED_CMD_HIERARCHY) == MINK_SCHED_HIERARCHY_E_SWITCH &&
	       !(select & MINK_SCHED_SELECT_BW_SHARE && mink_get(ctx, MINK_SCHEDC_BW_SHARE)) &&
	       (leaf || !mink_get(ctx, MINK_SCHEDC_MAX_AVERAGE_BW));
}

int mink_create_sched_element(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *ctx = mink_at(cmd->in, MINK_SCHED_CMD_CONTEXT);
	u32 parent_id = mink_get(ctx, MINK_SCHEDC_PARENT_ELEMENT_ID);
	u32 vport = mink_get(ctx, MINK_SCHEDC_ELEMENT_ATTRIBUTES);
	u8 type = mink_get(ctx, MINK_SCHEDC_ELEMENT_TYPE);
	struct mink_sched_element *element = cmd->obj, *parent;

	if (type > MINK_SCHED_TYPE_VPORT ||
	    !is_advertised(cmd, type == MINK_SCHED_TYPE_VPORT, MINK_SCHED_SELECT_BW_SHARE) ||
	    (type == MINK_SCHED_TYPE_TSAR && (parent_id || vport)))
		return mink_bad_param(cmd, MINK_CAUSE_SCHED_KIND);
	mink_set(cmd->out, MINK_CREATE_SCHED_OUT_ID, element->obj.id);
	if (type == MINK_SCHED_TYPE_TSAR)
		return MINK_STATUS_OK;

	parent = mink_find(fn, MINK_OBJ_SCHED_ELEMENT, parent_id);
	if (!parent || parent == element || parent->parent)
		return mink_bad_resource(cmd, MINK_CAUSE_SCHED_PARENT);
	if (vport == MINK_PF || vport > fn->runtime->config.vfs)
		return mink_bad_param(cmd, MINK_CAUSE_VF_ONLY);
	if (has_element(fn, vport))
		return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE_STATE, MINK_CAUSE_SCHED_TAKEN);
	element->parent = mink_hold(fn, MINK_OBJ_SCHED_ELEMENT, parent_id);
	element->vport = vport;
	set_rate(element, mink_get(ctx, MINK_SCHEDC_MAX_AVERAGE_BW));
	return MINK_STATUS_OK;
}

int mink_modify_sched_element(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *ctx = mink_at(cmd->in, MINK_SCHED_CMD_CONTEXT);
	u32 select = mink_get(cmd->in, MINK_SCHED_CMD_SELECT);
	const struct mink_sched_element *element = cmd->obj;

	if (!is_advertised(cmd, element->parent, select) ||
	    select & ~(MINK_SCHED_SELECT_BW_SHARE | MINK_SCHED_SELECT_MAX_AVERAGE_BW))
		return mink_bad_param(cmd, MINK_CAUSE_SCHED_KIND);
	if (element->parent && select & MINK_SCHED_SELECT_MAX_AVERAGE_BW)
		set_rate(element, mink_get(ctx, MINK_SCHEDC_MAX_AVERAGE_BW));
	return MINK_STATUS_OK;
}

static void mink_release_sched_element(struct mink_function *fn, void *obj)
{
	struct mink_sched_element *element = obj;

	if (element->vport && element->vport <= fn->runtime->config.vfs)
		set_rate(element, 0);
	mink_put(element->parent);
}

static void mink_sched_element_post_load(struct mink_stream *s, void *obj)
{
	const struct mink_sched_element *element = obj;

	mink_stream_check(s, !mink_is_vf(s->fn) && element->vport <= s->fn->runtime->config.vfs,
			  "is a VF's, or for no vport");
}

static const struct mink_saved_field mink_sched_element_fields[] = {
	MINK_SAVE_STRUCT(mink_sched_element, obj, mink_obj),
	MINK_SAVE_REF(mink_sched_element, parent, SCHED_ELEMENT, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_INT(mink_sched_element, vport),
	MINK_POST_LOAD(mink_sched_element_post_load),
};

const struct mink_class mink_sched_element_class = { sizeof(struct mink_sched_element),
						     mink_release_sched_element,
						     mink_sched_element_fields };

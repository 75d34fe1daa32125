// SPDX-License-Identifier: GPL-2.0-or-later
/* Multicast groups of UD QPs. */
#include "core/rdma/qp.h"

/* An IPv4 group has two spellings: mapped, and the same under the prefix ff0e. */
static void normalize(u8 *key, const u8 *gid)
{
	memcpy(key, gid, 16);
	if (mink_load64(gid) == 0xff0eULL << 48 && mink_load32(gid + 8) == 0xffff)
		mink_store16(key, 0);
}

struct mink_mcg *mink_mcg_find(struct mink_function *fn, const u8 *gid)
{
	struct mink_mcg *group;
	u8 key[16];

	normalize(key, gid);
	LIST_FOREACH(group, &fn->rdma->groups, link)
		if (!memcmp(group->gid, key, sizeof(key)))
			return group;
	return NULL;
}

static u32 position_of(const struct mink_mcg *group, const struct mink_qp *qp)
{
	u32 i = 0;

	while (i < group->count && group->qps[i] != qp)
		i++;
	return i;
}

int mink_attach_to_mcg(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *gid = mink_at(cmd->in, MINK_MCG_IN_GID);
	struct mink_mcg *group = mink_mcg_find(fn, gid);
	struct mink_qp *qp = cmd->obj;

	if (qp->service != MINK_QP_ST_UD)
		return mink_bad_param(cmd, MINK_CAUSE_MCG_SERVICE);
	if (!group) {
		group = mink_obj_create(fn, MINK_OBJ_MCG);
		if (!group)
			return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED,
					   MINK_CAUSE_TOO_MANY_MCGS);
		normalize(group->gid, gid);
		LIST_INSERT_HEAD(&fn->rdma->groups, group, link);
	}

	if (position_of(group, qp) < group->count)
		return MINK_STATUS_OK;
	if (group->count == ARRAY_SIZE(group->qps))
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, MINK_CAUSE_MCG_FULL);
	group->qps[group->count++] = mink_hold(fn, MINK_OBJ_QP, qp->obj.id);
	return MINK_STATUS_OK;
}

int mink_detach_from_mcg(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_mcg *group = mink_mcg_find(fn, mink_at(cmd->in, MINK_MCG_IN_GID));
	u32 i = group ? position_of(group, cmd->obj) : 0;

	if (!group || i == group->count)
		return mink_bad_resource(cmd, MINK_CAUSE_NOT_ATTACHED);
	mink_put(group->qps[i]);
	group->qps[i] = group->qps[--group->count];
	if (!group->count)
		mink_obj_destroy(fn, group);
	return MINK_STATUS_OK;
}

static void mink_release_mcg(struct mink_function *fn, void *obj)
{
	struct mink_mcg *group = obj;

	for (u32 i = 0; i < group->count; i++)
		mink_put(group->qps[i]);
	LIST_REMOVE(group, link);
}

const struct mink_class mink_mcg_class = { sizeof(struct mink_mcg), mink_release_mcg };

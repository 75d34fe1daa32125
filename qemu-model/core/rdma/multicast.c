// SPDX-License-Identifier: GPL-2.0-or-later
/* Multicast groups of UD QPs. */
#include <search.h>

#include "core/rdma/qp.h"

/*
 * Software names an IPv4 group by its IPv4-mapped address, or by that with the prefix ff0e. Both
 * must lead to one group, so the prefix is removed.
 */
static void normalize(u8 *key, const u8 *gid)
{
	memcpy(key, gid, 16);
	if (mink_load64(gid) == 0xff0eULL << 48 && mink_load32(gid + 8) == 0xffff)
		mink_store16(key, 0);
}

static int mink_compare_gids(const void *a, const void *b)
{
	return memcmp(a, b, 16);
}

struct mink_mcg *mink_mcg_find(struct mink_function *fn, const u8 *gid)
{
	u8 key[16], **node;

	normalize(key, gid);
	node = tfind(key, &fn->rdma->groups, mink_compare_gids);
	return node ? container_of(*node, struct mink_mcg, gid) : NULL;
}

static struct mink_mcg *create_group(struct mink_function *fn, const u8 *gid)
{
	struct mink_mcg *group = mink_obj_create(fn, MINK_OBJ_MCG);

	if (!group)
		return NULL;
	normalize(group->gid, gid);
	if (tsearch(group->gid, &fn->rdma->groups, mink_compare_gids))
		return group;
	mink_obj_destroy(group);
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
	if (!group)
		group = create_group(fn, gid);
	if (!group)
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, MINK_CAUSE_TOO_MANY_MCGS);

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
		mink_obj_destroy(group);
	return MINK_STATUS_OK;
}

static void mink_release_mcg(struct mink_function *fn, void *obj)
{
	struct mink_mcg *group = obj;

	for (u32 i = 0; i < group->count; i++)
		mink_put(group->qps[i]);
	tdelete(group->gid, &fn->rdma->groups, mink_compare_gids);
}

static void mink_mcg_post_load(struct mink_stream *s, void *obj)
{
	struct mink_mcg *group = obj;
	u8 **node = tsearch(group->gid, &s->fn->rdma->groups, mink_compare_gids);

	if (mink_stream_allocated(s, node))
		mink_stream_check(s, *node == group->gid, "has a multicast group twice");
}

static const struct mink_saved_field mink_mcg_fields[] = {
	MINK_SAVE_STRUCT(mink_mcg, obj, mink_obj),
	MINK_SAVE_BYTES(mink_mcg, gid),
	MINK_SAVE_REF_LIST(mink_mcg, qps, count, MINK_TYPE_BIT(QP)),
	MINK_POST_LOAD(mink_mcg_post_load),
};

const struct mink_class mink_mcg_class = { sizeof(struct mink_mcg), mink_release_mcg,
					   mink_mcg_fields };

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Address handles. The kernel resolves the next hop and encodes the address vector. */
#include <stdlib.h>
#include <string.h>

#include "mink.h"

static struct ibv_ah *mink_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct mink_ah *ah = calloc(1, sizeof(*ah));
	struct mink_create_ah_resp resp = {};
	int err;

	if (!ah)
		return NULL;
	err = ibv_cmd_create_ah(pd, &ah->ibv, attr, &resp.ibv_resp, sizeof(resp));
	if (err)
		return mink_refuse(ah, err);
	memcpy(&ah->av, resp.av, sizeof(ah->av));
	return &ah->ibv;
}

static int mink_destroy_ah(struct ibv_ah *ibah)
{
	int err = ibv_cmd_destroy_ah(ibah);

	if (!err)
		free(to_mink_ah(ibah));
	return err;
}

const struct verbs_context_ops mink_ah_ops = {
	.create_ah = mink_create_ah,
	.destroy_ah = mink_destroy_ah,
};

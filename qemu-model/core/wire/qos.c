// SPDX-License-Identifier: GPL-2.0-or-later
/* The port's priorities. */
#include "core/wire/qos.h"

void mink_qos_reset(struct mink_qos *qos)
{
	*qos = (struct mink_qos){ .pause = { true, true } };
	for (u32 dscp = 0; dscp < MINK_DSCP_VALUES; dscp++)
		qos->dscp_priority[dscp] = dscp / (MINK_DSCP_VALUES / MINK_LINK_PRIORITIES);
	for (u32 i = 0; i < MINK_LINK_PRIORITIES; i++) {
		qos->traffic_class[i] = qos->group[i] = i;
		qos->share[i] = 100;
	}
}

const struct mink_saved_field mink_qos_fields[] = {
	MINK_SAVE_INTS(mink_qos, pause),
	MINK_SAVE_INTS(mink_qos, pfc),
	MINK_SAVE_INT(mink_qos, trusts_dscp),
	MINK_SAVE_INTS(mink_qos, dscp_priority, .max = MINK_LINK_PRIORITIES - 1),
	MINK_SAVE_INTS(mink_qos, traffic_class),
	MINK_SAVE_INTS(mink_qos, group),
	MINK_SAVE_INTS(mink_qos, share),
	MINK_POST_LOAD(NULL),
};

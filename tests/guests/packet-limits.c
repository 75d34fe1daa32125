// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints what each QP type promises about its packets. Built as a user's program would be. */
#include <infiniband/minkdv.h>
#include <stdio.h>

static const struct {
	const char *name;
	enum ibv_qp_type type;
} types[] = {
	{ "rc", IBV_QPT_RC },
	{ "uc", IBV_QPT_UC },
	{ "ud", IBV_QPT_UD },
	{ "xrc", IBV_QPT_XRC_SEND },
};

int main(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context;

	if (!devices || !devices[0] || !minkdv_is_supported(devices[0]))
		return 1;
	context = ibv_open_device(devices[0]);
	for (size_t i = 0; i < sizeof(types) / sizeof(types[0]); i++) {
		struct minkdv_qp_semantics s;

		if (!context || minkdv_query_qp_semantics(context, types[i].type, &s, sizeof(s)))
			return 1;
		printf("%s %u %u %u\n", types[i].name, s.max_packet, s.max_payload, s.imm_size);
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <rdma/ib_user_verbs.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "raw.h"

static uint64_t response[32];

int mink_raw_command(uint32_t command, const void *common, size_t common_size, const void *own,
		     size_t own_size)
{
	size_t size = sizeof(struct ib_uverbs_cmd_hdr) + common_size + own_size;
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t body[32];
	} message = { { command, size / 4, sizeof(response) / 4 } };

	if (size > sizeof(message))
		return E2BIG;
	memcpy(mempcpy(message.body, common, common_size), own, own_size);
	message.body[0] = (uintptr_t)response;
	return write(mink_context()->cmd_fd, &message, size) < 0 ? errno : 0;
}

const void *mink_raw_response(void)
{
	return response;
}

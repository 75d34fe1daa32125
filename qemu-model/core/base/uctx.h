/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * User contexts. A command with a context's uid may have been written by an unprivileged process.
 * It can name only that context's objects and the shared ones, which mink_lookup() sees to.
 */
#ifndef MINK_CORE_BASE_UCTX_H
#define MINK_CORE_BASE_UCTX_H

#include "core/base/function.h"
#include "firmware-iface/devx.h"

struct mink_uctx {
	struct mink_obj obj;
	bool raw_tx;
};

/* Whether the command that is running has a user context's uid. */
static inline bool mink_caller_is_user(const struct mink_function *fn)
{
	return fn->caller.uctx;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A firmware command, as the handler that carries it out sees it. */
#ifndef MINK_CORE_BASE_COMMAND_H
#define MINK_CORE_BASE_COMMAND_H

#include "core/base/base.h"
#include "core/base/cause.h"
#include "firmware-iface/cmd.h"

struct mink_function;

struct mink_cmd {
	u8 *in;
	u32 in_len;
	u8 *out; /* all zero when the handler is first called */
	u32 out_len;
	bool waited; /* it has waited for pages or been loaded, and now runs again from its start */
	u32 progress; /* see MINK_STATUS_AGAIN */
	void *obj; /* the object that the input names, or the new one to fill in */
	struct mink_function *target; /* the one that it is about, if the PF may name another */
	enum mink_cause cause; /* of a refusal */
};

/*
 * Carries out a command, and returns a firmware status. The input and the output are at least as
 * long as the command's row in fw/commands.c demands.
 */
typedef int mink_handler(struct mink_function *fn, struct mink_cmd *cmd);

/* Not a firmware status: run the command again once the driver has answered a page request. */
#define MINK_STATUS_WAIT (-1)
/*
 * Not a firmware status: the handler has done a slice of a long job, and has noted in
 * `progress`, which is then above 0, how far it got. No other command runs before its next call.
 * The job must take effect only in its last slice, because loading a saved state restarts it.
 */
#define MINK_STATUS_AGAIN (-2)

static inline int mink_refuse(struct mink_cmd *cmd, enum mink_status status, enum mink_cause cause)
{
	cmd->cause = cause;
	return status;
}

static inline int mink_bad_param(struct mink_cmd *cmd, enum mink_cause cause)
{
	return mink_refuse(cmd, MINK_STATUS_BAD_PARAM, cause);
}

static inline int mink_bad_resource(struct mink_cmd *cmd, enum mink_cause cause)
{
	return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE, cause);
}

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The saved state of the command queue.
 *
 * A handler's progress is not saved. Its meaning is the handler's own, so it could not be checked
 * here. The handler is run again from its start instead.
 */
#include "core/base/limits.h"
#include "core/fw/firmware.h"

static struct mink_cmd_queue *queue_of(struct mink_cmd *cmd)
{
	return container_of(cmd, struct mink_cmd_queue, cmd);
}

static void mink_move_buffers(struct mink_stream *s, void *structure)
{
	struct mink_cmd *cmd = structure;

	if (queue_of(cmd)->stage < MINK_CMD_READ_INPUT ||
	    (s->loading && !mink_stream_allocated(s, !mink_cmdq_allocate_buffers(queue_of(cmd)))))
		return;
	mink_stream_bytes(s, cmd->in, mink_max(cmd->in_len, MINK_CMDQ_INLINE));
	mink_stream_bytes(s, cmd->out, mink_max(cmd->out_len, MINK_CMDQ_INLINE));
}

/* The fault rules must not count a command again when it starts again. */
static void mink_move_waited(struct mink_stream *s, void *structure)
{
	struct mink_cmd *cmd = structure;
	bool waited = mink_stream_int(s, cmd->waited || cmd->progress, 1);

	if (s->loading)
		cmd->waited = waited;
}

/* The object will be destroyed, so it must be of a type that no other object can hold. */
static void mink_move_unfinished(struct mink_stream *s, void *structure)
{
	static const struct mink_saved_field unfinished = {
		.types = MINK_TYPE_BIT(MKEY),
		.flags = MINK_REF_OPTIONAL | MINK_REF_WEAK,
	};
	struct mink_cmd *cmd = structure;
	void *obj;

	if (queue_of(cmd)->stage != MINK_CMD_EXECUTE)
		return;
	obj = mink_cmd_unfinished_object(cmd);
	mink_move_ref(s, &unfinished, s->loading ? &cmd->obj : &obj);
}

static const struct mink_saved_field mink_cmd_fields[] = {
	MINK_SAVE_INT(mink_cmd, in_len, .max = MINK_MAX_COMMAND),
	MINK_SAVE_INT(mink_cmd, out_len, .max = MINK_MAX_COMMAND),
	MINK_SAVE_CUSTOM(mink_cmd, in, mink_move_buffers),
	MINK_NOT_SAVED(mink_cmd, out), /* it goes with the input */
	MINK_SAVE_CUSTOM(mink_cmd, waited, mink_move_waited),
	MINK_NOT_SAVED(mink_cmd, progress, target),
	MINK_SAVE_CUSTOM(mink_cmd, obj, mink_move_unfinished),
	MINK_SAVE_INT(mink_cmd, cause),
	MINK_POST_LOAD(NULL),
};

static const struct mink_saved_field mink_stall_fields[] = {
	MINK_NOT_SAVED(mink_stall, cmdq),
	MINK_SAVE_TIMER(mink_stall, timer),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_cmd_queue_fields[] = {
	MINK_NOT_SAVED(mink_cmd_queue, fn),
	MINK_SAVE_TASK(mink_cmd_queue, task),
	MINK_SAVE_INT(mink_cmd_queue, addr),
	MINK_SAVE_INT(mink_cmd_queue, pending),
	MINK_SAVE_INT(mink_cmd_queue, waiting),
	MINK_SAVE_INT(mink_cmd_queue, stalled),
	MINK_SAVE_STRUCTS(mink_cmd_queue, stalls, mink_stall),
	MINK_SAVE_INT(mink_cmd_queue, stage, .max = MINK_CMD_WRITE_OUTPUT),
	MINK_SAVE_INT(mink_cmd_queue, number, .max = BIT(MINK_LOG_CMD_SLOTS) - 1),
	MINK_SAVE_BYTES(mink_cmd_queue, slot),
	MINK_SAVE_INT(mink_cmd_queue, raises_event),
	MINK_SAVE_INT(mink_cmd_queue, block_addr),
	MINK_SAVE_INT(mink_cmd_queue, block_number),
	MINK_SAVE_STRUCT(mink_cmd_queue, cmd, mink_cmd),
	MINK_POST_LOAD(NULL),
};

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command queue, through which a driver talks to firmware. */
#ifndef MINK_CORE_FW_CMDQ_H
#define MINK_CORE_FW_CMDQ_H

#include "core/base/command.h"
#include "core/base/function.h"

#define MINK_LOG_CMD_SLOTS 5
#define MINK_LOG_CMD_STRIDE 6

/* The stages of a command, in their order. */
enum mink_cmd_stage {
	MINK_CMD_IDLE,
	/* The output mailbox is checked first, so that no command takes effect unreported. */
	MINK_CMD_CHECK_OUTPUT,
	MINK_CMD_READ_INPUT,
	MINK_CMD_EXECUTE,
	MINK_CMD_WRITE_OUTPUT,
};

/* Ends the stall that a fault rule has put on one slot. */
struct mink_stall {
	struct mink_cmd_queue *cmdq;
	struct mink_timer timer;
};

/* Commands run one at a time, so host memory holds the input and output of only one. */
struct mink_cmd_queue {
	struct mink_function *fn;
	struct mink_task task;
	u64 addr; /* of the slots, or 0 until the driver has given it */

	/* Each of these has one bit for each slot. */
	u32 pending; /* commands that are ready to start */
	u32 waiting; /* commands that wait for pages */
	u32 stalled; /* commands that a fault rule holds up */
	struct mink_stall stalls[BIT(MINK_LOG_CMD_SLOTS)];

	/* The command in progress. While there is none, `number` is that of the last one. */
	enum mink_cmd_stage stage;
	unsigned int number;
	struct mink_cmd_slot slot;
	bool raises_event;
	u64 block_addr; /* of the next block of the mailbox that this stage walks */
	u32 block_number;
	struct mink_cmd cmd;
};

void mink_cmdq_init(struct mink_cmd_queue *cmdq, struct mink_function *fn);
/* Forgets every command, the one in progress too, and completes none of them. */
void mink_cmdq_abort(struct mink_cmd_queue *cmdq);
void mink_cmdq_doorbell(struct mink_cmd_queue *cmdq, u32 slots);
/* Runs those of the slots that are stalled. */
void mink_cmdq_resume(struct mink_cmd_queue *cmdq, u32 slots);
/* Goes on with the commands that wait for pages, unless the PF has yet to answer a request. */
void mink_cmdq_retry(struct mink_cmd_queue *cmdq);
/* Allocates the input and the output of the command in progress. */
enum mink_delivery mink_cmdq_allocate_buffers(struct mink_cmd_queue *cmdq);

/* cmdq_save.c */
extern const struct mink_saved_field mink_cmd_queue_fields[];

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware: its command queue, its life cycle, its pages and its capabilities. */
#ifndef MINK_CORE_FIRMWARE_H
#define MINK_CORE_FIRMWARE_H

#include "core/sched.h"
#include "firmware-iface/cmd.h"

#define MINK_FW_MAJOR 16
#define MINK_FW_MINOR 35
#define MINK_FW_SUBMINOR 1000

#define MINK_LOG_CMD_SLOTS 5
#define MINK_LOG_CMD_STRIDE 6

enum mink_phase {
	MINK_PHASE_DISABLED,
	MINK_PHASE_ENABLED, /* from ENABLE_HCA, and again after TEARDOWN_HCA */
	MINK_PHASE_RUNNING, /* from INIT_HCA */
};

struct mink_pages {
	u64 *list;
	bool asked; /* an event is out, and MANAGE_PAGES has not answered it */
	bool refused;
};

struct mink_firmware {
	enum mink_phase phase;
	u64 cmdq_addr;
	u32 waiting_slots; /* commands that wait for pages */
	u32 stalled_slots; /* commands that a fault holds up */
	struct mink_pages pages;

	/* With a syndrome it is dead, and the device does nothing until it is reset. */
	u8 syndrome;
	bool wants_reset;
	u64 died;

	/* The driver's choices. */
	u16 issi;
	u8 cqe_version;
	u8 log_max_qp;
	bool host_order_atomics;
	bool big_endian_host;
};

struct mink_cmd {
	const u8 *in;
	u32 in_len;
	u8 *out; /* zeroed */
	u32 out_len;
	bool waited; /* for pages, and is now run again */
	void *obj; /* the object that the input names, or the new one to fill in */
	const char *why; /* of a refusal */
};

/* Returns a firmware status. The input and output are as long as the command's row demands. */
typedef int mink_handler(struct mink_dev *dev, struct mink_cmd *cmd);

/* Not a firmware status: run the command again once the driver has answered for pages. */
#define MINK_STATUS_WAIT (-1)

static inline int mink_refuse(struct mink_cmd *cmd, enum mink_status status, const char *why)
{
	cmd->why = why;
	return status;
}

static inline int mink_bad_param(struct mink_cmd *cmd, const char *why)
{
	return mink_refuse(cmd, MINK_STATUS_BAD_PARAM, why);
}

static inline int mink_bad_resource(struct mink_cmd *cmd, const char *why)
{
	return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE, why);
}

/* cmdq.c */
void mink_cmdq_doorbell(struct mink_dev *dev, u32 slots);
/* Runs those of the slots that are stalled. */
void mink_cmdq_resume(struct mink_dev *dev, u32 slots);

/* commands.c: fills in the output, unless it returns false to wait for pages. */
bool mink_cmd_execute(struct mink_dev *dev, struct mink_cmd *cmd);

/* hca.c */
void mink_firmware_reset(struct mink_dev *dev);
void mink_firmware_die(struct mink_dev *dev, u8 syndrome, bool wants_reset);
mink_handler mink_enable_hca, mink_disable_hca, mink_init_hca, mink_teardown_hca;
mink_handler mink_query_issi, mink_set_issi, mink_query_adapter;

/* caps.c */
mink_handler mink_query_hca_cap, mink_set_hca_cap;

/* pages.c */
bool mink_has_boot_pages(const struct mink_dev *dev);
bool mink_has_init_pages(const struct mink_dev *dev);
/* Whether the pages hold one more object: a status, or MINK_STATUS_WAIT. */
int mink_pages_admit(struct mink_dev *dev, struct mink_cmd *cmd);
/* Asks the driver for more pages, or to take some back, if it is time to. */
void mink_pages_balance(struct mink_dev *dev);
/* The same, whether it is time to or not. Below 0, `count` offers pages back. */
void mink_pages_ask(struct mink_dev *dev, s32 count);
/* MANAGE_PAGES has failed before it began, which still answers the request. */
void mink_pages_give_up(struct mink_dev *dev);
void mink_pages_reset(struct mink_dev *dev);
mink_handler mink_query_pages, mink_manage_pages;

#endif

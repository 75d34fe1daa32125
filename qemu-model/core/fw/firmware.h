/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware: its command queue, its life cycle, its pages and its capabilities. */
#ifndef MINK_CORE_FW_FIRMWARE_H
#define MINK_CORE_FW_FIRMWARE_H

#include "core/fw/cmdq.h"
#include "core/wire/vport.h"

#define MINK_FW_MAJOR 16
#define MINK_FW_MINOR 35
#define MINK_FW_SUBMINOR 1000

#define MINK_FIRST_UAR 16 /* the init segment and the MSI-X table have the pages before it */

enum mink_phase {
	MINK_PHASE_DISABLED,
	MINK_PHASE_ENABLED, /* from ENABLE_HCA, and again after TEARDOWN_HCA */
	MINK_PHASE_RUNNING, /* from INIT_HCA */
};

/* Those of a VF are lent by the PF, and outlast the VF's resets. */
struct mink_pages {
	u64 *list;
	u32 count;
	u32 capacity; /* of the list */
	bool asked; /* a page request has been raised, and MANAGE_PAGES has not answered it */
	bool refused;
};

/* The health of the card's firmware, which all functions report. */
struct mink_health {
	u8 syndrome; /* if not 0, the firmware is dead and the card does nothing until a reset */
	bool wants_reset;
	u64 died; /* the time of death, at which the health counter stands still */
};

/* The settings that mstconfig can change. */
struct mink_nv_config {
	bool sriov;
	u16 vfs;
};

/* What outlasts every reset of the card. */
struct mink_board {
	struct mink_nv_config current, next; /* the second takes effect at the next reboot */
};

/* What firmware keeps for one function. */
struct mink_firmware {
	struct mink_health *health;
	struct mink_board *board;
	enum mink_phase phase;
	u16 issi;
	u8 node_description[64];
	struct mink_pages pages;
	struct mink_cmd_queue cmdq;
};

/* types.c */
extern const struct mink_type_info mink_types[MINK_OBJ_TYPES];

/* commands.c: fills in the output and returns 0, or returns MINK_STATUS_WAIT or _AGAIN. */
int mink_cmd_execute(struct mink_function *fn, struct mink_cmd *cmd);
/* Returns the object that a command in execution has begun to create, or NULL. */
void *mink_cmd_unfinished_object(const struct mink_cmd *cmd);

/* hca.c */
extern const struct mink_saved_field mink_firmware_fields[], mink_health_fields[];
void mink_firmware_reset(struct mink_function *fn);
/* The same, and also forgets the command queue, as a reset of the function does. */
void mink_firmware_restart(struct mink_function *fn);
mink_handler mink_enable_hca, mink_disable_hca, mink_init_hca, mink_teardown_hca;
mink_handler mink_query_issi, mink_set_issi, mink_query_adapter;

/* uctx.c */
extern const struct mink_class mink_uctx_class;
mink_handler mink_create_uctx, mink_check_general_object;
/*
 * libmlx5 gives up a context's UARs as the device is closed, which is refused while a QP still
 * uses one, and never tries again. So those that are unused by now go with the context.
 */
void mink_uctx_free_uars(struct mink_function *fn, const struct mink_obj *uctx);

/* caps.c */
mink_handler mink_query_hca_cap, mink_set_hca_cap;

/* pages.c */
extern const struct mink_saved_field mink_pages_fields[];
bool mink_has_boot_pages(const struct mink_function *fn);
bool mink_has_init_pages(const struct mink_function *fn);
/* Checks that there are pages for one more object. Returns a status, or MINK_STATUS_WAIT. */
int mink_pages_admit(struct mink_function *fn, struct mink_cmd *cmd);
/* Asks the driver to give pages if few are spare, or to take some back if many are. */
void mink_pages_balance(struct mink_function *fn);
/* Raises a request for `count` pages. Below 0, it asks the driver to take pages back. */
void mink_pages_ask(struct mink_function *fn, s32 count);
/* Notes that a MANAGE_PAGES has failed before it began, and so has given no pages. */
void mink_pages_give_up(struct mink_function *pf, struct mink_cmd *cmd);
/* Forgets the pages of every function. */
void mink_pages_reset(struct mink_function *pf);
mink_handler mink_query_pages, mink_manage_pages;

/* vport.c */
mink_handler mink_query_vport_state, mink_query_vport, mink_modify_vport;
mink_handler mink_set_roce_address, mink_query_roce_address, mink_query_pkey, mink_query_absence;
/* Call it whenever the vport's link may have changed. */
void mink_vport_report_link(struct mink_function *fn);
/* Tells the PF of changes, one bit for each kind, now or when it next asks to hear of them. */
void mink_vport_report_changes(struct mink_function *fn, u8 changes);

/* esw.c */
extern const struct mink_class mink_sched_element_class;
mink_handler mink_modify_vport_state, mink_query_esw_vport, mink_modify_esw_vport;
mink_handler mink_set_l2_entry, mink_delete_l2_entry;
mink_handler mink_create_sched_element, mink_modify_sched_element;

/* registers.c */
mink_handler mink_access_reg;

/* reg_flash.c */
extern const struct mink_saved_field mink_board_fields[];
struct mink_nv_config mink_nv_defaults(const struct mink_config *config);

/* counters.c */
mink_handler mink_query_q_counter, mink_query_vport_counter;
mink_handler mink_query_cong_statistics, mink_query_vnic_env;

/* uar.c */
extern const struct mink_saved_field mink_queues_fields[];
/* Whether a write to the BAR is a later part of a BlueFlame write, which changes nothing. */
bool mink_uar_ignores(const struct mink_function *fn, u32 offset, unsigned int size);
void mink_uar_write(struct mink_function *fn, u32 offset, u64 value, unsigned int size);
void mink_uar_reset(struct mink_function *fn);

#endif

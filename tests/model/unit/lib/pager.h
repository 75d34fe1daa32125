/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A driver's side of on-demand paging. Each node can have one paged key, whose addresses are bus
 * addresses. The rig aborts if a device touches one of its pages while that is absent.
 */
#ifndef MINK_UNIT_PAGER_H
#define MINK_UNIT_PAGER_H

#include "firmware-iface/paging.h"
#include "verbs.h"

/* A page fault event, in host order. */
struct mink_rig_fault {
	enum mink_page_fault_type type;
	uint32_t token, queue, index, done;
	struct mink_drv_span range; /* that the event or its WQE names */
};

/* Makes the key, with all of its pages absent, an EQ for faults and a QP for UMRs. */
void mink_rig_start_pager(struct mink_rig_node *node);
/* Returns a copy of the buffer under the paged key. */
struct mink_drv_span mink_rig_paged(struct mink_rig_node *node, struct mink_drv_span span);
/* Moves the job's buffer on that node under the paged key. */
void mink_rig_page_job(struct mink_rig_node *node, struct mink_rig_job *job);
/* Gives the pages of `span` these MTT flags. */
void mink_rig_map(struct mink_rig_node *node, struct mink_drv_span span, uint8_t flags);
bool mink_rig_poll_fault(struct mink_rig_node *node, struct mink_rig_fault *fault);
void mink_rig_resume_fault(struct mink_rig_node *node, struct mink_rig_fault fault, bool error);
/* Resolves all the faults that have been raised, and returns their number. */
unsigned int mink_rig_serve_faults(struct mink_rig_node *node);

#define PRESENT (MINK_MTT_READ | MINK_MTT_WRITE)

#endif

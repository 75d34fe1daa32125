/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One object of every kind on a node, and the Ethernet ones among them. */
#ifndef MINK_UNIT_OBJECTS_H
#define MINK_UNIT_OBJECTS_H

#include "firmware-iface/flow.h"
#include "firmware-iface/memic.h"
#include "verbs.h"

#define FTC(field) (MINK_FLOW_CMD_CONTEXT + MINK_FTC_##field)
#define FTE(field) (MINK_SET_FTE_IN_CONTEXT + MINK_FTE_##field)
#define REFORMAT(field) (MINK_ALLOC_REFORMAT_IN_CONTEXT + MINK_REFORMAT_##field)
#define REWRITE(field) (MINK_ALLOC_MODIFY_HEADER_IN_ACTIONS + MINK_REWRITE_##field)
#define TO_TIR(number) (MINK_FLOW_TO_TIR << 24 | (number))
#define TO_TABLE(number) (MINK_FLOW_TO_FLOW_TABLE << 24 | (number))

/* An SQ or an RQ, with a CQ of its own. */
struct mink_rig_queue {
	struct mink_drv_ring *wq, *cq;
};

/* A table that sends every frame to one RQ, and an SQ. */
struct mink_rig_nic {
	struct mink_drv *drv;
	uint32_t domain, tis, tir, rqt, table, group;
	struct mink_rig_queue sq, rq;
};

/* ethernet.c */
struct mink_rig_nic mink_rig_nic(struct mink_rig_node *node);
struct mink_rig_queue mink_rig_prepare_sq(const struct mink_rig_nic *nic);
struct mink_rig_queue mink_rig_prepare_rq(const struct mink_rig_nic *nic);
/* Runs the prepared command, and makes the queue ready. */
struct mink_rig_queue mink_rig_open(struct mink_rig_queue queue);
uint8_t *mink_rig_prepare_move(struct mink_rig_queue queue, uint16_t opcode,
			       enum mink_wq_state from, enum mink_wq_state to);
uint8_t *mink_rig_prepare_tis(const struct mink_rig_nic *nic);
uint8_t *mink_rig_prepare_tir(const struct mink_rig_nic *nic, struct mink_rig_queue rq);
uint8_t *mink_rig_prepare_rqt(struct mink_drv *drv, const struct mink_rig_queue *rqs,
			      uint32_t count);
uint8_t *mink_rig_prepare_table(struct mink_drv *drv, uint8_t level);
uint8_t *mink_rig_prepare_on_table(struct mink_drv *drv, uint16_t opcode, uint32_t table);
uint8_t *mink_rig_prepare_group(struct mink_drv *drv, uint32_t table, uint32_t first,
				uint32_t last);
uint8_t *mink_rig_prepare_entry(struct mink_drv *drv, uint32_t table, uint32_t group,
				uint32_t index, uint32_t destination);
uint8_t *mink_rig_prepare_reformat(struct mink_drv *drv, uint8_t type, const uint8_t *headers,
				   uint32_t len);
/* Each action is its two words. */
uint8_t *mink_rig_prepare_rewrite(struct mink_drv *drv, uint8_t table_type,
				  const uint32_t (*actions)[2], uint32_t count);
/* Sends a frame, of which `inlined` bytes go in the WQE. An `mss` makes it an LSO. */
void mink_rig_transmit(struct mink_rig_queue sq, struct mink_drv_span frame, uint16_t inlined,
		       uint8_t checksums, uint16_t mss);
struct mink_drv_span mink_rig_frame_in(struct mink_rig_node *node,
				       const struct mink_wire_inet *inet);
/* A frame from the wire. */
void mink_rig_arrive(struct mink_rig_node *node, const struct mink_wire_inet *inet);

struct mink_rig_objects {
	struct mink_rig_nic nic;
	struct mink_rig_pair rc, ud;
	struct mink_drv_qp *dct;
	struct mink_drv_ring *cq, *srq, *xrc_srq;
	uint32_t xrcd;
};

/* objects.c: device memory at a page of the window, and a key at an offset in the window. */
void mink_rig_prepare_memic(struct mink_drv *drv, uint32_t page, uint32_t size);
void mink_rig_prepare_memic_key(struct mink_drv *drv, uint32_t offset, uint32_t len);
/* On A. */
struct mink_rig_objects mink_rig_objects(void);
/* Prepares a command that would succeed. False, and a bare header, if it knows of none. */
bool mink_rig_prepare_valid(const struct mink_rig_objects *objects, uint16_t opcode);

#endif

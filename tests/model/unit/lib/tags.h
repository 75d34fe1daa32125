/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An XRQ on B, and a QP on A that sends to it. */
#ifndef MINK_UNIT_TAGS_H
#define MINK_UNIT_TAGS_H

#include "firmware-iface/tags.h"
#include "verbs.h"

#define MINK_RIG_TAGS 64
#define XRQC(field) (MINK_XRQ_CMD_CONTEXT + MINK_XRQC_##field)

struct mink_rig_tags {
	struct mink_drv_ring *cq, *xrq;
	struct mink_drv_qp *commands;
	struct mink_rig_pair pair; /* the device has the send side of `b` */
	uint16_t next_index;
	uint16_t unexpected; /* the count that each operation reports */
};

struct mink_drv_ring *mink_rig_prepare_xrq(struct mink_drv_ring *cq);
/* Restarts the rig, with tag matching on B. */
struct mink_rig_tags mink_rig_tags(struct mink_drv_path path);
/* Posts a signaled operation. `buffer` may be NULL. */
void mink_rig_tag_op(struct mink_rig_tags *t, struct mink_wqe_tm op,
		     const struct mink_drv_span *buffer);
/* Returns the tag's index. */
uint16_t mink_rig_add_tag(struct mink_rig_tags *t, uint64_t tag, uint64_t mask,
			  struct mink_drv_span buffer);
void mink_rig_send_tagged(struct mink_rig_tags *t, uint8_t opcode, uint64_t tag,
			  struct mink_drv_span rest);

#endif

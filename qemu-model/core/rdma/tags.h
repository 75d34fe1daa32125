/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tag matching, as a QP takes part in it. */
#ifndef MINK_CORE_RDMA_TAGS_H
#define MINK_CORE_RDMA_TAGS_H

#include "core/queue/xrq.h"

struct mink_packet;
struct mink_qp;
struct mink_target;

/* The SEND that a QP on an XRQ is receiving. */
struct mink_tagged {
	/* 0 between messages, CONSUMED if it has `tag`, and otherwise UNEXPECTED or NO_TAG */
	enum mink_tm_event event;
	struct mink_tag tag;
};

/* tags.c */
extern const struct mink_saved_field mink_tagged_fields[];
/* Returns the AETH syndrome that is due, or 0 if the packet is for a WQE of the SRQ. */
u8 mink_tags_receive(struct mink_qp *qp, const struct mink_target *target,
		     const struct mink_packet *packet);
/* Finishes `cqe` for the tag with that index, and writes it. Returns false if the CQ overruns. */
bool mink_tags_complete(struct mink_qp *qp, struct mink_cqe cqe, enum mink_tm_event event,
			u16 index);
/* Gives back the tag of a message that will never end. Returns false if there is none. */
bool mink_tags_flush(struct mink_qp *qp);

/* rendezvous.c */
/* Gives the QP a send queue that only the device posts to. Returns a firmware status. */
int mink_rendezvous_init(struct mink_function *fn, struct mink_cmd *cmd, struct mink_qp *qp);
bool mink_rendezvous_has_room(const struct mink_qp *qp);
/* Posts the READ into the tag's buffer, and the FIN. */
void mink_rendezvous_start(struct mink_qp *qp, const struct mink_tag *tag, struct mink_tmh tmh,
			   struct mink_rvh rvh);
/* Retires the oldest of those requests. */
void mink_rendezvous_retire(struct mink_qp *qp, bool succeeded);

#endif

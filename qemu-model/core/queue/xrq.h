/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SRQs with a list of tagged buffers. */
#ifndef MINK_CORE_QUEUE_XRQ_H
#define MINK_CORE_QUEUE_XRQ_H

#include "core/queue/wq.h"
#include "firmware-iface/tags.h"

struct mink_tag {
	u16 index;
	u64 value, mask;
	struct mink_wqe_data buffer;
};

struct mink_xrq {
	struct mink_srq srq;
	u8 log_tags;
	u16 next_index;
	u16 sw_phase, hw_phase;
	u16 count;
	u16 eligible; /* the tags after these were added while the phases differed */
	struct mink_tag tags[BIT(MINK_LOG_MAX_TAGS)]; /* the oldest first */
};

/* Returns NULL for any other SRQ, and for none. */
static inline struct mink_xrq *mink_xrq_of(struct mink_srq *srq)
{
	return srq && srq->obj.type == MINK_OBJ_XRQ ? container_of(srq, struct mink_xrq, srq) :
						      NULL;
}

extern const struct mink_class mink_xrq_class;
extern const struct mink_saved_field mink_tag_fields[];
mink_handler mink_create_xrq, mink_query_xrq;
/* Carries out a TAG_MATCHING WQE of `sq`. `xrq` may be NULL. Returns 0 or a CQE syndrome. */
u8 mink_xrq_execute(struct mink_function *fn, struct mink_xrq *xrq, const struct mink_sq *sq,
		    struct mink_wqe *wqe);
/* Returns the tag that a message would consume, or NULL. */
struct mink_tag *mink_xrq_match(struct mink_xrq *xrq, u64 value);
void mink_xrq_remove(struct mink_xrq *xrq, struct mink_tag *tag);

static inline void mink_cqe_set_tag(struct mink_cqe *cqe, enum mink_tm_event event, u16 index)
{
	cqe->app = MINK_TM_APP;
	cqe->app_op = event;
	cqe->app_info = __cpu_to_be16(index);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event queues. */
#ifndef MINK_CORE_QUEUE_EQ_H
#define MINK_CORE_QUEUE_EQ_H

#include "core/mem/buffer.h"
#include "firmware-iface/eq.h"

struct mink_eq {
	struct mink_obj obj;
	struct mink_obj *uar;
	struct mink_buffer buffer;
	u8 log_size;
	u8 vector;
	bool armed;
	u32 producer;
	u32 consumer;
	STAILQ_HEAD(, mink_late_event) backlog;
};

extern const struct mink_class mink_eq_class;
mink_handler mink_create_eq, mink_query_eq;

void mink_eq_post(struct mink_function *fn, struct mink_eq *eq, const struct mink_eqe *eqe);
void mink_eq_doorbell(struct mink_function *fn, struct mink_eq *eq, u32 consumer, bool arm);

/* Both post to the EQ that has asked for the event's type. If none has, the event is lost. */
void mink_event(struct mink_function *fn, const struct mink_eqe *eqe);
void mink_queue_event(struct mink_function *fn, enum mink_event type, const struct mink_obj *queue);

#endif

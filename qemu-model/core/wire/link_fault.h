/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Injected faults of the link, and the delay line in which they keep frames. */
#ifndef MINK_CORE_WIRE_LINK_FAULT_H
#define MINK_CORE_WIRE_LINK_FAULT_H

#include "core/fault/fault.h"
#include "core/wire/frame.h"

/* RoCE senders wait while this many frames are being delayed. */
#define MINK_DELAY_LINE_FULL 4096

/* What becomes of a frame, in netfilter's terms. */
enum mink_verdict {
	MINK_VERDICT_ACCEPT, /* the caller passes the frame on */
	MINK_VERDICT_DROP,
	MINK_VERDICT_STOLEN, /* copies of it go to the `release` hook, now or later */
};

struct mink_delay_line {
	struct mink_faults *faults;
	const bool *paused; /* frames that are due stay in the line while this is true */
	/* Takes a frame on from where the faults were applied. The e-switch sets it. */
	void (*release)(struct mink_delay_line *line, const struct mink_frame *frame);

	TAILQ_HEAD(mink_delayed_list, mink_delayed_frame)
	frames; /* in the order that they are due */
	u32 count;
	/* For each direction, the frame that waits to change places with the next one. */
	struct mink_delayed_frame *reordered[2];
	struct mink_timer timer;
};

static inline bool mink_delay_line_is_full(const struct mink_delay_line *line)
{
	return line->count >= MINK_DELAY_LINE_FULL;
}

extern const struct mink_saved_field mink_delay_line_fields[];

void mink_delay_line_init(struct mink_delay_line *line, struct mink_faults *faults,
			  const bool *paused);
/* Discards every frame that is being delayed. */
void mink_delay_line_purge(struct mink_delay_line *line);
/* Applies the rules to a frame that is sent or received. */
enum mink_verdict mink_link_faults_apply(struct mink_delay_line *line,
					 const struct mink_frame *frame);

#endif

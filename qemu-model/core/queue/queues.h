/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all the queues of one function share. */
#ifndef MINK_CORE_QUEUE_QUEUES_H
#define MINK_CORE_QUEUE_QUEUES_H

#include "core/base/timer.h"
#include "firmware-iface/wqe.h"

/* The first block of a WQE, as it arrives through a BlueFlame register. */
struct mink_blueflame {
	u32 offset; /* of the register in the BAR, or 0 if none has been written */
	u32 filled; /* bytes of `block` that have arrived */
	u8 block[MINK_WQE_BLOCK];
	struct mink_timer timer;
};

struct mink_queues {
	struct mink_function *fn;
	struct mink_eq *listeners[64]; /* for each event type, the EQ that has asked for it */
	struct mink_blueflame blueflame;
};

#endif

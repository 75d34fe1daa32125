/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports about RoCE packets that get no further than the port, or than the search for a QP. */
#ifndef MINK_CORE_WIRE_LOSS_H
#define MINK_CORE_WIRE_LOSS_H

#include "core/base/function.h"
#include "core/wire/frame.h"

struct mink_phrase mink_describe_gid(const u8 *gid);
/* Describes a RoCE frame's source or destination, with its version and VLAN. */
struct mink_phrase mink_describe_address(const struct mink_frame *frame, bool source);
/* Finishes a report that mink_because() has begun. It ignores any frame but RoCE. */
void mink_explain_loss(struct mink_function *fn, const struct mink_frame *frame,
		       enum mink_direction direction);
/* The same for a chance loss, which is only a setback if its QP retries. */
void mink_explain_bad_luck(struct mink_function *fn, const struct mink_frame *frame,
			   enum mink_direction direction);

#endif

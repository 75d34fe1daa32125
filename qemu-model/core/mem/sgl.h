/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The scatter and gather lists in WQEs. */
#ifndef MINK_CORE_MEM_SGL_H
#define MINK_CORE_MEM_SGL_H

#include "core/mem/mkey.h"
#include "firmware-iface/cq.h"
#include "firmware-iface/wqe.h"

/* The data segments of a WQE that has been copied out of the guest. */
struct mink_sgl {
	const u8 *start;
	const u8 *end;
	bool receive;
};

/* Returns false if a segment runs past the WQE. */
bool mink_sgl_length(struct mink_sgl sgl, u64 *length);
/* Returns the segment with that index as a list of its own, which is empty if there is none. */
struct mink_sgl mink_sgl_segment(struct mink_sgl sgl, u32 index);
/* Whether a segment has the key with that index, whatever its variant. */
bool mink_sgl_names(struct mink_sgl sgl, u32 key_index);
/* Both return 0 or a CQE syndrome. */
u8 mink_sgl_gather(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		   struct mink_sgl sgl, u64 offset, void *to, u32 len);
u8 mink_sgl_scatter(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		    struct mink_sgl sgl, u64 offset, const void *from, u32 len);
/* Whether gathering or scattering would stop at an absent page. If so, `at` is its segment. */
bool mink_sgl_lacks_page(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
			 struct mink_sgl sgl, enum mink_access access, u64 offset, u32 len,
			 struct mink_key_addr *at);
/* Whether scattering `len` bytes would pass the checks of the list's keys. It reports nothing. */
bool mink_sgl_takes(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		    struct mink_sgl sgl, u32 len);

#endif

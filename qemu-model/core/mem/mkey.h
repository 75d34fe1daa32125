/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory keys: every byte of payload passes through one. */
#ifndef MINK_CORE_MEM_MKEY_H
#define MINK_CORE_MEM_MKEY_H

#include "core/base/command.h"
#include "core/mem/buffer.h"
#include "core/mem/memic.h"
#include "core/mem/posted.h"
#include "firmware-iface/mkey.h"

/* This lkey gives access to all bus addresses, but only on a queue whose context has `rlky`. */
#define MINK_RESERVED_LKEY 0x200
/* In an indirect key, this stands for a range whose pages are all absent. */
#define MINK_NULL_MKEY 0x280

/* A KLM in a list, and how far into the key it starts. */
struct mink_klm_cursor {
	u64 index, start;
};

struct mink_mkey {
	struct mink_obj obj;
	struct mink_obj *pd;
	u8 ctx[MINK_MKC_BYTES];
	/* MTT entries or KLMs, as the guest wrote them */
	u8 *translations;
	size_t translation_bytes; /* the room that `translations` has */
	struct mink_klm_cursor cursor; /* the last KLM in use, from which a search starts */
	/* A key in device memory or in a UMEM has that in place of translations. */
	struct mink_memic *memic;
	struct mink_umem *umem;
	u64 umem_offset;
	u64 registered; /* how many commands had run when it last came into use */
};

/* The queue that is using a key. */
struct mink_access_ctx {
	struct mink_obj *pd;
	u32 qpn;
	bool rlky;
	bool paged; /* the caller will raise a page fault, so an absent page is not reported */
	struct mink_posted *posted; /* where writes wait while that is open, or NULL */
};

/* The access that it asks for. Each needs a flag in the key's context. */
enum mink_access {
	MINK_LOCAL_READ,
	MINK_LOCAL_WRITE,
	MINK_REMOTE_READ,
	MINK_REMOTE_WRITE,
	MINK_REMOTE_ATOMIC,
	MINK_REMOTE_FLUSH,
	MINK_REMOTE_INVALIDATE,
};

/* A key, and a virtual address in it. */
struct mink_key_addr {
	u32 key;
	u64 addr;
};

static inline enum mink_access_mode mink_access_mode(const u8 *mkc)
{
	return mink_get(mkc, MINK_MKC_ACCESS_MODE_HIGH) << 2 | mink_get(mkc, MINK_MKC_ACCESS_MODE);
}

/* Whether the key's translations name other keys, and so hold no bus address. */
static inline bool mink_mkey_is_indirect(const u8 *mkc)
{
	return mink_access_mode(mkc) == MINK_ACCESS_MODE_KLMS ||
	       mink_access_mode(mkc) == MINK_ACCESS_MODE_KSM;
}

/* mkey_cmd.c */
extern const struct mink_class mink_mkey_class;
extern const struct mink_saved_field mink_access_ctx_fields[], mink_key_addr_fields[];
mink_handler mink_create_mkey, mink_query_mkey, mink_query_special_contexts;

/* mkey.c: returns the key if it allows this queue that access, whatever the range. */
struct mink_mkey *mink_mkey_lookup(struct mink_function *fn,
				   const struct mink_access_ctx *access_ctx, u32 key,
				   enum mink_access access);
bool mink_mkey_allows(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		      enum mink_access access, struct mink_key_addr at, u64 len);
/* Whether the access would stop at an absent page. It reports nothing, and moves no data. */
bool mink_mkey_lacks_page(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
			  enum mink_access access, struct mink_key_addr at, u32 len);
bool mink_mkey_read(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		    enum mink_access access, struct mink_key_addr at, void *to, u32 len);
/* If `polled`, the last word lands after the rest, and is stored exactly once. */
bool mink_mkey_write(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		     enum mink_access access, struct mink_key_addr at, const void *from, u32 len,
		     bool polled);

#endif

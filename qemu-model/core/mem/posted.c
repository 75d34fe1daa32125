// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeping posted writes, and landing their data. */
#include "core/base/dma.h"
#include "core/base/limits.h"
#include "core/mem/posted.h"

#define CACHE_LINE 64

void mink_posted_init(struct mink_posted *posted)
{
	TAILQ_INIT(&posted->data);
	TAILQ_INIT(&posted->cqes);
}

struct mink_posted_write *mink_posted_add(struct mink_runtime *runtime,
					  struct mink_posted_list *list, u64 addr, u32 len)
{
	struct mink_posted_write *write = NULL;
	size_t bytes = sizeof(*write) + len;

	if (runtime->posted_memory + bytes <= MINK_MAX_POSTED_MEMORY)
		write = calloc(1, bytes);
	if (!write)
		return NULL;
	runtime->posted_memory += bytes;
	write->addr = addr;
	write->room = write->len = len;
	TAILQ_INSERT_TAIL(list, write, link);
	return write;
}

void mink_posted_remove(struct mink_runtime *runtime, struct mink_posted_list *list,
			struct mink_posted_write *write)
{
	TAILQ_REMOVE(list, write, link);
	runtime->posted_memory -= sizeof(*write) + write->room;
	free(write);
}

/* Lands `len` bytes from `offset` on, which are at the start or at the end of what is left. */
static void land(struct mink_function *fn, struct mink_posted *posted,
		 struct mink_posted_write *write, u32 offset, u32 len)
{
	u32 polled = offset + len == write->len ? mink_min(write->polled, len) : 0;

	posted->failed |= !mink_dma_write_ordered(fn, write->addr + offset, write->data + offset,
						  len, polled);
	write->len -= len;
	if (!write->len) {
		mink_posted_remove(fn->runtime, &posted->data, write);
	} else if (offset) {
		write->polled = 0;
	} else {
		write->addr += len;
		memmove(write->data, write->data + len, write->len);
	}
}

static bool overlaps_earlier(const struct mink_posted *posted, const struct mink_posted_write *last)
{
	for (const struct mink_posted_write *w = TAILQ_FIRST(&posted->data); w != last;
	     w = TAILQ_NEXT(w, link))
		if (w->addr < last->addr + last->len && last->addr < w->addr + w->len)
			return true;
	return false;
}

/*
 * Programs poll one end of their data, and then trust the rest. So an end lands early only if
 * something stays behind, and a short first write stays for a relaxed one to pass it.
 */
void mink_posted_land_ends(struct mink_function *fn, struct mink_posted *posted)
{
	struct mink_posted_write *first = TAILQ_FIRST(&posted->data);
	struct mink_posted_write *last = TAILQ_LAST(&posted->data, mink_posted_list);
	bool alone = first == last;
	u32 head, tail;

	if (!first)
		return;
	head = mink_min(first->len, CACHE_LINE - first->addr % CACHE_LINE);
	tail = mink_min(last->len, (last->addr + last->len - 1) % CACHE_LINE + 1);

	if (last->relaxed && (!alone || tail < last->len) && !overlaps_earlier(posted, last)) {
		bool head_too = head < first->len - (alone ? tail : 0);

		land(fn, posted, last, last->len - tail, tail);
		if (head_too)
			land(fn, posted, first, 0, head);
	} else if (!alone || head < first->len) {
		land(fn, posted, first, 0, head);
	}
}

void mink_posted_land_data(struct mink_function *fn, struct mink_posted *posted)
{
	struct mink_posted_write *write;

	while ((write = TAILQ_FIRST(&posted->data)))
		land(fn, posted, write, 0, write->len);
}

void mink_posted_discard(struct mink_runtime *runtime, struct mink_posted *posted)
{
	while (!TAILQ_EMPTY(&posted->data))
		mink_posted_remove(runtime, &posted->data, TAILQ_FIRST(&posted->data));
	while (!TAILQ_EMPTY(&posted->cqes))
		mink_posted_remove(runtime, &posted->cqes, TAILQ_FIRST(&posted->cqes));
}

static const struct mink_saved_field mink_posted_write_fields[] = {
	MINK_NOT_SAVED(mink_posted_write, link, room, len, data), /* its list moves the last two */
	MINK_SAVE_INT(mink_posted_write, addr),
	MINK_SAVE_INT(mink_posted_write, polled, .max = MINK_POLLED_BYTES),
	MINK_SAVE_INT(mink_posted_write, relaxed),
	MINK_POST_LOAD(NULL),
};

/* Each write starts with its length, and a length of 0 ends the list. */
static void mink_move_writes(struct mink_stream *s, const struct mink_saved_field *field,
			     void *member)
{
	struct mink_posted_list *list = member;
	struct mink_posted_write *write = NULL;

	if (s->loading)
		TAILQ_INIT(list);
	else
		write = TAILQ_FIRST(list);
	for (u32 len; (len = mink_stream_int(s, write ? write->len : 0, MINK_MAX_PORT_MTU));
	     write = TAILQ_NEXT(write, link)) {
		if (s->loading)
			write = mink_posted_add(s->fn->runtime, list, 0, len);
		if (!mink_stream_allocated(s, write))
			return;
		mink_stream_bytes(s, write->data, len);
		mink_stream_struct(s, mink_posted_write_fields, write);
	}
}

#define MINK_SAVE_WRITES(tag, member) \
	MINK_ROW(tag, member, mink_move_writes, struct mink_posted_list)

const struct mink_saved_field mink_posted_fields[] = {
	MINK_SAVE_INT(mink_posted, open),
	MINK_SAVE_INT(mink_posted, failed),
	MINK_SAVE_WRITES(mink_posted, data),
	MINK_SAVE_WRITES(mink_posted, cqes),
	MINK_POST_LOAD(NULL),
};

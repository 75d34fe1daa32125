/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A space of numbers, and what each stands for. Its memory grows and shrinks with its use. */
#ifndef MINK_CORE_BASE_TABLE_H
#define MINK_CORE_BASE_TABLE_H

#include "core/base/base.h"

#define MINK_TABLE_BLOCK 256

struct mink_table_block {
	u32 used;
	void *slots[MINK_TABLE_BLOCK];
};

struct mink_table {
	struct mink_table_block **blocks; /* a block is NULL while none of its numbers is used */
	u32 block_count;
	u32 first; /* lower numbers are reserved */
	u32 size;
	u32 used;
	u32 next; /* numbers are handed out in a cycle, so a stale one rarely names a new item */
};

static inline void *mink_table_find(const struct mink_table *table, u32 id)
{
	u32 index = id / MINK_TABLE_BLOCK;

	if (index >= table->block_count || !table->blocks[index])
		return NULL;
	return table->blocks[index]->slots[id % MINK_TABLE_BLOCK];
}

void mink_table_init(struct mink_table *table, u32 first, u32 size);
/* Gives `item` the next free number. Returns false if there is none, or no memory. */
bool mink_table_insert(struct mink_table *table, void *item, u32 *id);
void mink_table_remove(struct mink_table *table, u32 id);
/* Returns the first item whose number is at least `*id`, and sets `*id` to that number. */
void *mink_table_next(const struct mink_table *table, u32 *id);
/* Frees the memory of an empty table, and starts its numbers again from the first. */
void mink_table_reset(struct mink_table *table);

/* Visits the items in the order of their numbers. The body may remove the one that it gets. */
#define mink_table_for_each(table, item) \
	for (u32 id_ = 0; ((item) = mink_table_next(table, &id_)); id_++)

#endif

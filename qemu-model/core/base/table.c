// SPDX-License-Identifier: GPL-2.0-or-later
/* A space of numbers, as an array of blocks. */
#include "core/base/table.h"

void mink_table_init(struct mink_table *table, u32 first, u32 size)
{
	*table = (struct mink_table){ .first = first, .size = size, .next = first };
}

void mink_table_reset(struct mink_table *table)
{
	free(table->blocks);
	mink_table_init(table, table->first, table->size);
}

/* The table must have a free number. Full blocks are passed over whole. */
static u32 find_free(const struct mink_table *table)
{
	for (u32 id = table->next;; id++) {
		if (id >= table->size)
			id = table->first;
		if (!mink_table_find(table, id))
			return id;
		if (table->blocks[id / MINK_TABLE_BLOCK]->used == MINK_TABLE_BLOCK)
			id |= MINK_TABLE_BLOCK - 1;
	}
}

static struct mink_table_block *get_block(struct mink_table *table, u32 index)
{
	if (index >= table->block_count) {
		u32 count = mink_max(index + 1, 2 * table->block_count);
		struct mink_table_block **blocks =
			reallocarray(table->blocks, count, sizeof(*blocks));

		if (!blocks)
			return NULL;
		table->blocks = blocks;
		while (table->block_count < count)
			blocks[table->block_count++] = NULL;
	}
	if (!table->blocks[index])
		table->blocks[index] = calloc(1, sizeof(*table->blocks[index]));
	return table->blocks[index];
}

bool mink_table_insert(struct mink_table *table, void *item, u32 *id)
{
	struct mink_table_block *block;

	if (table->first + table->used == table->size)
		return false;
	*id = find_free(table);
	block = get_block(table, *id / MINK_TABLE_BLOCK);
	if (!block)
		return false;
	block->slots[*id % MINK_TABLE_BLOCK] = item;
	block->used++;
	table->used++;
	table->next = *id + 1;
	return true;
}

void mink_table_remove(struct mink_table *table, u32 id)
{
	struct mink_table_block **block = &table->blocks[id / MINK_TABLE_BLOCK];

	(*block)->slots[id % MINK_TABLE_BLOCK] = NULL;
	table->used--;
	if (--(*block)->used)
		return;
	free(*block);
	*block = NULL;
}

void *mink_table_next(const struct mink_table *table, u32 *id)
{
	for (; *id / MINK_TABLE_BLOCK < table->block_count; ++*id) {
		const struct mink_table_block *block = table->blocks[*id / MINK_TABLE_BLOCK];

		if (!block)
			*id |= MINK_TABLE_BLOCK - 1;
		else if (block->slots[*id % MINK_TABLE_BLOCK])
			return block->slots[*id % MINK_TABLE_BLOCK];
	}
	return NULL;
}

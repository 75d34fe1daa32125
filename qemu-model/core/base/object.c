// SPDX-License-Identifier: GPL-2.0-or-later
/* Object tables and reference counts. */
#include "core/base/function.h"
#include "core/base/limits.h"

bool mink_objects_init(struct mink_objects *objects, const struct mink_type_info *types)
{
	struct mink_table *table = NULL;

	objects->types = types;
	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		if (types[type].log_max) {
			table = &objects->spaces[type];
			table->size = BIT(types[type].log_max);
			table->first = types[type].first;
			table->next = table->first;
			table->slots = calloc(table->size, sizeof(*table->slots));
			if (!table->slots)
				return false;
		}
		objects->table[type] = table;
	}
	return true;
}

void mink_objects_free(struct mink_objects *objects)
{
	for (int type = 0; type < MINK_OBJ_TYPES; type++)
		free(objects->spaces[type].slots);
}

void *mink_obj_create(struct mink_function *fn, enum mink_type type)
{
	struct mink_table *table = fn->objects.table[type];
	struct mink_obj *obj;

	if (table->first + table->used == table->size)
		return NULL;
	obj = calloc(1, fn->objects.types[type].class->size);
	if (!obj)
		return NULL;

	do {
		obj->id = table->next;
		table->next = obj->id + 1 == table->size ? table->first : obj->id + 1;
	} while (table->slots[obj->id]);

	obj->fn = fn;
	obj->type = type;
	table->slots[obj->id] = obj;
	table->used++;
	if (obj->id >= table->end)
		table->end = obj->id + 1;
	fn->objects.count++;
	fn->runtime->stats.objects++;
	return obj;
}

static void release(struct mink_function *fn, struct mink_obj *obj)
{
	const struct mink_class *class = fn->objects.types[obj->type].class;

	if (class->release)
		class->release(fn, obj);
}

static void forget(struct mink_function *fn, struct mink_obj *obj)
{
	struct mink_table *table = fn->objects.table[obj->type];

	table->slots[obj->id] = NULL;
	table->used--;
	fn->objects.count--;
	fn->runtime->stats.objects--;
	free(obj);
}

void mink_obj_destroy(struct mink_function *fn, void *obj)
{
	release(fn, obj);
	forget(fn, obj);
}

static void for_each_object(struct mink_function *fn,
			    void (*visit)(struct mink_function *fn, struct mink_obj *obj))
{
	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		const struct mink_table *table = &fn->objects.spaces[type];

		for (u32 id = 0; id < table->end; id++)
			if (table->slots[id])
				visit(fn, table->slots[id]);
	}
}

void mink_objects_clear(struct mink_function *fn)
{
	/* Two passes, because releasing an object touches those that it refers to. */
	for_each_object(fn, release);
	for_each_object(fn, forget);
	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		fn->objects.spaces[type].next = fn->objects.spaces[type].first;
		fn->objects.spaces[type].end = 0;
	}
}

void *mink_hold(struct mink_function *fn, enum mink_type type, u32 id)
{
	struct mink_obj *obj = mink_find(fn, type, id);

	if (obj)
		obj->users++;
	return obj;
}

void mink_put(void *obj)
{
	if (obj)
		((struct mink_obj *)obj)->users--;
}

void *mink_list_alloc(struct mink_runtime *runtime, size_t bytes)
{
	void *list;

	if (bytes > MINK_MAX_LIST_MEMORY - runtime->list_memory)
		return NULL;
	list = calloc(1, bytes ? bytes : 1);
	if (list)
		runtime->list_memory += bytes;
	runtime->budget.spent += bytes / MINK_BYTES_PER_COST;
	return list;
}

void mink_list_free(struct mink_runtime *runtime, void *list, size_t bytes)
{
	if (list)
		runtime->list_memory -= bytes;
	free(list);
}

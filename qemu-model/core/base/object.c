// SPDX-License-Identifier: GPL-2.0-or-later
/* Object tables and reference counts. */
#include "core/base/function.h"
#include "core/base/limits.h"
#include "core/base/uctx.h"
#include "firmware-iface/cmd.h"

#define GOLDEN_RATIO 0x9e3779b1U
#define LOG_NODE_OFFSETS 14
#define LONGEST_GAP 7

void mink_objects_init(struct mink_function *fn, const struct mink_type_info *types)
{
	struct mink_objects *objects = &fn->objects;

	objects->types = types;
	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		const struct mink_type_info *info = &types[type];
		u8 log_max = mink_is_vf(fn) && info->log_vf_max ? info->log_vf_max : info->log_max;

		objects->table[type] = &objects->spaces[info->log_max ? type : info->shares];
		if (info->log_max)
			mink_table_init(objects->table[type], info->first,
					BIT(log_max) - info->reserved_top);
	}
}

/* Returns a number of that many bits. Those of neighbouring nodes or functions lie far apart. */
static u32 spread(const struct mink_function *fn, u32 shift, u8 bits)
{
	u32 identity = mink_load32(fn->runtime->config.mac + 2) + fn->number * MINK_MAX_PEERS;

	return (identity * GOLDEN_RATIO + shift) >> (32 - bits);
}

/*
 * In strict mode, numbers have their top bit set, which breaks a program that narrows them.
 * Otherwise the functions' QP numbers start far apart, so that a fault rule can tell them apart.
 */
void mink_objects_renumber(struct mink_function *fn)
{
	const struct mink_runtime *runtime = fn->runtime;

	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		const struct mink_type_info *info = &fn->objects.types[type];
		struct mink_table *table = &fn->objects.spaces[type];

		if (info->numbering != MINK_NUMBERS_FIXED && runtime->strict.on)
			table->next =
				table->size / 2 +
				spread(fn, mink_mix(runtime->strict.seed, type), info->log_max - 2);
		else if (info->numbering == MINK_NUMBERS_BY_NODE)
			table->next = table->first + spread(fn, 0, LOG_NODE_OFFSETS);
		else if (info->numbering == MINK_NUMBERS_BY_SEED && mink_is_vf(fn))
			table->next = table->size / MINK_MAX_FUNCTIONS * fn->number + table->first;
	}
}

/* A card's numbers need not be consecutive. */
static void leave_gap(const struct mink_runtime *runtime, struct mink_table *table)
{
	u32 gap = 1 + mink_strict_choose(runtime, table->next) % LONGEST_GAP;

	table->next = mink_min(table->next + gap, table->size);
}

void *mink_obj_create(struct mink_function *fn, enum mink_type type)
{
	const struct mink_type_info *info = &fn->objects.types[type];
	u32 timers = 1 + info->class->more_timers;
	size_t size = info->class->size;
	struct mink_runtime *runtime = fn->runtime;
	struct mink_obj *obj;

	/* With room made for the object's timers here, starting them cannot fail. */
	if (fn->objects.memory + size > mink_share(fn, MINK_MAX_OBJECT_MEMORY) ||
	    !mink_timers_reserve(&runtime->timers, runtime->timers.of_objects + timers))
		return NULL;
	obj = calloc(1, size);
	if (!obj || !mink_table_insert(fn->objects.table[type], obj, &obj->id)) {
		free(obj);
		return NULL;
	}
	if (runtime->strict.on && info->numbering != MINK_NUMBERS_FIXED)
		leave_gap(runtime, fn->objects.table[type]);
	obj->fn = fn;
	obj->type = type;
	fn->objects.count++;
	fn->objects.memory += size;
	runtime->stats.objects++;
	runtime->timers.of_objects += timers;
	return obj;
}

void *mink_obj_create_high(struct mink_function *fn, enum mink_type type)
{
	struct mink_table *table = fn->objects.table[type];
	u32 next = table->next;
	void *obj;

	table->next = table->size - MINK_TABLE_BLOCK;
	obj = mink_obj_create(fn, type);
	table->next = next;
	return obj;
}

static const struct mink_class *class_of(const struct mink_obj *obj)
{
	return obj->fn->objects.types[obj->type].class;
}

static void release_object(struct mink_obj *obj)
{
	if (class_of(obj)->release)
		class_of(obj)->release(obj->fn, obj);
	mink_put(mink_find(obj->fn, MINK_OBJ_UCTX, obj->uid));
}

static void free_object(struct mink_obj *obj)
{
	struct mink_function *fn = obj->fn;

	mink_table_remove(fn->objects.table[obj->type], obj->id);
	fn->objects.count--;
	fn->objects.memory -= class_of(obj)->size;
	fn->runtime->stats.objects--;
	fn->runtime->timers.of_objects -= 1 + class_of(obj)->more_timers;
	free(obj);
}

void mink_obj_destroy(void *obj)
{
	release_object(obj);
	free_object(obj);
}

/* Releasing an object touches those that it refers to, so none is freed until all are released. */
void mink_objects_clear(struct mink_objects *objects)
{
	struct mink_obj *obj;

	for (int type = 0; type < MINK_OBJ_TYPES; type++)
		mink_table_for_each(&objects->spaces[type], obj)
			release_object(obj);
	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		mink_table_for_each(&objects->spaces[type], obj)
			free_object(obj);
		mink_table_reset(&objects->spaces[type]);
	}
}

bool mink_obj_set_uid(struct mink_obj *obj, u16 uid)
{
	struct mink_obj *uctx = mink_find(obj->fn, MINK_OBJ_UCTX, uid);

	if (!uctx && uid && uid != MINK_SHARED_UID)
		return false;
	if (uctx)
		uctx->users++;
	obj->uid = uid;
	return true;
}

void *mink_lookup(struct mink_function *fn, enum mink_type type, u32 id)
{
	struct mink_obj *obj = mink_find(fn, type, id);
	const struct mink_uctx *uctx = fn->caller.uctx;

	if (!obj || !uctx || obj->uid == uctx->obj.id || obj->uid == MINK_SHARED_UID)
		return obj;
	fn->caller.trespassed = true;
	return NULL;
}

void *mink_hold(struct mink_function *fn, enum mink_type type, u32 id)
{
	struct mink_obj *obj = mink_lookup(fn, type, id);

	if (obj)
		obj->users++;
	return obj;
}

void mink_put(void *obj)
{
	if (obj)
		((struct mink_obj *)obj)->users--;
}

void *mink_list_alloc(struct mink_function *fn, size_t bytes)
{
	void *list;

	if (bytes > mink_share(fn, MINK_MAX_LIST_MEMORY) - fn->objects.list_memory)
		return NULL;
	list = calloc(1, bytes ? bytes : 1);
	if (list)
		fn->objects.list_memory += bytes;
	fn->runtime->budget.spent += bytes / MINK_BYTES_PER_COST;
	return list;
}

void mink_list_free(struct mink_function *fn, void *list, size_t bytes)
{
	if (list)
		fn->objects.list_memory -= bytes;
	free(list);
}

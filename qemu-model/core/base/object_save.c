// SPDX-License-Identifier: GPL-2.0-or-later
/* The saved state of a function's objects, and of references to them. */
#include "core/base/function.h"

_Static_assert(MINK_OBJ_TYPES <= 64, "a row of a table has one bit for each type");

/* A reference is the object's type plus 1 and then its number, or a 0 alone for NULL. */
void mink_move_ref(struct mink_stream *s, const struct mink_saved_field *field, void *member)
{
	struct mink_obj **ref = member;
	u32 type = mink_stream_int(s, *ref ? (*ref)->type + 1 : 0, MINK_OBJ_TYPES);
	u32 id = type ? mink_stream_int(s, *ref ? (*ref)->id : 0, UINT32_MAX) : 0;

	if (!s->loading || mink_stream_failed(s))
		return;
	if (type && field->types >> (type - 1) & 1)
		*ref = field->flags & MINK_REF_WEAK ? mink_find(s->fn, type - 1, id) :
						      mink_hold(s->fn, type - 1, id);
	mink_stream_check(s, *ref || (!type && field->flags & MINK_REF_OPTIONAL),
			  "refers to no object of its type");
}

void mink_move_refs(struct mink_stream *s, const struct mink_saved_field *field, void *member)
{
	u32 *count = (u32 *)((u8 *)member - field->offset + field->count_offset);
	void **refs = member;

	*count = mink_stream_int(s, *count, field->size / sizeof(*refs));
	for (u32 i = 0; i < *count; i++)
		mink_move_ref(s, field, &refs[i]);
}

/* A list of numbers has each plus 1, and ends with a 0. */
static void save_numbers(struct mink_stream *s, const struct mink_table *table, enum mink_type type)
{
	const struct mink_obj *obj;

	mink_table_for_each(table, obj)
		if (obj->type == type)
			mink_stream_int(s, obj->id + 1, table->size);
	mink_stream_int(s, 0, table->size);
}

static void create_objects(struct mink_stream *s, struct mink_table *table, enum mink_type type)
{
	for (u32 id; (id = mink_stream_int(s, 0, table->size));) {
		table->next = --id;
		if (mink_stream_check(s, id >= table->first && !mink_table_find(table, id),
				      "has a number that is reserved or taken"))
			mink_stream_allocated(s, mink_obj_create(s->fn, type));
	}
}

/* The numbers of all objects come before the fields of any, so that every reference can be made. */
static void mink_move_objects(struct mink_stream *s, void *structure)
{
	u32 types = mink_stream_int(s, MINK_OBJ_TYPES, MINK_OBJ_TYPES);
	struct mink_objects *objects = structure;
	struct mink_obj *obj;

	for (enum mink_type type = 0; type < types; type++) {
		struct mink_table *table = objects->table[type];

		if (s->loading)
			create_objects(s, table, type);
		else
			save_numbers(s, table, type);
		table->next = mink_stream_int(s, table->next, table->size);
		mink_stream_check(s, table->next >= table->first, "has a reserved number next");
	}

	for (enum mink_type type = 0; type < types; type++)
		mink_table_for_each(objects->table[type], obj)
			if (obj->type == type)
				mink_stream_struct(s, objects->types[type].class->fields, obj);
}

const struct mink_saved_field mink_objects_fields[] = {
	MINK_NOT_SAVED(mink_objects, types, table, count, memory, list_memory),
	MINK_SAVE_CUSTOM(mink_objects, spaces, mink_move_objects),
	MINK_POST_LOAD(NULL),
};

static void mink_move_uid(struct mink_stream *s, void *structure)
{
	struct mink_obj *obj = structure;
	u16 uid = mink_stream_int(s, obj->uid, UINT16_MAX);

	if (s->loading)
		mink_stream_check(s, mink_obj_set_uid(obj, uid), "is that of no user context");
}

const struct mink_saved_field mink_obj_fields[] = {
	MINK_NOT_SAVED(mink_obj, fn, id, users, type),
	MINK_SAVE_CUSTOM(mink_obj, uid, mink_move_uid, .since = 3),
	MINK_POST_LOAD(NULL),
};

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved state. docs/migration.md describes the format, and how to add to it.
 *
 * Every structure that lasts between two calls into the core has a table of its fields. The same
 * table saves and loads, so the functions here "move" a value in whichever direction the stream
 * runs. A stream that is being loaded is untrusted: the limits in a table and its post_load
 * callback must refuse whatever would break an assumption of the code that uses the structure.
 */
#ifndef MINK_CORE_BASE_STATE_H
#define MINK_CORE_BASE_STATE_H

#include <stdio.h>

#include "core/base/base.h"

/* Times are limited to 146 years, so that adding two cannot overflow. */
#define MINK_STATE_MAX_TIME (1ULL << 62)

struct mink_saved_task {
	struct mink_task *task;
	u8 function;
};

struct mink_stream {
	bool loading;
	u32 version;
	FILE *out;
	const u8 *in, *end;

	struct mink_function *fn; /* whose state is being moved. The card's own goes with the PF. */
	/* The tasks that have been moved so far. Queues name them by their index here. */
	struct mink_saved_task *tasks;
	u32 task_count;

	const char *where; /* the name of the field that is being moved */
	char *error; /* empty until something fails. From then on, nothing more is loaded. */
};

struct mink_saved_field;
typedef void mink_mover(struct mink_stream *s, const struct mink_saved_field *field, void *member);

enum mink_ref_flags {
	MINK_REF_OPTIONAL = BIT(0),
	MINK_REF_WEAK = BIT(1), /* it does not count among the object's users */
};

struct mink_saved_field {
	const char *name;
	u32 since; /* the first version that has the field. From an older one, it is not loaded. */

	/* A row either moves a member, or each element of one, or calls back with the structure. */
	mink_mover *move;
	size_t offset, size;
	u32 elements; /* 0 unless the member is an array */
	void (*custom)(struct mink_stream *s, void *structure);

	u64 type_max, max; /* of an integer. If `max` is 0, only the type limits it. */
	const struct mink_saved_field *fields; /* of a structure */
	u64 types; /* that a reference may lead to, one bit for each */
	enum mink_ref_flags flags;
	size_t count_offset;
};

#define MINK_MEMBER(tag, member) (((struct tag *)0)->member)
#define MINK_ROW(tag, member, mover, type, ...)   \
	{ .name = #tag "." #member,               \
	  .move = mover,                          \
	  .offset = offsetof(struct tag, member), \
	  .size = sizeof(type),                   \
	  __VA_ARGS__ }
#define MINK_ARRAY_ROW(tag, member, mover, type, ...) \
	MINK_ROW(tag, member, mover, type,            \
		 .elements = sizeof(MINK_MEMBER(tag, member)) / (sizeof(type)), __VA_ARGS__)
/* This does not compile for anything but an integer. */
#define MINK_TYPE_MAX(value)                       \
	_Generic(value,                            \
		bool: 1 + 0 * sizeof((value) % 2), \
		default: ~0ULL >> (64 - 8 * sizeof(value)))

/* The rows of a table. The further arguments set members of the row, such as `.max` or `.since`. */
#define MINK_SAVE_INT(tag, member, ...)                                \
	MINK_ROW(tag, member, mink_move_int, MINK_MEMBER(tag, member), \
		 .type_max = MINK_TYPE_MAX(MINK_MEMBER(tag, member)), __VA_ARGS__)
#define MINK_SAVE_INTS(tag, member, ...)                                        \
	MINK_ARRAY_ROW(tag, member, mink_move_int, MINK_MEMBER(tag, member)[0], \
		       .type_max = MINK_TYPE_MAX(MINK_MEMBER(tag, member)[0]), __VA_ARGS__)
/* For bytes whose layout the firmware interface or the wire defines. */
#define MINK_SAVE_BYTES(tag, member, ...) \
	MINK_ROW(tag, member, mink_move_bytes, MINK_MEMBER(tag, member), __VA_ARGS__)
/* For a `struct inner`, whose table is called inner_fields. */
#define MINK_SAVE_STRUCT(tag, member, inner, ...)                                            \
	MINK_ROW(tag, member, mink_move_struct, struct inner,                                \
		 .fields = _Generic(MINK_MEMBER(tag, member), struct inner: inner##_fields), \
		 __VA_ARGS__)
#define MINK_SAVE_STRUCTS(tag, member, inner, ...)                                            \
	MINK_ARRAY_ROW(tag, member, mink_move_struct, struct inner, .fields = inner##_fields, \
		       __VA_ARGS__)
/* For a pointer to `count` of them from calloc(). If it is NULL, the array is saved as empty. */
#define MINK_SAVE_HEAP_STRUCTS(tag, member, inner, count, ...)                                \
	MINK_ROW(tag, member, mink_move_heap_structs, struct inner, .fields = inner##_fields, \
		 .max = count, __VA_ARGS__)
/* For a member that no other row suits. The callback gets the whole structure. */
#define MINK_SAVE_CUSTOM(tag, member, callback, ...) \
	{ .name = #tag "." #member, .custom = callback, __VA_ARGS__ }
/* Names the members that are set up with the card, or can be worked out from others. */
#define MINK_NOT_SAVED(tag, ...) { .name = #tag }
/* The last row. Its callback may be NULL, and runs only if everything so far has loaded. */
#define MINK_POST_LOAD(callback) { .custom = callback }

mink_mover mink_move_int, mink_move_bytes, mink_move_struct, mink_move_heap_structs;

/* Returns the value that was saved or loaded. If loading fails, that is 0. */
u64 mink_stream_int(struct mink_stream *s, u64 value, u64 max);
void mink_stream_bytes(struct mink_stream *s, void *bytes, size_t len);
void mink_stream_struct(struct mink_stream *s, const struct mink_saved_field *fields,
			void *structure);

/* Fails the stream unless `ok`. Returns false if it has failed, now or earlier. */
bool mink_stream_check(struct mink_stream *s, bool ok, const char *problem);

static inline bool mink_stream_failed(const struct mink_stream *s)
{
	return *s->error;
}

static inline bool mink_stream_allocated(struct mink_stream *s, bool allocated)
{
	return mink_stream_check(s, allocated, "needs more memory than there is");
}

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/* Moving integers, bytes and structures to and from a stream. */
#include "core/base/state.h"

/* An integer is stored as LEB128: seven bits to a byte, the lowest first. */
#define MORE 0x80

bool mink_stream_check(struct mink_stream *s, bool ok, const char *problem)
{
	if (!ok && !mink_stream_failed(s))
		snprintf(s->error, MINK_ERROR_BYTES, "%s %s", s->where, problem);
	return !mink_stream_failed(s);
}

static const u8 *take(struct mink_stream *s, size_t len)
{
	if (!mink_stream_check(s, len <= (size_t)(s->end - s->in), "is cut short"))
		return NULL;
	s->in += len;
	return s->in - len;
}

static u64 load_int(struct mink_stream *s, u64 max)
{
	const u8 *byte;
	u64 value = 0;

	for (int shift = 0; shift < 64 && (byte = take(s, 1)); shift += 7) {
		value |= (u64)(*byte & ~MORE) << shift;
		if (!(*byte & MORE) && value <= max)
			return value;
		if (!(*byte & MORE))
			break;
	}
	mink_stream_check(s, false, "is out of range");
	return 0;
}

u64 mink_stream_int(struct mink_stream *s, u64 value, u64 max)
{
	u64 rest = value;

	if (s->loading)
		return load_int(s, max);
	for (; rest >= MORE; rest >>= 7)
		putc_unlocked((u8)rest | MORE, s->out);
	putc_unlocked(rest, s->out);
	return value;
}

/* Zeros at the end are left out, so an array of bytes can grow in a later version. */
void mink_stream_bytes(struct mink_stream *s, void *bytes, size_t len)
{
	size_t used = len;
	const u8 *from;

	if (!s->loading) {
		while (used && !((u8 *)bytes)[used - 1])
			used--;
		fwrite(bytes, 1, mink_stream_int(s, used, len), s->out);
		return;
	}
	used = load_int(s, len);
	from = take(s, used);
	if (!from)
		return;
	memcpy(bytes, from, used);
	/* Much of a large list may be untouched memory, which reading does not make real. */
	if (!mink_is_zero((u8 *)bytes + used, len - used))
		memset((u8 *)bytes + used, 0, len - used);
}

void mink_move_int(struct mink_stream *s, const struct mink_saved_field *field, void *member)
{
	u64 max = field->max ? field->max : field->type_max;

	if (field->size == 1)
		*(u8 *)member = mink_stream_int(s, *(u8 *)member, max);
	else if (field->size == 2)
		*(u16 *)member = mink_stream_int(s, *(u16 *)member, max);
	else if (field->size == 4)
		*(u32 *)member = mink_stream_int(s, *(u32 *)member, max);
	else
		*(u64 *)member = mink_stream_int(s, *(u64 *)member, max);
}

void mink_move_bytes(struct mink_stream *s, const struct mink_saved_field *field, void *member)
{
	mink_stream_bytes(s, member, field->size);
}

void mink_move_struct(struct mink_stream *s, const struct mink_saved_field *field, void *member)
{
	mink_stream_struct(s, field->fields, member);
}

void mink_move_heap_structs(struct mink_stream *s, const struct mink_saved_field *field,
			    void *member)
{
	void **array = member;
	u32 count = mink_stream_int(s, *array ? field->max : 0, field->max);

	if (s->loading && count)
		*array = calloc(field->max, field->size);
	for (u32 i = 0; i < count && mink_stream_allocated(s, *array); i++)
		mink_move_struct(s, field, (u8 *)*array + i * field->size);
}

/* An array is preceded by its length, so that it can grow in a later version. */
static void move_field(struct mink_stream *s, const struct mink_saved_field *field, u8 *member)
{
	u32 count = field->elements ? mink_stream_int(s, field->elements, field->elements) : 1;

	for (u32 i = 0; i < count; i++)
		field->move(s, field, member + i * field->size);
}

void mink_stream_struct(struct mink_stream *s, const struct mink_saved_field *fields,
			void *structure)
{
	const struct mink_saved_field *field;
	const char *outer = s->where;

	for (field = fields; field->name && !mink_stream_failed(s); field++) {
		s->where = field->name;
		if (field->since > s->version)
			continue;
		if (field->custom)
			field->custom(s, structure);
		else if (field->move)
			move_field(s, field, (u8 *)structure + field->offset);
	}
	s->where = outer;
	if (s->loading && !mink_stream_failed(s) && field->custom)
		field->custom(s, structure);
}

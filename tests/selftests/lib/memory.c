// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "group.h"
#include "memory.h"
#include "random.h"

void *mink_map(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		mink_fail("mapping %zu bytes: %m", size);
	return memory;
}

void *mink_map_repeated(size_t size, size_t period, unsigned int memfd_flags)
{
	const size_t huge_page = 2 << 20;
	uint8_t *memory = mmap(NULL, size + period + huge_page, PROT_NONE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	int fd = memfd_create("repeated", memfd_flags);

	if (memory == MAP_FAILED)
		mink_fail("reserving %zu bytes of addresses: %m", size);
	memory += -(uintptr_t)memory % huge_page;
	MUST(ftruncate(fd, period));
	for (size_t offset = 0; offset < size; offset += period)
		if (mmap(memory + offset, period, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) == MAP_FAILED)
			mink_fail("mapping %zu bytes: %m", period);
	close(fd);
	return memory;
}

static void load(const struct mink_end *end, size_t offset, size_t size)
{
	if (end->region && end->region->load)
		end->region->load(end, offset, size);
}

static void store_expected(const struct mink_end *end, size_t offset, size_t size)
{
	if (!end->buffer)
		return;
	memcpy(end->buffer + offset, end->expected + offset, size);
	if (end->region && end->region->store)
		end->region->store(end, offset, size);
}

void mink_scramble(struct mink_end *end, size_t offset, size_t size, uint64_t *random)
{
	mink_random_fill(random, end->expected + offset, size);
	store_expected(end, offset, size);
}

void mink_refresh(struct mink_pair *pair)
{
	static uint64_t calls;
	uint64_t random = mink_seed() + (++calls << 40);

	mink_scramble(&pair->req, 0, pair->req.conf.buffer_size, &random);
	mink_scramble(&pair->resp, 0, pair->resp.conf.buffer_size, &random);
}

void mink_store(struct mink_end *end, size_t offset, uint64_t value)
{
	mink_note_word(end, offset, value);
	store_expected(end, offset, sizeof(value));
}

void mink_note_copy(struct mink_end *end, size_t offset, size_t peer_offset, size_t size)
{
	memcpy(end->expected + offset, end->peer->expected + peer_offset, size);
}

void mink_note_word(struct mink_end *end, size_t offset, uint64_t value)
{
	memcpy(end->expected + offset, &value, sizeof(value));
}

void mink_note_unspecified(struct mink_end *end, size_t offset, size_t size)
{
	if (!end->buffer)
		return;
	load(end, offset, size);
	memcpy(end->expected + offset, end->buffer + offset, size);
}

uint64_t mink_expected_word(const struct mink_end *end, size_t offset)
{
	uint64_t value;

	memcpy(&value, end->expected + offset, sizeof(value));
	return value;
}

void mink_compare(const char *what, const void *seen, const void *expected, size_t size)
{
	const uint8_t *is = seen, *should = expected;
	size_t wrong = 0, first = 0;

	if (!memcmp(seen, expected, size))
		return;
	for (size_t i = 0; i < size; i++)
		if (is[i] != should[i] && !wrong++)
			first = i;
	mink_fail("%s: %zu of %zu bytes wrong; at %zu, %#04x instead of %#04x", what, wrong, size,
		  first, is[first], should[first]);
}

void mink_check_buffer(const struct mink_end *end, size_t size)
{
	if (!end->buffer)
		return;
	load(end, 0, size);
	mink_compare(end->name, end->buffer, end->expected, size);
}

void mink_check_memory(const struct mink_pair *pair)
{
	mink_barrier();
	mink_check_buffer(&pair->req, pair->req.conf.buffer_size);
	mink_check_buffer(&pair->resp, pair->resp.conf.buffer_size);
	mink_barrier();
}

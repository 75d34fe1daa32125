// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "check.h"
#include "paging.h"
#include "random.h"

#define GIB (1UL << 30)
#define PAGES_BELOW_THE_BOUNDARY 4
#define LONGEST_RUN 6

static uint8_t *map(void *at, size_t size, int protection, int flags)
{
	uint8_t *memory = mmap(at, size, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		mink_fail("mapping %zu bytes: %m", size);
	/* This fails if the kernel has no huge pages to avoid. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static void register_paged(struct mink_end *end, void *start, size_t size)
{
	end->mr = MUST_GET(
		ibv_reg_mr(end->conf.pd, start, size, end->conf.mr_access | IBV_ACCESS_ON_DEMAND));
	end->address.buffer = (uintptr_t)end->buffer;
}

static void create_explicit(struct mink_end *end)
{
	end->buffer = map(NULL, end->conf.buffer_size, PROT_READ | PROT_WRITE,
			  end->region == &mink_paged_private ? MAP_PRIVATE : MAP_SHARED);
	register_paged(end, end->buffer, end->conf.buffer_size);
}

static void create_implicit(struct mink_end *end)
{
	uint8_t *room = map(NULL, 3 * GIB, PROT_NONE, MAP_PRIVATE);
	uint8_t *start = room + 2 * GIB - (uintptr_t)room % GIB - PAGES_BELOW_THE_BOUNDARY * PAGE;

	munmap(room, 3 * GIB);
	end->buffer = map(start, end->conf.buffer_size, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_FIXED_NOREPLACE);
	register_paged(end, NULL, SIZE_MAX);
}

void mink_evict(const struct mink_end *end, size_t first_page, size_t pages)
{
	if (end->buffer)
		MUST(madvise(end->buffer + first_page * PAGE, pages * PAGE, MADV_DONTNEED));
}

size_t mink_count_pages(const struct mink_end *end, size_t first, size_t pages, uint64_t state)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	size_t count = 0;
	uint64_t entry;

	first += (uintptr_t)end->buffer / PAGE;
	for (size_t page = first; page < first + pages; page++) {
		MUST(pread(fd, &entry, sizeof(entry), page * sizeof(entry)) == sizeof(entry) ? 0 :
											       -1);
		count += !!(entry & state);
	}
	close(fd);
	return count;
}

static void evict_at_random(const struct mink_end *end, size_t size)
{
	static uint64_t calls;
	uint64_t random = mink_seed() + (++calls << 24);
	size_t pages = howmany(size, PAGE);

	for (size_t page = 0, run; page < pages; page += run) {
		run = mink_random_between(&random, 1, MIN(LONGEST_RUN, pages - page));
		if (mink_random_between(&random, 0, 1))
			mink_evict(end, page, run);
	}
}

const struct mink_region mink_paged = { .create = create_explicit, .disturb = evict_at_random };
const struct mink_region mink_implicit = { .create = create_implicit, .disturb = evict_at_random };
const struct mink_region mink_paged_private = { .create = create_explicit };

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * DMA, through the files that the client shares. Behind an IOMMU each page is a range of its own,
 * so a file is mapped once, as a whole.
 *
 * The protocol also has messages for DMA, which we never send. QEMU answers them under the lock
 * that a guest's CPU holds while it waits for us, so both sides would stand still.
 */
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/store.h"
#include "dma.h"

#define MAX_FILES 1024
#define ALL_FLAGS (VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE)

struct dma_file {
	dev_t device;
	ino_t inode;
	size_t size;
	int protection;
	uint8_t *start;
	unsigned int users;
};

static struct dma *guarded;

/* A client can shrink a file at any time. The access goes on in private memory. */
static void mink_on_bus_error(int number, siginfo_t *info, void *context)
{
	for (GList *each = guarded->files.head; each; each = each->next) {
		const struct dma_file *file = each->data;

		if ((uintptr_t)info->si_addr - (uintptr_t)file->start < file->size &&
		    mmap(file->start, file->size, file->protection,
			 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
			 0) != MAP_FAILED) {
			guarded->truncated = true;
			return;
		}
	}
	signal(number, SIG_DFL);
	raise(number);
}

/* Ranges that overlap compare as equal. */
static int mink_compare_ranges(const void *one, const void *other, void *unused)
{
	const struct dma_range *a = one, *b = other;

	if (a->iova < b->iova)
		return b->iova - a->iova < a->size ? 0 : -1;
	return a->iova - b->iova < b->size ? 0 : 1;
}

void mink_dma_init(struct dma *dma)
{
	struct sigaction action = { .sa_sigaction = mink_on_bus_error, .sa_flags = SA_SIGINFO };

	dma->ranges = g_tree_new_full(mink_compare_ranges, NULL, g_free, NULL);
	guarded = dma;
	sigaction(SIGBUS, &action, NULL);
}

static int get_file(struct dma *dma, const struct user_dma_map *map, int fd,
		    struct dma_file **found)
{
	struct dma_file file = { .protection = PROT_READ };
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return -EINVAL;
	file.device = status.st_dev;
	file.inode = status.st_ino;
	file.size = status.st_size;
	if (map->flags & VFIO_DMA_MAP_FLAG_WRITE)
		file.protection |= PROT_WRITE;
	if (map->offset > file.size || map->size > file.size - map->offset)
		return -EINVAL;

	for (GList *each = dma->files.head; each; each = each->next) {
		*found = each->data;
		if ((*found)->device == file.device && (*found)->inode == file.inode &&
		    (*found)->size == file.size && (*found)->protection == file.protection)
			return 0;
	}
	if (dma->files.length == MAX_FILES)
		return -ENOSPC;
	file.start = mmap(NULL, file.size, file.protection, MAP_SHARED, fd, 0);
	if (file.start == MAP_FAILED)
		return -errno;
	madvise(file.start, file.size, MADV_DONTDUMP);
	*found = g_memdup2(&file, sizeof(file));
	g_queue_push_tail(&dma->files, *found);
	return 0;
}

int mink_dma_map(struct dma *dma, const struct user_dma_map *map, int fd)
{
	struct dma_range range = { map->iova, map->size, map->flags }, *kept;

	if (!map->size || map->size - 1 > UINT64_MAX - map->iova || map->flags & ~ALL_FLAGS)
		return -EINVAL;
	if (g_tree_lookup(dma->ranges, &range))
		return -EEXIST;
	if (g_tree_nnodes(dma->ranges) == USER_MAX_MAPS)
		return -ENOSPC;
	if (fd >= 0) {
		int error = get_file(dma, map, fd, &range.file);

		if (error)
			return error;
		range.file->users++;
		range.host = range.file->start + map->offset;
	}
	kept = g_memdup2(&range, sizeof(range));
	g_tree_insert(dma->ranges, kept, kept);
	return 0;
}

static int mink_locate_range(const void *key, const void *bounds)
{
	const struct dma_range *range = key;
	uint64_t first = ((const uint64_t *)bounds)[0], last = ((const uint64_t *)bounds)[1];

	return last < range->iova ? -1 : first > range->iova + (range->size - 1);
}

static struct dma_range *find_any(struct dma *dma, uint64_t first, uint64_t last)
{
	return g_tree_search(dma->ranges, mink_locate_range, (uint64_t[]){ first, last });
}

void mink_dma_unmap(struct dma *dma, uint64_t first, uint64_t last)
{
	struct dma_range *range;

	dma->recent[0] = dma->recent[1] = NULL;
	while ((range = find_any(dma, first, last))) {
		struct dma_file *file = range->file;

		g_tree_remove(dma->ranges, range);
		if (!file || --file->users)
			continue;
		g_queue_remove(&dma->files, file);
		munmap(file->start, file->size);
		g_free(file);
	}
}

static const struct dma_range *find(struct dma *dma, uint64_t addr)
{
	for (size_t i = 0; i < G_N_ELEMENTS(dma->recent); i++)
		if (dma->recent[i] && addr - dma->recent[i]->iova < dma->recent[i]->size)
			return dma->recent[i];
	dma->recent[1] = dma->recent[0];
	return dma->recent[0] = find_any(dma, addr, addr);
}

/* Returns where `addr` is, and in `part` how many of the `len` bytes follow it there. */
static uint8_t *translate(struct dma *dma, uint64_t addr, size_t len, uint32_t flag, size_t *part)
{
	const struct dma_range *range = find(dma, addr);

	if (!range || !(range->flags & flag))
		return NULL;
	if (!range->host) {
		dma->met_unshared = true;
		return NULL;
	}
	*part = MIN(len, range->size - (addr - range->iova));
	return range->host + (addr - range->iova);
}

bool mink_dma_load(struct dma *dma, uint64_t addr, void *buf, size_t len)
{
	/* Read a doorbell record before the WQEs that it announces. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	for (size_t done = 0, part; done < len; done += part) {
		const uint8_t *from =
			translate(dma, addr + done, len - done, VFIO_DMA_MAP_FLAG_READ, &part);

		if (!from)
			return false;
		memcpy((uint8_t *)buf + done, from, part);
	}
	return true;
}

bool mink_dma_store(struct dma *dma, uint64_t addr, const void *buf, size_t len, bool once)
{
	/* Make every earlier access of the device's visible before this write. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	for (size_t done = 0, part; done < len; done += part) {
		uint8_t *to =
			translate(dma, addr + done, len - done, VFIO_DMA_MAP_FLAG_WRITE, &part);

		if (!to)
			return false;
		if (once)
			mink_store_once(to, (const uint8_t *)buf + done, part);
		else
			memcpy(to, (const uint8_t *)buf + done, part);
	}
	return true;
}

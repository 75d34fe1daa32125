// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * -device x-ram-template: guest RAM that starts as a copy-on-write mapping of saved files.
 *
 * QEMU's own way is to back all of RAM with one file. That file is as large as RAM in an archive
 * that keeps no holes, and it costs the guest its transparent huge pages. Here a file holds only
 * the pages that differ from those of the files below it, and the rest of RAM stays anonymous.
 *
 * A file has the pages of its extents, then a table of the extents, then their number. It is read
 * only on the host that wrote it, so it has the host's byte order.
 */
#include "qemu/osdep.h"
#include "exec/cpu-common.h"
#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
#include "qemu/units.h"

#define PAGE (4 * KiB)
/* Each extent takes a mapping, so one runs on across this much memory that has not changed. */
#define MAX_GAP (32 * KiB)

#define PAGEMAP_BATCH 2048
#define PAGEMAP_PRESENT_OR_SWAPPED (3ULL << 62)

#define TYPE_RAM_TEMPLATE "x-ram-template"
OBJECT_DECLARE_SIMPLE_TYPE(RamTemplate, RAM_TEMPLATE)

struct RamTemplate {
	DeviceState device;
	/* The paths of the files that RAM started from or was saved to, lowest first. */
	char *files;
};

struct extent {
	uint64_t start;
	uint64_t bytes;
};

static uint8_t *guest_ram(void)
{
	return memory_region_get_ram_ptr(current_machine->ram);
}

static bool map_extents(int fd, uint8_t *ram, int protection)
{
	g_autofree struct extent *extents = NULL;
	uint64_t count, at = 0, size = current_machine->ram_size;
	off_t end = lseek(fd, -(off_t)sizeof(count), SEEK_END);
	ssize_t table_bytes;

	if (end < 0 || read(fd, &count, sizeof(count)) != sizeof(count) || count > end / PAGE)
		return false;
	extents = g_new(struct extent, count);
	table_bytes = count * sizeof(*extents);
	end -= table_bytes;
	if (pread(fd, extents, table_bytes, end) != table_bytes)
		return false;

	for (const struct extent *e = extents; e < extents + count; at += e->bytes, e++)
		if (e->start > size || e->bytes > size - e->start || e->bytes > end - at ||
		    mmap(ram + e->start, e->bytes, protection, MAP_PRIVATE | MAP_FIXED, fd, at) ==
			    MAP_FAILED)
			return false;
	return at == end;
}

static bool map_files(const RamTemplate *t, uint8_t *ram, int protection, Error **errp)
{
	g_auto(GStrv) paths = g_strsplit(t->files ? t->files : "", ":", -1);

	for (char **path = paths; *path; path++) {
		int fd = qemu_open(*path, O_RDONLY, errp);
		bool mapped;

		if (fd < 0)
			return false;
		mapped = map_extents(fd, ram, protection);
		close(fd);
		if (!mapped) {
			error_setg(errp, "cannot map the RAM template %s", *path);
			return false;
		}
	}
	return true;
}

static void add_page(GArray *extents, uint64_t at)
{
	struct extent *last =
		extents->len ? &g_array_index(extents, struct extent, extents->len - 1) : NULL;

	if (last && at - (last->start + last->bytes) <= MAX_GAP)
		last->bytes = at + PAGE - last->start;
	else
		g_array_append_vals(extents, &(struct extent){ at, PAGE }, 1);
}

/* Most of a large guest's RAM has never been touched. Linux knows which, so that is not read. */
static bool find_changes(GArray *extents, const uint8_t *ram, const uint8_t *below)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entries[PAGEMAP_BATCH];
	bool ok = pagemap >= 0;

	for (uint64_t at = 0; ok && at < current_machine->ram_size; at += PAGE) {
		size_t i = at / PAGE % PAGEMAP_BATCH;

		if (!i)
			ok = pread(pagemap, entries, sizeof(entries),
				   (uintptr_t)(ram + at) / PAGE * sizeof(entries[0])) ==
			     sizeof(entries);
		if (ok && entries[i] & PAGEMAP_PRESENT_OR_SWAPPED &&
		    memcmp(ram + at, below + at, PAGE))
			add_page(extents, at);
	}
	if (pagemap >= 0)
		close(pagemap);
	return ok;
}

static bool put(int fd, const void *data, size_t len)
{
	return qemu_write_full(fd, data, len) == len;
}

static bool write_changes(const char *path, const uint8_t *below, Error **errp)
{
	g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct extent));
	int fd = qemu_create(path, O_WRONLY | O_TRUNC, 0666, errp);
	const struct extent *extents;
	uint64_t count;
	bool ok;

	if (fd < 0)
		return false;
	ok = find_changes(changes, guest_ram(), below);
	extents = (const struct extent *)changes->data;
	count = changes->len;
	for (uint64_t i = 0; ok && i < count; i++)
		ok = put(fd, guest_ram() + extents[i].start, extents[i].bytes);
	ok = ok && put(fd, extents, count * sizeof(*extents)) && put(fd, &count, sizeof(count));
	if (!ok)
		error_setg_errno(errp, errno, "cannot write the RAM template");
	close(fd);
	return ok;
}

/* The guest must be stopped. The new file goes on top of those that the device has. */
static void mink_save_ram(Object *obj, const char *path, Error **errp)
{
	RamTemplate *t = RAM_TEMPLATE(obj);
	size_t size = current_machine->ram_size;
	uint8_t *below = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (below == MAP_FAILED) {
		error_setg_errno(errp, errno, "cannot map the files below the RAM template");
		return;
	}
	if (map_files(t, below, PROT_READ, errp) && write_changes(path, below, errp)) {
		g_autofree char *lower = t->files;

		t->files = lower ? g_strconcat(lower, ":", path, NULL) : g_strdup(path);
	}
	munmap(below, size);
}

/* A stream that lacks RAM leaves the RAM of the QEMU that loads it as it is. */
static void mink_set_omit_ram(Object *obj, bool omit, Error **errp)
{
	if (omit)
		qemu_ram_unset_migratable(current_machine->ram->ram_block);
	else
		qemu_ram_set_migratable(current_machine->ram->ram_block);
}

static void mink_ram_template_realize(DeviceState *device, Error **errp)
{
	map_files(RAM_TEMPLATE(device), guest_ram(), PROT_READ | PROT_WRITE, errp);
}

static const Property properties[] = {
	DEFINE_PROP_STRING("files", RamTemplate, files),
};

static void mink_ram_template_class_init(ObjectClass *class, void *data)
{
	DeviceClass *device = DEVICE_CLASS(class);

	device->desc = "Guest RAM that starts from saved files";
	device->realize = mink_ram_template_realize;
	device->hotpluggable = false;
	device_class_set_props(device, properties);
	object_class_property_add_bool(class, "omit-ram", NULL, mink_set_omit_ram);
	object_class_property_add_str(class, "save", NULL, mink_save_ram);
}

static const TypeInfo types[] = {
	{
		.name = TYPE_RAM_TEMPLATE,
		.parent = TYPE_DEVICE,
		.instance_size = sizeof(RamTemplate),
		.class_init = mink_ram_template_class_init,
	},
};

DEFINE_TYPES(types)

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The saved state of a 9p server, so that a guest can migrate while it has the share mounted.
 * QEMU's hw/9pfs/9p.c includes this file, which uses its private functions.
 *
 * Both QEMUs must export the same folder of the same host. A file is opened again, by its path,
 * when the guest next uses it. The server does the same for files that it has closed for lack of
 * descriptors.
 */
#include "migration/qemu-file.h"
#include "migration/vmstate.h"

#define MAX_XATTR_BYTES 65536

static void put_blob(QEMUFile *f, const void *data, uint32_t len)
{
	qemu_put_be32(f, len);
	qemu_put_buffer(f, data, len);
}

/* Returns the bytes with a NUL after them. Too many make the stream fail. */
static char *get_blob(QEMUFile *f, uint32_t most, uint32_t *len)
{
	char *data;

	*len = qemu_get_be32(f);
	if (*len > most) {
		qemu_file_set_error(f, -EINVAL);
		*len = 0;
	}
	data = g_malloc0(*len + 1);
	qemu_get_buffer(f, (uint8_t *)data, *len);
	return data;
}

/* The entries of the tables that give files their inode numbers hold no pointers. */
struct table_writer {
	QEMUFile *f;
	size_t entry_size;
};

static void mink_put_entry(void *entry, uint32_t hash, void *opaque)
{
	const struct table_writer *writer = opaque;

	qemu_put_byte(writer->f, true);
	qemu_put_be32(writer->f, hash);
	qemu_put_buffer(writer->f, entry, writer->entry_size);
}

static void put_table(QEMUFile *f, struct qht *table, size_t entry_size)
{
	qht_iter(table, mink_put_entry, &(struct table_writer){ f, entry_size });
	qemu_put_byte(f, false);
}

/* A table only ever grows, so after loadvm it may keep what it has gained since savevm. */
static void get_table(QEMUFile *f, struct qht *table, size_t entry_size)
{
	while (qemu_get_byte(f)) {
		uint32_t hash = qemu_get_be32(f);
		void *entry = g_malloc0(entry_size);

		qemu_get_buffer(f, entry, entry_size);
		if (!qht_insert(table, entry, hash, NULL))
			g_free(entry);
	}
}

static void put_xattr(QEMUFile *f, const V9fsXattr *xattr)
{
	put_blob(f, xattr->value, xattr->len);
	qemu_put_be32(f, xattr->copied_len);
	qemu_put_byte(f, xattr->xattrwalk_fid);
	if (xattr->xattrwalk_fid)
		return;
	qemu_put_be32(f, xattr->flags);
	put_blob(f, xattr->name.data, xattr->name.size);
}

static void get_xattr(QEMUFile *f, V9fsXattr *xattr)
{
	uint32_t len;

	xattr->value = get_blob(f, MAX_XATTR_BYTES, &len);
	xattr->len = len;
	xattr->copied_len = qemu_get_be32(f);
	xattr->xattrwalk_fid = qemu_get_byte(f);
	if (xattr->xattrwalk_fid)
		return;
	xattr->flags = qemu_get_be32(f);
	xattr->name.data = get_blob(f, UINT16_MAX, &len);
	xattr->name.size = len;
}

static bool put_fid_state(QEMUFile *f, V9fsState *s, V9fsFidState *fid)
{
	struct stat st;

	if (fid->fid_type == P9_FID_FILE && fid->fs.fd != -1 &&
	    !s->ops->fstat(&s->ctx, fid->fid_type, &fid->fs, &st) && !st.st_nlink) {
		error_report("the guest has the deleted file %s open in the share '%s', and it "
			     "could not be opened again",
			     fid->path.data, s->tag);
		return false;
	}
	qemu_put_be32(f, fid->fid);
	qemu_put_byte(f, fid->fid_type);
	put_blob(f, fid->path.data, fid->path.size);
	qemu_put_be32(f, fid->flags);
	qemu_put_be32(f, fid->open_flags & ~(O_CREAT | O_EXCL | O_TRUNC));
	qemu_put_be32(f, fid->uid);
	if (fid->fid_type == P9_FID_XATTR)
		put_xattr(f, &fid->fs.xattr);
	return true;
}

static bool get_fid_state(QEMUFile *f, V9fsState *s)
{
	V9fsFidState *fid = alloc_fid(s, qemu_get_be32(f));
	uint32_t len;

	if (!fid)
		return false;
	fid->ref = 0;
	fid->fid_type = qemu_get_byte(f);
	fid->path.data = get_blob(f, UINT16_MAX, &len);
	fid->path.size = len;
	fid->flags = qemu_get_be32(f);
	fid->open_flags = qemu_get_be32(f);
	fid->uid = qemu_get_be32(f);
	if (fid->fid_type == P9_FID_FILE) {
		fid->fs.fd = -1;
	} else if (fid->fid_type == P9_FID_XATTR) {
		get_xattr(f, &fid->fs.xattr);
		s->ctx.xattr_fid_count++;
	}
	return len && !qemu_file_get_error(f);
}

static int mink_put_server(QEMUFile *f, void *opaque, size_t size, const VMStateField *field,
			   JSONWriter *description)
{
	V9fsState *s = opaque;
	GHashTableIter iter;
	gpointer fid;

	qemu_put_be32(f, s->proto_version);
	qemu_put_be32(f, s->msize);
	qemu_put_be64(f, s->root_st.st_dev);
	qemu_put_be64(f, s->root_st.st_ino);
	qemu_put_be64(f, s->qp_ndevices);
	qemu_put_be16(f, s->qp_affix_next);
	qemu_put_be64(f, s->qp_fullpath_next);
	put_table(f, &s->qpd_table, sizeof(QpdEntry));
	put_table(f, &s->qpp_table, sizeof(QppEntry));
	put_table(f, &s->qpf_table, sizeof(QpfEntry));

	qemu_put_be32(f, g_hash_table_size(s->fids));
	g_hash_table_iter_init(&iter, s->fids);
	while (g_hash_table_iter_next(&iter, NULL, &fid))
		if (!put_fid_state(f, s, fid))
			return -EBUSY;
	return 0;
}

/* The server has no fids, because it is new or loadvm has reset it. */
static int mink_get_server(QEMUFile *f, void *opaque, size_t size, const VMStateField *field)
{
	V9fsState *s = opaque;

	s->proto_version = qemu_get_be32(f);
	s->msize = qemu_get_be32(f);
	s->root_st.st_dev = qemu_get_be64(f);
	s->root_st.st_ino = qemu_get_be64(f);
	s->qp_ndevices = MAX(s->qp_ndevices, qemu_get_be64(f));
	s->qp_affix_next = MAX(s->qp_affix_next, qemu_get_be16(f));
	s->qp_fullpath_next = MAX(s->qp_fullpath_next, qemu_get_be64(f));
	get_table(f, &s->qpd_table, sizeof(QpdEntry));
	get_table(f, &s->qpp_table, sizeof(QppEntry));
	get_table(f, &s->qpf_table, sizeof(QpfEntry));

	for (uint32_t count = qemu_get_be32(f); count; count--)
		if (!get_fid_state(f, s))
			return -EINVAL;
	return 0;
}

const VMStateInfo mink_9p_server_info = {
	.name = "9p server",
	.get = mink_get_server,
	.put = mink_put_server,
};

void mink_9p_drain(V9fsState *s)
{
	while (!QLIST_EMPTY(&s->active_list))
		aio_poll(qemu_get_aio_context(), true);
}

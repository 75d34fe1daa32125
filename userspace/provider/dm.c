// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Device memory, which the process maps from the device's BAR. */
#include <string.h>
#include <sys/mman.h>

#include "mink.h"

struct mink_dm {
	struct verbs_dm verbs;
	uint8_t *pages;
	uint32_t start; /* of the memory in `pages` */
	uint64_t length;
};

#define to_mink_dm(p) container_of(p, struct mink_dm, verbs.dm)

/* A card takes only whole, aligned words. The errors are libmlx5's. */
static int check_copy(const struct mink_dm *dm, uint64_t offset, size_t length)
{
	if (offset > dm->length || length > dm->length - offset)
		return EFAULT;
	return (offset | length) % sizeof(uint32_t) ? EINVAL : 0;
}

static volatile uint32_t *word_at(const struct mink_dm *dm, uint64_t offset)
{
	return (volatile uint32_t *)(dm->pages + dm->start + offset);
}

/* The mapping is uncached, so these stores reach the device before any later doorbell. */
static int mink_memcpy_to_dm(struct ibv_dm *ibdm, uint64_t offset, const void *from, size_t length)
{
	const struct mink_dm *dm = to_mink_dm(ibdm);
	int err = check_copy(dm, offset, length);
	uint32_t word;

	for (size_t done = 0; !err && done < length; done += sizeof(word)) {
		memcpy(&word, (const uint8_t *)from + done, sizeof(word));
		*word_at(dm, offset + done) = word;
	}
	return err;
}

static int mink_memcpy_from_dm(void *to, struct ibv_dm *ibdm, uint64_t offset, size_t length)
{
	const struct mink_dm *dm = to_mink_dm(ibdm);
	int err = check_copy(dm, offset, length);
	uint32_t word;

	for (size_t done = 0; !err && done < length; done += sizeof(word)) {
		word = *word_at(dm, offset + done);
		memcpy((uint8_t *)to + done, &word, sizeof(word));
	}
	return err;
}

/* Maps the memory that dm->verbs names, whether this process allocated it or imports it. */
static int map_dm(struct mink_dm *dm)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DM, MINK_METHOD_QUERY_DM, 2);
	struct ibv_dm *ibdm = &dm->verbs.dm;
	struct mink_uapi_dm resp = {};
	int err;

	fill_attr_in_obj(cmd, MINK_ATTR_QUERY_DM_HANDLE, dm->verbs.handle);
	fill_attr_out_ptr(cmd, MINK_ATTR_QUERY_DM_RESP, &resp);
	err = execute_ioctl(ibdm->context, cmd);
	if (err)
		return err;

	dm->start = resp.start;
	dm->length = resp.length;
	dm->pages = mmap(NULL, dm->start + dm->length, PROT_READ | PROT_WRITE, MAP_SHARED,
			 ibdm->context->cmd_fd, resp.mmap_offset);
	ibdm->memcpy_to_dm = mink_memcpy_to_dm;
	ibdm->memcpy_from_dm = mink_memcpy_from_dm;
	return dm->pages == MAP_FAILED ? errno : 0;
}

static struct ibv_dm *mink_alloc_dm(struct ibv_context *context, struct ibv_alloc_dm_attr *attr)
{
	struct mink_dm *dm = calloc(1, sizeof(*dm));
	int err;

	if (!dm)
		return NULL;
	err = attr->comp_mask ? EINVAL : ibv_cmd_alloc_dm(context, attr, &dm->verbs, NULL);
	if (err)
		return mink_refuse(dm, err);
	err = map_dm(dm);
	if (err) {
		ibv_cmd_free_dm(&dm->verbs);
		return mink_refuse(dm, err);
	}
	return &dm->verbs.dm;
}

static struct ibv_dm *mink_import_dm(struct ibv_context *context, uint32_t handle)
{
	struct mink_dm *dm = calloc(1, sizeof(*dm));
	int err;

	if (!dm)
		return NULL;
	dm->verbs = (struct verbs_dm){
		.dm = { .context = context, .comp_mask = IBV_DM_MASK_HANDLE, .handle = handle },
		.handle = handle,
	};
	err = map_dm(dm);
	return err ? mink_refuse(dm, err) : &dm->verbs.dm;
}

static void mink_unimport_dm(struct ibv_dm *ibdm)
{
	struct mink_dm *dm = to_mink_dm(ibdm);

	munmap(dm->pages, dm->start + dm->length);
	free(dm);
}

static int mink_free_dm(struct ibv_dm *ibdm)
{
	int err = ibv_cmd_free_dm(&to_mink_dm(ibdm)->verbs);

	if (!err)
		mink_unimport_dm(ibdm);
	return err;
}

static struct ibv_mr *mink_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *ibdm, uint64_t offset,
				     size_t length, unsigned int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_reg_dm_mr(pd, &to_mink_dm(ibdm)->verbs, offset, length, access, mr, NULL);
	mr->access = access;
	return err ? mink_refuse(mr, err) : &mr->ibv_mr;
}

const struct verbs_context_ops mink_dm_ops = {
	.alloc_dm = mink_alloc_dm,
	.free_dm = mink_free_dm,
	.import_dm = mink_import_dm,
	.unimport_dm = mink_unimport_dm,
	.reg_dm_mr = mink_reg_dm_mr,
};

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Firmware objects: creating and destroying them, and routing events to their owners. */
#include "core.h"

#define UNDO_ATTEMPTS 3

int mink_fw_create(struct mink_dev *dev, enum mink_opcode op, void *in, size_t len, u32 *id)
{
	u8 out[MINK_OUT_BYTES];
	int err;

	err = mink_cmd_exec(dev, op, in, len, out, sizeof(out));
	if (!err)
		*id = mink_get(out, MINK_OUT_OBJECT);
	return err;
}

/* Allocates an object that has no context, such as a PD or a UAR. */
int mink_fw_alloc(struct mink_dev *dev, enum mink_opcode op, u32 *id)
{
	u8 in[MINK_IN_BYTES] = {};

	return mink_fw_create(dev, op, in, sizeof(in), id);
}

/* Runs a command whose input is at most an object's number, and whose output is only a status. */
int mink_fw_run(struct mink_dev *dev, enum mink_opcode op, u32 id)
{
	return mink_fw_query(dev, op, id, NULL, 0);
}

int mink_fw_query(struct mink_dev *dev, enum mink_opcode op, u32 id, void *out, size_t len)
{
	u8 in[MINK_IN_BYTES] = {};

	mink_set(in, MINK_IN_OBJECT, id);
	return mink_cmd_exec(dev, op, in, sizeof(in), out, len);
}

/*
 * Runs a command that destroys or detaches something. Callers free the memory afterwards, and so
 * cannot handle an error. If firmware keeps refusing, the device is failed, which stops its DMA.
 */
void mink_fw_teardown(struct mink_dev *dev, enum mink_opcode op, void *in, size_t len)
{
	int err;

	for (int attempt = 0; attempt < UNDO_ATTEMPTS; attempt++) {
		err = mink_cmd_exec(dev, op, in, len, NULL, 0);
		if (!err)
			return;
	}
	mink_fail(dev, "%s failed: %pe", mink_opcode_name(op), ERR_PTR(err));
}

void mink_fw_destroy(struct mink_dev *dev, enum mink_opcode op, u32 id)
{
	u8 in[MINK_IN_BYTES] = {};

	mink_set(in, MINK_IN_OBJECT, id);
	mink_fw_teardown(dev, op, in, sizeof(in));
}

/* Each UAR is as large as a host page, so that it can be mapped into one process alone. */
int mink_uar_alloc(struct mink_dev *dev, u32 *uarn, phys_addr_t *addr)
{
	u64 pages = pci_resource_len(dev->pdev, 0) >> PAGE_SHIFT;
	int err = mink_fw_alloc(dev, MINK_OP_ALLOC_UAR, uarn);

	if (err)
		return err;
	if (!*uarn || *uarn >= pages) {
		pci_err(dev->pdev, "firmware gave UAR %u, but BAR 0 has UARs 1 to %llu\n", *uarn,
			pages - 1);
		mink_fw_destroy(dev, MINK_OP_DEALLOC_UAR, *uarn);
		return -EIO;
	}
	*addr = pci_resource_start(dev->pdev, 0) + ((phys_addr_t)*uarn << PAGE_SHIFT);
	return 0;
}

void mink_object_init(struct mink_object *object)
{
	refcount_set(&object->users, 1);
	init_completion(&object->unused);
}

int mink_object_add(struct xarray *table, struct mink_object *object)
{
	mink_object_init(object);
	return xa_insert(table, object->id, object, GFP_KERNEL);
}

void mink_object_put(struct mink_object *object)
{
	if (refcount_dec_and_test(&object->users))
		complete(&object->unused);
}

/*
 * Stops events for the object, and waits for a handler that is running. Call this before the
 * command that destroys the object, after which firmware may reuse its number.
 */
void mink_object_remove(struct xarray *table, struct mink_object *object)
{
	xa_erase(table, object->id);
	mink_object_put(object);
	wait_for_completion(&object->unused);
}

/* An object may be in its table under further numbers, which can outlast its last user. */
struct mink_object *mink_object_get(struct xarray *table, u32 id)
{
	struct mink_object *object;

	xa_lock(table);
	object = xa_load(table, id);
	if (object && !refcount_inc_not_zero(&object->users))
		object = NULL;
	xa_unlock(table);
	return object;
}

void mink_object_event(struct xarray *table, u32 id, enum mink_event type)
{
	struct mink_object *object = mink_object_get(table, id);

	if (!object)
		return;
	if (object->event)
		object->event(object, type);
	mink_object_put(object);
}

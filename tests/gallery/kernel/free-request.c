// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The sender unmaps and frees each message as soon as it has posted it, so the allocator hands the
 * same memory to the next. The device owns a buffer until its SEND completes.
 */
#include <linux/slab.h>

#include "gallery.h"

int mink_free_request(struct mink_loop *loop, bool fixed)
{
	int err = 0;

	for (int i = 0; !err && i < ROUNDS; i++)
		err = mink_receive(loop, &loop->server, i);
	for (int i = 0; !err && i < ROUNDS; i++) {
		struct ib_send_wr wr = { .opcode = IB_WR_SEND };
		u8 *message = kmalloc(SLOT, GFP_KERNEL);
		u64 dma;

		if (!message)
			return -ENOMEM;
		mink_fill(message, i);
		dma = ib_dma_map_single(loop->device, message, SLOT, DMA_TO_DEVICE);
		if (ib_dma_mapping_error(loop->device, dma)) {
			kfree(message);
			return -ENOMEM;
		}
		err = mink_post(&loop->client, &wr, dma, loop->pd->local_dma_lkey);
		if (fixed)
			err = err ?: mink_complete(loop, &loop->client);
		ib_dma_unmap_single(loop->device, dma, SLOT, DMA_TO_DEVICE);
		kfree(message);
	}
	for (int i = 0; !err && i < ROUNDS; i++)
		err = mink_complete(loop, &loop->server) ?: mink_check(loop->slot[i], i);
	return err;
}

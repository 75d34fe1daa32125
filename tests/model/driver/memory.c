// SPDX-License-Identifier: GPL-2.0-or-later
/* Buffers, rings and keys. */
#include "driver.h"

uint64_t mink_drv_alloc(struct mink_drv *drv, uint64_t bytes, uint64_t align)
{
	uint64_t addr = (drv->used + align - 1) / align * align;

	expect(addr + bytes <= drv->size);
	drv->used = addr + bytes;
	return addr;
}

/* Zeros follow it, so that a test can see a write past its end. */
struct mink_drv_span mink_drv_buffer(struct mink_drv *drv, uint32_t len)
{
	return (struct mink_drv_span){ mink_drv_alloc(drv, len + 8, 8), len, drv->key };
}

struct mink_drv_ring *mink_drv_ring(struct mink_drv *drv, uint8_t log_size, uint8_t log_stride)
{
	uint32_t pages = (mink_ring_size(log_size + log_stride) + MINK_PAGE - 1) / MINK_PAGE;

	expect(drv->ring_count < sizeof(drv->rings) / sizeof(drv->rings[0]));
	drv->rings[drv->ring_count] = (struct mink_drv_ring){
		.drv = drv,
		.dbr = mink_drv_alloc(drv, 64, 64),
		.pages = pages,
		.log_size = log_size,
		.log_stride = log_stride,
		.uar = drv->uar,
	};
	drv->rings[drv->ring_count].addr = mink_drv_alloc(drv, pages * MINK_PAGE, MINK_PAGE);
	return &drv->rings[drv->ring_count++];
}

static uint64_t page_addr(const struct mink_drv_ring *ring, uint32_t page)
{
	return ring->addr + (ring->pages - 1 - page) * MINK_PAGE;
}

void *mink_drv_entry(const struct mink_drv_ring *ring, uint32_t counter)
{
	uint32_t at = ring->offset + (mink_ring_slot(counter, ring->log_size) << ring->log_stride);

	return ring->drv->memory + page_addr(ring, at / MINK_PAGE) + at % MINK_PAGE;
}

void mink_drv_list_pages(const struct mink_drv_ring *ring, unsigned int field)
{
	struct mink_drv *drv = ring->drv;

	drv->in_len = MINK_OFFSET(field) + ring->pages * 8;
	expect(drv->in_len <= sizeof(drv->in));
	for (uint32_t i = 0; i < ring->pages; i++)
		mink_store64(mink_at(drv->in, field) + i * 8, page_addr(ring, i));
}

void mink_drv_prepare_key(struct mink_drv *drv, struct mink_drv_span range)
{
	uint8_t *in =
		mink_drv_prepare(drv, MINK_OP_CREATE_MKEY, MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS));

	mink_set(in, MKC(LOCAL_READ), 1);
	mink_set(in, MKC(LOCAL_WRITE), 1);
	mink_set(in, MKC(REMOTE_READ), 1);
	mink_set(in, MKC(REMOTE_WRITE), 1);
	mink_set(in, MKC(ATOMIC), 1);
	mink_set(in, MINK_MKEY_CMD_CONTEXT + MINK_EXT_MKC_FLUSH_GLOBAL, 1);
	mink_set(in, MKC(QPN), MINK_MKEY_ANY_QP);
	mink_set(in, MKC(VARIANT), 0x5a);
	mink_set(in, MKC(PD), drv->pd);
	mink_set(in, MKC(START_ADDR), range.addr);
	mink_set(in, MKC(LEN), range.len);
}

uint32_t mink_drv_create_key(struct mink_drv *drv)
{
	return mink_drv_run(drv) << 8 | mink_get(drv->in, MKC(VARIANT));
}

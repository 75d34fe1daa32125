// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's access to guest memory, by bus address. */
#include "core/base/dma.h"
#include "core/base/trace.h"

bool mink_dma_read(struct mink_function *fn, u64 addr, void *buf, size_t len)
{
	if (fn->runtime->ops->dma_read(fn->host, addr, buf, len))
		return true;
	memset(buf, 0, len);
	if (fn->runtime->peeking)
		return false;
	mink_guest_error(fn, "DMA read outside memory", addr);
	mink_trace(fn, bad_dma, "read", addr, len);
	return false;
}

bool mink_dma_write_ordered(struct mink_function *fn, u64 addr, const void *buf, size_t len,
			    size_t tail)
{
	const struct mink_host_ops *ops = fn->runtime->ops;
	size_t body = len - tail;

	if ((!body || ops->dma_write(fn->host, addr, buf, body)) &&
	    (!tail || ops->dma_write_once(fn->host, addr + body, (const u8 *)buf + body, tail)))
		return true;
	mink_guest_error(fn, "DMA write outside memory", addr);
	mink_trace(fn, bad_dma, "write", addr, len);
	return false;
}

bool mink_dma_write(struct mink_function *fn, u64 addr, const void *buf, size_t len)
{
	return mink_dma_write_ordered(fn, addr, buf, len, 0);
}

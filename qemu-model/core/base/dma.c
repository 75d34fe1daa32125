// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's access to guest memory, by bus address. */
#include "core/base/dma.h"
#include "core/base/trace.h"

bool mink_dma_read(struct mink_function *fn, u64 addr, void *buf, size_t len)
{
	if (fn->runtime->ops->dma_read(fn->runtime->host, addr, buf, len))
		return true;
	memset(buf, 0, len);
	if (fn->runtime->peeking)
		return false;
	mink_guest_error(fn->runtime, "DMA read outside memory", addr);
	mink_trace(fn->runtime, bad_dma, "read", addr, len);
	return false;
}

bool mink_dma_write_ordered(struct mink_function *fn, u64 addr, const void *buf, size_t len,
			    size_t tail)
{
	struct mink_runtime *runtime = fn->runtime;
	size_t body = len - tail;

	if ((!body || runtime->ops->dma_write(runtime->host, addr, buf, body)) &&
	    (!tail || runtime->ops->dma_write_once(runtime->host, addr + body,
						   (const u8 *)buf + body, tail)))
		return true;
	mink_guest_error(runtime, "DMA write outside memory", addr);
	mink_trace(runtime, bad_dma, "write", addr, len);
	return false;
}

bool mink_dma_write(struct mink_function *fn, u64 addr, const void *buf, size_t len)
{
	return mink_dma_write_ordered(fn, addr, buf, len, 0);
}

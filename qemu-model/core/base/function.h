/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A PCI function: what one driver sees of the card. */
#ifndef MINK_CORE_BASE_FUNCTION_H
#define MINK_CORE_BASE_FUNCTION_H

#include "core/base/object.h"
#include "core/base/runtime.h"

/* What the driver has chosen, through SET_HCA_CAP and ACCESS_REG. */
struct mink_settings {
	u8 cqe_version;
	u8 log_max_qp;
	bool host_order_atomics;
	bool big_endian_host;
};

/* Who has given the command that is running. Between commands, this is all zero. */
struct mink_caller {
	struct mink_uctx *uctx; /* NULL for the driver itself */
	bool trespassed; /* it has named an object that is not its own */
};

/*
 * Each higher folder declares the structure for its own state, and finds it through a
 * pointer here. A file can follow a pointer only if it may include that folder's header.
 */
struct mink_function {
	u8 number; /* and that of its vport */
	void *host;
	u8 mac[6]; /* by which reports name it */
	struct mink_objects objects;
	struct mink_settings settings;
	struct mink_caller caller;
	u64 interrupts; /* one bit for each MSI-X vector to raise before returning to the host */
	struct mink_queues *queues;
	struct mink_firmware *fw;

	/* The function's vport. */
	struct mink_vport *vport;
	struct mink_esw_vport *esw;
	struct mink_rdma_vport *rdma;
	struct mink_eth_vport *eth;

	/* The card. */
	struct mink_runtime *runtime;
	struct mink_faults *faults;
	struct mink_port *port;
};

static inline bool mink_is_vf(const struct mink_function *fn)
{
	return fn->number != MINK_PF;
}

/* Returns the function's part of a limit on host memory. The VFs together get as much as the PF. */
static inline u64 mink_share(const struct mink_function *fn, u64 limit)
{
	return mink_is_vf(fn) ? limit / fn->runtime->config.vfs : limit;
}

static inline u32 mink_bar_bytes(const struct mink_function *fn)
{
	return mink_is_vf(fn) ? MINK_VF_BAR_BYTES : MINK_BAR_BYTES;
}

static inline u32 mink_memic_start(const struct mink_function *fn)
{
	return mink_bar_bytes(fn) - MINK_MEMIC_WINDOW;
}

static inline void mink_interrupt(struct mink_function *fn, unsigned int vector)
{
	fn->interrupts |= 1ULL << vector;
	mink_fnset_add(&fn->runtime->interrupting, fn->number);
}

/* Returns the function's object of that type and number, or NULL. */
static inline void *mink_find(const struct mink_function *fn, enum mink_type type, u32 id)
{
	struct mink_obj *obj = mink_table_find(fn->objects.table[type], id);

	return obj && obj->type == type ? obj : NULL;
}

#endif

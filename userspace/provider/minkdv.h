/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What libmink offers beyond libibverbs. Link with -lmink. */
#ifndef MINKDV_H
#define MINKDV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <infiniband/verbs.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The low 32 bits of the resource type that a parent domain's allocator is given. */
enum minkdv_resource {
	MINKDV_RESOURCE_QP = 1,
	MINKDV_RESOURCE_CQ = 2,
	MINKDV_RESOURCE_SRQ = 3,
};

enum minkdv_operation {
	MINKDV_OP_SEND = 1 << 0,
	MINKDV_OP_WRITE = 1 << 1,
	MINKDV_OP_READ = 1 << 2,
	MINKDV_OP_ATOMIC = 1 << 3,
};

enum minkdv_qp_semantics_flags {
	MINKDV_IMM_CONSUMES_RECV = 1 << 0,
};

/* New fields are added only at the end. In every field, 0 means that nothing is guaranteed. */
struct minkdv_qp_semantics {
	uint32_t flags; /* enum minkdv_qp_semantics_flags */
	/* Sets of enum minkdv_operation. */
	uint32_t operations;
	uint32_t send_after; /* the earlier operations that a SEND never overtakes */
	uint32_t write_after;
	uint32_t read_after;
	uint32_t atomic_after;
	uint32_t data_in_order; /* the operations that store a message in address order */
	/* The sizes below are in bytes. */
	uint32_t max_raw_size; /* the largest size at which a READ sees an earlier WRITE */
	uint32_t max_war_size;
	uint32_t max_waw_size;
	uint32_t max_payload;
	uint32_t max_packet;
	uint32_t imm_size;
};

/* Whether the functions here apply to the contexts of `device`. */
bool minkdv_is_supported(struct ibv_device *device);

/* Returns 0 or an errno. `size` is sizeof(*semantics). */
int minkdv_query_qp_semantics(struct ibv_context *context, enum ibv_qp_type type,
			      struct minkdv_qp_semantics *semantics, size_t size);

#ifdef __cplusplus
}
#endif

#endif

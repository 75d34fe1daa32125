/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A context on the stock stack that makes its objects by its own commands, through DEVX. */
#ifndef MINK_TEST_DEVX_OWNER_H
#define MINK_TEST_DEVX_OWNER_H

#include <infiniband/mlx5dv.h>

#include "../lib/paging.h"
#include "../lib/work.h"

/* The library and the interface both have this name, for the same number. */
#undef MINK_PORT

#include "firmware-iface/bar.h"
#include "firmware-iface/cmd.h"
#include "firmware-iface/cq.h"
#include "firmware-iface/dct.h"
#include "firmware-iface/devx.h"
#include "firmware-iface/mkey.h"
#include "firmware-iface/qp.h"
#include "firmware-iface/wq.h"
#include "firmware-iface/wqe.h"

#define DATA_PAGES 16
#define DATA_SIZE (DATA_PAGES * PAGE)
#define INDIRECT_START 0x40000000
#define VARIANT 0x42
/* Each ring is one page. A QP has two. */
#define LOG_BLOCKS 6
#define LOG_RECEIVES 8
#define PSN 0xfffff0

enum kind {
	/* Linux makes these. */
	UAR,
	RINGS,
	RECORDS,
	DATA,
	READ_ONLY,
	/* The test makes these by commands. */
	PD,
	XRCD,
	DOMAIN,
	CQ,
	KEY,
	KSM_KEY,
	KLM_KEY,
	SRQ,
	XRC_SRQ,
	QP,
	QP_WITH_SRQ,
	DCT,
	/* And for these its context has CAP_NET_RAW, unless a test is about that. */
	TIS,
	SQ,
	RQ,
	TIR,
	KINDS
};

#define RING(kind) (2 * (kind) * PAGE)
#define RINGS_SIZE RING(KINDS)
#define RECORD(kind) (64 * (kind))

/* A context, which makes one object of each kind when that is first needed. */
struct owner {
	struct ibv_context *context;
	struct mlx5dv_devx_uar *uar;
	uint8_t *rings, *records, *data;
	void *objects[KINDS];
	uint32_t numbers[KINDS];
	uint32_t sent, received, polled;
	bool blueflame;
};

struct command {
	uint8_t in[0x400];
	size_t size;
};

/* A layout's field, as a field of the command that holds the layout. */
#define QPC(name) ((int)MINK_QP_CMD_CONTEXT + MINK_QPC_##name)
#define PATH(name) (QPC(PATH) + MINK_PATH_##name)
#define CQC(name) ((int)MINK_CQ_CMD_CONTEXT + MINK_CQC_##name)
#define MKC(name) ((int)MINK_MKEY_CMD_CONTEXT + MINK_MKC_##name)
#define XRC_SRQC(name) ((int)MINK_XRC_SRQ_CMD_CONTEXT + MINK_XRC_SRQC_##name)
#define DCTC(name) ((int)MINK_DCT_CMD_CONTEXT + MINK_DCTC_##name)
#define CONTEXT(name) ((int)MINK_WQ_CMD_CONTEXT + MINK_##name)
#define RING_UMEM(command, name) ((int)MINK_##command##_CMD_RING_UMEM + MINK_RING_UMEM_##name)
#define WQ(name) (CONTEXT(SQC_WQ) + MINK_WQ_##name)

/* A list of these ends with field 0. */
struct setting {
	unsigned int field;
	uint64_t value;
};

#define SETTINGS(...) ((const struct setting[]){ __VA_ARGS__, {} })
#define SET(c, ...) mink_devx_apply(c, SETTINGS(__VA_ARGS__))

void mink_devx_apply(struct command *c, const struct setting *settings);
void mink_devx_start(struct command *c, enum mink_opcode opcode, size_t size);
/* The command that makes an object of that kind from the owner's other objects. */
struct command mink_devx_describe(struct owner *o, enum kind kind);
/* A refusal must be the device's own. One by Linux would mean that the test's command is bad. */
bool mink_devx_refused(const struct command *c, const uint8_t *out, int error);
/* Returns whether the device has made the object, which then is the owner's of that kind. */
bool mink_devx_try_create(struct owner *o, enum kind kind, const struct setting *changes);
uint32_t mink_devx_need(struct owner *o, enum kind kind);
void mink_devx_destroy(struct owner *o, enum kind kind);
struct owner *mink_devx_open(uint8_t *data);
struct owner *mink_devx_open_with_data(void);

/* Takes the QP from RESET to RTS, with `changes` in each command. Returns whether it got there. */
bool mink_devx_try_connect(struct owner *o, struct ibv_ah_attr path, uint32_t peer,
			   const struct setting *changes);
void mink_devx_post_receive(struct owner *o, struct ibv_sge sge);
/* Posts a WQE that starts with `ctrl`. In BlueFlame style, all of it goes to the doorbell page. */
void mink_devx_post_wqe(struct owner *o, struct mink_wqe_ctrl *ctrl, size_t size, uint8_t opcode);
void mink_devx_post(struct owner *o, const struct mink_wr *wr);
struct mink_cqe mink_devx_take_cqe(struct owner *o);
struct mink_cqe mink_devx_expect_cqe(struct owner *o, enum mink_cqe_opcode opcode);
bool mink_devx_try_loop(struct owner *o, const struct setting *changes);
/* Has the QP, which leads to itself, copy 64 bytes to the start of the owner's data. */
struct mink_cqe mink_devx_copy_from(struct owner *o, uint32_t key, uint64_t address, bool remotely);
void mink_devx_expect_copy(struct owner *o, uint32_t key, uint64_t address, const void *source);

#endif

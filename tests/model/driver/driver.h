/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A small driver for tests that have no guest: the unit tests and the qtest.
 *
 * It needs the device's memory mapped, and a way to write its BAR. A "prepare"
 * function leaves a valid command in `in`, for a test to spoil before it runs.
 */
#ifndef MINK_DRIVER_DRIVER_H
#define MINK_DRIVER_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

#include "check.h"
#include "firmware-iface/bar.h"
#include "firmware-iface/caps.h"
#include "firmware-iface/cmd.h"
#include "firmware-iface/cq.h"
#include "firmware-iface/dct.h"
#include "firmware-iface/devx.h"
#include "firmware-iface/eq.h"
#include "firmware-iface/eswitch.h"
#include "firmware-iface/ext.h"
#include "firmware-iface/hca.h"
#include "firmware-iface/mkey.h"
#include "firmware-iface/port.h"
#include "firmware-iface/qp.h"
#include "firmware-iface/wq.h"
#include "firmware-iface/wqe.h"

/* A field's position is a sum, so nested layouts can be reached from the outermost. */
#define CAP(field) (MINK_HCA_CAP_CAPABILITY + MINK_##field)
#define EQC(field) (MINK_CREATE_EQ_IN_CONTEXT + MINK_EQC_##field)
#define CQC(field) (MINK_CQ_CMD_CONTEXT + MINK_CQC_##field)
#define MKC(field) (MINK_MKEY_CMD_CONTEXT + MINK_MKC_##field)
#define UMEM(field) (MINK_CREATE_UMEM_IN_UMEM + MINK_UMEM_##field)
#define QPC(field) (MINK_QP_CMD_CONTEXT + MINK_QPC_##field)
#define QP_PATH(field) (QPC(PATH) + MINK_PATH_##field)
#define DCTC(field) (MINK_DCT_CMD_CONTEXT + MINK_DCTC_##field)
#define XRC_SRQC(field) (MINK_XRC_SRQ_CMD_CONTEXT + MINK_XRC_SRQC_##field)
#define WQ_CONTEXT(field) (MINK_WQ_CMD_CONTEXT + MINK_##field)
#define WQ(field) (WQ_CONTEXT(RQC_WQ) + MINK_WQ_##field)
#define REG(field) (MINK_ACCESS_REG_DATA + MINK_##field)

#define MINK_DRV_COMMAND_BYTES 0x1800
#define MINK_DRV_QUEUES 1024
#define MINK_DRV_SGES 4
#define MINK_DRV_QKEY 0x11223344
/* That Q_Key, as an address vector holds it, is also the key of every DCT. */
#define MINK_DRV_DC_KEY ((uint64_t)MINK_DRV_QKEY << 32)
#define MINK_DRV_VLAN 100
#define MINK_DRV_PORT_MTU 9022

/* The entries of every driver's GID table. */
enum mink_drv_gid {
	MINK_DRV_IPV4,
	MINK_DRV_IPV6,
	MINK_DRV_IPV4_VLAN,
	MINK_DRV_IPV6_VLAN,
	MINK_DRV_GIDS,
};

struct mink_drv_span {
	uint64_t addr;
	uint32_t len;
	uint32_t key;
};

/*
 * A queue. Its pages lie in memory in reverse order, which catches a device that ignores the
 * page list.
 */
struct mink_drv_ring {
	struct mink_drv *drv;
	uint64_t addr;
	uint32_t pages;
	uint8_t log_size;
	uint8_t log_stride;
	uint32_t offset;
	uint32_t counter; /* of entries that software has consumed, or produced */
	uint32_t number;
	uint32_t uar;
	uint64_t dbr;
};

struct mink_drv_qp {
	struct mink_drv *drv;
	enum mink_qp_service service;
	struct mink_drv_ring *send_cq, *recv_cq; /* NULL: a new one */
	struct mink_drv_ring *srq;
	uint32_t xrcd; /* makes an XRC QP a target */
	uint32_t number;
	struct mink_drv_ring sq, rq;
};

struct mink_drv {
	/* The harness fills in these. */
	uint8_t *memory; /* by bus address */
	uint64_t used, size;
	uint8_t id; /* the last byte of its MAC and IP addresses */
	uint8_t function; /* 0 for the PF */
	void (*write)(struct mink_drv *drv, uint32_t offset, uint64_t value, unsigned int size);

	uint64_t cmdq, mailboxes[32];
	uint8_t token;
	uint8_t in[MINK_DRV_COMMAND_BYTES], out[MINK_DRV_COMMAND_BYTES];
	uint32_t in_len, out_len;

	uint32_t uar, pd, counters;
	uint32_t key; /* allows everything, everywhere */
	struct mink_drv_ring
		*events; /* on vector 0: all but those of commands, pages and page faults */
	struct mink_drv_ring *completions; /* on vector 1 */

	struct mink_drv_ring rings[4 * MINK_DRV_QUEUES];
	struct mink_drv_qp qps[MINK_DRV_QUEUES];
	unsigned int ring_count, qp_count;
};

/* memory.c: nothing is ever freed. */
uint64_t mink_drv_alloc(struct mink_drv *drv, uint64_t bytes, uint64_t align);
struct mink_drv_span mink_drv_buffer(struct mink_drv *drv, uint32_t len);
struct mink_drv_ring *mink_drv_ring(struct mink_drv *drv, uint8_t log_size, uint8_t log_stride);
void *mink_drv_entry(const struct mink_drv_ring *ring, uint32_t counter);
/* Ends the command with the ring's page list. */
void mink_drv_list_pages(const struct mink_drv_ring *ring, unsigned int field);
/* Prepares a key of bus addresses that has every access flag. */
void mink_drv_prepare_key(struct mink_drv *drv, struct mink_drv_span range);
uint32_t mink_drv_create_key(struct mink_drv *drv);

/* command.c */
void mink_drv_init_cmdq(struct mink_drv *drv);
uint8_t *mink_drv_prepare(struct mink_drv *drv, uint16_t opcode, uint32_t in_len);
/* Puts the prepared command in a slot, and leaves the doorbell to the caller. */
struct mink_cmd_slot *mink_drv_submit(struct mink_drv *drv, unsigned int slot);
/* Both return a firmware status, with the output in `out`. */
int mink_drv_collect(struct mink_drv *drv, unsigned int slot);
int mink_drv_try(struct mink_drv *drv);
/* Runs a command that must succeed. Returns the number of the object that it made, if any. */
uint32_t mink_drv_run(struct mink_drv *drv);
/* Runs a command whose whole input is an object's number, and returns its status. */
int mink_drv_on(struct mink_drv *drv, uint16_t opcode, uint32_t object);
uint32_t mink_drv_allocate(struct mink_drv *drv, uint16_t opcode);

/* bringup.c */
int32_t mink_drv_query_pages(struct mink_drv *drv, enum mink_query_pages_mod stage);
/* Returns the address of the first page. The others follow it. */
uint64_t mink_drv_prepare_pages(struct mink_drv *drv, uint32_t count);
void mink_drv_give_pages(struct mink_drv *drv, uint32_t count);
uint32_t mink_drv_take_pages(struct mink_drv *drv, uint32_t count);
uint8_t *mink_drv_prepare_register(struct mink_drv *drv, enum mink_register id, bool write);
void mink_drv_set_port(struct mink_drv *drv, enum mink_port_status status);
void mink_drv_mac(uint8_t id, uint8_t *mac);
uint8_t *mink_drv_prepare_l2_entry(struct mink_drv *drv, uint32_t index, uint8_t id);
void mink_drv_gid(uint8_t id, enum mink_drv_gid index, uint8_t *gid);
/* Takes the device from reset through INIT_HCA, and gives it no more pages than that needs. */
void mink_drv_enable(struct mink_drv *drv);
/* Does the same, then brings the port up and creates the objects in struct mink_drv. */
void mink_drv_start(struct mink_drv *drv);
void mink_drv_set_roce(struct mink_drv *drv, bool on);

/* events.c */
struct mink_drv_ring *mink_drv_prepare_eq(struct mink_drv *drv, uint8_t log_size, uint8_t vector,
					  uint64_t types);
struct mink_drv_ring *mink_drv_prepare_cq(struct mink_drv *drv, uint8_t log_size,
					  uint8_t log_stride);
/* Runs the command that was prepared for `ring`. */
struct mink_drv_ring *mink_drv_create(struct mink_drv_ring *ring);
void mink_drv_ring_eq(struct mink_drv_ring *eq, enum mink_uar_reg doorbell);
void mink_drv_arm_cq(struct mink_drv_ring *cq, uint32_t sequence, enum mink_cq_arm what);
/* Both consume an entry and tell the device so, or return false. */
bool mink_drv_poll_eq(struct mink_drv_ring *eq, struct mink_eqe *eqe);
bool mink_drv_poll_cq(struct mink_drv_ring *cq, struct mink_cqe *cqe);

/* A connection's attributes, in the encodings of the QP context. */
struct mink_drv_path {
	enum mink_drv_gid gid;
	uint32_t psn;
	uint8_t mtu;
	uint8_t timeout, retries;
	uint8_t rnr_timer, rnr_retries;
	uint8_t log_reads;
};

#define PATH(...)                                  \
	((struct mink_drv_path){ .mtu = 3,         \
				 .timeout = 10,    \
				 .retries = 7,     \
				 .rnr_timer = 1,   \
				 .rnr_retries = 7, \
				 .log_reads = 4,   \
				 __VA_ARGS__ })

/* qp.c: `wanted` gives the members that come before `number`, and may give the rings' log_size. */
struct mink_drv_qp *mink_drv_prepare_qp(struct mink_drv_qp wanted);
struct mink_drv_qp *mink_drv_finish_qp(struct mink_drv_qp *qp);
struct mink_drv_qp *mink_drv_create_qp(struct mink_drv_qp wanted);
uint8_t *mink_drv_prepare_transition(struct mink_drv_qp *qp, uint16_t opcode,
				     const struct mink_drv_qp *peer, struct mink_drv_path path);
/* Takes the QP from reset to RTS. */
void mink_drv_connect(struct mink_drv_qp *qp, const struct mink_drv_qp *peer,
		      struct mink_drv_path path);
void mink_drv_reset_qp(struct mink_drv_qp *qp);
enum mink_qp_state mink_drv_qp_state(struct mink_drv_qp *qp);
struct mink_drv_ring *mink_drv_prepare_wq(struct mink_drv *drv, uint16_t opcode, uint8_t log_size,
					  enum mink_wq_type type);
struct mink_drv_ring *mink_drv_prepare_srq(struct mink_drv *drv, uint8_t log_size);
struct mink_drv_ring *mink_drv_prepare_xrc_srq(struct mink_drv_ring *cq, uint32_t xrcd);
/* A DCT, as a QP whose `rq` is its SRQ. mink_drv_finish_qp() creates it. */
struct mink_drv_qp *mink_drv_prepare_dct(struct mink_drv_qp wanted, struct mink_drv_path path);

struct mink_drv_wr {
	uint8_t opcode;
	uint8_t flags;
	bool unsignaled;
	bool inlined;
	uint32_t imm;
	struct mink_drv_span local[MINK_DRV_SGES]; /* empty ones are left out */
	struct mink_drv_span remote;
	uint64_t operand, compare; /* of atomics and ATOMIC WRITE */
	uint8_t placement, selectivity;
	uint32_t srqn;
	struct mink_wqe_av av;
};

/* A send WQE being put together. */
struct mink_drv_wqe {
	union {
		struct mink_wqe_ctrl ctrl;
		uint8_t raw[1024];
	};
	uint32_t len;
};

/* post.c */
struct mink_wqe_av mink_drv_av(const struct mink_drv_qp *to, enum mink_drv_gid gid);
void mink_drv_begin_wqe(struct mink_drv_wqe *wqe, uint8_t opcode, uint8_t flags, uint32_t imm);
/* Appends a segment, padded to a multiple of 16 bytes. */
void mink_drv_append(struct mink_drv_wqe *wqe, const void *segment, size_t len);
void mink_drv_append_span(struct mink_drv_wqe *wqe, struct mink_drv_span span);
/* Both write the WQE and the doorbell record, and return the WQE's index. */
uint16_t mink_drv_queue_wqe(struct mink_drv_ring *sq, struct mink_drv_wqe *wqe);
uint16_t mink_drv_queue(struct mink_drv_qp *qp, struct mink_drv_wr wr);
void mink_drv_ring_sq(struct mink_drv_ring *sq);
/* Queues the request, and rings the doorbell. */
uint16_t mink_drv_post(struct mink_drv_qp *qp, struct mink_drv_wr wr);
void mink_drv_receive_list(struct mink_drv_ring *rq, const struct mink_drv_span *spans,
			   unsigned int count);
void mink_drv_receive(struct mink_drv_ring *rq, struct mink_drv_span span);
/* `next` is the WQE that will be posted after this one. */
void mink_drv_receive_shared(struct mink_drv_ring *srq, uint16_t index, uint16_t next,
			     struct mink_drv_span span);

#endif

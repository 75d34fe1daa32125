/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two connected QPs, each with its CQs and a registered buffer.
 *
 * The ends may be on different members of the group. Every member runs the same
 * code on the same description of both ends, and helpers do nothing for an end
 * that is elsewhere. So one straight-line test serves in loopback and on the wire.
 */
#ifndef MINK_TEST_PAIR_H
#define MINK_TEST_PAIR_H

#include <sys/socket.h>

#include "device.h"

#define MINK_QKEY 0x1badcafe
#define MINK_GRH_SIZE 40
#define MINK_PSN_MASK 0xffffff
#define MINK_RNR_FOREVER 7
#define MINK_REMOTE_ACCESS \
	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)
#define MINK_FULL_ACCESS (IBV_ACCESS_LOCAL_WRITE | MINK_REMOTE_ACCESS)

struct mink_end;
struct mink_wr;

/* A kind of memory for an end's buffer. The default is ordinary pinned memory. */
struct mink_region {
	/* Sets the end's `buffer`, `mr` and `address.buffer`. */
	void (*create)(struct mink_end *end);
	/* Frees what is left once the MR is gone. The default is to unmap `buffer`. */
	void (*destroy)(struct mink_end *end);
	/* If `buffer` is only a copy of the memory, these bring one up to date with the other. */
	void (*store)(const struct mink_end *end, size_t offset, size_t size);
	void (*load)(const struct mink_end *end, size_t offset, size_t size);
	/* Called before each batch of traffic, which uses the first `size` bytes. */
	void (*disturb)(const struct mink_end *end, size_t size);
};

/* A reliable transport that the standard verbs cannot set up. It posts through ibv_wr_*(). */
struct mink_transport {
	/* Sets the end's `qp`, which must have its number by then. */
	void (*create)(struct mink_end *end);
	void (*connect)(struct mink_end *end);
	/* Gives the request that is being built its destination. */
	void (*address)(struct mink_end *end, const struct mink_wr *wr);
};

struct mink_conf {
	/* IBV_QPT_XRC_SEND gives the responder an IBV_QPT_XRC_RECV QP and an SRQ. */
	enum ibv_qp_type type;
	int family;
	uint32_t depth;
	uint32_t sges;
	uint32_t inline_size;
	bool signal_all;
	/*
	 * If this is set, the QPs post through ibv_wr_*(). They support these IBV_QP_EX_WITH_*
	 * operations as well as the basic ones of their type.
	 */
	uint64_t send_ops;
	bool without_basic_ops;
	size_t buffer_size;
	unsigned int mr_access;
	unsigned int qp_access;
	uint32_t psn;
	/* The path MTU. The default is the port's active MTU. */
	enum ibv_mtu mtu;
	uint8_t timeout;
	uint8_t retry_count;
	uint8_t rnr_retry;
	uint8_t rd_atomic;
	const struct mink_region *req_region;
	const struct mink_region *resp_region;
	/*
	 * The regions' addresses are not the process's. So no data may be inline, nor arrive in a
	 * CQE, since a provider copies such data itself.
	 */
	bool foreign_addresses;
	const struct mink_transport *transport;

	/* Objects of the caller's, which the pair uses instead of creating its own. */
	struct ibv_pd *pd;
	/* For the requester's sends. */
	struct ibv_cq *send_cq;
	/* For the responder's receives. */
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq;
};

/* MINK_ACK_TIMEOUT, or else a value that a loaded host does not reach. */
extern uint8_t mink_ack_timeout;

/* The defaults, overridden by designated initializers. */
#define MINK_CONF(...)                                         \
	(&(struct mink_conf){ .type = IBV_QPT_RC,              \
			      .family = AF_INET,               \
			      .depth = 128,                    \
			      .sges = 4,                       \
			      .inline_size = 64,               \
			      .buffer_size = 65536,            \
			      .mr_access = MINK_FULL_ACCESS,   \
			      .qp_access = MINK_REMOTE_ACCESS, \
			      .psn = 0x123456,                 \
			      .timeout = mink_ack_timeout,     \
			      .retry_count = 7,                \
			      .rnr_retry = MINK_RNR_FOREVER,   \
			      .rd_atomic = 16,                 \
			      __VA_ARGS__ })

/* What the other end needs to know to connect to this one and to access its buffer. */
struct mink_address {
	union ibv_gid gid;
	uint64_t buffer;
	uint32_t rkey;
	uint32_t qpn;
	uint32_t srqn;
};

struct mink_end {
	const char *name;
	struct mink_conf conf;
	struct mink_address address;
	struct mink_end *peer;
	unsigned int member;
	const struct mink_region *region;
	/* What the buffer should hold; see memory.h. */
	uint8_t *expected;

	/* The fields below are zero if the end is on another node. */
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq;
	struct ibv_xrcd *xrcd;
	struct ibv_ah *ah;
	struct ibv_mr *mr;
	uint8_t *buffer;
	/* For the region's own use. */
	void *backing;
	uint8_t gid_index;
};

struct mink_pair {
	struct mink_end req;
	struct mink_end resp;
};

/* Leaves both QPs in RESET. The arguments are members of the group. */
struct mink_pair *mink_pair_create(const struct mink_conf *conf, unsigned int requester,
				   unsigned int responder);
/* Takes both QPs through RESET to RTS. */
void mink_pair_connect(struct mink_pair *pair);
/* Creates and connects a pair, from the group's first member to its last. */
struct mink_pair *mink_pair_open(const struct mink_conf *conf);
void mink_pair_close(struct mink_pair **pair);

/* Declares an open pair that is closed when it goes out of scope. */
#define PAIR(name, ...)        \
	struct mink_pair *name \
		__attribute__((cleanup(mink_pair_close))) = mink_pair_open(MINK_CONF(__VA_ARGS__))

/* A CQ with a completion channel of its own. */
struct ibv_cq *mink_create_cq(int entries);
struct ibv_srq *mink_create_srq(uint32_t depth);

#endif

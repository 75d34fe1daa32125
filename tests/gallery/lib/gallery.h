/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the gallery's programs share. Each defines a client and a server, which run on two nodes or
 * as two processes of one. A function that finds something wrong ends the program: with status 1,
 * or with 2 if the setup failed, which says nothing about the bug.
 */
#ifndef MINK_GALLERY_H
#define MINK_GALLERY_H

#include <err.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

/* Registered memory is an array of slots. One slot takes four packets. */
#define SLOT 4096
#define SLOTS 32
#define QUEUE_DEPTH 64
#define MAX_INLINE 64
/* How often a program repeats its exchange. */
#define ROUNDS 8

void mink_client(bool fixed);
void mink_server(bool fixed);

/* main.c: the TCP connection to the peer, waiting, and data. */

void mink_tell(const void *data, size_t length);
void mink_hear(void *data, size_t length);
/* Returns once the peer has called it too. Both also meet before they exit. */
void mink_meet(void);
/* Waits until the peer's process has gone, and exits with success. */
_Noreturn void mink_outlive_peer(void);
/* The server's IP address. */
struct sockaddr_in mink_server_address(uint16_t port);

/* Many bugs show as a wait in vain, so theirs are short. Correct code must outlast a busy host. */
#define BUG_SECONDS 1
#define PATIENT_SECONDS 30

struct mink_wait {
	const char *what;
	int seconds;
	double deadline;
	unsigned int spins;
};

struct mink_wait mink_begin_wait(const char *what);
void mink_keep_waiting(struct mink_wait *wait);
bool mink_readable(int fd);

/* Spins until the condition holds. Fails if that takes too long, or if the peer has failed. */
#define AWAIT(condition)                                                         \
	for (struct mink_wait wait = mink_begin_wait(#condition); !(condition);) \
	mink_keep_waiting(&wait)

#define EXPECT(condition, ...) ((condition) ? (void)0 : errx(1, __VA_ARGS__))
/* For steps of the setup that must give something other than 0 or NULL. */
#define NEED(step) ((step) ? (void)0 : err(2, "%s", #step))

/* Reads a byte that the device may be writing. */
static inline uint8_t mink_peek(const uint8_t *byte)
{
	return __atomic_load_n(byte, __ATOMIC_ACQUIRE);
}

/* No byte of a message is 0, and messages with nearby numbers differ in every byte. */
void mink_fill(uint8_t *data, size_t length, int message);
void mink_check(const uint8_t *data, size_t length, int message);

/* verbs.c: one end of an RC connection. */

struct mink_options {
	int access; /* for the region, besides all local and remote rights */
	int cq_entries; /* by default, enough for both queues */
	bool one_cq;
	bool events; /* gives the CQs a completion channel */
};

struct mink_address {
	union ibv_gid gid;
	uint32_t qp_num;
	uint32_t rkey;
	uint8_t (*slot)[SLOT];
};

struct mink_end {
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *send_cq, *recv_cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint8_t (*slot)[SLOT];
	/* What mink_connect() uses. */
	struct mink_address peer;
	uint8_t max_rd_atomic, max_dest_rd_atomic, timeout;
	uint32_t sq_psn;
	enum ibv_qp_state last_state;
};

extern struct ibv_device *mink_device;
extern int mink_gid_index;

/* Makes all but the QP, and returns the attributes for that. */
struct ibv_qp_init_attr mink_prepare(struct mink_end *end, struct ibv_context *context,
				     const struct mink_options *options);
/* Makes an end, and swaps addresses with the peer. The options may be NULL. */
struct mink_end *mink_open(const struct mink_options *options);
/* Makes another QP that shares everything else with an end, and swaps its number. */
struct mink_end *mink_open_another(const struct mink_end *first);
/* Returns once both QPs are ready to send. */
void mink_connect(struct mink_end *end);
/* mink_open(), then mink_connect(). */
struct mink_end *mink_start(const struct mink_options *options);
/* Registers new slots, which are zero. */
struct ibv_mr *mink_register(struct ibv_pd *pd, int access);
void mink_move_to_error(struct mink_end *end);

/* Each request uses the key of end->mr, and its wr_id is its local address. */
void mink_receive(struct mink_end *end, void *to, size_t length);
void mink_send(struct mink_end *end, void *from, size_t length, int flags);
void mink_write(struct mink_end *end, void *from, void *remote, size_t length, int flags);
void mink_write_imm(struct mink_end *end, void *from, void *remote, size_t length, int flags);
void mink_read(struct mink_end *end, void *to, void *remote, size_t length, int flags);
void mink_fetch_add(struct mink_end *end, uint64_t *to, void *remote, uint64_t add, int flags);

/* Polls once, and returns whether there was a completion, which must be a success. */
bool mink_poll(struct ibv_cq *cq);
/* Waits for a completion of any status. */
struct ibv_wc mink_next(struct ibv_cq *cq);
/* Waits for a completion, which must be a success. */
struct ibv_wc mink_complete(struct ibv_cq *cq);
void mink_arm(struct ibv_cq *cq);
/* Waits for a completion event, and acknowledges it. */
void mink_await_event(struct mink_end *end);
/* Posts receives, meets the peer, and checks that the messages 0 to count - 1 arrive. */
void mink_receive_messages(struct mink_end *end, int count);

/* cm.c: the same through rdma_cm. Both return an ID that has a QP but is not connected yet. */

struct rdma_cm_id *mink_cm_resolve(struct mink_end *end);
struct rdma_cm_id *mink_cm_listen(struct mink_end *end);
/* Waits for the next event, which must be of this type, and returns the ID that it is about. */
struct rdma_cm_id *mink_cm_await(struct rdma_event_channel *channel, enum rdma_cm_event_type type);

#endif

/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A ConnectX-5 driver in user space, for a device that is bound to vfio-pci.
 *
 * A call that fails returns -1 or NULL and sets errno, and mink_vfio_error() then describes the
 * error. One thread at a time may use a device and its objects.
 */
#ifndef MINKVFIO_H
#define MINKVFIO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mink_vfio;
struct mink_vfio_cq;
struct mink_vfio_qp;

const char *mink_vfio_error(void);

/* `pci` is an address such as 0000:01:00.0, or 01:00.0. */
struct mink_vfio *mink_vfio_open(const char *pci);
/* Destroys the CQs and QPs that are left. The caller must deregister its memory keys first. */
int mink_vfio_close(struct mink_vfio *dev);

/*
 * Runs a raw firmware command. This succeeds even if firmware refuses the command, so check the
 * status in the first byte of `out`.
 */
int mink_vfio_command(struct mink_vfio *dev, const void *in, size_t in_len, void *out,
		      size_t out_len);

/* Brings the port up with this IPv4 or IPv6 address. The library does not answer ARP. */
int mink_vfio_port_up(struct mink_vfio *dev, const char *ip);

/* Maps whole pages of the process for DMA, and sets `iova` to the device's address for them. */
int mink_vfio_map(struct mink_vfio *dev, void *pages, size_t bytes, uint64_t *iova);
int mink_vfio_unmap(struct mink_vfio *dev, uint64_t iova, size_t bytes);

/* Creates a memory key for local and remote reads and writes of a range of IOVAs. */
int mink_vfio_register(struct mink_vfio *dev, uint64_t iova, uint64_t bytes, uint32_t *key);
int mink_vfio_deregister(struct mink_vfio *dev, uint32_t key);

struct mink_vfio_completion {
	uint64_t id;
	uint32_t bytes; /* the length of a received message, and otherwise 0 */
	uint8_t syndrome; /* of the CQE; 0 for success */
	bool is_send;
};

struct mink_vfio_cq *mink_vfio_cq_create(struct mink_vfio *dev, uint32_t entries);
int mink_vfio_cq_destroy(struct mink_vfio_cq *cq);
int mink_vfio_cq_resize(struct mink_vfio_cq *cq, uint32_t entries);
/* Returns 1 if it has filled in a completion, and 0 if the CQ is empty. */
int mink_vfio_cq_poll(struct mink_vfio_cq *cq, struct mink_vfio_completion *completion);
/* Sleeps until an interrupt says that there is a completion, or fails with ETIMEDOUT. */
int mink_vfio_cq_wait(struct mink_vfio_cq *cq, int milliseconds);

/* What one end of a connection tells the other. The path MTU is 1,024. */
struct mink_vfio_endpoint {
	uint8_t gid[16];
	uint8_t mac[6];
	uint32_t qpn;
	uint32_t psn;
};

enum mink_vfio_operation {
	MINK_VFIO_RECEIVE,
	MINK_VFIO_SEND,
	MINK_VFIO_WRITE,
	MINK_VFIO_READ,
};

struct mink_vfio_request {
	enum mink_vfio_operation operation;
	uint64_t id;
	uint64_t iova;
	uint32_t bytes;
	uint32_t key;
	uint64_t remote_address;
	uint32_t remote_key;
};

/* An RC QP with room for `depth` requests in each direction. Every request completes on `cq`. */
struct mink_vfio_qp *mink_vfio_qp_create(struct mink_vfio_cq *cq, uint32_t depth);
int mink_vfio_qp_destroy(struct mink_vfio_qp *qp);
struct mink_vfio_endpoint mink_vfio_qp_endpoint(const struct mink_vfio_qp *qp);
int mink_vfio_qp_connect(struct mink_vfio_qp *qp, const struct mink_vfio_endpoint *peer);
/* Fails with ENOMEM while the queue is full. */
int mink_vfio_qp_post(struct mink_vfio_qp *qp, const struct mink_vfio_request *request);

#ifdef __cplusplus
}
#endif

#endif

/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A ConnectX-5 driver in user space, for a device that is bound to vfio-pci.
 *
 * A call that fails returns -1 or NULL, sets errno, and leaves a sentence for
 * mink_vfio_error(). One thread at a time may use a device and its objects.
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
/* Destroys the CQs and QPs that are left. Keys are the caller's to deregister first. */
int mink_vfio_close(struct mink_vfio *dev);

/* Succeeds if firmware answers at all: its status is the first byte of `out`. */
int mink_vfio_command(struct mink_vfio *dev, const void *in, size_t in_len, void *out,
		      size_t out_len);

/* Raises the port, with this IPv4 or IPv6 address. Nothing answers ARP for it. */
int mink_vfio_port_up(struct mink_vfio *dev, const char *ip);

/* Lets the device reach whole pages of the process, at the address left in `iova`. */
int mink_vfio_map(struct mink_vfio *dev, void *pages, size_t bytes, uint64_t *iova);
int mink_vfio_unmap(struct mink_vfio *dev, uint64_t iova, size_t bytes);

/* Makes a key for local and remote reads and writes of a range of such addresses. */
int mink_vfio_register(struct mink_vfio *dev, uint64_t iova, uint64_t bytes, uint32_t *key);
int mink_vfio_deregister(struct mink_vfio *dev, uint32_t key);

struct mink_vfio_completion {
	uint64_t id;
	uint32_t bytes; /* received */
	uint8_t syndrome; /* of the CQE; 0 for success */
	bool is_send;
};

struct mink_vfio_cq *mink_vfio_cq_create(struct mink_vfio *dev, uint32_t entries);
int mink_vfio_cq_destroy(struct mink_vfio_cq *cq);
int mink_vfio_cq_resize(struct mink_vfio_cq *cq, uint32_t entries);
/* Returns 1 with a completion, 0 with none. */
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

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Event queues: one for page requests and one for completions, each with a vector. */
#include <poll.h>
#include <sys/eventfd.h>

#include <firmware-iface/eq.h>

#include "device.h"

#define LOG_SIZE 10

static struct mink_eqe *entry(const struct mink_vfio_eq *eq, uint32_t counter)
{
	return (struct mink_eqe *)eq->ring.addr + mink_ring_slot(counter, LOG_SIZE);
}

static void arm(struct mink_vfio *dev, const struct mink_vfio_eq *eq)
{
	mink_vfio_write32(dev, dev->uar * MINK_PAGE + MINK_UAR_EQ_ARM,
			  eq->number << 24 | (eq->consumer & MINK_COUNTER_MASK));
}

static int create(struct mink_vfio *dev, enum mink_vfio_vector vector, uint64_t events)
{
	uint8_t in[MINK_OFFSET(MINK_CREATE_EQ_IN_PAS)] = {};
	uint8_t *context = mink_at(in, MINK_CREATE_EQ_IN_CONTEXT);
	struct mink_vfio_eq *eq = &dev->eqs[vector];

	if (mink_vfio_dma_alloc(dev, &eq->ring, sizeof(struct mink_eqe) << LOG_SIZE))
		return -1;
	for (uint32_t i = 0; i < mink_ring_size(LOG_SIZE); i++)
		entry(eq, i)->owner = 1;
	mink_set(context, MINK_EQC_LOG_EQ_SIZE, LOG_SIZE);
	mink_set(context, MINK_EQC_UAR_PAGE, dev->uar);
	mink_set(context, MINK_EQC_INTR, vector);
	mink_store64(mink_at(in, MINK_CREATE_EQ_IN_EVENT_MASK), events);
	if (mink_vfio_exec_ring(dev, MINK_OP_CREATE_EQ, in, sizeof(in), &eq->ring, &eq->number))
		return -1;
	eq->live = true;
	arm(dev, eq);
	return 0;
}

int mink_vfio_eqs_start(struct mink_vfio *dev)
{
	return create(dev, MINK_VFIO_PAGE_REQUESTS, 1 << MINK_EVENT_PAGE_REQUEST) ?:
		       create(dev, MINK_VFIO_COMPLETIONS, 0);
}

int mink_vfio_eqs_stop(struct mink_vfio *dev)
{
	int result = 0;

	for (int i = MINK_VFIO_VECTORS - 1; i >= 0; i--) {
		struct mink_vfio_eq *eq = &dev->eqs[i];

		if (eq->live) {
			eq->live = false;
			result |= mink_vfio_exec_on(dev, MINK_OP_DESTROY_EQ, eq->number, NULL);
		}
		mink_vfio_dma_free(dev, &eq->ring);
	}
	return result;
}

static int handle(struct mink_vfio *dev, const struct mink_eqe *eqe)
{
	struct mink_vfio_cq *cq;

	if (eqe->type == MINK_EVENT_PAGE_REQUEST)
		return mink_vfio_pages_request(dev, be32toh(eqe->pages.count));
	if (eqe->type == MINK_EVENT_COMP)
		for (cq = LIST_FIRST(&dev->cqs); cq; cq = LIST_NEXT(cq, link))
			cq->events += cq->number == (be32toh(eqe->queue.number) & MINK_NUMBER_MASK);
	return 0;
}

static int drain(struct mink_vfio *dev, struct mink_vfio_eq *eq)
{
	int result = 0;

	while ((*(volatile uint8_t *)&entry(eq, eq->consumer)->owner & 1) ==
	       mink_ring_owner(eq->consumer, LOG_SIZE)) {
		/* Read the rest of the EQE only after its owner bit has shown it complete. */
		mink_vfio_barrier();
		result |= handle(dev, entry(eq, eq->consumer++));
	}
	arm(dev, eq);
	return result;
}

int mink_vfio_eqs_poll(struct mink_vfio *dev, int milliseconds)
{
	struct pollfd fds[MINK_VFIO_VECTORS];
	eventfd_t interrupts;
	int result = 0;

	for (int i = 0; i < MINK_VFIO_VECTORS; i++)
		fds[i] = (struct pollfd){ dev->eqs[i].live ? dev->eqs[i].eventfd : -1, POLLIN };
	poll(fds, MINK_VFIO_VECTORS, milliseconds);
	for (int i = 0; i < MINK_VFIO_VECTORS; i++)
		if (fds[i].revents && !eventfd_read(fds[i].fd, &interrupts))
			result |= drain(dev, &dev->eqs[i]);
	return result;
}

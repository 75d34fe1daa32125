// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Bringing the function up and down, as a table of stages. */
#include <stdio.h>

#include <firmware-iface/hca.h>
#include <firmware-iface/port.h>

#include "device.h"

int mink_vfio_query_caps(struct mink_vfio *dev, enum mink_cap_page page, uint8_t *caps)
{
	uint8_t in[MINK_IN_BYTES] = {}, out[MINK_HCA_CAP_BYTES];

	mink_set(in, MINK_IN_OP_MOD, page << 1 | 1);
	if (mink_vfio_exec(dev, MINK_OP_QUERY_HCA_CAP, in, sizeof(in), out, sizeof(out)))
		return -1;
	memcpy(caps, mink_at(out, MINK_HCA_CAP_CAPABILITY), MINK_CAP_BYTES);
	return 0;
}

static int enable(struct mink_vfio *dev)
{
	return mink_vfio_exec_on(dev, MINK_OP_ENABLE_HCA, 0, NULL);
}

static int disable(struct mink_vfio *dev)
{
	return mink_vfio_exec_on(dev, MINK_OP_DISABLE_HCA, 0, NULL);
}

/* Keeps firmware's defaults, but turns off command checksums, since mailboxes are not signed. */
static int set_caps(struct mink_vfio *dev)
{
	uint8_t in[MINK_IN_BYTES] = {}, caps[MINK_HCA_CAP_BYTES];

	mink_set(in, MINK_IN_OP_MOD, MINK_CAP_PAGE_GENERAL << 1 | 1);
	if (mink_vfio_exec(dev, MINK_OP_QUERY_HCA_CAP, in, sizeof(in), caps, sizeof(caps)))
		return -1;
	memset(caps, 0, MINK_IN_BYTES);
	mink_set(mink_at(caps, MINK_HCA_CAP_CAPABILITY), MINK_CAP_CMDIF_CHECKSUM, 0);
	return mink_vfio_exec(dev, MINK_OP_SET_HCA_CAP, caps, sizeof(caps), NULL, 0);
}

static int give_pages(struct mink_vfio *dev)
{
	return -(mink_vfio_exec_on(dev, MINK_OP_SET_ISSI, MINK_ISSI, NULL) ||
		 mink_vfio_pages_startup(dev, MINK_QUERY_PAGES_BOOT) || set_caps(dev) ||
		 mink_vfio_pages_startup(dev, MINK_QUERY_PAGES_INIT));
}

static int init(struct mink_vfio *dev)
{
	/* INIT_HCA's input ends with a software owner id, which the driver leaves zero. */
	uint8_t in[2 * MINK_IN_BYTES] = {};

	return mink_vfio_exec(dev, MINK_OP_INIT_HCA, in, sizeof(in), NULL, 0);
}

static int teardown(struct mink_vfio *dev)
{
	return mink_vfio_exec_on(dev, MINK_OP_TEARDOWN_HCA, 0, NULL);
}

static int read_identity(struct mink_vfio *dev)
{
	uint8_t in[MINK_IN_BYTES] = {}, out[MINK_QUERY_VPORT_OUT_BYTES];
	const uint8_t *vport = mink_at(out, MINK_QUERY_VPORT_OUT_CONTEXT);

	if (mink_vfio_query_caps(dev, MINK_CAP_PAGE_GENERAL, dev->caps) ||
	    mink_vfio_exec(dev, MINK_OP_QUERY_NIC_VPORT_CONTEXT, in, sizeof(in), out, sizeof(out)))
		return -1;
	memcpy(dev->mac, mink_at(vport, MINK_VPORT_MAC) + 2, sizeof(dev->mac));
	return 0;
}

static int alloc_uar(struct mink_vfio *dev)
{
	if (mink_vfio_exec_on(dev, MINK_OP_ALLOC_UAR, 0, &dev->uar))
		return -1;
	if (dev->uar >= dev->bar_bytes / MINK_PAGE)
		return mink_vfio_fail(EIO, "doorbell page %u is outside the BAR", dev->uar);
	return 0;
}

static int dealloc_uar(struct mink_vfio *dev)
{
	return mink_vfio_exec_on(dev, MINK_OP_DEALLOC_UAR, dev->uar, NULL);
}

static int alloc_pd(struct mink_vfio *dev)
{
	return mink_vfio_exec_on(dev, MINK_OP_ALLOC_PD, 0, &dev->pd);
}

static int dealloc_pd(struct mink_vfio *dev)
{
	return mink_vfio_exec_on(dev, MINK_OP_DEALLOC_PD, dev->pd, NULL);
}

static const struct stage {
	int (*up)(struct mink_vfio *dev);
	int (*down)(struct mink_vfio *dev);
	bool partial; /* `up` can fail half-way, so `down` must run even then */
} stages[] = {
	{ mink_vfio_pci_open, mink_vfio_pci_close, true },
	{ mink_vfio_cmd_start, mink_vfio_cmd_stop, true },
	{ enable, disable },
	{ give_pages, mink_vfio_pages_reclaim, true },
	{ init, teardown },
	{ read_identity },
	{ alloc_uar, dealloc_uar },
	{ mink_vfio_eqs_start, mink_vfio_eqs_stop, true },
	{ alloc_pd, dealloc_pd },
};

static int parse_address(struct mink_vfio *dev, const char *pci)
{
	unsigned int domain = 0, bus, device, function;
	char more;

	if (sscanf(pci, "%2x:%2x.%1x%c", &bus, &device, &function, &more) != 3 &&
	    sscanf(pci, "%5x:%2x:%2x.%1x%c", &domain, &bus, &device, &function, &more) != 4)
		return mink_vfio_fail(EINVAL, "'%s' is not a PCI address such as 0000:01:00.0",
				      pci);
	snprintf(dev->pci, sizeof(dev->pci), "%04x:%02x:%02x.%x", domain, bus, device, function);
	return 0;
}

struct mink_vfio *mink_vfio_open(const char *pci)
{
	struct mink_vfio *dev = mink_vfio_alloc(sizeof(*dev));
	int result;

	if (!dev)
		return NULL;
	result = parse_address(dev, pci);
	for (size_t i = 0; !result && i < sizeof(stages) / sizeof(*stages); i++) {
		result = stages[i].up(dev);
		dev->stages += !result || stages[i].partial;
	}
	if (!result)
		return dev;
	mink_vfio_unwind(mink_vfio_close, dev);
	return NULL;
}

int mink_vfio_close(struct mink_vfio *dev)
{
	int result = 0;

	while (!LIST_EMPTY(&dev->cqs)) {
		struct mink_vfio_cq *cq = LIST_FIRST(&dev->cqs);

		while (!LIST_EMPTY(&cq->qps))
			result |= mink_vfio_qp_destroy(LIST_FIRST(&cq->qps));
		result |= mink_vfio_cq_destroy(cq);
	}
	/* Report the first error, since later stages often fail only because of it. */
	while (dev->stages--) {
		const struct stage *stage = &stages[dev->stages];

		if (stage->down && result)
			mink_vfio_unwind(stage->down, dev);
		else if (stage->down)
			result = stage->down(dev);
	}
	free(dev);
	return result;
}

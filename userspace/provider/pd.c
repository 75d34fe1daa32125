// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Domains: protection, parent, thread and XRC. */
#include <stdlib.h>

#include "mink.h"

#define PARENT_ATTRS \
	(IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)

static struct ibv_pd *mink_alloc_pd(struct ibv_context *ibcontext)
{
	struct mink_pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp resp;
	struct ibv_alloc_pd cmd;
	int err;

	if (!pd)
		return NULL;
	err = ibv_cmd_alloc_pd(ibcontext, &pd->ibv, &cmd, sizeof(cmd), &resp, sizeof(resp));
	return err ? mink_refuse(pd, err) : &pd->ibv;
}

static struct ibv_pd *mink_import_pd(struct ibv_context *ibcontext, uint32_t handle)
{
	struct mink_pd *pd = calloc(1, sizeof(*pd));

	if (!pd)
		return NULL;
	pd->ibv = (struct ibv_pd){ .context = ibcontext, .handle = handle };
	return &pd->ibv;
}

static struct ibv_pd *mink_alloc_parent_domain(struct ibv_context *ibcontext,
					       struct ibv_parent_domain_init_attr *attr)
{
	bool allocates = attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS;
	struct mink_pd *domain;

	if (!attr->pd || to_mink_pd(attr->pd)->parent.pd ||
	    !check_comp_mask(attr->comp_mask, PARENT_ATTRS) ||
	    (allocates && (!attr->alloc || !attr->free)))
		return mink_refuse(NULL, EINVAL);

	domain = calloc(1, sizeof(*domain));
	if (!domain)
		return NULL;
	ibv_initialize_parent_domain(&domain->ibv, attr->pd);
	domain->parent.pd = attr->pd;
	domain->parent.td = attr->td;
	if (allocates) {
		domain->parent.alloc = attr->alloc;
		domain->parent.free = attr->free;
	}
	if (attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)
		domain->parent.pd_context = attr->pd_context;

	to_mink_pd(attr->pd)->users++;
	if (attr->td)
		to_mink_td(attr->td)->users++;
	return &domain->ibv;
}

static void mink_unimport_pd(struct ibv_pd *ibpd)
{
	struct mink_pd *pd = to_mink_pd(ibpd);

	if (pd->parent.pd)
		to_mink_pd(pd->parent.pd)->users--;
	if (pd->parent.td)
		to_mink_td(pd->parent.td)->users--;
	free(pd);
}

static int mink_dealloc_pd(struct ibv_pd *ibpd)
{
	const struct mink_pd *pd = to_mink_pd(ibpd);
	int err;

	if (pd->users)
		return EBUSY;
	err = pd->parent.pd ? 0 : ibv_cmd_dealloc_pd(ibpd);
	if (!err)
		mink_unimport_pd(ibpd);
	return err;
}

/*
 * A thread domain only turns off locking. It needs no UAR of its own, because a doorbell is a
 * single store and so threads can share one.
 */
static struct ibv_td *mink_alloc_td(struct ibv_context *ibcontext, struct ibv_td_init_attr *attr)
{
	struct mink_td *td;

	if (attr->comp_mask)
		return mink_refuse(NULL, EINVAL);
	td = calloc(1, sizeof(*td));
	if (!td)
		return NULL;
	td->ibv.context = ibcontext;
	return &td->ibv;
}

static int mink_dealloc_td(struct ibv_td *ibtd)
{
	struct mink_td *td = to_mink_td(ibtd);

	if (td->users)
		return EBUSY;
	free(td);
	return 0;
}

static struct ibv_xrcd *mink_open_xrcd(struct ibv_context *ibcontext,
				       struct ibv_xrcd_init_attr *attr)
{
	struct verbs_xrcd *xrcd = calloc(1, sizeof(*xrcd));
	struct ib_uverbs_open_xrcd_resp resp;
	struct ibv_open_xrcd cmd;
	int err;

	if (!xrcd)
		return NULL;
	err = ibv_cmd_open_xrcd(ibcontext, xrcd, sizeof(*xrcd), attr, &cmd, sizeof(cmd), &resp,
				sizeof(resp));
	return err ? mink_refuse(xrcd, err) : &xrcd->xrcd;
}

static int mink_close_xrcd(struct ibv_xrcd *ibxrcd)
{
	struct verbs_xrcd *xrcd = container_of(ibxrcd, struct verbs_xrcd, xrcd);
	int err = ibv_cmd_close_xrcd(xrcd);

	if (!err)
		free(xrcd);
	return err;
}

const struct verbs_context_ops mink_pd_ops = {
	.alloc_pd = mink_alloc_pd,
	.alloc_parent_domain = mink_alloc_parent_domain,
	.dealloc_pd = mink_dealloc_pd,
	.import_pd = mink_import_pd,
	.unimport_pd = mink_unimport_pd,
	.alloc_td = mink_alloc_td,
	.dealloc_td = mink_dealloc_td,
	.open_xrcd = mink_open_xrcd,
	.close_xrcd = mink_close_xrcd,
};

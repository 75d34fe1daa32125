/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Differences between kernels. Kbuild probes for each, since stable releases take some of them. */
#ifndef MINK_COMPAT_H
#define MINK_COMPAT_H

#ifdef MINK_HAS_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifndef MINK_HAS_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

/* The last parameters of reg_user_mr. We offer no DMA handles, so the core never passes one. */
#ifdef MINK_HAS_DMAH
#define MINK_REG_MR_UDATA struct ib_dmah *dmah, struct ib_udata *udata
#else
#define MINK_REG_MR_UDATA struct ib_udata *udata
#endif

/* Where it has this name, kernel users cannot resize a CQ. */
#ifdef MINK_HAS_RESIZE_USER_CQ
#define MINK_RESIZE_CQ_OP resize_user_cq
#define MINK_CQ_ENTRIES unsigned int
#else
#define MINK_RESIZE_CQ_OP resize_cq
#define MINK_CQ_ENTRIES int
#endif

/* Whether the core turns the network device's events into port events. */
#define MINK_CORE_WATCHES_PORT __is_defined(MINK_HAS_CORE_PORT_EVENTS)

#endif

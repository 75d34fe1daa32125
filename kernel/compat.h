/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Differences between kernels. Kbuild probes for each one, because stable releases backport some of
 * them and the version number therefore does not tell.
 */
#ifndef MINK_COMPAT_H
#define MINK_COMPAT_H

#ifdef MINK_HAS_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifndef MINK_HAS_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

/*
 * The parameter that reg_user_mr and reg_user_mr_dmabuf gained. The driver does not support DMA
 * handles, so the RDMA core always passes NULL.
 */
#ifdef MINK_HAS_DMAH
#define MINK_DMAH , struct ib_dmah *dmah
#else
#define MINK_DMAH
#endif

/* Kernels that call the operation resize_user_cq do not let kernel users resize a CQ. */
#ifdef MINK_HAS_RESIZE_USER_CQ
#define MINK_RESIZE_CQ_OP resize_user_cq
#define MINK_CQ_ENTRIES unsigned int
#else
#define MINK_RESIZE_CQ_OP resize_cq
#define MINK_CQ_ENTRIES int
#endif

/* The parameter that counter_bind_qp and counter_unbind_qp gained along with counter_init. */
#ifdef MINK_HAS_COUNTER_INIT
#define MINK_COUNTER_PORT , u32 port
#else
#define MINK_COUNTER_PORT
#endif

/* A paged region's counters. Later kernels count the events as well as their pages. */
#ifdef MINK_HAS_ODP_HANDLED
#define MINK_ODP_COUNTERS(X) \
	X(faults) X(faults_handled) X(invalidations) X(invalidations_handled) X(prefetch)
#define mink_odp_count(counters, name, pages) \
	(atomic64_add(pages, &(counters)->name), atomic64_inc(&(counters)->name##_handled))
#else
#define MINK_ODP_COUNTERS(X) X(faults) X(invalidations) X(prefetch)
#define mink_odp_count(counters, name, pages) atomic64_add(pages, &(counters)->name)
#endif

#ifdef MINK_HAS_MUTABLE_CYCLECOUNTER
#define MINK_CYCLECOUNTER struct cyclecounter
#else
#define MINK_CYCLECOUNTER const struct cyclecounter
#endif

#ifdef MINK_HAS_PERIOD_IN_OPS
#define mink_reporter_create devlink_health_reporter_create
#else
#define mink_reporter_create(devlink, ops, priv) \
	devlink_health_reporter_create(devlink, ops, 0, priv)
#endif

/* Defines a callback for the number of receive queues, which older kernels ask get_rxnfc for. */
#ifdef MINK_HAS_RX_RING_COUNT
#define MINK_RX_RING_COUNT_OP get_rx_ring_count
#define MINK_DEFINE_RX_RING_COUNT(name)            \
	static u32 name(struct net_device *netdev) \
	{                                          \
		return netdev->real_num_rx_queues; \
	}
#else
#define MINK_RX_RING_COUNT_OP get_rxnfc
#define MINK_DEFINE_RX_RING_COUNT(name)                                                    \
	static int name(struct net_device *netdev, struct ethtool_rxnfc *info, u32 *rules) \
	{                                                                                  \
		info->data = netdev->real_num_rx_queues;                                   \
		return info->cmd == ETHTOOL_GRXRINGS ? 0 : -EOPNOTSUPP;                    \
	}
#endif

/* Whether the RDMA core itself turns the network device's events into port events. */
#define MINK_CORE_WATCHES_PORT __is_defined(MINK_HAS_CORE_PORT_EVENTS)

#endif

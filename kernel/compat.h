/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Differences between kernels. Kbuild probes for each, since stable releases take some of them. */
#ifndef MINK_COMPAT_H
#define MINK_COMPAT_H

#ifdef MINK_HAS_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#endif

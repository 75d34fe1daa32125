// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Letting a guest's doorbells pile up.
 *
 * Each write to the BAR is a message. If it wakes us, it costs the guest's CPU several times as much
 * as if it only waits in the socket. So we take naps from which nothing wakes us, for as long as the
 * guest fills them with writes. A guest that waits for each answer loses one nap in PRICE writes.
 */
#include "device.h"

#define NAP_US 200
/* This many writes pay for a nap. One WQE that is written to the BAR whole has fewer. */
#define LEAST_WRITES 10
/* A write that has woken us earns a credit of 1. A nap earns or loses this much, and needs it. */
#define PRICE 512
#define MOST_CREDIT (8 * PRICE)

bool mink_nap(struct nap *nap)
{
	if (nap->taken)
		nap->credit += nap->writes >= LEAST_WRITES ? PRICE : -PRICE;
	else
		nap->credit += nap->writes > 0;
	nap->credit = MIN(nap->credit, MOST_CREDIT);
	nap->writes = 0;
	nap->taken = nap->credit >= PRICE;
	if (nap->taken)
		g_usleep(NAP_US);
	return nap->taken;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The dynamically connected transport. docs/dc.md describes its protocol, which is mink's own.
 *
 * An initiator (DCI, dci.c) is a QP that has a session with one target at a time. A target (DCT,
 * dct.c) keeps a responder (DCR, dcr.c) for each DCI that has connected to it. A DCR is a QP that
 * the guest never sees, so within a session both ends run the code of RC.
 */
#ifndef MINK_CORE_RDMA_DC_H
#define MINK_CORE_RDMA_DC_H

#include "core/queue/wq.h"
#include "core/wire/roce.h"
#include "firmware-iface/dct.h"

/* A DCI connects again after being idle for this long, and a DCR is kept for much longer. */
#define MINK_DCI_IDLE (1000 * MINK_MSEC)
#define MINK_DCR_IDLE (10 * MINK_DCI_IDLE)

struct mink_qp;
struct mink_request;

struct mink_dct {
	struct mink_obj obj;
	u8 ctx[MINK_DCTC_BYTES];
	struct mink_obj *pd;
	struct mink_srq *srq;
	struct mink_cq *cq;
	bool armed; /* the next wrong key raises an event */
	void *responders; /* a tsearch() tree, ordered by the numbers and GIDs of their DCIs */
};

enum mink_handshake {
	MINK_HANDSHAKE_NONE,
	MINK_HANDSHAKE_DUE, /* a DCI's CONNECT, or a DCR's ACCEPT, has yet to be sent */
	MINK_HANDSHAKE_SENT,
	MINK_HANDSHAKE_DONE,
};

/* A DCI's or a DCR's session. The other end is in the QP's address vector and its remote_qpn. */
struct mink_dc {
	struct mink_dct *dct; /* NULL except in a DCR */
	u64 key;
	u64 last_used;
	u32 session;
	u32 first_psn;
	u32 nonce; /* pairs an ACCEPT with its CONNECT */
	enum mink_handshake handshake;
	bool entered; /* in its DCT's tree */
};

/* dci.c: returns true if the request's target is connected, and otherwise works towards that. */
bool mink_dci_reach(struct mink_function *fn, struct mink_qp *qp,
		    const struct mink_request *request);
void mink_dci_take_accept(struct mink_function *fn, struct mink_qp *qp,
			  const struct mink_packet *packet);

/* dct.c */
extern const struct mink_class mink_dct_class;
mink_handler mink_create_dct, mink_query_dct, mink_arm_dct, mink_drain_dct, mink_destroy_dct;
/* Whether the DCT takes a CONNECT with that key. A wrong one is counted. */
bool mink_dct_admits(struct mink_function *fn, struct mink_dct *dct, u64 key);

/* dcr.c: returns why the packet is dropped, with a report begun, or NULL. */
extern const struct mink_class mink_dcr_class;
const char *mink_dcr_receive(struct mink_function *fn, struct mink_dct *dct,
			     const struct mink_frame *frame, const struct mink_packet *packet);
void mink_dcr_send_accept(struct mink_function *fn, struct mink_qp *dcr);
/* Completes what the DCR has begun, and destroys it. */
void mink_dcr_close(struct mink_function *fn, struct mink_qp *dcr);

#endif

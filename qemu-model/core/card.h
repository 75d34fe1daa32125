/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole card. Only the files beside this one see it. */
#ifndef MINK_CORE_CARD_H
#define MINK_CORE_CARD_H

#include "core/eth/flow.h"
#include "core/fw/firmware.h"
#include "core/fw/gateway.h"
#include "core/queue/queues.h"
#include "core/rdma/qp.h"
#include "core/wire/port.h"

/* One PCI function, with the state that each folder keeps for it and for its vport. */
struct mink_function_state {
	struct mink_function fn;
	struct mink_queues queues;
	struct mink_firmware fw;

	struct mink_vport vport;
	struct mink_rdma_vport rdma;
	struct mink_eth_vport eth;
	struct mink_esw_vport esw;
};

struct mink_card {
	struct mink_runtime runtime;
	struct mink_faults faults;
	struct mink_port port;
	struct mink_health health;
	struct mink_board board;
	struct mink_gateway gateway;
	struct mink_timer flap_end;
	struct mink_timer unplug_end;

	struct mink_function_state pf;
	struct mink_function_state *vfs; /* config.vfs of them, enabled or not */

	struct mink_esw_tables esw_tables;
	/* Where the e-switch puts a frame as it gives it a VLAN tag, and as it takes one away. */
	u8 tagged[MINK_MAX_PORT_MTU + MINK_VLAN_TAG], untagged[MINK_MAX_PORT_MTU];
	u32 received; /* frames since the last run */
};

/* function.c */
void mink_function_init(struct mink_function_state *state, struct mink_card *card,
			unsigned int number);
void mink_function_reset(struct mink_function *fn);
u64 mink_function_read(struct mink_function *fn, u32 offset, unsigned int size);
void mink_function_write(struct mink_function *fn, u32 offset, u64 value, unsigned int size);
void mink_raise_interrupts(struct mink_runtime *runtime);

/* eswitch.c */
void mink_eswitch_init(struct mink_card *card);

/* migration.c: the card to load into is a new one, which must be destroyed if that fails. */
void *mink_card_save(struct mink_card *card, size_t *len);
bool mink_card_load(struct mink_card *card, const void *data, size_t len,
		    char error[MINK_ERROR_BYTES]);

/* inject.c */
void mink_inject_init(struct mink_card *card);
/* Puts all the rules in `text` in force, or none of them. */
bool mink_inject_rules(struct mink_card *card, const char *text, char error[MINK_ERROR_BYTES]);

#endif

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The table that maps the user index in a CQE to the QP or SRQ which the CQE completes. */
#include <stdlib.h>

#include "mink.h"

/* Called when the free list is empty. Adds the lowest index that has never been used. */
static int grow(struct mink_uidx_table *uidx_table)
{
	uint32_t index = uidx_table->highest + 1;
	struct mink_uidx_entry **chunk;

	if (index > MINK_NUMBER_MASK)
		return ENOMEM;
	chunk = &uidx_table->chunks[index >> MINK_LOG_UIDX_CHUNK];
	if (!*chunk)
		*chunk = calloc(mink_ring_size(MINK_LOG_UIDX_CHUNK), sizeof(**chunk));
	if (!*chunk)
		return ENOMEM;

	uidx_table->highest = index;
	uidx_table->first_free = index;
	return 0;
}

int mink_uidx_add(struct mink_uidx_table *uidx_table, struct mink_qp *qp, struct mink_srq *srq,
		  uint32_t *index)
{
	struct mink_uidx_entry *entry;
	int err;

	pthread_mutex_lock(&uidx_table->lock);
	err = uidx_table->first_free ? 0 : grow(uidx_table);
	if (!err) {
		*index = uidx_table->first_free;
		entry = mink_uidx_lookup(uidx_table, *index);
		uidx_table->first_free = entry->next_free;
		*entry = (struct mink_uidx_entry){ .qp = qp, .srq = srq };
	}
	pthread_mutex_unlock(&uidx_table->lock);
	return err;
}

/* The caller has purged all CQEs with this index. Removing index 0 does nothing. */
void mink_uidx_remove(struct mink_uidx_table *uidx_table, uint32_t index)
{
	if (!index)
		return;
	pthread_mutex_lock(&uidx_table->lock);
	*mink_uidx_lookup(uidx_table, index) =
		(struct mink_uidx_entry){ .next_free = uidx_table->first_free };
	uidx_table->first_free = index;
	pthread_mutex_unlock(&uidx_table->lock);
}

void mink_uidx_table_free(struct mink_uidx_table *uidx_table)
{
	for (uint32_t i = 0; i <= uidx_table->highest >> MINK_LOG_UIDX_CHUNK; i++)
		free(uidx_table->chunks[i]);
	pthread_mutex_destroy(&uidx_table->lock);
}

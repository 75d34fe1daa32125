// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The table that leads from the user index in a CQE to the queue that it completes. */
#include <stdlib.h>

#include "mink.h"

/* Puts an index that was never used on the empty free list. */
static int grow(struct mink_owners *owners)
{
	uint32_t index = owners->highest + 1;
	struct mink_owner **chunk;

	if (index > MINK_NUMBER_MASK)
		return ENOMEM;
	chunk = &owners->chunks[index >> MINK_LOG_OWNER_CHUNK];
	if (!*chunk)
		*chunk = calloc(mink_ring_size(MINK_LOG_OWNER_CHUNK), sizeof(**chunk));
	if (!*chunk)
		return ENOMEM;

	owners->highest = index;
	owners->first_free = index;
	return 0;
}

int mink_owner_add(struct mink_owners *owners, struct mink_qp *qp, struct mink_srq *srq,
		   uint32_t *index)
{
	struct mink_owner *owner;
	int err;

	pthread_mutex_lock(&owners->lock);
	err = owners->first_free ? 0 : grow(owners);
	if (!err) {
		*index = owners->first_free;
		owner = mink_owner_at(owners, *index);
		owners->first_free = owner->next_free;
		*owner = (struct mink_owner){ .qp = qp, .srq = srq };
	}
	pthread_mutex_unlock(&owners->lock);
	return err;
}

/* No CQ may still hold an entry with this index. Removing index 0 does nothing. */
void mink_owner_remove(struct mink_owners *owners, uint32_t index)
{
	if (!index)
		return;
	pthread_mutex_lock(&owners->lock);
	*mink_owner_at(owners, index) = (struct mink_owner){ .next_free = owners->first_free };
	owners->first_free = index;
	pthread_mutex_unlock(&owners->lock);
}

void mink_owners_free(struct mink_owners *owners)
{
	for (uint32_t i = 0; i <= owners->highest >> MINK_LOG_OWNER_CHUNK; i++)
		free(owners->chunks[i]);
	pthread_mutex_destroy(&owners->lock);
}

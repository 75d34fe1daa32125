// SPDX-License-Identifier: GPL-2.0-or-later
/* Object tables and reference counts. */
#include "core/cq.h"
#include "core/eq.h"
#include "core/eth.h"
#include "core/flow.h"
#include "core/mkey.h"
#include "core/qp.h"

static const struct mink_class plain = { sizeof(struct mink_obj), NULL };

static const struct {
	const struct mink_class *class;
	u8 log_max; /* 0: takes its numbers from the type before it */
	u16 first;
} types[MINK_OBJ_TYPES] = {
	[MINK_OBJ_UAR] = { &plain, MINK_LOG_MAX_UAR, MINK_FIRST_UAR },
	[MINK_OBJ_PD] = { &plain, MINK_LOG_MAX_PD, 1 },
	[MINK_OBJ_XRCD] = { &plain, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_TRANSPORT_DOMAIN] = { &plain, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_Q_COUNTER] = { &mink_q_counter_class, MINK_LOG_MAX_Q_COUNTER, 1 },
	[MINK_OBJ_EQ] = { &mink_eq_class, MINK_LOG_MAX_EQ, 1 },
	[MINK_OBJ_CQ] = { &mink_cq_class, MINK_LOG_MAX_CQ, 1 },
	[MINK_OBJ_MKEY] = { &mink_mkey_class, MINK_LOG_MAX_MKEY, (MINK_RESERVED_LKEY >> 8) + 1 },
	[MINK_OBJ_UMEM] = { &plain, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_QP] = { &mink_qp_class, MINK_LOG_MAX_QP, 16 },
	[MINK_OBJ_SQ] = { &mink_eth_sq_class, 0, 0 },
	[MINK_OBJ_RQ] = { &mink_eth_rq_class, 0, 0 },
	[MINK_OBJ_RMP] = { &mink_srq_class, MINK_LOG_MAX_SRQ, 1 },
	[MINK_OBJ_XRC_SRQ] = { &mink_srq_class, 0, 0 },
	[MINK_OBJ_MCG] = { &mink_mcg_class, MINK_LOG_MAX_MCG, 0 },
	[MINK_OBJ_TIS] = { &mink_tis_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_TIR] = { &mink_tir_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_RQT] = { &mink_rqt_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_FLOW_TABLE] = { &mink_flow_table_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_FLOW_GROUP] = { &mink_flow_group_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_FLOW_ENTRY] = { &mink_flow_entry_class, MINK_LOG_MAX_OTHER, 0 },
};

bool mink_objects_init(struct mink_objects *objects)
{
	struct mink_table *table = NULL;

	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		if (types[type].log_max) {
			table = &objects->spaces[type];
			table->size = BIT(types[type].log_max);
			table->first = types[type].first;
			table->next = table->first;
			table->slots = calloc(table->size, sizeof(*table->slots));
			if (!table->slots)
				return false;
		}
		objects->table[type] = table;
	}
	return true;
}

void mink_objects_free(struct mink_objects *objects)
{
	for (int type = 0; type < MINK_OBJ_TYPES; type++)
		free(objects->spaces[type].slots);
}

void *mink_obj_create(struct mink_dev *dev, enum mink_type type)
{
	struct mink_table *table = dev->objects.table[type];
	struct mink_obj *obj;

	if (table->first + table->used == table->size)
		return NULL;
	obj = calloc(1, types[type].class->size);
	if (!obj)
		return NULL;

	do {
		obj->id = table->next;
		table->next = obj->id + 1 == table->size ? table->first : obj->id + 1;
	} while (table->slots[obj->id]);

	obj->type = type;
	table->slots[obj->id] = obj;
	table->used++;
	if (obj->id >= table->end)
		table->end = obj->id + 1;
	dev->stats.objects++;
	return obj;
}

static void release(struct mink_dev *dev, struct mink_obj *obj)
{
	if (types[obj->type].class->release)
		types[obj->type].class->release(dev, obj);
}

static void forget(struct mink_dev *dev, struct mink_obj *obj)
{
	struct mink_table *table = dev->objects.table[obj->type];

	table->slots[obj->id] = NULL;
	table->used--;
	dev->stats.objects--;
	free(obj);
}

void mink_obj_destroy(struct mink_dev *dev, void *obj)
{
	release(dev, obj);
	forget(dev, obj);
}

static void for_each_object(struct mink_dev *dev,
			    void (*visit)(struct mink_dev *dev, struct mink_obj *obj))
{
	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		const struct mink_table *table = &dev->objects.spaces[type];

		for (u32 id = 0; id < table->end; id++)
			if (table->slots[id])
				visit(dev, table->slots[id]);
	}
}

void mink_objects_clear(struct mink_dev *dev)
{
	/* Two passes, because releasing an object touches those that it refers to. */
	for_each_object(dev, release);
	for_each_object(dev, forget);
	for (int type = 0; type < MINK_OBJ_TYPES; type++) {
		dev->objects.spaces[type].next = dev->objects.spaces[type].first;
		dev->objects.spaces[type].end = 0;
	}
}

void *mink_hold(struct mink_dev *dev, enum mink_type type, u32 id)
{
	struct mink_obj *obj = mink_find(dev, type, id);

	if (obj)
		obj->users++;
	return obj;
}

void mink_put(void *obj)
{
	if (obj)
		((struct mink_obj *)obj)->users--;
}

void *mink_list_alloc(struct mink_dev *dev, size_t bytes)
{
	void *list;

	if (bytes > MINK_MAX_LIST_MEMORY - dev->objects.list_memory)
		return NULL;
	list = calloc(1, bytes ? bytes : 1);
	if (list)
		dev->objects.list_memory += bytes;
	return list;
}

void mink_list_free(struct mink_dev *dev, void *list, size_t bytes)
{
	if (list)
		dev->objects.list_memory -= bytes;
	free(list);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The objects that commands create. Each has a number, and stays while others refer to it. */
#ifndef MINK_CORE_BASE_OBJECT_H
#define MINK_CORE_BASE_OBJECT_H

#include "core/base/state.h"
#include "core/base/table.h"

struct mink_function;

/* Saved state holds these numbers, so a new type goes at the end. */
enum mink_type {
	MINK_OBJ_UAR,
	MINK_OBJ_PD,
	MINK_OBJ_XRCD,
	MINK_OBJ_TRANSPORT_DOMAIN,
	MINK_OBJ_Q_COUNTER,
	MINK_OBJ_EQ,
	MINK_OBJ_CQ,
	MINK_OBJ_MKEY,
	MINK_OBJ_UMEM,
	MINK_OBJ_QP,
	MINK_OBJ_SQ,
	MINK_OBJ_RQ,
	MINK_OBJ_RMP,
	MINK_OBJ_XRC_SRQ,
	MINK_OBJ_MCG,
	MINK_OBJ_TIS,
	MINK_OBJ_TIR,
	MINK_OBJ_RQT,
	MINK_OBJ_FLOW_TABLE,
	MINK_OBJ_FLOW_GROUP,
	MINK_OBJ_FLOW_ENTRY,
	MINK_OBJ_FLOW_COUNTER,
	MINK_OBJ_MEMIC,
	MINK_OBJ_UCTX,
	MINK_OBJ_DCT,
	MINK_OBJ_DCR,
	MINK_OBJ_REFORMAT,
	MINK_OBJ_REWRITE,
	MINK_OBJ_RESERVED_QPN,
	MINK_OBJ_XRQ,
	MINK_OBJ_SCHED_ELEMENT,
	MINK_OBJ_TYPES,
};

/* The first member of every object, so that the functions below can use plain pointers. */
struct mink_obj {
	struct mink_function *fn;
	u32 id;
	u32 users;
	enum mink_type type;
	u16 uid; /* of the command that made it: 0, MINK_SHARED_UID or that of a context, which it holds */
};

struct mink_class {
	size_t size;
	/*
	 * Gives up the object's references and memory. It is also called for an object whose
	 * creation or loading failed half way.
	 */
	void (*release)(struct mink_function *fn, void *obj);
	/* Types are loaded in their order, so post_load may look into objects of earlier ones. */
	const struct mink_saved_field *fields;
	u8 more_timers; /* any object may have one timer */
};

/* Where a type's numbers start. Programs should not get by with the same ones on every node. */
enum mink_numbering {
	MINK_NUMBERS_FIXED,
	MINK_NUMBERS_BY_SEED, /* fixed, except in strict mode */
	MINK_NUMBERS_BY_NODE, /* from the MAC address, and in strict mode from the seed too */
};

struct mink_type_info {
	const struct mink_class *class;
	u8 log_max; /* 0 if the type shares the numbers of `shares`, which is an earlier one */
	u16 first; /* lower numbers are reserved */
	enum mink_numbering numbering;
	u16 reserved_top; /* so are this many of the highest */
	u8 log_vf_max; /* if a VF has fewer */
	enum mink_type shares;
};

struct mink_objects {
	const struct mink_type_info *types;
	struct mink_table spaces[MINK_OBJ_TYPES];
	struct mink_table *table[MINK_OBJ_TYPES]; /* each type's space */
	u32 count;
	u64 memory; /* bytes in the objects themselves */
	u64 list_memory; /* bytes that mink_list_alloc() has handed out */
};

void mink_objects_init(struct mink_function *fn, const struct mink_type_info *types);
/* Destroys every object, whether or not another refers to it. */
void mink_objects_clear(struct mink_objects *objects);
/* Chooses the number that the next object of each type gets, if that is free. */
void mink_objects_renumber(struct mink_function *fn);

/* Returns a zeroed object, or NULL at the type's limit or without memory. */
void *mink_obj_create(struct mink_function *fn, enum mink_type type);
/* The same with one of the last numbers, and without moving on in the cycle of numbers. */
void *mink_obj_create_high(struct mink_function *fn, enum mink_type type);
void mink_obj_destroy(void *obj);
/* Returns false if no context has that uid. */
bool mink_obj_set_uid(struct mink_obj *obj, u16 uid);

/* Returns the object if the command that is running may name it, and otherwise NULL. */
void *mink_lookup(struct mink_function *fn, enum mink_type type, u32 id);
/* The same, and keeps it from being destroyed until mink_put(), which ignores NULL. */
void *mink_hold(struct mink_function *fn, enum mink_type type, u32 id);
void mink_put(void *obj);

/*
 * Allocates zeroed memory of a size that the guest chose. Returns NULL if the function would then
 * hold more than its share of MINK_MAX_LIST_MEMORY.
 */
void *mink_list_alloc(struct mink_function *fn, size_t bytes);
void mink_list_free(struct mink_function *fn, void *list, size_t bytes);

/* object_save.c */
extern const struct mink_saved_field mink_obj_fields[], mink_objects_fields[];
mink_mover mink_move_ref, mink_move_refs;

#define MINK_TYPE_BIT(type) (1ULL << MINK_OBJ_##type)
#define MINK_SAVE_REF_AMONG(tag, member, type_bits, ...) \
	MINK_ROW(tag, member, mink_move_ref, void *, .types = type_bits, __VA_ARGS__)
#define MINK_SAVE_REF(tag, member, type, ...) \
	MINK_SAVE_REF_AMONG(tag, member, MINK_TYPE_BIT(type), __VA_ARGS__)
#define MINK_SAVE_REFS(tag, member, type, ...)                                           \
	MINK_ARRAY_ROW(tag, member, mink_move_ref, void *, .types = MINK_TYPE_BIT(type), \
		       __VA_ARGS__)
/* For an array of references, of which the u32 member `count` says how many are in use. */
#define MINK_SAVE_REF_LIST(tag, member, count, type_bits, ...)                              \
	MINK_ROW(tag, member, mink_move_refs, MINK_MEMBER(tag, member), .types = type_bits, \
		 .count_offset = offsetof(struct tag, count), __VA_ARGS__)

#endif

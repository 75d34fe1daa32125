/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device under test, which MINK_DEV names. */
#ifndef MINK_TEST_DEVICE_H
#define MINK_TEST_DEVICE_H

#include <infiniband/verbs.h>
#include <stdbool.h>

#define MINK_PORT 1

enum mink_stack {
	MINK_STACK_MINK,
	MINK_STACK_MLX5,
	MINK_STACK_RXE
};

enum mink_stack mink_stack(void);
struct ibv_context *mink_open_context(void);

/*
 * These return a context and a PD that are opened at first use. Each test runs in a process of its
 * own, and so has its own.
 */
struct ibv_context *mink_context(void);
struct ibv_pd *mink_pd(void);

/* Whether the model is in strict mode now. */
bool mink_device_is_strict(void);

struct ibv_device_attr mink_device_attr(void);
struct ibv_port_attr mink_port_attr(void);

/* The RoCEv2 GID for the netdev's global address of that family. */
struct ibv_gid_entry mink_gid(int family);
/* The index of the RoCEv2 GID that has this value, or -1. */
int mink_find_gid(const union ibv_gid *gid);

/* The next asynchronous event must be this one, about this QP, CQ or SRQ. */
void mink_expect_event(enum ibv_event_type type, const void *object);
/* Like mink_expect_event(), but discards events of other types. */
void mink_await_event(enum ibv_event_type type, const void *object);
bool mink_event_pending(void);

/* Reads a counter under the port's sysfs directory, such as "hw_counters/out_of_buffer". */
uint64_t mink_counter(const char *name);

/* Adds fault rules by running mink-fault. The formatted rules must contain no single quote. */
#define INJECT(format, ...) mink_shell("mink-fault '" format "'", ##__VA_ARGS__)
void mink_clear_faults(void);

#endif

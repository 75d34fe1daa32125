// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <limits.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "device.h"

#define MAX_GIDS 512

/* If MINK_DEV is not set there is nothing to test, so exit with kselftest's skip status. */
static __attribute__((constructor)) void require_device(void)
{
	if (!getenv("MINK_DEV")) {
		puts("1..0 # SKIP set MINK_DEV, MINK_NETDEV and MINK_GID, as \"mink run\" does");
		exit(MINK_EXIT_SKIP);
	}
	setenv("MINK_RANK", "0", 0);
	setenv("MINK_NODES", "1", 0);
}

enum mink_stack mink_stack(void)
{
	char link[PATH_MAX], driver[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/sys/class/infiniband/%s/device/driver",
		 mink_env("MINK_DEV"));
	if (readlink(link, driver, sizeof(driver) - 1) < 0)
		return MINK_STACK_RXE;
	if (!strcmp(basename(driver), "mink"))
		return MINK_STACK_MINK;
	return strcmp(basename(driver), "mlx5_core") ? MINK_STACK_RXE : MINK_STACK_MLX5;
}

struct ibv_context *mink_open_context(void)
{
	struct ibv_device **list = MUST_GET(ibv_get_device_list(NULL));
	const char *name = mink_env("MINK_DEV");
	struct ibv_context *context = NULL;

	for (struct ibv_device **device = list; *device; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			context = MUST_GET(ibv_open_device(*device));
	ibv_free_device_list(list);
	if (!context)
		mink_fail("libibverbs finds no device %s", name);
	return context;
}

struct ibv_context *mink_context(void)
{
	static struct ibv_context *context;

	if (!context)
		context = mink_open_context();
	return context;
}

struct ibv_pd *mink_pd(void)
{
	static struct ibv_pd *pd;

	if (!pd)
		pd = MUST_GET(ibv_alloc_pd(mink_context()));
	return pd;
}

struct ibv_device_attr mink_device_attr(void)
{
	struct ibv_device_attr attr;

	MUST(ibv_query_device(mink_context(), &attr));
	return attr;
}

struct ibv_port_attr mink_port_attr(void)
{
	struct ibv_port_attr attr;

	MUST(ibv_query_port(mink_context(), MINK_PORT, &attr));
	return attr;
}

/* The GIDs of RoCEv2, or of RoCEv1 if MINK_ROCE_V1 is set. */
static int usable_gids(struct ibv_gid_entry table[MAX_GIDS])
{
	uint32_t type = getenv("MINK_ROCE_V1") ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_ROCE_V2;
	ssize_t total = ibv_query_gid_table(mink_context(), table, MAX_GIDS, 0);
	int kept = 0;

	MUST(total < 0 ? -total : 0);
	for (int i = 0; i < total; i++)
		if (table[i].gid_type == type)
			table[kept++] = table[i];
	return kept;
}

struct ibv_gid_entry mink_gid(int family)
{
	unsigned int netdev = if_nametoindex(mink_env("MINK_NETDEV"));
	struct ibv_gid_entry table[MAX_GIDS];
	int count = usable_gids(table);

	for (int i = 0; i < count; i++) {
		const struct in6_addr *address = (const void *)&table[i].gid;

		if (table[i].ndev_ifindex == netdev && !IN6_IS_ADDR_LINKLOCAL(address) &&
		    family == (IN6_IS_ADDR_V4MAPPED(address) ? AF_INET : AF_INET6))
			return table[i];
	}
	mink_skip_on_borrowed_device(family == AF_INET ? "the port has no IPv4 address" :
							 "the port has no global IPv6 address");
	mink_fail("the port has no GID for IPv%d", family == AF_INET ? 4 : 6);
}

int mink_find_gid(const union ibv_gid *gid)
{
	struct ibv_gid_entry table[MAX_GIDS];
	int count = usable_gids(table);

	for (int i = 0; i < count; i++)
		if (!memcmp(&table[i].gid, gid, sizeof(*gid)))
			return table[i].gid_index;
	return -1;
}

static void take_event(enum ibv_event_type type, const void *object, bool pass_others)
{
	struct ibv_async_event event;

	do {
		if (!mink_readable(mink_context()->async_fd, MINK_PATIENCE_SECONDS))
			mink_fail("no event \"%s\" came", ibv_event_type_str(type));
		MUST(ibv_get_async_event(mink_context(), &event));
		ibv_ack_async_event(&event);
	} while (pass_others && event.event_type != type);

	if (event.event_type != type)
		mink_fail("event \"%s\" came instead of \"%s\"",
			  ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	if (object ? event.element.qp != object : event.element.port_num != MINK_PORT)
		mink_fail("event \"%s\" is about another object", ibv_event_type_str(type));
}

void mink_expect_event(enum ibv_event_type type, const void *object)
{
	take_event(type, object, false);
}

void mink_await_event(enum ibv_event_type type, const void *object)
{
	take_event(type, object, true);
}

bool mink_event_pending(void)
{
	return mink_readable(mink_context()->async_fd, 0);
}

static FILE *open_port_file(const char *name, const char *mode)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/%d/%s", mink_env("MINK_DEV"),
		 MINK_PORT, name);
	file = fopen(path, mode);
	if (!file)
		mink_fail("%s: %m", path);
	return file;
}

uint64_t mink_counter(const char *name)
{
	uint64_t value;
	FILE *file;

	mink_skip_on_borrowed_device("it reads counters that other traffic moves too");
	file = open_port_file("hw_counters/lifespan", "w");
	/* Without a lifespan of 0, the kernel returns cached values that are up to 10 ms old. */
	fputs("0", file);
	if (fclose(file))
		mink_fail("cannot set the counters' lifespan: %m");

	file = open_port_file(name, "r");
	if (fscanf(file, "%" SCNu64, &value) != 1)
		mink_fail("%s holds no number", name);
	fclose(file);
	return value;
}

/* A borrowed device has got none, and the test's result should stand. */
void mink_clear_faults(void)
{
	if (!getenv("MINK_BORROWED"))
		INJECT("clear");
}

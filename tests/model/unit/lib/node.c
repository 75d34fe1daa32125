// SPDX-License-Identifier: GPL-2.0-or-later
/* The host of one core: its memory, its timer and its interrupts. */
#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zlib.h>

#include "rig.h"

#define MEMORY_BYTES (256 << 20)

struct mink_rig mink_rig;
struct mink_rig_node mink_rig_nodes[4];

/* The first page is not memory, so that a null address fails. */
static uint8_t *find_memory(struct mink_rig_node *node, uint64_t addr, size_t len, uint8_t access)
{
	uint64_t page = (addr - node->pager.start) / MINK_PAGE;

	assert(!node->pager.start || page >= sizeof(node->pager.flags) ||
	       node->pager.flags[page] & access);
	node->dma_bytes += len;
	if (addr < MINK_PAGE || addr > MEMORY_BYTES || len > MEMORY_BYTES - addr)
		return NULL;
	return node->drv.memory + addr;
}

static bool mink_rig_dma_read(void *host, uint64_t addr, void *buf, size_t len)
{
	const uint8_t *memory = find_memory(host, addr, len, MINK_MTT_READ);

	if (memory)
		memcpy(buf, memory, len);
	return memory;
}

static bool mink_rig_dma_write(void *host, uint64_t addr, const void *buf, size_t len)
{
	uint8_t *memory = find_memory(host, addr, len, MINK_MTT_WRITE);

	if (memory)
		memcpy(memory, buf, len);
	return memory;
}

static bool mink_rig_dma_write_once(void *host, uint64_t addr, const void *buf, size_t len)
{
	struct mink_rig_node *node = host;

	assert(len && len <= 8);
	node->stored_once = addr;
	return mink_rig_dma_write(host, addr, buf, len);
}

static void mink_rig_interrupt(void *host, unsigned int vector)
{
	((struct mink_rig_node *)host)->interrupts[vector]++;
}

static void mink_rig_loop_back(void *host, const void *frame, size_t len)
{
	((struct mink_rig_node *)host)->looped_back++;
}

/* The last byte of a MAC address is its node's id. */
static int mink_rig_find_peer(void *host, const uint8_t *mac)
{
	return mac[0] & 1 ? -1 : mac[5] % MINK_MAX_PEERS;
}

static uint64_t mink_rig_now(void *host)
{
	return mink_rig.now + ((struct mink_rig_node *)host)->clock_skew;
}

static void mink_rig_set_timer(void *host, uint64_t deadline)
{
	struct mink_rig_node *node = host;

	node->deadline = deadline - node->clock_skew;
}

static void mink_rig_set_present(void *host, bool present)
{
	((struct mink_rig_node *)host)->absent = !present;
}

/* The qtest checks the fields of every event. Here, the sanitizers watch them being worked out. */
#define IGNORE(name, fields, names)                                        \
	static void mink_rig_ignore_##name(void *host, MINK_UNWRAP fields) \
	{                                                                  \
	}
MINK_TRACE_EVENTS(IGNORE)

static void mink_rig_trace_guest_error(void *host, const char *what, uint64_t detail)
{
	assert(what && *what);
	((struct mink_rig_node *)host)->last_error = what;
}

static void mink_rig_trace_fault(void *host, const char *fault, uint64_t detail)
{
	assert(*fault);
	((struct mink_rig_node *)host)->traced_faults++;
}

static void mink_rig_trace_drop(void *host, const char *why, uint64_t detail)
{
	assert(why && *why);
}

static void mink_rig_trace_cqe(void *host, uint32_t cqn, uint32_t qpn, uint16_t index,
			       const char *opcode, uint32_t length, const char *status)
{
	assert(opcode && *status);
}

#define LIST_IGNORED(name, fields, names) .name = mink_rig_ignore_##name,
static const struct mink_trace_ops trace_ops = {
	/* clang-format off */
	MINK_TRACE_EVENTS(LIST_IGNORED)
	.cqe = mink_rig_trace_cqe,
	.guest_error = mink_rig_trace_guest_error,
	.drop = mink_rig_trace_drop,
	.fault = mink_rig_trace_fault,
	/* clang-format on */
};

static const struct mink_host_ops ops = {
	.dma_read = mink_rig_dma_read,
	.dma_write = mink_rig_dma_write,
	.dma_write_once = mink_rig_dma_write_once,
	.interrupt = mink_rig_interrupt,
	.send = mink_rig_send,
	.loop_back = mink_rig_loop_back,
	.find_peer = mink_rig_find_peer,
	.now = mink_rig_now,
	.set_timer = mink_rig_set_timer,
	.set_present = mink_rig_set_present,
	.trace = &trace_ops,
};

static void mink_rig_write(struct mink_drv *drv, uint32_t offset, uint64_t value, unsigned int size)
{
	mink_bar_write(node_of(drv)->card, drv->function, offset, value, size);
	if (mink_rig.migration_bytes > 0)
		mink_rig_migrate(node_of(drv));
}

static void set_card(struct mink_rig_node *pf, struct mink_card *card)
{
	pf->card = card;
	for (uint32_t i = 0; i < pf->config.vfs; i++)
		((struct mink_rig_node *)pf->config.vf_hosts[i])->card = card;
}

const char *mink_rig_load(struct mink_rig_node *node, const void *state, size_t len)
{
	static char error[MINK_ERROR_BYTES];
	struct mink_card *card = mink_load(&node->pf->config, &ops, node->pf, state, len, error);

	if (!card)
		return error;
	mink_destroy(node->card);
	set_card(node->pf, card);
	return NULL;
}

void mink_rig_migrate(struct mink_rig_node *node)
{
	size_t len, again_len;
	void *state = mink_save(node->card, &len), *again;
	const char *error;

	node = node->pf;
	mink_rig.migration_bytes -= len;
	node->clock_skew = node->clock_skew ? 0 : 77 * SEC;
	node->deadline = MINK_NEVER;
	error = mink_rig_load(node, state, len);
	if (error)
		mink_drv_fail(__FILE__, __LINE__, "%s", error);
	again = mink_save(node->card, &again_len);
	expect_eq(again_len, len);
	expect_bytes(again, state, len);
	free(state);
	free(again);
}

void mink_rig_seal_state(uint8_t *state, size_t len)
{
	mink_store32(state + len - 4, crc32(0, state, len - 4));
}

static void close_node(struct mink_rig_node *node)
{
	mink_rig_forget(node);
	munmap(node->drv.memory, MEMORY_BYTES);
	memset(node, 0, sizeof(*node));
}

static void open_node(struct mink_rig_node *node, struct mink_rig_node *pf, uint8_t function)
{
	struct mink_drv *drv = &node->drv;

	drv->memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	expect(drv->memory != MAP_FAILED);
	drv->used = MINK_PAGE;
	drv->size = MEMORY_BYTES;
	drv->id = 1 + (node - A);
	drv->function = function;
	drv->write = mink_rig_write;
	node->pf = pf;
	node->deadline = MINK_NEVER;
}

void mink_rig_unplug(struct mink_rig_node *node)
{
	if (!node->card)
		return;
	mink_destroy(node->card);
	for (uint32_t i = 0; i < node->config.vfs; i++)
		close_node(node->config.vf_hosts[i]);
	close_node(node);
}

void mink_rig_plug(struct mink_rig_node *node, struct mink_config config)
{
	mink_rig_unplug(node);
	open_node(node, node, MINK_PF);
	for (uint32_t i = 0; i < config.vfs; i++)
		open_node(config.vf_hosts[i], node, i + 1);

	mink_drv_mac(node->drv.id, config.mac);
	config.memic = node->memic;
	node->config = config;
	set_card(node, mink_create(&config, &ops, node));
	expect(node->card);
}

void mink_rig_plug_pf(struct mink_rig_node *node, struct mink_config config,
		      struct mink_rig_node *first, struct mink_rig_node *second)
{
	config.vfs = 2;
	config.vf_hosts[0] = first;
	config.vf_hosts[1] = second;
	mink_rig_plug(node, config);
}

void mink_rig_restart(void)
{
	mink_rig_clear_link();
	for (struct mink_rig_node *node = A; node <= B; node++) {
		mink_rig_plug(node, MINK_RIG_CONFIG);
		mink_drv_start(&node->drv);
	}
}

void mink_rig_inject(struct mink_rig_node *node, const char *format, ...)
{
	char rules[1024], error[MINK_ERROR_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(rules, sizeof(rules), format, args);
	va_end(args);
	if (!mink_add_faults(node->card, rules, error))
		mink_drv_fail(__FILE__, __LINE__, "%s", error);
}

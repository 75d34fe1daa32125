// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libminkvfio against a mock of firmware that misbehaves as a card can and the model cannot.
 *
 *   vfio-firmware CASE
 *
 * This file takes the place of the library's pci.c, and the linker sends the library's calls of
 * ioctl(), poll(), usleep() and clock_gettime() here. Time passes, and the mock runs, only while
 * the library sleeps, so no result depends on the machine's speed.
 */
#include <err.h>
#include <linux/vfio.h>
#include <poll.h>
#include <time.h>

#include <firmware-iface/hca.h>
#include <vfio/device.h>

#define LOG_SLOTS 5
#define LOG_SLOT_BYTES 6
#define PAGES_PER_STAGE 4
#define MAX_MAPPINGS 256
#define NEVER INT64_MAX

#define require(condition)       \
	((condition) ? (void)0 : \
		       errx(1, "line %d: %s (%s)", __LINE__, #condition, mink_vfio_error()))

static struct {
	uint8_t bar[4 * MINK_PAGE];
	struct vfio_iommu_type1_dma_map mappings[MAX_MAPPINGS];
	size_t mapping_count;
	uint64_t pages[2 * PAGES_PER_STAGE];
	size_t page_count;
	unsigned int page_commands_to_refuse, page_commands_done;
	bool bus_master, counter_stopped, disabled;
	/* Times in milliseconds */
	int64_t now, busy_until, keeps_pages_until;
} mock __attribute__((aligned(8)));

static bool covers(uint64_t start, uint64_t bytes, uint64_t iova)
{
	return iova - start < bytes;
}

static void *translate(uint64_t iova)
{
	for (size_t i = 0; i < mock.mapping_count; i++)
		if (covers(mock.mappings[i].iova, mock.mappings[i].size, iova))
			return (void *)(uintptr_t)(mock.mappings[i].vaddr + iova -
						   mock.mappings[i].iova);
	return NULL;
}

/* Returns a slot that holds a command for firmware, if there is one. */
static struct mink_cmd_slot *pending_slot(void)
{
	struct mink_cmd_slot *slots = translate(mink_load64(mock.bar + MINK_ISEG_CMDQ_ADDR_H));

	for (size_t i = 0; slots && i < mink_ring_size(LOG_SLOTS); i++)
		if (slots[i].status_own & MINK_CMDQ_OWNER_DEVICE)
			return &slots[i];
	return NULL;
}

static void manage_pages(struct mink_cmd_slot *slot)
{
	size_t count = mink_get(slot->in, MINK_MANAGE_PAGES_IN_NUM_PAGES);

	if (mock.page_commands_to_refuse) {
		mock.page_commands_to_refuse--;
		mink_set(slot->out, MINK_OUT_STATUS, MINK_STATUS_INTERNAL_ERROR);
		return;
	}
	mock.page_commands_done++;
	if (mink_get(slot->in, MINK_IN_OP_MOD) == MINK_PAGES_GIVE) {
		const uint8_t *list = translate(be64toh(slot->in_ptr));

		require(mock.page_count + count <= 2 * PAGES_PER_STAGE);
		for (size_t i = 0; i < count; i++)
			mock.pages[mock.page_count++] = mink_load64(list + 8 * i);
	} else if (mock.now >= mock.keeps_pages_until) {
		uint8_t *list = translate(be64toh(slot->out_ptr));

		require(count <= mock.page_count);
		for (size_t i = 0; i < count; i++)
			mink_store64(list + 8 * i, mock.pages[--mock.page_count]);
		mink_set(slot->out, MINK_MANAGE_PAGES_OUT_NUM_PAGES, count);
	}
}

/* Commands that these tests are not about succeed, with an output of zeros. */
static void execute(struct mink_cmd_slot *slot)
{
	switch (mink_get(slot->in, MINK_IN_OPCODE)) {
	case MINK_OP_QUERY_PAGES:
		mink_set(slot->out, MINK_QUERY_PAGES_OUT_NUM_PAGES, PAGES_PER_STAGE);
		break;
	case MINK_OP_MANAGE_PAGES:
		manage_pages(slot);
		break;
	case MINK_OP_DISABLE_HCA:
		require(!mock.page_count);
		mock.disabled = true;
		break;
	}
	slot->status_own = 0;
}

static void run_firmware(int64_t milliseconds)
{
	struct mink_cmd_slot *slot = mock.bus_master ? pending_slot() : NULL;

	mock.now += milliseconds;
	if (!mock.counter_stopped)
		mink_store32(mock.bar + MINK_ISEG_HEALTH_COUNTER, mock.now);
	if (slot && mock.now >= mock.busy_until)
		execute(slot);
}

/* While the device can do DMA, its pages and the mailboxes of its commands must stay mapped. */
static void check_unmap(const struct vfio_iommu_type1_dma_unmap *unmap)
{
	const struct mink_cmd_slot *slot = mock.bus_master ? pending_slot() : NULL;

	require(!slot || !covers(unmap->iova, unmap->size, be64toh(slot->out_ptr)));
	for (size_t i = 0; mock.bus_master && i < mock.page_count; i++)
		require(!covers(unmap->iova, unmap->size, mock.pages[i]));
}

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	if (request == VFIO_IOMMU_UNMAP_DMA) {
		check_unmap(argument);
	} else {
		require(request == VFIO_IOMMU_MAP_DMA && mock.mapping_count < MAX_MAPPINGS);
		mock.mappings[mock.mapping_count++] = *(struct vfio_iommu_type1_dma_map *)argument;
	}
	return 0;
}

int __wrap_poll(struct pollfd *fds, nfds_t count, int milliseconds)
{
	run_firmware(milliseconds);
	return 0;
}

int __wrap_usleep(unsigned int microseconds)
{
	run_firmware(microseconds / 1000);
	return 0;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	*time = (struct timespec){ mock.now / 1000, mock.now % 1000 * 1000000 };
	return 0;
}

int mink_vfio_pci_open(struct mink_vfio *dev)
{
	mink_store32(mock.bar + MINK_ISEG_CMDIF_REV, MINK_CMDIF_REVISION << 16);
	mink_store32(mock.bar + MINK_ISEG_CMDQ_ADDR_L, LOG_SLOTS << 4 | LOG_SLOT_BYTES);
	mock.bus_master = true;
	dev->bar = mock.bar;
	dev->bar_bytes = sizeof(mock.bar);
	return 0;
}

void mink_vfio_pci_stop_dma(struct mink_vfio *dev)
{
	mock.bus_master = false;
}

int mink_vfio_pci_close(struct mink_vfio *dev)
{
	return 0;
}

/* Runs a command with an output mailbox, which firmware needs this long to complete. */
static int slow_command(struct mink_vfio *dev, int64_t milliseconds)
{
	uint8_t in[MINK_IN_BYTES] = {}, out[MINK_QUERY_ADAPTER_OUT_BYTES];

	mock.busy_until = mock.now + milliseconds;
	mink_set(in, MINK_IN_OPCODE, MINK_OP_QUERY_ADAPTER);
	return mink_vfio_command(dev, in, sizeof(in), out, sizeof(out));
}

static void expect_working(struct mink_vfio *dev)
{
	require(!slow_command(dev, 10000));
	require(!mink_vfio_close(dev) && mock.disabled);
}

static void expect_failure(struct mink_vfio *dev, int64_t within, const char *cause)
{
	int64_t start = mock.now;

	require(slow_command(dev, 1000000) && errno == EIO && strstr(mink_vfio_error(), cause));
	require(mock.now - start <= within);
	require(mink_vfio_close(dev));
}

static void syndrome_alone(struct mink_vfio *dev)
{
	mock.bar[MINK_ISEG_HEALTH_SYNDROME] = 8;
	expect_working(dev);
}

static void stall_alone(struct mink_vfio *dev)
{
	mock.counter_stopped = true;
	expect_working(dev);
}

static void syndrome_and_stall(struct mink_vfio *dev)
{
	mock.bar[MINK_ISEG_HEALTH_SYNDROME] = 8;
	mock.counter_stopped = true;
	expect_failure(dev, 3000, "has stopped, syndrome 0x8");
}

static void reset_request(struct mink_vfio *dev)
{
	mock.bar[MINK_ISEG_HEALTH_SYNDROME] = 1;
	mock.bar[MINK_ISEG_HEALTH_SEVERITY] = MINK_HEALTH_WANTS_RESET;
	expect_failure(dev, 10, "asks for a reset, syndrome 0x1");
}

static void command_timeout(struct mink_vfio *dev)
{
	expect_failure(dev, 61000, "did not answer QUERY_ADAPTER");
}

static void page_requests(struct mink_vfio *dev)
{
	for (int32_t count = -1; count <= 1; count++) {
		mock.page_commands_to_refuse = 5;
		mock.page_commands_done = 0;
		require(!mink_vfio_pages_request(dev, count) && mock.page_commands_done == 1);
	}
	require(!mink_vfio_close(dev) && mock.disabled);
}

static void late_pages(struct mink_vfio *dev)
{
	mock.keeps_pages_until = mock.now + 4000;
	require(!mink_vfio_close(dev) && mock.disabled);
}

static void kept_pages(struct mink_vfio *dev)
{
	int64_t start = mock.now;

	mock.keeps_pages_until = NEVER;
	require(mink_vfio_close(dev) && errno == EIO && strstr(mink_vfio_error(), "keeps 8 pages"));
	require(mock.now - start >= 5000 && mock.now - start < 6000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(struct mink_vfio *dev);
	} cases[] = {
		{ "syndrome-alone", syndrome_alone },
		{ "stall-alone", stall_alone },
		{ "syndrome-and-stall", syndrome_and_stall },
		{ "reset-request", reset_request },
		{ "command-timeout", command_timeout },
		{ "page-requests", page_requests },
		{ "late-pages", late_pages },
		{ "kept-pages", kept_pages },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			struct mink_vfio *dev = mink_vfio_open("01:00.0");

			require(dev);
			cases[i].run(dev);
			return 0;
		}
	}
	errx(2, "usage: vfio-firmware CASE");
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mink-device's sockets: a client's messages and descriptors, a controller's text, and frames. Once
 * the client has gone, nothing of it may be left.
 */
#include <assert.h>
#include <endian.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/config_space.h"
#include "firmware-iface/bar.h"
#include "firmware-iface/ext.h"
#include "input.h"
#include "vfio-user/device.h"

#define RAM_BYTES (64 << 10)
#define QUEUE 0x1000
#define BAR VFIO_PCI_BAR0_REGION_INDEX
#define CONFIG VFIO_PCI_CONFIG_REGION_INDEX

static struct device dev;
static int client, controller, wire, ram, event;

static struct {
	struct user_header header;
	union user_body body;
} out;

/* Each reply is whole, and says that it is one. */
static void take_replies(void)
{
	static uint8_t bytes[1 << 18];
	ssize_t len = recv(client, bytes, sizeof(bytes), MSG_DONTWAIT);
	struct user_header header;

	for (ssize_t done = 0; done < len; done += header.size) {
		memcpy(&header, bytes + done, sizeof(header));
		assert(header.size >= sizeof(header) && header.size <= len - done);
		assert(header.flags == (header.error ? USER_REPLY | USER_ERROR : USER_REPLY));
	}
	while (recv(controller, bytes, sizeof(bytes), MSG_DONTWAIT) > 0 ||
	       recv(wire, bytes, sizeof(bytes), MSG_DONTWAIT) > 0)
		;
}

static void settle(void)
{
	mink_loop_turn(&dev, false);
	take_replies();
}

static void send_piece(const void *bytes, size_t len, int fd, unsigned int count)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(2 * USER_MAX_FDS * sizeof(int))];
	} control = { { CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)bytes, len },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0 };

	for (unsigned int i = 0; i < count; i++)
		memcpy(CMSG_DATA(&control.header) + i * sizeof(fd), &fd, sizeof(fd));
	sendmsg(client, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void request(uint16_t command, size_t size, int fd, unsigned int fds, bool hostile)
{
	size_t len = sizeof(out.header) + size, first = len;

	out.header = (struct user_header){ .command = command, .size = len };
	if (hostile) {
		out.header.flags = one_in(4) ? USER_NO_REPLY : 0;
		if (one_in(2))
			mink_fuzz_damage(&out.body, size);
		if (one_in(16))
			mink_fuzz_damage(&out.header, sizeof(out.header));
		if (one_in(16)) {
			fd = ONE_OF(ram, event, wire);
			fds = below(2 * USER_MAX_FDS);
		}
		if (one_in(4))
			first = 1 + below(len);
	}
	send_piece(&out, first, fd, fds);
	if (first < len) {
		settle();
		send_piece((char *)&out + first, len - first, fd, one_in(8) ? fds : 0);
	}
	/* Otherwise the server finds several messages in one read. */
	if (!hostile || !one_in(4))
		settle();
}

static void write_word(uint32_t region, uint64_t offset, uint32_t bytes, bool hostile)
{
	out.body.access = (struct user_access){ offset, region, sizeof(bytes) };
	memcpy(out.body.data, &bytes, sizeof(bytes));
	request(USER_REGION_WRITE, sizeof(out.body.access) + sizeof(bytes), -1, 0, hostile);
}

static void map(uint64_t iova, uint64_t size, bool shared, bool hostile)
{
	out.body.map = (struct user_dma_map){ sizeof(out.body.map),
					      VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE,
					      iova, iova, size };
	request(USER_DMA_MAP, sizeof(out.body.map), ram, shared, hostile);
}

static void set_irqs(uint32_t count, bool with_fds, bool hostile)
{
	out.body.irqs = (struct vfio_irq_set){
		sizeof(out.body.irqs),
		VFIO_IRQ_SET_ACTION_TRIGGER |
			(count ? VFIO_IRQ_SET_DATA_EVENTFD : VFIO_IRQ_SET_DATA_NONE),
		VFIO_PCI_MSIX_IRQ_INDEX, hostile ? below(MINK_VECTORS) : 0, count
	};
	request(USER_SET_IRQS, sizeof(out.body.irqs), event, with_fds * count, hostile);
}

static void connect_client(void)
{
	int ends[2];

	assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && !ftruncate(ram, RAM_BYTES));
	client = ends[0];
	mink_client_take(&dev, ends[1]);
	out.body.version = (struct user_version){};
	request(USER_VERSION, sizeof(out.body.version), -1, 0, false);
	map(0, RAM_BYTES / 2, true, false);
	set_irqs(2, true, false);
	write_word(CONFIG, PCI_COMMAND, htole32(PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER), false);
	write_word(CONFIG, MINK_MSIX_CAP, htole32(PCI_MSIX_FLAGS_ENABLE << 16), false);
	write_word(BAR, MINK_ISEG_CMDQ_ADDR_L, htobe32(QUEUE), false);
}

static struct user_access any_access(void)
{
	struct user_access access = { .region = ONE_OF(BAR, CONFIG),
				      .count = ONE_OF(1, 2, 4, 4, 4, 8, 4096) };

	if (access.region == CONFIG)
		access.offset = ONE_OF(0, MINK_PCIE_CAP, MINK_MSIX_CAP, MINK_GATEWAY_CAP,
				       MINK_EXTENSION_CAP, PCI_CFG_SPACE_EXP_SIZE - 8);
	else
		access.offset = ONE_OF(0, MINK_MSIX_PBA, 16 << 12, MINK_BAR_BYTES - 8,
				       MINK_BAR_BYTES - MINK_MEMIC_WINDOW - 8);
	access.offset += below(8) * 4;
	return access;
}

/* The card reads a command from the guest's memory, and its mailboxes from anywhere. */
static void run_command(void)
{
	uint32_t entry[16] = { htobe32(7 << 24),
			       htobe32(below(1024)),
			       0,
			       htobe32(below(2 * RAM_BYTES)),
			       htobe32(ONE_OF(0x100, 0x104, 0x80d) << 16),
			       [14] = htobe32(16),
			       [15] = htobe32(1) };

	mink_fuzz_damage(entry, sizeof(entry));
	assert(pwrite(ram, entry, sizeof(entry), QUEUE) > 0);
	if (one_in(16))
		assert(!ftruncate(ram, 0));
	write_word(BAR, MINK_ISEG_CMD_DOORBELL, htobe32(1), false);
}

static void control(void)
{
	static const char *const requests[] = {
		"{\"execute\": \"qom-get\", \"arguments\": {\"property\": \"log\"}, \"id\": [1]}",
		"{\"execute\": \"qom-get\", \"arguments\": {\"property\": \"stats\"}}",
		"{\"execute\": \"qom-get\", \"arguments\": {\"property\": \"fault\"}}",
		"{\"execute\": \"qom-get\", \"arguments\": {\"property\": \"strict\"}}",
		"{\"execute\": \"qom-set\", \"arguments\": {\"property\": \"strict\", \"value\": 7}}",
		"{\"execute\": \"qom-set\", \"arguments\": {\"property\": \"fault\", \"value\": \"unplug\"}}",
		"{\"execute\": \"qom-set\", \"arguments\": {\"property\": \"clear-log\", \"value\": true}}",
		"{\"execute\": \"set_link\", \"arguments\": {\"up\": false}}",
		"{\"execute\": \"stop\"} {\"execute\": \"cont\"}",
	};
	g_autofree char *text = g_strconcat(CHOOSE(requests), "\n", NULL);
	size_t len = strlen(text);

	mink_fuzz_damage(text, len - 1);
	send(controller, text, len, MSG_DONTWAIT);
	settle();
	mink_loop_set_stopped(&dev, false);
}

static void step(void)
{
	uint8_t frame[64] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };

	memset(&out.body, 0, 256);
	switch (below(12)) {
	case 0:
		map(below(32) << 12, 1 << 12, !one_in(4), true);
		break;
	case 1:
		out.body.unmap =
			(struct vfio_iommu_type1_dma_unmap){ sizeof(out.body.unmap),
							     one_in(8) * VFIO_DMA_UNMAP_FLAG_ALL,
							     below(32) << 12, 1 << 12 };
		request(USER_DMA_UNMAP, sizeof(out.body.unmap), -1, 0, true);
		break;
	case 2:
		set_irqs(below(USER_MAX_FDS + 2), one_in(2), true);
		break;
	case 3:
		out.body.access = any_access();
		request(USER_REGION_READ, sizeof(out.body.access), -1, 0, true);
		break;
	case 4:
	case 5:
		out.body.access = any_access();
		for (int i = 0; i < 8; i++)
			out.body.data[i] = mink_fuzz_take(1);
		request(USER_REGION_WRITE, sizeof(out.body.access) + out.body.access.count, -1, 0,
			true);
		break;
	case 6:
		out.body.multi.count = below(4);
		for (unsigned int i = 0; i < out.body.multi.count; i++)
			out.body.multi.writes[i].access = any_access();
		request(USER_REGION_WRITE_MULTI,
			8 + out.body.multi.count * sizeof(struct user_small_write), -1, 0, true);
		break;
	case 7:
		out.body.region.index = below(12);
		request(below(18), ONE_OF(0, 4, 16, 32, 32, USER_MAX_DATA), -1, 0, true);
		break;
	case 8:
		write_word(CONFIG, MINK_EXTENSION_CAP + MINK_EXT_FAULT_REQUEST, htole32(below(4)),
			   true);
		break;
	case 9:
		control();
		break;
	case 10:
		mink_fuzz_damage(frame, sizeof(frame));
		send(wire, frame, below(sizeof(frame) + 1), MSG_DONTWAIT);
		settle();
		break;
	default:
		run_command();
	}
}

static unsigned int count_descriptors(void)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	unsigned int count = 0;

	while (g_dir_read_name(folder))
		count++;
	return count;
}

static void start(void)
{
	int ends[2];

	mink_device_init(&dev);
	dev.props.guest_faults = true;
	assert(!mink_device_start(&dev) && !socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	wire = ends[0];
	mink_net_join_fd(&dev, ends[1]);
	ram = memfd_create("ram", 0);
	event = eventfd(0, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	unsigned int descriptors;
	int ends[2];

	if (!dev.core)
		start();
	descriptors = count_descriptors();
	assert(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) && !ftruncate(ram, 0));
	controller = ends[0];
	mink_control_take(&dev, ends[1]);
	connect_client();

	for (; size >= MINK_FUZZ_STEP_BYTES;
	     size -= MINK_FUZZ_STEP_BYTES, data += MINK_FUZZ_STEP_BYTES) {
		mink_fuzz_begin_step(data);
		step();
		if (dev.client.watch.fd < 0) {
			close(client);
			connect_client();
		}
	}

	close(client);
	close(controller);
	client = controller = -1;
	while (dev.client.watch.fd >= 0 || dev.controllers) {
		mink_loop_set_stopped(&dev, false);
		settle();
	}
	assert(!g_tree_nnodes(dev.dma.ranges) && !dev.dma.files.length);
	assert(!mink_get_stats(dev.core)->objects && !mink_get_stats(dev.core)->pages);
	assert(count_descriptors() == descriptors);
	assert(!mink_property_set(&dev, "fault", "clear") &&
	       !mink_property_set(&dev, "strict", "off"));
	return 0;
}

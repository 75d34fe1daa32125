// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Bringing firmware up and down, and agreeing on capabilities with it. */
#include <linux/iopoll.h>

#include "core.h"

#define FW_READY_TIMEOUT_US (120 * USEC_PER_SEC)
#define FW_READY_POLL_US (20 * USEC_PER_MSEC)
#define HOST_ENDIANNESS_BYTES 16
#define HOST_IS_BIG_ENDIAN 0x80

enum cap_values {
	CAPS_MAX,
	CAPS_CURRENT
};

static int wait_for_firmware(struct mink_dev *dev)
{
	u32 word;
	int err;

	/* A device that is gone reads as all ones. */
	err = readx_poll_timeout(ioread32be, dev->iseg + MINK_ISEG_INITIALIZING, word,
				 !(word & MINK_NIC_INITIALIZING) || word == U32_MAX,
				 FW_READY_POLL_US, FW_READY_TIMEOUT_US);
	if (!err && word == U32_MAX)
		err = -ENODEV;
	return err ? dev_err_probe(&dev->pdev->dev, err, "firmware is not ready\n") : 0;
}

static void read_identity(struct mink_dev *dev)
{
	u16 vsec = pci_find_vsec_capability(dev->pdev, MINK_PCI_VENDOR, MINK_EXT_VSEC_ID);
	u32 revision = ioread32be(dev->iseg + MINK_ISEG_FW_REV);

	dev->fw_version[0] = lower_16_bits(revision);
	dev->fw_version[1] = upper_16_bits(revision);
	dev->fw_version[2] = lower_16_bits(ioread32be(dev->iseg + MINK_ISEG_CMDIF_REV));
	snprintf(dev->fw_version_text, sizeof(dev->fw_version_text), "%u.%u.%04u",
		 dev->fw_version[0], dev->fw_version[1], dev->fw_version[2]);
	if (vsec)
		pci_read_config_dword(dev->pdev, vsec + MINK_EXT_VSEC_FEATURES, &dev->extensions);
}

static int set_issi(struct mink_dev *dev)
{
	u8 out[MINK_QUERY_ISSI_OUT_BYTES];
	u8 in[MINK_IN_BYTES] = {};
	u32 supported;
	int err;

	err = mink_fw_query(dev, MINK_OP_QUERY_ISSI, 0, out, sizeof(out));
	if (err)
		return err;
	supported = mink_get(out, MINK_QUERY_ISSI_OUT_SUPPORTED);
	if (!(supported & BIT(MINK_ISSI)))
		return dev_err_probe(&dev->pdev->dev, -EOPNOTSUPP,
				     "supported_issi is %#x, which lacks ISSI %u\n", supported,
				     MINK_ISSI);

	mink_set(in, MINK_SET_ISSI_IN_CURRENT, MINK_ISSI);
	return mink_cmd_exec(dev, MINK_OP_SET_ISSI, in, sizeof(in), NULL, 0);
}

static int set_endianness(struct mink_dev *dev)
{
	u8 reg[HOST_ENDIANNESS_BYTES] = {};

	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		reg[0] = HOST_IS_BIG_ENDIAN;
	return mink_reg_write(dev, MINK_REG_HOST_ENDIANNESS, reg, sizeof(reg));
}

/*
 * Reads a page of capabilities into `buf`, which has MINK_HCA_CAP_BYTES. QUERY_HCA_CAP's output has
 * the same layout as SET_HCA_CAP's input, so set_caps() can send the buffer back.
 */
static int query_caps(struct mink_dev *dev, unsigned int page, enum cap_values which, void *buf)
{
	u8 in[MINK_IN_BYTES] = {};

	mink_set(in, MINK_IN_OP_MOD, page << 1 | which);
	return mink_cmd_exec(dev, MINK_OP_QUERY_HCA_CAP, in, sizeof(in), buf, MINK_HCA_CAP_BYTES);
}

static int set_caps(struct mink_dev *dev, enum mink_cap_page page, void *buf)
{
	memset(buf, 0, MINK_OFFSET(MINK_HCA_CAP_CAPABILITY));
	mink_set(buf, MINK_IN_OP_MOD, page << 1);
	return mink_cmd_exec(dev, MINK_OP_SET_HCA_CAP, buf, MINK_HCA_CAP_BYTES, NULL, 0);
}

static int save_caps(struct mink_dev *dev, unsigned int page, void *buf, u8 *saved)
{
	int err = query_caps(dev, page, CAPS_CURRENT, buf);

	if (!err)
		memcpy(saved, mink_at(buf, MINK_HCA_CAP_CAPABILITY), MINK_CAP_BYTES);
	return err;
}

static int check_required_caps(struct mink_dev *dev)
{
	static const struct {
		const char *name;
		unsigned int field;
		u32 value;
	} required[] = {
		{ "port_type", MINK_CAP_PORT_TYPE, MINK_PORT_TYPE_ETH },
		{ "roce", MINK_CAP_ROCE, 1 },
		{ "eth_net_offloads", MINK_CAP_ETH_NET_OFFLOADS, 1 },
		{ "nic_flow_table", MINK_CAP_NIC_FLOW_TABLE, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(required); i++) {
		u32 value = mink_get(dev->caps, required[i].field);

		if (value != required[i].value)
			return dev_err_probe(
				&dev->pdev->dev, -ENODEV,
				"the port is not set to RoCE: capability %s is %u, not %u\n",
				required[i].name, value, required[i].value);
	}
	return 0;
}

static int set_general_caps(struct mink_dev *dev, void *buf)
{
	void *caps = mink_at(buf, MINK_HCA_CAP_CAPABILITY);
	int err;

	err = save_caps(dev, MINK_CAP_PAGE_GENERAL, buf, dev->caps);
	if (err)
		return err;
	err = check_required_caps(dev);
	if (err)
		return err;

	mink_set(caps, MINK_CAP_CQE_VERSION, 1);
	mink_set(caps, MINK_CAP_CMDIF_CHECKSUM, 0);
	mink_set(caps, MINK_CAP_PKEY_TABLE_SIZE, 0);
	mink_set(caps, MINK_CAP_LOG_UAR_PAGE_SZ, PAGE_SHIFT - MINK_LOG_PAGE);
	return set_caps(dev, MINK_CAP_PAGE_GENERAL, buf);
}

/*
 * Verbs returns the original value of an atomic operation in host byte order. If the device cannot
 * do that, the driver does not offer atomics.
 */
static int set_atomic_caps(struct mink_dev *dev, void *buf)
{
	const u32 needed = MINK_ATOMIC_OPS_CMP_SWAP | MINK_ATOMIC_OPS_FETCH_ADD;
	void *caps = mink_at(buf, MINK_HCA_CAP_CAPABILITY);
	int err;

	if (!mink_cap(dev, ATOMIC))
		return 0;
	err = query_caps(dev, MINK_CAP_PAGE_ATOMIC, CAPS_CURRENT, buf);
	if (err)
		return err;

	dev->has_atomics = mink_get(caps, MINK_ATOMIC_CAP_SUPPORTS_HOST_ENDIANNESS) &&
			   (mink_get(caps, MINK_ATOMIC_CAP_OPERATIONS) & needed) == needed &&
			   mink_get(caps, MINK_ATOMIC_CAP_SIZE_QP) & sizeof(u64);
	if (!dev->has_atomics)
		return 0;
	memset(buf, 0, MINK_HCA_CAP_BYTES);
	mink_set(caps, MINK_ATOMIC_CAP_ENDIANNESS_MODE, 1);
	return set_caps(dev, MINK_CAP_PAGE_ATOMIC, buf);
}

/* Lets the driver choose the UDP source ports of RoCEv2, if firmware allows that. */
static int set_roce_caps(struct mink_dev *dev, void *buf)
{
	void *caps = mink_at(buf, MINK_HCA_CAP_CAPABILITY);
	int err;

	err = query_caps(dev, MINK_CAP_PAGE_ROCE, CAPS_MAX, buf);
	if (err || !mink_get(caps, MINK_ROCE_CAP_SW_UDP_SPORT))
		return err;
	err = query_caps(dev, MINK_CAP_PAGE_ROCE, CAPS_CURRENT, buf);
	if (err || mink_get(caps, MINK_ROCE_CAP_SW_UDP_SPORT))
		return err;

	mink_set(caps, MINK_ROCE_CAP_SW_UDP_SPORT, 1);
	return set_caps(dev, MINK_CAP_PAGE_ROCE, buf);
}

/* Turns on paging for every operation that firmware can do it for. A card starts with some off. */
static int set_odp_caps(struct mink_dev *dev, void *buf)
{
	const size_t from = MINK_OFFSET(MINK_ODP_CAP_RC), to = MINK_OFFSET(MINK_ODP_CAP_DC);
	void *caps = mink_at(buf, MINK_HCA_CAP_CAPABILITY);
	int err = query_caps(dev, MINK_CAP_PAGE_ODP, CAPS_MAX, buf);

	if (err)
		return err;
	memcpy(dev->odp_caps, caps, sizeof(dev->odp_caps));
	err = query_caps(dev, MINK_CAP_PAGE_ODP, CAPS_CURRENT, buf);
	memcpy(caps + from, dev->odp_caps + from, to - from);
	return err ?: set_caps(dev, MINK_CAP_PAGE_ODP, buf);
}

/*
 * Set the capabilities between the boot pages and the init pages. They decide how many init pages
 * firmware needs, and cannot change once it has them.
 */
static int init_hca(struct mink_dev *dev, void *buf)
{
	int err;

	err = set_issi(dev);
	if (err)
		return err;
	err = mink_pages_give_startup(dev, MINK_QUERY_PAGES_BOOT);
	if (err)
		return err;
	err = set_endianness(dev);
	if (err)
		return err;
	err = set_general_caps(dev, buf);
	if (err)
		return err;
	err = set_atomic_caps(dev, buf);
	if (err)
		return err;
	err = set_roce_caps(dev, buf);
	if (!err && mink_has_paging(dev))
		err = set_odp_caps(dev, buf);
	if (err)
		return err;
	err = mink_pages_give_startup(dev, MINK_QUERY_PAGES_INIT);
	if (err)
		return err;

	/* INIT_HCA's input ends with a software owner id, which the driver leaves zero. */
	memset(buf, 0, 2 * MINK_IN_BYTES);
	return mink_cmd_exec(dev, MINK_OP_INIT_HCA, buf, 2 * MINK_IN_BYTES, NULL, 0);
}

static int read_board_id(struct mink_dev *dev, void *buf)
{
	const void *adapter = mink_at(buf, MINK_QUERY_ADAPTER_OUT_ADAPTER);
	int err = mink_fw_query(dev, MINK_OP_QUERY_ADAPTER, 0, buf, MINK_QUERY_ADAPTER_OUT_BYTES);

	if (!err)
		memcpy(dev->board_id, mink_at(adapter, MINK_ADAPTER_PSID), MINK_PSID_BYTES);
	return err;
}

static int save_all_caps(struct mink_dev *dev, void *buf)
{
	int err;

	err = save_caps(dev, MINK_CAP_PAGE_GENERAL, buf, dev->caps);
	if (!err)
		err = save_caps(dev, MINK_CAP_PAGE_ETHERNET, buf, dev->eth_caps);
	if (!err)
		err = save_caps(dev, MINK_CAP_PAGE_ROCE, buf, dev->roce_caps);
	if (!err && mink_has_paging(dev))
		err = save_caps(dev, MINK_CAP_PAGE_ODP, buf, dev->odp_caps);
	if (!err && mink_cap(dev, DEVICE_MEMORY))
		err = save_caps(dev, MINK_CAP_PAGE_DEV_MEM, buf, dev->memic_caps);
	if (!err && dev->extensions & MINK_EXT_HAS_SEMANTICS)
		err = save_caps(dev, MINK_EXT_CAP_PAGE_SEMANTICS, buf, dev->semantics);
	if (!err && mink_has_paging(dev) && mink_cap(dev, NULL_MKEY)) {
		err = mink_fw_query(dev, MINK_OP_QUERY_SPECIAL_CONTEXTS, 0, buf,
				    MINK_SPECIAL_CONTEXTS_OUT_BYTES);
		dev->null_key = mink_get(buf, MINK_SPECIAL_CONTEXTS_OUT_NULL_MKEY);
	}
	return err;
}

static void disable_hca(struct mink_dev *dev)
{
	mink_pages_reclaim_all(dev);
	mink_fw_destroy(dev, MINK_OP_DISABLE_HCA, 0);
}

static int start_firmware(struct mink_dev *dev)
{
	void *buf __free(kfree) = kmalloc(MINK_HCA_CAP_BYTES, GFP_KERNEL);
	int err;

	if (!buf)
		return -ENOMEM;
	err = mink_fw_run(dev, MINK_OP_ENABLE_HCA, 0);
	if (err)
		return err;
	err = init_hca(dev, buf);
	if (err)
		goto err_disable;
	err = save_all_caps(dev, buf);
	if (err)
		goto err_teardown;
	err = read_board_id(dev, buf);
	if (err)
		goto err_teardown;
	err = mink_port_read_features(dev);
	if (err)
		goto err_teardown;
	err = mink_port_read_addresses(dev);
	if (err)
		goto err_teardown;
	return 0;

err_teardown:
	mink_fw_destroy(dev, MINK_OP_TEARDOWN_HCA, 0);
err_disable:
	disable_hca(dev);
	return err;
}

int mink_hca_start(struct mink_dev *dev)
{
	int err;

	err = wait_for_firmware(dev);
	if (err)
		return err;
	err = mink_cmd_init(dev);
	if (err)
		return err;
	/* Firmware initializes again after it has been given the command queue's address. */
	err = wait_for_firmware(dev);
	if (err)
		goto err_cmd;

	read_identity(dev);
	mink_health_start(dev);
	err = start_firmware(dev);
	if (err) {
		dev_err_probe(&dev->pdev->dev, err, "cannot start firmware\n");
		goto err_health;
	}
	return 0;

err_health:
	mink_health_stop(dev);
err_cmd:
	mink_cmd_cleanup(dev);
	return err;
}

void mink_hca_stop(struct mink_dev *dev)
{
	mink_fw_destroy(dev, MINK_OP_TEARDOWN_HCA, 0);
	disable_hca(dev);
	mink_health_stop(dev);
	mink_cmd_cleanup(dev);
}

/* Reads the clock that stamps CQEs. If the low word wraps meanwhile, it is read again. */
u64 mink_read_clock(struct mink_dev *dev)
{
	u32 high = ioread32be(dev->iseg + MINK_ISEG_TIMER_H);
	u32 low = ioread32be(dev->iseg + MINK_ISEG_TIMER_L);
	u32 again = ioread32be(dev->iseg + MINK_ISEG_TIMER_H);

	if (again != high)
		low = ioread32be(dev->iseg + MINK_ISEG_TIMER_L);
	return (u64)again << 32 | low;
}

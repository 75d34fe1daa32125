// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Registering the RDMA device, and reporting its attributes and limits. */
#include <linux/etherdevice.h>
#include <linux/module.h>

#include "rdma.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* A fast registration's page list must fit in one page, at 8 bytes for each entry. */
#define MAX_FAST_REG_PAGES (PAGE_SIZE / sizeof(__be64))
/* A ConnectX reads at most this many bytes of an RDMA READ's WQE, which limits its SGEs. */
#define MAX_READ_WQE_BYTES 512
/*
 * max_qp_wr is stated for WQEs of this many blocks, which hold at least 12 SGEs or 188 inline
 * bytes. A QP with larger WQEs cannot be as deep.
 */
#define USUAL_WQE_BLOCKS 4

u32 mink_max_cqe(const struct mink_dev *dev)
{
	return mink_ring_mask(mink_cap(dev, LOG_MAX_CQ_SZ));
}

int mink_check_range(struct ib_device *ibdev, const char *field, u64 value, u64 min, u64 max)
{
	if (value < min || value > max)
		return mink_refuse(ibdev, -EINVAL, "%s is %llu, but must be from %llu to %llu",
				   field, value, min, max);
	return 0;
}

int mink_check_flags(struct ib_device *ibdev, const char *field, u64 flags, u64 supported)
{
	if (flags & ~supported)
		return mink_refuse(ibdev, -EOPNOTSUPP, "%s has %#llx, but only %#llx is supported",
				   field, flags & ~supported, supported);
	return 0;
}

static struct mink_wq_limits queue_limits(const struct mink_dev *dev)
{
	u32 send_units = umin(mink_cap(dev, MAX_WQE_SZ_SQ) / MINK_WQE_UNIT, MINK_WQE_MAX_UNITS);
	u32 read_units = umin(send_units, MAX_READ_WQE_BYTES / MINK_WQE_UNIT);
	u32 recv_units = mink_cap(dev, MAX_WQE_SZ_RQ) / MINK_WQE_UNIT;
	/* WQE counters have 16 bits. A ring of 2^16 entries would look the same full and empty. */
	u32 blocks = mink_ring_size(umin(mink_cap(dev, LOG_MAX_QP_SZ), 15));

	return (struct mink_wq_limits){
		.max_wr = blocks / USUAL_WQE_BLOCKS,
		.max_srq_wr = mink_ring_mask(umin(mink_cap(dev, LOG_MAX_SRQ_SZ), 15)),
		.max_sge = min(read_units - mink_sq_header_units(MINK_QP_ST_RC), recv_units - 1),
		.max_send_units = send_units,
		.max_send_blocks = blocks,
	};
}

static u8 umr_fence(const struct mink_dev *dev)
{
	switch (mink_cap(dev, UMR_FENCE)) {
	case MINK_UMR_FENCE_NONE:
		return 0;
	case MINK_UMR_FENCE_SMALL:
		return MINK_WQE_SMALL_FENCE;
	default:
		return MINK_WQE_STRONG_ORDERING;
	}
}

static u64 capability_flags(const struct mink_dev *dev)
{
	u64 flags = IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
		    IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_CURR_QP_STATE_MOD |
		    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
		    IB_DEVICE_MEM_WINDOW_TYPE_2B;

	if (mink_cap(dev, XRC))
		flags |= IB_DEVICE_XRC;
	if (dev->extensions & MINK_EXT_HAS_FLUSH)
		flags |= IB_DEVICE_FLUSH_GLOBAL;
	if (dev->extensions & MINK_EXT_HAS_ATOMIC_WRITE)
		flags |= IB_DEVICE_ATOMIC_WRITE;
	return flags;
}

static int count_of(u32 log_count)
{
	return 1 << umin(log_count, 30);
}

static void describe_limits(const struct mink_rdma *rdma, struct ib_device_attr *attr)
{
	const struct mink_dev *dev = rdma->dev;

	attr->max_pd = count_of(mink_cap(dev, LOG_MAX_PD));
	attr->max_cq = count_of(mink_cap(dev, LOG_MAX_CQ));
	attr->max_cqe = mink_max_cqe(dev);
	attr->max_qp = count_of(mink_cap(dev, LOG_MAX_QP));
	attr->max_qp_wr = rdma->limits.max_wr;
	attr->max_send_sge = rdma->limits.max_sge;
	attr->max_recv_sge = rdma->limits.max_sge;
	attr->max_sge_rd = rdma->limits.max_sge;
	attr->max_qp_init_rd_atom = count_of(umin(mink_cap(dev, LOG_MAX_RA_REQ_QP), 7));
	attr->max_qp_rd_atom = count_of(umin(mink_cap(dev, LOG_MAX_RA_RES_QP), 7));
	attr->max_res_rd_atom = umin((u64)attr->max_qp_rd_atom * attr->max_qp, INT_MAX);
	attr->max_srq = count_of(mink_cap(dev, LOG_MAX_RMP));
	attr->max_srq_wr = rdma->limits.max_srq_wr;
	attr->max_srq_sge = rdma->limits.max_sge;
	attr->max_mr = count_of(mink_cap(dev, LOG_MAX_MKEY));
	attr->max_mw = attr->max_mr;
	attr->max_mr_size = GENMASK_ULL(clamp(mink_cap(dev, LOG_MAX_MRW_SZ), 1, 64) - 1, 0);
	attr->page_size_cap = GENMASK_ULL(30, MINK_LOG_PAGE);
	attr->max_fast_reg_page_list_len = MAX_FAST_REG_PAGES;
	attr->max_dm_size = mink_max_dm_size(dev);
	attr->max_ah = INT_MAX;
	attr->max_pkeys = MINK_PKEYS;
	attr->max_mcast_grp = count_of(mink_cap(dev, LOG_MAX_MCG));
	attr->max_mcast_qp_attach = mink_cap(dev, MAX_QP_MCG);
	attr->max_total_mcast_qp_attach =
		umin((u64)attr->max_mcast_grp * attr->max_mcast_qp_attach, INT_MAX);
}

static int mink_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	const struct mink_dev *dev = to_mink_dev(ibdev);
	const u16 *version = dev->fw_version;
	int err = mink_udata_expect_none(ibdev, udata);

	if (err)
		return err;

	*attr = (struct ib_device_attr){
		.fw_ver = (u64)version[0] << 32 | (u64)version[1] << 16 | version[2],
		.sys_image_guid = cpu_to_be64(dev->system_guid),
		/*
		 * Report the subsystem ids. Programs that see a ConnectX's vendor and part ids here
		 * pass our context to libmlx5, which cannot use it.
		 */
		.vendor_id = MINK_PCI_SUBSYSTEM_VENDOR,
		.vendor_part_id = MINK_PCI_SUBSYSTEM,
		.hw_ver = dev->pdev->revision,
		.device_cap_flags = capability_flags(dev),
		.kernel_cap_flags = mink_cap(dev, BLOCK_LB_MC) ? IBK_BLOCK_MULTICAST_LOOPBACK : 0,
		.atomic_cap = dev->has_atomics ? IB_ATOMIC_HCA : IB_ATOMIC_NONE,
		.local_ca_ack_delay = mink_cap(dev, LOCAL_CA_ACK_DELAY),
		.timestamp_mask = S64_MAX,
		.hca_core_clock = mink_cap(dev, DEVICE_FREQUENCY_KHZ),
	};
	if (mink_cap(dev, CQ_MODERATION)) {
		attr->cq_caps.max_cq_moderation_count = mink_field_max(MINK_CQC_CQ_MAX_COUNT);
		attr->cq_caps.max_cq_moderation_period = mink_field_max(MINK_CQC_CQ_PERIOD);
	}
	if (mink_has_paging(dev))
		mink_odp_describe(dev, attr);
	describe_limits(to_mink_rdma(ibdev), attr);
	return 0;
}

static void mink_get_dev_fw_str(struct ib_device *ibdev, char *str)
{
	strscpy(str, to_mink_dev(ibdev)->fw_version_text, IB_FW_VERSION_NAME_MAX);
}

/* Only the RDMA core stores the node description, since RoCE never shows it to the fabric. */
static int mink_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *modify)
{
	int err = mink_check_flags(ibdev, "device modify mask", mask, IB_DEVICE_MODIFY_NODE_DESC);

	if (err)
		return err;
	if (mask)
		memcpy(ibdev->node_desc, modify->node_desc, sizeof(ibdev->node_desc));
	return 0;
}

static const struct ib_device_ops mink_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = MINK_DRIVER_ID,
	.uverbs_abi_ver = MINK_UVERBS_ABI_VERSION,
	.query_device = mink_query_device,
	.modify_device = mink_modify_device,
	.get_dev_fw_str = mink_get_dev_fw_str,
};

static const struct ib_device_ops *const all_ops[] = {
	&mink_device_ops, &mink_ah_ops,	      &mink_context_ops, &mink_counter_ops, &mink_cq_ops,
	&mink_mr_ops,	  &mink_pd_ops,	      &mink_poll_ops,	 &mink_port_ops,    &mink_post_ops,
	&mink_qp_ops,	  &mink_qp_state_ops, &mink_srq_ops,	 &mink_pma_ops,	    &mink_sysfs_ops,
};

static int mink_rdma_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct mink_rdma *rdma = container_of(block, struct mink_rdma, dev_notifier);
	const struct ib_event fatal = { .device = &rdma->ibdev, .event = IB_EVENT_DEVICE_FATAL };
	struct mink_object *cq;
	unsigned long cqn;

	if (event == MINK_DEV_PAGE_FAULT && mink_has_paging(rdma->dev))
		mink_fault_event(rdma, data);
	if (event != MINK_DEV_FAILED)
		return NOTIFY_DONE;
	if (ib_device_try_get(&rdma->ibdev)) {
		trace_mink_ib_async_event(&fatal, 0);
		ib_dispatch_event(&fatal);
		ib_device_put(&rdma->ibdev);
	}
	xa_for_each(&rdma->dev->cqs, cqn, cq)
		mink_object_event(&rdma->dev->cqs, cqn, MINK_EVENT_DEVICE_FATAL);
	return NOTIFY_OK;
}

static int alloc_resources(struct mink_rdma *rdma)
{
	struct mink_dev *dev = rdma->dev;
	int err;

	rdma->fault_queue = alloc_workqueue("mink_faults", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!rdma->fault_queue)
		return -ENOMEM;
	err = mink_fw_alloc(dev, MINK_OP_ALLOC_Q_COUNTER, &rdma->counter_set);
	if (err)
		goto err_queue;
	err = mink_fw_alloc(dev, MINK_OP_ALLOC_PD, &rdma->spare_pdn);
	if (err)
		goto err_counters;
	err = mink_kernel_cq_create(dev, &rdma->spare_cq, mink_cq_log_size(1), 0, NULL);
	if (err)
		goto err_pd;
	err = mink_xrc_spares_create(rdma);
	if (err)
		goto err_cq;
	err = mink_port_set_roce(dev, true);
	if (err)
		goto err_xrc;
	return 0;

err_xrc:
	mink_xrc_spares_destroy(rdma);
err_cq:
	mink_kernel_cq_destroy(dev, &rdma->spare_cq);
err_pd:
	mink_fw_destroy(dev, MINK_OP_DEALLOC_PD, rdma->spare_pdn);
err_counters:
	mink_fw_destroy(dev, MINK_OP_DEALLOC_Q_COUNTER, rdma->counter_set);
err_queue:
	destroy_workqueue(rdma->fault_queue);
	return err;
}

static void free_resources(struct mink_rdma *rdma)
{
	destroy_workqueue(rdma->fault_queue);
	mink_port_set_roce(rdma->dev, false);
	mink_xrc_spares_destroy(rdma);
	mink_kernel_cq_destroy(rdma->dev, &rdma->spare_cq);
	mink_fw_destroy(rdma->dev, MINK_OP_DEALLOC_PD, rdma->spare_pdn);
	mink_fw_destroy(rdma->dev, MINK_OP_DEALLOC_Q_COUNTER, rdma->counter_set);
}

static void describe_device(struct mink_rdma *rdma)
{
	struct ib_device *ibdev = &rdma->ibdev;
	struct mink_dev *dev = rdma->dev;

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = cpu_to_be64(dev->node_guid);
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = dev->comp_vectors;
	ibdev->dev.parent = &dev->pdev->dev;
	strscpy(ibdev->node_desc, "mink RoCE NIC");

	if (IS_ENABLED(CONFIG_INFINIBAND_USER_ACCESS))
		ibdev->driver_def = mink_uapi_defs;
	for (size_t i = 0; i < ARRAY_SIZE(all_ops); i++)
		ib_set_device_ops(ibdev, all_ops[i]);
	if (mink_cap(dev, XRC))
		ib_set_device_ops(ibdev, &mink_xrc_ops);
	if (mink_has_paging(dev))
		ib_set_device_ops(ibdev, &mink_odp_ops);
	if (mink_max_dm_size(dev))
		ib_set_device_ops(ibdev, &mink_dm_ops);
}

int mink_rdma_add(struct mink_dev *dev)
{
	struct mink_rdma *rdma = ib_alloc_device(mink_rdma, ibdev);
	int err;

	if (!rdma)
		return -ENOMEM;
	rdma->dev = dev;
	rdma->netdev = mink_net_device(dev);
	rdma->limits = queue_limits(dev);
	rdma->umr_fence = umr_fence(dev);
	rdma->dev_notifier.notifier_call = mink_rdma_event;
	xa_init(&rdma->paged_keys);
	mutex_init(&rdma->loader_lock);
	mutex_init(&rdma->dm_lock);
	INIT_LIST_HEAD(&rdma->dms);
	describe_device(rdma);

	err = ib_device_set_netdev(&rdma->ibdev, rdma->netdev, MINK_PORT);
	if (err)
		goto err_dealloc;
	err = alloc_resources(rdma);
	if (err)
		goto err_dealloc;
	/*
	 * Listen for a device failure from before registration until after unregistration. Kernel
	 * users post work during both, and would wait for ever if a failure did not flush it.
	 */
	blocking_notifier_chain_register(&dev->notifier, &rdma->dev_notifier);
	err = ib_register_device(&rdma->ibdev, "mink_%d", &dev->pdev->dev);
	if (err)
		goto err_resources;
	err = mink_port_watch(rdma);
	if (err)
		goto err_unregister;

	dev->rdma = rdma;
	ibdev_info(&rdma->ibdev, "firmware %s\n", dev->fw_version_text);
	return 0;

err_unregister:
	ib_unregister_device(&rdma->ibdev);
err_resources:
	blocking_notifier_chain_unregister(&dev->notifier, &rdma->dev_notifier);
	free_resources(rdma);
err_dealloc:
	ib_dealloc_device(&rdma->ibdev);
	return err;
}

void mink_rdma_remove(struct mink_dev *dev)
{
	struct mink_rdma *rdma = dev->rdma;

	mink_port_unwatch(rdma);
	ib_unregister_device(&rdma->ibdev);
	blocking_notifier_chain_unregister(&dev->notifier, &rdma->dev_notifier);
	free_resources(rdma);
	ib_dealloc_device(&rdma->ibdev);
}

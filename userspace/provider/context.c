// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The provider's registration with libibverbs, contexts, and queries of the device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mink.h"

/* The IEEE identifier that a ConnectX reports as its vendor. */
#define CONNECTX_VENDOR 0x02c9

/*
 * Programs such as perftest choose their features by the device's ids. A ConnectX's are not the
 * default, because they also lead programs to call libmlx5.
 */
static void choose_ids(struct ibv_device_attr *attr)
{
	const char *wanted = getenv("MINK_CONNECTX_IDS");

	if (!wanted || strcmp(wanted, "1"))
		return;
	attr->vendor_id = CONNECTX_VENDOR;
	attr->vendor_part_id = MINK_PCI_DEVICE;
}

static int mink_query_device_ex(struct ibv_context *ibcontext,
				const struct ibv_query_device_ex_input *input,
				struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_ex_query_device_resp resp;
	size_t resp_size = sizeof(resp);
	int err;

	err = ibv_cmd_query_device_any(ibcontext, input, attr, attr_size, &resp, &resp_size);
	if (err)
		return err;
	snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver), "%u.%u.%04u",
		 (uint16_t)(resp.base.fw_ver >> 32), (uint16_t)(resp.base.fw_ver >> 16),
		 (uint16_t)resp.base.fw_ver);
	choose_ids(&attr->orig_attr);
	return 0;
}

static int mink_query_port(struct ibv_context *ibcontext, uint8_t port, struct ibv_port_attr *attr)
{
	struct ibv_query_port cmd;

	return ibv_cmd_query_port(ibcontext, port, attr, &cmd, sizeof(cmd));
}

/*
 * The raw clock counts device cycles. The whole count goes in tv_nsec, so that programs can compare
 * it with CQE timestamps.
 */
static int mink_query_rt_values(struct ibv_context *ibcontext, struct ibv_values_ex *values)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DEVICE, MINK_METHOD_READ_CLOCK, 1);
	uint64_t cycles = 0;
	int err;

	if (!check_comp_mask(values->comp_mask, IBV_VALUES_MASK_RAW_CLOCK))
		return EINVAL;
	if (!values->comp_mask)
		return 0;

	fill_attr_out_ptr(cmd, MINK_ATTR_READ_CLOCK_CYCLES, &cycles);
	err = execute_ioctl(ibcontext, cmd);
	if (!err)
		values->raw_clock = (struct timespec){ .tv_nsec = cycles };
	return err;
}

static void mink_free_context(struct ibv_context *ibcontext)
{
	struct mink_context *context = to_mink_context(ibcontext);

	munmap(context->uar, context->page_size);
	mink_uidx_table_free(&context->uidx_table);
	verbs_uninit_context(&context->verbs);
	free(context);
}

static const struct verbs_context_ops mink_context_ops = {
	.query_device_ex = mink_query_device_ex,
	.query_port = mink_query_port,
	.query_rt_values = mink_query_rt_values,
	.free_context = mink_free_context,
};

static const struct verbs_context_ops *const all_ops[] = {
	&mink_context_ops, &mink_ah_ops,	&mink_cq_ops,	&mink_dm_ops,
	&mink_mr_ops,	   &mink_pd_ops,	&mink_poll_ops, &mink_qp_ops,
	&mink_recv_ops,	   &mink_semantics_ops, &mink_send_ops, &mink_srq_ops,
};

static int attach_to_kernel(struct mink_context *context)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, 1);
	struct ibv_context *ibcontext = &context->verbs.context;
	struct mink_uapi_context resp = {};
	int err;

	fill_attr_out_ptr(cmd, MINK_ATTR_QUERY_CONTEXT_RESP, &resp);
	err = ibv_cmd_query_context(ibcontext, cmd);
	if (err)
		return err;

	context->features = resp.features;
	context->max_cqe = resp.max_cqe;
	context->limits = (struct mink_wq_limits){
		.max_wr = resp.max_wr,
		.max_srq_wr = resp.max_srq_wr,
		.max_sge = resp.max_sge,
		.max_send_units = resp.max_send_units,
		.max_send_blocks = resp.max_send_blocks,
	};
	context->page_size = sysconf(_SC_PAGESIZE);
	context->uar = mmap(NULL, context->page_size, PROT_WRITE, MAP_SHARED, ibcontext->cmd_fd,
			    resp.uar_offset);
	return context->uar == MAP_FAILED ? errno : 0;
}

static struct verbs_context *open_context(struct ibv_device *device, int cmd_fd, bool is_new)
{
	struct ib_uverbs_get_context_resp resp;
	struct mink_context *context;
	struct ibv_get_context cmd;
	int err = 0;

	context = verbs_init_and_alloc_context(device, cmd_fd, context, verbs, MINK_DRIVER_ID);
	if (!context)
		return NULL;
	if (is_new)
		err = ibv_cmd_get_context(&context->verbs, &cmd, sizeof(cmd), &resp, sizeof(resp));
	if (!err)
		err = attach_to_kernel(context);
	if (err) {
		verbs_uninit_context(&context->verbs);
		return mink_refuse(context, err);
	}

	pthread_mutex_init(&context->uidx_table.lock, NULL);
	for (size_t i = 0; i < sizeof(all_ops) / sizeof(all_ops[0]); i++)
		verbs_set_ops(&context->verbs, all_ops[i]);
	return &context->verbs;
}

static struct verbs_context *mink_alloc_context(struct ibv_device *device, int cmd_fd,
						void *private_data)
{
	return open_context(device, cmd_fd, true);
}

static struct verbs_context *mink_import_context(struct ibv_device *device, int cmd_fd)
{
	return open_context(device, cmd_fd, false);
}

static struct verbs_device *mink_alloc_device(struct verbs_sysfs_dev *sysfs_dev)
{
	return calloc(1, sizeof(struct verbs_device));
}

static void mink_uninit_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_match_ent mink_matches[] = {
	VERBS_DRIVER_ID(MINK_DRIVER_ID),
	{},
};

static const struct verbs_device_ops mink_device_ops = {
	.name = "mink",
	.match_min_abi_version = MINK_UVERBS_ABI_VERSION,
	.match_max_abi_version = MINK_UVERBS_ABI_VERSION,
	.match_table = mink_matches,
	.alloc_device = mink_alloc_device,
	.uninit_device = mink_uninit_device,
	.alloc_context = mink_alloc_context,
	.import_context = mink_import_context,
};
PROVIDER_DRIVER(mink, mink_device_ops)

bool minkdv_is_supported(struct ibv_device *device)
{
	return device && verbs_get_device(device)->ops == &mink_device_ops;
}

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The methods and attributes that we add to the uverbs ioctl interface. */
#include "rdma.h"

#define UVERBS_MODULE_NAME mink
#include <rdma/uverbs_named_ioctl.h>

static int UVERBS_HANDLER(MINK_METHOD_READ_CLOCK)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibcontext = ib_uverbs_get_ucontext(attrs);
	u64 cycles;

	if (IS_ERR(ibcontext))
		return PTR_ERR(ibcontext);
	cycles = mink_read_clock(to_mink_dev(ibcontext->device));
	return uverbs_copy_to(attrs, MINK_ATTR_READ_CLOCK_CYCLES, &cycles, sizeof(cycles));
}

DECLARE_UVERBS_NAMED_METHOD(MINK_METHOD_READ_CLOCK,
			    UVERBS_ATTR_PTR_OUT(MINK_ATTR_READ_CLOCK_CYCLES, UVERBS_ATTR_TYPE(u64),
						UA_MANDATORY));

static_assert((int)MINK_UAPI_OP_SEND == MINK_EXT_OP_SEND &&
	      (int)MINK_UAPI_OP_WRITE == MINK_EXT_OP_WRITE &&
	      (int)MINK_UAPI_OP_READ == MINK_EXT_OP_READ &&
	      (int)MINK_UAPI_OP_ATOMIC == MINK_EXT_OP_ATOMIC);

/* The device states its largest payload, and the port's active MTU may lower that. */
static struct mink_uapi_qp_semantics read_semantics(const struct mink_rdma *rdma, const void *from)
{
	u32 payload = umin(mink_get(from, MINK_EXT_SEMANTICS_MAX_PAYLOAD),
			   ib_mtu_enum_to_int(mink_active_mtu(rdma)));

	return (struct mink_uapi_qp_semantics){
		.flags = mink_get(from, MINK_EXT_SEMANTICS_IMM_USES_RECV) ?
				 MINK_UAPI_IMM_CONSUMES_RECV :
				 0,
		.operations = mink_get(from, MINK_EXT_SEMANTICS_OPERATIONS),
		.send_after = mink_get(from, MINK_EXT_SEMANTICS_SEND_AFTER),
		.write_after = mink_get(from, MINK_EXT_SEMANTICS_WRITE_AFTER),
		.read_after = mink_get(from, MINK_EXT_SEMANTICS_READ_AFTER),
		.atomic_after = mink_get(from, MINK_EXT_SEMANTICS_ATOMIC_AFTER),
		.data_in_order = mink_get(from, MINK_EXT_SEMANTICS_DATA_IN_ORDER),
		.max_raw_size = mink_get(from, MINK_EXT_SEMANTICS_MAX_RAW_SIZE),
		.max_war_size = mink_get(from, MINK_EXT_SEMANTICS_MAX_WAR_SIZE),
		.max_waw_size = mink_get(from, MINK_EXT_SEMANTICS_MAX_WAW_SIZE),
		.max_payload = payload,
		.max_packet = payload + mink_get(from, MINK_EXT_SEMANTICS_MAX_OVERHEAD),
		.imm_size = mink_get(from, MINK_EXT_SEMANTICS_IMM_SIZE),
	};
}

static int UVERBS_HANDLER(MINK_METHOD_QUERY_QP_SEMANTICS)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibcontext = ib_uverbs_get_ucontext(attrs);
	struct mink_uapi_qp_semantics response;
	const struct mink_rdma *rdma;
	int service, err;
	u32 type;

	if (IS_ERR(ibcontext))
		return PTR_ERR(ibcontext);
	err = uverbs_get_const(&type, attrs, MINK_ATTR_QP_SEMANTICS_TYPE);
	if (err)
		return err;

	rdma = to_mink_rdma(ibcontext->device);
	service = mink_qp_service(rdma->dev, type);
	if (!(rdma->dev->extensions & MINK_EXT_HAS_SEMANTICS))
		return mink_refuse(ibcontext->device, -EOPNOTSUPP,
				   "the device does not state the semantics of QPs");
	if (service < 0 || service > MINK_QP_ST_XRC)
		return mink_refuse(ibcontext->device, -EOPNOTSUPP,
				   "qp_type is %u, but only RC, UC, UD and XRC have semantics",
				   type);

	response = read_semantics(rdma, rdma->dev->semantics + service * MINK_EXT_SEMANTICS_BYTES);
	return uverbs_copy_to_struct_or_zero(attrs, MINK_ATTR_QP_SEMANTICS_RESP, &response,
					     sizeof(response));
}

DECLARE_UVERBS_NAMED_METHOD(MINK_METHOD_QUERY_QP_SEMANTICS,
			    UVERBS_ATTR_CONST_IN(MINK_ATTR_QP_SEMANTICS_TYPE, u32, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MINK_ATTR_QP_SEMANTICS_RESP,
						UVERBS_ATTR_STRUCT(struct mink_uapi_qp_semantics,
								   reserved),
						UA_MANDATORY));

ADD_UVERBS_METHODS(mink_device_methods, UVERBS_OBJECT_DEVICE,
		   &UVERBS_METHOD(MINK_METHOD_READ_CLOCK),
		   &UVERBS_METHOD(MINK_METHOD_QUERY_QP_SEMANTICS));

static int UVERBS_HANDLER(MINK_METHOD_QUERY_DM)(struct uverbs_attr_bundle *attrs)
{
	struct mink_dm *dm = to_mink_dm(uverbs_attr_get_obj(attrs, MINK_ATTR_QUERY_DM_HANDLE));
	struct mink_uapi_dm response = {
		.mmap_offset = rdma_user_mmap_get_offset(&dm->mapping.entry),
		.length = dm->ibdm.length,
		.start = offset_in_page(dm->start),
	};

	return uverbs_copy_to_struct_or_zero(attrs, MINK_ATTR_QUERY_DM_RESP, &response,
					     sizeof(response));
}

DECLARE_UVERBS_NAMED_METHOD(MINK_METHOD_QUERY_DM,
			    UVERBS_ATTR_IDR(MINK_ATTR_QUERY_DM_HANDLE, UVERBS_OBJECT_DM,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MINK_ATTR_QUERY_DM_RESP,
						UVERBS_ATTR_STRUCT(struct mink_uapi_dm, reserved),
						UA_MANDATORY));

ADD_UVERBS_METHODS(mink_dm_methods, UVERBS_OBJECT_DM, &UVERBS_METHOD(MINK_METHOD_QUERY_DM));

ADD_UVERBS_ATTRIBUTES_SIMPLE(mink_query_context_attrs, UVERBS_OBJECT_DEVICE,
			     UVERBS_METHOD_QUERY_CONTEXT,
			     UVERBS_ATTR_PTR_OUT(MINK_ATTR_QUERY_CONTEXT_RESP,
						 UVERBS_ATTR_STRUCT(struct mink_uapi_context,
								    max_send_blocks),
						 UA_MANDATORY));

const struct uapi_definition mink_uapi_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &mink_device_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &mink_query_context_attrs),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &mink_dm_methods),
	{}
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* Every command that the firmware knows, and the checks that all of them share. */
#include "core/base/trace.h"
#include "core/base/uctx.h"
#include "core/eth/eth.h"
#include "core/eth/flow.h"
#include "core/fw/firmware.h"
#include "core/mem/mkey.h"
#include "core/queue/cq.h"
#include "core/queue/eq.h"
#include "core/rdma/qp.h"
#include "firmware-iface/caps.h"
#include "firmware-iface/counters.h"
#include "firmware-iface/eswitch.h"
#include "firmware-iface/ext.h"
#include "firmware-iface/hca.h"
#include "firmware-iface/port.h"

enum action {
	CALL,
	CREATE, /* makes an object for the handler to fill in, and returns its number */
	USE, /* finds the object that the input names */
	DESTROY,
};

struct command {
	mink_handler *handler;
	enum action action;
	enum mink_type type;
	u16 in_len; /* the shortest input allowed; 0 means the common header */
	u16 out_len;
	u8 phases; /* one bit for each phase that allows it; 0 means only MINK_PHASE_RUNNING */
	unsigned int id_field; /* the field that names the object; 0 means MINK_IN_OBJECT */
	bool public; /* a user context may give it, although it is about none of its objects */
	bool shared; /* it may have the uid that gives every context what it makes */
	bool pf_only; /* neither a VF nor a user context may give it */
	bool of_vport; /* the PF's driver may give it for another vport, which is then `target` */
	bool unnumbered; /* the number of the new object is not at MINK_OUT_OBJECT */
	bool needs_cqes; /* the driver then goes through a CQ, so strict mode may hold none back */
};

#define DISABLED BIT(MINK_PHASE_DISABLED)
#define ENABLED BIT(MINK_PHASE_ENABLED)
#define AWAKE (ENABLED | BIT(MINK_PHASE_RUNNING))

#define CAP_LEN MINK_HCA_CAP_BYTES
#define CQ_LEN MINK_OFFSET(MINK_CQ_CMD_PAS)
#define QP_LEN MINK_OFFSET(MINK_QP_CMD_PAS)
#define MKEY_LEN MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS)
#define UMEM_LEN MINK_OFFSET(MINK_CREATE_UMEM_IN_UMEM + MINK_UMEM_MTT)
#define XRC_LEN MINK_OFFSET(MINK_XRC_SRQ_CMD_PAS)
#define WQ_LEN (MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TIRC_BYTES)
#define TIS_LEN (MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TISC_BYTES)
#define FTE_LEN (MINK_OFFSET(MINK_SET_FTE_IN_CONTEXT) + MINK_OFFSET(MINK_FTE_DESTINATION))
#define REFORMAT_LEN (MINK_OFFSET(MINK_ALLOC_REFORMAT_IN_CONTEXT) + MINK_REFORMAT_DATA_AT)

#define OP(name) [MINK_OP_##name]
#define ON(act, kind) .action = (act), .type = MINK_OBJ_##kind
#define PUBLIC .public = true
#define SHARED .shared = true
#define PF_ONLY .pf_only = true
#define OF_VPORT .of_vport = true
#define ON_ELEMENT(act, len) ON(act, SCHED_ELEMENT), len, .id_field = MINK_SCHED_CMD_ID, PF_ONLY
#define ON_TABLE(act) ON(act, FLOW_TABLE), .id_field = MINK_FLOW_CMD_TABLE_ID

/* clang-format off */
static const struct command commands[] = {
	OP(ENABLE_HCA) = { mink_enable_hca, .phases = DISABLED | AWAKE },
	OP(DISABLE_HCA) = { mink_disable_hca, .phases = AWAKE },
	OP(INIT_HCA) = { mink_init_hca, .phases = ENABLED },
	OP(TEARDOWN_HCA) = { mink_teardown_hca },
	OP(QUERY_ISSI) = { mink_query_issi, .out_len = MINK_QUERY_ISSI_OUT_BYTES, .phases = AWAKE,
			   PUBLIC },
	OP(SET_ISSI) = { mink_set_issi, .phases = ENABLED },
	OP(QUERY_PAGES) = { mink_query_pages, .phases = AWAKE },
	OP(MANAGE_PAGES) = { mink_manage_pages, .phases = AWAKE, PF_ONLY },
	OP(QUERY_HCA_CAP) = { mink_query_hca_cap, .out_len = MINK_OUT_BYTES + 4, .phases = AWAKE,
			      PUBLIC, OF_VPORT },
	OP(SET_HCA_CAP) = { mink_set_hca_cap, .in_len = CAP_LEN, .phases = ENABLED },
	OP(QUERY_ADAPTER) = { mink_query_adapter, .out_len = MINK_QUERY_ADAPTER_OUT_BYTES,
			      .phases = AWAKE, PUBLIC },
	OP(ACCESS_REG) = { mink_access_reg, .phases = AWAKE },
	OP(NOP) = { .phases = AWAKE, PUBLIC },

	OP(CREATE_UCTX) = { mink_create_uctx, ON(CREATE, UCTX), MINK_CREATE_UCTX_IN_BYTES },
	OP(DESTROY_UCTX) = { ON(DESTROY, UCTX) },
	OP(CREATE_GENERAL_OBJECT) = { mink_check_general_object, ON(CREATE, RESERVED_QPN),
				      MINK_IN_BYTES },
	OP(DESTROY_GENERAL_OBJECT) = { mink_check_general_object, ON(DESTROY, RESERVED_QPN) },

	OP(ALLOC_UAR) = { ON(CREATE, UAR) },
	OP(DEALLOC_UAR) = { ON(DESTROY, UAR) },
	OP(ALLOC_PD) = { ON(CREATE, PD) },
	OP(DEALLOC_PD) = { ON(DESTROY, PD) },
	OP(ALLOC_XRCD) = { ON(CREATE, XRCD) },
	OP(DEALLOC_XRCD) = { ON(DESTROY, XRCD) },
	OP(ALLOC_TRANSPORT_DOMAIN) = { ON(CREATE, TRANSPORT_DOMAIN) },
	OP(DEALLOC_TRANSPORT_DOMAIN) = { ON(DESTROY, TRANSPORT_DOMAIN) },

	OP(CREATE_EQ) = { mink_create_eq, ON(CREATE, EQ), MINK_OFFSET(MINK_CREATE_EQ_IN_PAS), SHARED },
	OP(QUERY_EQ) = { mink_query_eq, ON(USE, EQ), .out_len = MINK_QUERY_EQ_OUT_BYTES },
	OP(DESTROY_EQ) = { ON(DESTROY, EQ) },
	OP(CREATE_CQ) = { mink_create_cq, ON(CREATE, CQ), CQ_LEN },
	OP(MODIFY_CQ) = { mink_modify_cq, ON(USE, CQ), CQ_LEN, .needs_cqes = true },
	OP(QUERY_CQ) = { mink_query_cq, ON(USE, CQ), .out_len = CQ_LEN },
	OP(DESTROY_CQ) = { ON(DESTROY, CQ) },

	OP(CREATE_MKEY) = { mink_create_mkey, ON(CREATE, MKEY), MKEY_LEN },
	OP(QUERY_MKEY) = { mink_query_mkey, ON(USE, MKEY), .out_len = MKEY_LEN },
	OP(DESTROY_MKEY) = { mink_destroy_mkey, ON(DESTROY, MKEY) },
	OP(CREATE_UMEM) = { mink_create_umem, ON(CREATE, UMEM), UMEM_LEN },
	OP(DESTROY_UMEM) = { ON(DESTROY, UMEM) },
	OP(QUERY_SPECIAL_CONTEXTS) = { mink_query_special_contexts },
	OP(PAGE_FAULT_RESUME) = { mink_resume_page_fault, .in_len = MINK_IN_BYTES },
	OP(ALLOC_MEMIC) = { mink_create_memic, ON(CREATE, MEMIC), MINK_ALLOC_MEMIC_IN_BYTES,
			    .unnumbered = true },
	OP(DEALLOC_MEMIC) = { mink_destroy_memic, .in_len = MINK_DEALLOC_MEMIC_IN_BYTES },

	OP(CREATE_QP) = { mink_create_qp, ON(CREATE, QP), QP_LEN },
	OP(RST2INIT_QP) = { mink_modify_qp, ON(USE, QP), QP_LEN },
	OP(INIT2INIT_QP) = { mink_modify_qp, ON(USE, QP), QP_LEN },
	OP(INIT2RTR_QP) = { mink_modify_qp, ON(USE, QP), QP_LEN },
	OP(RTR2RTS_QP) = { mink_modify_qp, ON(USE, QP), QP_LEN },
	OP(RTS2RTS_QP) = { mink_modify_qp, ON(USE, QP), QP_LEN },
	OP(SQERR2RTS_QP) = { mink_modify_qp, ON(USE, QP), QP_LEN },
	OP(SQD2SQD_QP) = { mink_modify_qp, ON(USE, QP), QP_LEN },
	OP(SQD2RTS_QP) = { mink_modify_qp, ON(USE, QP), QP_LEN },
	OP(RTS2SQD_QP) = { mink_drain_qp, ON(USE, QP) },
	OP(2ERR_QP) = { mink_stop_qp, ON(USE, QP) },
	OP(2RST_QP) = { mink_reset_qp, ON(USE, QP) },
	OP(QUERY_QP) = { mink_query_qp, ON(USE, QP), .out_len = QP_LEN },
	OP(DESTROY_QP) = { mink_reset_qp, ON(DESTROY, QP) },
	OP(ATTACH_TO_MCG) = { mink_attach_to_mcg, ON(USE, QP), MINK_MCG_IN_BYTES },
	OP(DETACH_FROM_MCG) = { mink_detach_from_mcg, ON(USE, QP), MINK_MCG_IN_BYTES },

	OP(CREATE_DCT) = { mink_create_dct, ON(CREATE, DCT), MINK_DCT_CMD_BYTES },
	OP(QUERY_DCT) = { mink_query_dct, ON(USE, DCT), .out_len = MINK_DCT_CMD_BYTES },
	OP(ARM_DCT_FOR_KEY_VIOLATION) = { mink_arm_dct, ON(USE, DCT) },
	OP(DRAIN_DCT) = { mink_drain_dct, ON(USE, DCT) },
	OP(DESTROY_DCT) = { mink_destroy_dct, ON(DESTROY, DCT) },

	OP(CREATE_RMP) = { mink_create_rmp, ON(CREATE, RMP), WQ_LEN },
	OP(MODIFY_RMP) = { mink_modify_rmp, ON(USE, RMP), WQ_LEN },
	OP(QUERY_RMP) = { mink_query_rmp, ON(USE, RMP), .out_len = WQ_LEN },
	OP(ARM_RQ) = { mink_arm_srq, ON(USE, RMP) },
	OP(DESTROY_RMP) = { ON(DESTROY, RMP) },
	OP(CREATE_XRC_SRQ) = { mink_create_xrc_srq, ON(CREATE, XRC_SRQ), XRC_LEN },
	OP(QUERY_XRC_SRQ) = { mink_query_xrc_srq, ON(USE, XRC_SRQ), .out_len = XRC_LEN },
	OP(CREATE_XRQ) = { mink_create_xrq, ON(CREATE, XRQ), MINK_XRQ_CMD_BYTES },
	OP(QUERY_XRQ) = { mink_query_xrq, ON(USE, XRQ), .out_len = MINK_XRQ_CMD_BYTES },
	OP(DESTROY_XRQ) = { ON(DESTROY, XRQ) },
	OP(ARM_XRQ) = { mink_arm_srq, ON(USE, XRQ) },
	OP(ARM_XRC_SRQ) = { mink_arm_srq, ON(USE, XRC_SRQ) },
	OP(DESTROY_XRC_SRQ) = { ON(DESTROY, XRC_SRQ), .needs_cqes = true },

	OP(QUERY_VPORT_STATE) = { mink_query_vport_state, PUBLIC, OF_VPORT },
	OP(QUERY_NIC_VPORT_CONTEXT) = { mink_query_vport, .out_len = MINK_QUERY_VPORT_OUT_BYTES,
					.phases = AWAKE, PUBLIC, OF_VPORT },
	OP(MODIFY_NIC_VPORT_CONTEXT) = { mink_modify_vport, .in_len = MINK_MODIFY_VPORT_IN_BYTES,
					 OF_VPORT },
	OP(SET_ROCE_ADDRESS) = { mink_set_roce_address, .in_len = MINK_SET_ROCE_ADDRESS_IN_BYTES },
	OP(QUERY_ROCE_ADDRESS) = { mink_query_roce_address, .in_len = MINK_IN_BYTES,
				   .out_len = MINK_SET_ROCE_ADDRESS_IN_BYTES, PUBLIC },
	OP(QUERY_LAG) = { mink_query_absence, .out_len = MINK_OUT_BYTES, PUBLIC },
	OP(QUERY_ESW_FUNCTIONS) = { mink_query_absence, .out_len = MINK_OUT_BYTES, PUBLIC },
	OP(QUERY_HCA_VPORT_PKEY) = { mink_query_pkey, .out_len = MINK_OUT_BYTES + 4 },
	OP(QUERY_VPORT_COUNTER) = { mink_query_vport_counter,
				    .in_len = MINK_QUERY_VPORT_COUNTER_IN_BYTES,
				    .out_len = MINK_VPORT_COUNTER_BYTES, PUBLIC, OF_VPORT },
	OP(QUERY_VNIC_ENV) = { mink_query_vnic_env, .out_len = MINK_VNIC_ENV_BYTES, PUBLIC,
			       OF_VPORT },
	OP(QUERY_CONG_STATISTICS) = { mink_query_cong_statistics, .out_len = MINK_CONG_BYTES,
				      PUBLIC },
	OP(ALLOC_Q_COUNTER) = { ON(CREATE, Q_COUNTER), SHARED },
	OP(QUERY_Q_COUNTER) = { mink_query_q_counter, ON(USE, Q_COUNTER),
				MINK_QUERY_Q_COUNTER_IN_BYTES, MINK_Q_COUNTER_BYTES,
				.id_field = MINK_QUERY_Q_COUNTER_IN_ID },
	OP(DEALLOC_Q_COUNTER) = { ON(DESTROY, Q_COUNTER) },

	OP(MODIFY_VPORT_STATE) = { mink_modify_vport_state, PF_ONLY, OF_VPORT },
	OP(QUERY_ESW_VPORT_CONTEXT) = { mink_query_esw_vport, .out_len = MINK_ESW_VPORT_CMD_BYTES,
					PF_ONLY, OF_VPORT },
	OP(MODIFY_ESW_VPORT_CONTEXT) = { mink_modify_esw_vport, .in_len = MINK_ESW_VPORT_CMD_BYTES,
					 PF_ONLY, OF_VPORT },
	OP(SET_L2_TABLE_ENTRY) = { mink_set_l2_entry, .in_len = MINK_L2_ENTRY_IN_BYTES, PF_ONLY },
	OP(DELETE_L2_TABLE_ENTRY) = { mink_delete_l2_entry, .in_len = MINK_L2_ENTRY_IN_BYTES,
				      PF_ONLY },
	OP(CREATE_SCHEDULING_ELEMENT) = { mink_create_sched_element, ON_ELEMENT(CREATE, MINK_SCHED_CMD_BYTES),
					  .out_len = MINK_CREATE_SCHED_OUT_BYTES,
					  .unnumbered = true },
	OP(MODIFY_SCHEDULING_ELEMENT) = { mink_modify_sched_element, ON_ELEMENT(USE, MINK_SCHED_CMD_BYTES) },
	OP(DESTROY_SCHEDULING_ELEMENT) = { ON_ELEMENT(DESTROY, MINK_IN_BYTES) },

	OP(CREATE_TIS) = { mink_create_tis, ON(CREATE, TIS), TIS_LEN },
	OP(MODIFY_TIS) = { mink_modify_tis, ON(USE, TIS), TIS_LEN },
	OP(QUERY_TIS) = { mink_query_tis, ON(USE, TIS), .out_len = MINK_QUERY_TIS_OUT_BYTES },
	OP(DESTROY_TIS) = { ON(DESTROY, TIS) },
	OP(CREATE_SQ) = { mink_create_sq, ON(CREATE, SQ), WQ_LEN },
	OP(MODIFY_SQ) = { mink_modify_sq, ON(USE, SQ), WQ_LEN },
	OP(QUERY_SQ) = { mink_query_sq, ON(USE, SQ), .out_len = WQ_LEN },
	OP(DESTROY_SQ) = { ON(DESTROY, SQ) },
	OP(CREATE_RQ) = { mink_create_rq, ON(CREATE, RQ), WQ_LEN },
	OP(MODIFY_RQ) = { mink_modify_rq, ON(USE, RQ), WQ_LEN },
	OP(QUERY_RQ) = { mink_query_rq, ON(USE, RQ), .out_len = WQ_LEN },
	OP(DESTROY_RQ) = { ON(DESTROY, RQ) },
	OP(CREATE_RQT) = { mink_create_rqt, ON(CREATE, RQT), WQ_LEN },
	OP(MODIFY_RQT) = { mink_modify_rqt, ON(USE, RQT), WQ_LEN },
	OP(DESTROY_RQT) = { ON(DESTROY, RQT) },
	OP(CREATE_TIR) = { mink_create_tir, ON(CREATE, TIR), WQ_LEN },
	OP(MODIFY_TIR) = { mink_modify_tir, ON(USE, TIR), WQ_LEN },
	OP(QUERY_TIR) = { mink_query_tir, ON(USE, TIR), .out_len = WQ_LEN },
	OP(DESTROY_TIR) = { ON(DESTROY, TIR) },

	OP(CREATE_FLOW_TABLE) = { mink_create_flow_table, ON(CREATE, FLOW_TABLE),
				  MINK_FLOW_CMD_BYTES, SHARED },
	OP(MODIFY_FLOW_TABLE) = { mink_modify_flow_table, ON_TABLE(USE),
				  .in_len = MINK_FLOW_CMD_BYTES },
	OP(DESTROY_FLOW_TABLE) = { ON_TABLE(DESTROY), .in_len = MINK_FLOW_CMD_BYTES },
	OP(SET_FLOW_TABLE_ROOT) = { mink_set_flow_table_root, .in_len = MINK_FLOW_ROOT_IN_BYTES },
	OP(CREATE_FLOW_GROUP) = { mink_create_flow_group, ON(CREATE, FLOW_GROUP),
				  MINK_FLOW_GROUP_IN_BYTES },
	OP(DESTROY_FLOW_GROUP) = { ON(DESTROY, FLOW_GROUP), MINK_DESTROY_FLOW_GROUP_IN_BYTES,
				   .id_field = MINK_DESTROY_FLOW_GROUP_IN_GROUP_ID },
	OP(SET_FLOW_TABLE_ENTRY) = { mink_set_flow_entry, ON_TABLE(USE), .in_len = FTE_LEN },
	OP(DELETE_FLOW_TABLE_ENTRY) = { mink_delete_flow_entry, ON_TABLE(USE),
					.in_len = MINK_DELETE_FTE_IN_BYTES },
	OP(ALLOC_FLOW_COUNTER) = { mink_alloc_flow_counter, ON(CREATE, FLOW_COUNTER) },
	OP(QUERY_FLOW_COUNTER) = { mink_query_flow_counter,
				   .in_len = MINK_QUERY_FLOW_COUNTER_IN_BYTES, PUBLIC },
	OP(DEALLOC_FLOW_COUNTER) = { ON(DESTROY, FLOW_COUNTER) },
	OP(ALLOC_PACKET_REFORMAT_CONTEXT) = { mink_alloc_reformat, ON(CREATE, REFORMAT),
					      REFORMAT_LEN },
	OP(DEALLOC_PACKET_REFORMAT_CONTEXT) = { ON(DESTROY, REFORMAT) },
	OP(ALLOC_MODIFY_HEADER_CONTEXT) = { mink_alloc_rewrite, ON(CREATE, REWRITE),
					    MINK_IN_BYTES },
	OP(DEALLOC_MODIFY_HEADER_CONTEXT) = { ON(DESTROY, REWRITE) },
	OP(SET_PP_RATE_LIMIT) = { mink_set_rate_limit, .in_len = MINK_SET_RATE_IN_BYTES, PUBLIC,
				  SHARED },
};
/* clang-format on */

static int call(struct mink_function *fn, const struct command *command, struct mink_cmd *cmd)
{
	return command->handler ? command->handler(fn, cmd) : MINK_STATUS_OK;
}

static int begin_create(struct mink_function *fn, const struct command *command,
			struct mink_cmd *cmd)
{
	int status;

	/* A command that was saved half way starts again, and so drops what it had made. */
	if (cmd->obj)
		mink_obj_destroy(cmd->obj);
	status = mink_pages_admit(fn, cmd);
	if (status)
		return status;
	if ((command->type == MINK_OBJ_SQ || command->type == MINK_OBJ_RQ) &&
	    mink_get(cmd->in, MINK_IN_OP_MOD) == MINK_EXT_OP_MOD_HIGH_NUMBER)
		cmd->obj = mink_obj_create_high(fn, command->type);
	else
		cmd->obj = mink_obj_create(fn, command->type);
	if (!cmd->obj)
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, MINK_CAUSE_TOO_MANY_OBJECTS);
	mink_obj_set_uid(cmd->obj, mink_get(cmd->in, MINK_IN_UID));
	return MINK_STATUS_OK;
}

static int create(struct mink_function *fn, const struct command *command, struct mink_cmd *cmd,
		  u32 *id)
{
	int status = cmd->progress ? MINK_STATUS_OK : begin_create(fn, command, cmd);

	if (status)
		return status;
	status = call(fn, command, cmd);
	if (status && status != MINK_STATUS_AGAIN)
		mink_obj_destroy(cmd->obj);
	if (status)
		return status;
	*id = ((struct mink_obj *)cmd->obj)->id;
	if (!command->unnumbered)
		mink_set(cmd->out, MINK_OUT_OBJECT, *id);
	return MINK_STATUS_OK;
}

static int use(struct mink_function *fn, const struct command *command, struct mink_cmd *cmd,
	       u32 *id)
{
	struct mink_obj *obj;
	int status;

	*id = mink_get(cmd->in, command->id_field ? command->id_field : MINK_IN_OBJECT);
	obj = mink_find(fn, command->type, *id);
	if (!obj)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_OBJECT);
	if (fn->caller.uctx && obj->uid != fn->caller.uctx->obj.id)
		return mink_bad_resource(cmd, MINK_CAUSE_FOREIGN_OBJECT);
	if (obj->type == MINK_OBJ_UCTX)
		mink_uctx_free_uars(fn, obj);
	if (command->action == DESTROY && obj->users)
		return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE_STATE, MINK_CAUSE_OBJECT_IN_USE);

	if (command->needs_cqes)
		mink_late_land_all(fn);
	cmd->obj = obj;
	status = call(fn, command, cmd);
	if (!status && command->action == DESTROY)
		mink_obj_destroy(obj);
	return status;
}

static const struct command *find_command(u16 opcode)
{
	return &commands[opcode < ARRAY_SIZE(commands) ? opcode : 0];
}

void *mink_cmd_unfinished_object(const struct mink_cmd *cmd)
{
	return find_command(mink_get(cmd->in, MINK_IN_OPCODE))->action == CREATE ? cmd->obj : NULL;
}

static bool is_for_users(const struct command *command)
{
	if (command->action == CALL || command->pf_only)
		return command->public;
	return command->type != MINK_OBJ_EQ && command->type != MINK_OBJ_MEMIC &&
	       command->type != MINK_OBJ_UCTX;
}

static int execute(struct mink_function *fn, const struct command *command, struct mink_cmd *cmd,
		   u32 *id)
{
	bool other = command->of_vport && mink_get(cmd->in, MINK_VPORT_CMD_OTHER_VPORT);
	u32 vport = other ? mink_get(cmd->in, MINK_VPORT_CMD_VPORT_NUMBER) : fn->number;

	if (mink_is_vf(fn) && (command->pf_only || other))
		return mink_bad_param(cmd, MINK_CAUSE_PF_ONLY);
	if (fn->caller.uctx && (!is_for_users(command) || vport != fn->number))
		return mink_bad_param(cmd, MINK_CAUSE_DRIVER_ONLY);
	if (vport > fn->runtime->config.vfs)
		return mink_bad_param(cmd, MINK_CAUSE_OTHER_VPORT);
	cmd->target = fn->runtime->functions[vport];
	if (command->action == CALL)
		return call(fn, command, cmd);
	return command->action == CREATE ? create(fn, command, cmd, id) : use(fn, command, cmd, id);
}

static int dispatch(struct mink_function *fn, u16 opcode, struct mink_cmd *cmd, u32 *id)
{
	const struct command *command = find_command(opcode);
	u16 uid = mink_get(cmd->in, MINK_IN_UID);
	int status;

	if (!command->handler && command->action == CALL && opcode != MINK_OP_NOP)
		return mink_refuse(cmd, MINK_STATUS_BAD_OPCODE, MINK_CAUSE_UNKNOWN_COMMAND);
	if (!((command->phases ? command->phases : BIT(MINK_PHASE_RUNNING)) & BIT(fn->fw->phase)))
		return mink_refuse(cmd, MINK_STATUS_BAD_SYSTEM_STATE, MINK_CAUSE_WRONG_PHASE);
	if (cmd->in_len < command->in_len ||
	    (command->action >= USE && cmd->in_len < MINK_IN_BYTES))
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_INPUT);
	if (cmd->out_len < command->out_len ||
	    (command->action == CREATE && cmd->out_len < MINK_OUT_BYTES))
		return mink_refuse(cmd, MINK_STATUS_BAD_OUTPUT_LENGTH, MINK_CAUSE_SHORT_OUTPUT);

	fn->caller.uctx = mink_find(fn, MINK_OBJ_UCTX, uid);
	if (!fn->caller.uctx && uid && (uid != MINK_SHARED_UID || !command->shared))
		return mink_bad_param(cmd, MINK_CAUSE_NO_UCTX);
	status = execute(fn, command, cmd, id);
	if (status > 0 && fn->caller.trespassed)
		status = mink_bad_resource(cmd, MINK_CAUSE_FOREIGN_OBJECT);
	fn->caller = (struct mink_caller){};
	return status;
}

static int inject_failure(struct mink_function *fn, u16 opcode, struct mink_cmd *cmd,
			  const struct mink_rule *rule)
{
	if (opcode == MINK_OP_MANAGE_PAGES)
		mink_pages_give_up(fn, cmd);
	return mink_refuse(cmd, rule->values[MINK_KEY_STATUS], MINK_CAUSE_INJECTED);
}

static void explain(struct mink_function *fn, u16 opcode, u32 id, int status, enum mink_cause cause)
{
	const char *text = mink_cause_text(cause);
	struct mink_report *draft = mink_because(fn->runtime, text, "%s", text);

	draft->object = id;
	draft->syndrome = cause;
	mink_report(fn, MINK_REPORT_COMMAND,
		    "the firmware refused the command %s (0x%x)%s with %s, syndrome 0x%06x",
		    mink_opcode_name(opcode), opcode, id ? mink_phrase(" for 0x%x", id).text : "",
		    mink_status_name(status), cause);
}

int mink_cmd_execute(struct mink_function *fn, struct mink_cmd *cmd)
{
	bool first_call = !cmd->waited && !cmd->progress;
	const struct mink_rule *rule = first_call ? mink_fault_at_command(fn->faults, cmd->in) :
						    NULL;
	u16 opcode = mink_get(cmd->in, MINK_IN_OPCODE);
	u32 id = 0;
	int status = rule ? inject_failure(fn, opcode, cmd, rule) : dispatch(fn, opcode, cmd, &id);

	if (status == MINK_STATUS_WAIT || status == MINK_STATUS_AGAIN)
		return status;

	fn->runtime->stats.commands++;
	mink_trace(fn, command, mink_opcode_name(opcode), mink_status_name(status), id);
	if (status) {
		if (!rule)
			mink_blame(fn, mink_cause_text(cmd->cause), opcode);
		explain(fn, opcode, id, status, cmd->cause);
		mink_trace(fn, refusal, mink_opcode_name(opcode), mink_status_name(status),
			   cmd->cause, mink_cause_text(cmd->cause));
		memset(cmd->out, 0, MINK_CMDQ_INLINE);
		mink_set(cmd->out, MINK_OUT_STATUS, status);
		mink_set(cmd->out, MINK_OUT_SYNDROME, cmd->cause);
	}
	return 0;
}

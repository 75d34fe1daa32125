// SPDX-License-Identifier: GPL-2.0-or-later
/* Every type of object, with its class and its range of numbers. */
#include "core/base/limits.h"
#include "core/eth/flow.h"
#include "core/fw/firmware.h"
#include "core/queue/eq.h"
#include "core/queue/q_counter.h"
#include "core/rdma/qp.h"

static const struct mink_saved_field mink_q_counter_fields[] = {
	MINK_SAVE_STRUCT(mink_q_counter, obj, mink_obj),
	MINK_SAVE_INTS(mink_q_counter, values),
	MINK_POST_LOAD(NULL),
};

static const struct mink_class plain = { sizeof(struct mink_obj), NULL, mink_obj_fields };
static const struct mink_class q_counter = { sizeof(struct mink_q_counter), NULL,
					     mink_q_counter_fields };

#define BY_NODE MINK_NUMBERS_BY_NODE
#define FIRST_MKEY ((MINK_RESERVED_LKEY >> 8) + 1)

const struct mink_type_info mink_types[MINK_OBJ_TYPES] = {
	[MINK_OBJ_UAR] = { &plain, MINK_LOG_MAX_UAR, MINK_FIRST_UAR,
			   .reserved_top = MINK_MEMIC_WINDOW / MINK_PAGE,
			   .log_vf_max = MINK_LOG_MAX_VF_UAR },
	[MINK_OBJ_PD] = { &plain, MINK_LOG_MAX_PD, 1, BY_NODE },
	[MINK_OBJ_XRCD] = { &plain, MINK_LOG_MAX_XRCD, 1, BY_NODE },
	[MINK_OBJ_TRANSPORT_DOMAIN] = { &plain, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_Q_COUNTER] = { &q_counter, MINK_LOG_MAX_Q_COUNTER, 1 },
	[MINK_OBJ_EQ] = { &mink_eq_class, MINK_LOG_MAX_EQ, 1 },
	[MINK_OBJ_CQ] = { &mink_cq_class, MINK_LOG_MAX_CQ, 1, BY_NODE },
	[MINK_OBJ_MKEY] = { &mink_mkey_class, MINK_LOG_MAX_MKEY, FIRST_MKEY, BY_NODE },
	[MINK_OBJ_UMEM] = { &mink_umem_class, MINK_LOG_MAX_UMEM, 1 },
	/* Fault rules name QPs by their numbers, so those are the same in every run. */
	[MINK_OBJ_QP] = { &mink_qp_class, MINK_LOG_MAX_QP, 16, MINK_NUMBERS_BY_SEED },
	[MINK_OBJ_SQ] = { &mink_eth_sq_class, .shares = MINK_OBJ_QP },
	[MINK_OBJ_RQ] = { &mink_eth_rq_class, .shares = MINK_OBJ_QP },
	[MINK_OBJ_RMP] = { &mink_srq_class, MINK_LOG_MAX_SRQ, 1, BY_NODE },
	[MINK_OBJ_XRC_SRQ] = { &mink_srq_class, .shares = MINK_OBJ_RMP },
	[MINK_OBJ_MCG] = { &mink_mcg_class, MINK_LOG_MAX_MCG, 0 },
	[MINK_OBJ_TIS] = { &mink_tis_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_TIR] = { &mink_tir_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_RQT] = { &mink_rqt_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_FLOW_TABLE] = { &mink_flow_table_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_FLOW_GROUP] = { &mink_flow_group_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_FLOW_ENTRY] = { &mink_flow_entry_class, MINK_LOG_MAX_FLOW_ENTRY, 0 },
	[MINK_OBJ_FLOW_COUNTER] = { &mink_flow_counter_class, MINK_LOG_MAX_OTHER, 1 },
	[MINK_OBJ_MEMIC] = { &mink_memic_class, MINK_LOG_MAX_MEMIC, 0 },
	[MINK_OBJ_UCTX] = { &mink_uctx_class, MINK_LOG_MAX_UCTX, 1, .reserved_top = 1 },
	[MINK_OBJ_DCT] = { &mink_dct_class, .shares = MINK_OBJ_QP },
	[MINK_OBJ_DCR] = { &mink_dcr_class, MINK_LOG_MAX_DCR, 0 },
	[MINK_OBJ_REFORMAT] = { &mink_reformat_class, MINK_LOG_MAX_OTHER, 0 },
	[MINK_OBJ_REWRITE] = { &mink_rewrite_class, MINK_LOG_MAX_OTHER, 0 },
	[MINK_OBJ_RESERVED_QPN] = { &plain, .shares = MINK_OBJ_QP },
	[MINK_OBJ_XRQ] = { &mink_xrq_class, .shares = MINK_OBJ_RMP },
	[MINK_OBJ_SCHED_ELEMENT] = { &mink_sched_element_class, MINK_LOG_MAX_SCHED_ELEMENT, 1 },
};

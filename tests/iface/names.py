# SPDX-License-Identifier: GPL-2.0-or-later
"""What each constant and structure in firmware-iface/ is called by Linux and rdma-core.

Our names are written without MINK_. A name belongs to the longest prefix that
has a row, and one that has no row here or in layouts.py fails the test.
"""

# Constants: our prefix, and Linux's.
PREFIXES = {
    "ACCESS_MODE_": "MLX5_MKC_ACCESS_MODE_",
    "ACTION_TYPE_": "MLX5_ACTION_TYPE_",
    "ATOMIC_OPS_": "MLX5_ATOMIC_OPS_",
    "CAP_INLINE_MODE_": "MLX5_CAP_INLINE_MODE_",
    "CAP_PAGE_": "MLX5_CAP_",
    "CQE_": "MLX5_CQE_",
    "CQ_MODIFY_": "MLX5_CQ_MODIFY_",
    "CRITERIA_": "MLX5_MATCH_",
    "DCT_STATE_": "MLX5_DCTC_STATE_",
    "EVENT_": "MLX5_EVENT_TYPE_",
    "FLOW_ACTION_": "MLX5_FLOW_CONTEXT_ACTION_",
    "FLOW_MISS_": "MLX5_FLOW_TABLE_MISS_ACTION_",
    "FLOW_TO_": "MLX5_IFC_FLOW_DESTINATION_TYPE_",
    "HASH_FN_": "MLX5_RX_HASH_FN_",
    "HASH_SEL_": "MLX5_HASH_FIELD_SEL_",
    "LIST_TYPE_": "MLX5_NVPRT_LIST_TYPE_",
    "METADATA_": "MLX5_ACTION_IN_FIELD_METADATA_",
    "MINI_CQE_": "MLX5_CQE_FORMAT_",
    "OUTER_": "MLX5_ACTION_IN_FIELD_OUT_",
    "OP_": "MLX5_CMD_OP_",
    "PAGE_FAULT_OF_": "MLX5_PFAULT_SUBTYPE_",
    "PORT_": "MLX5_PORT_",
    "PORT_CHANGE_": "MLX5_PORT_CHANGE_SUBTYPE_",
    "PORT_TYPE_": "MLX5_CAP_PORT_TYPE_",
    "PTYS_PROTO_": "MLX5_PTYS_",
    "QP_OPTPAR_": "MLX5_QP_OPTPAR_",
    "QP_STATE_": "MLX5_QP_STATE_",
    "QP_ST_": "MLX5_QP_ST_",
    "QUEUE_TYPE_": "MLX5_EVENT_QUEUE_TYPE_",
    "REFORMAT_L": "MLX5_REFORMAT_TYPE_L",
    "REG_": "MLX5_REG_",
    "ROCE_": "MLX5_ROCE_",
    "SCHED_HIERARCHY_": "SCHEDULING_HIERARCHY_",
    "SCHED_SELECT_": "MODIFY_SCHEDULING_ELEMENT_IN_MODIFY_BITMASK_",
    "SCHED_TYPE_": "SCHEDULING_CONTEXT_ELEMENT_TYPE_",
    "SELF_LB_BLOCK_": "MLX5_TIRC_SELF_LB_BLOCK_BLOCK_",
    "SYNDROME_": "MLX5_CQE_SYNDROME_",
    "UCTX_CAP_": "MLX5_UCTX_CAP_",
    "CQE_STRIDE_": "CQE_STRIDE_",
    "UMR_FENCE_": "MLX5_CAP_UMR_FENCE_",
    "UMR_MASK_": "MLX5_MKEY_MASK_",
    "VPORT_ADMIN_STATE_": "MLX5_VPORT_ADMIN_STATE_",
    "VPORT_STATE_OP_MOD_": "MLX5_VPORT_STATE_OP_MOD_",
    "VPORT_UPLINK": "MLX5_VPORT_UPLINK",
    "WQE_ETH_": "MLX5_ETH_WQE_",
    "WQE_OP_": "MLX5_OPCODE_",
    "WQ_STATE_": "MLX5_RQC_STATE_",
    "WQ_TYPE_": "MLX5_WQ_TYPE_",
}


def qcam_register(name):
    return f"offsetof(struct mlx5_ifc_qcam_access_reg_cap_mask, {name}) << 8 | 1"


def init_seg(member):
    return f"offsetof(struct mlx5_init_seg, {member})"


def low_bit(layout, field):
    """The mask of a one-bit field in a 64-bit layout."""
    return f"1ULL << (63 - __mlx5_bit_off({layout}, {field}))"


def in_ring_umem(field):
    """A field of CREATE_QP, counted from the start of its ring's place in a UMEM."""
    return (f"((__mlx5_bit_off(create_qp_in, {field}) << 8) - MINK_QP_CMD_RING_UMEM) | "
            f"__mlx5_bit_sz(create_qp_in, {field})")


def before_ring_umem(layout, valid):
    """The start of a ring's place in a UMEM, of which Linux names only the last bit."""
    return f"(__mlx5_bit_off({layout}, {valid}) - MINK_FIELD_BIT(MINK_RING_UMEM_VALID)) << 8"


# Constants that no prefix gives.
CONSTANTS = {
    "ARM_SRQ": "MLX5_ARM_RQ_IN_OP_MOD_SRQ",
    "AV_EXTENDED": "MLX5_EXTENDED_UD_AV",
    "CAP_PAGE_ETHERNET": "MLX5_CAP_ETHERNET_OFFLOADS",
    "CMDQ_BLOCK_DATA": "MLX5_CMD_DATA_BLOCK_SIZE",
    "CMDQ_TYPE_PCI": "MLX5_PCI_CMD_XPORT",
    "CQE_COMPRESSED": "MLX5_COMPRESSED << 2",
    "CQE_HDR_TCP": "CQE_L4_HDR_TYPE_TCP_NO_ACK << 4",
    "CQE_HDR_TCP_ACK": "CQE_L4_HDR_TYPE_TCP_ACK_NO_DATA << 4",
    "CQE_HDR_TCP_ACK_DATA": "CQE_L4_HDR_TYPE_TCP_ACK_AND_DATA << 4",
    "CQE_HDR_UDP": "CQE_L4_HDR_TYPE_UDP << 4",
    "CQE_L2_OK": "CQE_L2_OK",
    "CQE_L3_OK": "CQE_L3_OK",
    "CQE_L4_OK": "CQE_L4_OK",
    "CQE_OWNER": "MLX5_CQE_OWNER_MASK",
    "CQE_RSS_IPV4": "CQE_RSS_IPV4 << 2",
    "CQE_RSS_IPV6": "CQE_RSS_IPV6 << 2",
    "CQE_RSS_TCP": "CQE_RSS_L4_TCP << 6",
    "CQE_RSS_UDP": "CQE_RSS_L4_UDP << 6",
    "CQE_SRC_ROCE_V1": "MLX5_CQE_ROCE_L3_HEADER_TYPE_GRH << 24",
    "CQE_SRC_IPV4": "MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV4 << 24",
    "CQE_SRC_IPV6": "MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV6 << 24",
    "CQ_CMD_RING_UMEM": before_ring_umem("create_cq_in", "cq_umem_valid"),
    "CQ_ARM_NEXT": "MLX5_CQ_DB_REQ_NOT",
    "CQ_ARM_SOLICITED": "MLX5_CQ_DB_REQ_NOT_SOL",
    "CQ_ERROR_ACCESS": "MLX5_CQ_ERROR_SYNDROME_CQ_ACCESS_VIOLATION_ERROR",
    "CQ_ERROR_OVERRUN": "MLX5_CQ_ERROR_SYNDROME_CQ_OVERRUN",
    "CQ_OPMOD_MODIFY": "MLX5_MODIFY_CQ_IN_OP_MOD_MODIFY_CQ",
    "CQ_OPMOD_RESIZE": "MLX5_CQ_OPMOD_RESIZE",
    "CQ_RESIZE_LOG_SIZE": "MLX5_MODIFY_CQ_MASK_LOG_SIZE",
    "CQ_RESIZE_PAGE_OFFSET": "MLX5_MODIFY_CQ_MASK_PG_OFFSET",
    "CQ_RESIZE_PAGE_SIZE": "MLX5_MODIFY_CQ_MASK_PG_SIZE",
    "ACCESS_REG_OP_READ": "MLX5_ACCESS_REGISTER_IN_OP_MOD_READ",
    "ACCESS_REG_OP_WRITE": "MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE",
    "ISEG_CMDIF_REV": init_seg("cmdif_rev_fw_sub"),
    "ISEG_CMDQ_ADDR_H": init_seg("cmdq_addr_h"),
    "ISEG_CMDQ_ADDR_L": init_seg("cmdq_addr_l_sz"),
    "ISEG_CMD_DOORBELL": init_seg("cmd_dbell"),
    "ISEG_FW_REV": init_seg("fw_rev"),
    "ISEG_HEALTH_COUNTER": init_seg("health_counter"),
    "ISEG_HEALTH_FW_VER": init_seg("health.fw_ver"),
    "ISEG_HEALTH_SEVERITY": init_seg("health.rfr_severity"),
    "ISEG_HEALTH_SYNDROME": init_seg("health.synd"),
    "ISEG_INITIALIZING": init_seg("initializing"),
    "ISEG_TIMER_H": init_seg("internal_timer_h"),
    "ISEG_TIMER_L": init_seg("internal_timer_l"),
    "LKEY_END": "be32_to_cpu(MLX5_TERMINATE_SCATTER_LIST_LKEY)",
    "LOG_PAGE": "MLX5_ADAPTER_PAGE_SHIFT",
    "LOG_WQE_BLOCK": "ilog2(MLX5_SEND_WQE_BB)",
    "OP_SQD2RTS_QP": "MLX5_CMD_OP_SQD_RTS_QP",
    "PAGE": "MLX5_ADAPTER_PAGE_SIZE",
    "PAGE_FAULT_RECEIVE": "MLX5_WQE_PF_TYPE_RESP",
    "PAGE_FAULT_REMOTE_READ": "MLX5_PFAULT_RDMA",
    "PAGE_FAULT_REMOTE_WRITE": "MLX5_PFAULT_RDMA | MLX5_PFAULT_WRITE",
    "PAGE_FAULT_RESULT": "MLX5_WQE_PF_TYPE_REQ_READ_OR_ATOMIC",
    "PAGE_FAULT_SEND": "MLX5_WQE_PF_TYPE_REQ_SEND_OR_WRITE",
    "PAGE_FAULT_SRQ": "MLX5_WQE_PF_TYPE_RMP",
    "PCI_VENDOR": "PCI_VENDOR_ID_MELLANOX",
    "PPCNT_GROUP_EXTENDED": "MLX5_ETHERNET_EXTENDED_COUNTERS_GROUP",
    "PPCNT_GROUP_IEEE_802_3": "MLX5_IEEE_802_3_COUNTERS_GROUP",
    "PPCNT_GROUP_INFINIBAND": "MLX5_INFINIBAND_PORT_COUNTERS_GROUP",
    "PPCNT_GROUP_STATISTICAL": "MLX5_PHYSICAL_LAYER_STATISTICAL_GROUP",
    "QCAM_REGS_QPDPM": qcam_register("qpdpm"),
    "QCAM_REGS_QPTS": qcam_register("qpts"),
    "RSS_KEY_BYTES": "MLX5_FLD_SZ_BYTES(tirc, rx_hash_toeplitz_key)",
    "TRUST_PCP": "MLX5_QPTS_TRUST_PCP",
    "TRUST_DSCP": "MLX5_QPTS_TRUST_DSCP",
    "RESET_LEVEL_REBOOT": "MLX5_MFRL_REG_RESET_LEVEL6",
    "PPCNT_GROUP_PHYSICAL": "MLX5_PHYSICAL_LAYER_COUNTERS_GROUP",
    "PPCNT_GROUP_PRIORITY": "MLX5_PER_PRIORITY_COUNTERS_GROUP",
    "PPCNT_GROUP_RFC_2819": "MLX5_RFC_2819_COUNTERS_GROUP",
    "PPCNT_GROUP_RFC_2863": "MLX5_RFC_2863_COUNTERS_GROUP",
    "PSID_BYTES": "MLX5_FLD_SZ_BYTES(query_adapter_param_block, vsd_contd_psid)",
    "QP_ATOMIC_MODE_8B": "MLX5_ATOMIC_MODE_8B",
    "QP_ATOMIC_MODE_IB": "MLX5_ATOMIC_MODE_IB_COMP",
    "QP_OFFLOAD_RNDV": "MLX5_QPC_OFFLOAD_TYPE_RNDV",
    "QP_PM_MIGRATED": "MLX5_QP_PM_MIGRATED",
    "QP_SCATTER_32": "MLX5_QPC_CS_RES_UP_TO_32B",
    "QP_SCATTER_64": "MLX5_QPC_CS_RES_UP_TO_64B",
    "QUERY_PAGES_BOOT": "MLX5_QUERY_PAGES_IN_OP_MOD_BOOT_PAGES",
    "QUERY_PAGES_INIT": "MLX5_QUERY_PAGES_IN_OP_MOD_INIT_PAGES",
    "QUERY_PAGES_REGULAR": "MLX5_QUERY_PAGES_IN_OP_MOD_REGULAR_PAGES",
    "ROCE_HAS_IPV4": "MLX5_ROCE_L3_TYPE_IPV4_CAP",
    "ROCE_HAS_IPV6": "MLX5_ROCE_L3_TYPE_IPV6_CAP",
    "ROCE_HAS_V1": "MLX5_ROCE_VERSION_1_CAP",
    "ROCE_HAS_V2": "MLX5_ROCE_VERSION_2_CAP",
    "RING_UMEM_ID": in_ring_umem("wq_umem_id"),
    "RING_UMEM_OFFSET": in_ring_umem("wq_umem_offset"),
    "RING_UMEM_VALID": in_ring_umem("wq_umem_valid"),
    "REFORMAT_DATA_AT": "MLX5_BYTE_OFF(packet_reformat_context_in, reformat_data)",
    "RQ_TYPE_NONE": "MLX5_ZERO_LEN_RQ",
    "RQ_TYPE_OWN": "MLX5_NON_ZERO_RQ",
    "RQ_TYPE_SRQ": "MLX5_SRQ_RQ",
    "SELECT_RMP_LWM": low_bit("rmp_bitmask", "lwm"),
    "SELECT_RQT_LIST": low_bit("rqt_bitmask", "rqn_list"),
    "SELECT_RQ_COUNTER_SET": "MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_RQ_COUNTER_SET_ID",
    "SELECT_RQ_VSD": "MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD",
    "SELECT_TIR_HASH": low_bit("modify_tir_bitmask", "hash"),
    "SELECT_TIR_PACKET_MERGE": low_bit("modify_tir_bitmask", "packet_merge"),
    "SELECT_TIR_SELF_LB": low_bit("modify_tir_bitmask", "self_lb_en"),
    "SELECT_TIS_PRIO": low_bit("modify_tis_bitmask", "prio"),
    "SHARED_UID": "MLX5_SHARED_RESOURCE_UID",
    "STATUS_BAD_CQ_SIZE": "MLX5_CMD_STAT_BAD_SIZE_OUTS_CQES_ERR",
    "STATUS_BAD_INDEX": "MLX5_CMD_STAT_IX_ERR",
    "STATUS_BAD_INPUT_LENGTH": "MLX5_CMD_STAT_BAD_INP_LEN_ERR",
    "STATUS_BAD_OPCODE": "MLX5_CMD_STAT_BAD_OP_ERR",
    "STATUS_BAD_OUTPUT_LENGTH": "MLX5_CMD_STAT_BAD_OUTP_LEN_ERR",
    "STATUS_BAD_PACKET": "MLX5_CMD_STAT_BAD_PKT_ERR",
    "STATUS_BAD_PARAM": "MLX5_CMD_STAT_BAD_PARAM_ERR",
    "STATUS_BAD_QP_STATE": "MLX5_CMD_STAT_BAD_QP_STATE_ERR",
    "STATUS_BAD_RESOURCE": "MLX5_CMD_STAT_BAD_RES_ERR",
    "STATUS_BAD_RESOURCE_STATE": "MLX5_CMD_STAT_BAD_RES_STATE_ERR",
    "STATUS_BAD_SYSTEM_STATE": "MLX5_CMD_STAT_BAD_SYS_STATE_ERR",
    "STATUS_INTERNAL_ERROR": "MLX5_CMD_STAT_INT_ERR",
    "STATUS_LIMIT_EXCEEDED": "MLX5_CMD_STAT_LIM_ERR",
    "STATUS_NO_RESOURCES": "MLX5_CMD_STAT_NO_RES_ERR",
    "STATUS_OK": "MLX5_CMD_STAT_OK",
    "STATUS_RESOURCE_BUSY": "MLX5_CMD_STAT_RES_BUSY",
    "UAR_CQ_ARM": "MLX5_CQ_DOORBELL",
    "UAR_SEND": "MLX5_BF_OFFSET",
    "UMR_CHECK_FREE": "MLX5_UMR_CHECK_NOT_FREE",
    "UMR_CHECK_IN_USE": "MLX5_UMR_CHECK_FREE",
    "UMR_INLINE": "MLX5_UMR_INLINE",
    "UMR_OFFSET": "MLX5_UMR_TRANSLATION_OFFSET_EN",
    "WQE_BLOCK": "MLX5_SEND_WQE_BB",
    "WQE_FENCE": "MLX5_FENCE_MODE_SMALL_AND_FENCE",
    "WQE_INLINE": "MLX5_INLINE_SEG",
    "WQE_MAX_UNITS": "MLX5_WQE_CTRL_DS_MASK",
    "WQE_SIGNALED": "MLX5_WQE_CTRL_CQ_UPDATE",
    "WQE_SMALL_FENCE": "MLX5_WQE_CTRL_INITIATOR_SMALL_FENCE",
    "WQE_SOLICITED": "MLX5_WQE_CTRL_SOLICITED",
    "WQE_STRONG_ORDERING": "MLX5_FENCE_MODE_STRONG_ORDERING",
    "WQE_UNIT": "MLX5_SEND_WQE_DS",
    "XRQ_TAG_MATCHING": "MLX5_XRQC_TOPOLOGY_TAG_MATCHING",
    "XRC_SRQ_CMD_RING_UMEM": before_ring_umem("create_xrc_srq_in", "xrc_srq_umem_valid"),
}

# Constants in <infiniband/mlx5dv.h>.
USER_CONSTANTS = {
    "AV_EXTENDED": "MLX5_EXTENDED_UD_AV",
    "CQE_HDR_IPV4": "MLX5_CQE_L3_HDR_TYPE_IPV4 << 2",
    "CQE_HDR_IPV6": "MLX5_CQE_L3_HDR_TYPE_IPV6 << 2",
    "CQE_INLINE_32": "MLX5_INLINE_SCATTER_32",
    "CQE_INLINE_64": "MLX5_INLINE_SCATTER_64",
    "CQE_NO_PACKET": "MLX5_CQE_NO_PACKET",
    "CQ_ARM_SOLICITED": "MLX5_CQ_DB_REQ_NOT_SOL",
    "LKEY_END": "MLX5_INVALID_LKEY",
    "UAR_CQ_ARM": "MLX5_CQ_DOORBELL",
    "UMR_CHECK_FREE": "MLX5_WQE_UMR_CTRL_FLAG_CHECK_FREE",
    "UMR_CHECK_QPN": "MLX5_WQE_UMR_CTRL_FLAG_CHECK_QPN",
    "WQE_FENCE": "MLX5_WQE_CTRL_FENCE",
    "WQE_INLINE": "MLX5_INLINE_SEG",
    "WQE_OP_TAG_MATCHING": "MLX5_OPCODE_TAG_MATCHING",
}

# Structures: ours, theirs, and the members, as `name` or `ours=theirs`.
STRUCTS = [
    ("cmd_slot", "cmd_layout", "type in_len=inlen in_ptr in out out_ptr out_len=outlen token "
     "signature=sig status_own"),
    ("cmd_block", "cmd_prot_block", "data next number=block_num token ctrl_signature=ctrl_sig "
     "signature=sig"),
    ("eqe", "eqe", "type sub_type owner queue.number=data.comp.cqn queue.type=data.qp_srq.type "
     "queue.number=data.qp_srq.qp_srq_n cq_error.cqn=data.cq_err.cqn "
     "cq_error.syndrome=data.cq_err.syndrome port.number=data.port.port "
     "cmd.slots=data.cmd.vector pages.function=data.req_pages.func_id "
     "pages.count=data.req_pages.num_pages"),
    ("eqe", "eqe", " ".join(
        f"{kind}_fault.{ours}=data.page_fault.{kind}.{theirs}" for kind, ours, theirs in [
            ("wqe", "bytes_done", "bytes_committed"), ("wqe", "index", "wqe_index"),
            ("wqe", "packet_length", "packet_length"), ("wqe", "token", "token"),
            ("wqe", "type_queue", "pftype_wq"), ("rdma", "bytes_done", "bytes_committed"),
            ("rdma", "rkey", "r_key"), ("rdma", "packet_length", "packet_length"),
            ("rdma", "length", "rdma_op_len"), ("rdma", "addr", "rdma_va"),
            ("rdma", "type_token", "pftype_token")])),
    ("cqe", "cqe64", "rss_hash=rss_hash_result rss_type=rss_hash_type checksum=check_sum slid "
     "flags_rqpn checks=hds_ip_ext headers=l4_l3_hdr_type vlan=vlan_info srqn_uidx=srqn "
     "imm=immediate byte_count=byte_cnt opcode_qpn=sop_drop_qpn wqe_counter signature op_own"),
    ("cqe", "err_cqe", "vendor_syndrome=vendor_err_synd syndrome"),
    ("mini_cqe", "mini_cqe8", "rss_hash=rx_hash_result checksum wqe_counter=stridx "
     "byte_count=byte_cnt"),
    ("klm", "klm", "byte_count=bcount key addr=va"),
    ("wqe_ctrl", "wqe_ctrl_seg", "index_opcode=opmod_idx_opcode qpn_units=qpn_ds signature "
     "flags=fm_ce_se imm"),
    ("wqe_xrc", "wqe_xrc_seg", "srqn=xrc_srqn"),
    ("wqe_av", "av", "qkey=key.qkey.qkey dqpn=dqp_dct rate_sl=stat_rate_sl udp_sport rmac tclass "
     "hop_limit gid_flow=grh_gid_fl rgid"),
    ("wqe_raddr", "wqe_raddr_seg", "addr=raddr rkey"),
    ("wqe_atomic", "wqe_atomic_seg", "swap_add compare"),
    ("wqe_data", "wqe_data_seg", "byte_count lkey addr"),
    ("wqe_next", "wqe_srq_next_seg", "index=next_wqe_index"),
    ("wqe_eth", "wqe_eth_seg", "checksums=cs_flags mss inline_size=inline_hdr.sz "
     "inline_start=inline_hdr.start"),
    ("wqe_umr", "wqe_umr_ctrl_seg", "flags octowords=xlt_octowords offset_low=xlt_offset "
     "mask=mkey_mask offset_high=xlt_offset_47_16"),
]

USER_STRUCTS = [
    ("cqe", "cqe64", "slid flags_rqpn checks=hds_ip_ext headers=l4_hdr_type_etc vlan=vlan_info "
     "srqn_uidx imm=imm_inval_pkey byte_count=byte_cnt timestamp opcode_qpn=sop_drop_qpn "
     "wqe_counter op_own app app_op app_info"),
    ("wqe_tm", "wqe_tm_seg", "opcode flags index sw_phase=sw_cnt tag=append_tag mask=append_mask"),
    ("cqe", "err_cqe", "vendor_syndrome=vendor_err_synd syndrome"),
    ("klm", "wqe_umr_klm_seg", "byte_count key=mkey addr=address"),
    ("repeat_block", "wqe_umr_repeat_block_seg", "byte_count op rounds=repeat_count "
     "entries=num_ent"),
    ("repeat_entry", "wqe_umr_repeat_ent_seg", "stride byte_count key=memkey addr=va"),
    ("wqe_ctrl", "wqe_ctrl_seg", "index_opcode=opmod_idx_opcode qpn_units=qpn_ds flags=fm_ce_se "
     "imm"),
    ("wqe_av", "wqe_av", "qkey=key.qkey.qkey dqpn=dqp_dct udp_sport=rlid rmac tclass hop_limit "
     "gid_flow=grh_gid_fl rgid"),
    ("wqe_raddr", "wqe_raddr_seg", "addr=raddr rkey"),
    ("wqe_atomic", "wqe_atomic_seg", "swap_add compare"),
    ("wqe_data", "wqe_data_seg", "byte_count lkey addr"),
    ("wqe_next", "wqe_srq_next_seg", "index=next_wqe_index"),
    ("wqe_umr", "wqe_umr_ctrl_seg", "flags octowords=klm_octowords offset_low=translation_offset "
     "mask=mkey_mask"),
]

# Prefixes of names that no installed header has. Apart from the extensions, these
# are private to the stock drivers, which judge them by running on the model.
# A prefix that ends in $ is a whole name.
UNPUBLISHED = """
    EXT_ OP_RTS2SQD_QP OP_SQD2SQD_QP
    CMDIF_REVISION CMDQ_BLOCK_ALIGN CMDQ_INLINE CMDQ_OWNER_DEVICE COUNTER_MASK CQE_HDR_VLAN
    CQE_STRIDES_ COMPONENT_ DSCP_ FEC_ LINK_PRIORITIES
    GATEWAY_ HW_ID_ ICMD_ MNV MQIS_ NV_ REG_MNV REG_MQIS REG_TLV_ SPACE_
    CQE_SOLICITED CQE_SRC_GRH CS_ DELIVERY_ FLOW_TABLE_ MKEY_ANY_QP MTT_ PCI_DEVICE
    PCI_VF_DEVICE
    HEALTH_WANTS_RESET ISSI$ PORT$ NIC_ PAGES_ PCI_SUBSYSTEM UAR_EQ_ WQE_FENCE_MASK
    CAP_RTS2RTS_QP_UDP_SPORT QP_CMD_MORE_ QP_MORE_ MKEY_CMD_UMEM_ CQC_DBR_UMEM_ID QPC_DBR_UMEM_ID
    XRC_SRQC_DBR_UMEM_ID REPEAT_OP MINI_CQE_HASH SELECT_SQ_RATE QOS_CAP_FLOW_METER_REG_ID
    GENERAL_RESERVED_QPN TM_ TMH_ LOG_CQE_ LOG_MEMIC_UNIT LOG_WQE_UNIT NUMBER_MASK POISON$
    WQE_BLOCK_UNITS WQE_INLINE_HEADER WQE_UMR_UNITS
""".split()
UNPUBLISHED_STRUCTS = {"cq_dbr", "rvh", "tm_result", "tmh", "wq_dbr", "wqe_atomic_write",
                       "wqe_flush"}

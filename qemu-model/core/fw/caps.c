// SPDX-License-Identifier: GPL-2.0-or-later
/* The capability pages. A row may be added only once the model does what it advertises. */
#include "core/base/limits.h"
#include "core/fw/firmware.h"
#include "core/rdma/qp.h"
#include "core/wire/roce.h"
#include "firmware-iface/caps.h"
#include "firmware-iface/devx.h"
#include "firmware-iface/eswitch.h"
#include "firmware-iface/memic.h"
#include "firmware-iface/paging.h"
#include "firmware-iface/ext.h"
#include "firmware-iface/qos.h"
#include "firmware-iface/qp.h"

struct cap {
	unsigned int field;
	u64 value;
};

static const struct cap general[] = {
	{ MINK_CAP_PORT_TYPE, MINK_PORT_TYPE_ETH },
	{ MINK_CAP_NUM_PORTS, 1 },
	{ MINK_CAP_LOG_PG_SZ, MINK_LOG_PAGE },
	/* Drivers space their send doorbells by this, even if the device has no BlueFlame. */
	{ MINK_CAP_LOG_BF_REG_SIZE, 9 },
	{ MINK_CAP_DEVICE_FREQUENCY_MHZ, MINK_CLOCK_KHZ / 1000 },
	{ MINK_CAP_DEVICE_FREQUENCY_KHZ, MINK_CLOCK_KHZ },
	{ MINK_CAP_PCAM_REG, 1 },

	/* EQ number 0 is reserved, so a whole 2^MINK_LOG_MAX_EQ cannot be promised. */
	{ MINK_CAP_LOG_MAX_EQ, MINK_LOG_MAX_EQ - 1 },
	{ MINK_CAP_LOG_MAX_EQ_SZ, MINK_LOG_MAX_EQ_SIZE },
	{ MINK_CAP_LOG_MAX_CQ, MINK_LOG_MAX_CQ },
	{ MINK_CAP_LOG_MAX_CQ_SZ, MINK_LOG_MAX_CQ_SIZE },
	{ MINK_CAP_CQ_RESIZE, 1 },
	{ MINK_CAP_CQ_OI, 1 },
	{ MINK_CAP_CQE_128_ALWAYS, 1 },
	{ MINK_CAP_CQE_COMPRESSION, 1 },
	{ MINK_CAP_CQE_COMPRESSION_128, 1 },
	{ MINK_CAP_CQE_COMPRESSION_MAX_NUM, MINK_MAX_COMPRESSED_CQES },
	{ MINK_CAP_MINI_CQE_RESP_STRIDE_INDEX, 1 },
	{ MINK_CAP_CQ_MODERATION, 1 },
	{ MINK_CAP_SCTR_DATA_CQE, 1 },
	{ MINK_CAP_IMAICL, 1 },

	{ MINK_CAP_LOG_MAX_PD, MINK_LOG_MAX_PD },
	{ MINK_CAP_LOG_MAX_MKEY, MINK_LOG_MAX_MKEY },
	{ MINK_CAP_LOG_MAX_MRW_SZ, 64 },
	{ MINK_CAP_LOG_MAX_KLM_LIST_SIZE, MINK_LOG_MAX_KLM_LIST },
	{ MINK_CAP_MAX_INDIRECTION, MINK_MAX_INDIRECTION },
	{ MINK_CAP_UMR_EXTENDED_TRANSLATION_OFFSET, 1 },
	{ MINK_CAP_FIXED_BUFFER_SIZE, 1 },
	{ MINK_CAP_NULL_MKEY, 1 },
	{ MINK_CAP_PG, 1 },
	{ MINK_CAP_DEVICE_MEMORY, 1 },

	{ MINK_CAP_LOG_MAX_UCTX, MINK_LOG_MAX_UCTX },
	{ MINK_CAP_UCTX_CAP, MINK_UCTX_CAP_RAW_TX },
	{ MINK_CAP_LOG_MAX_UMEM, MINK_LOG_MAX_UMEM },
	{ MINK_CAP_UMEM_UID_0, 1 },
	{ MINK_CAP_GENERAL_OBJ_TYPES, 1ULL << MINK_GENERAL_RESERVED_QPN },
	{ MINK_CAP_RELAXED_ORDERING_WRITE, 1 },

	{ MINK_CAP_ROCE, 1 },
	{ MINK_CAP_RC, 1 },
	{ MINK_CAP_UC, 1 },
	{ MINK_CAP_UD, 1 },
	{ MINK_CAP_XRC, 1 },
	{ MINK_CAP_DCT, 1 },
	{ MINK_CAP_DC_REQ_SCAT_DATA_CQE, 1 },
	{ MINK_CAP_MAX_WQE_SZ_SQ_DC, MINK_MAX_SEND_WQE },
	{ MINK_CAP_LOG_MAX_RA_REQ_DC, MINK_LOG_MAX_RD_ATOMIC },
	{ MINK_CAP_LOG_MAX_RA_RES_DC, MINK_LOG_MAX_RD_ATOMIC },
	{ MINK_CAP_ATOMIC, 1 },
	{ MINK_CAP_LOG_MAX_QP_SZ, MINK_LOG_MAX_WQ_SIZE },
	{ MINK_CAP_LOG_MAX_SRQ, MINK_LOG_MAX_SRQ },
	{ MINK_CAP_LOG_MAX_RMP, MINK_LOG_MAX_SRQ },
	{ MINK_CAP_LOG_MAX_SRQ_SZ, MINK_LOG_MAX_WQ_SIZE },
	{ MINK_CAP_LOG_MAX_XRCD, MINK_LOG_MAX_XRCD },
	{ MINK_CAP_MAX_WQE_SZ_SQ, MINK_MAX_SEND_WQE },
	{ MINK_CAP_MAX_WQE_SZ_RQ, BIT(MINK_LOG_MAX_RECV_WQE) },
	{ MINK_CAP_LOG_MAX_MSG, MINK_LOG_MAX_MESSAGE },
	{ MINK_CAP_LOG_MAX_RA_REQ_QP, MINK_LOG_MAX_RD_ATOMIC },
	{ MINK_CAP_LOG_MAX_RA_RES_QP, MINK_LOG_MAX_RD_ATOMIC },
	{ MINK_CAP_RTS2RTS_QP_UDP_SPORT, 1 },
	{ MINK_CAP_LOCAL_CA_ACK_DELAY, 16 },
	{ MINK_CAP_LOG_MAX_MCG, MINK_LOG_MAX_MCG },
	{ MINK_CAP_MAX_QP_MCG, MINK_MAX_MCG_QPS },
	{ MINK_CAP_BLOCK_LB_MC, 1 },

	{ MINK_CAP_VPORT_COUNTERS, 1 },
	{ MINK_CAP_MAX_QP_CNT, BIT(MINK_LOG_MAX_Q_COUNTER) - 1 },
	{ MINK_CAP_OUT_OF_SEQ_CNT, 1 },
	{ MINK_CAP_RETRANSMISSION_Q_COUNTERS, 1 },
	{ MINK_CAP_ENHANCED_ERROR_Q_COUNTERS, 1 },
	{ MINK_CAP_RTS2RTS_QP_COUNTERS_SET_ID, 1 },
	{ MINK_CAP_MODIFY_RQ_COUNTER_SET_ID, 1 },
	/* These two promise only counters. The device has no congestion control to be set. */
	{ MINK_CAP_ROCE_ACCL, 1 },
	{ MINK_CAP_CC_QUERY_ALLOWED, 1 },
	{ MINK_CAP_NIC_RECEIVE_STEERING_DISCARD, 1 },
	{ MINK_CAP_RECEIVE_DISCARD_VPORT_DOWN, 1 },
	{ MINK_CAP_TRANSMIT_DISCARD_VPORT_DOWN, 1 },
	{ MINK_CAP_LOG_MAX_FLOW_COUNTER_BULK, MINK_LOG_MAX_OTHER },
	{ MINK_CAP_MAX_FLOW_COUNTER, BIT(MINK_LOG_MAX_OTHER) - 1 },

	{ MINK_CAP_ETH_NET_OFFLOADS, 1 },
	{ MINK_CAP_NIC_FLOW_TABLE, 1 },
	{ MINK_CAP_QOS, 1 },
	{ MINK_CAP_STRIDING_RQ, 1 },
	{ MINK_CAP_EXT_STRIDE_NUM_RANGE, 1 },
	{ MINK_CAP_UMR_PTR_RLKY, 1 },
	{ MINK_CAP_LOG_MAX_SQ, MINK_LOG_MAX_QP },
	{ MINK_CAP_LOG_MAX_RQ, MINK_LOG_MAX_QP },
	{ MINK_CAP_LOG_MAX_WQ_SZ, MINK_LOG_MAX_WQ_SIZE },
	{ MINK_CAP_LOG_MAX_TRANSPORT_DOMAIN, MINK_LOG_MAX_OTHER },
	{ MINK_CAP_LOG_MAX_TIS, MINK_LOG_MAX_OTHER },
	{ MINK_CAP_LOG_MAX_TIR, MINK_LOG_MAX_OTHER },
	{ MINK_CAP_LOG_MAX_RQT, MINK_LOG_MAX_OTHER },
	{ MINK_CAP_LOG_MAX_RQT_SIZE, MINK_LOG_MAX_RQT_SIZE },
	{ MINK_CAP_LOG_MAX_VLAN_LIST, MINK_LOG_MAX_ADDRESS_LIST },
	{},
};

static const struct cap of_pf[] = {
	{ MINK_CAP_UAR_SZ, MINK_LOG_MAX_UAR + MINK_LOG_PAGE - 20 },
	{ MINK_CAP_LOG_MAX_CURRENT_UC_LIST, MINK_LOG_MAX_ADDRESS_LIST },
	{ MINK_CAP_LOG_MAX_CURRENT_MC_LIST, MINK_LOG_MAX_ADDRESS_LIST },
	{ MINK_CAP_VPORT_GROUP_MANAGER, 1 },
	{ MINK_CAP_ESWITCH_MANAGER, 1 },
	{ MINK_CAP_NIC_VPORT_CHANGE_EVENT, 1 },
	{ MINK_CAP_LOG_MAX_L2_TABLE, MINK_LOG_MAX_L2_TABLE },
	{ MINK_CAP_MAX_TC, MINK_LINK_PRIORITIES },
	{ MINK_CAP_ETS, 1 },
	{ MINK_CAP_QCAM_REG, 1 },
	{ MINK_CAP_MCAM_REG, 1 },
	{},
};

static const struct cap of_vf[] = {
	{ MINK_CAP_MAX_TC, 1 },
	{ MINK_CAP_UAR_SZ, MINK_LOG_MAX_VF_UAR + MINK_LOG_PAGE - 20 },
	{ MINK_CAP_LOG_MAX_CURRENT_UC_LIST, MINK_LOG_MAX_VF_UC_LIST },
	{ MINK_CAP_LOG_MAX_CURRENT_MC_LIST, MINK_LOG_MAX_VF_MC_LIST },
	{},
};

static const struct cap tag_matching[] = {
	{ MINK_CAP_TAG_MATCHING, 1 },
	{ MINK_CAP_RNDV_OFFLOAD_RC, 1 },
	{ MINK_CAP_LOG_TAG_MATCHING_LIST_SZ, MINK_LOG_MAX_TAGS },
	{ MINK_CAP_LOG_MAX_XRQ, MINK_LOG_MAX_SRQ },
	/* UCX takes this for a promise of XRQs with multi-packet WQEs, which we lack. */
	{ MINK_CAP_EXT_STRIDE_NUM_RANGE, 0 },
	{},
};

static const struct cap ethernet[] = {
	{ MINK_ETH_CAP_CSUM_CAP, 1 },
	{ MINK_ETH_CAP_VLAN_CAP, 1 },
	{ MINK_ETH_CAP_SELF_LB_EN_MODIFIABLE, 1 },
	{ MINK_ETH_CAP_MAX_LSO_CAP, MINK_LOG_MAX_LSO },
	{ MINK_ETH_CAP_WQE_INLINE_MODE, MINK_CAP_INLINE_MODE_NOT_REQUIRED },
	{ MINK_ETH_CAP_REG_UMR_SQ, 1 },
	{ MINK_ETH_CAP_ENHANCED_MULTI_PKT_SEND_WQE, 1 },
	{ MINK_ETH_CAP_RSS_IND_TBL_CAP, MINK_LOG_MAX_RQT_SIZE },
	{},
};

static const struct cap atomic[] = {
	{ MINK_ATOMIC_CAP_SUPPORTS_HOST_ENDIANNESS, 1 },
	{ MINK_ATOMIC_CAP_OPERATIONS, MINK_ATOMIC_OPS_CMP_SWAP | MINK_ATOMIC_OPS_FETCH_ADD },
	{ MINK_ATOMIC_CAP_SIZE_QP, BIT(3) },
	{ MINK_ATOMIC_CAP_SIZE_DC, BIT(3) },
	{},
};

/* What may fault on the reliable transports, and on UD. */
static const struct cap reliable_paging[] = {
	{ MINK_ODP_HAS_SEND, 1 },
	{ MINK_ODP_HAS_RECEIVE, 1 },
	{ MINK_ODP_HAS_WRITE, 1 },
	{ MINK_ODP_HAS_READ, 1 },
	{ MINK_ODP_HAS_ATOMIC, 1 },
	{ MINK_ODP_HAS_SRQ_RECEIVE, 1 },
	{},
};

static const struct cap datagram_paging[] = {
	{ MINK_ODP_HAS_SEND, 1 },
	{ MINK_ODP_HAS_SRQ_RECEIVE, 1 },
	{},
};

static const struct cap device_memory[] = {
	{ MINK_MEMIC_CAP_MEMIC, 1 },
	{ MINK_MEMIC_CAP_LOG_MIN_SIZE, MINK_LOG_MEMIC_UNIT },
	{ MINK_MEMIC_CAP_LOG_MAX_ALIGNMENT, MINK_LOG_MAX_MEMIC_ALIGNMENT },
	{ MINK_MEMIC_CAP_WINDOW_SIZE, MINK_MEMIC_WINDOW },
	{ MINK_MEMIC_CAP_MAX_SIZE, MINK_MAX_MEMIC },
	{},
};

static const struct cap roce[] = {
	{ MINK_ROCE_CAP_L3_TYPE, MINK_ROCE_HAS_IPV4 | MINK_ROCE_HAS_IPV6 },
	{ MINK_ROCE_CAP_SW_UDP_SPORT, 1 },
	{ MINK_ROCE_CAP_UDP_DPORT, MINK_ROCE_PORT },
	{ MINK_ROCE_CAP_MIN_UDP_SPORT, MINK_UDP_FIRST_SPORT },
	{ MINK_ROCE_CAP_MAX_UDP_SPORT, 0xffff },
	{ MINK_ROCE_CAP_ADDRESS_TABLE_SIZE, MINK_GIDS },
	{},
};

static const struct cap qos[] = {
	{ MINK_QOS_CAP_PACKET_PACING, 1 },
	{ MINK_QOS_CAP_PACKET_PACING_UID, 1 },
	{ MINK_QOS_CAP_PACKET_PACING_MIN_RATE, 1 },
	{ MINK_QOS_CAP_PACKET_PACING_MAX_RATE, MINK_MAX_RATE },
	{ MINK_QOS_CAP_PACKET_PACING_RATE_TABLE_SIZE, MINK_RATES },
	/*
	 * The register that meters would use. The device offers no meters, but rdma-core's tests
	 * take a 0 here for an error before they find that out.
	 */
	{ MINK_QOS_CAP_FLOW_METER_REG_ID, BIT(2) },
	{},
};

static const struct cap vport_rates[] = {
	{ MINK_QOS_CAP_ESW_SCHEDULING, 1 },
	{ MINK_QOS_CAP_ESW_RATE_LIMIT, 1 },
	{ MINK_QOS_CAP_ESW_ELEMENT_TYPE, BIT(MINK_SCHED_TYPE_TSAR) | BIT(MINK_SCHED_TYPE_VPORT) },
	{ MINK_QOS_CAP_ESW_TSAR_TYPE, 1 },
	{},
};

static const struct cap eswitch[] = {
	{ MINK_ESW_CAP_VPORT_CVLAN_STRIP, 1 },
	{ MINK_ESW_CAP_VPORT_CVLAN_INSERT_IF_NOT_EXIST, 1 },
	{ MINK_ESW_CAP_ESW_UPLINK_INGRESS_ACL, 1 },
	{ MINK_ESW_CAP_NIC_VPORT_NODE_GUID_MODIFY, 1 },
	{},
};

static const struct cap steering[] = {
	{ MINK_FLOW_CAP_MULTI_PATH_TIRS, 1 },
	{ MINK_FLOW_CAP_ENCAP_GENERAL_HEADER, 1 },
	{ MINK_FLOW_CAP_LOG_MAX_PACKET_REFORMAT_CONTEXT, MINK_LOG_MAX_OTHER },
	{ MINK_FLOW_CAP_MAX_ENCAP_HEADER_SIZE, MINK_MAX_ENCAP_HEADER },
	{},
};

/* What the receive and transmit tables have, and the RDMA tables do not. */
static const struct cap alterations[] = {
	{ MINK_FLOW_PROP_REFORMAT, 1 },
	{ MINK_FLOW_PROP_REFORMAT_AND_MODIFY_ACTION, 1 },
	{ MINK_FLOW_PROP_LOG_MAX_MODIFY_HEADER_CONTEXT, MINK_LOG_MAX_OTHER },
	{ MINK_FLOW_PROP_MAX_MODIFY_HEADER_ACTIONS, MINK_MAX_REWRITES },
	{},
};

static const struct cap flow_tables[] = {
	{ MINK_FLOW_PROP_FT_SUPPORT, 1 },
	{ MINK_FLOW_PROP_FLOW_COUNTER, 1 },
	{ MINK_FLOW_PROP_FLOW_MODIFY_EN, 1 },
	{ MINK_FLOW_PROP_MODIFY_ROOT, 1 },
	{ MINK_FLOW_PROP_IDENTIFIED_MISS_TABLE_MODE, 1 },
	{ MINK_FLOW_PROP_FLOW_TABLE_MODIFY, 1 },
	{ MINK_FLOW_PROP_LOG_MAX_FT_SIZE, MINK_LOG_MAX_FLOW_TABLE_SIZE },
	{ MINK_FLOW_PROP_MAX_FT_LEVEL, MINK_MAX_FLOW_LEVEL },
	{ MINK_FLOW_PROP_LOG_MAX_FT_NUM, MINK_LOG_MAX_OTHER },
	{ MINK_FLOW_PROP_LOG_MAX_DESTINATION, MINK_LOG_MAX_FLOW_DESTS },
	{ MINK_FLOW_PROP_LOG_MAX_FLOW, MINK_LOG_MAX_OTHER },
	{},
};

static const struct cap flow_fields[] = {
	{ MINK_FLOW_HAS_DMAC, 1 },
	{ MINK_FLOW_HAS_SMAC, 1 },
	{ MINK_FLOW_HAS_ETHER_TYPE, 1 },
	{ MINK_FLOW_HAS_FIRST_PRIO, 1 },
	{ MINK_FLOW_HAS_FIRST_CFI, 1 },
	{ MINK_FLOW_HAS_FIRST_VID, 1 },
	{ MINK_FLOW_HAS_IP_VERSION, 1 },
	{ MINK_FLOW_HAS_IPV4_TTL, 1 },
	{ MINK_FLOW_HAS_SIP, 1 },
	{ MINK_FLOW_HAS_DIP, 1 },
	{ MINK_FLOW_HAS_FRAG, 1 },
	{ MINK_FLOW_HAS_IP_PROTOCOL, 1 },
	{ MINK_FLOW_HAS_IP_ECN, 1 },
	{ MINK_FLOW_HAS_IP_DSCP, 1 },
	{ MINK_FLOW_HAS_UDP_SPORT, 1 },
	{ MINK_FLOW_HAS_UDP_DPORT, 1 },
	{ MINK_FLOW_HAS_TCP_SPORT, 1 },
	{ MINK_FLOW_HAS_TCP_DPORT, 1 },
	{ MINK_FLOW_HAS_TCP_FLAGS, 1 },
	{ MINK_FLOW_HAS_GRE_PROTOCOL, 1 },
	{ MINK_FLOW_HAS_GRE_KEY, 1 },
	{ MINK_FLOW_HAS_VXLAN_VNI, 1 },
	{ MINK_FLOW_HAS_GENEVE_VNI, 1 },
	{ MINK_FLOW_HAS_GENEVE_OAM, 1 },
	{ MINK_FLOW_HAS_GENEVE_PROTOCOL_TYPE, 1 },
	{ MINK_FLOW_HAS_GENEVE_OPT_LEN, 1 },
	{},
};

#define SEND_AND_WRITE (MINK_EXT_OP_SEND | MINK_EXT_OP_WRITE)
#define ALL_OPERATIONS (SEND_AND_WRITE | MINK_EXT_OP_READ | MINK_EXT_OP_ATOMIC)
/* The bytes of an IPv6 header, a UDP header, a BTH, an immediate and the ICRC. */
#define COMMON_OVERHEAD (40 + 8 + 12 + 4 + 4)

static const struct {
	u8 operations;
	u8 ordered;
	u8 overhead; /* with a RETH, a DETH, or a RETH and an XRCETH */
} services[] = {
	[MINK_QP_ST_RC] = { ALL_OPERATIONS, ALL_OPERATIONS, COMMON_OVERHEAD + 16 },
	[MINK_QP_ST_UC] = { SEND_AND_WRITE, SEND_AND_WRITE, COMMON_OVERHEAD + 16 },
	[MINK_QP_ST_UD] = { MINK_EXT_OP_SEND, 0, COMMON_OVERHEAD + 8 },
	[MINK_QP_ST_XRC] = { ALL_OPERATIONS, ALL_OPERATIONS, COMMON_OVERHEAD + 20 },
};

/*
 * A READ takes its data from memory as its responses go out, and again if they are lost, so any
 * later operation but another READ may pass it. No message is promised to land in the order of
 * its addresses, because memcpy() does not keep that order.
 */
static void fill_semantics(u8 *to, enum mink_qp_service service)
{
	u8 ordered = services[service].ordered;
	u8 at_once = ordered & ~MINK_EXT_OP_READ;

	mink_set(to, MINK_EXT_SEMANTICS_OPERATIONS, services[service].operations);
	mink_set(to, MINK_EXT_SEMANTICS_SEND_AFTER, at_once);
	if (ordered & MINK_EXT_OP_WRITE) {
		mink_set(to, MINK_EXT_SEMANTICS_WRITE_AFTER, at_once);
		mink_set(to, MINK_EXT_SEMANTICS_MAX_WAW_SIZE, BIT(MINK_LOG_MAX_MESSAGE));
	}
	if (ordered & MINK_EXT_OP_READ) {
		mink_set(to, MINK_EXT_SEMANTICS_READ_AFTER, ordered);
		mink_set(to, MINK_EXT_SEMANTICS_ATOMIC_AFTER, at_once);
		mink_set(to, MINK_EXT_SEMANTICS_MAX_RAW_SIZE, BIT(MINK_LOG_MAX_MESSAGE));
	}
	mink_set(to, MINK_EXT_SEMANTICS_MAX_PAYLOAD, 4096);
	mink_set(to, MINK_EXT_SEMANTICS_MAX_OVERHEAD, services[service].overhead);
	mink_set(to, MINK_EXT_SEMANTICS_IMM_USES_RECV, 1);
	mink_set(to, MINK_EXT_SEMANTICS_IMM_SIZE, 4);
}

static void fill(u8 *page, const struct cap *cap)
{
	for (; cap->field; cap++)
		mink_set(page, cap->field, cap->value);
}

static void fill_flow_tables(u8 *properties)
{
	fill(properties, flow_tables);
	fill(mink_at(properties, MINK_FLOW_PROP_FIELDS), flow_fields);
	fill(mink_at(properties, MINK_FLOW_PROP_MASKS), flow_fields);
}

static void fill_steering(u8 *page)
{
	u8 *receive = mink_at(page, MINK_FLOW_CAP_RECEIVE);
	u8 *rdma = mink_at(page, MINK_FLOW_CAP_RECEIVE_RDMA);
	u8 *transmit = mink_at(page, MINK_FLOW_CAP_TRANSMIT);

	fill(page, steering);
	fill_flow_tables(receive);
	fill(receive, alterations);
	mink_set(receive, MINK_FLOW_PROP_DECAP, 1);
	mink_set(receive, MINK_FLOW_PROP_REFORMAT_L3_TUNNEL_TO_L2, 1);
	fill_flow_tables(rdma);
	mink_set(rdma, MINK_FLOW_PROP_TABLE_MISS_ACTION_DOMAIN, 1);
	fill_flow_tables(transmit);
	fill(transmit, alterations);
	mink_set(transmit, MINK_FLOW_PROP_REFORMAT_L2_TO_L3_TUNNEL, 1);
	mink_set(transmit, MINK_FLOW_PROP_LOG_MAX_DESTINATION, 0);
}

static void fill_eswitch_tables(u8 *page)
{
	u8 *ingress = mink_at(page, MINK_ESW_FLOW_CAP_INGRESS);
	u8 *egress = mink_at(page, MINK_ESW_FLOW_CAP_EGRESS);
	u8 *fdb = mink_at(page, MINK_ESW_FLOW_CAP_FDB);

	mink_set(page, MINK_ESW_FLOW_CAP_FDB_TO_VPORT_REG_C_ID, BIT(0));
	fill_flow_tables(fdb);
	mink_set(mink_at(fdb, MINK_FLOW_PROP_FIELDS), MINK_FLOW_HAS_SOURCE_ESWITCH_PORT, 1);
	mink_set(fdb, MINK_FLOW_PROP_LOG_MAX_FT_SIZE, MINK_LOG_MAX_FDB_SIZE);
	mink_set(fdb, MINK_FLOW_PROP_MAX_FT_LEVEL, MINK_MAX_FDB_LEVEL);
	mink_set(fdb, MINK_FLOW_PROP_LOG_MAX_DESTINATION, MINK_LOG_MAX_FDB_DESTS);
	mink_set(fdb, MINK_FLOW_PROP_LOG_MAX_FLOW, MINK_LOG_MAX_FLOW_ENTRY);
	fill_flow_tables(ingress);
	mink_set(ingress, MINK_FLOW_PROP_MAX_MODIFY_HEADER_ACTIONS, MINK_MAX_REWRITES);
	fill_flow_tables(egress);
}

static void fill_paging(u8 *page)
{
	fill(mink_at(page, MINK_ODP_CAP_RC), reliable_paging);
	fill(mink_at(page, MINK_ODP_CAP_XRC), reliable_paging);
	fill(mink_at(page, MINK_ODP_CAP_DC), reliable_paging);
	fill(mink_at(page, MINK_ODP_CAP_UD), datagram_paging);
}

static int fill_page(struct mink_function *fn, struct mink_cmd *cmd, u8 *page)
{
	u16 op_mod = mink_get(cmd->in, MINK_IN_OP_MOD);
	const struct mink_settings *settings = &fn->settings;
	bool current = op_mod & 1;

	switch (op_mod >> 1) {
	case MINK_CAP_PAGE_GENERAL:
		fill(page, general);
		fill(page, mink_is_vf(fn) ? of_vf : of_pf);
		mink_set(page, MINK_CAP_VHCA_ID, fn->number);
		if (fn->runtime->config.tag_matching)
			fill(page, tag_matching);
		mink_set(page, MINK_CAP_BF, fn->runtime->config.blueflame);
		mink_set(page, MINK_CAP_LOG_MAX_QP,
			 current ? settings->log_max_qp : MINK_LOG_MAX_QP);
		mink_set(page, MINK_CAP_CQE_VERSION, current ? settings->cqe_version : 1);
		break;
	case MINK_CAP_PAGE_GENERAL_2:
		/* It offers nothing, so it is not advertised. UCX asks for it all the same. */
		break;
	case MINK_CAP_PAGE_ETHERNET:
		fill(page, ethernet);
		break;
	case MINK_CAP_PAGE_ODP:
		fill_paging(page);
		break;
	case MINK_CAP_PAGE_DEV_MEM:
		fill(page, device_memory);
		mink_set(page, MINK_MEMIC_CAP_WINDOW_START, mink_memic_start(fn));
		break;
	case MINK_CAP_PAGE_ATOMIC:
		fill(page, atomic);
		mink_set(page, MINK_ATOMIC_CAP_ENDIANNESS_MODE,
			 !current || settings->host_order_atomics);
		break;
	case MINK_CAP_PAGE_ROCE:
		fill(page, roce);
		mink_set(page, MINK_ROCE_CAP_VERSION,
			 MINK_ROCE_HAS_V2 | (fn->runtime->config.roce_v1 ? MINK_ROCE_HAS_V1 : 0));
		break;
	case MINK_CAP_PAGE_FLOW_TABLE:
		fill_steering(page);
		break;
	case MINK_CAP_PAGE_ESWITCH_FLOW_TABLE:
		if (!mink_is_vf(fn))
			fill_eswitch_tables(page);
		break;
	case MINK_CAP_PAGE_ESWITCH:
		if (!mink_is_vf(fn))
			fill(page, eswitch);
		break;
	case MINK_CAP_PAGE_QOS:
		fill(page, qos);
		if (!mink_is_vf(fn))
			fill(page, vport_rates);
		break;
	case MINK_EXT_CAP_PAGE_SEMANTICS:
		for (size_t i = 0; i < ARRAY_SIZE(services); i++)
			fill_semantics(page + i * MINK_EXT_SEMANTICS_BYTES, i);
		break;
	default:
		return mink_bad_param(cmd, MINK_CAUSE_UNKNOWN_CAP_PAGE);
	}
	return MINK_STATUS_OK;
}

/* Programs often leave room for only as much of a page as they know. */
int mink_query_hca_cap(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 out[MINK_HCA_CAP_BYTES] = {};
	int status = fill_page(cmd->target, cmd, mink_at(out, MINK_HCA_CAP_CAPABILITY));

	memcpy(cmd->out, out, mink_min(cmd->out_len, sizeof(out)));
	return status;
}

static int set_general(struct mink_settings *settings, struct mink_cmd *cmd, const u8 *page)
{
	if (mink_get(page, MINK_CAP_LOG_MAX_QP) > MINK_LOG_MAX_QP ||
	    mink_get(page, MINK_CAP_CQE_VERSION) > 1 || mink_get(page, MINK_CAP_PKEY_TABLE_SIZE) ||
	    mink_get(page, MINK_CAP_CMDIF_CHECKSUM))
		return mink_bad_param(cmd, MINK_CAUSE_CAP_TOO_HIGH);
	if (mink_get(page, MINK_CAP_LOG_UAR_PAGE_SZ))
		return mink_bad_param(cmd, MINK_CAUSE_UAR_SIZE);

	settings->log_max_qp = mink_get(page, MINK_CAP_LOG_MAX_QP);
	settings->cqe_version = mink_get(page, MINK_CAP_CQE_VERSION);
	return MINK_STATUS_OK;
}

/* All paging is on from the start, so a driver can only ask for what it has already. */
static int set_paging(struct mink_cmd *cmd, const u8 *page)
{
	u8 offered[MINK_CAP_BYTES] = {};

	fill_paging(offered);
	for (size_t i = 0; i < sizeof(offered); i++)
		if (page[i] & ~offered[i])
			return mink_bad_param(cmd, MINK_CAUSE_CAP_TOO_HIGH);
	return MINK_STATUS_OK;
}

/* Only the fields that can change are read, because drivers leave the others zero on some pages. */
int mink_set_hca_cap(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *page = mink_at(cmd->in, MINK_HCA_CAP_CAPABILITY);

	if (mink_get(cmd->in, MINK_VPORT_CMD_OTHER_VPORT))
		return mink_bad_param(cmd, MINK_CAUSE_FIXED_CAP_PAGE);
	if (!mink_has_boot_pages(fn))
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_NO_BOOT_PAGES);

	switch (mink_get(cmd->in, MINK_IN_OP_MOD) >> 1) {
	case MINK_CAP_PAGE_GENERAL:
		return set_general(&fn->settings, cmd, page);
	case MINK_CAP_PAGE_ODP:
		return set_paging(cmd, page);
	case MINK_CAP_PAGE_ATOMIC:
		fn->settings.host_order_atomics = mink_get(page, MINK_ATOMIC_CAP_ENDIANNESS_MODE);
		return MINK_STATUS_OK;
	case MINK_CAP_PAGE_ROCE:
		if (!mink_get(page, MINK_ROCE_CAP_SW_UDP_SPORT))
			return mink_bad_param(cmd, MINK_CAUSE_UDP_SPORT_MODE);
		return MINK_STATUS_OK;
	default:
		return mink_bad_param(cmd, MINK_CAUSE_FIXED_CAP_PAGE);
	}
}

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Modifying and querying the state and attributes of a QP. */
#include <linux/etherdevice.h>

#include "rdma.h"
#include "trace.h"

#define OPT(name) MINK_QP_OPTPAR_##name
#define OPT_ACCESS (OPT(RRE) | OPT(RWE) | OPT(RAE))

/* The requester asks for an ACK at least every 256 packets. */
#define LOG_ACK_REQ_FREQ 8
#define VLAN_PRIORITIES 8

struct transition {
	enum mink_opcode op;
	u32 optional; /* the optional parameters that the command accepts */
	bool is_extension;
};

/*
 * The command for each transition. Moves to RESET and ERR are not listed, since any state allows
 * them. ib_modify_qp_is_ok() refuses the transitions that the specification does not allow.
 */
static const struct transition transitions[IB_QPS_ERR + 1][IB_QPS_ERR + 1] = {
	[IB_QPS_RESET][IB_QPS_INIT] = { MINK_OP_RST2INIT_QP },
	[IB_QPS_INIT][IB_QPS_INIT] = { MINK_OP_INIT2INIT_QP,
				       OPT_ACCESS | OPT(PKEY_INDEX) | OPT(PRI_PORT) | OPT(Q_KEY) },
	[IB_QPS_INIT][IB_QPS_RTR] = { MINK_OP_INIT2RTR_QP,
				      OPT_ACCESS | OPT(PKEY_INDEX) | OPT(Q_KEY) },
	[IB_QPS_RTR][IB_QPS_RTS] = { MINK_OP_RTR2RTS_QP,
				     OPT_ACCESS | OPT(RNR_TIMEOUT) | OPT(Q_KEY) },
	[IB_QPS_RTS][IB_QPS_RTS] = { MINK_OP_RTS2RTS_QP,
				     OPT_ACCESS | OPT(RNR_TIMEOUT) | OPT(Q_KEY) },
	[IB_QPS_SQE][IB_QPS_RTS] = { MINK_OP_SQERR2RTS_QP, OPT_ACCESS | OPT(Q_KEY) },
	[IB_QPS_RTS][IB_QPS_SQD] = { MINK_OP_RTS2SQD_QP, 0, true },
	[IB_QPS_SQD][IB_QPS_SQD] = { MINK_OP_SQD2SQD_QP, U32_MAX, true },
	[IB_QPS_SQD][IB_QPS_RTS] = { MINK_OP_SQD2RTS_QP, OPT_ACCESS | OPT(RNR_TIMEOUT) | OPT(Q_KEY),
				     true },
};

static const struct {
	enum ib_qp_attr_mask attr;
	u32 optional;
} optional_attrs[] = {
	{ IB_QP_ACCESS_FLAGS, OPT_ACCESS },
	{ IB_QP_PKEY_INDEX, OPT(PKEY_INDEX) },
	{ IB_QP_PORT, OPT(PRI_PORT) },
	{ IB_QP_QKEY, OPT(Q_KEY) },
	{ IB_QP_AV, OPT(PRIMARY_ADDR_PATH) },
	{ IB_QP_TIMEOUT, OPT(ACK_TIMEOUT) },
	{ IB_QP_RETRY_CNT, OPT(RETRY_COUNT) },
	{ IB_QP_RNR_RETRY, OPT(RNR_RETRY) },
	{ IB_QP_MIN_RNR_TIMER, OPT(RNR_TIMEOUT) },
	{ IB_QP_MAX_QP_RD_ATOMIC, OPT(SRA_MAX) },
	{ IB_QP_MAX_DEST_RD_ATOMIC, OPT(RRA_MAX) | OPT_ACCESS },
};

/* An attribute that firmware stores unchanged, in the QP context or in its address path. */
struct plain_attr {
	const char *name;
	enum ib_qp_attr_mask attr;
	unsigned int field;
	u8 base;
	u8 offset;
	u8 size;
};

#define PLAIN(mask, member, base, field)       \
	{ "QP " #member,                       \
	  IB_QP_##mask,                        \
	  field,                               \
	  base,                                \
	  offsetof(struct ib_qp_attr, member), \
	  sizeof_field(struct ib_qp_attr, member) }

static const struct plain_attr plain_attrs[] = {
	PLAIN(QKEY, qkey, 0, MINK_QPC_Q_KEY),
	PLAIN(PATH_MTU, path_mtu, 0, MINK_QPC_MTU),
	PLAIN(DEST_QPN, dest_qp_num, 0, MINK_QPC_REMOTE_QPN),
	PLAIN(RQ_PSN, rq_psn, 0, MINK_QPC_NEXT_RCV_PSN),
	PLAIN(SQ_PSN, sq_psn, 0, MINK_QPC_NEXT_SEND_PSN),
	PLAIN(RETRY_CNT, retry_cnt, 0, MINK_QPC_RETRY_COUNT),
	PLAIN(RNR_RETRY, rnr_retry, 0, MINK_QPC_RNR_RETRY),
	PLAIN(MIN_RNR_TIMER, min_rnr_timer, 0, MINK_QPC_MIN_RNR_NAK),
	PLAIN(TIMEOUT, timeout, MINK_OFFSET(MINK_QPC_PATH), MINK_PATH_ACK_TIMEOUT),
};

static const enum ib_qp_state ib_states[] = {
	[MINK_QP_STATE_RST] = IB_QPS_RESET, [MINK_QP_STATE_INIT] = IB_QPS_INIT,
	[MINK_QP_STATE_RTR] = IB_QPS_RTR,   [MINK_QP_STATE_RTS] = IB_QPS_RTS,
	[MINK_QP_STATE_SQER] = IB_QPS_SQE,  [MINK_QP_STATE_SQD] = IB_QPS_SQD,
	[MINK_QP_STATE_ERR] = IB_QPS_ERR,   [MINK_QP_STATE_SQ_DRAINING] = IB_QPS_SQD,
};

static bool is_datagram(const struct mink_qp *qp)
{
	return qp->service == MINK_QP_ST_UD || qp->service == MINK_QP_ST_QP1;
}

/* The caller holds the state lock. Posting reads the state without it. */
static void set_state(struct mink_qp *qp, enum ib_qp_state state, bool by_device)
{
	trace_mink_ib_qp_state(qp, state, by_device);
	WRITE_ONCE(qp->state, state);
}

static int write_plain_attrs(struct ib_device *ibdev, void *qpc, const struct ib_qp_attr *attr,
			     int mask)
{
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(plain_attrs); i++) {
		const struct plain_attr *plain = &plain_attrs[i];
		const void *member = (const void *)attr + plain->offset;
		u32 value = plain->size == sizeof(u8) ? *(const u8 *)member : *(const u32 *)member;

		if (!(mask & plain->attr))
			continue;
		err = mink_check_range(ibdev, plain->name, value, 0, mink_field_max(plain->field));
		if (err)
			return err;
		mink_set(qpc + plain->base, plain->field, value);
	}
	return 0;
}

static void read_plain_attrs(const void *qpc, struct ib_qp_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(plain_attrs); i++) {
		const struct plain_attr *plain = &plain_attrs[i];
		u32 value = mink_get(qpc + plain->base, plain->field);
		void *member = (void *)attr + plain->offset;

		if (plain->size == sizeof(u8))
			*(u8 *)member = value;
		else
			*(u32 *)member = value;
	}
}

static int check_attrs(const struct mink_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct ib_device *ibdev = qp->ibqp.device;
	const struct {
		enum ib_qp_attr_mask attr;
		const char *name;
		u32 value, min, max;
	} ranges[] = {
		{ IB_QP_PORT, "QP port_num", attr->port_num, MINK_PORT, MINK_PORT },
		{ IB_QP_PKEY_INDEX, "QP pkey_index", attr->pkey_index, 0, MINK_PKEYS - 1 },
		{ IB_QP_PATH_MIG_STATE, "QP path_mig_state", attr->path_mig_state, IB_MIG_MIGRATED,
		  IB_MIG_MIGRATED },
		{ IB_QP_MAX_QP_RD_ATOMIC, "QP max_rd_atomic", attr->max_rd_atomic, 0,
		  ibdev->attrs.max_qp_init_rd_atom },
		{ IB_QP_MAX_DEST_RD_ATOMIC, "QP max_dest_rd_atomic", attr->max_dest_rd_atomic, 0,
		  ibdev->attrs.max_qp_rd_atom },
		/*
		 * Refuse a path MTU that the link cannot carry. Its packets would be dropped, and
		 * the user would see only a retry error much later.
		 */
		{ IB_QP_PATH_MTU, "QP path_mtu", attr->path_mtu, IB_MTU_256,
		  mink_active_mtu(to_mink_rdma(ibdev)) },
	};
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(ranges); i++)
		if (mask & ranges[i].attr)
			err = mink_check_range(ibdev, ranges[i].name, ranges[i].value,
					       ranges[i].min, ranges[i].max);
	return err;
}

/* Returns the QP's cached attributes as they will be after this modification. */
static struct mink_qp_cached_attrs merge_cached_attrs(const struct mink_qp *qp,
						      const struct ib_qp_attr *attr, int mask)
{
	struct mink_qp_cached_attrs cached = qp->cached;

	if (mask & IB_QP_ACCESS_FLAGS)
		cached.access = attr->qp_access_flags;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		cached.max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		cached.max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_DEST_QPN)
		cached.dest_qpn = attr->dest_qp_num;
	return cached;
}

static void write_cached_attrs(const struct mink_qp *qp, void *qpc,
			       const struct mink_qp_cached_attrs *cached)
{
	/*
	 * Firmware stores the logarithm of the responder resources, which cannot express 0. To get
	 * the same effect, deny remote READs and atomics.
	 */
	int access = cached->max_dest_rd_atomic ? cached->access :
						  cached->access & IB_ACCESS_REMOTE_WRITE;

	mink_set(qpc, MINK_QPC_LOG_SRA_MAX, mink_log_ceil(cached->max_rd_atomic));
	mink_set(qpc, MINK_QPC_LOG_RRA_MAX, mink_log_ceil(cached->max_dest_rd_atomic));
	mink_set(qpc, MINK_QPC_RWE, !!(access & IB_ACCESS_REMOTE_WRITE));
	mink_set(qpc, MINK_QPC_RRE, !!(access & IB_ACCESS_REMOTE_READ));
	if (access & IB_ACCESS_REMOTE_ATOMIC && to_mink_dev(qp->ibqp.device)->has_atomics) {
		mink_set(qpc, MINK_QPC_RAE, 1);
		mink_set(qpc, MINK_QPC_ATOMIC_MODE, MINK_QP_ATOMIC_MODE_IB);
	}
}

static void write_path(void *path, const struct rdma_ah_attr *ah, u32 qpn, u32 dest_qpn)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(ah);
	u32 flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	u64 mac = ether_addr_to_u64(ah->roce.dmac);

	memcpy(mink_at(path, MINK_PATH_RGID), &grh->dgid, sizeof(grh->dgid));
	mink_set(path, MINK_PATH_SRC_ADDR_INDEX, grh->sgid_index);
	mink_set(path, MINK_PATH_HOP_LIMIT, grh->hop_limit);
	mink_set(path, MINK_PATH_TCLASS, grh->traffic_class);
	mink_set(path, MINK_PATH_FLOW_LABEL, flow_label);
	if (grh->sgid_attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP) {
		mink_set(path, MINK_PATH_DSCP, grh->traffic_class >> 2);
		mink_set(path, MINK_PATH_UDP_SPORT, rdma_get_udp_sport(flow_label, qpn, dest_qpn));
	}
	mink_set(path, MINK_PATH_ETH_PRIO, rdma_ah_get_sl(ah) % VLAN_PRIORITIES);
	mink_set(path, MINK_PATH_RMAC_HIGH, mac >> 32);
	mink_set(path, MINK_PATH_RMAC_LOW, mac);
}

static void read_path(const void *path, struct rdma_ah_attr *ah)
{
	ah->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(ah, MINK_PORT);
	rdma_ah_set_sl(ah, mink_get(path, MINK_PATH_ETH_PRIO));
	rdma_ah_set_grh(ah, NULL, mink_get(path, MINK_PATH_FLOW_LABEL),
			mink_get(path, MINK_PATH_SRC_ADDR_INDEX),
			mink_get(path, MINK_PATH_HOP_LIMIT), mink_get(path, MINK_PATH_TCLASS));
	memcpy(&ah->grh.dgid, mink_at(path, MINK_PATH_RGID), sizeof(ah->grh.dgid));
	u64_to_ether_addr(mink_get(path, MINK_PATH_RMAC_HIGH) << 32 |
				  mink_get(path, MINK_PATH_RMAC_LOW),
			  ah->roce.dmac);
}

/* Returns the set that the QP is to count in: that of its own counter, or else the port's. */
static u32 wanted_counter_set(const struct mink_qp *qp)
{
	const struct rdma_counter *counter = qp->ibqp.counter;

	return counter ? counter->id : to_mink_rdma(qp->ibqp.device)->counter_set;
}

/* Sets the fields that no verbs attribute controls. Each transition ignores those it lacks. */
static void write_constants(const struct mink_qp *qp, void *qpc)
{
	const struct mink_rdma *rdma = to_mink_rdma(qp->ibqp.device);
	enum ib_mtu mtu = qp->service == MINK_QP_ST_QP1 ? IB_MTU_256 : IB_MTU_4096;

	mink_qp_describe(qp, qpc);
	mink_set(qpc, MINK_QPC_COUNTER_SET_ID, wanted_counter_set(qp));
	mink_set(qpc, MINK_QPC_LOG_ACK_REQ_FREQ, LOG_ACK_REQ_FREQ);
	mink_set(mink_at(qpc, MINK_QPC_PATH), MINK_PATH_PORT, MINK_PORT);
	if (is_datagram(qp)) {
		mink_set(qpc, MINK_QPC_MTU, mtu);
		mink_set(qpc, MINK_QPC_LOG_MSG_MAX, ilog2(ib_mtu_enum_to_int(mtu)));
	} else {
		mink_set(qpc, MINK_QPC_LOG_MSG_MAX, mink_cap(rdma->dev, LOG_MAX_MSG));
	}
}

static u32 optional_mask(const struct mink_qp *qp, int mask)
{
	u32 optional = 0;

	for (size_t i = 0; i < ARRAY_SIZE(optional_attrs); i++)
		if (mask & optional_attrs[i].attr)
			optional |= optional_attrs[i].optional;
	return qp->service == MINK_QP_ST_UC ? optional & ~(OPT(RRE) | OPT(RAE)) : optional;
}

static int run_transition(struct mink_qp *qp, const struct transition *transition,
			  const struct ib_qp_attr *attr, int mask)
{
	struct mink_dev *dev = to_mink_dev(qp->ibqp.device);
	struct mink_qp_cached_attrs cached = merge_cached_attrs(qp, attr, mask);
	u8 in[MINK_OFFSET(MINK_QP_CMD_PAS)] = {};
	void *qpc = mink_at(in, MINK_QP_CMD_CONTEXT);
	int err;

	if (transition->is_extension && !(dev->extensions & MINK_EXT_HAS_SQD))
		return mink_refuse(qp->ibqp.device, -EOPNOTSUPP, "the device has no SQD state");
	err = check_attrs(qp, attr, mask);
	if (err)
		return err;
	err = write_plain_attrs(qp->ibqp.device, qpc, attr, mask);
	if (err)
		return err;

	if (transition->op == MINK_OP_RST2INIT_QP)
		cached.counter_set = wanted_counter_set(qp);
	write_constants(qp, qpc);
	write_cached_attrs(qp, qpc, &cached);
	if (mask & IB_QP_AV)
		write_path(mink_at(qpc, MINK_QPC_PATH), &attr->ah_attr, qp->object.id,
			   cached.dest_qpn);
	if (mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify)
		mink_set(in, MINK_IN_OP_MOD, MINK_EXT_SQD_EVENT);
	mink_set(in, MINK_IN_OBJECT, qp->object.id);
	mink_set(in, MINK_QP_CMD_OPTIONAL, optional_mask(qp, mask) & transition->optional);

	err = mink_cmd_exec(dev, transition->op, in, sizeof(in), NULL, 0);
	if (!err)
		qp->cached = cached;
	return err;
}

/* Empties the queues of a kernel QP that firmware has reset. libmink does so for a user QP. */
static void clear_kernel_queues(struct mink_qp *qp)
{
	struct ib_cq *send_cq = qp->ibqp.send_cq, *recv_cq = qp->ibqp.recv_cq;

	if (!qp->record.record.cpu)
		return;

	mink_flush_remove_qp(qp);
	if (recv_cq)
		mink_cq_purge_qp(recv_cq, qp);
	if (send_cq && send_cq != recv_cq)
		mink_cq_purge_qp(send_cq, qp);
	memset(qp->record.record.cpu, 0, sizeof(struct mink_wq_dbr));
	qp->sq.posted = 0;
	qp->sq.completed = 0;
	qp->sq.oldest = 0;
	qp->rq.posted = 0;
	qp->rq.completed = 0;
	qp->rq.oldest = 0;
	qp->sq_head = 0;
	qp->next_fence = 0;
}

static int move_to_reset_or_err(struct mink_qp *qp, enum ib_qp_state state)
{
	enum mink_opcode op = state == IB_QPS_RESET ? MINK_OP_2RST_QP : MINK_OP_2ERR_QP;
	struct mink_dev *dev = to_mink_dev(qp->ibqp.device);
	int err = mink_fw_run(dev, op, qp->object.id);

	/*
	 * A failed device has stopped the QP for good, so report success. A user that drains a QP
	 * with an SRQ also waits for the last-WQE event, which the device can no longer raise.
	 */
	if (err && mink_has_failed(dev)) {
		err = 0;
		if (state == IB_QPS_ERR && qp->ibqp.srq)
			qp->object.event(&qp->object, MINK_EVENT_SRQ_LAST_WQE);
	}
	if (!err && state == IB_QPS_RESET) {
		clear_kernel_queues(qp);
		qp->cached = (struct mink_qp_cached_attrs){};
	}
	return err;
}

/* Prepares a QP for destruction. Afterwards it writes no CQEs, and no kernel CQ holds any. */
void mink_qp_stop(struct mink_qp *qp)
{
	guard(mutex)(&qp->state_lock);
	if (qp->state != IB_QPS_RESET) {
		mink_fw_destroy(to_mink_dev(qp->ibqp.device), MINK_OP_2RST_QP, qp->object.id);
		set_state(qp, IB_QPS_RESET, false);
	}
	clear_kernel_queues(qp);
}

/*
 * Queries the QP context. Also updates qp->state, because the device moves a QP to SQE or ERR
 * without being asked.
 */
static int read_context(struct mink_qp *qp, void *out)
{
	u32 state;
	int err;

	err = mink_fw_query(to_mink_dev(qp->ibqp.device), MINK_OP_QUERY_QP, qp->object.id, out,
			    MINK_OFFSET(MINK_QP_CMD_PAS));
	if (err)
		return err;
	state = mink_get(mink_at(out, MINK_QP_CMD_CONTEXT), MINK_QPC_STATE);
	if (state >= ARRAY_SIZE(ib_states))
		return -EIO;
	if (ib_states[state] != qp->state)
		set_state(qp, ib_states[state], true);
	return 0;
}

static int refresh_state(struct mink_qp *qp)
{
	u8 out[MINK_OFFSET(MINK_QP_CMD_PAS)];

	return read_context(qp, out);
}

/* Firmware takes a QP's counter set as the QP leaves RESET, and changes it only in RTS. */
static int update_counter_set(struct mink_qp *qp)
{
	u8 in[MINK_OFFSET(MINK_QP_CMD_PAS)] = {};
	u32 set = wanted_counter_set(qp);
	int err;

	if (qp->state != IB_QPS_RTS || qp->cached.counter_set == set)
		return 0;
	err = refresh_state(qp);
	if (err || qp->state != IB_QPS_RTS)
		return err;

	mink_set(in, MINK_IN_OBJECT, qp->object.id);
	mink_set(in, MINK_QP_CMD_OPTIONAL, OPT(COUNTER_SET_ID));
	mink_set(mink_at(in, MINK_QP_CMD_CONTEXT), MINK_QPC_COUNTER_SET_ID, set);
	err = mink_cmd_exec(to_mink_dev(qp->ibqp.device), MINK_OP_RTS2RTS_QP, in, sizeof(in), NULL,
			    0);
	if (!err)
		qp->cached.counter_set = set;
	return err;
}

/* With NULL, the QP goes back to the port's counters. */
int mink_qp_set_counter(struct mink_qp *qp, struct rdma_counter *counter)
{
	struct rdma_counter *old;
	int err;

	guard(mutex)(&qp->state_lock);
	old = qp->ibqp.counter;
	qp->ibqp.counter = counter;
	err = update_counter_set(qp);
	if (err)
		qp->ibqp.counter = old;
	return err;
}

static int check_transition(struct ib_qp *ibqp, enum ib_qp_state from, enum ib_qp_state to,
			    int mask)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };
	int err;

	err = mink_check_range(ibqp->device, "QP cur_qp_state", from, 0, IB_QPS_ERR);
	if (!err)
		err = mink_check_range(ibqp->device, "QP qp_state", to, 0, IB_QPS_ERR);
	if (!err && !ib_modify_qp_is_ok(from, to, ibqp->qp_type, mask))
		err = mink_refuse(ibqp->device, -EINVAL,
				  "QP of type %d cannot go from %s to %s with attr_mask %#x",
				  ibqp->qp_type, names[from], names[to], mask);
	return err;
}

static int mink_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	bool to_reset_or_err = mask & IB_QP_STATE &&
			       (attr->qp_state == IB_QPS_RESET || attr->qp_state == IB_QPS_ERR);
	struct mink_qp *qp = to_mink_qp(ibqp);
	enum ib_qp_state from, to;
	int err;

	err = mink_check_flags(ibqp->device, "QP attr_mask", (u32)mask, IB_QP_ATTR_STANDARD_BITS);
	if (!err)
		err = mink_udata_expect_none(ibqp->device, udata);
	if (err)
		return err;

	guard(mutex)(&qp->state_lock);
	if (qp->state >= IB_QPS_RTS && !to_reset_or_err) {
		err = refresh_state(qp);
		if (err)
			return err;
	}
	from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	err = check_transition(ibqp, from, to, mask);
	if (err)
		return err;

	if (to == IB_QPS_RESET || to == IB_QPS_ERR)
		err = move_to_reset_or_err(qp, to);
	else
		err = run_transition(qp, &transitions[from][to], attr, mask);
	if (err)
		return err;
	if (to != IB_QPS_RESET)
		mink_flush_add_qp(qp);
	set_state(qp, to, false);
	/* The transition has happened, so it must not fail now. The next one tries this again. */
	update_counter_set(qp);
	return 0;
}

static int mink_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init)
{
	struct mink_qp *qp = to_mink_qp(ibqp);
	u8 out[MINK_OFFSET(MINK_QP_CMD_PAS)];
	const void *qpc = mink_at(out, MINK_QP_CMD_CONTEXT);
	int err;

	guard(mutex)(&qp->state_lock);
	err = read_context(qp, out);
	if (err)
		return err;

	/* uverbs copies fields of both structures to user space, so none may be left unset. */
	memset(attr, 0, sizeof(*attr));
	memset(init, 0, sizeof(*init));

	attr->qp_state = qp->state;
	attr->cur_qp_state = qp->state;
	attr->sq_draining = mink_get(qpc, MINK_QPC_STATE) == MINK_QP_STATE_SQ_DRAINING;
	attr->path_mig_state = IB_MIG_MIGRATED;
	attr->port_num = MINK_PORT;
	attr->qp_access_flags = qp->cached.access;
	attr->max_rd_atomic = qp->cached.max_rd_atomic;
	attr->max_dest_rd_atomic = qp->cached.max_dest_rd_atomic;
	attr->cap = mink_qp_capabilities(qp);
	read_plain_attrs(qpc, attr);
	if (!is_datagram(qp))
		read_path(mink_at(qpc, MINK_QPC_PATH), &attr->ah_attr);

	init->qp_context = ibqp->qp_context;
	init->qp_type = ibqp->qp_type;
	init->send_cq = ibqp->send_cq;
	init->recv_cq = ibqp->recv_cq;
	init->srq = ibqp->srq;
	init->cap = attr->cap;
	init->sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR;
	init->create_flags = qp->create_flags;
	return 0;
}

const struct ib_device_ops mink_qp_state_ops = {
	.modify_qp = mink_modify_qp,
	.query_qp = mink_query_qp,
};

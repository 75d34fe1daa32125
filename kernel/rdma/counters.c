// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counters for `rdma statistic` and for hw_counters in sysfs: the port's, and those of QPs. */
#include "rdma.h"

/* The counters have mlx5_ib's names, so that the same scripts work with both drivers. */
/* clang-format off */
#define Q_COUNTERS(X) \
	X(rx_write_requests, RX_WRITE_REQUESTS) \
	X(rx_read_requests, RX_READ_REQUESTS) \
	X(rx_atomic_requests, RX_ATOMIC_REQUESTS) \
	X(rx_dct_connect, RX_DCT_CONNECT) \
	X(out_of_buffer, OUT_OF_BUFFER) \
	X(out_of_sequence, OUT_OF_SEQUENCE) \
	X(duplicate_request, DUPLICATE_REQUEST) \
	X(rnr_nak_retry_err, RNR_NAK_RETRY_ERR) \
	X(packet_seq_err, PACKET_SEQ_ERR) \
	X(implied_nak_seq_err, IMPLIED_NAK_SEQ_ERR) \
	X(local_ack_timeout_err, LOCAL_ACK_TIMEOUT_ERR) \
	X(req_rnr_retries_exceeded, REQ_RNR_RETRIES_EXCEEDED) \
	X(req_transport_retries_exceeded, REQ_TRANSPORT_RETRIES_EXCEEDED) \
	X(req_cqe_error, REQ_CQE_ERROR) \
	X(req_cqe_flush_error, REQ_CQE_FLUSH_ERROR) \
	X(req_remote_invalid_request, REQ_REMOTE_INVALID_REQUEST) \
	X(req_remote_access_errors, REQ_REMOTE_ACCESS_ERRORS) \
	X(resp_cqe_error, RESP_CQE_ERROR) \
	X(resp_cqe_flush_error, RESP_CQE_FLUSH_ERROR) \
	X(resp_local_length_error, RESP_LOCAL_LENGTH_ERROR) \
	X(resp_remote_access_errors, RESP_REMOTE_ACCESS_ERRORS)

#define ACCELERATION_COUNTERS(X) \
	X(roce_adp_retrans, ROCE_ADP_RETRANS) \
	X(roce_adp_retrans_to, ROCE_ADP_RETRANS_TO) \
	X(roce_slow_restart, ROCE_SLOW_RESTART) \
	X(roce_slow_restart_cnps, ROCE_SLOW_RESTART_CNPS) \
	X(roce_slow_restart_trans, ROCE_SLOW_RESTART_TRANS)

#define CONGESTION_COUNTERS(X) \
	X(rp_cnp_ignored, RP_CNP_IGNORED) \
	X(rp_cnp_handled, RP_CNP_HANDLED) \
	X(np_ecn_marked_roce_packets, NP_ECN_MARKED) \
	X(np_cnp_sent, NP_CNP_SENT)
/* clang-format on */

#define NAME(label, field) { .name = #label },
#define INDEX(label, field) AT_##field,
#define Q_FIELD(label, field) MINK_Q_COUNTER_##field,
#define CONG_FIELD(label, field) MINK_CONG_##field,

/* clang-format off */
enum {
	Q_COUNTERS(INDEX)
	ACCELERATION_COUNTERS(INDEX)
	CONGESTION_COUNTERS(INDEX)
	AT_ICRC,
	AT_CE,
};

static const struct rdma_stat_desc names[] = {
	Q_COUNTERS(NAME)
	ACCELERATION_COUNTERS(NAME)
	CONGESTION_COUNTERS(NAME)
	[AT_ICRC] = { .name = "rx_icrc_encapsulated" },
	[AT_CE] = { .name = "cc_rx_ce_pkts", .flags = IB_STAT_FLAG_OPTIONAL },
};
/* clang-format on */

static const unsigned int q_fields[] = { Q_COUNTERS(Q_FIELD) ACCELERATION_COUNTERS(Q_FIELD) };
static const unsigned int cong_fields[] = { CONGESTION_COUNTERS(CONG_FIELD) };

/* Firmware that lacks any of the later groups shows only the first. */
static bool has_all_groups(const struct mink_dev *dev)
{
	return mink_cap(dev, ROCE_ACCL) && mink_cap(dev, CC_QUERY_ALLOWED) &&
	       mink_port_has(dev, RX_ICRC_ENCAPSULATED_COUNTER);
}

/* The lifespan is 0, so the core caches nothing and a reading includes all earlier traffic. */
static struct rdma_hw_stats *mink_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	bool all = has_all_groups(to_mink_dev(ibdev));
	struct rdma_hw_stats *stats =
		rdma_alloc_hw_stats_struct(names, all ? ARRAY_SIZE(names) : AT_ROCE_ADP_RETRANS, 0);

	if (stats && all)
		set_bit(AT_CE, stats->is_disabled);
	return stats;
}

static int read_set(struct mink_dev *dev, u32 set, struct rdma_hw_stats *stats)
{
	u8 out[MINK_Q_COUNTER_BYTES];
	int err = mink_read_q_counters(dev, set, out);

	for (size_t i = 0; !err && i < umin(ARRAY_SIZE(q_fields), stats->num_counters); i++)
		stats->value[i] = mink_get(out, q_fields[i]);
	return err;
}

static int query_congestion(struct mink_dev *dev, u8 out[MINK_CONG_BYTES])
{
	return mink_fw_query(dev, MINK_OP_QUERY_CONG_STATISTICS, 0, out, MINK_CONG_BYTES);
}

/* Reads the counters that belong to the whole port, and so stay 0 for a set of QPs. */
static int read_port(struct mink_rdma *rdma, u64 *values)
{
	u8 out[MINK_CONG_BYTES];
	int err;

	err = query_congestion(rdma->dev, out);
	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(cong_fields); i++)
		values[AT_RP_CNP_IGNORED + i] = mink_load64(mink_at(out, cong_fields[i]));
	values[AT_CE] = values[AT_NP_ECN_MARKED] - rdma->marked_before;

	static_assert(sizeof(out) >= MINK_PPCNT_BYTES);
	err = mink_port_read_group(rdma->dev, MINK_PPCNT_GROUP_EXTENDED, 0, out);
	if (!err)
		values[AT_ICRC] = mink_load64(
			mink_at(mink_at(out, MINK_PPCNT_COUNTERS), MINK_EXTENDED_RX_ICRC_ERRORS));
	return err;
}

static int mink_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			     int index)
{
	struct mink_rdma *rdma = to_mink_rdma(ibdev);
	int err = read_set(rdma->dev, rdma->counter_set, stats);

	if (!err && has_all_groups(rdma->dev))
		err = read_port(rdma, stats->value);
	return err ?: stats->num_counters;
}

/* The one optional counter starts from 0 whenever it is enabled. The core holds the stats' lock. */
static int mink_modify_hw_stat(struct ib_device *ibdev, u32 port, unsigned int index, bool enable)
{
	struct mink_rdma *rdma = to_mink_rdma(ibdev);
	u8 out[MINK_CONG_BYTES];
	int err;

	if (!enable)
		return 0;
	err = query_congestion(rdma->dev, out);
	if (!err)
		rdma->marked_before = mink_load64(mink_at(out, MINK_CONG_NP_ECN_MARKED));
	return err;
}

static struct rdma_hw_stats *mink_counter_alloc_stats(struct rdma_counter *counter)
{
	return mink_alloc_hw_port_stats(counter->device, counter->port);
}

static int mink_counter_update_stats(struct rdma_counter *counter)
{
	return read_set(to_mink_dev(counter->device), counter->id, counter->stats);
}

/*
 * A counter gets its set in firmware with its first QP. Until then, its id is 0. A set has no
 * memory, so firmware that keeps one is no reason to fail the device.
 */
static int mink_counter_dealloc(struct rdma_counter *counter)
{
	if (!counter->id)
		return 0;
	return mink_fw_run(to_mink_dev(counter->device), MINK_OP_DEALLOC_Q_COUNTER, counter->id);
}

static int mink_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp MINK_COUNTER_PORT)
{
	bool first = !counter->id;
	int err = 0;

	if (first)
		err = mink_fw_alloc(to_mink_dev(ibqp->device), MINK_OP_ALLOC_Q_COUNTER,
				    &counter->id);
	if (err)
		return err;
	err = mink_qp_set_counter(to_mink_qp(ibqp), counter);
	if (err && first)
		mink_counter_dealloc(counter);
	return err;
}

static int mink_counter_unbind_qp(struct ib_qp *ibqp MINK_COUNTER_PORT)
{
	return mink_qp_set_counter(to_mink_qp(ibqp), NULL);
}

#ifdef MINK_HAS_COUNTER_INIT
struct mink_counter {
	struct rdma_counter ibcounter;
};

/* These kernels let a driver add to a counter, and expect this callback even if it adds nothing. */
static void mink_counter_init(struct rdma_counter *counter)
{
}
#endif

const struct ib_device_ops mink_counter_ops = {
	.alloc_hw_port_stats = mink_alloc_hw_port_stats,
	.get_hw_stats = mink_get_hw_stats,
	.modify_hw_stat = mink_modify_hw_stat,
	.counter_alloc_stats = mink_counter_alloc_stats,
	.counter_update_stats = mink_counter_update_stats,
	.counter_bind_qp = mink_counter_bind_qp,
	.counter_unbind_qp = mink_counter_unbind_qp,
	.counter_dealloc = mink_counter_dealloc,
#ifdef MINK_HAS_COUNTER_INIT
	.counter_init = mink_counter_init,
	INIT_RDMA_OBJ_SIZE(rdma_counter, mink_counter, ibcounter),
#endif
};

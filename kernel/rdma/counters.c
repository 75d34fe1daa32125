// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counters for `rdma statistic`, and for the port's counters and hw_counters in sysfs. */
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include <firmware-iface/counters.h>

#include "rdma.h"

/* The counters have mlx5_ib's names, so that the same scripts work with both drivers. */
/* clang-format off */
#define Q_COUNTERS(X) \
	X(rx_write_requests, RX_WRITE_REQUESTS) \
	X(rx_read_requests, RX_READ_REQUESTS) \
	X(rx_atomic_requests, RX_ATOMIC_REQUESTS) \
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
/* clang-format on */

#define COUNTER_NAME(label, field) { .name = #label },
#define COUNTER_FIELD(label, field) MINK_Q_COUNTER_##field,

static const struct rdma_stat_desc counter_names[] = { Q_COUNTERS(COUNTER_NAME) };
static const unsigned int counter_fields[] = { Q_COUNTERS(COUNTER_FIELD) };

/* The lifespan is 0, so the core caches nothing and a reading includes all earlier traffic. */
static struct rdma_hw_stats *mink_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(counter_names, ARRAY_SIZE(counter_names), 0);
}

static int mink_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			     int index)
{
	struct mink_rdma *rdma = to_mink_rdma(ibdev);
	u8 out[MINK_Q_COUNTER_BYTES];
	int err;

	err = mink_read_q_counters(rdma->dev, rdma->counter_set, out);
	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(counter_fields); i++)
		stats->value[i] = mink_get(out, counter_fields[i]);
	return ARRAY_SIZE(counter_fields);
}

#define TRAFFIC(out, kind, what) \
	mink_get(mink_at(out, MINK_VPORT_COUNTER_##kind), MINK_TRAFFIC_##what)
#define TOTAL(out, way, what) \
	(TRAFFIC(out, way##_ROCE_UNICAST, what) + TRAFFIC(out, way##_ROCE_MULTICAST, what))

static int read_traffic(struct mink_dev *dev, struct ib_pma_portcounters_ext *port)
{
	u8 out[MINK_VPORT_COUNTER_BYTES];
	int err;

	err = mink_port_read_counters(dev, out);
	if (err)
		return err;

	/* InfiniBand counts data in 4-byte words. */
	port->port_xmit_data = cpu_to_be64(TOTAL(out, TX, OCTETS) / 4);
	port->port_rcv_data = cpu_to_be64(TOTAL(out, RX, OCTETS) / 4);
	port->port_xmit_packets = cpu_to_be64(TOTAL(out, TX, PACKETS));
	port->port_rcv_packets = cpu_to_be64(TOTAL(out, RX, PACKETS));
	port->port_unicast_xmit_packets = cpu_to_be64(TRAFFIC(out, TX_ROCE_UNICAST, PACKETS));
	port->port_unicast_rcv_packets = cpu_to_be64(TRAFFIC(out, RX_ROCE_UNICAST, PACKETS));
	port->port_multicast_xmit_packets = cpu_to_be64(TRAFFIC(out, TX_ROCE_MULTICAST, PACKETS));
	port->port_multicast_rcv_packets = cpu_to_be64(TRAFFIC(out, RX_ROCE_MULTICAST, PACKETS));
	return 0;
}

/*
 * The RDMA core fills the port's counters in sysfs by sending performance management MADs to the
 * driver. We respond for the traffic counters only, since Ethernet has none of InfiniBand's link
 * error counters.
 */
static int mink_process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
			    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			    size_t *out_size, u16 *out_pkey_index)
{
	void *response = ((struct ib_pma_mad *)out)->data;

	/* A MAD with a work completion came from the wire, and is left to the core's agents. */
	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	if (in->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO)
		((struct ib_class_port_info *)response)->capability_mask =
			IB_PMA_CLASS_CAP_EXT_WIDTH;
	else if (in->mad_hdr.attr_id != IB_PMA_PORT_COUNTERS_EXT ||
		 read_traffic(to_mink_dev(ibdev), response))
		return IB_MAD_RESULT_FAILURE;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops mink_counter_ops = {
	.alloc_hw_port_stats = mink_alloc_hw_port_stats,
	.get_hw_stats = mink_get_hw_stats,
	.process_mad = mink_process_mad,
};

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* InfiniBand's performance management agent, which fills the port's folder `counters` in sysfs. */
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "rdma.h"

#define TRAFFIC(out, kind, what) \
	mink_get(mink_at(out, MINK_VPORT_COUNTER_##kind), MINK_TRAFFIC_##what)
#define TOTAL(out, way, what) \
	(TRAFFIC(out, way##_ROCE_UNICAST, what) + TRAFFIC(out, way##_ROCE_MULTICAST, what))

static int read_traffic(struct mink_dev *dev, struct ib_pma_portcounters_ext *port)
{
	u8 out[MINK_VPORT_COUNTER_BYTES];
	int err;

	err = mink_port_read_counters(dev, 0, out);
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

static int read_errors(struct mink_dev *dev, struct ib_pma_portcounters *port)
{
	u8 out[MINK_PPCNT_BYTES];
	const void *group = mink_at(out, MINK_PPCNT_COUNTERS);
	int err;

	err = mink_port_read_group(dev, MINK_PPCNT_GROUP_INFINIBAND, 0, out);
	if (err)
		return err;

#define GET(name) mink_get(group, MINK_IB_PORT_##name)
	port->symbol_error_counter = cpu_to_be16(GET(SYMBOL_ERROR_COUNTER));
	port->link_error_recovery_counter = GET(LINK_ERROR_RECOVERY_COUNTER);
	port->link_downed_counter = GET(LINK_DOWNED_COUNTER);
	port->port_rcv_errors = cpu_to_be16(GET(RCV_ERRORS));
	port->port_rcv_remphys_errors = cpu_to_be16(GET(RCV_REMOTE_PHYSICAL_ERRORS));
	port->port_rcv_switch_relay_errors = cpu_to_be16(GET(RCV_SWITCH_RELAY_ERRORS));
	port->port_xmit_discards = cpu_to_be16(GET(XMIT_DISCARDS));
	port->port_xmit_constraint_errors = GET(XMIT_CONSTRAINT_ERRORS);
	port->port_rcv_constraint_errors = GET(RCV_CONSTRAINT_ERRORS);
	port->link_overrun_errors = GET(LINK_OVERRUN_ERRORS);
	port->vl15_dropped = cpu_to_be16(GET(VL_15_DROPPED));
	port->port_xmit_wait = cpu_to_be32(GET(XMIT_WAIT));
#undef GET
	return 0;
}

static int respond(struct mink_dev *dev, __be16 attribute, void *response)
{
	if (attribute == IB_PMA_PORT_COUNTERS)
		return read_errors(dev, response);
	if (attribute == IB_PMA_PORT_COUNTERS_EXT)
		return read_traffic(dev, response);
	if (attribute != IB_PMA_CLASS_PORT_INFO)
		return -EOPNOTSUPP;
	((struct ib_class_port_info *)response)->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH;
	return 0;
}

/* The RDMA core reads each file by sending a performance management MAD to the driver. */
static int mink_process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
			    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			    size_t *out_size, u16 *out_pkey_index)
{
	void *response = ((struct ib_pma_mad *)out)->data;

	/* A MAD with a work completion came from the wire, and is left to the core's agents. */
	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	if (respond(to_mink_dev(ibdev), in->mad_hdr.attr_id, response))
		return IB_MAD_RESULT_FAILURE;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops mink_pma_ops = {
	.process_mad = mink_process_mad,
};

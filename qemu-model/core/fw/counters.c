// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that query counters: of sets of queues, of the vport and of the wire. */
#include "core/fw/registers.h"
#include "core/queue/q_counter.h"
#include "core/wire/port.h"

int mink_query_q_counter(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_q_counter *counter = cmd->obj;

	for (size_t i = 0; i < ARRAY_SIZE(counter->values); i++)
		mink_store32(cmd->out + i * 4, counter->values[i]);
	if (mink_get(cmd->in, MINK_QUERY_Q_COUNTER_IN_CLEAR))
		memset(counter->values, 0, sizeof(counter->values));
	return MINK_STATUS_OK;
}

/* In the output, each pair of receive counters is followed by its pair of send counters. */
static void put_traffic(u8 *out, struct mink_traffic rx, struct mink_traffic tx)
{
	mink_set(out, MINK_TRAFFIC_PACKETS, rx.packets);
	mink_set(out, MINK_TRAFFIC_OCTETS, rx.octets);
	mink_set(out + MINK_TRAFFIC_BYTES, MINK_TRAFFIC_PACKETS, tx.packets);
	mink_set(out + MINK_TRAFFIC_BYTES, MINK_TRAFFIC_OCTETS, tx.octets);
}

int mink_query_vport_counter(struct mink_function *fn, struct mink_cmd *cmd)
{
	static const unsigned int eth_fields[] = {
		[MINK_UNICAST] = MINK_VPORT_COUNTER_RX_UNICAST,
		[MINK_MULTICAST] = MINK_VPORT_COUNTER_RX_MULTICAST,
		[MINK_BROADCAST] = MINK_VPORT_COUNTER_RX_BROADCAST,
	};
	static const unsigned int roce_fields[] = {
		[MINK_UNICAST] = MINK_VPORT_COUNTER_RX_ROCE_UNICAST,
		[MINK_MULTICAST] = MINK_VPORT_COUNTER_RX_ROCE_MULTICAST,
	};
	struct mink_vport_counters *c = &cmd->target->vport->counters;

	for (size_t cast = 0; cast < ARRAY_SIZE(eth_fields); cast++)
		put_traffic(mink_at(cmd->out, eth_fields[cast]), c->eth[MINK_RX][cast],
			    c->eth[MINK_TX][cast]);
	for (size_t cast = 0; cast < ARRAY_SIZE(roce_fields); cast++)
		put_traffic(mink_at(cmd->out, roce_fields[cast]), c->roce[MINK_RX][cast],
			    c->roce[MINK_TX][cast]);
	put_traffic(mink_at(cmd->out, MINK_VPORT_COUNTER_RX_ERRORS), c->errors[MINK_RX],
		    c->errors[MINK_TX]);

	if (mink_get(cmd->in, MINK_QUERY_VPORT_COUNTER_IN_CLEAR))
		memset(c, 0, sizeof(*c));
	return MINK_STATUS_OK;
}

static void put(u8 *counters, unsigned int field, u64 value)
{
	mink_store64(mink_at(counters, field), value);
}

int mink_query_cong_statistics(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_congestion_counters *congestion = &fn->vport->congestion;

	put(cmd->out, MINK_CONG_NP_ECN_MARKED, congestion->marked);
	put(cmd->out, MINK_CONG_NP_CNP_SENT, congestion->cnps_sent);
	put(cmd->out, MINK_CONG_RP_CNP_HANDLED, congestion->cnps_handled);
	put(cmd->out, MINK_CONG_RP_CNP_IGNORED, congestion->cnps_ignored);
	if (mink_get(cmd->in, MINK_QUERY_CONG_IN_CLEAR))
		*congestion = (struct mink_congestion_counters){};
	return MINK_STATUS_OK;
}

int mink_query_vnic_env(struct mink_function *fn, struct mink_cmd *cmd)
{
	const struct mink_vport *vport = cmd->target->vport;

	mink_set(cmd->out, MINK_VNIC_ENV_STEERING_DISCARDS, vport->steering_misses);
	mink_set(cmd->out, MINK_VNIC_ENV_RX_DOWN_DISCARDS, vport->down_discards[MINK_RX]);
	mink_set(cmd->out, MINK_VNIC_ENV_TX_DOWN_DISCARDS, vport->down_discards[MINK_TX]);
	return MINK_STATUS_OK;
}

static struct mink_traffic total(const struct mink_traffic *by_cast)
{
	struct mink_traffic sum = {};

	for (int cast = 0; cast < MINK_CASTS; cast++) {
		sum.packets += by_cast[cast].packets;
		sum.octets += by_cast[cast].octets;
	}
	return sum;
}

/* The link's back pressure stands for the pause frames that a switch would send. */
static u64 pauses_received(const struct mink_wire_counters *wire)
{
	return wire->pauses + wire->pause_frames[MINK_RX];
}

static void put_ieee(u8 *out, const struct mink_wire_counters *wire)
{
	const struct mink_traffic *rx = wire->by_cast[MINK_RX];
	const struct mink_traffic *tx = wire->by_cast[MINK_TX];

	put(out, MINK_IEEE_RX_FRAMES, total(rx).packets);
	put(out, MINK_IEEE_RX_OCTETS, total(rx).octets);
	put(out, MINK_IEEE_RX_MULTICAST, rx[MINK_MULTICAST].packets);
	put(out, MINK_IEEE_RX_BROADCAST, rx[MINK_BROADCAST].packets);
	put(out, MINK_IEEE_RX_TOO_LONG, wire->rx_too_long);
	put(out, MINK_IEEE_TX_FRAMES, total(tx).packets);
	put(out, MINK_IEEE_TX_OCTETS, total(tx).octets);
	put(out, MINK_IEEE_TX_MULTICAST, tx[MINK_MULTICAST].packets);
	put(out, MINK_IEEE_TX_BROADCAST, tx[MINK_BROADCAST].packets);
	put(out, MINK_IEEE_RX_WRONG_LENGTH, wire->rx_wrong_length);
	put(out, MINK_IEEE_RX_LENGTH_OUT_OF_RANGE, wire->rx_length_out_of_range);
	put(out, MINK_IEEE_RX_CONTROL, wire->control[MINK_RX] + wire->pauses);
	put(out, MINK_IEEE_RX_UNKNOWN_CONTROL, wire->rx_unknown_control);
	put(out, MINK_IEEE_RX_PAUSES, pauses_received(wire));
	put(out, MINK_IEEE_TX_CONTROL, wire->control[MINK_TX]);
	put(out, MINK_IEEE_TX_PAUSES, wire->pause_frames[MINK_TX]);
}

static void put_priority(u8 *out, const struct mink_wire_counters *wire, u8 priority)
{
	put(out, MINK_PRIORITY_RX_FRAMES, wire->by_priority[MINK_RX][priority].packets);
	put(out, MINK_PRIORITY_RX_OCTETS, wire->by_priority[MINK_RX][priority].octets);
	put(out, MINK_PRIORITY_RX_DISCARDS, wire->rx_discards_by_priority[priority]);
	put(out, MINK_PRIORITY_TX_FRAMES, wire->by_priority[MINK_TX][priority].packets);
	put(out, MINK_PRIORITY_TX_OCTETS, wire->by_priority[MINK_TX][priority].octets);
}

static void put_pauses(u8 *out, const struct mink_wire_counters *wire)
{
	put(out, MINK_PRIORITY_RX_PAUSES, pauses_received(wire));
	put(out, MINK_PRIORITY_RX_PAUSE_TIME, wire->paused_time / MINK_USEC);
	put(out, MINK_PRIORITY_RX_PAUSE_ENDS, wire->pause_ends);
	put(out, MINK_PRIORITY_TX_PAUSES, wire->pause_frames[MINK_TX]);
}

static void put_saturated(u8 *out, unsigned int field, u64 value)
{
	mink_set(out, field, mink_min(value, mink_field_max(field)));
}

static void put_infiniband(u8 *out, const struct mink_wire_counters *wire)
{
	put_saturated(out, MINK_IB_PORT_LINK_DOWNED_COUNTER, wire->link_downs);
	put_saturated(out, MINK_IB_PORT_RCV_ERRORS,
		      wire->rx_too_long + wire->rx_too_short + wire->rx_wrong_length +
			      wire->rx_length_out_of_range + wire->rx_bad_roce);
	put_saturated(out, MINK_IB_PORT_XMIT_DISCARDS, wire->discards[MINK_TX] + wire->tx_too_long);
	put_saturated(out, MINK_IB_PORT_XMIT_WAIT, wire->waiting_time / MINK_USEC);
}

/* mlx5_core reads the wire's counters on a VF too, which must learn nothing from them. */
int mink_access_ppcnt(struct mink_function *fn, const struct mink_reg_access *a)
{
	static const struct mink_wire_counters hidden;
	const struct mink_wire_counters *wire = mink_is_vf(fn) ? &hidden : &fn->port->counters;
	u8 priority = mink_get(a->in, MINK_PPCNT_PRIO_TC);
	u8 *out = mink_at(a->out, MINK_PPCNT_COUNTERS);

	if (mink_get(a->in, MINK_PPCNT_CLEAR) || priority >= ARRAY_SIZE(wire->by_priority[0]))
		return mink_bad_param(a->cmd, MINK_CAUSE_PPCNT_FIELD);

	mink_pause_count_time(fn->port);
	memcpy(a->out, a->in, MINK_OFFSET(MINK_PPCNT_COUNTERS));
	switch (mink_get(a->in, MINK_PPCNT_GROUP)) {
	case MINK_PPCNT_GROUP_IEEE_802_3:
		put_ieee(out, wire);
		break;
	case MINK_PPCNT_GROUP_RFC_2863:
		put(out, MINK_RFC2863_RX_DISCARDS, wire->discards[MINK_RX]);
		put(out, MINK_RFC2863_TX_DISCARDS, wire->discards[MINK_TX]);
		put(out, MINK_RFC2863_TX_ERRORS, wire->tx_too_long);
		break;
	case MINK_PPCNT_GROUP_RFC_2819:
		put(out, MINK_RFC2819_UNDERSIZE, wire->rx_too_short);
		for (size_t i = 0; i < ARRAY_SIZE(wire->rx_by_size); i++)
			put(out + i * 8, MINK_RFC2819_BY_SIZE, wire->rx_by_size[i]);
		break;
	case MINK_PPCNT_GROUP_EXTENDED:
		put(out, MINK_EXTENDED_RX_ICRC_ERRORS, wire->rx_bad_icrc);
		break;
	case MINK_PPCNT_GROUP_PRIORITY:
		put_priority(out, wire, priority);
		/* The link pauses all lossless priorities together. A global pause counts for 0. */
		if ((fn->port->qos.pfc[MINK_RX] ?: 1) & BIT(priority))
			put_pauses(out, wire);
		break;
	case MINK_PPCNT_GROUP_PHYSICAL:
		mink_set(out, MINK_PHYSICAL_LINK_DOWN_EVENTS, wire->link_downs);
		break;
	case MINK_PPCNT_GROUP_STATISTICAL:
		put(out, MINK_STATISTICAL_RX_BITS, total(wire->by_cast[MINK_RX]).octets * 8);
		break;
	case MINK_PPCNT_GROUP_INFINIBAND:
		put_infiniband(out, wire);
		break;
	default:
		return mink_bad_param(a->cmd, MINK_CAUSE_PPCNT_GROUP);
	}
	return MINK_STATUS_OK;
}

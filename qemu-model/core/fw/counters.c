// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that query counters: of sets of queues, of the vport and of the wire. */
#include "core/fw/firmware.h"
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
	struct mink_vport_counters *c = &fn->vport->counters;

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

static struct mink_traffic total(const struct mink_traffic *by_cast)
{
	struct mink_traffic sum = {};

	for (int cast = 0; cast < MINK_CASTS; cast++) {
		sum.packets += by_cast[cast].packets;
		sum.octets += by_cast[cast].octets;
	}
	return sum;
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
}

int mink_read_ppcnt(struct mink_function *fn, struct mink_cmd *cmd, u8 *reg)
{
	const struct mink_wire_counters *wire = &fn->port->counters;
	u8 priority = mink_get(reg, MINK_PPCNT_PRIO_TC);
	u8 *out = mink_at(reg, MINK_PPCNT_COUNTERS);

	if (mink_get(reg, MINK_PPCNT_CLEAR) || priority >= ARRAY_SIZE(wire->by_priority[0]))
		return mink_bad_param(cmd, MINK_CAUSE_PPCNT_FIELD);

	switch (mink_get(reg, MINK_PPCNT_GROUP)) {
	case MINK_PPCNT_GROUP_IEEE_802_3:
		put_ieee(out, wire);
		break;
	case MINK_PPCNT_GROUP_RFC_2863:
		put(out, MINK_RFC2863_RX_DISCARDS, wire->discards[MINK_RX]);
		put(out, MINK_RFC2863_TX_DISCARDS, wire->discards[MINK_TX]);
		break;
	case MINK_PPCNT_GROUP_RFC_2819:
		for (size_t i = 0; i < ARRAY_SIZE(wire->rx_by_size); i++)
			put(out + i * 8, MINK_RFC2819_BY_SIZE, wire->rx_by_size[i]);
		break;
	case MINK_PPCNT_GROUP_PRIORITY:
		put(out, MINK_PRIORITY_RX_FRAMES, wire->by_priority[MINK_RX][priority].packets);
		put(out, MINK_PRIORITY_RX_OCTETS, wire->by_priority[MINK_RX][priority].octets);
		put(out, MINK_PRIORITY_TX_FRAMES, wire->by_priority[MINK_TX][priority].packets);
		put(out, MINK_PRIORITY_TX_OCTETS, wire->by_priority[MINK_TX][priority].octets);
		break;
	case MINK_PPCNT_GROUP_PHYSICAL:
	case MINK_PPCNT_GROUP_INFINIBAND:
		/*
		 * These count the errors of a cable, which the model does not have, so they stay
		 * 0.
		 */
		break;
	default:
		return mink_bad_param(cmd, MINK_CAUSE_PPCNT_GROUP);
	}
	return MINK_STATUS_OK;
}

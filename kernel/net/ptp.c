// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The PTP clock, and time stamps of frames. The device's timer, which stamps every CQE, cannot be
 * adjusted. So a timecounter turns its ticks into the clock's time.
 */
#include <linux/clocksource.h>
#include <linux/ethtool.h>
#include <linux/net_tstamp.h>

#include "../compat.h"
#include "net.h"

/* With this precision the timecounter overflows after 137 s, unless it is read. */
#define SHIFT 27
#define READ_PERIOD (20 * HZ)
#define MAX_PPB 50000000

#define to_clock(pointer, member) container_of(pointer, struct mink_clock, member)

static u64 mink_ptp_ticks(MINK_CYCLECOUNTER *cycles)
{
	return mink_read_clock(container_of(cycles, struct mink_net, clock.cycles)->dev);
}

ktime_t mink_cqe_time(struct mink_net *net, const struct mink_cqe *cqe)
{
	ktime_t time;

	spin_lock_bh(&net->clock.lock);
	time = timecounter_cyc2time(&net->clock.time, be64_to_cpu(cqe->timestamp));
	spin_unlock_bh(&net->clock.lock);
	return time;
}

static int mink_ptp_gettimex(struct ptp_clock_info *info, struct timespec64 *time,
			     struct ptp_system_timestamp *system)
{
	struct mink_clock *clock = to_clock(info, info);

	spin_lock_bh(&clock->lock);
	ptp_read_system_prets(system);
	*time = ns_to_timespec64(timecounter_read(&clock->time));
	ptp_read_system_postts(system);
	spin_unlock_bh(&clock->lock);
	return 0;
}

static int mink_ptp_settime(struct ptp_clock_info *info, const struct timespec64 *time)
{
	struct mink_clock *clock = to_clock(info, info);

	spin_lock_bh(&clock->lock);
	timecounter_init(&clock->time, &clock->cycles, timespec64_to_ns(time));
	spin_unlock_bh(&clock->lock);
	return 0;
}

static int mink_ptp_adjtime(struct ptp_clock_info *info, s64 delta)
{
	struct mink_clock *clock = to_clock(info, info);

	spin_lock_bh(&clock->lock);
	timecounter_adjtime(&clock->time, delta);
	spin_unlock_bh(&clock->lock);
	return 0;
}

static int mink_ptp_adjfine(struct ptp_clock_info *info, long scaled_ppm)
{
	struct mink_clock *clock = to_clock(info, info);

	spin_lock_bh(&clock->lock);
	/* The ticks until now count at the old rate. */
	timecounter_read(&clock->time);
	clock->cycles.mult = adjust_by_scaled_ppm(clock->nominal_mult, scaled_ppm);
	spin_unlock_bh(&clock->lock);
	return 0;
}

static long mink_ptp_refresh(struct ptp_clock_info *info)
{
	mink_ptp_gettimex(info, &(struct timespec64){}, NULL);
	return READ_PERIOD;
}

static const struct ptp_clock_info clock_info = {
	.owner = THIS_MODULE,
	.name = KBUILD_MODNAME,
	.max_adj = MAX_PPB,
	.gettimex64 = mink_ptp_gettimex,
	.settime64 = mink_ptp_settime,
	.adjtime = mink_ptp_adjtime,
	.adjfine = mink_ptp_adjfine,
	.do_aux_work = mink_ptp_refresh,
};

/* The clock starts from the system's time, after a reset too. */
int mink_ptp_add(struct mink_net *net)
{
	u32 khz = mink_cap(net->dev, DEVICE_FREQUENCY_KHZ);
	struct mink_clock *clock = &net->clock;

	clock->nominal_mult = khz ? clocksource_khz2mult(khz, SHIFT) : 0;
	clock->cycles = (struct cyclecounter){ mink_ptp_ticks, CYCLECOUNTER_MASK(64),
					       clock->nominal_mult, SHIFT };
	clock->info = clock_info;
	spin_lock_init(&clock->lock);
	timecounter_init(&clock->time, &clock->cycles, ktime_get_real_ns());

	/* This is NULL too in a kernel without PTP. */
	clock->ptp = khz ? ptp_clock_register(&clock->info, &net->dev->pdev->dev) : NULL;
	if (IS_ERR_OR_NULL(clock->ptp))
		return PTR_ERR_OR_ZERO(clock->ptp);
	WRITE_ONCE(clock->index, ptp_clock_index(clock->ptp));
	ptp_schedule_worker(clock->ptp, READ_PERIOD);
	return 0;
}

void mink_ptp_remove(struct mink_net *net)
{
	WRITE_ONCE(net->clock.index, -1);
	if (net->clock.ptp)
		ptp_clock_unregister(net->clock.ptp);
}

int mink_get_ts_info(struct net_device *netdev, struct kernel_ethtool_ts_info *info)
{
	const struct mink_net *net = netdev_priv(netdev);

	info->so_timestamping = SOF_TIMESTAMPING_TX_SOFTWARE;
	info->phc_index = READ_ONCE(net->clock.index);
	if (info->phc_index < 0)
		return 0;
	info->so_timestamping |= SOF_TIMESTAMPING_TX_HARDWARE | SOF_TIMESTAMPING_RX_HARDWARE |
				 SOF_TIMESTAMPING_RAW_HARDWARE;
	info->tx_types = BIT(HWTSTAMP_TX_OFF) | BIT(HWTSTAMP_TX_ON);
	info->rx_filters = BIT(HWTSTAMP_FILTER_NONE) | BIT(HWTSTAMP_FILTER_ALL);
	return 0;
}

int mink_hwtstamp_get(struct net_device *netdev, struct kernel_hwtstamp_config *config)
{
	const struct mink_net *net = netdev_priv(netdev);

	config->tx_type = net->clock.stamps_tx ? HWTSTAMP_TX_ON : HWTSTAMP_TX_OFF;
	config->rx_filter = net->clock.stamps_rx ? HWTSTAMP_FILTER_ALL : HWTSTAMP_FILTER_NONE;
	return 0;
}

int mink_hwtstamp_set(struct net_device *netdev, struct kernel_hwtstamp_config *config,
		      struct netlink_ext_ack *extack)
{
	struct mink_net *net = netdev_priv(netdev);

	if (net->clock.index < 0)
		return -EOPNOTSUPP;
	if (config->tx_type != HWTSTAMP_TX_OFF && config->tx_type != HWTSTAMP_TX_ON) {
		NL_SET_ERR_MSG_MOD(extack, "the device cannot write a time stamp into a frame");
		return -ERANGE;
	}
	WRITE_ONCE(net->clock.stamps_tx, config->tx_type == HWTSTAMP_TX_ON);
	WRITE_ONCE(net->clock.stamps_rx, config->rx_filter != HWTSTAMP_FILTER_NONE);
	return mink_hwtstamp_get(netdev, config);
}

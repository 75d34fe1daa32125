// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* devlink: the firmware's version, and the health reporter `fw`. */
#include <net/devlink.h>

#include "../compat.h"
#include "core.h"

static struct mink_dev *dev_of(struct devlink *devlink)
{
	return dev_get_drvdata(devlink_to_dev(devlink));
}

static int mink_info_get(struct devlink *devlink, struct devlink_info_req *request,
			 struct netlink_ext_ack *extack)
{
	const struct mink_dev *dev = dev_of(devlink);
	int err;

	err = devlink_info_version_fixed_put(request, DEVLINK_INFO_VERSION_GENERIC_FW_PSID,
					     dev->board_id);
	if (err)
		return err;
	return devlink_info_version_running_put(request, DEVLINK_INFO_VERSION_GENERIC_FW,
						dev->fw_version_text);
}

static const struct devlink_ops devlink_ops = { .info_get = mink_info_get };

static int mink_diagnose(struct devlink_health_reporter *reporter, struct devlink_fmsg *message,
			 struct netlink_ext_ack *extack)
{
	struct mink_health *health = devlink_health_reporter_priv(reporter);

	guard(mutex)(&health->lock);
	devlink_fmsg_u8_pair_put(message, "Syndrome", READ_ONCE(health->syndrome));
	if (*health->cause)
		devlink_fmsg_string_pair_put(message, "Last failure", health->cause);
	return 0;
}

/* There is no `recover`, because that would run under devlink's lock. health.c resets the device. */
static const struct devlink_health_reporter_ops reporter_ops = {
	.name = "fw",
	.diagnose = mink_diagnose,
};

static void mink_devlink_free(void *devlink)
{
	devlink_unregister(devlink);
	devlink_health_reporter_destroy(dev_of(devlink)->health.reporter);
	devlink_free(devlink);
}

/* The instance lasts until the driver is unbound. A kernel need not have devlink. */
int mink_devlink_add(struct mink_dev *dev)
{
	struct devlink *devlink;

	if (!IS_ENABLED(CONFIG_NET_DEVLINK))
		return 0;
	devlink = devlink_alloc(&devlink_ops, 0, &dev->pdev->dev);
	if (!devlink)
		return -ENOMEM;
	dev->health.reporter = mink_reporter_create(devlink, &reporter_ops, &dev->health);
	if (IS_ERR(dev->health.reporter)) {
		devlink_free(devlink);
		return PTR_ERR(dev->health.reporter);
	}
	devlink_register(devlink);
	return devm_add_action_or_reset(&dev->pdev->dev, mink_devlink_free, devlink);
}

void mink_devlink_report(struct mink_dev *dev)
{
	dev->health.reported = true;
	if (IS_ENABLED(CONFIG_NET_DEVLINK))
		devlink_health_report(dev->health.reporter, dev->health.cause, NULL);
}

void mink_devlink_restored(struct mink_dev *dev)
{
	if (!IS_ENABLED(CONFIG_NET_DEVLINK) || !dev->health.reported)
		return;
	dev->health.reported = false;
	devlink_health_reporter_state_update(dev->health.reporter,
					     DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
	devlink_health_reporter_recovery_done(dev->health.reporter);
}

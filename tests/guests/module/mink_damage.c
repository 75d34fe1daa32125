// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Provokes errors that no fault rule of the model can, by damaging state that mink.ko shares with
 * the device. Loading the module does the damage that `what` names to the interface `netdev`.
 */
#include <linux/hw_breakpoint.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>

#include <rdma/ib_verbs.h>

#include <kernel/net/net.h>

#define TIMEOUT_US (60 * USEC_PER_SEC)
#define POLL_US (10 * USEC_PER_MSEC)
#define UNUSED_KEY 0xfffff0ff

static char *what = "";
module_param(what, charp, 0);
static char *netdev = "";
module_param(netdev, charp, 0);

/* The next received frame completes with an error, which stops the RQ. */
static int break_rq_keys(struct mink_net *net)
{
	mink_for_each_channel(net, channel) {
		const struct mink_net_queue *rq = &channel->rx.queue;

		for (u32 i = 0; i < mink_ring_size(rq->log_size); i++) {
			struct mink_wqe_data *data = mink_buf_at(&rq->buf, i * MINK_WQE_BLOCK);

			WRITE_ONCE(data->lkey, cpu_to_be32(UNUSED_KEY));
		}
	}
	return 0;
}

/* Announces more WQEs than the SQ can hold. The device reports that by an event, with no CQE. */
static int overfill_sq(struct mink_net *net)
{
	struct mink_wq_dbr *record = net->channels[0].tx.queue.record.cpu;

	netif_tx_lock_bh(net->netdev);
	WRITE_ONCE(record->send, cpu_to_be32((u16)(net->channels[0].tx.head + SZ_32K)));
	mink_ring_doorbell(net->dev, MINK_UAR_SEND, net->channels[0].tx.queue.id << 8);
	netif_tx_unlock_bh(net->netdev);
	return 0;
}

/*
 * Diverts the driver's updates of the consumer index to the unused bytes behind the doorbell
 * record, so that the device finds the RQ's CQ full after one lap.
 */
static int overrun_cq(struct mink_net *net)
{
	mink_for_each_channel(net, channel)
		WRITE_ONCE(channel->rx.queue.cq.hw.record, channel->rx.queue.cq.hw.record + 1);
	return 0;
}

/* Resets firmware without telling the driver, as the driver of another function can on a card. */
static int reset_firmware(struct mink_net *net)
{
	iowrite32be(MINK_NIC_RESET, net->dev->iseg + MINK_ISEG_CMDQ_ADDR_L);
	return 0;
}

static atomic_t cq_accesses;

static void count_cq_access(struct perf_event *event, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
	atomic_inc(&cq_accesses);
}

static struct mink_eqe *next_eqe(struct mink_eq *eq)
{
	u32 slot = mink_ring_slot(eq->consumer, eq->log_size);
	struct mink_eqe *eqe = mink_buf_at(&eq->buf, slot * sizeof(*eqe));

	return (READ_ONCE(eqe->owner) & 1) == mink_ring_owner(eq->consumer, eq->log_size) ? eqe :
											    NULL;
}

/* Waits for the EQ's next event, and makes it name `cqn` before the driver handles it. */
static int redirect_event(struct mink_eq *eq, u32 cqn)
{
	struct mink_eqe *eqe;
	u32 consumer;
	int err;

	disable_irq(eq->irq);
	consumer = eq->consumer;
	err = readx_poll_timeout(next_eqe, eq, eqe, eqe, POLL_US, TIMEOUT_US);
	if (!err)
		eqe->queue.number = cpu_to_be32(cqn);
	enable_irq(eq->irq);
	if (err)
		return err;
	return readx_poll_timeout(READ_ONCE, eq->consumer, cqn, cqn != consumer, POLL_US,
				  TIMEOUT_US);
}

static struct mink_hw_cq *find_cq_of_vector(struct mink_dev *dev, unsigned int vector)
{
	struct mink_object *object;
	unsigned long cqn;

	xa_for_each(&dev->cqs, cqn, object)
		if (container_of(object, struct mink_hw_cq, object)->vector == vector)
			return container_of(object, struct mink_hw_cq, object);
	return NULL;
}

static int watch_cq_during_stale_event(struct mink_net *net, struct mink_hw_cq *cq)
{
	struct perf_event *__percpu *watchpoint;
	struct perf_event_attr attr;
	struct mink_eq *eq = net->dev->eqs;
	int err;

	while (!strstarts(eq->name, "mink-comp0"))
		eq++;
	hw_breakpoint_init(&attr);
	attr.bp_addr = (unsigned long)&cq->vector;
	attr.bp_len = sizeof(cq->vector);
	attr.bp_type = HW_BREAKPOINT_RW;
	watchpoint = register_wide_hw_breakpoint(&attr, count_cq_access, NULL);
	if (IS_ERR_VALUE((unsigned long __force)watchpoint))
		return (long __force)watchpoint;

	err = redirect_event(eq, cq->object.id);
	/* One access of our own shows that the watchpoint works. */
	READ_ONCE(cq->vector);
	unregister_wide_hw_breakpoint(watchpoint);

	/* The network device has missed an event, so it must poll to arm its CQs again. */
	local_bh_disable();
	napi_schedule(&net->channels[0].napi);
	local_bh_enable();
	if (err || atomic_read(&cq_accesses) == 1)
		return err;
	pr_err("mink_damage: %d accesses to the CQ instead of 1\n", atomic_read(&cq_accesses));
	return -EFAULT;
}

/*
 * Delivers a completion event on vector 0 that names a CQ of vector 1, as happens when firmware
 * reuses the number of a destroyed CQ. Destroying a CQ waits only for its own vector's interrupt,
 * so the handler of vector 0 must not touch the CQ. Needs two CPUs, and traffic on the interface.
 */
static int send_stale_event(struct mink_net *net)
{
	const struct ib_cq_init_attr attr = { .cqe = 1, .comp_vector = 1 };
	struct ib_device *ibdev = ib_device_get_by_netdev(net->netdev, RDMA_DRIVER_UNKNOWN);
	struct ib_cq *cq;
	int err;

	if (!ibdev)
		return -ENODEV;
	cq = ibdev->num_comp_vectors > 1 ? ib_create_cq(ibdev, NULL, NULL, NULL, &attr) :
					   ERR_PTR(-ERANGE);
	err = PTR_ERR_OR_ZERO(cq);
	if (!err) {
		err = watch_cq_during_stale_event(net, find_cq_of_vector(net->dev, 1));
		ib_destroy_cq(cq);
	}
	ib_device_put(ibdev);
	return err;
}

static const struct {
	const char *name;
	int (*cause)(struct mink_net *net);
} damages[] = {
	{ "rq-keys", break_rq_keys },	     { "sq-overfill", overfill_sq },
	{ "cq-overrun", overrun_cq },	     { "firmware-reset", reset_firmware },
	{ "stale-event", send_stale_event },
};

static int __init mink_damage_init(void)
{
	struct net_device *device = dev_get_by_name(&init_net, netdev);
	int err = -EINVAL;

	if (!device)
		return -ENODEV;
	/* RTNL keeps the driver from replacing the queues meanwhile. */
	rtnl_lock();
	for (size_t i = 0; i < ARRAY_SIZE(damages); i++)
		if (!strcmp(what, damages[i].name))
			err = damages[i].cause(netdev_priv(device));
	rtnl_unlock();
	dev_put(device);
	return err;
}
module_init(mink_damage_init);

static void __exit mink_damage_exit(void)
{
}
module_exit(mink_damage_exit);

MODULE_DESCRIPTION("Damages mink.ko's queues, for tests of its recovery");
MODULE_LICENSE("GPL");

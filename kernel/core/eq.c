// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Event queues, each on an MSI-X vector of its own.
 *
 * Page requests, page faults and asynchronous events are handled in interrupt threads, because
 * their handlers sleep. Page requests cannot share a thread, because any command may have to wait
 * until one has been answered. Page faults have their own EQ, lest a burst overrun another.
 */
#include "core.h"
#include "trace.h"

/* How many EQEs the handler consumes before it updates the device's consumer index. */
#define EQ_BATCH 32

enum eq_index {
	EQ_COMMANDS,
	EQ_PAGES,
	EQ_ASYNC,
	EQ_FAULTS,
	EQ_FIRST_COMP
};

struct eq_kind {
	const char *name;
	u8 log_size;
	bool threaded;
	u64 events;
};

static const struct eq_kind eq_kinds[] = {
	[EQ_COMMANDS] = { "cmd", 7, false, BIT_ULL(MINK_EVENT_CMD) },
	[EQ_PAGES] = { "pages", 8, true, BIT_ULL(MINK_EVENT_PAGE_REQUEST) },
	[EQ_ASYNC] = { "async", 12, true,
		       BIT_ULL(MINK_EVENT_COMM_EST) | BIT_ULL(MINK_EVENT_SQ_DRAINED) |
			       BIT_ULL(MINK_EVENT_CQ_ERROR) | BIT_ULL(MINK_EVENT_WQ_CATAS_ERROR) |
			       BIT_ULL(MINK_EVENT_PORT_CHANGE) |
			       BIT_ULL(MINK_EVENT_NIC_VPORT_CHANGE) |
			       BIT_ULL(MINK_EVENT_WQ_INVAL_REQ_ERROR) |
			       BIT_ULL(MINK_EVENT_WQ_ACCESS_ERROR) |
			       BIT_ULL(MINK_EVENT_SRQ_CATAS_ERROR) |
			       BIT_ULL(MINK_EVENT_SRQ_LAST_WQE) |
			       BIT_ULL(MINK_EVENT_SRQ_RQ_LIMIT) },
	[EQ_FAULTS] = { "faults", 12, true, BIT_ULL(MINK_EVENT_PAGE_FAULT) },
	[EQ_FIRST_COMP] = { "comp", 11, false, 0 },
};

static u32 queue_number(__be32 field)
{
	return be32_to_cpu(field) & MINK_NUMBER_MASK;
}

/*
 * Destroying a CQ waits only for the interrupt of its own EQ. A stale event can name a number that
 * firmware has since given to a CQ of another EQ, so look only among this EQ's own CQs.
 */
static void complete_cq(struct mink_eq *eq, u32 cqn)
{
	struct mink_hw_cq *cq = xa_load(&eq->cqs, cqn);

	if (!cq)
		return;
	WRITE_ONCE(cq->events, cq->events + 1);
	if (cq->complete)
		cq->complete(cq);
}

static void dispatch(struct mink_eq *eq, u8 type, const struct mink_eqe *eqe)
{
	u32 number = queue_number(eqe->queue.number);
	struct mink_dev *dev = eq->dev;

	switch (type) {
	case MINK_EVENT_CMD:
		mink_cmd_complete(dev, be32_to_cpu(eqe->cmd.slots));
		break;
	case MINK_EVENT_PAGE_REQUEST:
		mink_pages_request(dev, be16_to_cpu(eqe->pages.function),
				   be32_to_cpu(eqe->pages.count));
		break;
	case MINK_EVENT_NIC_VPORT_CHANGE:
		mink_eswitch_event(dev, be16_to_cpu(eqe->vport.number));
		break;
	case MINK_EVENT_PAGE_FAULT:
		blocking_notifier_call_chain(&dev->notifier, MINK_DEV_PAGE_FAULT, (void *)eqe);
		break;
	case MINK_EVENT_PORT_CHANGE:
		blocking_notifier_call_chain(&dev->notifier, MINK_DEV_LINK_CHANGED, NULL);
		break;
	case MINK_EVENT_CQ_ERROR:
		mink_object_event(&dev->cqs, queue_number(eqe->cq_error.cqn), type);
		break;
	case MINK_EVENT_SRQ_CATAS_ERROR:
	case MINK_EVENT_SRQ_RQ_LIMIT:
		mink_object_event(&dev->srqs, number, type);
		break;
	default:
		if (eqe->queue.type == MINK_QUEUE_TYPE_QP)
			mink_object_event(&dev->qps, number, type);
		else if (type == MINK_EVENT_WQ_CATAS_ERROR)
			blocking_notifier_call_chain(&dev->notifier, MINK_DEV_WQ_FAILED, &number);
	}
}

static const struct eq_kind *kind_of(const struct mink_eq *eq)
{
	return &eq_kinds[min_t(long, eq - eq->dev->eqs, EQ_FIRST_COMP)];
}

static struct mink_eqe *eq_entry(const struct mink_eq *eq, u32 counter)
{
	return mink_buf_at(&eq->buf,
			   mink_ring_slot(counter, eq->log_size) * sizeof(struct mink_eqe));
}

static void ring_eq_doorbell(struct mink_eq *eq, enum mink_uar_reg reg)
{
	/* Finish reading entries before the device may overwrite them. */
	dma_mb();
	iowrite32be(eq->eqn << 24 | (eq->consumer & MINK_COUNTER_MASK), eq->dev->uar + reg);
}

/*
 * Handles at most one ring's worth of events, so that a busy device cannot keep the CPU here. If
 * more are waiting, arming the EQ raises the interrupt again.
 */
static void handle_events(struct mink_eq *eq)
{
	u64 events = kind_of(eq)->events;

	for (u32 done = 0; done < mink_ring_size(eq->log_size); done++) {
		const struct mink_eqe *eqe = eq_entry(eq, eq->consumer);
		u8 type;

		if ((READ_ONCE(eqe->owner) & 1) != mink_ring_owner(eq->consumer, eq->log_size))
			break;
		/* Read the rest of the EQE only after its owner bit has shown it complete. */
		dma_rmb();
		trace_mink_eq_event(eq, eqe);

		/*
		 * Ignore event types that this EQ did not subscribe to. Their handlers may sleep,
		 * and this may be hard interrupt context.
		 */
		type = READ_ONCE(eqe->type);
		if (type == MINK_EVENT_COMP && !events)
			complete_cq(eq, queue_number(eqe->queue.number));
		else if (type < BITS_PER_TYPE(events) && events & BIT_ULL(type))
			dispatch(eq, type, eqe);

		if (++eq->consumer % EQ_BATCH == 0)
			ring_eq_doorbell(eq, MINK_UAR_EQ_UPDATE);
	}
}

/*
 * Takes the events of finished commands, and arms their EQ only if one is still outstanding. So
 * firmware that answers at once, as the model's does, costs no interrupt.
 */
void mink_eq_poll_commands(struct mink_dev *dev)
{
	struct mink_eq *eq = &dev->eqs[EQ_COMMANDS];
	unsigned long flags;

	spin_lock_irqsave(&dev->cmd.event_lock, flags);
	handle_events(eq);
	if (READ_ONCE(dev->cmd.pending_events))
		ring_eq_doorbell(eq, MINK_UAR_EQ_ARM);
	spin_unlock_irqrestore(&dev->cmd.event_lock, flags);
}

static irqreturn_t mink_eq_interrupt(int irq, void *data)
{
	struct mink_eq *eq = data;

	if (eq == &eq->dev->eqs[EQ_COMMANDS]) {
		mink_eq_poll_commands(eq->dev);
	} else {
		handle_events(eq);
		ring_eq_doorbell(eq, MINK_UAR_EQ_ARM);
	}
	return IRQ_HANDLED;
}

/* Makes up for a lost interrupt: arming an EQ that holds events raises its interrupt again. */
void mink_eq_rearm(struct mink_eq *eq)
{
	disable_irq(eq->irq);
	ring_eq_doorbell(eq, MINK_UAR_EQ_ARM);
	enable_irq(eq->irq);
}

static int create_in_firmware(struct mink_eq *eq, unsigned int index)
{
	u64 events = kind_of(eq)->events;
	struct mink_queue_cmd cmd;
	void *eqc;
	int err;

	err = mink_buf_describe(&eq->buf, MINK_OFFSET(MINK_CREATE_EQ_IN_PAS), &cmd);
	if (err)
		return err;

	eqc = mink_at(cmd.in, MINK_CREATE_EQ_IN_CONTEXT);
	mink_set(eqc, MINK_EQC_LOG_EQ_SIZE, eq->log_size);
	mink_set(eqc, MINK_EQC_UAR_PAGE, eq->dev->uarn);
	mink_set(eqc, MINK_EQC_INTR, index);
	mink_set(eqc, MINK_EQC_LOG_PAGE_SIZE, cmd.log_page_size);
	if (!mink_cap(eq->dev, NIC_VPORT_CHANGE_EVENT))
		events &= ~BIT_ULL(MINK_EVENT_NIC_VPORT_CHANGE);
	mink_store64(mink_at(cmd.in, MINK_CREATE_EQ_IN_EVENT_MASK), events);
	err = mink_fw_create(eq->dev, MINK_OP_CREATE_EQ, cmd.in, cmd.len, &eq->eqn);
	kvfree(cmd.in);
	return err;
}

static int request_vector(struct mink_eq *eq, unsigned int index)
{
	const struct eq_kind *kind = kind_of(eq);
	struct pci_dev *pdev = eq->dev->pdev;

	snprintf(eq->name, sizeof(eq->name), "mink-%s%td@%s", kind->name, index - (kind - eq_kinds),
		 pci_name(pdev));
	eq->irq = pci_irq_vector(pdev, index);
	if (kind->threaded)
		return request_threaded_irq(eq->irq, NULL, mink_eq_interrupt, IRQF_ONESHOT,
					    eq->name, eq);
	return request_irq(eq->irq, mink_eq_interrupt, 0, eq->name, eq);
}

static int create_eq(struct mink_dev *dev, unsigned int index)
{
	struct mink_eq *eq = &dev->eqs[index];
	int err;

	if (index == EQ_FAULTS && !mink_has_paging(dev))
		return 0;
	eq->dev = dev;
	xa_init(&eq->cqs);
	eq->log_size = kind_of(eq)->log_size;
	err = mink_buf_alloc(dev, &eq->buf, sizeof(struct mink_eqe) << eq->log_size);
	if (err)
		return err;
	for (u32 i = 0; i < mink_ring_size(eq->log_size); i++)
		eq_entry(eq, i)->owner = 1;

	err = create_in_firmware(eq, index);
	if (err)
		goto err_free;
	err = request_vector(eq, index);
	if (err)
		goto err_destroy;

	ring_eq_doorbell(eq, MINK_UAR_EQ_ARM);
	if (index == EQ_COMMANDS)
		dev->cmd.use_events = true;
	if (index >= EQ_FIRST_COMP)
		irq_set_affinity(eq->irq,
				 cpumask_of(cpumask_local_spread(index - EQ_FIRST_COMP,
								 dev_to_node(&dev->pdev->dev))));
	return 0;

err_destroy:
	mink_fw_destroy(dev, MINK_OP_DESTROY_EQ, eq->eqn);
err_free:
	mink_buf_free(dev, &eq->buf);
	return err;
}

/*
 * Destroys the first `count` EQs in reverse order, because each DESTROY_EQ command may need the
 * command EQ and the page EQ.
 */
static void destroy_eqs(struct mink_dev *dev, unsigned int count)
{
	while (count--) {
		struct mink_eq *eq = &dev->eqs[count];

		if (!eq->dev)
			continue;
		if (count == EQ_COMMANDS)
			dev->cmd.use_events = false;
		free_irq(eq->irq, eq);
		mink_fw_destroy(dev, MINK_OP_DESTROY_EQ, eq->eqn);
		mink_buf_free(dev, &eq->buf);
	}
	kfree(dev->eqs);
	pci_free_irq_vectors(dev->pdev);
}

int mink_eqs_create(struct mink_dev *dev)
{
	int count = min(EQ_FIRST_COMP + num_online_cpus(), 1U << mink_cap(dev, LOG_MAX_EQ));
	int err;

	count = pci_alloc_irq_vectors(dev->pdev, EQ_FIRST_COMP + 1, count, PCI_IRQ_MSIX);
	if (count < 0)
		return dev_err_probe(&dev->pdev->dev, count,
				     "need %u MSI-X vectors and EQs; log_max_eq is %u\n",
				     EQ_FIRST_COMP + 1, mink_cap(dev, LOG_MAX_EQ));
	dev->comp_vectors = count - EQ_FIRST_COMP;

	dev->eqs = kcalloc(count, sizeof(*dev->eqs), GFP_KERNEL);
	if (!dev->eqs) {
		pci_free_irq_vectors(dev->pdev);
		return -ENOMEM;
	}
	for (int i = 0; i < count; i++) {
		err = create_eq(dev, i);
		if (err) {
			destroy_eqs(dev, i);
			return err;
		}
	}
	return 0;
}

void mink_eqs_destroy(struct mink_dev *dev)
{
	destroy_eqs(dev, EQ_FIRST_COMP + dev->comp_vectors);
}

struct mink_eq *mink_comp_eq(struct mink_dev *dev, unsigned int vector)
{
	return &dev->eqs[EQ_FIRST_COMP + vector];
}

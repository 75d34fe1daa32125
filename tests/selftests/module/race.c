// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Threads that race on one pair of QPs and one CQ, as ../threads.c does in user space.
 *
 * Each worker posts receives, posts sends and polls. Meanwhile one thread resizes the CQ, and
 * another creates and destroys QPs whose flushed receives complete on that CQ too.
 */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "loop.h"

#define WORKERS 3
#define MESSAGES_PER_WORKER 3000
#define MESSAGES (WORKERS * MESSAGES_PER_WORKER)
#define DEPTH 63
#define BURST 8
#define DOOMED_RECEIVES 8
/* The queues cannot have more completions outstanding than this, so the CQ never overruns. */
#define CQ_ENTRIES 255

/* A wr_id has its kind in the upper half, and a number in the lower. */
enum kind {
	SEND,
	RECEIVE,
	DOOMED,
};

struct race {
	struct mink_loop *loop;
	/* Message n is the number n + 1, and receive n has word n of this buffer. */
	u64 *inbox;
	dma_addr_t inbox_dma;
	atomic_t workers;
	atomic_t completions;
	atomic_t error;
	/* The doomed QPs with numbers below this have been destroyed. */
	atomic_t destroyed;
	DECLARE_BITMAP(sent, MESSAGES);
	DECLARE_BITMAP(filled, MESSAGES);
	DECLARE_BITMAP(arrived, MESSAGES);
};

static u64 wr_id(enum kind kind, u32 number)
{
	return (u64)kind << 32 | number;
}

static bool is_over(struct race *race)
{
	return atomic_read(&race->error) || atomic_read(&race->completions) >= 2 * MESSAGES;
}

static int post_receive(struct race *race, u32 number)
{
	struct ib_sge sge = { race->inbox_dma + number * sizeof(u64), sizeof(u64),
			      race->loop->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_id = wr_id(RECEIVE, number), .sg_list = &sge, .num_sge = 1 };

	return race->loop->srq ? ib_post_srq_recv(race->loop->srq, &wr, NULL) :
				 ib_post_recv(race->loop->resp, &wr, NULL);
}

static int post_send(struct race *race, u32 number)
{
	u64 message = number + 1;
	struct ib_sge sge = { (uintptr_t)&message, sizeof(message) };
	struct ib_send_wr wr = {
		.wr_id = wr_id(SEND, number),
		.opcode = IB_WR_SEND_WITH_IMM,
		.send_flags = IB_SEND_SIGNALED | IB_SEND_INLINE,
		.ex.imm_data = cpu_to_be32(number),
		.sg_list = &sge,
		.num_sge = 1,
	};

	return ib_post_send(race->loop->req, &wr, NULL);
}

static int post_burst(struct race *race, int (*post)(struct race *race, u32 number), u32 *next,
		      u32 end)
{
	int err = 0;

	for (int i = 0; !err && i < BURST && *next < end; i++) {
		err = post(race, *next);
		*next += !err;
	}
	/* ENOMEM means that the queue is full until some thread polls. */
	return err == -ENOMEM ? 0 : err;
}

static bool mark_once(unsigned long *bitmap, u32 number)
{
	return number < MESSAGES && !test_and_set_bit(number, bitmap);
}

/* `destroyed` was read before the poll that returned `wc`. */
static bool is_expected(struct race *race, const struct ib_wc *wc, u32 destroyed)
{
	u32 number = lower_32_bits(wc->wr_id);
	u32 message = be32_to_cpu(wc->ex.imm_data);

	switch (upper_32_bits(wc->wr_id)) {
	case SEND:
		return !wc->status && wc->qp == race->loop->req && mark_once(race->sent, number);
	case RECEIVE:
		return !wc->status && wc->qp == race->loop->resp &&
		       mark_once(race->filled, number) && mark_once(race->arrived, message) &&
		       race->inbox[number] == message + 1;
	case DOOMED:
		return wc->status == IB_WC_WR_FLUSH_ERR && number >= destroyed;
	default:
		return false;
	}
}

/* Returns the number of completions, or an error. */
static int poll_burst(struct race *race)
{
	u32 destroyed = atomic_read_acquire(&race->destroyed);
	struct ib_wc wc[BURST];
	int polled = ib_poll_cq(race->loop->send_cq, BURST, wc);

	for (int i = 0; i < polled; i++) {
		if (!is_expected(race, &wc[i], destroyed))
			return mink_loop_fail(race->loop, "unexpected completion %#llx (%s)",
					      wc[i].wr_id, ib_wc_status_msg(wc[i].status));
		if (upper_32_bits(wc[i].wr_id) != DOOMED)
			atomic_inc(&race->completions);
	}
	return polled;
}

static int work(struct race *race)
{
	u32 end = atomic_inc_return(&race->workers) * MESSAGES_PER_WORKER;
	u32 next_send = end - MESSAGES_PER_WORKER, next_receive = next_send;
	unsigned long deadline = jiffies + MINK_LOOP_PATIENCE;
	int seen = 0, result;

	while (!is_over(race)) {
		result = post_burst(race, post_receive, &next_receive, end);
		result = result ?: post_burst(race, post_send, &next_send, end);
		result = result ?: poll_burst(race);
		if (result < 0)
			return result;
		if (seen != atomic_read(&race->completions)) {
			seen = atomic_read(&race->completions);
			deadline = jiffies + MINK_LOOP_PATIENCE;
		} else if (time_after(jiffies, deadline)) {
			return mink_loop_fail(race->loop, "only %d completions came", seen);
		}
		if (!result)
			fsleep(100);
		cond_resched();
	}
	return 0;
}

static int create_and_destroy_qp(struct race *race, u32 number)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_UC,
		.send_cq = race->loop->send_cq,
		.recv_cq = race->loop->send_cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = DOOMED_RECEIVES, .max_recv_sge = 1 },
	};
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct ib_recv_wr wr = { .wr_id = wr_id(DOOMED, number) };
	struct ib_qp *qp = ib_create_qp(race->loop->pd, &init);
	int err;

	if (IS_ERR(qp))
		return PTR_ERR(qp);
	err = ib_modify_qp(qp, &attr,
			   IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS);
	for (int i = 0; !err && i < DOOMED_RECEIVES; i++)
		err = ib_post_recv(qp, &wr, NULL);
	attr.qp_state = IB_QPS_ERR;
	err = err ?: ib_modify_qp(qp, &attr, IB_QP_STATE);
	ib_destroy_qp(qp);
	atomic_set_release(&race->destroyed, number + 1);
	return err;
}

static int destroy_qps(struct race *race)
{
	u32 number = 0;
	int err;

	do
		err = create_and_destroy_qp(race, number++);
	while (!err && !is_over(race));
	return err;
}

static int resize_cq(struct race *race)
{
	int err = 0;

#ifdef HAS_RESIZE
	for (u32 round = 1; !err && (round == 1 || !is_over(race)); round++)
		err = ib_resize_cq(race->loop->send_cq, CQ_ENTRIES << round % 3);
#endif
	return err;
}

struct racer {
	struct race *race;
	int (*run)(struct race *race);
	struct completion done;
};

static int mink_race_thread(void *data)
{
	struct racer *racer = data;

	atomic_cmpxchg(&racer->race->error, 0, racer->run(racer->race));
	kthread_complete_and_exit(&racer->done, 0);
}

static int run_threads(struct race *race)
{
	struct racer racers[WORKERS + 2] = { { .run = destroy_qps }, { .run = resize_cq } };
	struct task_struct *task;
	unsigned int started;

	for (started = 0; started < ARRAY_SIZE(racers); started++) {
		struct racer *racer = &racers[started];

		racer->race = race;
		racer->run = racer->run ?: work;
		init_completion(&racer->done);
		task = kthread_create(mink_race_thread, racer, "mink_test/%u", started);
		if (IS_ERR(task)) {
			atomic_set(&race->error, PTR_ERR(task));
			break;
		}
		/* Left to itself, the scheduler may keep short-lived threads on one CPU. */
		kthread_bind(task, cpumask_local_spread(started, NUMA_NO_NODE));
		wake_up_process(task);
	}
	while (started--)
		wait_for_completion(&racers[started].done);
	return atomic_read(&race->error);
}

int mink_test_race(struct mink_loop *loop, const struct mink_test_request *request)
{
	const struct mink_loop_shape shape = {
		.send_depth = DEPTH,
		.recv_depth = DEPTH,
		.send_cqes = CQ_ENTRIES,
		.with_srq = request->race.with_srq,
	};
	struct device *device = loop->device->dma_device;
	struct race *race;
	int err;

	err = mink_loop_open_as(loop, request->gid_index, &shape);
	if (err)
		return err;
	race = kzalloc(sizeof(*race), GFP_KERNEL);
	if (!race)
		return -ENOMEM;
	race->loop = loop;
	race->inbox =
		dma_alloc_coherent(device, MESSAGES * sizeof(u64), &race->inbox_dma, GFP_KERNEL);
	err = race->inbox ? run_threads(race) : -ENOMEM;

	/* After a failure, receives are still posted that point into the inbox. */
	mink_loop_close(loop);
	if (race->inbox)
		dma_free_coherent(device, MESSAGES * sizeof(u64), race->inbox, race->inbox_dma);
	kfree(race);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The event loop, and the card's clock. */
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "device.h"
#include "link/base.h"

#define SECOND 1000000000
#define MOST_EVENTS 8

void mink_watch(int epoll, struct watch *watch, uint32_t events)
{
	struct epoll_event event = { events, { .ptr = watch } };

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, watch->fd, &event) &&
	    (errno != EEXIST || epoll_ctl(epoll, EPOLL_CTL_MOD, watch->fd, &event)))
		err(EXIT_FAILURE, "cannot watch descriptor %d", watch->fd);
}

void mink_unwatch(int epoll, struct watch *watch)
{
	epoll_ctl(epoll, EPOLL_CTL_DEL, watch->fd, NULL);
	close(g_steal_fd(&watch->fd));
}

uint64_t mink_loop_now(const struct loop *loop)
{
	return loop->stopped ? loop->stopped_at : link_clock() - loop->origin;
}

static struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ ns / SECOND, ns % SECOND };
}

static void call(struct device *dev, struct watch *watch)
{
	if (dev->net.begin)
		dev->net.begin(dev);
	watch->ready(dev, watch);
	if (dev->net.end)
		dev->net.end(dev);
	dev->rung = false;
}

static void mink_timer_expired(struct device *dev, struct watch *watch)
{
	struct loop *loop = &dev->loop;
	uint64_t now = mink_loop_now(loop);

	if (loop->armed <= now)
		loop->armed = MINK_NEVER;
	if (loop->deadline <= now) {
		loop->deadline = MINK_NEVER;
		mink_run(dev->core);
	}
}

static void mink_control_ready(struct device *dev, struct watch *watch)
{
	struct epoll_event event;

	if (epoll_wait(watch->fd, &event, 1, 0) == 1) {
		struct watch *inner = event.data.ptr;

		inner->ready(dev, inner);
	}
}

void mink_loop_init(struct device *dev)
{
	struct loop *loop = &dev->loop;

	*loop = (struct loop){
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.control = { epoll_create1(EPOLL_CLOEXEC), mink_control_ready },
		.timer = { timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), mink_timer_expired },
		.deadline = MINK_NEVER,
		.armed = MINK_NEVER,
		.origin = link_clock(),
	};
	mink_watch(loop->epoll, &loop->control, EPOLLIN);
	/* Each expiry is an edge, so the timer need not be read. */
	mink_watch(loop->epoll, &loop->timer, EPOLLIN | EPOLLET);
}

void mink_loop_set_stopped(struct device *dev, bool stopped)
{
	struct loop *loop = &dev->loop;

	loop->stopped_at = mink_loop_now(loop);
	loop->origin = link_clock() - loop->stopped_at;
	loop->stopped = stopped;
	loop->armed = MINK_NEVER;
	mink_set_stopped(dev->core, stopped);
	if (stopped && dev->net.stop)
		dev->net.stop(dev);
}

/* Returns false if the deadline has passed. Setting a timer is slow, so one may come too early. */
static bool arm_timer(struct loop *loop)
{
	if (loop->deadline == MINK_NEVER)
		return true;
	if (loop->deadline <= mink_loop_now(loop))
		return false;
	if (loop->deadline < loop->armed) {
		struct itimerspec when = { .it_value = to_timespec(loop->origin + loop->deadline) };

		timerfd_settime(loop->timer.fd, TFD_TIMER_ABSTIME, &when, NULL);
		loop->armed = loop->deadline;
	}
	return true;
}

void mink_loop_turn(struct device *dev, bool may_wait)
{
	struct epoll_event events[MOST_EVENTS];
	struct loop *loop = &dev->loop;
	struct timespec limit;
	int64_t ns;
	bool due;
	int count;

	if (loop->stopped) {
		epoll_wait(loop->control.fd, events, 1, may_wait ? -1 : 0);
		call(dev, &loop->control);
		return;
	}

	ns = dev->net.turn ? dev->net.turn(dev) : -1;
	mink_client_check_memory(dev);
	due = !arm_timer(loop);
	if (due || !may_wait || (ns && mink_nap(&dev->nap)))
		ns = 0;
	limit = to_timespec(ns);
	count = epoll_pwait2(loop->epoll, events, MOST_EVENTS, ns < 0 ? NULL : &limit, NULL);
	if (count < 0 && errno != EINTR)
		err(EXIT_FAILURE, "cannot wait for events");

	for (int i = 0; i < count && !loop->stopped; i++) {
		struct watch *watch = events[i].data.ptr;

		if (watch->fd >= 0)
			call(dev, watch);
	}
	if (due && !loop->stopped)
		call(dev, &loop->timer);
}

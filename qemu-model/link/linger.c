// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Letting the guest's CPU wait for an answer.
 *
 * If the port's thread has no core of its own, an answer must wake it, and it must then preempt the
 * guest that polls for that answer. That takes several times as long as all the rest. So a CPU that
 * has just sent a burst may linger in its doorbell write, and collect the answer itself.
 *
 * An "exchange" is the time from one of the guest's bursts to its next. Lingering only pays if the
 * guest has nothing else to do, so it goes on only while it makes the exchanges shorter.
 */
#include "port.h"

#define MOST_FRAMES 8
/*
 * An exchange earns a credit if lingering has shortened it, or could have. The penalty for making
 * one longer is large enough that such attempts stay rare, and a single one is soon forgiven.
 */
#define LEAST_CREDIT 8
#define MOST_CREDIT 64
#define PENALTY 24
/* One exchange in this many goes without lingering, to show how long it takes then. */
#define PROBE_INTERVAL 128

static void judge(struct exchange *last, int64_t ns, int64_t longest)
{
	if (last->lingered) {
		int64_t lost = MIN(ns - last->plain_ns, last->plain_ns);

		last->credit += lost < 0 ? 1 : -1 - PENALTY * lost / last->plain_ns;
	} else if (last->woken && last->frames <= MOST_FRAMES && ns < longest) {
		last->credit++;
		last->plain_ns = MAX(ns, 1);
	} else if (last->credit > 0) {
		last->credit = MAX(last->credit - PENALTY, 0);
	}
	last->credit = MIN(last->credit, MOST_CREDIT);
}

static void collect(struct port *port, unsigned int frames, int64_t deadline)
{
	bool was_awake = link_swap(&port->self->inbox->awake, 1);

	while (port->exchange.frames < frames && !port->nic_busy && link_clock() < deadline) {
		if (mink_link_has_frames(port))
			mink_link_receive(port);
		else
			link_relax();
	}
	if (!was_awake && !mink_link_may_sleep(port))
		mink_link_signal(port->self);
}

void mink_link_linger(struct port *port)
{
	struct exchange *exchange = &port->exchange;
	unsigned int frames = exchange->frames;
	int64_t now, longest = port->ops->longest_exchange_ns;

	if (!port->ops->in_doorbell(port) || port->spare_core)
		return;
	/* A stream's bursts follow each other unanswered, and need not pay for the clock. */
	now = exchange->woken || exchange->lingered ? link_clock() : 0;
	judge(exchange, now - exchange->start, longest);

	exchange->start = now;
	exchange->frames = 0;
	exchange->woken = false;
	exchange->lingered = exchange->credit >= LEAST_CREDIT && now && frames <= MOST_FRAMES &&
			     ++exchange->count % PROBE_INTERVAL && port->ops->others_are_idle();
	if (exchange->lingered)
		collect(port, frames, now + MIN(2 * exchange->plain_ns, longest));
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The card's port, as a NIC of QEMU's net layer.
 *
 * The core sends ACKs and raises interrupts once for a batch of frames. The mink link says where a
 * batch ends, by delivering it in a deferred section. QEMU's own backends do not, so for them we
 * tell a stream by its pace. We then read it in batches, with a nap after each. Otherwise the main
 * loop would sleep between any two frames, and waking it costs the sender more than a frame does.
 */
#include "qemu/osdep.h"
#include "hw/core/cpu.h"
#include "net/mink-link/nic.h"
#include "qemu/defer-call.h"
#include "qemu/main-loop.h"
#include "qemu/units.h"

#include "state.h"

/* This many frames, each within the gap of the one before, make a stream. */
#define STREAM_FRAMES 16
#define STREAM_GAP_NS 40000
#define BATCH_FRAMES 192
#define NAP_NS 200000
/*
 * After this many large frames that the guest has not answered, batches and naps are twice as long.
 * Their sender's window lasts that long, whereas that of READs or of small messages does not.
 */
#define BULK_FRAMES 1024

QEMU_BUILD_BUG_ON(MINK_LINK_MAX_PORTS > MINK_MAX_PEERS);

static NetClientState *queue_of(void *host)
{
	return qemu_get_queue(mink_card_of(host)->nic);
}

static void mink_nic_sent(NetClientState *nc, ssize_t size)
{
	MinkState *s = qemu_get_nic_opaque(nc);

	defer_call_begin();
	mink_link_ready(s->core);
	defer_call_end();
}

bool mink_host_send(void *host, const void *frame, size_t len)
{
	MinkBatch *batch = &mink_card_of(host)->batch;

	/* A guest that sends has no one-way stream, and the answer should not wait for a nap. */
	if (current_cpu) {
		batch->streak = 0;
		if (timer_pending(&batch->nap))
			timer_mod_anticipate(&batch->nap, 0);
	}
	return qemu_send_packet_async(queue_of(host), frame, len, mink_nic_sent);
}

void mink_host_loop_back(void *host, const void *frame, size_t len)
{
	mink_link_record(queue_of(host), frame, len);
}

int mink_host_find_peer(void *host, const uint8_t *mac)
{
	return mink_link_find_peer(queue_of(host), mac);
}

static void mink_nic_flow_changed(void *opaque, unsigned int peer, bool paused)
{
	MinkState *s = opaque;

	if (paused) {
		mink_pause_peer(s->core, peer);
		return;
	}
	defer_call_begin();
	mink_resume_peer(s->core, peer);
	defer_call_end();
}

/* This runs as a deferred call, inside which no further deferred section may be opened. */
static void mink_batch_received(void *opaque)
{
	MinkState *s = opaque;

	mink_run(s->core);
}

/* Runs once in each turn of the main loop, until one of them has brought no frame. */
static void mink_batch_watch(void *opaque)
{
	MinkState *s = opaque;
	MinkBatch *batch = &s->batch;
	bool drained = batch->frames == batch->seen;
	unsigned int scale = batch->streak == BULK_FRAMES ? 2 : 1;

	batch->seen = batch->frames;
	if (!drained && batch->frames < scale * BATCH_FRAMES) {
		qemu_bh_schedule(batch->watch);
		return;
	}
	batch->frames = batch->seen = 0;
	mink_run(s->core);
	batch->last = get_clock();
	if (drained && batch->streak >= STREAM_FRAMES)
		timer_mod(&batch->nap, batch->last + scale * NAP_NS);
}

static void mink_nap_ended(void *opaque)
{
	MinkState *s = opaque;

	s->batch.last = get_clock();
	qemu_flush_queued_packets(qemu_get_queue(s->nic));
	if (!s->batch.frames)
		s->batch.streak = 0;
}

static bool mink_nic_can_receive(NetClientState *nc)
{
	MinkState *s = qemu_get_nic_opaque(nc);

	return !timer_pending(&s->batch.nap);
}

static bool is_streaming(MinkBatch *batch, size_t len)
{
	int64_t before = batch->last;

	/* Within a batch, a gap would only be the time that the backend takes to read. */
	if (!batch->frames)
		batch->last = get_clock();
	if (batch->last - before >= STREAM_GAP_NS)
		batch->streak = 0;
	else if (batch->streak < (len < KiB ? STREAM_FRAMES : BULK_FRAMES))
		batch->streak++;
	return batch->streak >= STREAM_FRAMES;
}

static ssize_t mink_nic_receive(NetClientState *nc, const uint8_t *frame, size_t len)
{
	MinkState *s = qemu_get_nic_opaque(nc);

	mink_receive(s->core, frame, len);
	if (mink_link_is_peer(nc) || !is_streaming(&s->batch, len))
		defer_call(mink_batch_received, s);
	else if (!s->batch.frames++)
		qemu_bh_schedule(s->batch.watch);
	return len;
}

static void mink_nic_link_changed(NetClientState *nc)
{
	MinkState *s = qemu_get_nic_opaque(nc);

	/* A stopped device is told when it starts. */
	if (runstate_is_running())
		mink_set_carrier(s->core, !nc->link_down);
}

static NetClientInfo nic_info = {
	.type = NET_CLIENT_DRIVER_NIC,
	.size = sizeof(NICState),
	.can_receive = mink_nic_can_receive,
	.receive = mink_nic_receive,
	.link_status_changed = mink_nic_link_changed,
};

void mink_nic_create(MinkState *s)
{
	s->batch.watch = qemu_bh_new(mink_batch_watch, s);
	timer_init_ns(&s->batch.nap, QEMU_CLOCK_REALTIME, mink_nap_ended, s);
	s->nic = qemu_new_nic(&nic_info, &s->conf, TYPE_MINK, DEVICE(s)->id,
			      &DEVICE(s)->mem_reentrancy_guard, s);
	qemu_format_nic_info_str(qemu_get_queue(s->nic), s->conf.macaddr.a);
	mink_link_set_flow_handler(qemu_get_queue(s->nic), mink_nic_flow_changed, s);
}

void mink_nic_destroy(MinkState *s)
{
	mink_link_set_flow_handler(qemu_get_queue(s->nic), NULL, NULL);
	qemu_del_nic(s->nic);
	timer_del(&s->batch.nap);
	qemu_bh_delete(s->batch.watch);
}

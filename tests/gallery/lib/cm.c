// SPDX-License-Identifier: GPL-2.0-or-later
#include "gallery.h"

#define CM_PORT 18601
#define RESOLVE_MS (PATIENT_SECONDS * 1000)

struct rdma_cm_id *mink_cm_await(struct rdma_event_channel *channel, enum rdma_cm_event_type type)
{
	struct mink_wait wait = { .what = rdma_event_str(type), .seconds = PATIENT_SECONDS };
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	while (!mink_readable(channel->fd))
		mink_keep_waiting(&wait);
	NEED(!rdma_get_cm_event(channel, &event));
	EXPECT(event->event == type, "got %s instead of %s", rdma_event_str(event->event),
	       rdma_event_str(type));
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

static struct rdma_cm_id *create_id(void)
{
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;

	NEED(channel = rdma_create_event_channel());
	NEED(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	return id;
}

static struct rdma_cm_id *add_qp(struct rdma_cm_id *id, struct mink_end *end)
{
	struct ibv_qp_init_attr attr = mink_prepare(end, id->verbs, NULL);

	NEED(!rdma_create_qp(id, end->pd, &attr));
	end->qp = id->qp;
	return id;
}

struct rdma_cm_id *mink_cm_resolve(struct mink_end *end)
{
	struct sockaddr_in address = mink_server_address(CM_PORT);
	struct rdma_cm_id *id = create_id();

	NEED(!rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, RESOLVE_MS));
	mink_cm_await(id->channel, RDMA_CM_EVENT_ADDR_RESOLVED);
	NEED(!rdma_resolve_route(id, RESOLVE_MS));
	mink_cm_await(id->channel, RDMA_CM_EVENT_ROUTE_RESOLVED);
	add_qp(id, end);
	mink_meet();
	return id;
}

struct rdma_cm_id *mink_cm_listen(struct mink_end *end)
{
	struct sockaddr_in address = mink_server_address(CM_PORT);
	struct rdma_cm_id *listener = create_id();

	NEED(!rdma_bind_addr(listener, (struct sockaddr *)&address));
	NEED(!rdma_listen(listener, 1));
	mink_meet();
	return add_qp(mink_cm_await(listener->channel, RDMA_CM_EVENT_CONNECT_REQUEST), end);
}

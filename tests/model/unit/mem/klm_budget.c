// SPDX-License-Identifier: GPL-2.0-or-later
/* The work that lists of KLMs may cause, for one packet and for one call into the core. */
#include "lib/loop.h"

#define KLMS 360
#define LIMIT 131072 /* KLM visits for one packet */

static struct mink_drv_span indirect_key(const struct mink_klm *list, uint32_t count, uint32_t len)
{
	struct mink_drv_span span = { 0, len };
	struct mink_drv *drv = &A->drv;

	mink_drv_prepare_key(drv, span);
	mink_set(drv->in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_KLMS);
	mink_set(drv->in, MKC(OCTOWORDS), count);
	mink_set(drv->in, MINK_MKEY_CMD_OCTOWORDS, count);
	memcpy(mink_at(drv->in, MINK_MKEY_CMD_TRANSLATIONS), list, count * sizeof(*list));
	drv->in_len += count * sizeof(*list);
	return with_key(span, mink_drv_create_key(drv));
}

/* A buffer on A that takes just over `visits` KLM visits to read or write whole. */
static struct mink_drv_span costly(uint32_t visits)
{
	struct mink_drv_span byte = mink_rig_blank(A, 1);
	struct mink_klm list[KLMS] = {};
	uint32_t len = visits / KLMS + 1;

	/* Its bytes come in turn from the two ends of a long list. */
	list[0] = list[KLMS - 1] = mink_rig_klm(byte);
	byte = indirect_key(list, KLMS, 2);
	for (uint32_t i = 0; i < len; i++)
		list[i] = mink_rig_klm(part(byte, !(i % 2), 1));
	return indirect_key(list, len, len);
}

UNIT_TEST(a_long_list_is_walked_once_and_back_for_a_retry)
{
	struct mink_drv_span from = mink_rig_filled(A, 60 * 8192), to = mink_rig_blank(B, from.len);
	struct mink_rig_pair p = RC();
	struct mink_klm list[KLMS] = {};

	for (uint32_t i = 0; i < 60; i++)
		list[KLMS - 60 + i] = mink_rig_klm(part(from, i * 8192, 8192));
	A->losses = 1ULL << 40;
	mink_drv_post(p.a, WR(RDMA_WRITE, .local = { indirect_key(list, KLMS, from.len) },
			      .remote = to));
	/* Searching from the start for each packet would have ended the call half way. */
	expect_eq(A->sent_count, from.len / MTU);
	expect_sent(p.a);
	expect_same(from, to);
}

UNIT_TEST(segments_of_a_send_share_one_count)
{
	struct mink_drv_span half = costly(LIMIT / 2), to = mink_rig_blank(B, MTU);
	struct mink_rig_pair p = RC();

	for (int packet = 0; packet < 3; packet++) {
		mink_drv_post(p.a, WR(RDMA_WRITE, .local = { half }, .remote = to));
		expect_sent(p.a);
	}
	mink_drv_post(p.a, WR(RDMA_WRITE, .local = { half, half }, .remote = to));
	expect_send_error(p.a, LOCAL_PROT);
}

UNIT_TEST(segments_of_a_receive_share_one_count)
{
	struct mink_drv_span half = costly(LIMIT / 2);
	struct mink_rig_pair p = RC();

	for (uint32_t segments = 1; segments <= 2; segments++) {
		mink_drv_receive_list(&p.a->rq, (struct mink_drv_span[]){ half, half }, segments);
		mink_drv_post(p.b, WR(SEND, .local = { mink_rig_filled(B, segments * half.len) }));
	}
	expect_received(p.a);
	expect_receive_error(p.a, LOCAL_PROT);
}

UNIT_TEST(sender_and_receiver_in_loopback_count_apart)
{
	struct mink_drv_span most = costly(LIMIT * 3 / 4);
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);

	mink_drv_post(qp, WR(RDMA_WRITE, .local = { most }, .remote = most));
	expect_sent(qp);
}

UNIT_TEST(costly_packets_end_the_call_early)
{
	struct mink_drv_span most = costly(LIMIT * 3 / 4), to = mink_rig_blank(B, MTU);
	struct mink_rig_pair p = RC();

	for (int i = 0; i < 32; i++)
		mink_drv_queue(p.a, WR(RDMA_WRITE, .local = { most }, .remote = to));
	mink_drv_ring_sq(&p.a->sq);
	expect(A->sent_count && A->sent_count <= 8);
	for (int i = 0; i < 32; i++)
		expect_sent(p.a);
}

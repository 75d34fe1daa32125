// SPDX-License-Identifier: GPL-2.0-or-later
/* UD addressing, from the group's first node to its last. */
#include <arpa/inet.h>
#include <netinet/ip.h>

#include "lib/selftest.h"

#define LENGTH 100
#define TRAFFIC_CLASS 0x68

TABLE(ud)
{
	int family;
};

ROW(ud, ipv4, AF_INET);
ROW(ud, ipv6, AF_INET6);

static struct ibv_wc transfer(struct mink_end *from, uint64_t id)
{
	struct mink_end *to = from->peer;
	struct ibv_wc wc;

	mink_recv(to, id, 0, MINK_GRH_SIZE + LENGTH);
	mink_barrier();
	mink_send(from, IBV_WR_SEND, id, KIB, LENGTH);
	mink_expect_ok(from->send_cq, id);
	wc = mink_expect_ok(to->recv_cq, id);
	mink_note_unspecified(to, 0, MINK_GRH_SIZE);
	mink_note_copy(to, MINK_GRH_SIZE, KIB, LENGTH);
	return wc;
}

static void replace_ah(struct mink_end *end, struct ibv_ah *ah)
{
	MUST(ibv_destroy_ah(end->ah));
	end->ah = ah;
}

TEST_F(ud, respond_by_completion)
{
	PAIR(p, .type = IBV_QPT_UD, .family = variant->family);
	struct ibv_wc wc = transfer(&p->req, 1);

	if (p->resp.qp) {
		struct ibv_grh *grh = (void *)p->resp.buffer;

		EXPECT_EQ(p->req.address.qpn, wc.src_qp);
		replace_ah(&p->resp,
			   MUST_GET(ibv_create_ah_from_wc(mink_pd(), &wc, grh, MINK_PORT)));
	}
	transfer(&p->resp, 2);
	mink_check_memory(p);
}

TEST_F(ud, header_tells_the_path)
{
	PAIR(p, .type = IBV_QPT_UD, .family = variant->family);
	struct ibv_ah_attr path = mink_path(&p->req);
	struct ibv_wc wc;

	path.grh.traffic_class = TRAFFIC_CLASS;
	if (p->req.qp)
		replace_ah(&p->req, MUST_GET(ibv_create_ah(mink_pd(), &path)));
	wc = transfer(&p->req, 1);
	if (!p->resp.qp)
		return;

	ASSERT_EQ(0, ibv_init_ah_from_wc(mink_context(), MINK_PORT, &wc, (void *)p->resp.buffer,
					 &path));
	EXPECT_EQ(0, memcmp(&p->req.address.gid, &path.grh.dgid, sizeof(path.grh.dgid)));
	EXPECT_EQ(p->resp.gid_index, path.grh.sgid_index);
	/* The two low bits are for congestion notification. */
	EXPECT_EQ(TRAFFIC_CLASS, path.grh.traffic_class & ~IPTOS_ECN_MASK);
}

TEST_F(ud, wrong_qkey_is_dropped)
{
	PAIR(p, .type = IBV_QPT_UD, .family = variant->family);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, LENGTH);

	mink_recv(&p->resp, 7, 0, KIB);
	mink_barrier();
	wr.qkey ^= 1;
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);

	/* If the top bit of a request's Q_Key is set, the QP's own Q_Key is sent instead. */
	wr = mink_wr(&p->req, IBV_WR_SEND, 1, KIB, LENGTH / 2);
	wr.qkey = 1U << 31;
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
	mink_expect_ok(p->resp.recv_cq, 7);
	mink_note_unspecified(&p->resp, 0, MINK_GRH_SIZE);
	mink_note_copy(&p->resp, MINK_GRH_SIZE, KIB, LENGTH / 2);
	mink_check_memory(p);
}

TEST_F(ud, a_whole_mtu)
{
	PAIR(p, .type = IBV_QPT_UD, .family = variant->family);
	uint32_t mtu = 128 << mink_port_attr().active_mtu;

	mink_recv(&p->resp, 0, 0, MINK_GRH_SIZE + mtu);
	mink_barrier();
	mink_send(&p->req, IBV_WR_SEND, 0, 0, mtu);
	mink_expect_ok(p->req.send_cq, 0);
	mink_expect_ok(p->resp.recv_cq, 0);
	mink_note_unspecified(&p->resp, 0, MINK_GRH_SIZE);
	mink_note_copy(&p->resp, MINK_GRH_SIZE, 0, mtu);
	mink_check_memory(p);
}

static union ibv_gid group_gid(int family)
{
	union ibv_gid gid;

	mink_skip_on_borrowed_device("its multicast packets leave the port");
	inet_pton(AF_INET6, family == AF_INET ? "::ffff:233.252.0.1" : "ff0e::db8:0:1", &gid);
	return gid;
}

/*
 * The netdev receives a group's frames only if it has the group's MAC address. rdma_cm would add
 * that address, but this test does not use it.
 */
static void admit_group(int family, const char *action)
{
	mink_shell("ip maddress %s %s dev $MINK_NETDEV", action,
		   family == AF_INET ? "01:00:5e:7c:00:01" : "33:33:00:00:00:01");
}

static void send_to_group(struct mink_end *end, const union ibv_gid *gid)
{
	struct ibv_ah_attr path = mink_path(end);
	struct ibv_sge sge = mink_sge(end, KIB, LENGTH);
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.ud.remote_qpn = 0xffffff,
		.wr.ud.remote_qkey = MINK_QKEY,
	};

	mink_barrier();
	if (!end->qp)
		return;
	path.grh.dgid = *gid;
	wr.wr.ud.ah = MUST_GET(ibv_create_ah(mink_pd(), &path));
	MUST(ibv_post_send(end->qp, &wr, &bad));
	mink_expect_ok(end->send_cq, 0);
	MUST(ibv_destroy_ah(wr.wr.ud.ah));
}

static void expect_multicast(struct mink_end *member, const struct mink_end *sender, uint64_t id)
{
	mink_expect_ok(member->recv_cq, id);
	if (member->qp)
		mink_compare("multicast", member->buffer + MINK_GRH_SIZE, sender->expected + KIB,
			     LENGTH);
}

TEST_F(ud, multicast_reaches_those_attached)
{
	union ibv_gid gid = group_gid(variant->family);
	PAIR(p, .type = IBV_QPT_UD, .family = variant->family);
	PAIR(leaver, .type = IBV_QPT_UD, .family = variant->family);

	if (p->resp.qp) {
		admit_group(variant->family, "add");
		MUST(ibv_attach_mcast(p->resp.qp, &gid, 0));
		MUST(ibv_attach_mcast(leaver->resp.qp, &gid, 0));
	}
	for (int id = 0; id < 2; id++) {
		mink_recv(&p->resp, id, 0, KIB);
		mink_recv(&leaver->resp, id, 0, KIB);
	}
	send_to_group(&p->req, &gid);
	expect_multicast(&p->resp, &p->req, 0);
	expect_multicast(&leaver->resp, &p->req, 0);

	if (p->resp.qp)
		MUST(ibv_detach_mcast(leaver->resp.qp, &gid, 0));
	send_to_group(&p->req, &gid);
	expect_multicast(&p->resp, &p->req, 1);
	mink_expect_empty(leaver->resp.recv_cq);

	if (p->resp.qp) {
		MUST(ibv_detach_mcast(p->resp.qp, &gid, 0));
		admit_group(variant->family, "delete");
	}
}

GROUP_HARNESS_MAIN

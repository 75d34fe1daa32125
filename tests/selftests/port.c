// SPDX-License-Identifier: GPL-2.0-or-later
/* The port follows its netdev. */
#include <arpa/inet.h>

#include "lib/selftest.h"

/* The bytes that Linux reserves for IPv6, UDP, BTH, the longest extension headers and the ICRC. */
#define ROCE_HEADERS (40 + 8 + 12 + 4 + 28 + 4)

FIXTURE(port){};

FIXTURE_SETUP(port)
{
}

/* An MTU under 1280 or a link that goes down removes the netdev's IPv6 address, so restore it. */
FIXTURE_TEARDOWN_PARENT(port)
{
	mink_shell("mink-port-up > /dev/null");
}

static void set_mtu(int mtu)
{
	mink_shell("ip link set $MINK_NETDEV mtu %d", mtu);
}

static void expect_active_mtu(int netdev_mtu, enum ibv_mtu mtu)
{
	set_mtu(netdev_mtu);
	if (mink_port_attr().active_mtu != mtu)
		mink_fail("a netdev MTU of %d gives %d instead of %d", netdev_mtu,
			  128 << mink_port_attr().active_mtu, 128 << mtu);
}

TEST_F(port, mtu_on_both_sides_of_each_boundary)
{
	expect_active_mtu(1500, IBV_MTU_1024);
	expect_active_mtu(9000, IBV_MTU_4096);
	for (enum ibv_mtu mtu = IBV_MTU_4096; mtu > IBV_MTU_256; mtu--) {
		expect_active_mtu((128 << mtu) + ROCE_HEADERS, mtu);
		{
			PAIR(p, .mtu = mtu);
			const struct mink_traffic traffic = { .operations = 30,
							      .max_length = 9000 };

			mink_run_traffic(&p, 1, &traffic);
		}
		expect_active_mtu((128 << mtu) + ROCE_HEADERS - 1, mtu - 1);
	}
	EXPECT_EQ(IBV_MTU_4096, mink_port_attr().max_mtu);
}

TEST_F(port, path_mtu_must_fit_the_link)
{
	SKIP_UNLESS_MINK("checks the path MTU");
	for (enum ibv_mtu mtu = IBV_MTU_2048; mtu <= IBV_MTU_4096; mtu++) {
		PAIR(p, .mtu = mtu);

		set_mtu(1500);
		mink_bring_to(&p->req, IBV_QPS_INIT);
		EXPECT_EQ(EINVAL, mink_move_to(&p->req, IBV_QPS_RTR));
		set_mtu(9000);
		ASSERT_EQ(0, mink_move_to(&p->req, IBV_QPS_RTR));
		ASSERT_EQ(0, mink_move_to(&p->req, IBV_QPS_RTS));
		mink_exercise(p);
	}
}

TEST_F(port, gids_follow_addresses)
{
	static const char *const addresses[][2] = {
		{ "198.51.100.7/24", "::ffff:198.51.100.7" },
		{ "2001:db8:1::7/64", "2001:db8:1::7" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		union ibv_gid gid;

		ASSERT_EQ(1, inet_pton(AF_INET6, addresses[i][1], &gid));
		ASSERT_EQ(-1, mink_find_gid(&gid));
		mink_shell("ip address add %s dev $MINK_NETDEV", addresses[i][0]);
		mink_await_event(IBV_EVENT_GID_CHANGE, NULL);
		WAIT_UNTIL(mink_find_gid(&gid) >= 0);
		{
			PAIR(p);

			p->resp.gid_index = mink_find_gid(&gid);
			p->resp.address.gid = gid;
			p->req.gid_index = p->resp.gid_index;
			p->req.address.gid = gid;
			mink_pair_connect(p);
			mink_exercise(p);
		}
		mink_shell("ip address delete %s dev $MINK_NETDEV", addresses[i][0]);
		WAIT_UNTIL(mink_find_gid(&gid) < 0);
	}
}

TEST_F(port, state_follows_the_netdev)
{
	ASSERT_EQ(IBV_PORT_ACTIVE, mink_port_attr().state);
	mink_shell("ip link set $MINK_NETDEV down");
	mink_await_event(IBV_EVENT_PORT_ERR, NULL);
	EXPECT_EQ(IBV_PORT_DOWN, mink_port_attr().state);
	mink_shell("ip link set $MINK_NETDEV up");
	mink_await_event(IBV_EVENT_PORT_ACTIVE, NULL);
	EXPECT_EQ(IBV_PORT_ACTIVE, mink_port_attr().state);
}

TEST_HARNESS_MAIN

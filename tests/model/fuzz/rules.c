// SPDX-License-Identifier: GPL-2.0-or-later
/* Fault rules, from words and from raw bytes, and the traffic and commands that they act on. */
#include <assert.h>

#include "fuzz.h"

static const char *const words[] = {
	"drop",
	"duplicate",
	"reorder",
	"corrupt",
	"drop=0.5",
	"reorder=.3",
	"delay=",
	"delay=1ms",
	"ecn",
	"rate=",
	"400Gbit",
	",buffer=",
	",threshold=",
	"KiB",
	"fail-command",
	"stall-command",
	"refuse-pages",
	"fail-wqe",
	"overrun-cq",
	"fail-page-fault",
	"delay-page-fault=",
	"ask-pages=",
	"flap",
	"fatal",
	"unplug",
	"clear",
	",packet=",
	",command=",
	",qp=",
	",nth=",
	",count=",
	",seed=",
	",status=",
	",for=",
	",after=",
	",reset-request=",
	",direction=receive",
	",direction=both",
	",traffic=all",
	",nic=",
	",peer=",
	"one",
	"10.0.0.2",
	"::",
	"%",
	" ",
	"=",
	",",
	";",
	"-",
	"0x",
	"1",
	"2",
	"18",
	"3600s",
	"5us",
	"all",
	"any",
	"off",
	"SEND",
	"ACK",
	"NOP",
	"NO_RESOURCES",
	"IBV_WC_REM_ACCESS_ERR",
};

static void mink_check_rule(void *context, const char *text, uint64_t seen, uint64_t injected)
{
	assert(*text);
}

static void add_rules(struct mink_rig_node *node)
{
	char text[1024], error[MINK_ERROR_BYTES] = "", *end = text;

	if (one_in(2))
		end = stpcpy(end, mink_fuzz_valid_rule());
	for (int count = below(ONE_OF(3, 6, 32)); count; count--) {
		if (one_in(16))
			*end++ = mink_fuzz_take(1);
		else
			end = stpcpy(end, CHOOSE(words));
	}
	*end = 0;
	if (!mink_add_faults(node->card, text, error))
		assert(*error);
	mink_list_faults(node->card, mink_check_rule, NULL);
}

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	struct mink_rig_node *node = mink_fuzz_take(1) % 2 ? B : A;

	switch (mink_fuzz_take(1) % 16) {
	case 0:
		mink_drv_on(&node->drv, MINK_OP_NOP, 0);
		break;
	case 1:
		mink_drv_give_pages(&node->drv, 1);
		break;
	case 2:
	case 3:
		mink_fuzz_traffic(world);
		break;
	default:
		for (int tries = 0; tries < 4; tries++)
			add_rules(node);
	}
}

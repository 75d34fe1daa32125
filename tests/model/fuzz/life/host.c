// SPDX-License-Identifier: GPL-2.0-or-later
/* What happens around a device: fault rules, the link, migration, resets and driver reloads. */
#include "life.h"

const char *mink_fuzz_valid_rule(void)
{
	static const char *const link[] = { "drop",
					    "duplicate",
					    "reorder",
					    "corrupt",
					    "drop=0.5",
					    "reorder=.3",
					    "duplicate=50%",
					    "delay=1ms",
					    "delay=5us,reorder",
					    "delay=1s",
					    "ecn",
					    "ecn=0.5",
					    "rate=100M,ecn,threshold=1k",
					    "rate=1kbit,buffer=2kB" };
	static const char *const events[] = { "flap",
					      "flap,for=1ms",
					      "ask-pages=8",
					      "ask-pages=-8",
					      "fatal",
					      "fatal=8,reset-request",
					      "unplug,for=1ms",
					      "flap,after=1ms",
					      "ask-pages=1,command=NOP",
					      "flap,command=any,for=5us" };
	static const char *const others[] = { "fail-command=QUERY_QP",
					      "fail-command,status=NO_RESOURCES",
					      "stall-command,for=1ms",
					      "stall-command=NOP",
					      "refuse-pages",
					      "fail-wqe",
					      "fail-wqe=IBV_WC_REM_ACCESS_ERR",
					      "overrun-cq",
					      "fail-page-fault",
					      "delay-page-fault=1ms",
					      "delay-page-fault=5us",
					      "clear" };
	static const char *const packets[] = { "",
					       "",
					       "",
					       ",packet=SEND",
					       ",packet=ACK",
					       ",packet=NAK",
					       ",packet=0x0a",
					       ",packet=READ",
					       ",packet=CNP",
					       ",qp=0x12",
					       ",direction=receive",
					       ",direction=both",
					       ",peer=one",
					       ",peer=192.0.2.2",
					       ",peer=2001:db8::2",
					       ",peer=02:00:00:00:00:02",
					       ",traffic=all",
					       ",seed=7" };
	static const char *const windows[] = { "",
					       "",
					       "",
					       ",nth=2",
					       ",count=3",
					       ",count=all",
					       ",nth=3,count=2",
					       ",nic=0",
					       ",nic=1",
					       ",qp=18",
					       ";drop,count=1" };
	static char rule[256];
	uint8_t kind = below(8);
	char *end;

	end = stpcpy(rule, kind < 4 ? CHOOSE(link) : kind < 7 ? CHOOSE(others) : CHOOSE(events));
	if (kind < 4 || (kind == 7 && one_in(2)))
		end = stpcpy(end, CHOOSE(packets));
	stpcpy(end, CHOOSE(windows));
	return rule;
}

static void mink_ignore_rule(void *context, const char *text, uint64_t seen, uint64_t injected)
{
}

void mink_fuzz_inject(struct mink_fuzz_world *world)
{
	struct mink_rig_node *node = mink_fuzz_any_node();
	char error[MINK_ERROR_BYTES];

	for (int count = one_in(32) ? 120 : 1; count; count--)
		mink_add_faults(node->card, mink_fuzz_valid_rule(), error);
	mink_list_faults(node->card, mink_ignore_rule, NULL);
	mink_fuzz_traffic(world);
	if (one_in(2))
		mink_rig_inject(node, "clear");
}

/* The link has some trouble under traffic, and mostly gets over it. */
void mink_fuzz_change_link(struct mink_fuzz_world *world)
{
	struct mink_rig_node *node = mink_fuzz_any_node();
	unsigned int peer = (node == A ? B : A)->drv.id;

	switch (below(8)) {
	case 0:
		mink_set_carrier(node->card, false);
		break;
	case 1:
	case 2:
		node->credit = 1 + below(3);
		break;
	case 3:
	case 4:
		mink_pause_peer(node->card, peer);
		break;
	case 5:
		mink_rig.instant = !mink_rig.instant;
		break;
	default:
		mink_rig.drop = ONE_OF(0, 20);
		mink_rig.duplicate = ONE_OF(0, 50);
		mink_rig.reorder = ONE_OF(0, 50);
		mink_rig.corrupt = ONE_OF(0, 0, 20);
	}
	(one_in(4) ? mink_fuzz_send_frames : mink_fuzz_traffic)(world);
	if (one_in(4))
		return;
	mink_set_carrier(node->card, true);
	mink_resume_peer(node->card, peer);
	mink_rig_resume(node);
}

void mink_fuzz_manage(struct mink_fuzz_world *world)
{
	struct mink_rig_node *node = mink_fuzz_any_node();
	uint64_t seed;

	switch (below(8)) {
	case 0:
		mink_set_stopped(node->card, true);
		mink_run(node->card);
		mink_set_stopped(node->card, false);
		break;
	case 1:
		mink_set_strict(node->card, !mink_get_strict(node->card, &seed), mink_fuzz_take(1));
		break;
	case 2:
		mink_rig.now += ONE_OF(MSEC, SEC, 20 * SEC);
		mink_fuzz_read_reports(node);
		break;
	case 3:
		mink_clear_reports(node->card);
		break;
	case 4:
	case 5:
		for (int count = 0; count < 4; count++)
			mink_bar_read(node->card, MINK_PF,
				      ONE_OF(MINK_ISEG_FW_REV, MINK_ISEG_CMDIF_REV,
					     MINK_ISEG_CMDQ_ADDR_H, MINK_ISEG_CMDQ_ADDR_L,
					     MINK_ISEG_INITIALIZING, MINK_ISEG_HEALTH_FW_VER,
					     MINK_ISEG_HEALTH_SEVERITY, MINK_ISEG_HEALTH_SYNDROME,
					     MINK_ISEG_TIMER_H, MINK_ISEG_TIMER_L,
					     MINK_ISEG_HEALTH_COUNTER, 5 * MINK_PAGE),
				      1 << count);
		break;
	default:
		mink_fuzz_migrate(node);
	}
}

static void unload_driver(struct mink_drv *drv)
{
	mink_drv_on(drv, MINK_OP_TEARDOWN_HCA, 0);
	mink_drv_prepare(drv, MINK_OP_SET_HCA_CAP, MINK_HCA_CAP_BYTES);
	mink_set(drv->in, MINK_IN_OP_MOD, below(5) << 1);
	vary(drv, ONE_OF(CAP(CAP_LOG_UAR_PAGE_SZ), CAP(CAP_CMDIF_CHECKSUM), CAP(CAP_LOG_MAX_QP)),
	     32);
	mink_drv_try(drv);
	mink_drv_on(drv, MINK_OP_SET_ISSI, below(3));
	for (int count = below(4); count; count--)
		mink_drv_take_pages(drv, 400);
	mink_drv_on(drv, ONE_OF(MINK_OP_DISABLE_HCA, MINK_OP_INIT_HCA), 0);
	mink_drv_on(drv, MINK_OP_ALLOC_PD, 0);
}

/* Both nodes start again, in one of the ways in which a driver can. */
void mink_fuzz_restart(struct mink_fuzz_world *world)
{
	for (struct mink_rig_node *node = A; node <= B; node++) {
		if (one_in(2))
			unload_driver(&node->drv);
		if (one_in(4))
			node->drv.write(&node->drv, MINK_ISEG_CMDQ_ADDR_L, below(8) << 8, 4);
		if (one_in(2))
			mink_reset_function(node->card, MINK_PF);
		else
			mink_reset(node->card);
	}
	mink_rig_clear_link();
	mink_drv_start(&A->drv);
	mink_drv_start(&B->drv);
	mink_fuzz_build(world);
}

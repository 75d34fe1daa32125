// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of fault rules, and the list of those in force. */
#include "core/fault/fault.h"
#undef ARRAY_SIZE
#include "lib/verbs.h"

static void mink_count_rule(void *count, const char *text, uint64_t seen, uint64_t injected)
{
	++*(int *)count;
}

static int rules_in_force(void)
{
	int count = 0;

	mink_list_faults(A->card, mink_count_rule, &count);
	return count;
}

static void expect_refusal(const char *rules, const char *part)
{
	char error[MINK_ERROR_BYTES] = "";
	int before = rules_in_force();

	if (mink_add_faults(A->card, rules, error) || !strstr(error, part))
		mink_drv_fail(HERE, "'%s' gave '%s', which does not say '%s'", rules, error, part);
	expect_eq(rules_in_force(), before);
}

UNIT_TEST(values_as_people_write_them)
{
	static const struct {
		const char *text;
		enum mink_key key;
		uint64_t value;
	} rows[] = {
		{ "drop", MINK_KEY_DROP, MINK_CERTAIN },
		{ "drop=1.0", MINK_KEY_DROP, MINK_CERTAIN },
		{ "drop=.25", MINK_KEY_DROP, MINK_CERTAIN / 4 },
		{ "drop=5e-1", MINK_KEY_DROP, MINK_CERTAIN / 2 },
		{ "drop=0", MINK_KEY_DROP, 0 },
		{ "delay=1.5ms", MINK_KEY_DELAY, 1500 * USEC },
		{ "delay=20µs", MINK_KEY_DELAY, 20 * USEC },
		{ "delay=2S", MINK_KEY_DELAY, 2 * SEC },
		{ "delay=0", MINK_KEY_DELAY, 0 },
		{ "drop, seed=010\r", MINK_KEY_SEED, 10 },
		{ "seed=18446744073709551615 drop", MINK_KEY_SEED, UINT64_MAX },
		{ "drop,,qp=0x00011A,", MINK_KEY_QP, 0x11a },
		{ "drop", MINK_KEY_COUNT, MINK_ANY },
		{ "drop,nth=5", MINK_KEY_COUNT, 1 },
		{ "fail-command=create_qp", MINK_KEY_COMMAND, MINK_OP_CREATE_QP },
		{ "fail-command=0x500", MINK_KEY_COMMAND, MINK_OP_CREATE_QP },
		{ "fail-command,status=NO_RESOURCES", MINK_KEY_STATUS, MINK_STATUS_NO_RESOURCES },
		{ "fail-wqe=IBV_WC_REM_ACCESS_ERR", MINK_KEY_FAIL_WQE,
		  MINK_SYNDROME_REMOTE_ACCESS_ERR },
		{ "ask-pages=-64", MINK_KEY_ASK_PAGES, -64 },
	};

	for_each_row(row, rows) {
		char error[MINK_ERROR_BYTES];
		struct mink_rule rule = {};

		if (!mink_rule_parse(&rule, row->text, strlen(row->text), error))
			mink_drv_fail(HERE, "%s", error);
		expect_eq(rule.values[row->key], row->value);
	}
}

UNIT_TEST(a_refusal_names_the_bad_part)
{
	static const char *const rows[][2] = {
		{ "dorp=0.1", "'dorp=0.1': unknown key; the keys are drop duplicate" },
		{ "drop=5", "'drop=5': drop takes a probability" },
		{ "drop=5%", "'drop=5%'" },
		{ "drop=-0.1", "'drop=-0.1'" },
		{ "drop=nan", "'drop=nan'" },
		{ "drop=", "'drop='" },
		{ "drop=0,05", "'05': unknown key" },
		{ "seed=3,delay=5", "'delay=5': delay takes a time in ns" },
		{ "delay=5m", "'delay=5m'" },
		{ "delay=3601s", "at most 3600s" },
		{ "delay", "'delay'" },
		{ "drop,nth=0", "'nth=0'" },
		{ "drop,seed=-1", "'seed=-1'" },
		{ "drop,seed=18446744073709551616", "'seed=18446744073709551616'" },
		{ "drop,qp=0x1000000", "'qp=0x1000000'" },
		{ "drop,packet=SEN", "'packet=SEN'" },
		{ "drop,packet=", "'packet='" },
		{ "drop,direction=up", "send or receive" },
		{ "drop=0.1,drop=0.2", "'drop=0.2': the rule has drop already" },
		{ "seed=4", "names no fault" },
		{ "drop,flap", "flap does not go with drop; part rules with ';'" },
		{ "fail-command,qp=5", "qp does not go with fail-command" },
		{ "fail-command=MAKE_QP", "'fail-command=MAKE_QP'" },
		{ "fail-command,status=OK", "'status=OK'" },
		{ "fail-wqe=SUCCESS", "'fail-wqe=SUCCESS'" },
		{ "flap=1", "flap takes no value" },
		{ "fatal=0", "'fatal=0'" },
		{ "fatal,nth=3", "nth needs a packet or a command" },
		{ "fatal,command=NOP,qp=3", "qp does not go with command" },
		{ "ask-pages=65537", "'ask-pages=65537'" },
		{ "drop; fatal; bogus", "'bogus'" },
	};

	for_each_row(row, rows)
		expect_refusal((*row)[0], (*row)[1]);
	expect_eq(stats(A)->injected_faults, 0);
}

UNIT_TEST(rules_are_parted_and_cleared)
{
	mink_rig_inject(A, " drop=0.1 ;\r\n\r\n fail-command=NOP\r\ndelay=1ms;;");
	expect_eq(rules_in_force(), 3);
	mink_rig_inject(A, "%s", "");
	expect_eq(rules_in_force(), 3);
	mink_rig_inject(A, "clear; drop");
	expect_eq(rules_in_force(), 1);
	expect_status(mink_drv_on(&A->drv, MINK_OP_NOP, 0), OK);
}

UNIT_TEST(limits)
{
	char rule[MINK_MAX_RULE_TEXT + 2];

	snprintf(rule, sizeof(rule), "%-*s", MINK_MAX_RULE_TEXT + 1, "drop");
	expect_refusal(rule, "at most 255 characters");
	rule[MINK_MAX_RULE_TEXT] = 0;
	for (int i = 0; i < MINK_MAX_RULES; i++)
		mink_rig_inject(A, "%s", rule);
	expect_refusal("drop", "at most 64 rules");
	mink_rig_inject(A, "clear; drop");
}

UNIT_TEST(spent_rules_make_room)
{
	for (int i = 0; i < 3 * MINK_MAX_RULES; i++) {
		mink_rig_inject(A, "fail-command=NOP");
		expect_status(mink_drv_on(&A->drv, MINK_OP_NOP, 0), INTERNAL_ERROR);
	}
	expect_eq(rules_in_force(), MINK_MAX_RULES);
}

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
		{ "drop=25%", MINK_KEY_DROP, MINK_CERTAIN / 4 },
		{ "drop = 12.5 % seed =4", MINK_KEY_DROP, MINK_CERTAIN / 8 },
		{ "drop=100%", MINK_KEY_DROP, MINK_CERTAIN },
		{ "drop = 0.5 , seed\t= 7", MINK_KEY_SEED, 7 },
		{ "delay = 5 ms seed=3", MINK_KEY_DELAY, 5 * MSEC },
		{ "drop=1 seed=3", MINK_KEY_SEED, 3 },
		{ "delay=1.5ms", MINK_KEY_DELAY, 1500 * USEC },
		{ "delay=20µs", MINK_KEY_DELAY, 20 * USEC },
		{ "delay=2S", MINK_KEY_DELAY, 2 * SEC },
		{ "rate=100Mbit", MINK_KEY_RATE, 100000 },
		{ "rate = 2.5 Gb/s ecn", MINK_KEY_RATE, 2500000 },
		{ "rate=10mbps", MINK_KEY_RATE, 10000 },
		{ "rate=1G", MINK_KEY_DIRECTION, MINK_RX },
		{ "rate=1G,buffer=2 MiB", MINK_KEY_BUFFER, 2 << 20 },
		{ "rate=1G,ecn,threshold=20000", MINK_KEY_THRESHOLD, 20000 },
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

		if (!mink_rule_parse(&rule, row->text, strlen(row->text), &A->config, error))
			mink_drv_fail(HERE, "%s", error);
		expect_eq(rule.values[row->key], row->value);
	}
}

UNIT_TEST(a_refusal_names_the_bad_part)
{
	static const char *const rows[][2] = {
		{ "dorp=0.1", "'dorp=0.1': unknown key; the keys are drop duplicate" },
		{ "drop=5", "'drop=5': drop takes a probability" },
		{ "rate=100", "'rate=100': rate takes a rate" },
		{ "rate=0", "'rate=0': rate takes a rate" },
		{ "rate=1G,buffer=1GiB", "buffer takes a size" },
		{ "ecn,threshold=1k", "threshold needs a rate" },
		{ "rate=1G,threshold=1k", "threshold needs ecn" },
		{ "drop=101%", "'drop=101%'" },
		{ "drop=%", "'drop=%'" },
		{ "drop=5%%", "'drop=5%%'" },
		{ "drop,peer", "'peer': peer takes a MAC or IP address" },
		{ "drop,peer=node1", "'peer=node1'" },
		{ "drop,peer=192.0.2", "'peer=192.0.2'" },
		{ "drop,peer=192.0.2.0/24", "'peer=192.0.2.0/24'" },
		{ "drop,peer=52:54:00:6d:6b", "'peer=52:54:00:6d:6b'" },
		{ "drop,peer=52:54:00:6d:6b:01:02", "'peer=52:54:00:6d:6b:01:02'" },
		{ "drop,traffic=tcp", "roce or all" },
		{ "corrupt,traffic=all", "corrupt does not go with traffic=all" },
		{ "fail-wqe,peer=::1", "peer does not go with fail-wqe" },
		{ "drop,nic=1", "the last here is 0" },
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

UNIT_TEST(a_rule_for_another_nic_is_left_out)
{
	struct mink_config config = MINK_RIG_CONFIG;

	config.fault_nic = 1;
	config.fault_last_nic = 2;
	mink_rig_plug(A, config);
	mink_rig_inject(A, "drop,nic=0; drop,nic=1; drop; flap,nic=2; clear,nic=0");
	expect_eq(rules_in_force(), 2);
	expect_eq(stats(A)->injected_faults, 0);
	expect_refusal("drop,nic=3", "the last here is 2");
	mink_rig_inject(A, "clear,nic=1");
	expect_eq(rules_in_force(), 0);
}

static const char *any_of(const char *const *words, size_t count)
{
	return words[mink_rig_random(count)];
}

#define ANY_OF(...) \
	any_of((const char *[]){ __VA_ARGS__ }, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))

static void add_to_index(struct mink_rule_index *index, const char *text)
{
	static struct mink_rule rules[MINK_MAX_RULES];
	struct mink_rule *rule = &rules[index->count];
	char error[MINK_ERROR_BYTES];

	*rule = (struct mink_rule){};
	if (mink_rule_parse(rule, text, strlen(text), &A->config, error))
		mink_rule_index_add(index, rule);
}

static struct mink_trigger packet_for(uint8_t host)
{
	static uint8_t mac[6] = { 2 }, ip[4] = { 10 };

	mac[5] = ip[3] = host;
	return (struct mink_trigger){ .point = MINK_AT_PACKET,
				      .opcode = SEND_ONLY,
				      .qp.qpn = 17,
				      .direction = MINK_TX,
				      .peer = { mac, ip, sizeof(mac), sizeof(ip) } };
}

UNIT_TEST(the_index_finds_every_rule_that_matches)
{
	static struct mink_rule_index index;
	unsigned int matches = 0;
	char text[128];

	while (index.count < MINK_MAX_RULES) {
		snprintf(text, sizeof(text), "%s %s %s %s %s",
			 ANY_OF("drop", "drop traffic=all", "flap", "fail-wqe", "fail-command"),
			 ANY_OF("", "", "qp=17", "qp=18"),
			 ANY_OF("", "", "packet=SEND", "packet=0x11"),
			 ANY_OF("", "", "direction=send", "direction=receive", "direction=both"),
			 ANY_OF("", "", "peer=10.0.0.1", "peer=02:00:00:00:00:02"));
		add_to_index(&index, text);
	}
	for (int round = 0; round < 20000; round++) {
		struct mink_trigger trigger = packet_for(mink_rig_random(3));
		uint64_t found;

		trigger.point = round % 2 ? MINK_AT_PACKET : mink_rig_random(MINK_INJECTION_POINTS);
		trigger.opcode = round % 5 ? mink_rig_random(0x12) : MINK_NOT_ROCE;
		trigger.qp.qpn += mink_rig_random(3);
		trigger.direction = mink_rig_random(2);
		trigger.from_peer = mink_rig_random(2);
		found = mink_rule_index_find(&index, &trigger);
		for (int i = 0; i < MINK_MAX_RULES; i++) {
			matches += mink_rule_matches(index.rules[i], &trigger);
			expect(found >> i & 1 || !mink_rule_matches(index.rules[i], &trigger));
		}
	}
	expect(matches > 20000);
}

UNIT_TEST(the_index_passes_over_rules_that_cannot_match)
{
	static const char *const formats[] = {
		"drop,qp=%d",
		"drop,packet=%d",
		"drop,peer=10.0.0.%d",
		"drop,peer=2:0:0:0:0:%x",
		"drop,direction=receive,seed=%d",
		"fail-wqe,nth=%d",
	};

	for_each_row(format, formats) {
		struct mink_trigger trigger = packet_for(1);
		struct mink_rule_index index = {};
		char text[64];

		for (int i = 0; i < MINK_MAX_RULES; i++) {
			snprintf(text, sizeof(text), *format, 100 + i);
			add_to_index(&index, text);
		}
		expect_eq(index.count, MINK_MAX_RULES);
		expect(__builtin_popcountll(mink_rule_index_find(&index, &trigger)) <= 2);
	}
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

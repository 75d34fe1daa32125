// SPDX-License-Identifier: GPL-2.0-or-later
/* The device in QEMU's migration stream. */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "qobject/qdict.h"

#include "machine.h"

#define SAMPLE "tests/model/samples/version-1.migration"
#define SRIOV_CAP 0xe40
#define PEER_QPN 0x123456
#define BTH_AT (14 + 20 + 8)
#define ACK_TIMEOUT (4096 << 10)
#define GREETING "Hello from 1"

static void await_migration(QTestState *qts, const char *wanted)
{
	for (int tries = 0; tries < 6000; tries++) {
		g_autoptr(QDict)
			info = qtest_qmp_assert_success_ref(qts, "{'execute': 'query-migrate'}");

		if (!g_strcmp0(qdict_get_try_str(info, "status"), wanted))
			return;
		g_usleep(10000);
	}
	mink_drv_fail(__FILE__, __LINE__, "the migration is not %s", wanted);
}

/* Returns the path of a file that holds the stream. */
static char *save(struct mink_machine *m)
{
	char *path = g_strconcat(m->log, ".migration", NULL);
	g_autofree char *uri = g_strconcat("file:", path, NULL);

	qtest_qmp_assert_success(m->qts, "{'execute': 'migrate', 'arguments': {'uri': %s}}", uri);
	await_migration(m->qts, "completed");
	return path;
}

static void load(struct mink_machine *m, const char *scheme, const char *path, const char *outcome)
{
	g_autofree char *uri = g_strconcat(scheme, path, NULL);

	mink_machine_replace(m);
	qtest_qmp_assert_success(m->qts,
				 "{'execute': 'migrate-incoming', "
				 "'arguments': {'uri': %s, 'exit-on-error': false}}",
				 uri);
	await_migration(m->qts, outcome);
}

/* Leaves a SEND unanswered, with an interrupt due when it fails. */
static uint64_t send_greeting(struct mink_machine *m)
{
	g_autofree struct mink_drv *other = g_new0(struct mink_drv, 1);
	struct mink_drv_qp *qp, peer = { other, .number = PEER_QPN };
	struct mink_drv *drv = &m->drv;
	struct mink_drv_span text;
	uint64_t target;

	other->id = 2;
	mink_drv_start(drv);
	target = mink_drv_alloc(drv, 4, 4);
	text = mink_drv_buffer(drv, strlen(GREETING));
	memcpy(drv->memory + text.addr, GREETING, text.len);
	qp = mink_drv_create_qp((struct mink_drv_qp){ drv, MINK_QP_ST_RC });
	mink_drv_connect(qp, &peer, PATH(.retries = 1));
	mink_machine_route_vector(m, 1, target);
	mink_drv_ring_eq(drv->completions, MINK_UAR_EQ_ARM);
	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	mink_drv_post(qp, (struct mink_drv_wr){ MINK_WQE_OP_SEND, .local = { text } });
	return target;
}

/* QEMU also announces a NIC that has migrated, with frames of its own. */
static void expect_greeting_again(struct mink_machine *m)
{
	uint8_t frame[128];

	qtest_clock_step(m->qts, ACK_TIMEOUT);
	while (recv(m->wire, frame, sizeof(frame), 0) > 0 && frame[0] == 0xff)
		;
	expect_eq(mink_load32(frame + BTH_AT + 4), PEER_QPN);
	expect_bytes(frame + BTH_AT + 12, GREETING, strlen(GREETING));
	expect_eq(mink_machine_stat(m, "retransmitted_packets"), 1);
}

static void mink_test_migration(struct mink_machine *m)
{
	uint64_t target = send_greeting(m);
	g_autofree char *path = save(m);

	load(m, "file:", path, "completed");
	unlink(path);
	expect_greeting_again(m);
	expect_eq(qtest_readl(m->qts, target), 0);
	qtest_clock_step(m->qts, ACK_TIMEOUT);
	expect_eq(qtest_readl(m->qts, target), MINK_MACHINE_MESSAGE);
	expect_eq(mink_drv_qp_state(m->drv.qps), MINK_QP_STATE_ERR);
}

/* The sample is the stream of the test above, compressed. */
static void mink_test_sample(struct mink_machine *m)
{
	load(m, "exec:zcat < ", SAMPLE, "completed");
	expect_greeting_again(m);
}

static void mink_test_link_stays_down(struct mink_machine *m)
{
	g_autofree char *path = NULL;

	mink_drv_start(&m->drv);
	qtest_qmp_assert_success(m->qts, "{'execute': 'stop'}");
	qtest_qmp_assert_success(
		m->qts, "{'execute': 'set_link', 'arguments': {'name': 'nic', 'up': false}}");
	expect(!mink_drv_poll_eq(m->drv.events, &(struct mink_eqe){}));
	path = save(m);

	load(m, "file:", path, "completed");
	unlink(path);
	qtest_qmp_assert_success(m->qts, "{'execute': 'cont'}");
	expect(mink_drv_poll_eq(m->drv.events, &(struct mink_eqe){}));
	expect_eq(mink_drv_on(&m->drv, MINK_OP_QUERY_VPORT_STATE, 0), MINK_STATUS_OK);
	expect_eq(mink_get(m->drv.out, MINK_VPORT_STATE_OUT_STATE), 0);
}

/* Each row spoils one byte, which it counts from the start of the core's state. */
static void mink_test_damaged_stream(struct mink_machine *m)
{
	static const struct {
		int offset;
		const char *message;
	} rows[] = {
		{ -8, "its length is wrong" },
		{ -4, "cut short" },
		{ 0, "not that of a mink device" },
		{ 100, "checksum is wrong" },
	};
	g_autofree char *path = NULL, *stream = NULL;
	gsize len;
	char *core;

	send_greeting(m);
	path = save(m);
	expect(g_file_get_contents(path, &stream, &len, NULL));
	core = memmem(stream, len, "mink/core", 9);
	expect(core);
	core += 9 + sizeof(uint32_t) + sizeof(uint64_t);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		g_autofree char *log = NULL;

		core[rows[i].offset] ^= 1;
		expect(g_file_set_contents(path, stream, len, NULL));
		core[rows[i].offset] ^= 1;
		load(m, "file:", path, "failed");
		expect(g_file_get_contents(m->log, &log, NULL, NULL));
		expect(strstr(log, "mink: cannot load the device") && strstr(log, rows[i].message));
	}
	unlink(path);
}

/* QEMU trusts the capability that it loads to say how many VFs there are. */
static void mink_test_forged_vfs(struct mink_machine *m)
{
	g_autofree char *path = save(m), *stream = NULL, *log = NULL;
	char *config;
	gsize len;

	expect(g_file_get_contents(path, &stream, &len, NULL));
	config = memmem(stream, len, "\xb3\x15\x17\x10", 4);
	expect(config);
	config[SRIOV_CAP + PCI_SRIOV_CTRL] = PCI_SRIOV_CTRL_VFE;
	config[SRIOV_CAP + PCI_SRIOV_TOTAL_VF + 1] = config[SRIOV_CAP + PCI_SRIOV_NUM_VF + 1] = 1;
	expect(g_file_set_contents(path, stream, len, NULL));
	load(m, "file:", path, "failed");
	unlink(path);
	expect(g_file_get_contents(m->log, &log, NULL, NULL) && strstr(log, "needs vfs=256"));
}

void mink_add_migration_tests(void)
{
	mink_machine_add_test("migration/unanswered-send", mink_test_migration);
	mink_machine_add_test("migration/version-1", mink_test_sample);
	mink_machine_add_test("migration/link-stays-down", mink_test_link_stays_down);
	mink_machine_add_test("migration/damaged-stream", mink_test_damaged_stream);
	mink_machine_add_test("migration/forged-vfs", mink_test_forged_vfs);
}

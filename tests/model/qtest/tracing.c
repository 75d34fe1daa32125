// SPDX-License-Identifier: GPL-2.0-or-later
/* Every trace event, as QEMU prints it. */
#include "qemu/osdep.h"
#include "qemu/timer.h"

#include "machine.h"

#define OUTSIDE_MEMORY (1ULL << 40)
#define WR(name, ...) ((struct mink_drv_wr){ MINK_WQE_OP_##name, __VA_ARGS__ })

static struct mink_drv_qp *start_tracing(struct mink_machine *m)
{
	qtest_qmp_assert_success(m->qts, "{'execute': 'trace-event-set-state', "
					 "'arguments': {'name': 'mink_*', 'enable': true}}");
	return mink_machine_start_loopback(&m->drv);
}

static void G_GNUC_PRINTF(3, 4)
	expect_event(struct mink_machine *m, const char *event, const char *format, ...)
{
	g_autofree char *log = NULL, *fields = NULL, *line = NULL;
	va_list args;

	va_start(args, format);
	fields = g_strdup_vprintf(format, args);
	va_end(args);
	line = g_strdup_printf("mink_%s nic: %s\n", event, fields);
	expect(g_file_get_contents(m->log, &log, NULL, NULL));
	if (!strstr(log, line))
		mink_drv_fail(__FILE__, __LINE__, "no line %sin %s", line, log);
}

static void mink_test_trace_write(struct mink_machine *m)
{
	struct mink_drv_qp *qp = start_tracing(m);
	struct mink_drv_span span = mink_drv_buffer(&m->drv, 100);

	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	mink_drv_post(qp, WR(RDMA_WRITE, .local = { span }, .remote = span));

	expect_event(m, "command", "CREATE_QP: OK, object 0x%x", qp->number);
	expect_event(m, "qp_state", "QP 0x%x: RESET to INIT", qp->number);
	expect_event(m, "qp_state", "QP 0x%x: RTR to RTS", qp->number);
	expect_event(m, "wqe",
		     "QP 0x%x, WQE 0: RDMA_WRITE of 100 bytes, flags 0x8, remote 0x%" PRIx64
		     ", rkey 0x%x",
		     qp->number, span.addr, span.key);
	expect_event(m, "cqe", "CQ 0x%x: queue 0x%x, WQE 0: REQ of 100 bytes, SUCCESS",
		     qp->send_cq->number, qp->number);
	expect_event(m, "eqe", "EQ 0x%x: type 0x0, sub-type 0x0, queue 0x%x",
		     m->drv.completions->number, qp->send_cq->number);
}

static void mink_test_trace_bad_rkey(struct mink_machine *m)
{
	struct mink_drv_qp *qp = start_tracing(m);
	struct mink_drv_span from = mink_drv_buffer(&m->drv, 100), to = { 0x5000, 100, 0x123400 };

	mink_drv_post(qp, WR(RDMA_WRITE, .local = { from }, .remote = to));

	expect_event(m, "guest_error", "no such memory key (0x123400)");
	expect_event(
		m, "bad_key",
		"queue 0x%x: key 0x123400, remote write at 0x5000 of 100 bytes: no such memory key",
		qp->number);
	expect_event(m, "qp_state", "QP 0x%x: RTS to ERR", qp->number);
	expect_event(m, "nak_sent", "QP 0x%x: PSN 0x000000, syndrome 0x62 (remote access error)",
		     qp->number);
	expect_event(m, "drop", "QP is not ready to receive (0x%x)", qp->number);
	expect_event(m, "packet_drop",
		     "QP 0x%x: opcode 0x11, PSN 0x000000: QP is not ready to receive", qp->number);
	expect_event(
		m, "report",
		"refusal, QP 0x%x, peer 0x%x, no such memory key: QP 0x%x refused a WRITE from QP 0x%x at 192.0.2.1, and raised IBV_EVENT_QP_ACCESS_ERR: rkey 0x123400 names no region of this device: it is wrong, or is no longer registered",
		qp->number, qp->number, qp->number, qp->number);
}

static void mink_test_trace_delay(struct mink_machine *m)
{
	struct mink_drv_qp *qp = start_tracing(m);
	struct mink_drv_span span = mink_drv_buffer(&m->drv, 1);
	int64_t start, end;

	qtest_qmp_assert_success(m->qts, "{'execute': 'qom-set', 'arguments': "
					 "{'path': 'nic', 'property': 'strict', 'value': '7'}}");
	start = qtest_clock_step(m->qts, 1);
	mink_drv_post(qp, WR(RDMA_WRITE, .local = { span }, .remote = span));
	for (end = start; !mink_machine_stat(m, "roce_tx_packets");)
		end = qtest_clock_step_next(m->qts);
	expect_event(m, "delay", "QP 0x%x: start of a WRITE 0 waits %" PRId64 " ns", qp->number,
		     end - start);
}

static void mink_test_trace_retries(struct mink_machine *m)
{
	struct mink_drv_qp *qp = start_tracing(m);

	mink_drv_post(qp, WR(SEND));
	expect_event(m, "nak_received", "QP 0x%x: PSN 0x000000, syndrome 0x21 (receiver not ready)",
		     qp->number);
	expect_event(m, "retry",
		     "QP 0x%x: from PSN 0x000000, after an RNR NAK; 0 of 7 retries were used",
		     qp->number);

	qtest_qmp_assert_success(m->qts, "{'execute': 'qom-set', 'arguments': "
					 "{'path': 'nic', 'property': 'fault', 'value': 'drop'}}");
	qtest_clock_step(m->qts, NANOSECONDS_PER_SECOND);
	expect_event(m, "fault", "drop (0x0)");
	expect_event(m, "retry",
		     "QP 0x%x: from PSN 0x000000, after an ACK timeout; 7 of 7 retries were used",
		     qp->number);
	expect_event(m, "cqe", "CQ 0x%x: queue 0x%x, WQE 0: REQ_ERR of 0 bytes, RETRY_EXC_ERR",
		     qp->send_cq->number, qp->number);
}

static void mink_test_trace_guest_errors(struct mink_machine *m)
{
	struct mink_drv_qp *qp = start_tracing(m);
	struct mink_drv *drv = &m->drv;
	uint32_t entries = 1 << qp->send_cq->log_size;

	mink_drv_on(drv, MINK_OP_DEALLOC_PD, drv->pd);
	expect_event(m, "refusal",
		     "DEALLOC_PD: BAD_RESOURCE_STATE, syndrome 0x%06x: object is still in use",
		     (uint32_t)mink_get(drv->out, MINK_OUT_SYNDROME));

	drv->write(drv, drv->uar * MINK_PAGE + MINK_UAR_CQ_ARM, 0x777, 8);
	expect_event(
		m, "bad_doorbell",
		"UAR %u, offset 0x20, value 0x777: doorbell for a queue that its page does not own",
		drv->uar);

	for (uint32_t i = 0; i <= entries; i++)
		mink_drv_post(qp, WR(NOP));
	expect_event(m, "cq_overrun", "CQ 0x%x of %u entries is full, for queue 0x%x",
		     qp->send_cq->number, entries, qp->number);

	mink_drv_reset_qp(qp);
	mink_drv_connect(qp, qp, PATH());
	mink_drv_post(qp, WR(LSO));
	expect_event(m, "bad_wqe",
		     "queue 0x%x, WQE 0, opcode 0xe: WQE opcode that its QP does not have",
		     qp->number);

	mink_drv_reset_qp(qp);
	mink_drv_connect(qp, qp, PATH());
	mink_drv_post(qp, WR(SEND, .local = { { OUTSIDE_MEMORY, 8, drv->key } }));
	expect_event(m, "bad_dma", "read at 0x10000000000 of 8 bytes");
}

void mink_add_trace_tests(void)
{
	mink_machine_add_test("trace/write", mink_test_trace_write);
	mink_machine_add_test("trace/bad-rkey", mink_test_trace_bad_rkey);
	mink_machine_add_test("trace/delay", mink_test_trace_delay);
	mink_machine_add_test("trace/retries", mink_test_trace_retries);
	mink_machine_add_test("trace/guest-errors", mink_test_trace_guest_errors);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Memory keys: their checks and their translation. */
#include "lib/verbs.h"

enum flaw {
	NO_FLAW,
	NO_SUCH_KEY,
	WRONG_VARIANT,
	DESTROYED,
	FREE,
	OTHER_PD,
	OTHER_QP,
	NO_ACCESS,
	STARTS_LATE,
	ENDS_EARLY,
	RESERVED,
	FLAWS,
};

/* Makes a key that covers exactly `span`, and is good except for the given flaw. */
static uint32_t make_key(struct mink_drv *drv, struct mink_drv_span span, enum flaw flaw,
			 unsigned int access)
{
	uint32_t pd = flaw == OTHER_PD ? mink_drv_allocate(drv, MINK_OP_ALLOC_PD) : drv->pd, key;

	if (flaw == RESERVED) {
		expect_status(mink_drv_on(drv, MINK_OP_QUERY_SPECIAL_CONTEXTS, 0), OK);
		return mink_get(drv->out, MINK_SPECIAL_CONTEXTS_OUT_RESERVED_LKEY);
	}
	mink_drv_prepare_key(drv, part(span, flaw == STARTS_LATE, span.len - (flaw == ENDS_EARLY)));
	mink_set(drv->in, MKC(PD), pd);
	mink_set(drv->in, MKC(FREE), flaw == FREE);
	mink_set(drv->in, MKC(QPN), flaw == OTHER_QP ? 5 : MINK_MKEY_ANY_QP);
	mink_set(drv->in, access, flaw != NO_ACCESS);
	key = mink_drv_create_key(drv);
	if (flaw == DESTROYED)
		expect_status(mink_drv_on(drv, MINK_OP_DESTROY_MKEY, key >> 8), OK);
	return flaw == NO_SUCH_KEY ? BAD_KEY : key ^ (flaw == WRONG_VARIANT);
}

UNIT_TEST(flawed_remote_key_gets_a_plain_nak)
{
	static const struct {
		uint8_t opcode;
		unsigned int access;
	} rows[] = {
		{ MINK_WQE_OP_RDMA_WRITE, MKC(REMOTE_WRITE) },
		{ MINK_WQE_OP_RDMA_WRITE_IMM, MKC(REMOTE_WRITE) },
		{ MINK_WQE_OP_RDMA_READ, MKC(REMOTE_READ) },
		{ MINK_WQE_OP_ATOMIC_CS, MKC(ATOMIC) },
		{ MINK_WQE_OP_ATOMIC_FA, MKC(ATOMIC) },
		{ MINK_EXT_WQE_OP_ATOMIC_WRITE, MKC(REMOTE_WRITE) },
		{ MINK_EXT_WQE_OP_FLUSH, MINK_MKEY_CMD_CONTEXT + MINK_EXT_MKC_FLUSH_GLOBAL },
	};

	for_each_row(row, rows) {
		for (int flaw = 0; flaw < FLAWS && mink_rig_note("flaw", flaw); flaw++) {
			struct mink_rig_job job = mink_rig_job(row->opcode, 2 * MTU);
			uint64_t before = word(B, job.on_b);
			struct mink_rig_pair p = RC();

			job.wr.remote.key = make_key(&B->drv, job.on_b, flaw, row->access);
			mink_rig_start(p, &job);
			if (flaw == NO_FLAW) {
				expect_done(p, &job);
				continue;
			}
			expect_send_error(p.a, REMOTE_ACCESS);
			expect_ack(B, NAK_ACCESS, 0);
			expect_silence(B);
			expect_queue_event(p.b, WQ_ACCESS_ERROR);
			expect_state(p.a, ERR);
			expect_state(p.b, ERR);
			expect_eq(word(B, job.on_b), before);
		}
	}
	expect_counter(A, REQ_REMOTE_ACCESS_ERRORS, ARRAY_SIZE(rows) * (FLAWS - 1));
	expect_counter(B, RESP_REMOTE_ACCESS_ERRORS, ARRAY_SIZE(rows) * (FLAWS - 1));
}

/* The receive is the one that the immediate was for, so it reports the error, and no event does. */
UNIT_TEST(flawed_key_in_a_write_with_immediate_fails_the_receive)
{
	for (int flaw = NO_FLAW + 1; flaw < FLAWS && mink_rig_note("flaw", flaw); flaw++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE_IMM, MTU);
		struct mink_rig_pair p = RC();

		job.wr.remote.key = make_key(&B->drv, job.on_b, flaw, MKC(REMOTE_WRITE));
		mink_drv_receive_list(&p.b->rq, NULL, 0);
		mink_rig_start(p, &job);
		expect_send_error(p.a, REMOTE_ACCESS);
		expect_eq(expect_receive_error(p.b, LOCAL_ACCESS).index, 0);
		expect_receive_error(p.b, WR_FLUSH);
		expect_no_event(B->drv.events);
		expect_state(p.b, ERR);
		expect(mink_rig_is_blank(B, job.on_b));
	}
}

UNIT_TEST(key_that_goes_before_the_immediate_fails_the_receive)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE_IMM, 2 * MTU);
	struct mink_rig_pair p = RC();

	job.wr.remote.key = make_key(&B->drv, job.on_b, NO_FLAW, MKC(REMOTE_WRITE));
	A->credit = 1;
	mink_rig_start(p, &job);
	settle();
	expect_status(mink_drv_on(&B->drv, MINK_OP_DESTROY_MKEY, job.wr.remote.key >> 8), OK);
	mink_rig_resume(A);
	expect_send_error(p.a, REMOTE_ACCESS);
	expect_receive_error(p.b, LOCAL_ACCESS);
	expect_no_event(B->drv.events);
}

UNIT_TEST(flawed_key_with_no_receive_to_report_it_raises_an_event)
{
	struct mink_drv_span to = with_key(mink_rig_blank(B, 8), BAD_KEY);
	struct mink_rig_pair p = RC();

	mink_drv_post(p.a, WR(RDMA_WRITE_IMM, .local = { mink_rig_filled(A, 8) }, .remote = to));
	expect_send_error(p.a, REMOTE_ACCESS);
	expect_queue_event(p.b, WQ_ACCESS_ERROR);
}

UNIT_TEST(flawed_key_on_uc_leaves_the_receive_for_the_next_message)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE_IMM, 8);
	struct mink_drv_wr bad = job.wr;
	struct mink_rig_pair p = UC();

	bad.remote.key = BAD_KEY;
	mink_drv_receive_list(&p.b->rq, NULL, 0);
	mink_drv_post(p.a, bad);
	expect_no_cqe(p.b->recv_cq);
	mink_drv_post(p.a, job.wr);
	expect_eq(expect_cqe(p.b->recv_cq, RESP_WR_IMM).index, 0);
}

UNIT_TEST(flawed_local_key)
{
	static const struct {
		uint8_t opcode;
		unsigned int access;
	} rows[] = {
		{ MINK_WQE_OP_SEND, MKC(LOCAL_READ) },
		{ MINK_WQE_OP_RDMA_READ, MKC(LOCAL_WRITE) },
		{ MINK_WQE_OP_ATOMIC_FA, MKC(LOCAL_WRITE) },
	};

	for_each_row(row, rows) {
		for (int flaw = 0; flaw < FLAWS && mink_rig_note("flaw", flaw); flaw++) {
			struct mink_rig_job job = mink_rig_job(row->opcode, 2 * MTU);
			struct mink_rig_pair p = RC();

			job.wr.local[0].key = make_key(&A->drv, job.on_a, flaw, row->access);
			mink_rig_start(p, &job);
			if (flaw == NO_FLAW)
				expect_done(p, &job);
			else
				expect_send_error(p.a, LOCAL_PROT);
			expect_no_cqe(p.b->recv_cq);
		}
	}
}

UNIT_TEST(flawed_key_in_a_receive)
{
	for (int flaw = NO_FLAW + 1; flaw < FLAWS && mink_rig_note("flaw", flaw); flaw++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 100);
		struct mink_rig_pair p = RC();

		job.on_b.key = make_key(&B->drv, job.on_b, flaw, MKC(LOCAL_WRITE));
		mink_rig_start(p, &job);
		expect_receive_error(p.b, LOCAL_PROT);
		expect_send_error(p.a, REMOTE_OP);
		expect(mink_rig_is_blank(B, job.on_b));
	}
}

UNIT_TEST(no_bytes_need_no_key)
{
	struct mink_rig_pair p = RC();

	mink_drv_post(p.a, WR(RDMA_WRITE, .remote = { 1, 0, BAD_KEY }));
	mink_drv_post(p.a, WR(RDMA_READ, .remote = { 1, 0, BAD_KEY }));
	expect_sent(p.a);
	expect_sent(p.a);
}

UNIT_TEST(range_that_wraps_the_address_space)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 64);
	struct mink_rig_pair p = RC();

	job.wr.remote.key = make_key(&B->drv, job.on_b, NO_FLAW, MKC(REMOTE_WRITE));
	job.wr.remote.addr = -8;
	mink_rig_start(p, &job);
	expect_send_error(p.a, REMOTE_ACCESS);
}

UNIT_TEST(key_destroyed_in_mid_message)
{
	for (int reads = 0; reads <= 1; reads++) {
		struct mink_rig_job job = mink_rig_job(
			reads ? MINK_WQE_OP_RDMA_READ : MINK_WQE_OP_RDMA_WRITE, 3 * MTU);
		struct mink_rig_node *sender = reads ? B : A, *receiver = reads ? A : B;
		struct mink_rig_pair p = RC();

		job.wr.remote.key = make_key(&B->drv, job.on_b, NO_FLAW, MKC(LOCAL_READ));
		sender->credit = 1;
		mink_rig_start(p, &job);
		settle();
		expect_status(mink_drv_on(&B->drv, MINK_OP_DESTROY_MKEY, job.wr.remote.key >> 8),
			      OK);
		mink_rig_resume(sender);
		expect_send_error(p.a, REMOTE_ACCESS);
		expect(mink_rig_is_blank(receiver,
					 part(reads ? job.on_a : job.on_b, MTU, 2 * MTU)));
	}
}

static uint32_t list_key(struct mink_drv_span range, enum mink_access_mode mode, uint8_t log_page,
			 const void *list, uint32_t len)
{
	struct mink_drv *drv = &B->drv;

	mink_drv_prepare_key(drv, range);
	mink_set(drv->in, MKC(ACCESS_MODE), mode);
	mink_set(drv->in, MKC(LOG_PAGE_SIZE), log_page);
	mink_set(drv->in, MKC(OCTOWORDS), len / 16);
	mink_set(drv->in, MINK_MKEY_CMD_OCTOWORDS, len / 16);
	memcpy(mink_at(drv->in, MINK_MKEY_CMD_TRANSLATIONS), list, len);
	drv->in_len += len;
	return mink_drv_create_key(drv);
}

static void write_to(struct mink_drv_span from, struct mink_drv_span to, uint8_t syndrome)
{
	struct mink_rig_pair p = RC();

	mink_drv_post(p.a, WR(RDMA_WRITE, .local = { from }, .remote = to));
	if (syndrome)
		expect_send_syndrome(p.a, syndrome);
	else
		expect_sent(p.a);
}

UNIT_TEST(pages_of_any_size_at_any_address)
{
	for (uint8_t log_page = 12; log_page <= 16; log_page += 2) {
		uint32_t size = 1 << log_page, offset = size - 0x123;
		struct mink_drv_span range = { 0xabcd00000000 + offset, 4 * size - offset + 1 };
		struct mink_drv_span from = mink_rig_filled(A, range.len - 1);
		uint64_t pages = mink_drv_alloc(&B->drv, 4 * size, size);
		static const int order[] = { 2, 0, 3, 1 };
		__be64 list[4];

		for (int i = 0; i < 4; i++)
			list[i] = __cpu_to_be64((pages + order[i] * size) | 3);
		range.key = list_key(range, MINK_ACCESS_MODE_MTT, log_page, list, sizeof(list));
		write_to(from, range, 0);
		for (uint32_t i = 0, at = offset; i < from.len; i++, at++)
			expect_eq(B->drv.memory[pages + order[at / size] * size + at % size],
				  bytes(A, from)[i]);

		/* The key is one byte longer than its pages. */
		write_to(part(from, 0, 1), part(range, from.len, 1),
			 MINK_SYNDROME_REMOTE_ACCESS_ERR);
	}
}

UNIT_TEST(klms_that_name_other_keys)
{
	struct mink_drv_span second = mink_rig_blank(B, 2000), first = mink_rig_blank(B, 100);
	struct mink_drv_span range = { 0x5000, 2101 }, from = mink_rig_filled(A, 1950);
	struct mink_klm list[] = { mink_rig_klm(first), mink_rig_klm(second) };

	range.key = list_key(range, MINK_ACCESS_MODE_KLMS, 0, list, sizeof(list));
	write_to(from, part(range, 150, 0), 0);
	expect(mink_rig_is_blank(B, first));
	expect_same(from, part(second, 50, 0));
	write_to(part(from, 0, 101), range, 0);
	expect_eq(bytes(B, second)[0], bytes(A, from)[100]);
	write_to(from, part(range, 151, 0), MINK_SYNDROME_REMOTE_ACCESS_ERR);
}

UNIT_TEST(outer_key_grants_nothing_that_the_inner_lacks)
{
	for (int flaw = NO_FLAW + 1; flaw < FLAWS && mink_rig_note("flaw", flaw); flaw++) {
		struct mink_drv_span to = mink_rig_blank(B, 8), range = { 0, 8 };
		struct mink_klm inner =
			mink_rig_klm(with_key(to, make_key(&B->drv, to, flaw, MKC(LOCAL_WRITE))));

		range.key = list_key(range, MINK_ACCESS_MODE_KLMS, 0, &inner, sizeof(inner));
		write_to(mink_rig_filled(A, 8), range, MINK_SYNDROME_REMOTE_ACCESS_ERR);
		expect(mink_rig_is_blank(B, to));
	}
}

UNIT_TEST(keys_nest_as_deep_as_advertised)
{
	struct mink_drv_span span = mink_rig_blank(B, 8), from = mink_rig_filled(A, 8);
	int deepest;

	expect_status(mink_drv_on(&B->drv, MINK_OP_QUERY_HCA_CAP, 0), OK);
	deepest = mink_get(B->drv.out, CAP(CAP_MAX_INDIRECTION));
	for (int depth = 1; depth <= deepest + 1; depth++) {
		struct mink_klm inner = mink_rig_klm(span);

		span.key = list_key(span, MINK_ACCESS_MODE_KLMS, 0, &inner, sizeof(inner));
		write_to(from, span, depth > deepest ? MINK_SYNDROME_REMOTE_ACCESS_ERR : 0);
	}
}

UNIT_TEST(nested_lists_cannot_stall_the_device)
{
	static struct mink_klm inner[360], middle[360], outer[2];
	struct mink_drv_span span = mink_rig_blank(B, 2 * ARRAY_SIZE(middle)),
			     ends = part(span, 0, 2), half = part(span, 0, ARRAY_SIZE(middle));

	/* For each byte, the device must go from one end of the inner list to the other. */
	inner[0] = inner[ARRAY_SIZE(inner) - 1] = mink_rig_klm(part(span, 0, 1));
	ends.key = list_key(ends, MINK_ACCESS_MODE_KLMS, 0, inner, sizeof(inner));
	for (size_t i = 0; i < ARRAY_SIZE(middle); i++)
		middle[i] = mink_rig_klm(part(ends, i % 2, 1));
	half.key = list_key(half, MINK_ACCESS_MODE_KLMS, 0, middle, sizeof(middle));
	outer[0] = outer[1] = mink_rig_klm(half);
	span.key = list_key(span, MINK_ACCESS_MODE_KLMS, 0, outer, sizeof(outer));

	write_to(mink_rig_filled(A, span.len), span, MINK_SYNDROME_REMOTE_ACCESS_ERR);
	span.len = 1;
	write_to(mink_rig_filled(A, span.len), span, 0);
}

UNIT_TEST(send_with_invalidate)
{
	for (int allowed = 0; allowed <= 1; allowed++) {
		for (uint32_t len = 8; len < 2 * MTU; len += MTU) {
			struct mink_drv_span to = mink_rig_blank(B, 8),
					     from = mink_rig_filled(A, len);
			struct mink_rig_pair p = RC();

			mink_drv_prepare_key(&B->drv, to);
			mink_set(B->drv.in, MKC(REMOTE_INVALIDATE), allowed);
			to.key = mink_drv_create_key(&B->drv);
			mink_drv_receive(&p.b->rq, mink_rig_blank(B, len));
			B->losses = allowed;
			mink_drv_post(p.a, WR(SEND_INVAL, .imm = to.key, .local = { from }));
			mink_rig_wait(ACK_TIMEOUT);
			if (allowed) {
				expect_sent(p.a);
				expect_eq(expect_cqe(p.b->recv_cq, RESP_SEND_INV).imm, to.key);
			} else {
				expect_send_error(p.a, REMOTE_ACCESS);
			}
			write_to(part(from, 0, 8), to,
				 allowed ? MINK_SYNDROME_REMOTE_ACCESS_ERR : 0);
		}
	}
}

UNIT_TEST(reserved_key_is_local_and_needs_rlky)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
	struct mink_drv_qp *qps[2];
	struct mink_rig_pair p;

	for (int i = 0; i < 2; i++) {
		qps[i] = mink_drv_prepare_qp(QP(A + i, RC));
		mink_set(qps[i]->drv->in, QPC(RLKY), 1);
		mink_drv_finish_qp(qps[i]);
	}
	p = mink_rig_join(qps[0], qps[1], PATH());
	job.wr.local[0].key = make_key(&A->drv, job.on_a, RESERVED, 0);
	mink_rig_start(p, &job);
	expect_done(p, &job);
	job.wr.remote.key = make_key(&B->drv, job.on_b, RESERVED, 0);
	mink_rig_start(p, &job);
	expect_send_error(p.a, REMOTE_ACCESS);
}

UNIT_TEST(good_key_for_an_address_outside_memory)
{
	static const uint8_t opcodes[] = { MINK_WQE_OP_RDMA_WRITE, MINK_WQE_OP_RDMA_READ,
					   MINK_WQE_OP_ATOMIC_FA, MINK_EXT_WQE_OP_ATOMIC_WRITE };

	for_each_row(opcode, opcodes) {
		struct mink_rig_job job = mink_rig_job(*opcode, 64);
		struct mink_rig_pair p = RC();

		job.wr.remote.addr = 1ULL << 40;
		mink_rig_start(p, &job);
		expect_send_error(p.a, REMOTE_ACCESS);
		expect_state(p.b, ERR);
	}
}

UNIT_TEST(a_key_can_obey_its_pages_flags)
{
	for (uint64_t flags = 0; flags <= (MINK_MTT_READ | MINK_MTT_WRITE); flags++) {
		struct mink_drv_span page = { mink_drv_alloc(&B->drv, MINK_PAGE, MINK_PAGE), 8 };
		uint8_t *in = B->drv.in;

		mink_drv_prepare_key(&B->drv, page);
		mink_set(in, MINK_MKEY_CMD_PG_ACCESS, 1);
		mink_set(in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT);
		mink_set(in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
		mink_set(in, MKC(OCTOWORDS), 1);
		mink_set(in, MINK_MKEY_CMD_OCTOWORDS, 1);
		mink_store64(in + B->drv.in_len, page.addr | flags);
		B->drv.in_len += MINK_WQE_UNIT;
		page.key = mink_drv_create_key(&B->drv);

		for (uint64_t need = MINK_MTT_READ; need <= MINK_MTT_WRITE; need++) {
			struct mink_drv_wr wr = need == MINK_MTT_READ ? WR(RDMA_READ) :
									WR(RDMA_WRITE);
			struct mink_rig_pair p = RC();

			wr.local[0] = mink_rig_blank(A, 8);
			wr.remote = page;
			mink_drv_post(p.a, wr);
			if (flags & need)
				expect_sent(p.a);
			else
				expect_send_error(p.a, REMOTE_ACCESS);
		}
	}
}

UNIT_TEST(interleaved_key_takes_turns_between_its_entries)
{
	struct mink_drv_span first = mink_rig_filled(B, 5000), second = mink_rig_filled(B, 300);
	struct mink_drv_span whole = { 0, 100 * (30 + 3) + 1 }, to = mink_rig_blank(A, 3000);
	const struct {
		struct mink_repeat_block block;
		struct mink_repeat_entry entries[2];
	} list = {
		{ __cpu_to_be32(30 + 3), __cpu_to_be32(MINK_REPEAT_OP), __cpu_to_be32(100), 0,
		  __cpu_to_be16(2) },
		{ { __cpu_to_be16(50), __cpu_to_be16(30), __cpu_to_be32(first.key),
		    __cpu_to_be64(first.addr) },
		  { __cpu_to_be16(3), __cpu_to_be16(3), __cpu_to_be32(second.key),
		    __cpu_to_be64(second.addr) } },
	};
	struct mink_rig_pair pair = RC();

	mink_drv_prepare_key(&B->drv, whole);
	mink_set(B->drv.in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_KLMS);
	mink_set(B->drv.in, MKC(OCTOWORDS), 4);
	mink_set(B->drv.in, MINK_MKEY_CMD_OCTOWORDS, 3);
	memcpy(B->drv.in + B->drv.in_len, &list, sizeof(list));
	B->drv.in_len += sizeof(list);
	whole.key = mink_drv_create_key(&B->drv);

	mink_drv_post(pair.a, WR(RDMA_READ, .local = { to }, .remote = part(whole, 300, to.len)));
	expect_sent(pair.a);
	for (uint32_t i = 0; i < to.len; i++) {
		uint32_t round = (300 + i) / 33, at = (300 + i) % 33;

		expect_eq(bytes(A, to)[i], at < 30 ? bytes(B, first)[round * 50 + at] :
						     bytes(B, second)[round * 3 + at - 30]);
	}
	mink_drv_post(pair.a, WR(RDMA_READ, .local = { to }, .remote = part(whole, 301, to.len)));
	expect_send_error(pair.a, REMOTE_ACCESS);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "check.h"
#include "group.h"
#include "memory.h"
#include "random.h"
#include "traffic.h"
#include "work.h"

#define MIN_GUARD 8
#define MAX_GUARD 40
/* The most bytes by which a receive buffer is longer than its message. */
#define MAX_SLACK 32
#define SMALLEST_UD_MTU 1024

#define SENDS (MINK_OP(SEND) | MINK_OP(SEND_WITH_IMM))
#define WRITES (MINK_OP(RDMA_WRITE) | MINK_OP(RDMA_WRITE_WITH_IMM))
#define ATOMICS (MINK_OP(ATOMIC_CMP_AND_SWP) | MINK_OP(ATOMIC_FETCH_AND_ADD))
#define IMMEDIATES (MINK_OP(SEND_WITH_IMM) | MINK_OP(RDMA_WRITE_WITH_IMM))

static const unsigned int opcodes_of_type[] = {
	[IBV_QPT_RC] = SENDS | WRITES | ATOMICS | MINK_OP(RDMA_READ),
	[IBV_QPT_UC] = SENDS | WRITES,
	[IBV_QPT_UD] = SENDS,
	[IBV_QPT_XRC_SEND] = SENDS | WRITES | ATOMICS | MINK_OP(RDMA_READ),
};

static const enum ibv_wc_opcode completes_as[] = {
	[IBV_WR_SEND] = IBV_WC_SEND,
	[IBV_WR_SEND_WITH_IMM] = IBV_WC_SEND,
	[IBV_WR_RDMA_WRITE] = IBV_WC_RDMA_WRITE,
	[IBV_WR_RDMA_WRITE_WITH_IMM] = IBV_WC_RDMA_WRITE,
	[IBV_WR_RDMA_READ] = IBV_WC_RDMA_READ,
	[IBV_WR_ATOMIC_CMP_AND_SWP] = IBV_WC_COMP_SWAP,
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = IBV_WC_FETCH_ADD,
	[IBV_WR_FLUSH] = IBV_WC_FLUSH,
	[IBV_WR_ATOMIC_WRITE] = IBV_WC_ATOMIC_WRITE,
};

struct operation {
	struct mink_wr wr;
	uint32_t length;
	/* Where a datagram's routing header lands. */
	size_t grh;
};

/* An allocator that hands out consecutive pieces of one end's buffer. */
struct arena {
	struct mink_end *end;
	size_t used;
};

struct stream {
	const struct mink_traffic *traffic;
	struct arena req, resp;
	uint64_t random;
	unsigned int done;
	unsigned int batch_size;
	struct operation *batch;
};

static bool is(const struct mink_wr *wr, unsigned int opcodes)
{
	return opcodes & 1U << wr->opcode;
}

static uint32_t draw(struct stream *s, uint32_t low, uint32_t high)
{
	return mink_random_between(&s->random, low, high);
}

static bool datagrams(const struct stream *s)
{
	return s->req.end->conf.type == IBV_QPT_UD;
}

static enum ibv_wr_opcode draw_opcode(struct stream *s)
{
	unsigned int opcodes = s->traffic->opcodes ?: opcodes_of_type[s->req.end->conf.type];
	unsigned int opcode;

	do
		opcode = draw(s, 0, IBV_WR_ATOMIC_WRITE);
	while (!(opcodes & 1U << opcode));
	return opcode;
}

static uint32_t draw_length(struct stream *s)
{
	const struct mink_traffic *t = s->traffic;
	uint32_t span = t->max_length - t->min_length;

	if (t->lengths)
		return t->lengths[draw(s, 0, t->num_lengths - 1)];
	if (span && draw(s, 0, 1))
		span >>= draw(s, 0, 31 - __builtin_clz(span));
	return t->min_length + draw(s, 0, span);
}

/* Allocates a piece of the buffer, and gives it and the guard bytes before it new contents. */
static size_t take(struct stream *s, struct arena *arena, size_t length, size_t alignment)
{
	size_t offset = roundup(arena->used + draw(s, MIN_GUARD, MAX_GUARD), alignment);

	mink_scramble(arena->end, arena->used, offset + length - arena->used, &s->random);
	arena->used = offset + length;
	return offset;
}

static int take_scattered(struct stream *s, struct arena *arena, uint32_t length,
			  uint32_t max_pieces, struct ibv_sge *sges)
{
	int pieces = length ? draw(s, 1, MIN(max_pieces, length)) : 0;

	for (int i = 0; i < pieces; i++) {
		uint32_t after = pieces - 1 - i;
		uint32_t part = after ? draw(s, 1, length - after) : length;

		sges[i] = mink_sge(arena->end, take(s, arena, part, 1), part);
		length -= part;
	}
	return pieces;
}

static size_t offset_of(const struct mink_end *end, const struct ibv_sge *sge)
{
	return sge->addr - end->address.buffer;
}

/* Notes that bytes go from a scatter list of the end's peer to one of its own. */
static void note_transfer(struct mink_end *end, const struct ibv_sge *to,
			  const struct ibv_sge *from, uint32_t length)
{
	uint32_t to_done = 0, from_done = 0;

	while (length) {
		uint32_t part = MIN(to->length - to_done, from->length - from_done);

		mink_note_copy(end, offset_of(end, to) + to_done,
			       offset_of(end->peer, from) + from_done, part);
		length -= part;
		to_done = (to_done + part) % to->length;
		from_done = (from_done + part) % from->length;
		to += !to_done;
		from += !from_done;
	}
}

static void plan_send(struct stream *s, struct operation *op)
{
	struct mink_end *resp = s->resp.end;
	struct ibv_sge sges[MINK_MAX_SGES];
	int first = 0, count;

	if (datagrams(s)) {
		op->grh = take(s, &s->resp, MINK_GRH_SIZE, 1);
		sges[first++] = mink_sge(resp, op->grh, MINK_GRH_SIZE);
	}
	count = take_scattered(s, &s->resp, op->length + draw(s, 0, MAX_SLACK),
			       resp->conf.sges - first, sges + first);
	note_transfer(resp, sges + first, op->wr.sge, op->length);
	MUST(mink_try_recv(resp, op->wr.id, sges, first + count));
}

static void plan_rdma(struct stream *s, struct operation *op)
{
	struct mink_end *resp = s->resp.end;
	struct ibv_sge target = mink_sge(resp, take(s, &s->resp, op->length, 1), op->length);

	op->wr.remote_addr = target.addr;
	if (is(&op->wr, WRITES))
		note_transfer(resp, &target, op->wr.sge, op->length);
	else
		note_transfer(s->req.end, op->wr.sge, &target, op->length);
	if (is(&op->wr, IMMEDIATES))
		mink_recv(resp, op->wr.id, 0, 0);
}

static void plan_atomic(struct stream *s, struct operation *op)
{
	size_t target = take(s, &s->resp, sizeof(uint64_t), sizeof(uint64_t));
	uint64_t old = mink_expected_word(s->resp.end, target);
	struct mink_wr *wr = &op->wr;
	size_t result;

	op->length = sizeof(uint64_t);
	wr->remote_addr += target;
	wr->operand = mink_random(&s->random);
	wr->swap = mink_random(&s->random);
	if (wr->opcode == IBV_WR_ATOMIC_WRITE) {
		mink_note_word(s->resp.end, target, wr->operand);
		return;
	}

	result = take(s, &s->req, op->length, sizeof(uint64_t));
	wr->sge[wr->num_sge++] = mink_sge(s->req.end, result, op->length);
	mink_note_word(s->req.end, result, old);
	if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		mink_note_word(s->resp.end, target, old + wr->operand);
	} else if (draw(s, 0, 1)) {
		wr->operand = old;
		mink_note_word(s->resp.end, target, wr->swap);
	}
}

static void plan_flush(struct stream *s, struct operation *op)
{
	op->wr.sge[0].length = op->length;
	op->wr.remote_addr += take(s, &s->resp, op->length, 1);
	op->wr.placement = IBV_FLUSH_GLOBAL;
	op->wr.selectivity = draw(s, 0, 1) ? IBV_FLUSH_RANGE : IBV_FLUSH_MR;
}

static void plan_transfer(struct stream *s, struct operation *op)
{
	const struct mink_conf *conf = &s->req.end->conf;
	struct mink_wr *wr = &op->wr;

	wr->num_sge = take_scattered(s, &s->req, op->length, conf->sges, wr->sge);
	wr->imm = mink_random(&s->random);
	if (is(wr, SENDS | WRITES) && op->length <= conf->inline_size && !conf->foreign_addresses &&
	    draw(s, 0, 1))
		wr->flags |= IBV_SEND_INLINE;
	if (is(wr, SENDS))
		plan_send(s, op);
	else
		plan_rdma(s, op);
}

static struct operation *add_operation(struct stream *s, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct operation *op = &s->batch[s->batch_size];

	op->wr = mink_wr(s->req.end, opcode, s->done + s->batch_size++, 0, 0);
	op->length = datagrams(s) ? MIN(length, SMALLEST_UD_MTU) : length;
	if (is(&op->wr, ATOMICS | MINK_OP(ATOMIC_WRITE)))
		plan_atomic(s, op);
	else if (opcode == IBV_WR_FLUSH)
		plan_flush(s, op);
	else
		plan_transfer(s, op);
	return op;
}

/* Whether the buffers hold an operation of this length and the one that ends the batch. */
static bool fits(const struct stream *s, uint32_t length)
{
	const struct mink_conf *conf = &s->req.end->conf;
	size_t overhead = (conf->sges + 1) * MAX_GUARD + MINK_GRH_SIZE + MAX_SLACK;

	return MAX(s->req.used, s->resp.used) + length + 2 * overhead <= conf->buffer_size;
}

/* Plans a batch of operations, and posts the receives that they need. */
static void plan_batch(struct stream *s)
{
	unsigned int left = s->traffic->operations - MIN(s->done, s->traffic->operations);

	s->batch_size = 0;
	s->req.used = 0;
	s->resp.used = 0;
	while (s->batch_size < MIN(left, s->req.end->conf.depth - 1)) {
		uint32_t length = draw_length(s);
		struct operation *op;

		if (!fits(s, length) && !s->batch_size)
			mink_fail("the buffer is too small for %u bytes", length);
		if (!fits(s, length))
			break;
		op = add_operation(s, draw_opcode(s), length);
		if (!draw(s, 0, 3))
			op->wr.flags &= ~IBV_SEND_SIGNALED;
	}
	/* This SEND completes on both ends, which tells each that the batch is over. */
	add_operation(s, IBV_WR_SEND, 1);
}

static void flip_last_message(struct stream *s)
{
	const struct ibv_sge *source = s->batch[s->batch_size - 1].wr.sge;
	struct mink_end *req = s->req.end;

	if (!req->buffer)
		return;
	req->buffer[offset_of(req, source)] ^= 1;
	mink_note_unspecified(req, offset_of(req, source), 1);
}

static void expect_field(const struct operation *op, const char *name, uint32_t seen,
			 uint32_t expected)
{
	if (seen != expected)
		mink_fail("request %" PRIu64 " (opcode %d, %u bytes): %s is %#x instead of %#x",
			  op->wr.id, op->wr.opcode, op->length, name, seen, expected);
}

static void check_sent(const struct stream *s, const struct operation *op)
{
	struct ibv_wc wc = mink_expect_ok(s->req.end->send_cq, op->wr.id);

	expect_field(op, "the opcode", wc.opcode, completes_as[op->wr.opcode]);
	expect_field(op, "the QP", wc.qp_num, s->req.end->address.qpn);
	if (is(&op->wr, ATOMICS | MINK_OP(RDMA_READ)))
		expect_field(op, "the length", wc.byte_len, op->length);
}

static void check_received(const struct stream *s, const struct operation *op)
{
	struct mink_end *resp = s->resp.end;
	struct ibv_wc wc = mink_expect_ok(resp->recv_cq, op->wr.id);

	expect_field(op, "the receive's opcode", wc.opcode,
		     is(&op->wr, SENDS) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
	expect_field(op, "the receiving QP", wc.qp_num, resp->address.qpn);
	expect_field(op, "the received length", wc.byte_len,
		     op->length + (datagrams(s) ? MINK_GRH_SIZE : 0));
	expect_field(op, "IBV_WC_WITH_IMM", !!(wc.wc_flags & IBV_WC_WITH_IMM),
		     is(&op->wr, IMMEDIATES));
	if (is(&op->wr, IMMEDIATES))
		expect_field(op, "the immediate", be32toh(wc.imm_data), op->wr.imm);
	if (datagrams(s)) {
		expect_field(op, "the source QP", wc.src_qp, s->req.end->address.qpn);
		expect_field(op, "IBV_WC_GRH", wc.wc_flags & IBV_WC_GRH, IBV_WC_GRH);
		mink_note_unspecified(resp, op->grh, MINK_GRH_SIZE);
	}
}

static void disturb(const struct arena *arena)
{
	const struct mink_end *end = arena->end;

	if (end->buffer && end->region && end->region->disturb)
		end->region->disturb(end, arena->used);
}

static void post(const struct stream *s, const struct operation *op)
{
	mink_post(s->req.end, &op->wr);
}

static void complete(const struct stream *s, const struct operation *op)
{
	if (s->req.end->qp && op->wr.flags & IBV_SEND_SIGNALED)
		check_sent(s, op);
	if (s->resp.end->qp && is(&op->wr, SENDS | IMMEDIATES))
		check_received(s, op);
}

/* Visits the operations of all batches. Their completions come in the order of their posts. */
static void visit(const struct stream *streams, unsigned int count,
		  void (*step)(const struct stream *, const struct operation *))
{
	unsigned int turn = streams->traffic->in_turns ? 1 : streams->req.end->conf.depth;
	bool more = true;

	for (unsigned int first = 0; more; first += turn) {
		more = false;
		for (const struct stream *s = streams; s < streams + count; s++) {
			for (unsigned int i = first; i < MIN(first + turn, s->batch_size); i++)
				step(s, &s->batch[i]);
			more |= first + turn < s->batch_size;
		}
	}
}

static void check_batch(const struct stream *s)
{
	mink_expect_empty(s->req.end->send_cq);
	mink_expect_empty(s->resp.end->recv_cq);
	mink_check_buffer(s->req.end, s->req.used + MAX_GUARD);
	mink_check_buffer(s->resp.end, s->resp.used + MAX_GUARD);
}

/* Returns whether any stream has more to do. */
static bool run_batches(struct stream *streams, unsigned int count)
{
	struct stream *s, *end = streams + count;
	bool more = false;

	for (s = streams; s < end; s++) {
		plan_batch(s);
		disturb(&s->req);
		disturb(&s->resp);
	}
	if (getenv("MINK_FLIP"))
		flip_last_message(streams);
	mink_barrier();
	visit(streams, count, post);
	visit(streams, count, complete);
	mink_barrier();
	for (s = streams; s < end; s++) {
		check_batch(s);
		s->done += s->batch_size;
		more |= s->done < s->traffic->operations;
	}
	return more;
}

void mink_run_traffic(struct mink_pair *const *pairs, unsigned int count,
		      const struct mink_traffic *traffic)
{
	struct stream *streams = MUST_GET(calloc(count, sizeof(*streams)));
	static uint64_t runs;

	for (unsigned int i = 0; i < count; i++) {
		struct stream *s = &streams[i];

		s->traffic = traffic;
		s->req.end = &pairs[i]->req;
		s->resp.end = &pairs[i]->resp;
		s->random = mink_seed() + (++runs << 48);
		s->batch = MUST_GET(calloc(pairs[i]->req.conf.depth, sizeof(*s->batch)));
	}
	while (run_batches(streams, count))
		;
	for (unsigned int i = 0; i < count; i++) {
		mink_check_memory(pairs[i]);
		free(streams[i].batch);
	}
	free(streams);
}

unsigned int mink_operations(unsigned int usual)
{
	const char *number = getenv("MINK_OPERATIONS");

	return number ? atoi(number) : usual;
}

void mink_exercise(struct mink_pair *pair)
{
	static const struct mink_traffic traffic = { .operations = 24, .max_length = 9000 };

	mink_run_traffic(&pair, 1, &traffic);
}

// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* minkctl selftest: tests the device in loopback through libminkvfio, and prints TAP. */
#include "minkctl.h"

#define DEPTH 64
#define HALF (256 * 1024)
#define TIMEOUT_MS 10000
#define MANY_PDS 2000

/* Requests take their data from the first half of the buffer, and put it in the second. */
struct loop {
	struct mink_vfio *dev;
	struct mink_vfio_dma buffer;
	uint32_t key;
	struct mink_vfio_cq *cq;
	struct mink_vfio_qp *qp;
};

#define require(condition)                                                      \
	do {                                                                    \
		if (!(condition))                                               \
			return mink_vfio_fail(EIO, "not true: %s", #condition); \
	} while (0)

static int post(struct loop *loop, enum mink_vfio_operation operation, uint64_t id, uint32_t offset,
		uint32_t bytes)
{
	bool takes = operation == MINK_VFIO_RECEIVE || operation == MINK_VFIO_READ;
	uint64_t source = loop->buffer.iova + offset, target = source + HALF;

	return mink_vfio_qp_post(loop->qp, &(struct mink_vfio_request){
						   .operation = operation,
						   .id = id,
						   .iova = takes ? target : source,
						   .bytes = bytes,
						   .key = loop->key,
						   .remote_address = takes ? source : target,
						   .remote_key = loop->key,
					   });
}

static int take(struct loop *loop, struct mink_vfio_completion *completion)
{
	int found;

	while (!(found = mink_vfio_cq_poll(loop->cq, completion)))
		if (mink_vfio_cq_wait(loop->cq, TIMEOUT_MS))
			return -1;
	if (found > 0 && completion->syndrome)
		return mink_vfio_fail(EIO, "a request failed with syndrome %#x",
				      completion->syndrome);
	return found < 0 ? -1 : 0;
}

static int commands(struct loop *loop)
{
	uint8_t in[MINK_IN_BYTES] = {}, out[MINK_OUT_BYTES];

	if (mink_vfio_exec_on(loop->dev, MINK_OP_NOP, 0, NULL))
		return -1;
	mink_set(in, MINK_IN_OPCODE, 0x0fff);
	if (mink_vfio_command(loop->dev, in, sizeof(in), out, sizeof(out)))
		return -1;
	require(mink_get(out, MINK_OUT_STATUS) == MINK_STATUS_BAD_OPCODE);
	return 0;
}

/* On the model this many PDs do not fit firmware's initial pages, so it must ask for more. */
static int many_objects(struct loop *loop)
{
	uint32_t pds[MANY_PDS];
	size_t count = 0;
	int result = 0;

	while (count < MANY_PDS &&
	       !(result = mink_vfio_exec_on(loop->dev, MINK_OP_ALLOC_PD, 0, &pds[count])))
		count++;
	while (count)
		result |= mink_vfio_exec_on(loop->dev, MINK_OP_DEALLOC_PD, pds[--count], NULL);
	return result;
}

static int interrupts(struct loop *loop)
{
	struct mink_vfio_completion completion;

	for (int round = 0; round < 5; round++) {
		require(mink_vfio_cq_wait(loop->cq, 20) && errno == ETIMEDOUT);
		if (post(loop, MINK_VFIO_WRITE, round, 0, 8) ||
		    mink_vfio_cq_wait(loop->cq, TIMEOUT_MS))
			return -1;
		require(mink_vfio_cq_poll(loop->cq, &completion) == 1);
		/*
		 * If the CQ was armed again while that CQE was unpolled, a second event may be on
		 * its way. Consume it, so that the next round starts with none.
		 */
		mink_vfio_eqs_poll(loop->dev, 20);
	}
	return 0;
}

static int transfer(struct loop *loop, enum mink_vfio_operation operation)
{
	static const uint32_t sizes[] = { 0, 1, 63, 1024, 1025, 4097, 65536, 200001 };
	uint8_t *source = loop->buffer.addr, *target = source + HALF;
	bool sends = operation == MINK_VFIO_SEND;

	for (size_t i = 0; i < MINK_ARRAY_SIZE(sizes); i++) {
		uint32_t offset = 1 + random() % 5000, bytes = sizes[i];
		struct mink_vfio_completion completion;

		memset(target, 0, HALF);
		if ((sends && post(loop, MINK_VFIO_RECEIVE, i, offset, bytes)) ||
		    post(loop, operation, i, offset, bytes))
			return -1;
		for (int left = 1 + sends; left; left--) {
			if (take(loop, &completion))
				return -1;
			require(completion.id == i &&
				(completion.is_send || completion.bytes == bytes));
		}
		for (uint32_t at = 0; at < HALF; at++)
			require(target[at] == (at - offset < bytes ? source[at] : 0));
	}
	return 0;
}

static int send_data(struct loop *loop)
{
	return transfer(loop, MINK_VFIO_SEND);
}

static int write_data(struct loop *loop)
{
	return transfer(loop, MINK_VFIO_WRITE);
}

static int read_data(struct loop *loop)
{
	return transfer(loop, MINK_VFIO_READ);
}

/* Grows and shrinks the CQ while it holds unpolled CQEs, at a different index each time. */
static int resize(struct loop *loop)
{
	static const uint32_t sizes[] = { 1023, 63, 255, 4095, 63, 127 };
	struct mink_vfio_completion completion;

	for (size_t i = 0; i < MINK_ARRAY_SIZE(sizes); i++) {
		for (uint64_t id = 0; id < 50; id++)
			if (post(loop, MINK_VFIO_WRITE, id, 0, 8))
				return -1;
		if (mink_vfio_cq_wait(loop->cq, TIMEOUT_MS) ||
		    mink_vfio_cq_resize(loop->cq, sizes[i]))
			return -1;
		for (uint64_t id = 0; id < 50; id++) {
			if (take(loop, &completion))
				return -1;
			require(completion.id == id);
		}
		require(!mink_vfio_cq_poll(loop->cq, &completion));
	}
	return 0;
}

/* Each test has a new QP, connected to itself. */
static int run(struct loop *loop, int (*test)(struct loop *loop))
{
	struct mink_vfio_endpoint self;
	int result;

	loop->cq = mink_vfio_cq_create(loop->dev, DEPTH);
	loop->qp = loop->cq ? mink_vfio_qp_create(loop->cq, DEPTH) : NULL;
	if (!loop->qp)
		return -1;
	self = mink_vfio_qp_endpoint(loop->qp);
	result = mink_vfio_qp_connect(loop->qp, &self) ?: test(loop);
	return result ?: mink_vfio_qp_destroy(loop->qp) ?: mink_vfio_cq_destroy(loop->cq);
}

int mink_selftest(struct mink_vfio *dev)
{
	static const struct {
		const char *name;
		int (*function)(struct loop *loop);
	} tests[] = {
		{ "commands", commands },     { "many objects", many_objects },
		{ "interrupts", interrupts }, { "SEND", send_data },
		{ "WRITE", write_data },      { "READ", read_data },
		{ "CQ resize", resize },
	};
	struct loop loop = { dev };
	int status = 0;

	if (mink_vfio_port_up(dev, "192.0.2.254") ||
	    mink_vfio_dma_alloc(dev, &loop.buffer, 2 * HALF) ||
	    mink_vfio_register(dev, loop.buffer.iova, 2 * HALF, &loop.key))
		return -1;
	for (size_t at = 0; at < HALF; at++)
		loop.buffer.addr[at] = 1 + random() % 255;

	printf("TAP version 13\n1..%zu\n", MINK_ARRAY_SIZE(tests));
	for (size_t i = 0; i < MINK_ARRAY_SIZE(tests); i++) {
		int result = run(&loop, tests[i].function);

		if (result)
			printf("# %s\n", mink_vfio_error());
		printf("%s %zu %s\n", result ? "not ok" : "ok", i + 1, tests[i].name);
		fflush(stdout);
		status |= !!result;
	}
	status = mink_vfio_deregister(dev, loop.key) ?: status;
	mink_vfio_dma_free(dev, &loop.buffer);
	return status;
}

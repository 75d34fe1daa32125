// SPDX-License-Identifier: GPL-2.0-or-later
/* When mink.ko refuses a verb's arguments, dynamic debug names the field and its limit. */
#include <fcntl.h>
#include <fnmatch.h>
#include <rdma/ib_user_verbs.h>

#include "kernel/uapi/mink-abi.h"
#include "lib/selftest.h"

#define PAGE 4096
#define SET_DEBUG "echo 'module mink %cp' >/proc/dynamic_debug/control"

FIXTURE(log)
{
	int fd;
	uint8_t *memory;
	uint64_t ring;
	uint64_t record;
};

FIXTURE_SETUP(log)
{
	SKIP_UNLESS_MINK("logs these messages");
	self->memory = mink_map(2 * PAGE);
	self->ring = (uintptr_t)self->memory;
	self->record = self->ring + PAGE;
	self->fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	ASSERT_EQ(0, lseek(self->fd, 0, SEEK_END));
	mink_shell(SET_DEBUG, '+');
}

FIXTURE_TEARDOWN(log)
{
	mink_shell(SET_DEBUG, '-');
}

/* Reads all new messages, and returns whether one from mink.ko matches the shell pattern. */
static bool was_logged(int fd, const char *pattern)
{
	char record[8192], whole[256];
	bool found = false;
	ssize_t length;

	snprintf(whole, sizeof(whole), "*;mink *: %s\n*", pattern);
	while ((length = read(fd, record, sizeof(record) - 1)) > 0) {
		record[length] = 0;
		found |= !fnmatch(whole, record, 0);
	}
	return found;
}

#define REFUSED(result, error, pattern)                                    \
	do {                                                               \
		EXPECT_EQ(error, result);                                  \
		if (!was_logged(self->fd, pattern)) {                      \
			TH_LOG("nothing like \"%s\" was logged", pattern); \
			EXPECT_TRUE(false);                                \
		}                                                          \
	} while (0)

#define ERRNO_OF(pointer) ((pointer) ? 0 : errno)

/* Each of these sends a valid request, but for the designated initializers that it is given. */
#define CQ_REQUEST(...) \
	((struct mink_uapi_create_cq){ self->ring, self->record, .log_stride = 6, __VA_ARGS__ })
#define CREATE_CQ(...) create_cq(15, CQ_REQUEST(__VA_ARGS__))
#define CREATE_QP(type, ...)                                                                      \
	create_qp(type, (struct mink_uapi_create_qp){ self->ring, self->record, .log_rq_size = 2, \
						      .log_rq_stride = 4, __VA_ARGS__ })
#define CREATE_SRQ(max_wr, ...)                                                                    \
	create_srq(max_wr, (struct mink_uapi_create_srq){ self->ring, self->record, .log_size = 1, \
							  .log_stride = 5, __VA_ARGS__ })

static int create_cq(uint32_t entries, struct mink_uapi_create_cq own)
{
	const struct ib_uverbs_create_cq common = { .cqe = entries, .comp_channel = -1 };

	return mink_raw_command(IB_USER_VERBS_CMD_CREATE_CQ, &common, sizeof(common), &own,
				sizeof(own));
}

static int resize_cq(const struct ibv_cq *cq, uint32_t entries, struct mink_uapi_resize_cq own)
{
	const struct ib_uverbs_resize_cq common = { .cq_handle = cq->handle, .cqe = entries };

	return mink_raw_command(IB_USER_VERBS_CMD_RESIZE_CQ, &common, sizeof(common), &own,
				sizeof(own));
}

static int create_qp(enum ibv_qp_type type, struct mink_uapi_create_qp own)
{
	uint32_t cq = mink_create_cq(1)->handle;
	const struct ib_uverbs_create_qp common = {
		.pd_handle = mink_pd()->handle,
		.send_cq_handle = cq,
		.recv_cq_handle = cq,
		.max_send_wr = 1,
		.max_recv_wr = 1,
		.qp_type = type,
	};

	return mink_raw_command(IB_USER_VERBS_CMD_CREATE_QP, &common, sizeof(common), &own,
				sizeof(own));
}

static int create_srq(uint32_t max_wr, struct mink_uapi_create_srq own)
{
	const struct ib_uverbs_create_srq common = { .pd_handle = mink_pd()->handle,
						     .max_wr = max_wr };

	return mink_raw_command(IB_USER_VERBS_CMD_CREATE_SRQ, &common, sizeof(common), &own,
				sizeof(own));
}

TEST_F(log, requests)
{
	const struct ib_uverbs_alloc_pd common = {};
	const uint64_t unknown = 1;

	REFUSED(mink_raw_command(IB_USER_VERBS_CMD_ALLOC_PD, &common, sizeof(common), &unknown,
				 sizeof(unknown)),
		EOPNOTSUPP, "request has 8 bytes, but those after the first 0 must be 0");
	REFUSED(CREATE_CQ(.comp_mask = 2), EOPNOTSUPP,
		"request's comp_mask has 0x2, but only 0x0 *");
	REFUSED(CREATE_CQ(.reserved[2] = 1), EOPNOTSUPP, "request's reserved field must be 0");
	REFUSED(CREATE_CQ(.ring = self->ring + 64), EINVAL, "ring at * aligned to 4096 bytes");
	REFUSED(CREATE_CQ(.ring = 0), EFAULT, "ring of 1024 bytes at 0x0 cannot be pinned: *");
	REFUSED(ERRNO_OF(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, mink_context()->cmd_fd,
			      9 * PAGE) != MAP_FAILED),
		EINVAL, "mmap of 4096 bytes at page 0x9 is not *");
}

TEST_F(log, cq)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE, { 1, 4096 } };
	struct ibv_cq *cq = mink_create_cq(1);

	EXPECT_EQ(0, CREATE_CQ());
	REFUSED(create_cq(1 << 22, CQ_REQUEST()), EINVAL, "CQ cqe is 4194304, * 0 to 4194303");
	REFUSED(CREATE_CQ(.log_stride = 8), EINVAL, "CQ log_stride is 8, but must be from 6 to 7");
	REFUSED(CREATE_CQ(.record = self->record + 8), EINVAL, "CQ record at * to 16 bytes");
	REFUSED(resize_cq(cq, 1 << 22, (struct mink_uapi_resize_cq){ self->ring }), EINVAL,
		"CQ cqe is 4194304, * 1 to 4194303");
	REFUSED(ibv_modify_cq(cq, &moderation), EINVAL,
		"cq_period 4096 is above the limit of 4095 *");
}

TEST_F(log, new_qp)
{
	EXPECT_EQ(0, CREATE_QP(IBV_QPT_RC));
	REFUSED(CREATE_QP(IBV_QPT_RAW_PACKET), EOPNOTSUPP, "QP qp_type is 8, but must be RC, *");
	REFUSED(CREATE_QP(IBV_QPT_RC, .flags = 2), EOPNOTSUPP,
		"QP request's flags has 0x2, but only 0x1 *");
	REFUSED(CREATE_QP(IBV_QPT_RC, .user_index = 1 << 24), EINVAL,
		"QP user_index is 16777216, * to 16777215");
	REFUSED(CREATE_QP(IBV_QPT_RC, .log_sq_size = 16), EINVAL, "QP log_sq_size is 16, * to 15");
	REFUSED(CREATE_QP(IBV_QPT_RC, .log_rq_size = 16), EINVAL, "QP log_rq_size is 16, * to 15");
	REFUSED(CREATE_QP(IBV_QPT_RC, .log_rq_stride = 3), EINVAL,
		"QP log_rq_stride is 3, * 4 to 9");
	REFUSED(CREATE_QP(IBV_QPT_RC, .log_rq_size = 1), EINVAL,
		"QP log_rq_size + log_rq_stride is 5, * at least 6");
}

/* Moves the requester's QP to a state, with one attribute changed. */
#define MOVE_WITH(state, member, value)                                        \
	({                                                                     \
		struct ibv_qp_attr attr = mink_qp_attr(&p->req, state);        \
                                                                               \
		attr.member = value;                                           \
		ibv_modify_qp(p->req.qp, &attr, mink_qp_mask(&p->req, state)); \
	})

TEST_F(log, qp_attributes)
{
	PAIR(p);

	mink_bring_to(&p->req, IBV_QPS_RESET);
	REFUSED(mink_move_to(&p->req, IBV_QPS_RTS), EINVAL, "QP * cannot go from RESET to RTS *");
	REFUSED(MOVE_WITH(IBV_QPS_INIT, pkey_index, 1), EINVAL, "* is 1, but must be from 0 to 0");
	mink_bring_to(&p->req, IBV_QPS_INIT);
	REFUSED(MOVE_WITH(IBV_QPS_RTR, path_mtu, 6), EINVAL, "QP path_mtu is 6, * from 1 to *");
	REFUSED(MOVE_WITH(IBV_QPS_RTR, max_dest_rd_atomic, 17), EINVAL,
		"QP max_dest_rd_atomic is 17, * 0 to 16");
	REFUSED(MOVE_WITH(IBV_QPS_RTR, min_rnr_timer, 32), EINVAL,
		"QP min_rnr_timer is 32, * to 31");
	mink_bring_to(&p->req, IBV_QPS_RTR);
	REFUSED(MOVE_WITH(IBV_QPS_RTS, max_rd_atomic, 17), EINVAL,
		"QP max_rd_atomic is 17, * to 16");
	REFUSED(MOVE_WITH(IBV_QPS_RTS, retry_cnt, 8), EINVAL, "QP retry_cnt is 8, * 0 to 7");
}

TEST_F(log, srq)
{
	struct ibv_srq_attr attr = { .max_wr = 100, .srq_limit = 8 };
	struct ibv_srq *srq = mink_create_srq(7);

	EXPECT_EQ(0, CREATE_SRQ(1));
	REFUSED(CREATE_SRQ(0), EINVAL, "SRQ max_wr must be at least 1");
	REFUSED(CREATE_SRQ(1, .user_index = 1 << 24), EINVAL, "SRQ user_index is 16777216, *");
	REFUSED(CREATE_SRQ(1, .log_size = 16), EINVAL, "SRQ log_size is 16, * 0 to 15");
	REFUSED(CREATE_SRQ(1, .log_stride = 4), EINVAL, "SRQ log_stride is 4, * 5 to 9");
	REFUSED(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR), EOPNOTSUPP,
		"SRQ attr_mask has 0x1, but only 0x2 is supported");
	REFUSED(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), EINVAL, "SRQ srq_limit is 8, * 0 to 7");
}

static int change_access(void *memory, int access)
{
	struct ibv_mr *mr = MUST_GET(ibv_reg_mr(mink_pd(), memory, PAGE, 0));

	return ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, access) ? errno : 0;
}

TEST_F(log, mr)
{
	REFUSED(ERRNO_OF(ibv_reg_mr(mink_pd(), self->memory, 0, 0)), EINVAL,
		"MR length is 0, * from 1 to *");
	REFUSED(ERRNO_OF(ibv_reg_mr(mink_pd(), NULL, 5, 0)), EFAULT,
		"MR of 5 bytes at 0x0 * cannot be pinned: *");
	REFUSED(ERRNO_OF(ibv_reg_mr(mink_pd(), self->memory + 1, PAGE, IBV_ACCESS_ZERO_BASED)),
		EINVAL, "MR iova 0x0 must have the same offset *");
	REFUSED(change_access(self->memory, IBV_ACCESS_LOCAL_WRITE), EACCES,
		"MR access 0x1 allows writing, *");
	REFUSED(change_access(self->memory, IBV_ACCESS_ZERO_BASED), EOPNOTSUPP,
		"MR access cannot change ZERO_BASED *");
}

/* The module checks the errno value itself. */
#define REFUSED_IN_KERNEL(pattern, ...)                                                            \
	REFUSED(mink_run_in_kernel(                                                                \
			MINK_TEST_CREATE,                                                          \
			(struct mink_test_request){ .create = { .error = EINVAL, __VA_ARGS__ } }), \
		0, pattern)

TEST_F(log, kernel_objects)
{
	REFUSED_IN_KERNEL("QP max_send_wr is 8193, * to 8192", .send_wr = 8193);
	REFUSED_IN_KERNEL("QP max_recv_wr is 8193, * to 8192", .recv_wr = 8193);
	REFUSED_IN_KERNEL("QP max_send_sge is 31, * to 30", .send_wr = 1, .send_sge = 31);
	REFUSED_IN_KERNEL("QP max_recv_sge is 31, * to 30", .recv_wr = 1, .recv_sge = 31);
	REFUSED_IN_KERNEL("QP max_inline_data is 973, * to 972", .send_wr = 1, .inline_data = 973);
	REFUSED_IN_KERNEL("QP max_send_wr 8192 with 30 SGEs * more than 32768 blocks",
			  .send_wr = 8192, .send_sge = 30);
	REFUSED_IN_KERNEL("QP has a send queue but no send_cq", .send_wr = 1, .no_send_cq = true);
	REFUSED_IN_KERNEL("QP has a receive queue but no recv_cq", .recv_wr = 1,
			  .no_recv_cq = true);
	REFUSED_IN_KERNEL("SRQ max_wr is 32768 * 1 to 32767 *", .object = MINK_TEST_SRQ,
			  .recv_wr = 32768);
	REFUSED_IN_KERNEL("MR max_num_sg is 513, * 1 to 512", .object = MINK_TEST_MR, .pages = 513);
}

TEST_HARNESS_MAIN

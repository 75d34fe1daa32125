// SPDX-License-Identifier: GPL-2.0-or-later
/* Posting, polling and arming need neither the kernel nor the allocator. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/selftest.h"

#define ROUNDS 1000
#define LENGTH 32

static volatile unsigned int allocations;
static volatile int first_syscall = -1;

/* glibc's own entry points, for a program that wraps its allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	allocations++;
	return __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	allocations++;
	return __libc_realloc(old, size);
}

static void note_syscall(int signal, siginfo_t *info, void *context)
{
	if (first_syscall < 0)
		first_syscall = info->si_syscall;
}

/*
 * After this the process can only write its report and exit. Any other system call is recorded and
 * fails.
 */
static void trap_syscalls(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 5, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 4, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 2),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, STDERR_FILENO, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { .len = ARRAY_SIZE(filter), .filter = filter };
	struct sigaction action = { .sa_sigaction = note_syscall, .sa_flags = SA_SIGINFO };

	MUST(sigaction(SIGSYS, &action, NULL));
	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

/* Polls without mink_expect(), which reads the clock and sleeps, and so makes system calls. */
static bool spin_for_success(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	while (!ibv_poll_cq(cq, 1, &wc))
		;
	return wc.status == IBV_WC_SUCCESS;
}

TABLE(bypass)
{
	enum ibv_qp_type type;
	uint64_t send_ops;
};

ROW(bypass, rc, IBV_QPT_RC);
ROW(bypass, rc_builders, IBV_QPT_RC, IBV_QP_EX_WITH_SEND);
ROW(bypass, ud, IBV_QPT_UD);
ROW(bypass, xrc, IBV_QPT_XRC_SEND);

TEST_F(bypass, post_poll_and_arm)
{
	struct ibv_cq *cq = mink_create_cq(16);
	/* The pair is never closed, because that would take system calls. */
	struct mink_pair *p = mink_pair_open(
		MINK_CONF(.type = variant->type, .send_ops = variant->send_ops, .recv_cq = cq));
	unsigned int before = allocations;

	ASSERT_GT(before, 0);
	trap_syscalls();
	for (int i = 0; i < ROUNDS && first_syscall < 0; i++) {
		struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, i, 0, LENGTH);

		wr.flags |= i % 2 ? IBV_SEND_INLINE : 0;
		MUST(ibv_req_notify_cq(cq, i % 3 == 0));
		mink_recv(&p->resp, i, 0, MINK_GRH_SIZE + LENGTH);
		mink_post(&p->req, &wr);
		if (!spin_for_success(p->req.send_cq) || !spin_for_success(cq))
			mink_fail("round %d failed", i);
	}
	EXPECT_EQ(-1, first_syscall);
	EXPECT_EQ(before, allocations);

	/* Check that the trap does catch a system call. */
	syscall(SYS_getppid);
	EXPECT_EQ(SYS_getppid, first_syscall);
}

TEST_HARNESS_MAIN

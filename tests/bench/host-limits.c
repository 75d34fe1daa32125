// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints what the host can do at best: MiB/s of memcpy(), then the microseconds to wake a thread, and
 * to hand the core to another process with a message and get it back.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define BLOCK 65536
#define COPIES 100000
#define WAKE_UPS 5001
/* The size of a doorbell in the vfio-user protocol. */
#define MESSAGE 40

static atomic_int woken;
static int fd;

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec * 1e-9;
}

static double copy_rate(void)
{
	static char from[BLOCK], to[BLOCK];
	double start = now();

	memset(from, 1, sizeof(from));
	for (int i = 0; i < COPIES; i++) {
		memcpy(to, from, BLOCK);
		__asm__ volatile("" : : "r"(to), "r"(from) : "memory");
	}
	return (double)COPIES * BLOCK / (1 << 20) / (now() - start);
}

/* Moves the calling thread to the first or the second core that it may use. */
static void take_core(int which)
{
	cpu_set_t cores;

	sched_getaffinity(0, sizeof(cores), &cores);
	for (int core = 0; core < CPU_SETSIZE; core++) {
		if (CPU_ISSET(core, &cores) && which--)
			CPU_CLR(core, &cores);
	}
	if (sched_setaffinity(0, sizeof(cores), &cores))
		err(1, "two cores are needed");
}

static void *sleeper(void *unused)
{
	eventfd_t value;

	take_core(1);
	while (!eventfd_read(fd, &value))
		woken++;
	return NULL;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median_us(double times[WAKE_UPS])
{
	qsort(times, WAKE_UPS, sizeof(*times), compare);
	return times[WAKE_UPS / 2] * 1e6;
}

static double wake_up_time(void)
{
	static double times[WAKE_UPS];
	pthread_t thread;

	fd = eventfd(0, 0);
	if (fd < 0 || pthread_create(&thread, NULL, sleeper, NULL))
		err(1, "cannot start a thread");
	take_core(0);
	for (int i = 0; i < WAKE_UPS; i++) {
		double start = now() + 20e-6;

		while (now() < start) /* Give the other thread time to go to sleep. */
			;
		eventfd_write(fd, 1);
		while (woken == i)
			;
		times[i] = now() - start;
	}
	return median_us(times);
}

/* The caller has only one core, which the child inherits. */
static double hand_over_time(void)
{
	atomic_int *taken = mmap(NULL, sizeof(*taken), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	static double times[WAKE_UPS];
	char message[MESSAGE] = {};
	int ends[2];
	pid_t child;

	if (taken == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    (child = fork()) < 0)
		err(1, "cannot start a process");
	if (!child) {
		close(ends[0]);
		while (read(ends[1], message, MESSAGE) > 0)
			++*taken;
		_exit(0);
	}
	/* Let the child preempt us. */
	if (nice(19) < 0)
		err(1, "cannot raise the niceness");
	for (int i = 0; i < WAKE_UPS; i++) {
		double start = now();

		if (write(ends[0], message, MESSAGE) < 0)
			err(1, "cannot send");
		while (*taken == i)
			;
		times[i] = now() - start;
	}
	return median_us(times);
}

int main(void)
{
	printf("%f\n", copy_rate());
	printf("%f\n", wake_up_time());
	printf("%f\n", hand_over_time());
	return 0;
}

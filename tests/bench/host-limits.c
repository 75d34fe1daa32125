// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints what the host can do at best: MiB/s of memcpy(), then microseconds to wake a thread. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

#define BLOCK 65536
#define COPIES 100000
#define WAKE_UPS 5001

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
	qsort(times, WAKE_UPS, sizeof(*times), compare);
	return times[WAKE_UPS / 2] * 1e6;
}

int main(void)
{
	printf("%f\n", copy_rate());
	printf("%f\n", wake_up_time());
	return 0;
}

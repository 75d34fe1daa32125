// SPDX-License-Identifier: GPL-2.0-or-later
/* REP MOVS and REP STOS against one element at a time. It passes on a real CPU too. */
#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define PAGE 4096
#define BYTES (8 * PAGE)

struct registers {
	uint8_t *to, *from;
	size_t count;
};

static sigjmp_buf faulted;
static struct registers at_fault;

#define REP(instruction)                                                        \
	__asm__ volatile("test %4, %4; jz 1f; std; 1: rep " instruction "; cld" \
			 : "+D"(r.to), "+S"(r.from), "+c"(r.count)              \
			 : "a"(fill), "r"(down)                                 \
			 : "memory", "cc")

static struct registers run(struct registers r, int size, int moves, int down, uint64_t fill)
{
	if (moves && size == 1)
		REP("movsb");
	else if (moves && size == 4)
		REP("movsl");
	else if (moves)
		REP("movsq");
	else if (size == 1)
		REP("stosb");
	else if (size == 4)
		REP("stosl");
	else
		REP("stosq");
	return r;
}

static void compare(uint8_t *memory, int round)
{
	static uint8_t expected[BYTES];
	int size = (int[]){ 1, 4, 8 }[rand() % 3], moves = rand() % 3, down = rand() % 8 == 0;
	int count = rand() % (2 * PAGE / size), step = down ? -size : size;
	int from = 3 * PAGE + rand() % (2 * PAGE);
	int to = rand() % 2 ? from + rand() % 129 - 64 : 3 * PAGE + rand() % (2 * PAGE);
	uint64_t fill = rand() % 2 ? 0 : 0x0123456789abcd00 | (rand() % 2);
	struct registers end;

	for (int i = 0; i < BYTES; i++)
		memory[i] = expected[i] = i * 7 + i / 251 + round;
	for (int i = 0; i < count; i++)
		memmove(&expected[to + i * step],
			moves ? &expected[from + i * step] : (void *)&fill, size);
	end = run((struct registers){ memory + to, memory + from, count }, size, moves, down, fill);
	if (memcmp(memory, expected, BYTES) || end.count || end.to != memory + to + count * step ||
	    end.from != memory + from + (moves ? count * step : 0))
		errx(1, "round %d is wrong", round);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	const greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	at_fault =
		(struct registers){ (void *)regs[REG_RDI], (void *)regs[REG_RSI], regs[REG_RCX] };
	siglongjmp(faulted, 1);
}

/* Linux's copy_from_user() relies on the registers to say how far a copy got. */
static void fault(uint8_t *to, uint8_t *from, size_t done)
{
	if (!sigsetjmp(faulted, 1)) {
		run((struct registers){ to, from, PAGE }, 8, 1, 0, 0);
		errx(1, "a copy past the end did not fault");
	}
	if (at_fault.to != to + done * 8 || at_fault.from != from + done * 8 ||
	    at_fault.count != PAGE - done || memcmp(to, from, done * 8))
		errx(1, "a fault after %zu elements left %zu to do", done, at_fault.count);
}

static void rewrite_code(uint8_t *memory)
{
	for (int value = 0; value < 100; value++) {
		uint8_t code[256] = { 0xb8, value, 0, 0, 0, 0xc3 }; /* mov $value, %eax; ret */

		run((struct registers){ memory, code, sizeof(code) }, 1, 1, 0, 0);
		if (((int (*)(void))memory)() != value)
			errx(1, "old code ran after it was overwritten");
	}
}

int main(void)
{
	uint8_t *memory = mmap(NULL, BYTES + PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || mprotect(memory + BYTES, PAGE, PROT_NONE))
		err(1, "no memory");
	for (int round = 0; round < 2000; round++)
		compare(memory, round);

	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO },
		  NULL);
	for (size_t left = PAGE + 800; left < PAGE + 816; left++) {
		fault(memory + BYTES - left, memory + 3, left / 8);
		fault(memory + 5, memory + BYTES - left, left / 8);
	}
	rewrite_code(memory);
	return 0;
}

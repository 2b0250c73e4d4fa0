// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the system calls that the host asks for on its standard input; see remote.py.
 * It has no C library, so that it builds as a 32-bit program too.
 */
#include <stddef.h>
#include <stdint.h>

enum {
	STORE = -1,
	LOAD = -2,
	TOUCH = -3,
	SABOTAGE = -4,
	FORK = -5
};

struct request {
	int32_t operation; /* one of the above, or a system call's number */
	/* For scripts, which cannot wait for answers. Slots hold descriptors; 0 is none. */
	uint16_t first_from; /* the slot that has the first argument */
	uint16_t result_to;
	uint64_t args[6];
};

static char arena[8 << 20] __attribute__((aligned(4096)));

/* checkpatch: ignore COMPLEX_MACRO: registers are named in declarations */
#define IN(name, value) register long name __asm__(#name) = (value)

#if defined(__x86_64__)
enum {
	READ = 0,
	WRITE = 1,
	EXIT = 60,
	CLONE = 56
};

static long call(long number, const long *args)
{
	IN(r10, args[3]);
	IN(r8, args[4]);
	IN(r9, args[5]);

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(args[0]), "S"(args[1]), "d"(args[2]), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}
#elif defined(__i386__)
enum {
	READ = 3,
	WRITE = 4,
	EXIT = 1,
	CLONE = 120
};

/* The sixth argument's register is the frame pointer, so that is saved around the call. */
static long call(long number, const long *args)
{
	long sixth = args[5];

	__asm__ volatile("pushl %6; xchg %%ebp, (%%esp); int $0x80; pop %%ebp"
			 : "+a"(number)
			 : "b"(args[0]), "c"(args[1]), "d"(args[2]), "S"(args[3]), "D"(args[4]),
			   "m"(sixth)
			 : "memory");
	return number;
}
#elif defined(__aarch64__)
enum {
	READ = 63,
	WRITE = 64,
	EXIT = 93,
	CLONE = 220
};

static long call(long number, const long *args)
{
	IN(x0, args[0]);
	IN(x1, args[1]);
	IN(x2, args[2]);
	IN(x3, args[3]);
	IN(x4, args[4]);
	IN(x5, args[5]);
	IN(x8, number);

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
			 : "memory");
	return x0;
}
#else
enum {
	READ = 3,
	WRITE = 4,
	EXIT = 1,
	CLONE = 120
};

static long call(long number, const long *args)
{
	IN(r0, args[0]);
	IN(r1, args[1]);
	IN(r2, args[2]);
	IN(r3, args[3]);
	IN(r4, args[4]);
	IN(r5, args[5]);
	IN(r7, number);

	__asm__ volatile("svc 0"
			 : "+r"(r0)
			 : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r7)
			 : "memory");
	return r0;
}
#endif

#define SHARE_DESCRIPTORS 0x400

static long args[6];
static long input, output = 1;
static long slots[64];
/* A descriptor of fail-nth and the text for it, which apply to the next call alone. */
static long sabotage[6];

static void transfer(long number, void *data, size_t size)
{
	for (char *next = data; size;) {
		long done;

		args[0] = number == WRITE ? output : input;
		args[1] = (long)next;
		args[2] = size;
		done = call(number, args);
		if (done <= 0)
			call(EXIT, args);
		next += done;
		size -= done;
	}
}

static long sabotaged_call(long number)
{
	long result;

	call(WRITE, sabotage);
	result = call(number, args);
	/* What is left of the count takes the text's place. */
	call(READ, sabotage);
	sabotage[1] = (long)"0";
	sabotage[2] = 1;
	call(WRITE, sabotage);
	sabotage[0] = 0;
	return result;
}

static int64_t serve(const struct request *request)
{
	volatile char *address = (char *)(uintptr_t)request->args[0];
	size_t size = request->args[1];

	for (int i = 0; i < 6; i++)
		args[i] = request->args[i];
	switch (request->operation) {
	case STORE:
	case LOAD:
		transfer(request->operation == STORE ? READ : WRITE, (void *)address, size);
		return 0;
	case TOUCH:
		for (size_t page = 0; page < size; page++)
			address[page * 4096] = 1;
		return 0;
	case SABOTAGE:
		for (int i = 0; i < 3; i++)
			sabotage[i] = args[i];
		return 0;
	case FORK:
		args[0] = SHARE_DESCRIPTORS;
		args[1] = 0;
		if (!call(CLONE, args)) {
			input = request->args[0];
			output = request->args[1];
		}
		return 0;
	default:
		if (request->first_from)
			args[0] = slots[request->first_from] ?: -1;
		return sabotage[0] ? sabotaged_call(request->operation) :
				     call(request->operation, args);
	}
}

void _start(void)
{
	static struct request request;
	int64_t answer = (uintptr_t)arena;

	for (;;) {
		transfer(WRITE, &answer, sizeof(answer));
		transfer(READ, &request, sizeof(request));
		answer = serve(&request);
		if (answer > 0)
			slots[request.result_to] = answer;
	}
}

// SPDX-License-Identifier: MIT
/*
 * Spans of known cost. The arguments are steps: +NAME and -NAME begin and end a span, a number
 * takes that many page faults, "fail" makes a call that fails, and "sleep" sleeps for 20 ms.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <tallytrace.h>

#define PAGE  4096
#define PAGES 4096

int main(int argc, char **argv)
{
	volatile char *fresh;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	/* This opens the device, and the locking takes the faults of our own code beforehand. */
	if (tallytrace_mark("ready", 0) != 1)
		errx(1, "nobody listens");
	if (mlockall(MCL_CURRENT) || munlockall())
		err(1, "mlockall");
	fresh = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	for (int i = 1; i < argc; i++) {
		if (argv[i][0] == '+')
			tallytrace_span_begin(argv[i] + 1, 0);
		else if (argv[i][0] == '-')
			tallytrace_span_end(argv[i] + 1, 0);
		else if (!strcmp(argv[i], "fail"))
			close(-1);
		else if (!strcmp(argv[i], "sleep"))
			usleep(20000);
		for (long pages = argv[i][0] > '0' ? atol(argv[i]) : 0; pages;
		     pages--, fresh += PAGE)
			*fresh = 1;
	}
	return 0;
}

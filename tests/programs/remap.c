// SPDX-License-Identifier: GPL-2.0-only
/* Makes pages executable this many times, as a JIT compiler does; each time is a new mapping. */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE  4096
#define PAGES 10000

int main(int argc, char **argv)
{
	char *memory = mmap(NULL, PAGES * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || memory == MAP_FAILED)
		errx(1, "usage: remap COUNT");
	for (long i = atol(argv[1]); i > 0; i--) {
		char *page = memory + i % PAGES * PAGE;

		if (mprotect(page, PAGE, PROT_READ | PROT_EXEC) || mprotect(page, PAGE, PROT_READ))
			err(1, "mprotect");
	}
	return 0;
}

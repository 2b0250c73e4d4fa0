// SPDX-License-Identifier: MIT
/*
 * Serves three requests of growing size, each in a span. It runs alike with no tracer, and under
 *
 *	tallytrace record -- mark-spans
 */
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tallytrace.h>

static void serve(size_t nr_pages)
{
	size_t page = getpagesize(), size = nr_pages * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (size_t offset = 0; offset < size; offset += page)
		memory[offset] = 1;
	munmap(memory, size);
}

int main(void)
{
	tallytrace_mark("ready", 0);
	for (size_t request = 1; request <= 3; request++) {
		tallytrace_span_begin("request", request);
		serve(100 * request);
		tallytrace_span_end("request", request);
	}
	puts(tallytrace_listening() ? "traced" : "not traced");
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Many cheap things and one that is not, for --when to catch.
 *
 *	rare read	3,000 reads from a pipe, of which number 2,000 waits for 60 ms
 *	rare span	300 spans "request", each with a "query" inside; one query touches 500 pages
 *	rare deep	200 spans that never end, and then a span "last" that sleeps for 60 ms
 */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <tallytrace.h>
#include <unistd.h>

#define WAIT_US 60000
#define PAGES	500

static void put(int pipe)
{
	if (write(pipe, "", 1) != 1)
		err(1, "write");
}

static void read_often(void)
{
	int ends[2];
	char byte;

	if (pipe(ends))
		err(1, "pipe");
	for (int i = 0; i < 3000; i++) {
		if (i != 2000) {
			put(ends[1]);
		} else if (!fork()) {
			usleep(WAIT_US);
			put(ends[1]);
			_exit(0);
		}
		if (read(ends[0], &byte, 1) != 1)
			err(1, "read");
	}
}

static void serve(void)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		err(1, "cannot get pages");
	for (int i = 0; i < 300; i++) {
		tallytrace_span_begin("request", (uint64_t)i);
		tallytrace_span_begin("query", (uint64_t)i);
		for (size_t at = 0; i == 200 && at < PAGES; at++)
			memory[at * page] = 1;
		tallytrace_span_end("query", 0);
		tallytrace_span_end("request", 0);
	}
}

static void nest(void)
{
	for (int i = 0; i < 200; i++)
		tallytrace_span_begin("open", 0);
	tallytrace_span_end("stray", 0);
	tallytrace_span_begin("last", 0);
	usleep(WAIT_US);
	tallytrace_span_end("last", 0);
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";

	if (!strcmp(mode, "read"))
		read_often();
	else if (!strcmp(mode, "span"))
		serve();
	else if (!strcmp(mode, "deep"))
		nest();
	else
		errx(2, "usage: rare read | span | deep");
	return 0;
}

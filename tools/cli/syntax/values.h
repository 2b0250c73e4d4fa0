/* SPDX-License-Identifier: MIT */
/*
 * Parses the numbers, sizes, times and CPU lists in options. Each parser returns false after an
 * error message.
 */
#ifndef TALLYTRACE_SYNTAX_VALUES_H
#define TALLYTRACE_SYNTAX_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "util/cpus.h"

#define BUFFER_MIN (UINT64_C(64) << 10)
#define BUFFER_MAX (UINT64_C(1) << 30)

/* Takes a whole number, in which k, M and G are powers of 1000. */
bool parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
		 uint64_t *count);
/* K, M and G are powers of 1024. The result is rounded up to a power of two. */
bool parse_buffer_size(const char *option, const char *text, uint64_t *bytes);
/* Does the same, but as in perf, a bare number below @below is a number of pages. */
bool parse_pages(const char *option, const char *text, uint64_t below, uint64_t *bytes);
/* Takes samples a second, or "max" for the kernel's limit. */
bool parse_frequency(const char *option, const char *text, uint64_t *frequency);
/* Takes seconds, unless the text has a unit. */
bool parse_time(const char *option, const char *text, uint64_t least, uint64_t *ns);
/* Takes the same on any clock, up to the limit of 64 bits. It prints no message. */
bool parse_instant(const char *text, uint64_t *ns);
/* Takes a list such as 0,4-7. */
bool parse_cpus(const char *option, const char *text, struct cpus *cpus);

/* Returns a text such as "1.5 MiB", to be freed. */
char *size_text(uint64_t bytes);

#endif

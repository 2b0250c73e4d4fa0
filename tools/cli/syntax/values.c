// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "machine/settings.h"
#include "syntax/values.h"
#include "util/message.h"

#define DIGITS	  "0123456789"
#define HOUR	  UINT64_C(3600000000000)
#define HOURS_MAX 10000

struct unit {
	const char *name;
	uint64_t factor;
};

static const struct unit counts[] = { { "", 1 },	{ "k", 1000 },	     { "K", 1000 },
				      { "M", 1000000 }, { "G", 1000000000 }, {} };
static const struct unit sizes[] = { { "", 1 },
				     { "k", 1 << 10 },
				     { "K", 1 << 10 },
				     { "m", 1 << 20 },
				     { "M", 1 << 20 },
				     { "g", 1 << 30 },
				     { "G", 1 << 30 },
				     { "KiB", 1 << 10 },
				     { "MiB", 1 << 20 },
				     { "GiB", 1 << 30 },
				     {} };
static const struct unit times[] = { { "", 1000000000 },  { "ns", 1 },
				     { "us", 1000 },	  { "ms", 1000000 },
				     { "s", 1000000000 }, { "m", HOUR / 60 },
				     { "h", HOUR },	  {} };

/*
 * Parses digits, perhaps with a fraction, and a unit. Returns false unless that makes a whole
 * number.
 */
static bool parse_scaled(const char *text, const struct unit *unit, uint64_t *result)
{
	const char *end = text + strspn(text, DIGITS ".");
	__uint128_t value = 0, divisor = 1;
	bool in_fraction = false;

	while (unit->name && strcmp(unit->name, end) != 0)
		unit++;
	if (!unit->name || end - text > 20 || !strpbrk(text, DIGITS))
		return false;
	for (; text < end; text++) {
		if (*text == '.' && in_fraction)
			return false;
		if (*text != '.') {
			value = value * 10 + (unsigned int)(*text - '0');
			divisor *= in_fraction ? 10 : 1;
		}
		in_fraction |= *text == '.';
	}
	value *= unit->factor;
	*result = (uint64_t)(value / divisor);
	return !(value % divisor) && value / divisor <= UINT64_MAX;
}

bool parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
		 uint64_t *count)
{
	if (parse_scaled(text, counts, count) && *count >= least && *count <= most)
		return true;
	complain("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", option,
		 least, most, text);
	return false;
}

static uint64_t round_buffer(uint64_t wanted)
{
	uint64_t bytes = BUFFER_MIN;

	while (bytes < wanted)
		bytes *= 2;
	return bytes;
}

bool parse_buffer_size(const char *option, const char *text, uint64_t *bytes)
{
	uint64_t wanted;

	if (!parse_scaled(text, sizes, &wanted) || wanted < BUFFER_MIN || wanted > BUFFER_MAX) {
		complain("%s takes a size from 64K to 1G, not \"%s\"", option, text);
		return false;
	}
	*bytes = round_buffer(wanted);
	return true;
}

bool parse_pages(const char *option, const char *text, uint64_t below, uint64_t *bytes)
{
	uint64_t page = (uint64_t)getpagesize(), pages;

	if (text[strspn(text, DIGITS)] || !parse_scaled(text, counts, &pages) || pages >= below)
		return parse_buffer_size(option, text, bytes);
	if (!pages || pages > BUFFER_MAX / page) {
		complain("%s takes a size, or from 1 to %" PRIu64 " pages, not \"%s\"", option,
			 BUFFER_MAX / page, text);
		return false;
	}
	*bytes = round_buffer(pages * page);
	return true;
}

bool parse_frequency(const char *option, const char *text, uint64_t *frequency)
{
	char limit[SETTING_SIZE];

	if (strcasecmp(text, "max") != 0)
		return parse_count(option, text, 1, INT32_MAX, frequency);
	if (*read_setting(MAX_SAMPLE_RATE, limit))
		return parse_count(MAX_SAMPLE_RATE, limit, 1, INT32_MAX, frequency);
	complain("%s max: cannot read " MAX_SAMPLE_RATE "; give a number", option);
	return false;
}

bool parse_time(const char *option, const char *text, uint64_t least, uint64_t *ns)
{
	if (parse_scaled(text, times, ns) && *ns >= least && *ns <= HOURS_MAX * HOUR)
		return true;
	complain("%s takes a time %s %dh, such as 10, 1.5s, 200ms or 2m, not \"%s\"", option,
		 least ? "above 0 and up to" : "up to", HOURS_MAX, text);
	return false;
}

bool parse_instant(const char *text, uint64_t *ns)
{
	return parse_scaled(text, times, ns);
}

static bool take_cpu(const char **text, unsigned long *cpu)
{
	size_t length = strspn(*text, DIGITS);

	*cpu = strtoul(*text, NULL, 10);
	*text += length;
	return length && *cpu < CPUS_MAX;
}

bool parse_cpus(const char *option, const char *text, struct cpus *cpus)
{
	unsigned long first, last;

	for (const char *at = text; take_cpu(&at, &first); at++) {
		last = first;
		if (*at == '-') {
			at++;
			if (!take_cpu(&at, &last) || last < first)
				break;
		}
		while (first <= last)
			cpus_add(cpus, first++);
		if (!*at)
			return true;
		if (*at != ',')
			break;
	}
	complain("%s takes CPUs below %d, such as 0,4-7, not \"%s\"", option, CPUS_MAX, text);
	return false;
}

char *size_text(uint64_t bytes)
{
	unsigned int shift = bytes >> 30 ? 30 : bytes >> 20 ? 20 : 10;

	return g_strdup_printf("%.1f %ciB", (double)bytes / (double)(UINT64_C(1) << shift),
			       "KMG"[shift / 10 - 1]);
}

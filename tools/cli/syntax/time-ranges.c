// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "syntax/time-ranges.h"
#include "syntax/values.h"
#include "util/message.h"

/* Takes "10%". */
static bool parse_share(char *text, uint64_t *share)
{
	char *end;
	double percent = g_ascii_strtod(g_strstrip(text), &end);

	if (end == text || strcmp(end, "%") != 0 || !(percent >= 0 && percent <= 100))
		return false;
	*share = (uint64_t)(percent / 100 * (double)WHOLE_TRACE + 0.5);
	return true;
}

static bool parse_slice(char *text, struct time_range *range)
{
	char *slash = strchr(text, '/'), *dash = strchr(text, '-');
	guint64 number = 1;

	range->base = TIME_IN_SHARES;
	if (dash) {
		*dash = '\0';
		return parse_share(text, &range->from) && parse_share(dash + 1, &range->to);
	}
	if (slash)
		*slash = '\0';
	if (!parse_share(text, &range->to) ||
	    (slash && !g_ascii_string_to_unsigned(slash + 1, 10, 1, 1000000, &number, NULL)))
		return false;
	range->from = range->to * (number - 1);
	range->to = MIN(range->to * number, WHOLE_TRACE);
	return true;
}

/* An end that is left out stays as it is. */
static bool parse_end(char *text, struct time_range *range, uint64_t *end)
{
	if (*g_strstrip(text) == '+')
		range->base = TIME_FROM_START;
	return !*text || parse_instant(text + (*text == '+'), end);
}

static bool parse_instants(char *text, struct time_range *range)
{
	char *comma = strchr(text, ',');

	*range = (struct time_range){ .base = TIME_AS_GIVEN, .to = UINT64_MAX };
	if (comma)
		*comma = '\0';
	return parse_end(text, range, &range->from) &&
	       (!comma || parse_end(comma + 1, range, &range->to));
}

static bool add_range(const char *word, bool in_shares, GArray *ranges)
{
	char *copy = g_strdup(word);
	struct time_range range = {};
	bool good = in_shares ? parse_slice(copy, &range) : parse_instants(copy, &range);

	free(copy);
	if (!good)
		complain(
			"--time takes seconds as in 1.5,2 or 200ms, or shares as in 10%%/2 or 0%%-25%%, not \"%s\"",
			word);
	else if (range.from >= range.to)
		complain("--time: the range %s is empty; give its beginning, and then its end",
			 word);
	else if (ranges->len == TIME_RANGES_MAX)
		complain("--time takes %d ranges at most", TIME_RANGES_MAX);
	else
		return g_array_append_val(ranges, range);
	return false;
}

bool parse_time_ranges(const char *text, GArray *ranges)
{
	bool in_shares = strchr(text, '%'), good = true;
	/* A space parts two ranges, unless there is only one comma, as in "1.5, 2". */
	bool is_one = !in_shares && strchr(text, ',') == strrchr(text, ',');
	char **words = g_strsplit_set(text, in_shares ? "," : is_one ? "" : " ", 0);
	size_t before = ranges->len;

	for (char **word = words; good && *word; word++)
		good = !*g_strstrip(*word) || add_range(*word, in_shares, ranges);
	if (good && ranges->len == before)
		complain("--time needs a value");
	g_strfreev(words);
	return good && ranges->len > before;
}

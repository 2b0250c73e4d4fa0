// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "util/suggest.h"

#define NAMES_LISTED 12

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	size_t *row = g_malloc0_n(length + 1, sizeof(*row));
	size_t distance;

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal +
					 (tolower((uint8_t)*a) != tolower((uint8_t)b[j - 1]));
			size_t insert = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);

			diagonal = row[j];
			row[j] = replace < insert ? replace : insert;
		}
	}
	distance = row[length];
	free(row);
	return distance;
}

char *suggestion(const char *word, const GPtrArray *names)
{
	size_t least = 3 + strlen(word) / 6;
	const char *best = NULL;
	GString *text;

	for (size_t i = 0; i < names->len; i++) {
		size_t distance = edit_distance(word, names->pdata[i]);

		if (distance < least) {
			least = distance;
			best = names->pdata[i];
		}
	}
	if (best)
		return g_strdup_printf("did you mean \"%s\"?", best);
	text = g_string_new(names->len ? "choose from" : "there are none");
	for (size_t i = 0; i < names->len && i <= NAMES_LISTED; i++)
		g_string_append_printf(text, "%s %s", i ? "," : "",
				       i < NAMES_LISTED ? (char *)names->pdata[i] : "...");
	return g_string_free(text, false);
}

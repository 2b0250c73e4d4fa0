// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "render/prometheus.h"
#include "util/text.h"

#define NUMBER_SIZE 32

char *prometheus_word(const char *counter)
{
	const char *colon = strchrnul(counter, ':');
	GString *word = g_string_new(NULL);

	for (; counter < colon; counter++)
		g_string_append_c(word,
				  g_ascii_isalnum(*counter) ? g_ascii_tolower(*counter) : '_');
	/* Modifiers are spelt out, because Prometheus's linter takes a single letter for a unit. */
	g_string_append_printf(word, "%s%s%s%s", strchr(colon, 'u') ? "_user" : "",
			       strchr(colon, 'k') ? "_kernel" : "",
			       strchr(colon, 'G') ? "_guest" : "",
			       strchr(colon, 'H') ? "_host" : "");
	return g_string_free(word, false);
}

char *prometheus_label(const char *name, const char *value)
{
	GString *label = g_string_new(name);
	char *safe = printable(value);

	g_string_append(label, "=\"");
	for (const char *at = safe; *at; at++) {
		if (*at == '"' || *at == '\\')
			g_string_append_c(label, '\\');
		g_string_append_c(label, *at);
	}
	free(safe);
	return g_string_free(g_string_append_c(label, '"'), false);
}

void prometheus_begin(GString *out, const char *name, const char *type, const char *help)
{
	g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static const char *count_text(char text[NUMBER_SIZE], uint64_t count)
{
	snprintf(text, NUMBER_SIZE, "%" PRIu64, count);
	return text;
}

static const char *seconds_text(char text[NUMBER_SIZE], uint64_t ns)
{
	snprintf(text, NUMBER_SIZE, "%" PRIu64 ".%09" PRIu64, ns / 1000000000, ns % 1000000000);
	return text;
}

/* A page can have 100,000 of these lines, so they are put together without allocating. */
static void write_sample(GString *out, const char *name, const char *suffix, const char *labels,
			 const char *bound, const char *value)
{
	g_string_append(g_string_append(out, name), suffix);
	if (*labels) {
		g_string_append(g_string_append_c(out, '{'), labels);
		if (bound)
			g_string_append_c(g_string_append(g_string_append(out, ",le=\""), bound),
					  '"');
		g_string_append_c(out, '}');
	}
	g_string_append_c(g_string_append(g_string_append_c(out, ' '), value), '\n');
}

void prometheus_count(GString *out, const char *name, const char *labels, uint64_t count)
{
	char value[NUMBER_SIZE];

	write_sample(out, name, "", labels, NULL, count_text(value, count));
}

void prometheus_seconds(GString *out, const char *name, const char *labels, uint64_t ns)
{
	char value[NUMBER_SIZE];

	write_sample(out, name, "", labels, NULL, seconds_text(value, ns));
}

void prometheus_histogram(GString *out, const char *name, const char *labels,
			  const struct prometheus_bucket *buckets, size_t nr_buckets,
			  uint64_t count, uint64_t sum_ns)
{
	char bound[NUMBER_SIZE], value[NUMBER_SIZE];

	for (size_t i = 0; i < nr_buckets; i++)
		write_sample(out, name, "_bucket", labels, seconds_text(bound, buckets[i].bound),
			     count_text(value, buckets[i].count));
	write_sample(out, name, "_bucket", labels, "+Inf", count_text(value, count));
	write_sample(out, name, "_sum", labels, NULL, seconds_text(value, sum_ns));
	write_sample(out, name, "_count", labels, NULL, count_text(value, count));
}

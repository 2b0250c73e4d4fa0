/* SPDX-License-Identifier: MIT */
/* Writes Prometheus's text format, version 0.0.4. The samples of one metric must come together. */
#ifndef TALLYTRACE_RENDER_PROMETHEUS_H
#define TALLYTRACE_RENDER_PROMETHEUS_H

#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct prometheus_bucket {
	uint64_t bound; /* in nanoseconds */
	uint64_t count; /* of all values up to that */
};

/* Returns a counter's name as a part of a metric's: "cycles:u" is "cycles_user". Free it. */
char *prometheus_word(const char *counter);
/* Returns NAME="VALUE", to be freed. @value may hold any bytes, and is shown as by printable(). */
char *prometheus_label(const char *name, const char *value);

/* Begins a metric. @type is "counter", "gauge" or "histogram". */
void prometheus_begin(GString *out, const char *name, const char *type, const char *help);
/* @labels are results of prometheus_label() with commas between them, or "". */
void prometheus_count(GString *out, const char *name, const char *labels, uint64_t count);
void prometheus_seconds(GString *out, const char *name, const char *labels, uint64_t ns);
/* Adds the bucket +Inf, with all @count values, by itself. @labels must not be empty. */
void prometheus_histogram(GString *out, const char *name, const char *labels,
			  const struct prometheus_bucket *buckets, size_t nr_buckets,
			  uint64_t count, uint64_t sum_ns);

#endif

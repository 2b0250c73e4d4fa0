// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "live/exposition.h"
#include "render/prometheus.h"
#include "util/message.h"
#include "util/text.h"

/* Each bucket is a series, so only every second one is served: from 4 us to 4 s, by fours. */
#define FIRST_BUCKET 4
#define LAST_BUCKET  24
#define BUCKET_STEP  2

/* The metrics of one listing while they are being written. */
struct section {
	GString *out;
	const struct listing *listing;
	GPtrArray *labels; /* of each row; NULL for one that is left out */
	char *name; /* of the present metric */
};

static bool is_clock(const char *counter)
{
	return g_str_has_prefix(counter, "cpu-clock") || g_str_has_prefix(counter, "task-clock");
}

static char *counter_suffix(const char *counter)
{
	char *word = prometheus_word(counter);
	char *suffix = g_strconcat(word, is_clock(counter) ? "_seconds" : "", "_total", NULL);

	free(word);
	return suffix;
}

bool exposition_check_names(const struct metrics *metrics)
{
	static const char *const own[] = { "cpu_seconds_total", "busy_seconds_total",
					   "idle_seconds_total", "switches_total", "errors_total" };
	GPtrArray *taken = g_ptr_array_new_with_free_func(free);
	bool good = true;

	for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
		g_ptr_array_add(taken, g_strdup(own[i]));
	for (size_t i = METRIC_COUNTERS; good && i < metrics->count; i++) {
		char *suffix = counter_suffix(metrics->names[i]);

		good = !has_text(taken, suffix);
		if (!good)
			complain(
				"two metrics would end with %s; rename %s with PMU/TERMS,name=NAME/",
				suffix, metrics->names[i]);
		g_ptr_array_add(taken, suffix);
	}
	g_ptr_array_unref(taken);
	return good;
}

static void begin(struct section *section, const char *suffix, const char *type, const char *help)
{
	free(section->name);
	section->name = g_strdup_printf("tallytrace_%s_%s", section->listing->grouping->word,
					suffix);
	prometheus_begin(section->out, section->name, type, help);
}

static const struct listed *row_at(const struct section *section, size_t index)
{
	return section->listing->rows->pdata[index];
}

/* Writes a counter whose value is at @offset in each row's figures. */
static void write_counter(struct section *section, const char *suffix, const char *help,
			  size_t offset)
{
	bool is_time = g_str_has_suffix(suffix, "_seconds_total");

	begin(section, suffix, "counter", help);
	for (size_t i = 0; i < section->labels->len; i++) {
		uint64_t value = G_STRUCT_MEMBER(uint64_t, &row_at(section, i)->figures, offset);

		if (section->labels->pdata[i])
			(is_time ? prometheus_seconds : prometheus_count)(
				section->out, section->name, section->labels->pdata[i], value);
	}
}

static void write_histogram(const struct section *section, const char *labels,
			    const struct times *times)
{
	struct prometheus_bucket buckets[NR_BUCKETS];
	uint64_t below = 0;
	size_t count = 0;

	for (unsigned int i = 0; i <= LAST_BUCKET; i++) {
		below += times->buckets[i];
		if (i >= FIRST_BUCKET && (i - FIRST_BUCKET) % BUCKET_STEP == 0)
			buckets[count++] = (struct prometheus_bucket){ tallytrace_bucket_limit(i),
								       below };
	}
	prometheus_histogram(section->out, section->name, labels, buckets, count, times->count,
			     times->sum);
}

static void write_delays(struct section *section)
{
	begin(section, "delay_seconds", "histogram",
	      "Waits for a CPU: behind the own cgroup, behind other cgroups, or throttled by a quota.");
	for (size_t i = 0; i < section->labels->len; i++) {
		const struct listed *row = row_at(section, i);

		if (!section->labels->pdata[i] || row->is_no_thread)
			continue;
		for (size_t cause = 0; cause < NR_CAUSES; cause++) {
			char *labels = g_strconcat(section->labels->pdata[i], ",cause=\"",
						   delay_causes[cause], "\"", NULL);

			write_histogram(section, labels, &row->figures.delays[cause]);
			free(labels);
		}
	}
}

static void write_calls(struct section *section)
{
	write_counter(section, "errors_total", "Calls that failed.",
		      offsetof(struct figures, errors));
	begin(section, "duration_seconds", "histogram",
	      "Elapsed time of calls, from entry to exit, with the time that they slept.");
	for (size_t i = 0; i < section->labels->len; i++)
		write_histogram(section, section->labels->pdata[i],
				&row_at(section, i)->figures.elapsed);
}

static void write_cpu_times(struct section *section)
{
	write_counter(section, "idle_seconds_total", "Time in the idle task, without interrupts.",
		      offsetof(struct figures, idle));
	begin(section, "busy_seconds_total", "counter", "Time in threads and interrupts.");
	for (size_t i = 0; i < section->labels->len; i++) {
		const struct figures *figures = &row_at(section, i)->figures;

		if (section->labels->pdata[i])
			prometheus_seconds(section->out, section->name, section->labels->pdata[i],
					   figures->counts[METRIC_TIME] - figures->idle);
	}
}

static char *label_of(const struct listing *listing, const struct listed *row)
{
	if (listing->grouping->by != TALLYTRACE_BY_CPU)
		return prometheus_label(listing->grouping->word, row->name);
	/* What overflows is still counted for its CPU. */
	return row->is_rest ? NULL : g_strdup_printf("cpu=\"%" PRIu64 "\"", row->id);
}

static void write_listing(GString *out, const struct listing *listing,
			  const struct metrics *metrics)
{
	struct section section = { out, listing, g_ptr_array_new_with_free_func(free), NULL };
	unsigned int by = listing->grouping->by;

	for (size_t i = 0; i < listing->rows->len; i++)
		g_ptr_array_add(section.labels, label_of(listing, listing->rows->pdata[i]));
	if (by == TALLYTRACE_BY_CPU)
		write_cpu_times(&section);
	else
		write_counter(&section, "cpu_seconds_total", "Time on a CPU.",
			      offsetof(struct figures, counts[METRIC_TIME]));
	for (size_t i = METRIC_COUNTERS; i < metrics->count; i++) {
		char *suffix = counter_suffix(metrics->names[i]);
		char *help = g_strdup_printf("The perf counter %s.", metrics->names[i]);

		write_counter(&section, suffix, help,
			      offsetof(struct figures, counts) + i * sizeof(uint64_t));
		free(help);
		free(suffix);
	}
	if (by == TALLYTRACE_BY_SYSCALL) {
		write_calls(&section);
	} else {
		write_counter(&section, "switches_total", "Times that a thread left a CPU.",
			      offsetof(struct figures, switches));
		write_delays(&section);
	}
	g_ptr_array_unref(section.labels);
	free(section.name);
}

static void write_single(GString *out, const char *name, const char *labels, const char *help,
			 uint64_t value)
{
	prometheus_begin(out, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
	prometheus_count(out, name, labels, value);
}

static void write_gaps(GString *out, const struct exposition *exposition)
{
	static const char name[] = "tallytrace_gaps_total";

	prometheus_begin(
		out, name, "counter",
		"Reads of the sums that found a gap in a perf counter, which may then lack counts.");
	for (size_t i = METRIC_COUNTERS; i < exposition->metrics->count; i++) {
		char *event = prometheus_label("event", exposition->metrics->names[i]);

		for (unsigned int at = 0; at < GAP_REASONS && tallytrace_gap_name(at); at++) {
			char *labels = g_strdup_printf("%s,reason=\"%s\"", event,
						       tallytrace_gap_name(at));

			prometheus_count(out, name, labels, exposition->gaps[i][at]);
			free(labels);
		}
		free(event);
	}
}

static void write_overflows(GString *out, const GPtrArray *listings)
{
	static const char name[] = "tallytrace_overflow_seconds_total";

	prometheus_begin(out, name, "counter", "Time on a CPU of the rows that did not fit.");
	for (size_t i = 0; i < listings->len; i++) {
		const struct listing *listing = listings->pdata[i];
		char *label = prometheus_label("by", listing->grouping->word);

		if (listing->grouping->by != TALLYTRACE_BY_CPU)
			prometheus_seconds(out, name, label,
					   listing->overflow->figures.counts[METRIC_TIME]);
		free(label);
	}
}

GString *exposition_write(const struct exposition *exposition)
{
	GString *out = g_string_new(NULL);

	for (size_t i = 0; i < exposition->listings->len; i++) {
		const struct listing *listing = exposition->listings->pdata[i];

		write_listing(out, listing, exposition->metrics);
		if (listing->grouping->by != TALLYTRACE_BY_CGROUP)
			continue;
		write_single(out, "tallytrace_cgroups", "", "Cgroups that have series.",
			     listing->nr_named);
		write_single(out, "tallytrace_cgroups_limit", "",
			     "The most cgroups that can have series.", listing->max_rows);
	}
	write_gaps(out, exposition);
	write_overflows(out, exposition->listings);
	write_single(out, "tallytrace_lost_total", "",
		     "Runs of threads that the kernel had no room to keep track of.",
		     exposition->lost);
	write_single(out, "tallytrace_kernel_memory_bytes", "", "Size of the kernel's tables.",
		     exposition->memory);
	write_single(out, "tallytrace_dropped_connections_total", "",
		     "Connections that were closed to make room for newer ones.",
		     exposition->dropped_clients);
	write_single(out, "tallytrace_build_info", "version=\"" TALLYTRACE_VERSION "\"",
		     "Always 1; the label has the version.", 1);
	return out;
}

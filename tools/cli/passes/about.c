// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "passes/about.h"
#include "util/text.h"

void describe_trace(struct document *document, const struct analysis *analysis)
{
	const struct trace_facts *facts = &analysis->facts;
	struct table *about = &document->facts;
	uint64_t duration = analysis->now - analysis->begin;
	char *title = g_strdup_printf("%s: %" PRIu64 " events in %.3f s, by %s on %s (Linux %s)",
				      analysis->folder, analysis->events, (double)duration / 1e9,
				      facts->tracer, facts->host, facts->kernel);

	document->title = printable(title);
	free(title);
	table_row(about);
	table_put(about, STYLE_TEXT, text_cell(analysis->folder), "trace");
	table_put(about, STYLE_TEXT, text_cell(facts->tracer), "tracer");
	table_put(about, STYLE_TEXT, text_cell(facts->host), "host");
	table_put(about, STYLE_TEXT, text_cell(facts->kernel), "kernel");
	table_put(about, STYLE_TEXT,
		  text_cell(analysis->by_elapsed ? "elapsed" :
						   facts->metrics.names[analysis->sort]),
		  "sort");
	if (facts->manifest.options) {
		title = g_strdup_printf("Recorded by: tallytrace %s", facts->manifest.options);
		document->subtitle = printable(title);
		free(title);
		table_put(about, STYLE_TEXT, text_cell(facts->manifest.options), "options");
	}
	if (facts->manifest.fired_by.name) {
		table_put(about, STYLE_TEXT, text_cell(facts->manifest.fired_by.name), "fired-by");
		table_put(about, STYLE_ID, number_cell(facts->manifest.fired_by.tid),
			  "fired-by-tid");
	}
	if (narrowing_text(analysis))
		table_put(about, STYLE_TEXT, text_cell(narrowing_text(analysis)), "narrowed");
	table_put(about, STYLE_TIME, count_cell(duration), "duration");
	table_put(about, STYLE_COUNT, count_cell(analysis->events), "events");
	table_put(about, STYLE_COUNT, count_cell(facts->discarded_events), "lost-events");
	table_put(about, STYLE_COUNT, count_cell(facts->discarded_packets), "lost-packets");
	for (size_t i = METRIC_COUNTERS; i < analysis->width; i++)
		table_put(about, STYLE_TIME, count_cell(analysis->gap_time[i]), "%s.gap-time",
			  facts->metrics.names[i]);
	for (size_t i = 0; i < analysis->notes->len; i++)
		document_note(document, analysis->notes->pdata[i]);
	if (!analysis->calibration.metrics &&
	    (metrics_below(analysis->width) & ~facts->at_switch) >> METRIC_COUNTERS)
		document_note(
			document,
			"The trace has no calibration, so the tracer's own share is not estimated.");
}

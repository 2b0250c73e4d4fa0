// SPDX-License-Identifier: MIT
/* Writes the timeline's section of the page. page/timeline-data.js reads the data. */
#include <inttypes.h>

#include <glib.h>

#include "render/html-text.h"
#include "render/html-views.h"

static const char *const kind_names[SLICE_KINDS] = { "running", "runnable", "preempted", "blocked",
						     "unknown", "syscall",  "span",	 "function",
						     "irq",	"softirq",  "merged" };

struct writer {
	FILE *out;
	GPtrArray *labels; /* those that are in use, since merging leaves many behind */
	GHashTable *numbers; /* from each of those to its place, plus 1 */
};

static const char *comma(size_t index)
{
	return index ? "," : "";
}

/* Returns 0 for no label. */
static size_t number_of(const struct writer *writer, const struct label *label)
{
	size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->numbers, label));

	if (number || !label)
		return number;
	g_ptr_array_add(writer->labels, (void *)label);
	g_hash_table_insert(writer->numbers, (void *)label, GSIZE_TO_POINTER(writer->labels->len));
	return writer->labels->len;
}

/* A slice begins with its distance from the one before, which takes fewer digits than a time. */
static void write_slice(const struct writer *writer, const struct slice *slice, uint64_t previous)
{
	FILE *out = writer->out;

	fprintf(out, "[%" PRIu64 ",%" PRIu64 ",%d,%zu", slice->begin - previous,
		slice->end - slice->begin, slice->kind, number_of(writer, slice->label));
	if (slice->kind == SLICE_MERGED)
		fprintf(out, ",%" PRIu64 ",%" PRIu64, slice->parts, slice->busy);
	else if (slice->kind < SLICE_CALL)
		fprintf(out, ",%d", slice->cpu);
	else if (slice->cost == NO_COST)
		fprintf(out, ",%" PRIu64 ",%d", slice->instance, slice->partial);
	else
		fprintf(out, ",%" PRIu64 ",%d,%" PRIu64, slice->instance, slice->partial,
			slice->cost);
	fputc(']', out);
}

static void write_lane(const struct writer *writer, const struct lane *lane)
{
	static const char *const row_names[LANE_ROWS] = {
		[ROW_THREADS] = "threads", [ROW_SOFTIRQS] = "softirqs", [ROW_IRQS] = "irqs",
		[ROW_STATES] = "states",   [ROW_CALLS] = "calls",
	};
	size_t written = 0;

	fprintf(writer->out, "{\"label\":%zu,\"cpu\":%d,\"rows\":[", number_of(writer, lane->label),
		lane->cpu);
	for (size_t row = 0; row < LANE_ROWS; row++) {
		const struct slice *slices = (const struct slice *)lane->rows[row]->data;

		if (!lane->rows[row]->len)
			continue;
		fprintf(writer->out, "%s\n{\"of\":\"%s\",\"slices\":[", comma(written++),
			row_names[row]		    ?:
				row < ROW_FUNCTIONS ? "spans" :
						      "functions");
		for (size_t i = 0; i < lane->rows[row]->len; i++) {
			fputs(comma(i), writer->out);
			write_slice(writer, &slices[i], i ? slices[i - 1].end : 0);
		}
		fputs("]}", writer->out);
	}
	fputs("]}", writer->out);
}

static void write_path(const struct writer *writer, const struct timeline_path *path)
{
	FILE *out = writer->out;

	fprintf(out, "\n{\"name\":%zu,", number_of(writer, path->name));
	fprintf(out,
		"\"thread\":%zu,\"instance\":%" PRIu64 ",\"begin\":%" PRIu64 ",\"end\":%" PRIu64
		",\"leftOut\":%" PRIu64 ",\"answer\":",
		number_of(writer, path->thread), path->instance, path->begin, path->end,
		path->left_out);
	put_script_string(out, path->answer);
	fputs(",\"slices\":[", out);
	for (size_t i = 0; i < path->slices->len; i++) {
		const struct path_slice *slice = &g_array_index(path->slices, struct path_slice, i);

		fprintf(out, "%s[%" PRIu64 ",%" PRIu64 ",%d,%zu,", comma(i), slice->begin,
			slice->end, slice->kind, number_of(writer, slice->thread));
		put_script_string(out, slice->activity);
		fputc(',', out);
		put_script_string(out, slice->counts);
		fputc(']', out);
	}
	fputs("]}", out);
}

static void write_data(const struct writer *writer, const struct timeline *timeline)
{
	FILE *out = writer->out;

	fprintf(out, "{\"begin\":%" PRIu64 ",\"end\":%" PRIu64 ",\"counter\":", timeline->begin,
		timeline->end);
	put_script_string(out, timeline->counter ?: "");
	fputs(",\"kinds\":[", out);
	for (size_t i = 0; i < SLICE_KINDS; i++)
		fprintf(out, "%s\"%s\"", comma(i), kind_names[i]);
	fputs("],\"lanes\":[", out);
	for (size_t i = 0; i < timeline->lanes->len; i++) {
		fputs(comma(i), out);
		write_lane(writer, timeline->lanes->pdata[i]);
	}
	fputs("],\"paths\":[", out);
	for (size_t i = 0; i < timeline->paths->len; i++) {
		fputs(comma(i), out);
		write_path(writer, timeline->paths->pdata[i]);
	}
	fputs("],\n\"labels\":[null", out);
	for (size_t i = 0; i < writer->labels->len; i++) {
		const struct label *label = writer->labels->pdata[i];

		fputs(",[", out);
		put_script_string(out, label->name);
		fprintf(out, ",%d,%d]", label->tid, label->lane);
	}
	fputs("]}", out);
}

void write_timeline(FILE *out, const struct timeline *timeline)
{
	struct writer writer = { out, g_ptr_array_new(), g_hash_table_new(NULL, NULL) };

	fputs("<section id=\"timeline\">\n", out);
	fputs(page_timeline_html, out);
	for (size_t i = 0; i < timeline->notes->len; i++)
		put_html_element(out, "p", "remark", timeline->notes->pdata[i]);
	fputs("\n<script type=\"application/json\">", out);
	write_data(&writer, timeline);
	fputs("</script></section>\n", out);
	g_hash_table_unref(writer.numbers);
	g_ptr_array_unref(writer.labels);
}

// SPDX-License-Identifier: MIT
/* Writes the page's section of flame graphs. page/flames.js reads the data. */
#include <math.h>
#include <stdlib.h>

#include <glib.h>

#include "render/html-text.h"
#include "render/html-views.h"
#include "table/cell.h"
#include "table/flame.h"
#include "util/text.h"

/* A long name is written once, however many frames have it. */
struct names {
	GPtrArray *list;
	GHashTable *places; /* from each to its place, plus 1 */
};

static size_t place_of(const struct names *names, const char *name)
{
	if (!g_hash_table_contains(names->places, name)) {
		g_ptr_array_add(names->list, (void *)name);
		g_hash_table_insert(names->places, (void *)name,
				    GSIZE_TO_POINTER(names->list->len));
	}
	return GPOINTER_TO_SIZE(g_hash_table_lookup(names->places, name)) - 1;
}

static void put_raw_string(FILE *out, const char *text)
{
	char *safe = printable(text);

	put_script_string(out, safe);
	free(safe);
}

static void write_frame(FILE *out, const struct flame *flame, const struct flame_frame *frame,
			const struct names *names)
{
	fprintf(out, "[%zu,%zu,", frame->caller ? frame->caller->place : 0,
		place_of(names, frame->name));
	fprintf(out, "%zu,%d", place_of(names, frame->object), frame->kernel);
	for (size_t i = 0; i < flame->width; i++) {
		if (isfinite(frame->values[i]))
			fprintf(out, ",%.15g", frame->values[i]);
		else
			fputs(",null", out);
	}
	fputc(']', out);
}

/* A caller's share is never below its callee's, so no frame that is written lacks its caller. */
static void write_frames(FILE *out, const struct flame *flame, const struct names *names)
{
	double least = flame_least_share(flame);
	size_t written = 0;

	fputs("\"frames\":[", out);
	for (size_t i = 0; i < flame->frames->len; i++) {
		struct flame_frame *frame = flame->frames->pdata[i];

		if (i && flame_share(flame, frame) < least)
			continue;
		fputs(written ? "," : "", out);
		frame->place = written++;
		write_frame(out, flame, frame, names);
	}
	fprintf(out, "],\"leftOut\":%zu,\"leastShare\":%.3g", flame->frames->len - written, least);
}

static void write_flame(FILE *out, const struct flame *flame)
{
	struct names names = { g_ptr_array_new(), g_hash_table_new(NULL, NULL) };

	fputs("{\"name\":", out);
	put_raw_string(out, flame->name);
	fputs(",\"note\":", out);
	put_raw_string(out, flame->note ?: "");
	fprintf(out, ",\"difference\":%d,\"selected\":%zu,\"measures\":[", flame->difference,
		flame->selected);
	for (size_t i = 0; i < flame->measures->len; i++) {
		const struct flame_measure *measure = &g_array_index(flame->measures,
								     struct flame_measure, i);

		fprintf(out, "%s{\"isTime\":%d,\"name\":", i ? "," : "",
			measure->style == STYLE_TIME);
		put_script_string(out, measure->name);
		fputc('}', out);
	}
	fputs("],\n", out);
	write_frames(out, flame, &names);
	fputs(",\n\"names\":[", out);
	for (size_t i = 0; i < names.list->len; i++) {
		fputs(i ? "," : "", out);
		put_raw_string(out, names.list->pdata[i]);
	}
	fputs("]}", out);
	g_hash_table_unref(names.places);
	g_ptr_array_unref(names.list);
}

void write_flames(FILE *out, const GPtrArray *flames)
{
	fputs("<section id=\"flames\">\n", out);
	fputs(page_flames_html, out);
	fputs("<script type=\"application/json\">[", out);
	for (size_t i = 0; i < flames->len; i++) {
		fputs(i ? ",\n" : "", out);
		write_flame(out, flames->pdata[i]);
	}
	fputs("]</script></section>\n", out);
}

// SPDX-License-Identifier: MIT
/* Renders a document as one HTML page, which loads nothing. Its tables and charts need no script. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <glib.h>

#include "render/html-text.h"
#include "render/html-views.h"
#include "render/layout.h"
#include "render/render.h"
#include "table/cell.h"
#include "table/chart.h"
#include "table/table.h"

#define CHART_HEIGHT 100
#define TICKS	     4

static void put_value(FILE *out, double value, unsigned int style)
{
	struct cell cell = real_cell(value);
	char *text;

	cell.style = style;
	text = cell_text(&cell);
	put_html_text(out, text);
	free(text);
}

static void write_row(const struct table *table, const struct row *row, void *context)
{
	const struct table_writer *writer = context;

	(void)table;
	fputs("<tr>", writer->out);
	for (size_t i = 0; i < writer->count; i++) {
		const struct cell *cell = row_cell(row, i);
		char *text;

		if (!writer->columns[i])
			continue;
		text = cell_text(cell);
		put_html_element(writer->out, "td", cell->type == CELL_TEXT ? "text" : NULL, text);
		free(text);
	}
	fputs("</tr>\n", writer->out);
}

static void write_table(FILE *out, struct table *table)
{
	struct table_writer writer = { .out = out, .count = table->columns->len };

	writer.columns = table_widths(table);
	fprintf(out, "<section id=\"%s\">", table->name);
	put_html_element(out, "h2", NULL, table->title);
	fputs("<div class=\"scroll\"><table><thead><tr>", out);
	for (size_t i = 0; i < writer.count; i++) {
		const struct column *column = table->columns->pdata[i];

		if (writer.columns[i])
			put_html_element(out, "th", column->style == STYLE_TEXT ? "text" : NULL,
					 column_title(column));
	}
	fputs("</tr></thead><tbody>\n", out);
	table_walk(table, write_row, &writer);
	fputs("</tbody></table></div></section>\n", out);
	free(writer.columns);
}

static double bar_length(const struct chart_bar *bar)
{
	double length = 0;

	for (size_t part = 0; part < BAR_PARTS; part++)
		length += bar->parts[part];
	return length;
}

static void write_bar(FILE *out, const struct chart *chart, const struct chart_bar *bar,
		      double longest)
{
	fputs("<div class=\"name\">", out);
	put_html_text(out, bar->name);
	if (bar->has_id)
		fprintf(out, " <span class=\"dim\">%d</span>", bar->id);
	fputs("</div><div class=\"bar\">", out);
	for (size_t part = 0; part < BAR_PARTS; part++) {
		double count = bar->parts[part];

		if (count == 0)
			continue;
		fprintf(out, "<i class=\"%s\" style=\"width:%.3f%%\" title=\"%s: ",
			chart->parts[part].name, 100 * count / longest, chart->parts[part].name);
		put_value(out, count, chart->style);
		fputs("\"></i>", out);
	}
	fputs("</div><div class=\"value\">", out);
	put_value(out, bar->value, chart->style);
	fputs("</div>\n", out);
}

static void write_bars(FILE *out, const struct chart *chart)
{
	double longest = 0;

	for (size_t i = 0; i < chart->bars->len; i++)
		longest = fmax(longest, bar_length(chart->bars->pdata[i]));
	fprintf(out, "<h2>Each thread's %s (the top %u of %zu)</h2><p class=\"legend\">",
		chart->metric, chart->bars->len, chart->threads);
	for (size_t part = 0; part < BAR_PARTS; part++)
		fprintf(out, "<span><i class=\"%s\"></i>%s</span>", chart->parts[part].name,
			chart->parts[part].legend);
	fputs("(the figures leave interrupts out)</p><div class=\"rows\">\n", out);
	for (size_t i = 0; i < chart->bars->len; i++)
		write_bar(out, chart, chart->bars->pdata[i], longest);
	fputs("</div>\n", out);
}

static double peak_of(const struct chart *chart, const struct chart_series *series)
{
	double peak = 0;

	for (size_t bin = 0; bin < chart->bins; bin++)
		peak = fmax(peak, series->rates[bin]);
	return peak;
}

static void put_rate(FILE *out, double rate, const struct chart *chart)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	size_t prefix = 0;

	if (chart->style == STYLE_TIME) {
		put_value(out, 100 * rate, STYLE_PERCENT);
		return;
	}
	for (rate *= 1e9; rate >= 999.5 && prefix < G_N_ELEMENTS(prefixes) - 1; prefix++)
		rate /= 1000;
	fprintf(out, "%.3g %s/s", rate, prefixes[prefix]);
}

static void write_rates(FILE *out, const struct chart *chart)
{
	double top = 0;

	for (size_t i = 0; i < chart->series->len; i++)
		top = fmax(top, peak_of(chart, chart->series->pdata[i]));
	if (chart->style == STYLE_TIME)
		fputs("<h2>Time outside the idle task, on each CPU</h2>", out);
	else
		fprintf(out, "<h2>Rate of %s on each CPU</h2>", chart->metric);
	fputs("<div class=\"rows\">\n", out);
	for (size_t i = 0; i < chart->series->len; i++) {
		const struct chart_series *series = chart->series->pdata[i];

		fprintf(out,
			"<div>CPU %zu</div><svg role=\"img\" aria-label=\"CPU %zu\" viewBox=\"0 0 %.3f %d\" preserveAspectRatio=\"none\"><path d=\"M0 %d",
			series->cpu, series->cpu, (double)chart->duration / (double)chart->bin_time,
			CHART_HEIGHT, CHART_HEIGHT);
		for (size_t bin = 0; top > 0 && bin < chart->bins; bin++)
			fprintf(out, "V%.0fh1", CHART_HEIGHT * (1 - series->rates[bin] / top));
		fprintf(out, "V%dz\"/></svg><div class=\"value\"><span class=\"dim\">peak</span> ",
			CHART_HEIGHT);
		put_rate(out, peak_of(chart, series), chart);
		fputs("</div>\n", out);
	}
	fputs("<div class=\"axis\">", out);
	for (int tick = 0; tick <= TICKS; tick++) {
		fputs("<span>", out);
		put_value(out, (double)chart->duration * tick / TICKS, STYLE_TIME);
		fputs("</span>", out);
	}
	fputs("</div></div>\n", out);
}

/* Radio buttons choose the metric. The names of metrics hold nothing that needs escaping. */
static void write_charts(FILE *out, const GPtrArray *charts)
{
	fputs("<section id=\"charts\">", out);
	for (size_t i = 0; i < charts->len; i++) {
		const struct chart *chart = charts->pdata[i];

		fprintf(out,
			"<input type=\"radio\" name=\"metric\" id=\"m%zu\"%s><label for=\"m%zu\">%s</label>\n",
			i, chart->selected ? " checked" : "", i, chart->metric);
	}
	for (size_t i = 0; i < charts->len; i++) {
		fprintf(out, "<div class=\"metric\" id=\"c%zu\">", i);
		write_bars(out, charts->pdata[i]);
		write_rates(out, charts->pdata[i]);
		fputs("</div>\n", out);
	}
	fputs("</section>\n", out);
}

/* Returns the page's script, to be freed; or NULL if it has nothing for one to draw. */
static char *script_of(const struct document *document)
{
	if (!document->timeline && !document->flames->len)
		return NULL;
	return g_strconcat(page_common_js, page_timeline_data_js, page_timeline_paint_js,
			   page_timeline_js, page_flames_js, NULL);
}

/* The browser is to load nothing, and to run no script but the one with this checksum. */
static void write_policy(FILE *out, const char *script)
{
	fputs("<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'",
	      out);
	if (script) {
		GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
		uint8_t digest[32];
		size_t size = sizeof(digest);
		char *text;

		g_checksum_update(checksum, (const uint8_t *)script, -1);
		g_checksum_get_digest(checksum, digest, &size);
		text = g_base64_encode(digest, size);
		fprintf(out, "; script-src 'sha256-%s'", text);
		free(text);
		g_checksum_free(checksum);
	}
	fputs("\">\n", out);
}

void render_html(FILE *out, const struct document *document)
{
	char *script = script_of(document);

	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n", out);
	write_policy(out, script);
	fputs("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n", out);
	put_html_element(out, "title", NULL, document->title);
	fprintf(out, "\n<style>\n%s", page_style_css);
	for (size_t i = 0; i < document->charts->len; i++)
		fprintf(out, "#m%zu:checked~#c%zu{display:block}\n", i, i);
	fputs("</style></head><body>\n<h1>Tallytrace report</h1>", out);
	put_html_element(out, "p", "dim", document->title);
	if (document->subtitle)
		put_html_element(out, "p", "dim", document->subtitle);
	fputs("\n<nav>", out);
	for (size_t i = 0; i < document->tables->len; i++) {
		const struct table *table = document->tables->pdata[i];

		if (table->count)
			fprintf(out, "<a href=\"#%s\">%s</a> ", table->name, table->name);
	}
	fputs("</nav>\n", out);
	for (size_t i = 0; i < document->notes->len; i++)
		put_html_element(out, "p", "note", document->notes->pdata[i]);
	if (document->timeline)
		write_timeline(out, document->timeline);
	if (document->flames->len)
		write_flames(out, document->flames);
	write_charts(out, document->charts);
	for (size_t i = 0; i < document->tables->len; i++) {
		if (((const struct table *)document->tables->pdata[i])->count)
			write_table(out, document->tables->pdata[i]);
	}
	if (script)
		fprintf(out, "<script>%s</script>\n", script);
	fputs("</body></html>\n", out);
	free(script);
}

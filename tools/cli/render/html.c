// SPDX-License-Identifier: MIT
/* Renders a document as one HTML page, which has no script and loads nothing. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "render/layout.h"
#include "render/render.h"
#include "table/cell.h"
#include "table/chart.h"
#include "table/table.h"

#define CHART_HEIGHT 100
#define TICKS	     4

static const char style[] =
	":root{color-scheme:light dark;--text:#1c2430;--dim:#5d6877;--line:#d9dee5;--back:#fff;--panel:#f4f6f9}\n"
	"@media(prefers-color-scheme:dark){:root{--text:#e2e6ec;--dim:#9aa5b4;--line:#384150;--back:#14181f;--panel:#1e242e}}\n"
	"body{font:14px/1.45 system-ui,sans-serif;color:var(--text);background:var(--back);max-width:1240px;margin:0 auto;padding:16px 24px}\n"
	"h1{font-size:22px;margin:8px 0 0}h2{font-size:16px;margin:26px 0 8px}\n"
	"p{margin:4px 0;overflow-wrap:anywhere}.dim,th,.axis,.legend{color:var(--dim)}\n"
	"nav a{margin-right:14px;color:#2f7fd0}\n"
	".note{border-left:4px solid #e69f00;background:var(--panel);padding:4px 10px}\n"
	".scroll{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
	"th,td{padding:3px 10px;text-align:right;white-space:pre;border-bottom:1px solid var(--line)}\n"
	".text{text-align:left}tbody tr:hover{background:var(--panel)}\n"
	"#charts{margin-top:22px}#charts>input{position:absolute;opacity:0}\n"
	"#charts>label{display:inline-block;padding:4px 14px;margin:0 6px 4px 0;border:1px solid var(--line);border-radius:14px;cursor:pointer}\n"
	"#charts>input:checked+label{background:var(--text);color:var(--back)}\n"
	"#charts>input:focus-visible+label{outline:2px solid #2f7fd0}.metric{display:none}\n"
	".rows{display:grid;grid-template-columns:min(200px,22%) 1fr min(130px,28%);gap:4px 12px;align-items:center}\n"
	".name{overflow:hidden;text-overflow:ellipsis;white-space:pre}.value{text-align:right;font-variant-numeric:tabular-nums}\n"
	".bar{display:flex;height:16px}.legend i{display:inline-block;width:11px;height:11px;margin-right:5px}.legend span{margin-right:16px}\n"
	".user{background:#0072b2}.syscall{background:#e69f00}.unsplit{background:#8c96a3}.kernel-worker{background:#d55e00}.irq{background:#cc79a7}.softirq{background:#009e73}\n"
	"svg{display:block;width:100%;height:52px;background:var(--panel)}path{fill:#0072b2}\n"
	".axis{display:flex;justify-content:space-between;grid-column:2}\n";

/* @text has been through printable(), so only HTML's own characters need escaping. */
static void put_text(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
	}
}

static void put_element(FILE *out, const char *tag, const char *class, const char *text)
{
	fprintf(out, class ? "<%s class=\"%s\">" : "<%s>", tag, class);
	put_text(out, text);
	fprintf(out, "</%s>", tag);
}

static void put_value(FILE *out, double value, unsigned int style)
{
	struct cell cell = real_cell(value);
	char *text;

	cell.style = style;
	text = cell_text(&cell);
	put_text(out, text);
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
		put_element(writer->out, "td", cell->type == CELL_TEXT ? "text" : NULL, text);
		free(text);
	}
	fputs("</tr>\n", writer->out);
}

static void write_table(FILE *out, struct table *table)
{
	struct table_writer writer = { .out = out, .count = table->columns->len };

	writer.columns = table_widths(table);
	fprintf(out, "<section id=\"%s\">", table->name);
	put_element(out, "h2", NULL, table->title);
	fputs("<div class=\"scroll\"><table><thead><tr>", out);
	for (size_t i = 0; i < writer.count; i++) {
		const struct column *column = table->columns->pdata[i];

		if (writer.columns[i])
			put_element(out, "th", column->style == STYLE_TEXT ? "text" : NULL,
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
	put_text(out, bar->name);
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

void render_html(FILE *out, const struct document *document)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
	      out);
	put_element(out, "title", NULL, document->title);
	fprintf(out, "\n<style>\n%s", style);
	for (size_t i = 0; i < document->charts->len; i++)
		fprintf(out, "#m%zu:checked~#c%zu{display:block}\n", i, i);
	fputs("</style></head><body>\n<h1>Tallytrace report</h1>", out);
	put_element(out, "p", "dim", document->title);
	if (document->subtitle)
		put_element(out, "p", "dim", document->subtitle);
	fputs("\n<nav>", out);
	for (size_t i = 0; i < document->tables->len; i++) {
		const struct table *table = document->tables->pdata[i];

		if (table->count)
			fprintf(out, "<a href=\"#%s\">%s</a> ", table->name, table->name);
	}
	fputs("</nav>\n", out);
	for (size_t i = 0; i < document->notes->len; i++)
		put_element(out, "p", "note", document->notes->pdata[i]);
	write_charts(out, document->charts);
	for (size_t i = 0; i < document->tables->len; i++) {
		if (((const struct table *)document->tables->pdata[i])->count)
			write_table(out, document->tables->pdata[i]);
	}
	fputs("</body></html>\n", out);
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/costs.h"
#include "render/html.h"
#include "render/layout.h"
#include "util/text.h"

#define BARS_MAX     15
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

/* @text is printable(). */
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

static double bar_length(const struct thread *thread, size_t metric)
{
	double length = 0;

	for (size_t part = 0; part < THREAD_PARTS; part++)
		length += (double)thread->parts[part][metric];
	return length;
}

static void write_bar(FILE *out, const struct thread *thread, size_t metric, double longest)
{
	char *name = printable(thread->name);

	fputs("<div class=\"name\">", out);
	put_text(out, name);
	if (thread->tid != NO_TID)
		fprintf(out, " <span class=\"dim\">%d</span>", thread->tid);
	fputs("</div><div class=\"bar\">", out);
	for (size_t part = 0; part < THREAD_PARTS; part++) {
		double count = (double)thread->parts[part][metric];

		if (count == 0)
			continue;
		fprintf(out,
			"<i class=\"%s\" style=\"width:%.3f%%\" title=\"%s: ", part_names[part],
			100 * count / longest, part_names[part]);
		put_value(out, count, metric_style(metric));
		fputs("\"></i>", out);
	}
	fputs("</div><div class=\"value\">", out);
	put_value(out, (double)thread->own[metric], metric_style(metric));
	fputs("</div>\n", out);
	free(name);
}

static void write_bars(FILE *out, const struct analysis *analysis, size_t metric)
{
	static const char *const legends[THREAD_PARTS] = {
		"user code",	  "system calls",     "unsplit",
		"kernel workers", "IRQs that hit it", "softirqs that hit it"
	};
	GPtrArray *threads = g_ptr_array_new();
	double longest = 0;
	size_t count = 0;

	rank_threads(threads, analysis, metric);
	for (; count < threads->len && count < BARS_MAX; count++) {
		double length = bar_length(threads->pdata[count], metric);

		if (length == 0)
			break;
		longest = length > longest ? length : longest;
	}
	fprintf(out, "<h2>Each thread's %s (the top %zu of %u)</h2><p class=\"legend\">",
		analysis->facts.metrics.names[metric], count, threads->len);
	for (size_t part = 0; part < THREAD_PARTS; part++)
		fprintf(out, "<span><i class=\"%s\"></i>%s</span>", part_names[part],
			legends[part]);
	fputs("(the figures leave interrupts out)</p><div class=\"rows\">\n", out);
	for (size_t i = 0; i < count; i++)
		write_bar(out, threads->pdata[i], metric, longest);
	fputs("</div>\n", out);
	g_ptr_array_unref(threads);
}

/* A bin's count per nanosecond. The last bin ends with the trace. */
static double rate_at(const struct rates *rates, const double *bins, size_t bin)
{
	uint64_t left = rates->analysis->now - rates->analysis->begin - bin * rates->bin_time;

	return bins[bin] / (double)(left < rates->bin_time ? left : rates->bin_time);
}

static double peak_of(const struct rates *rates, const double *bins, size_t count)
{
	double peak = 0;

	for (size_t bin = 0; bins && bin < count; bin++)
		peak = rate_at(rates, bins, bin) > peak ? rate_at(rates, bins, bin) : peak;
	return peak;
}

static void put_rate(FILE *out, double rate, size_t metric)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	size_t prefix = 0;

	if (metric == METRIC_TIME) {
		put_value(out, 100 * rate, STYLE_PERCENT);
		return;
	}
	for (rate *= 1e9; rate >= 999.5 && prefix < G_N_ELEMENTS(prefixes) - 1; prefix++)
		rate /= 1000;
	fprintf(out, "%.3g %s/s", rate, prefixes[prefix]);
}

static void write_rates(FILE *out, const struct rates *rates, size_t metric)
{
	uint64_t duration = rates->analysis->now - rates->analysis->begin;
	size_t count = duration && rates->bin_time ? (duration - 1) / rates->bin_time + 1 : 0;
	double top = 0;

	/* The last events may be in a channel that is not charged. */
	count = count < RATE_BINS ? count : RATE_BINS;
	for (size_t cpu = 0; cpu < rates->cpus->len; cpu++) {
		double peak = peak_of(rates, rates_of(rates, cpu, metric), count);

		top = peak > top ? peak : top;
	}
	if (metric == METRIC_TIME)
		fputs("<h2>Time outside the idle task, on each CPU</h2>", out);
	else
		fprintf(out, "<h2>Rate of %s on each CPU</h2>",
			rates->analysis->facts.metrics.names[metric]);
	fputs("<div class=\"rows\">\n", out);
	for (size_t cpu = 0; count && cpu < rates->cpus->len; cpu++) {
		const double *bins = rates_of(rates, cpu, metric);

		if (!bins)
			continue;
		fprintf(out,
			"<div>CPU %zu</div><svg role=\"img\" aria-label=\"CPU %zu\" viewBox=\"0 0 %.3f %d\" preserveAspectRatio=\"none\"><path d=\"M0 %d",
			cpu, cpu, (double)duration / (double)rates->bin_time, CHART_HEIGHT,
			CHART_HEIGHT);
		for (size_t bin = 0; top > 0 && bin < count; bin++)
			fprintf(out, "V%.0fh1",
				CHART_HEIGHT * (1 - rate_at(rates, bins, bin) / top));
		fprintf(out, "V%dz\"/></svg><div class=\"value\"><span class=\"dim\">peak</span> ",
			CHART_HEIGHT);
		put_rate(out, peak_of(rates, bins, count), metric);
		fputs("</div>\n", out);
	}
	fputs("<div class=\"axis\">", out);
	for (int tick = 0; tick <= TICKS; tick++) {
		fputs("<span>", out);
		put_value(out, (double)duration * tick / TICKS, STYLE_TIME);
		fputs("</span>", out);
	}
	fputs("</div></div>\n", out);
}

/* Radio buttons choose the metric. The names of metrics hold nothing that needs escaping. */
static void write_charts(FILE *out, const struct rates *rates)
{
	const struct analysis *analysis = rates->analysis;

	fputs("<section id=\"charts\">", out);
	for (size_t i = 0; i < analysis->width; i++)
		fprintf(out,
			"<input type=\"radio\" name=\"metric\" id=\"m%zu\"%s><label for=\"m%zu\">%s</label>\n",
			i, i == analysis->sort ? " checked" : "", i,
			analysis->facts.metrics.names[i]);
	for (size_t i = 0; i < analysis->width; i++) {
		fprintf(out, "<div class=\"metric\" id=\"c%zu\">", i);
		write_bars(out, analysis, i);
		write_rates(out, rates, i);
		fputs("</div>\n", out);
	}
	fputs("</section>\n", out);
}

void write_page(FILE *out, const struct document *document, const struct rates *rates)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
	      out);
	put_element(out, "title", NULL, document->title);
	fprintf(out, "\n<style>\n%s", style);
	for (size_t i = 0; i < rates->analysis->width; i++)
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
	write_charts(out, rates);
	for (size_t i = 0; i < document->tables->len; i++) {
		if (((const struct table *)document->tables->pdata[i])->count)
			write_table(out, document->tables->pdata[i]);
	}
	fputs("</body></html>\n", out);
}

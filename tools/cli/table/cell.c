// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <glib.h>

#include "table/cell.h"
#include "util/text.h"

struct cell text_cell(const char *text)
{
	return (struct cell){ .type = CELL_TEXT, .text = printable(text) };
}

struct cell count_cell(uint64_t count)
{
	return (struct cell){ .type = CELL_UNSIGNED, .count = count };
}

struct cell number_cell(int64_t number)
{
	return (struct cell){ .type = CELL_SIGNED, .number = number };
}

struct cell real_cell(double real)
{
	return isfinite(real) ? (struct cell){ .type = CELL_REAL, .real = real } : NO_CELL;
}

struct cell percent_cell(double part, double whole)
{
	return whole != 0 ? real_cell(100 * part / whole) : NO_CELL;
}

static char *grouped(const char *sign, uint64_t count)
{
	char digits[24], text[32], *end = text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	*end = '\0';
	return g_strdup_printf("%s%s", sign, text);
}

static char *duration(const char *sign, double time)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; time >= 999.5 && unit < G_N_ELEMENTS(units) - 1; unit++)
		time /= 1000;
	return g_strdup_printf("%s%.*f %s", sign,
			       !unit || time >= 99.95 ? 0 :
			       time >= 9.995	      ? 1 :
							2,
			       time, units[unit]);
}

char *time_text(uint64_t time)
{
	return duration("", (double)time);
}

char *cell_text(const struct cell *cell)
{
	double value = cell->type == CELL_REAL ? cell->real : (double)cell->count;
	const char *sign;

	if (cell->type == CELL_NONE || cell->type == CELL_TEXT)
		return g_strdup(cell->type == CELL_TEXT ? cell->text : "");
	if (cell->type == CELL_SIGNED)
		return g_strdup_printf("%" PRId64, cell->number);
	sign = value < 0 ? "-" : value > 0 && (cell->style & SIGNED) ? "+" : "";
	value = fabs(value);
	switch (cell->style & STYLE_MASK) {
	case STYLE_ID:
		return g_strdup_printf("%" PRIu64, cell->count);
	case STYLE_TIME:
		return duration(sign, value);
	case STYLE_INSTANT:
		return g_strdup_printf("%.6f s", value / 1e9);
	case STYLE_PERCENT:
		return g_strdup_printf("%s%.1f%%", sign, value);
	case STYLE_RATIO:
		return g_strdup_printf("%s%.2f", sign, value);
	default:
		if (cell->type == CELL_UNSIGNED)
			return grouped(sign, cell->count);
		return value < 1e19 ? grouped(sign, (uint64_t)(value + 0.5)) :
				      g_strdup_printf("%s%.3g", sign, value);
	}
}

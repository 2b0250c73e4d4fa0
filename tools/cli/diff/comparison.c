// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/comparison.h"
#include "util/message.h"
#include "util/text.h"

#define ELAPSED "elapsed"
#define PERIOD	"period"
#define TOTAL	".total"

struct remark {
	char *note;
	GPtrArray *paths;
};

static guint hash_entry(const void *item)
{
	const struct comparison_entry *entry = item;

	return g_str_hash(entry->name) + g_str_hash(entry->detail) + entry->section;
}

static gboolean same_entry(const void *a, const void *b)
{
	const struct comparison_entry *first = a, *second = b;

	return first->section == second->section && !strcmp(first->name, second->name) &&
	       !strcmp(first->detail, second->detail);
}

/* Returns how many values an entry has for each run. */
static size_t stride(const struct comparison *comparison, size_t section)
{
	return comparison->metrics.count + 1 +
	       (section_has_statistics(section) ? comparison->statistics->len : 0);
}

static size_t place_of(const struct comparison *comparison, size_t quantity)
{
	return quantity < QUANTITY_COUNT ? quantity :
					   comparison->metrics.count + quantity - QUANTITY_COUNT;
}

const char *quantity_name(const struct comparison *comparison, size_t quantity)
{
	if (quantity >= QUANTITY_STATISTICS)
		return comparison->statistics->pdata[quantity - QUANTITY_STATISTICS];
	return quantity == QUANTITY_COUNT ? "count" : comparison->metrics.names[quantity];
}

unsigned int quantity_needs(const struct comparison *comparison, size_t quantity)
{
	const char *name = quantity_name(comparison, quantity);

	if (quantity < QUANTITY_STATISTICS)
		return 0;
	return !strcmp(name, PERIOD) || g_str_has_suffix(name, TOTAL) ? HAS_TOTALS : HAS_INSTANCES;
}

bool quantity_is_percentile(const struct comparison *comparison, size_t quantity)
{
	return quantity_needs(comparison, quantity) == HAS_INSTANCES &&
	       strchr(quantity_name(comparison, quantity), '.');
}

/* Returns what a statistic is of, to be freed. */
static char *statistic_subject(const char *key)
{
	return g_strndup(key, strcspn(key, "."));
}

size_t quantity_metric(const struct comparison *comparison, size_t quantity)
{
	char *subject;
	int metric;

	if (quantity < QUANTITY_STATISTICS)
		return quantity == QUANTITY_COUNT ? METRIC_EVENTS : quantity;
	subject = statistic_subject(quantity_name(comparison, quantity));
	metric = strcasecmp(subject, PERIOD) ? metric_find(&comparison->metrics, subject) :
					       METRIC_EVENTS;
	free(subject);
	return metric < 0 ? METRIC_TIME : (size_t)metric;
}

unsigned int quantity_style(const struct comparison *comparison, size_t quantity)
{
	return quantity_metric(comparison, quantity) == METRIC_TIME ? STYLE_TIME : STYLE_COUNT;
}

static bool is_no_counter(const char *subject)
{
	return !strcasecmp(subject, ELAPSED) || !strcasecmp(subject, PERIOD);
}

/* Returns the key that a report has for a statistic, to be freed; or NULL if @spelling is none. */
static char *statistic_key(const char *spelling)
{
	static const char *const points[] = { ".min", ".p50", ".p90", ".p99", ".max", TOTAL };
	const char *dot = strrchr(spelling, '.');

	for (size_t i = 0; dot && i < G_N_ELEMENTS(points); i++) {
		char *subject, *name, *key;

		if (strcasecmp(dot, points[i]) != 0)
			continue;
		subject = g_strndup(spelling, dot - spelling);
		name = metric_name(subject);
		key = g_strconcat(name, points[i], NULL);
		free(name);
		free(subject);
		return key;
	}
	return is_no_counter(spelling) ? g_ascii_strdown(spelling, -1) : NULL;
}

static int find_statistic(const struct comparison *comparison, const char *key)
{
	for (size_t i = 0; i < comparison->statistics->len; i++) {
		if (!strcasecmp(comparison->statistics->pdata[i], key))
			return QUANTITY_STATISTICS + (int)i;
	}
	return -1;
}

void comparison_want(struct comparison *comparison, const char *spelling)
{
	char *key = statistic_key(spelling);

	if (key && find_statistic(comparison, key) < 0)
		g_ptr_array_add(comparison->statistics, key);
	else
		free(key);
}

static int require_metric(const struct comparison *comparison, const char *spelling)
{
	int metric;

	if (!strncasecmp(spelling, ELAPSED ".", strlen(ELAPSED "."))) {
		complain("there is no %s; a report has elapsed.p50, elapsed.p99 and elapsed.max",
			 spelling);
		return -1;
	}
	metric = metric_require(&comparison->metrics, spelling, "the first trace");
	if (metric < 0 || (comparison->shared & METRIC_BIT(metric)))
		return metric;
	complain("not every trace has the counter %s", comparison->metrics.names[metric]);
	return -1;
}

int quantity_require(const struct comparison *comparison, const char *spelling)
{
	char *key = statistic_key(spelling), *subject;
	int quantity;

	if (!key)
		return strcasecmp(spelling, "count") ? require_metric(comparison, spelling) :
						       QUANTITY_COUNT;
	subject = statistic_subject(key);
	quantity = find_statistic(comparison, key);
	if (!is_no_counter(subject) && require_metric(comparison, subject) < 0)
		quantity = -1;
	free(subject);
	free(key);
	return quantity;
}

struct comparison_entry *comparison_entry(struct comparison *comparison, size_t section,
					  const char *name, const char *detail)
{
	struct comparison_entry key = { .section = section,
					.name = (char *)name,
					.detail = (char *)detail };
	struct comparison_entry *entry = g_hash_table_lookup(comparison->index, &key);
	size_t step = stride(comparison, section), first = comparison->metrics.count + 1;
	size_t values = (comparison->runs[BEFORE] + comparison->runs[AFTER]) * step;

	if (entry)
		return entry;
	/* The two names are stored after the values, which saves two allocations an entry. */
	entry = g_malloc0(sizeof(key) + values * sizeof(double) + strlen(name) + strlen(detail) +
			  2);
	entry->section = section;
	entry->name = (char *)(entry->values + values);
	entry->detail = stpcpy(entry->name, name) + 1;
	stpcpy(entry->detail, detail);
	for (size_t i = 0; i < values; i++) {
		if (i % step >= first &&
		    quantity_is_percentile(comparison, QUANTITY_STATISTICS + i % step - first))
			entry->values[i] = NAN;
	}
	g_ptr_array_add(comparison->entries, entry);
	g_hash_table_add(comparison->index, entry);
	return entry;
}

void comparison_add_value(const struct comparison *comparison, struct comparison_entry *entry,
			  size_t quantity, double value)
{
	double *place = entry->values + comparison->added * stride(comparison, entry->section) +
			place_of(comparison, quantity);

	if (!quantity_is_percentile(comparison, quantity))
		*place += value;
	else if (entry->seen <= comparison->added)
		*place = value;
	else /* Of two rows with one name, only the maximum follows from theirs. */
		*place = g_str_has_suffix(quantity_name(comparison, quantity), ".max") ?
				 fmax(*place, value) :
				 NAN;
}

void comparison_remark(struct comparison *comparison, const char *path, char *note)
{
	struct remark *remark = NULL;

	for (size_t i = 0; !remark && i < comparison->remarks->len; i++) {
		if (!strcmp(((struct remark *)comparison->remarks->pdata[i])->note, note))
			remark = comparison->remarks->pdata[i];
	}
	if (!remark) {
		remark = g_malloc0(sizeof(*remark));
		remark->note = g_strdup(note);
		remark->paths = g_ptr_array_new_with_free_func(free);
		g_ptr_array_add(comparison->remarks, remark);
	}
	g_ptr_array_add(remark->paths, g_strdup(path));
	free(note);
}

void comparison_finish(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->remarks->len; i++) {
		const struct remark *remark = comparison->remarks->pdata[i];
		char *paths = join_texts(remark->paths, ", ");

		add_note(comparison->notes, "%s: %s",
			 remark->paths->len == comparison->added ? "Every trace" : paths,
			 remark->note);
		free(paths);
	}
	/* A CPU that no run has was most likely left out on purpose. */
	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++) {
		comparison->cut |= comparison->streamless[cpu] && comparison->has_stream[cpu];
		comparison->cpus_differ |= comparison->left_out[cpu] && comparison->has_stream[cpu];
	}
	if (comparison->cpus_differ)
		add_note(comparison->notes, "Some traces leave out CPUs (--cpu) that others have.");
	if (comparison->traced && comparison->traced < comparison->added)
		add_note(comparison->notes,
			 "Some runs are from record and some from stat, whose own costs differ.");
}

const struct comparison_entry *comparison_find(const struct comparison *comparison, size_t section,
					       const char *name)
{
	struct comparison_entry key = { .section = section, .name = (char *)name, .detail = "" };

	return g_hash_table_lookup(comparison->index, &key);
}

struct change comparison_change(const struct comparison *comparison,
				const struct comparison_entry *entry, size_t quantity)
{
	static const struct change none = {
		.mean = { NAN, NAN }, .deviation = { NAN, NAN }, .pooled = NAN, .noise = NAN
	};
	unsigned int flags = sections[entry->section].flags;
	struct change change;

	if (quantity_needs(comparison, quantity) & ~flags)
		return none;
	if ((flags & HAS_INSTANCES) && quantity < QUANTITY_COUNT &&
	    (comparison->at_switch & METRIC_BIT(quantity)))
		return none;
	change = measure_change(entry->values + place_of(comparison, quantity),
				stride(comparison, entry->section), comparison->runs);
	/* A total that some run lacks would make a mean of other runs than the row's other totals. */
	if (change.runs[BEFORE] + change.runs[AFTER] < comparison->added &&
	    !quantity_is_percentile(comparison, quantity))
		return none;
	return change;
}

static void destroy_remark(void *item)
{
	struct remark *remark = item;

	g_ptr_array_unref(remark->paths);
	free(remark->note);
	free(remark);
}

void comparison_init(struct comparison *comparison)
{
	static const char *const usual[] = { PERIOD,	     PERIOD TOTAL,   ELAPSED,
					     ELAPSED ".p50", ELAPSED ".p99", ELAPSED ".max" };

	comparison->entries = g_ptr_array_new_with_free_func(free);
	comparison->index = g_hash_table_new(hash_entry, same_entry);
	comparison->notes = g_ptr_array_new_with_free_func(free);
	comparison->remarks = g_ptr_array_new_with_free_func(destroy_remark);
	comparison->statistics = g_ptr_array_new_with_free_func(free);
	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
		comparison_want(comparison, usual[i]);
}

void comparison_clear(struct comparison *comparison)
{
	for (size_t i = 0; i < SECTIONS_MAX; i++)
		free(comparison->lacking[i]);
	g_clear_pointer(&comparison->flames, g_ptr_array_unref);
	g_ptr_array_unref(comparison->statistics);
	g_ptr_array_unref(comparison->remarks);
	g_hash_table_unref(comparison->index);
	g_ptr_array_unref(comparison->entries);
	g_ptr_array_unref(comparison->notes);
	metrics_clear(&comparison->metrics);
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "machine/names.h"
#include "syntax/event-list.h"
#include "syntax/values.h"
#include "util/message.h"

#define LIBRARY_MODIFIERS "ukGH"
/* D and W change nothing, since counters are always pinned and never share a slot. */
#define TAKEN_MODIFIERS LIBRARY_MODIFIERS "pPSDW"
#define PERF_MODIFIERS	TAKEN_MODIFIERS "hIeb"

struct source {
	const char *text, *mode;
	bool only_counters;
	GPtrArray *specs;
};

/* These are the pieces of one event's text, which is cut up in place. */
struct parts {
	const char *whole; /* for messages */
	char *base;
	char *terms; /* or NULL */
	const char *modifiers;
};

static const struct {
	const char *prefix, *reason;
} unsupported[] = {
	{ "mem:", "breakpoints are not recorded; for a function, use --probe" },
	{ "sdt_", "SDT markers are not recorded; use --probe PATH:SYMBOL" },
	{ "%", "SDT markers are not recorded; use --probe PATH:SYMBOL" },
	{ "intel_pt/", "a processor's own trace is not recorded; this needs perf record" },
	{ "intel_bts/", "a processor's own trace is not recorded; this needs perf record" },
	{ "cs_etm/", "a processor's own trace is not recorded; this needs perf record" },
	{ "arm_spe", "a processor's own trace is not recorded; this needs perf record" },
};

static bool refuse(const char *event, const char *reason)
{
	complain("%s: %s", event, reason);
	return false;
}

static bool has_only(const char *text, const char *letters)
{
	return !text[strspn(text, letters)];
}

/* A name such as "read" would pass for the raw counter 0xead, so a raw counter needs a digit. */
static bool is_counter(const char *name)
{
	char *spelling = counter_find(name);
	bool found = spelling && (name[0] != 'r' || !has_only(name + 1, "abcdef"));

	free(spelling);
	return found;
}

/* libpfm4's masks and LTTng's labels come after a colon too, and may look like modifiers. */
static void cut_modifiers(struct parts *parts)
{
	char *colon = strrchr(parts->base, ':');
	bool is_whole, follows_counter;

	if (!colon || !colon[1])
		return;
	is_whole = is_counter(parts->base);
	*colon = '\0';
	follows_counter = is_counter(parts->base);
	if (is_whole ? follows_counter && has_only(colon + 1, LIBRARY_MODIFIERS) :
		       has_only(colon + 1, PERF_MODIFIERS) ||
			       (follows_counter && !strpbrk(colon + 1, "_ABCEFJKLMNOQRTUVXYZ=")))
		parts->modifiers = colon + 1;
	else
		*colon = ':';
}

static bool cut(struct parts *parts)
{
	char *first = strchr(parts->base, '/'), *last = strrchr(parts->base, '/');

	if (!first) {
		cut_modifiers(parts);
		return true;
	}
	if (first == last)
		return refuse(parts->whole, "it lacks the last slash of PMU/TERMS/");
	*first = *last = '\0';
	parts->terms = first + 1;
	parts->modifiers = last + 1 + (last[1] == ':');
	return true;
}

/* Takes the terms that are about sampling, and leaves the others in place. */
static bool take_terms(char *terms, struct event_spec *spec)
{
	char *copy = g_strdup(terms), *rest = copy, *end = terms;
	bool good = true;

	*end = '\0';
	while (good && rest) {
		const char *term = g_strstrip(strsep(&rest, ","));
		const char *value = strchr(term, '=') ? strchr(term, '=') + 1 : "";

		if (g_str_has_prefix(term, "period=")) {
			spec->frequency = 0;
			good = parse_count("period", value, 1, INT64_MAX, &spec->period);
		} else if (g_str_has_prefix(term, "freq=")) {
			spec->period = 0;
			good = parse_frequency("freq", value, &spec->frequency);
		} else if (g_str_has_prefix(term, "call-graph=")) {
			good = parse_call_graph(value, &spec->call_graph);
		} else if (g_str_has_prefix(term, "stack-size=")) {
			good = parse_stack_size(value, &spec->call_graph);
		} else {
			end = stpcpy(end == terms ? end : stpcpy(end, ","), term);
		}
	}
	free(copy);
	return good;
}

static bool check_modifiers(const char *event, const char *modifiers)
{
	switch (modifiers[strspn(modifiers, TAKEN_MODIFIERS)]) {
	case '\0':
		return true;
	case 'h':
		return refuse(event, "the hypervisor cannot be chosen; leave out h");
	case 'I':
		return refuse(event,
			      "idle time is counted too, and a report shows it apart; leave out I");
	case 'e':
		return refuse(event, "the PMU is always shared; leave out e");
	case 'b':
		return refuse(event, "counters are not read by BPF; leave out b");
	default:
		return refuse(event, "the modifiers are u, k, G, H, p, P, S, D and W");
	}
}

static bool name_tracepoint(const struct parts *parts, const char *modifiers,
			    struct event_spec *spec)
{
	if (spec->frequency || spec->period > 1)
		return refuse(parts->whole,
			      "every occurrence of an event is recorded; use --filter for fewer");
	if (parts->terms && *parts->terms)
		return refuse(parts->whole,
			      "the only terms for an event are call-graph and stack-size");
	if (strchr(modifiers, 'u') && !strchr(modifiers, 'k'))
		return refuse(parts->whole, "an event happens in the kernel; leave out u");
	spec->name = g_strdup(parts->base);
	return true;
}

static bool name_counter(const struct parts *parts, const char *modifiers, const char *mode,
			 struct event_spec *spec)
{
	/* In cycles/period=1000/, what comes before the slash is no PMU. */
	bool has_pmu = parts->terms && !is_counter(parts->base);
	char kept[sizeof(LIBRARY_MODIFIERS)] = "";
	size_t length = 0;

	if (parts->terms && !has_pmu && *parts->terms)
		return refuse(
			parts->whole,
			"after a counter's name, the terms are period, freq, call-graph and stack-size; others need PMU/TERMS/");
	for (const char *letter = LIBRARY_MODIFIERS; *letter; letter++) {
		if (strchr(modifiers, *letter) || (*letter == *mode && !strpbrk(modifiers, "uk")))
			kept[length++] = *letter;
	}
	if (has_pmu &&
	    (*parts->terms || !(spec->period || spec->frequency || spec->call_graph.method)))
		spec->name = g_strdup_printf("%s/%s/%s", parts->base, parts->terms, kept);
	else
		spec->name = g_strdup_printf("%s%s%s", parts->base, length ? ":" : "", kept);
	spec->precise = strchr(modifiers, 'p') || strchr(modifiers, 'P');
	return true;
}

/* A tracepoint has terms or modifiers only under perf's name for it, SYSTEM:NAME. */
static bool names_counter(const struct parts *parts)
{
	if (is_counter(parts->base) || g_str_has_prefix(parts->base, "perf:"))
		return true;
	return (parts->terms || *parts->modifiers) && !strchr(parts->base, ':');
}

/* Returns NULL after an error message. */
static struct event_spec *parse_event(const struct source *source, const char *text,
				      const char *of_group)
{
	struct parts parts = { .whole = text, .modifiers = "" };
	struct event_spec *spec;
	char *modifiers;
	bool good;

	if (!*text) {
		complain("a name is missing in \"%s\"", source->text);
		return NULL;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(unsupported); i++) {
		if (g_str_has_prefix(text, unsupported[i].prefix)) {
			refuse(text, unsupported[i].reason);
			return NULL;
		}
	}
	spec = g_malloc0(sizeof(*spec));
	g_ptr_array_add(source->specs, spec);
	parts.base = g_strdup(text);
	good = cut(&parts) && (!parts.terms || take_terms(parts.terms, spec));
	modifiers = g_strdup_printf("%s%s", parts.modifiers, of_group);
	spec->is_counter = source->only_counters || names_counter(&parts);
	spec->leads = strchr(modifiers, 'S');
	good = good && check_modifiers(text, modifiers) &&
	       (spec->is_counter ? name_counter(&parts, modifiers, source->mode, spec) :
				   name_tracepoint(&parts, modifiers, spec));
	free(modifiers);
	free(parts.base);
	return good ? spec : NULL;
}

/*
 * A group is [NAME]{EVENT,...}[:MODIFIERS]. Our counters are always read together, so only its
 * modifiers matter.
 */
static bool parse_group(const struct source *source, char *text)
{
	char *rest = strchr(text, '{'), *close = strchr(text, '}');
	const struct event_spec *leader = NULL;
	const char *member;

	if (!rest || !close || close < rest || strchr(rest + 1, '{') ||
	    (close[1] && close[1] != ':'))
		return refuse(source->text, "a group is {EVENT,...} or {EVENT,...}:MODIFIERS");
	rest++;
	*close++ = '\0';
	while ((member = names_next(&rest))) {
		struct event_spec *spec = parse_event(source, member, close + (*close == ':'));

		if (!spec)
			return false;
		if (leader && leader->leads) {
			spec->follows_leader = true;
			spec->leads = false;
		}
		leader = leader ?: spec;
	}
	return true;
}

bool event_list_parse(const char *text, const char *mode, bool only_counters, GPtrArray *specs)
{
	const struct source source = { text, mode, only_counters, specs };
	char *copy = g_strdup(text), *rest = copy, *item;
	bool good = true;

	while (good && (item = names_next(&rest)))
		good = strpbrk(item, "{}") ? parse_group(&source, item) :
					     !!parse_event(&source, item, "");
	free(copy);
	return good;
}

void event_spec_destroy(void *spec)
{
	free(((struct event_spec *)spec)->name);
	free(spec);
}

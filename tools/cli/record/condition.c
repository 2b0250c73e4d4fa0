// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <tallytrace.h>

#include "machine/meter.h"
#include "record/condition.h"
#include "util/message.h"

const char *const subject_names[SUBJECTS] = { "call", "span", "function" };

/* Looks outside strings, for "span." and for the contexts that it stands for. */
static bool names_subject(const char *condition, enum subject subject)
{
	char *pattern = g_strdup_printf(
		"\"(\\\\.|[^\"\\\\])*\"(*SKIP)(*FAIL)|\\b%s\\.|\\$ctx\\.(perf_)?%s_",
		subject_names[subject], subject_names[subject]);
	bool found = g_regex_match_simple(pattern, condition, G_REGEX_RAW, 0);

	free(pattern);
	return found;
}

static bool find_subject(struct plan *plan)
{
	bool found = false;

	for (enum subject subject = 0; subject < SUBJECTS; subject++) {
		if (!names_subject(plan->when, subject))
			continue;
		if (found) {
			complain(
				"--when is tested at the end of a %s or of a %s, so it cannot name both",
				subject_names[plan->subject], subject_names[subject]);
			return false;
		}
		plan->subject = subject;
		found = true;
	}
	return true;
}

/* The trace should show the value that fired the snapshot. */
static bool add_tested_counter(struct plan *plan, const char *name)
{
	struct counter *counter = counter_list_add(plan->counters, name);

	if (!counter)
		return false;
	if (plan->at_switch && plan->subject != SUBJECT_CALL &&
	    !meter_is_software(counter->spelling)) {
		complain(
			"--at-switch reads %s only at context switches, so a %s has no figure for it",
			counter->name, subject_names[plan->subject]);
		return false;
	}
	counter->per_call = plan->subject == SUBJECT_CALL;
	return true;
}

static bool has_return_probe(const struct plan *plan)
{
	for (size_t i = 0; i < plan->rules->len; i++) {
		if (rule_is_return_probe(plan->rules->pdata[i]))
			return true;
	}
	return false;
}

bool condition_apply(struct plan *plan)
{
	bool good = find_subject(plan);
	char *prefix = g_strdup_printf("perf_%s_", subject_names[plan->subject]);
	const char *field;

	if (good && plan->subject == SUBJECT_FUNCTION && !has_return_probe(plan)) {
		complain("--when tests a function, so name one with --probe PLACE%%return");
		good = false;
	}
	for (unsigned int i = 0; good && (field = tallytrace_filter_context(plan->condition, i));
	     i++) {
		if (g_str_has_prefix(field, prefix))
			good = add_tested_counter(plan, field + strlen(prefix));
	}
	free(prefix);
	return good;
}

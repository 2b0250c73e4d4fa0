// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "fields.h"

static bool add_context(struct tallytrace_channel *channel, const char *name)
{
	int error = tallytrace_channel_add_context(channel, name);

	if (error && error != -EEXIST)
		complain("%s", tallytrace_error());
	return !error || error == -EEXIST;
}

static bool add_counter(struct tallytrace_channel *channel, const struct counter *counter,
			enum tallytrace_view view)
{
	int error = tallytrace_channel_add_counter(channel, counter->spelling, view);

	if (error)
		complain("%s; see tallytrace %s", tallytrace_error(),
			 error == -EOPNOTSUPP ? "list counters" : "doctor");
	return !error;
}

bool fields_add(struct tallytrace_channel *channel, const struct plan *plan)
{
	bool good = add_context(channel, "tid") && add_context(channel, "pid");

	/* Elsewhere the state dump names the threads, at no cost to each event. */
	if (plan->flight || plan->cpus)
		good = good && add_context(channel, "procname");
	for (size_t i = 0; good && i < plan->contexts.count; i++)
		good = add_context(channel, plan->contexts.items[i]);
	for (size_t i = 0; good && i < plan->counters.count; i++) {
		const struct counter *counter = plan->counters.items[i];

		good = add_counter(channel, counter, TALLYTRACE_VIEW_CPU) &&
		       (!counter->per_call || add_counter(channel, counter, TALLYTRACE_VIEW_CALL));
	}
	return good;
}

void fields_add_default_counters(struct tallytrace_channel *channel, struct plan *plan)
{
	const char *lacking[NR_DEFAULT_COUNTERS];
	size_t count = 0;

	for (size_t i = 0; i < NR_DEFAULT_COUNTERS; i++) {
		const char *name = default_counters[i];
		int error = tallytrace_channel_add_counter(channel, name, TALLYTRACE_VIEW_CPU);

		if (!error || error == -EEXIST)
			plan_add_counter(&plan->counters, name);
		else if (error == -EOPNOTSUPP)
			lacking[count++] = name;
		else
			complain("%s; recording without it", tallytrace_error());
	}
	for (size_t i = 0; !plan->quiet && i < count; i += 2)
		complain("this machine cannot count %s%s%s; see tallytrace doctor", lacking[i],
			 i + 1 < count ? " or " : "", i + 1 < count ? lacking[i + 1] : "");
}

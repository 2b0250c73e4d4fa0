// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>

#include <tallytrace.h>

#include "machine/meter.h"
#include "machine/names.h"
#include "record/fields.h"
#include "util/message.h"

static bool add_context(struct tallytrace_channel *channel, const char *name)
{
	int error = tallytrace_channel_add_context(channel, name);

	if (error && error != -EEXIST)
		complain("%s", tallytrace_error());
	return !error || error == -EEXIST;
}

bool fields_read_at_switch(const struct plan *plan, const char *spelling)
{
	return plan->at_switch && !meter_is_software(spelling);
}

static int try_counter(struct tallytrace_channel *channel, const struct plan *plan,
		       const char *spelling, enum tallytrace_view view)
{
	if (fields_read_at_switch(plan, spelling))
		return tallytrace_channel_add_counter_at_switch(channel, spelling, view);
	return tallytrace_channel_add_counter(channel, spelling, view);
}

static bool add_counter(struct tallytrace_channel *channel, const struct plan *plan,
			const struct counter *counter, enum tallytrace_view view)
{
	int error = try_counter(channel, plan, counter->spelling, view);

	if (error)
		complain("%s; see tallytrace %s", tallytrace_error(),
			 error == -EOPNOTSUPP ? "list counters" : "doctor");
	return !error;
}

bool fields_add(struct tallytrace_channel *channel, const struct plan *plan)
{
	bool good = add_context(channel, "tid") && add_context(channel, "pid");

	/*
	 * The state dump usually names the threads at no cost to each event. But a flight recording
	 * overwrites it, and --cpu may leave out its stream.
	 */
	if (plan->flight || plan->cpus)
		good = good && add_context(channel, "procname");
	/* This fails on a kernel without cgroups, and the report then says what it lacks. */
	if (good && !plan->no_defaults)
		tallytrace_channel_add_context(channel, "cgroup_id");
	for (size_t i = 0; good && i < plan->contexts->len; i++)
		good = add_context(channel, plan->contexts->pdata[i]);
	for (size_t i = 0; good && i < plan->counters->len; i++) {
		const struct counter *counter = plan->counters->pdata[i];

		good = add_counter(channel, plan, counter, TALLYTRACE_VIEW_CPU) &&
		       (!counter->per_call ||
			add_counter(channel, plan, counter, TALLYTRACE_VIEW_CALL));
	}
	return good;
}

void fields_add_default_counters(struct tallytrace_channel *channel, struct plan *plan)
{
	const char *lacking[NR_DEFAULT_COUNTERS];
	size_t count = 0;

	for (size_t i = 0; i < NR_DEFAULT_COUNTERS; i++) {
		const char *name = default_counters[i];
		int error = try_counter(channel, plan, name, TALLYTRACE_VIEW_CPU);

		if (!error || error == -EEXIST)
			counter_list_add(plan->counters, name);
		else if (error == -EOPNOTSUPP)
			lacking[count++] = name;
		else
			complain("%s; recording without it", tallytrace_error());
	}
	for (size_t i = 0; !plan->quiet && i < count; i += 2)
		complain("this machine cannot count %s%s%s; see tallytrace doctor", lacking[i],
			 i + 1 < count ? " or " : "", i + 1 < count ? lacking[i + 1] : "");
}

void fields_warn_of_slow_reads(struct tallytrace_channel *channel, const struct plan *plan)
{
	uint64_t total = 0, slowest = 0;
	const char *name = NULL;

	for (size_t i = 0; i < plan->counters->len; i++) {
		const struct counter *counter = plan->counters->pdata[i];
		uint64_t ns;

		if (meter_is_software(counter->spelling) ||
		    tallytrace_channel_read_time(channel, counter->spelling, TALLYTRACE_VIEW_CPU,
						 &ns))
			continue;
		total += ns;
		if (ns > slowest) {
			slowest = ns;
			name = counter->name;
		}
	}
	if (slowest >= SLOW_READ_NS && !plan->at_switch && !plan->quiet)
		complain("reading %s takes %" PRIu64
			 " ns here, as in some virtual machines, and the counters add %" PRIu64
			 " ns to each event; --at-switch reads them only at context switches",
			 name, slowest, total);
}

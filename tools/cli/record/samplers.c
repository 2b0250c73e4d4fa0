// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "machine/meter.h"
#include "machine/settings.h"
#include "record/samplers.h"
#include "record/stacks.h"
#include "util/message.h"

char *sample_event_name(const struct counter *sampler)
{
	return g_strdup_printf("sample_%s", sampler->field + strlen("perf_cpu_"));
}

static uint64_t shared_frequency(struct plan *plan)
{
	uint64_t frequency = plan->sample_frequency;

	if (plan->has_default_frequency)
		frequency = allowed_frequency(frequency);
	if (frequency < plan->sample_frequency)
		add_note(plan->notes,
			 "the default rate is lowered to %" PRIu64
			 " samples a second, which is kernel.perf_event_max_sample_rate",
			 frequency);
	return frequency;
}

static int sample(struct tallytrace_channel *channel, struct plan *plan,
		  const struct counter *sampler, bool follows)
{
	bool has_own = sampler->period || sampler->frequency;
	uint64_t period = has_own ? sampler->period : plan->sample_period;
	uint64_t frequency = has_own ? sampler->frequency : shared_frequency(plan);
	unsigned int flags = (period ? 0 : TALLYTRACE_SAMPLE_FREQUENCY) |
			     (follows ? TALLYTRACE_SAMPLE_FOLLOWED : 0);
	char *event = sample_event_name(sampler);
	int error;

	stacks_choose(channel, plan, &sampler->call_graph, 0);
	error = tallytrace_channel_sample(channel, event, sampler->spelling, period ?: frequency,
					  flags);
	stacks_choose(channel, plan, NULL, 0);
	free(event);
	return error;
}

static void add_default_sampler(struct plan *plan)
{
	char *name = g_strdup_printf("%s%s%s", meter_probe("cycles") ? "cpu-clock" : "cycles",
				     *plan->mode ? ":" : "", plan->mode);

	counter_list_add(plan->samplers, name);
	free(name);
}

bool samplers_enable(struct tallytrace_channel *channel, struct plan *plan, bool follows)
{
	if (plan->samples && !plan->samplers->len)
		add_default_sampler(plan);
	for (size_t i = 0; i < plan->samplers->len; i++) {
		int error = sample(channel, plan, plan->samplers->pdata[i], follows);

		if (!error)
			continue;
		complain(
			"%s%s", tallytrace_error(),
			plan->samples_optional ?
				"; recording without its samples" :
			error == -EBUSY ?
				"; to count and to sample take a slot each, so choose with --counter and --sample" :
				"");
		if (!plan->samples_optional)
			return false;
	}
	for (size_t i = 0; !plan->quiet && i < plan->notes->len; i++)
		complain("%s", (const char *)plan->notes->pdata[i]);
	return true;
}

// SPDX-License-Identifier: MIT
/* The cheapest system call is run with and without a session that has the recording's fields. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "machine/affinity.h"
#include "machine/meter.h"
#include "record/calibrate-probes.h"
#include "record/calibrate.h"
#include "record/fields.h"
#include "util/message.h"

#define CALLS	    64
#define PACKET_SIZE (64 << 10)

struct measurement {
	const char *name, *field;
	const char *counter; /* NULL for the time */
	uint64_t untraced, traced;
	int error;
};

static void make_calls(void)
{
	for (int i = 0; i < CALLS; i++)
		syscall(SYS_getppid);
}

/* Returns NULL after an error message. */
static struct tallytrace_session *start_session(const struct plan *plan)
{
	struct tallytrace_session *session = NULL;
	struct tallytrace_channel *channel;
	struct cpus here;

	cpus_get_own(&here);
	if (!tallytrace_session_create("calibration", TALLYTRACE_SESSION_OVERWRITE, &session) &&
	    !tallytrace_session_follow(session, getpid()) &&
	    !tallytrace_channel_create(session, "calibration", PACKET_SIZE, 4, &here, sizeof(here),
				       &channel) &&
	    fields_add(channel, plan) &&
	    !tallytrace_channel_enable(channel, TALLYTRACE_SYSCALL, "getppid", NULL) &&
	    !tallytrace_session_start(session))
		return session;
	complain("the tracer's own cost will not be estimated: %s", tallytrace_error());
	tallytrace_session_destroy(session);
	return NULL;
}

static void store(const struct measurement *one, struct sidecar *sidecar)
{
	double added = one->traced > one->untraced ? (double)(one->traced - one->untraced) : 0;
	int error = one->error ?: sidecar_add_calibration(sidecar, one->field, added / (2 * CALLS));

	if (error)
		complain("the tracer's own %s will not be estimated: %s", one->name,
			 error == -EBUSY ? "measuring takes one more free slot" : strerror(-error));
}

static bool has_all_here(const struct measurement *all, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (all[i].counter && meter_probe(all[i].counter) == -EOPNOTSUPP)
			return false;
	}
	return true;
}

/* Prefers the caller's CPU, unless that lacks a counter and another kind of core has them all. */
static unsigned int choose_cpu(const struct measurement *all, size_t count)
{
	unsigned int own = sched_getcpu();

	if (has_all_here(all, count))
		return own;
	for (unsigned int cpu = 0; visit_cpu(&cpu); cpu++) {
		if (has_all_here(all, count))
			return cpu;
	}
	return own;
}

void calibrate(const struct plan *plan, struct sidecar *sidecar)
{
	struct measurement *all = g_malloc0_n(plan->counters->len + 1, sizeof(*all));
	size_t count = 1;
	struct tallytrace_session *session;
	struct cpus allowed;

	all[0].name = all[0].field = "time";
	for (size_t i = 0; i < plan->counters->len; i++) {
		const struct counter *counter = plan->counters->pdata[i];

		if (!fields_read_at_switch(plan, counter->spelling))
			all[count++] = (struct measurement){ .name = counter->name,
							     .field = counter->field,
							     .counter = counter->spelling };
	}
	cpus_get_own(&allowed);
	move_to_cpu(choose_cpu(all, count));
	for (size_t i = 0; i < count; i++)
		all[i].error = meter_measure(all[i].counter, make_calls, &all[i].untraced);
	session = start_session(plan);
	for (size_t i = 0; session && i < count; i++) {
		if (!all[i].error)
			all[i].error = meter_measure(all[i].counter, make_calls, &all[i].traced);
		store(&all[i], sidecar);
	}
	tallytrace_session_destroy(session);
	calibrate_probes(plan, sidecar);
	cpus_set_own(&allowed);
	free(all);
}

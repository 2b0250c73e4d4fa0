// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "machine/module.h"
#include "machine/namespace.h"
#include "record/calibrate.h"
#include "record/events.h"
#include "record/fields.h"
#include "record/manifest.h"
#include "record/probe.h"
#include "record/recording.h"
#include "record/resources.h"
#include "record/samplers.h"
#include "record/stacks.h"
#include "syntax/values.h"
#include "trace/input.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define BUFFER_DEFAULT (UINT64_C(8) << 20)
/*
 * The default buffers take at most this share of the memory. A size that is asked for may take
 * half.
 */
#define MEMORY_SHARE 32
/* The report cannot use any of a packet that has a loss, so packets are many and small. */
#define PACKETS	   32
#define PACKET_MIN (UINT64_C(16) << 10)
#define PACKET_MAX (UINT64_C(1) << 20)
/* Copies of stacks fill a buffer far sooner than events do, so the default one holds this many. */
#define COPIES_IN_BUFFER 4096
/* A record cannot span packets, so smaller ones than this would waste much of their room. */
#define COPIES_IN_PACKET 4

static bool succeeded(int result)
{
	if (result < 0)
		complain("%s", tallytrace_error());
	return result >= 0;
}

static uint64_t smallest_packet(const struct plan *plan)
{
	uint64_t copies = (uint64_t)COPIES_IN_PACKET * stacks_largest_copy(plan);
	uint64_t packet = PACKET_MIN;

	while (packet < copies || packet < (uint64_t)getpagesize())
		packet *= 2;
	return packet;
}

static bool choose_buffer_size(struct plan *plan, uint64_t cpus)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
	uint64_t copy = stacks_largest_copy(plan), least = 2 * smallest_packet(plan);

	if (copy && plan->buffer_size && plan->buffer_size < least) {
		complain("copies of stacks of %" PRIu64 " bytes need a buffer of %" PRIu64
			 "K at least",
			 copy, least >> 10);
		return false;
	}
	if (!plan->buffer_size) {
		plan->buffer_size = BUFFER_DEFAULT;
		while (plan->buffer_size < COPIES_IN_BUFFER * copy)
			plan->buffer_size *= 2;
		while (plan->buffer_size > MAX(2 * BUFFER_MIN, least) &&
		       plan->buffer_size * cpus > memory / MEMORY_SHARE)
			plan->buffer_size /= 2;
	}
	if (plan->buffer_size * cpus <= memory / 2)
		return true;
	complain("%" PRIu64 " buffers of %" PRIu64 " KiB would take over half of the memory", cpus,
		 plan->buffer_size >> 10);
	return false;
}

static bool open_session(struct recording *recording, struct tallytrace_channel **channel)
{
	const struct plan *plan = recording->plan;
	unsigned int flags = plan->flight ? TALLYTRACE_SESSION_OVERWRITE : 0;
	uint64_t packet = CLAMP(plan->buffer_size / PACKETS, smallest_packet(plan), PACKET_MAX);

	flags |= plan->ctf_2 ? TALLYTRACE_SESSION_CTF_2 : 0;
	if (plan->ctf_2 && !plan->quiet && !input_can_read_ctf_2())
		complain(
			"this machine cannot report on CTF 2, which needs libbabeltrace2 2.1 or later");
	return succeeded(tallytrace_session_create("tallytrace", flags, &recording->session)) &&
	       succeeded(tallytrace_channel_create(recording->session, CHANNEL_NAME, packet,
						   plan->buffer_size / packet, plan->cpus,
						   sizeof(*plan->cpus), channel));
}

static bool check_side_file(const struct recording *recording, int error)
{
	if (error)
		complain("cannot write to %s/" SIDECAR_FOLDER ": %s",
			 destination_path(recording->destination), strerror(-error));
	return !error;
}

static int store_manifest(const struct recording *recording, bool complete)
{
	const struct manifest manifest = { .complete = complete,
					   .options = recording->options,
					   .session = recording->session };

	return manifest_store(&manifest, recording->sidecar);
}

static int follow_process(void *session, pid_t pid)
{
	return tallytrace_session_follow(session, pid);
}

static bool follow(struct recording *recording)
{
	const struct targets *targets = &recording->plan->targets;
	int error;

	if (!recording->followed)
		return true;
	if (!succeeded(targets->count ?
			       targets_follow(targets, follow_process, recording->session) :
			       tallytrace_session_follow(recording->session, recording->followed)))
		return false;
	error = sidecar_set_followed(recording->sidecar, recording->followed);
	if (!error && targets->count > 1)
		error = sidecar_set_also_followed(recording->sidecar, targets->pids + 1,
						  targets->count - 1);
	if (!error && own_pid_namespace() != INITIAL_PID_NS)
		error = sidecar_set_pid_namespace(recording->sidecar,
						  events_have_all_calls(recording->plan));
	return check_side_file(recording, error);
}

static bool store_samplers(const struct recording *recording)
{
	const GPtrArray *samplers = recording->plan->samplers;
	int error = 0;

	for (size_t i = 0; !error && i < samplers->len; i++) {
		const struct counter *sampler = samplers->pdata[i];
		char *event = sample_event_name(sampler);

		error = sidecar_add_sampler(recording->sidecar, event, sampler->name);
		free(event);
	}
	return check_side_file(recording, error);
}

static bool has_samples_or_stacks(const struct plan *plan)
{
	return plan->samples || stacks_are_chosen(plan) ||
	       has_text(plan->contexts, "callstack_kernel") ||
	       has_text(plan->contexts, "callstack_user");
}

/*
 * Symbols take megabytes, and reading the kernel's takes longer than all the rest of the start. So
 * they are stored only if some event may hold a code address. The default events hold none.
 */
static bool may_hold_addresses(const struct plan *plan)
{
	for (size_t i = 0; i < plan->rules->len; i++) {
		if (events_may_hold_addresses(plan->rules->pdata[i]))
			return true;
	}
	return has_samples_or_stacks(plan);
}

static void store_symbols(const struct recording *recording)
{
	const struct plan *plan = recording->plan;
	bool follows_one = recording->followed && plan->targets.count <= 1;
	const struct map_watch_request request = { .pid = follows_one ? recording->followed : -1,
						   .will_exec = !plan->targets.count,
						   .on_demand = plan->flight,
						   .copies = has_samples_or_stacks(plan) };
	int error = sidecar_store_mappings(recording->sidecar, &request);

	if (!error && own_pid_namespace() != INITIAL_PID_NS)
		error = sidecar_set_mappings_namespace(recording->sidecar, own_pid_namespace());
	if (error)
		complain("the addresses of programs will have no names: %s", strerror(-error));
	/* These come second, so that a module that is loaded meanwhile is noticed by the watch. */
	error = sidecar_store_kernel_symbols(recording->sidecar);
	if (error)
		complain("the kernel's addresses will have no names: %s",
			 error == -EACCES ? "kernel.kptr_restrict hides them" : strerror(-error));
}

/* Nothing holds a process to the CPUs that are recorded, and no event tells when it leaves them. */
static bool warn_of_other_cpus(const struct recording *recording, uint64_t cpus)
{
	uint64_t online = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);

	if (cpus >= online)
		return true;
	if (recording->followed && !recording->plan->quiet)
		complain("--cpu leaves out %" PRIu64 " of %" PRIu64
			 " CPUs; what the process does there is not recorded",
			 online - cpus, online);
	return check_side_file(recording,
			       sidecar_set_cpus_left_out(recording->sidecar, online - cpus));
}

bool recording_prepare(struct recording *recording)
{
	struct plan *plan = recording->plan;
	uint64_t cpus = cpus_count(plan->cpus);
	struct tallytrace_channel *channel;

	if (!cpus || !choose_buffer_size(plan, cpus) ||
	    !resources_check(plan, cpus, may_hold_addresses(plan)) || !module_require())
		return false;
	/* In a container, the mappings have that namespace's pids, so the events need them too. */
	if (may_hold_addresses(plan) && own_pid_namespace() != INITIAL_PID_NS) {
		g_ptr_array_add(plan->contexts, g_strdup("vpid"));
		g_ptr_array_add(plan->contexts, g_strdup("pid_ns"));
	}
	recording->destination = destination_open(plan->output, plan->force);
	if (!recording->destination ||
	    !check_side_file(recording, sidecar_create(plan->output, &recording->sidecar)) ||
	    !probes_prepare(plan, recording->sidecar) || !open_session(recording, &channel) ||
	    !fields_add(channel, plan))
		return false;
	if (!plan->names_counters)
		fields_add_default_counters(channel, plan);
	fields_warn_of_slow_reads(channel, plan);
	calibrate(plan, recording->sidecar);
	/*
	 * The module serves the newest rule first. Making the trigger before the events' rules
	 * ensures that a call is in the buffer by the time that we hear of it.
	 */
	if (plan->when) {
		recording->trigger = trigger_create(plan, recording->followed);
		if (!recording->trigger || !trigger_record_exits(channel, plan))
			return false;
	}
	if (!events_enable(channel, plan) || !samplers_enable(channel, plan, recording->followed) ||
	    !store_samplers(recording))
		return false;
	if (may_hold_addresses(plan))
		store_symbols(recording);
	/*
	 * Following starts last, so that the trigger and the mappings know of every followed child.
	 */
	if (!follow(recording) || !warn_of_other_cpus(recording, cpus))
		return false;
	resources_check_disk(plan, cpus, destination_fd(recording->destination));
	return plan->flight ||
	       (check_side_file(recording, store_manifest(recording, false)) &&
		succeeded(tallytrace_session_set_output(recording->session,
							destination_path(recording->destination))));
}

bool recording_start(struct recording *recording)
{
	struct firing early = {};

	if (!succeeded(tallytrace_session_start(recording->session)))
		return false;
	recording->began = now_ns();
	/* Discard the calls that fired before the start, because they are not in the buffers. */
	if (recording->trigger)
		trigger_read(recording->trigger, &early);
	free(early.description);
	destination_hand_over(recording->destination, NULL);
	return recording->plan->flight ||
	       check_side_file(recording, store_manifest(recording, false));
}

static bool is_still_there(struct recording *recording)
{
	if (!recording->is_removed && destination_is_removed(recording->destination)) {
		complain("%s was removed during the recording, in whole or in part",
			 destination_path(recording->destination));
		recording->is_removed = true;
	}
	return !recording->is_removed;
}

/* Takes the @result of a call that writes, and ends the recording if it is an error. */
static bool check_write(struct recording *recording, int result)
{
	if (result >= 0)
		return true;
	if (is_still_there(recording))
		succeeded(result);
	/* Stop here and ignore the result, or recording_stop() would print the same error again. */
	tallytrace_session_stop(recording->session);
	recording->ended = recording->ended ?: now_ns();
	return false;
}

bool recording_consume(struct recording *recording)
{
	return check_write(recording, tallytrace_session_consume(recording->session, 0));
}

bool recording_flush(struct recording *recording)
{
	if (!is_still_there(recording))
		return check_write(recording, -ENOENT);
	return recording->plan->flight ||
	       check_write(recording, tallytrace_session_flush(recording->session));
}

bool recording_stop(struct recording *recording)
{
	if (recording->ended)
		return true;
	recording->ended = now_ns();
	return check_write(recording, tallytrace_session_stop(recording->session));
}

/* Writes to a file still succeed after somebody has moved it away, so check each at the end. */
static int check_in_place(const char *name, uint64_t size, void *destination)
{
	struct stat status;

	if (!fstatat(destination_fd(destination), name, &status, 0) &&
	    (uint64_t)status.st_size == size)
		return 0;
	complain("%s/%s was moved or changed by another program", destination_path(destination),
		 name);
	return -ESTALE;
}

bool recording_conclude(struct recording *recording, bool complete)
{
	int error;

	if (!is_still_there(recording))
		return false;
	if (complete && !recording->plan->flight)
		complete = !tallytrace_session_files(recording->session, check_in_place,
						     recording->destination);
	/*
	 * The manifest needs the mappings' final size. recording_finish() reports an error from
	 * this.
	 */
	sidecar_end_mappings(recording->sidecar);
	error = recording->plan->flight ? 0 : store_manifest(recording, complete);
	/*
	 * After an earlier failure, a second error is not printed: the first manifest already says
	 * that the trace is incomplete.
	 */
	return complete && check_side_file(recording, error);
}

uint64_t recording_stat(const struct recording *recording, enum tallytrace_stat stat)
{
	uint64_t value = 0;

	tallytrace_session_stat(recording->session, stat, &value);
	return value;
}

void recording_finish(struct recording *recording, bool complete, bool begun)
{
	bool empty = recording->plan->flight && !recording->snapshots && !recording->has_partial;
	bool keep = complete || (begun && !empty);
	int error;

	trigger_destroy(recording->trigger);
	tallytrace_session_destroy(recording->session);
	error = sidecar_close(recording->sidecar);
	if (error && keep)
		complain("some addresses of programs will have no names: %s", strerror(-error));
	destination_close(recording->destination, !keep ? OUTCOME_FAILED :
						  empty ? OUTCOME_EMPTY :
							  OUTCOME_RECORDED);
}

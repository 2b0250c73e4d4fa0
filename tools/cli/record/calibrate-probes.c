// SPDX-License-Identifier: MIT
/*
 * A function that does next to nothing is probed, with the recording's fields. In the trace of
 * that, all between an entry and its return is the probe's cost inside a call, and all between a
 * return and the next entry is its cost outside.
 */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "analysis/pass.h"
#include "machine/affinity.h"
#include "machine/meter.h"
#include "record/calibrate-probes.h"
#include "record/fields.h"
#include "util/message.h"

#define CALLS	    100
#define PACKET_SIZE (64 << 10)
#define NO_ESTIMATE "the probes' own cost will not be estimated: %s"
#ifdef __x86_64__
#define KERNEL_FUNCTION "__x64_sys_getppid"
#else
#define KERNEL_FUNCTION "__arm64_sys_getppid"
#endif

struct steps {
	size_t width;
	struct histogram counts[PROBE_SIDES][METRICS_MAX];
};

/* It makes a frame, as most functions do, since a probe's cost depends on the first instruction. */
static __attribute__((noinline)) void probed(void)
{
	volatile int local = 0;

	(void)local;
}

static void call_own_function(void)
{
	for (int i = 0; i < CALLS; i++)
		probed();
}

static void call_kernel(void)
{
	for (int i = 0; i < CALLS; i++)
		syscall(SYS_getppid);
}

/* The first object is the program itself. */
static int find_own_place(struct dl_phdr_info *program, size_t size G_GNUC_UNUSED, void *place)
{
	uintptr_t address = (uintptr_t)probed - program->dlpi_addr;

	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &program->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			g_string_printf(place, "probed=/proc/self/exe:0x%lx",
					address - segment->p_vaddr + segment->p_offset);
	}
	return 1;
}

static bool record_calls(const struct plan *plan, bool in_program, const char *folder)
{
	GString *place = g_string_new("probed=" KERNEL_FUNCTION);
	struct tallytrace_session *session = NULL;
	struct tallytrace_channel *channel;
	struct cpus here;
	bool good;

	cpus_get_own(&here);
	if (in_program)
		dl_iterate_phdr(find_own_place, place);
	good = !tallytrace_session_create("calibration", 0, &session) &&
	       !tallytrace_session_follow(session, getpid()) &&
	       !tallytrace_channel_create(session, "calibration", PACKET_SIZE, 4, &here,
					  sizeof(here), &channel) &&
	       fields_add(channel, plan) &&
	       !tallytrace_channel_enable(channel,
					  in_program ? TALLYTRACE_URETPROBE : TALLYTRACE_KRETPROBE,
					  place->str, NULL) &&
	       !tallytrace_session_set_output(session, folder) &&
	       !tallytrace_session_start(session);
	if (good)
		(in_program ? call_own_function : call_kernel)();
	good = good && !tallytrace_session_stop(session);
	if (!good)
		complain(NO_ESTIMATE, tallytrace_error());
	tallytrace_session_destroy(session);
	g_string_free(place, true);
	return good;
}

static void take_step(void *state, const struct step *step)
{
	struct steps *steps = state;
	size_t side = step->event->kind == EVENT_FUNCTION_EXIT ? PROBE_RETURN : PROBE_ENTRY;

	for (size_t i = 0; i < steps->width; i++)
		histogram_add(&steps->counts[side][i], step->counts[i]);
}

/* @counter is NULL for the time. */
static int store(struct sidecar *sidecar, bool in_program, const char *field, const char *counter,
		 const struct steps *steps, size_t metric)
{
	uint64_t inside = histogram_percentile(&steps->counts[PROBE_RETURN][metric], 50);
	uint64_t outside = histogram_percentile(&steps->counts[PROBE_ENTRY][metric], 50);
	uint64_t untraced;

	/* The loop, and above all the system call, would cost as much with no probe. */
	if (meter_measure(counter, in_program ? call_own_function : call_kernel, &untraced))
		return 0;
	return sidecar_add_probe_cost(sidecar, in_program, field, inside,
				      outside - MIN(outside, untraced / CALLS));
}

static void measure(const struct plan *plan, bool in_program, const char *folder,
		    struct sidecar *sidecar)
{
	static const struct pass pass = { .on_step = take_step };
	struct analysis *analysis = analysis_open(folder, &(struct analysis_options){});
	struct steps *steps;
	int error = 0;

	if (!analysis)
		return;
	steps = analysis_add_pass(analysis, &pass, g_new0(struct steps, 1));
	steps->width = analysis->width;
	if (analysis_run(analysis) && steps->counts[PROBE_RETURN][METRIC_TIME].count == CALLS) {
		error = store(sidecar, in_program, "time", NULL, steps, METRIC_TIME);
		for (size_t i = 0; !error && i < plan->counters->len; i++) {
			const struct counter *counter = plan->counters->pdata[i];
			int metric = metric_find(&analysis->facts.metrics, counter->field);

			if (metric >= 0 && !fields_read_at_switch(plan, counter->spelling))
				error = store(sidecar, in_program, counter->field,
					      counter->spelling, steps, (size_t)metric);
		}
	}
	if (error)
		complain(NO_ESTIMATE, strerror(-error));
	for (size_t i = 0; i < PROBE_SIDES * steps->width; i++)
		histogram_clear(&steps->counts[i % PROBE_SIDES][i / PROBE_SIDES]);
	analysis_destroy(analysis);
	free(steps);
}

static void remove_folder(const char *folder)
{
	GDir *listing = g_dir_open(folder, 0, NULL);
	const char *name;

	while (listing && (name = g_dir_read_name(listing))) {
		char *path = g_build_filename(folder, name, NULL);

		unlink(path);
		free(path);
	}
	g_clear_pointer(&listing, g_dir_close);
	rmdir(folder);
}

static void calibrate_kind(const struct plan *plan, bool in_program, struct sidecar *sidecar)
{
	GError *error = NULL;
	char *folder = g_dir_make_tmp("tallytrace-XXXXXX", &error);

	if (!folder) {
		complain(NO_ESTIMATE, error->message);
		g_error_free(error);
		return;
	}
	if (record_calls(plan, in_program, folder))
		measure(plan, in_program, folder, sidecar);
	remove_folder(folder);
	free(folder);
}

void calibrate_probes(const struct plan *plan, struct sidecar *sidecar)
{
	bool done[2] = {};

	for (size_t i = 0; i < plan->rules->len; i++) {
		const struct rule *rule = plan->rules->pdata[i];
		bool in_program = rule->source == TALLYTRACE_URETPROBE;

		if (!rule_is_return_probe(rule) || done[in_program])
			continue;
		calibrate_kind(plan, in_program, sidecar);
		done[in_program] = true;
	}
}

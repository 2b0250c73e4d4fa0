// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>
#include <tallytrace.h>

#include "doctor/checks.h"
#include "doctor/known-work.h"
#include "doctor/platform.h"
#include "doctor/verdict.h"
#include "doctor/verify.h"
#include "machine/affinity.h"
#include "machine/installation.h"
#include "machine/meter.h"
#include "machine/module.h"
#include "machine/names.h"
#include "machine/settings.h"
#include "util/cpus.h"
#include "util/message.h"
#include "util/status.h"
#include "util/text.h"

#define SLOTS_WANTED 2
#define NO_PMU                                                                                \
	"In a virtual machine, turn on its virtual PMU (QEMU with KVM: -cpu host). Software " \
	"counters such as cpu-clock work everywhere"
#define FREE_SLOTS "Stop other users, such as perf and virtual machines"

static void check_permissions(void)
{
	if (!geteuid()) {
		print_check(FINE, "permissions", "root");
		return;
	}
	print_check(PROBLEM, "permissions", "recording needs root");
	print_remedy("Run this, and tallytrace record, with sudo");
}

static void check_lockdown(void)
{
	char value[SETTING_SIZE];
	const char *mode = lockdown_mode(value);

	if (!*mode) {
		print_check(NOTE, "lockdown",
			    "unknown: this kernel has none, or securityfs is not mounted");
	} else if (!strcmp(mode, "confidentiality")) {
		print_check(PROBLEM, "lockdown",
			    "confidentiality, which forbids tracing the kernel");
		print_remedy("Boot with lockdown=integrity, or with none");
	} else if (!strcmp(mode, "integrity")) {
		print_check(NOTE, "lockdown", "integrity, so the module must be signed");
	} else {
		print_check(FINE, "lockdown", "%s", mode);
	}
}

static bool check_module(void)
{
	char *problem = module_problem(), *rival = installation_of_lttng_modules();
	char version[SETTING_SIZE];
	bool loaded = !problem;

	read_setting("/sys/module/lttng_tracer/version", version);
	if (problem)
		print_check(PROBLEM, "module", "%s", problem);
	else
		print_check(FINE, "module", "lttng-tracer%s%s is loaded", *version ? " " : "",
			    version);
	/* lttng-sessiond would try to load what is left of it. */
	if (rival && g_strcmp0(rival, problem))
		print_check(PROBLEM, "module", "%s", rival);
	free(rival);
	free(problem);
	return loaded;
}

static void check_own_counters(void)
{
	char value[SETTING_SIZE];

	if (strtol(read_setting("/proc/sys/kernel/perf_event_paranoid", value), NULL, 10) > 2) {
		print_check(NOTE, "libtallytrace",
			    "only root's programs can read their own counters");
		print_remedy("To let all: sysctl kernel.perf_event_paranoid=2");
	}
	if (!strcmp(read_setting("/proc/sys/kernel/perf_user_access", value), "0")) {
		print_check(NOTE, "libtallytrace",
			    "a program needs a system call to read its own counter");
		print_remedy("To use the registers: sysctl kernel.perf_user_access=1");
	}
}

static void check_slots(void)
{
	unsigned int tightest = 0;
	char value[SETTING_SIZE];
	int fewest = INT_MAX;

	for (unsigned int cpu = 0; visit_cpu(&cpu); cpu++) {
		int slots = meter_free_slots();

		if (slots < fewest) {
			fewest = slots;
			tightest = cpu;
		}
	}
	if (fewest == -EOPNOTSUPP) {
		print_check(NOTE, "slots", "there are no hardware counters");
	} else if (fewest < 0) {
		print_check(NOTE, "slots", "unknown: %s", strerror(-fewest));
	} else if (fewest >= SLOTS_WANTED) {
		print_check(FINE, "slots", "%d free on the fullest CPU", fewest);
	} else {
		print_check(PROBLEM, "slots",
			    "%d free on CPU %u, and cycles and instructions take %d", fewest,
			    tightest, SLOTS_WANTED);
		print_remedy(FREE_SLOTS);
		if (!strcmp(read_setting("/proc/sys/kernel/nmi_watchdog", value), "1"))
			print_remedy("The NMI watchdog takes one: sysctl kernel.nmi_watchdog=0");
	}
}

static void print_failure(const char *name, unsigned int cpu, int error, bool asked_for)
{
	if (error == -EOPNOTSUPP) {
		print_check(asked_for ? PROBLEM : NOTE, name, "this machine lacks it");
		print_remedy(meter_probe("cycles") ?
				     NO_PMU :
				     "tallytrace list counters shows what there is");
	} else if (error == -EBUSY) {
		print_check(PROBLEM, name, "CPU %u has no free slot for it", cpu);
		print_remedy(FREE_SLOTS);
	} else {
		print_check(PROBLEM, name, "cannot count it on CPU %u: %s", cpu, strerror(-error));
		if (error == -EACCES || error == -EPERM)
			print_remedy("Counting for a whole CPU needs root, or CAP_PERFMON");
	}
}

static void print_counts(const char *name, const struct known_work *work, uint64_t least,
			 uint64_t most)
{
	char *range = least == most ? g_strdup_printf("%" PRIu64, least) :
				      g_strdup_printf("%" PRIu64 " to %" PRIu64, least, most);

	print_check(work->field ? FINE : NOTE, name, "%s for %s%s", range, work->what,
		    work->field ? "" : "; the right count is not known");
	free(range);
}

/* Returns true if the counter works. @lacking has room for every CPU. */
static bool measure_counter(const char *name, const char *spelling, bool asked_for, bool *lacking)
{
	const struct known_work *work = known_work_for(spelling);
	uint64_t least = UINT64_MAX, most = 0;

	for (unsigned int cpu = 0; visit_cpu(&cpu); cpu++) {
		uint64_t count;
		int error = meter_measure(spelling, work->run, &count);

		lacking[cpu] = error == -EOPNOTSUPP;
		if (lacking[cpu])
			continue;
		if (error) {
			print_failure(name, cpu, error, asked_for);
			return false;
		}
		if (count < work->least || count > work->most) {
			print_check(PROBLEM, name, "implausible: %" PRIu64 " on CPU %u for %s",
				    count, cpu, work->what);
			print_remedy(
				"Do not trust it. A hypervisor may offer a counter that it does not run");
			return false;
		}
		least = count < least ? count : least;
		most = count > most ? count : most;
	}
	if (least > most)
		print_failure(name, 0, -EOPNOTSUPP, asked_for);
	else
		print_counts(name, work, least, most);
	return least <= most;
}

static void check_read_time(const char *name, const char *spelling)
{
	const enum tallytrace_view view = TALLYTRACE_VIEW_CPU;
	struct tallytrace_session *session = NULL;
	struct tallytrace_channel *channel;
	uint64_t ns;

	if (tallytrace_session_create("doctor", TALLYTRACE_SESSION_OVERWRITE, &session) ||
	    tallytrace_channel_create(session, "doctor", getpagesize(), 2, NULL, 0, &channel) ||
	    tallytrace_channel_add_counter(channel, spelling, view) ||
	    tallytrace_channel_read_time(channel, spelling, view, &ns)) {
		print_check(PROBLEM, name, "%s", tallytrace_error());
	} else if (ns < SLOW_READ_NS) {
		print_check(FINE, name, "a read takes %" PRIu64 " ns", ns);
	} else {
		print_check(NOTE, name, "a read takes %" PRIu64 " ns, which each event will cost",
			    ns);
		print_remedy("To read it only at context switches: tallytrace record --at-switch");
	}
	tallytrace_session_destroy(session);
}

static void check_counter(const char *name, const char *spelling, bool asked_for, bool have_module)
{
	bool lacking[CPUS_MAX] = {};

	if (!measure_counter(name, spelling, asked_for, lacking))
		return;
	if (memchr(lacking, true, sizeof(lacking))) {
		char *cpus = cpus_text(lacking, CPUS_MAX);

		print_check(NOTE, name, "another kind of core lacks it, so it is not counted on %s",
			    cpus);
		free(cpus);
	}
	if (have_module && !meter_is_software(spelling))
		check_read_time(name, spelling);
}

static void examine(const GPtrArray *names, const GPtrArray *spellings, bool asked_for)
{
	bool have_module;

	check_permissions();
	check_lockdown();
	have_module = check_module();
	check_slots();
	for (size_t i = 0; i < names->len; i++)
		check_counter(names->pdata[i], spellings->pdata[i], asked_for, have_module);
	check_own_counters();
}

/*
 * Only cycles and instructions are sure to overflow in the long loop. All registers overflow in the
 * same way, so checking one counter is enough.
 */
static const char *counter_to_overflow(const GPtrArray *spellings)
{
	if (has_text(spellings, "instructions") && !meter_probe_anywhere("instructions"))
		return "instructions";
	return "cycles";
}

static void verify(const GPtrArray *spellings, bool asked_for)
{
	platform_print();
	check_permissions();
	if (!check_module())
		return;
	for (size_t i = 0; i < spellings->len; i++)
		verify_counter(spellings->pdata[i], asked_for,
			       !strcmp(spellings->pdata[i], counter_to_overflow(spellings)));
}

/*
 * The module's values come from a notifier's captures, which can name only the generic and cache
 * counters.
 */
static bool can_verify(const char *name, const char *spelling)
{
	char field[TALLYTRACE_NAME_SIZE];
	struct perf_event_attr given, named;

	if (!tallytrace_counter_describe(spelling, &given, sizeof(given)) &&
	    given.type < PERF_TYPE_RAW &&
	    !tallytrace_counter_field(spelling, TALLYTRACE_VIEW_CPU, field, sizeof(field)) &&
	    !tallytrace_counter_describe(field + strlen("perf_cpu_"), &named, sizeof(named)) &&
	    !memcmp(&given, &named, sizeof(given)))
		return true;
	complain(
		"--verify takes generic and cache counters with no modifier, such as cycles, and not '%s'",
		name);
	return false;
}

int doctor_run(GPtrArray *names, bool verifying)
{
	bool asked_for = names->len;
	GPtrArray *spellings = g_ptr_array_new_with_free_func(free);
	int status = 0;

	for (size_t i = 0; !asked_for && i < NR_DEFAULT_COUNTERS; i++)
		g_ptr_array_add(names, (char *)default_counters[i]);
	for (size_t i = 0; !status && i < names->len; i++) {
		char *spelling = counter_require(names->pdata[i]);

		if (spelling)
			g_ptr_array_add(spellings, spelling);
		if (!spelling || (verifying && !can_verify(names->pdata[i], spelling)))
			status = STATUS_ERROR;
	}
	if (!status && verifying)
		verify(spellings, asked_for);
	else if (!status)
		examine(names, spellings, asked_for);
	g_ptr_array_unref(spellings);
	return status ?: found_problem();
}

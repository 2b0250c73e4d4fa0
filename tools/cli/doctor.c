// SPDX-License-Identifier: MIT
/* tallytrace doctor */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "known-work.h"
#include "meter.h"
#include "module.h"
#include "names.h"
#include "report/options.h"

#define SLOTS_WANTED 2
#define NO_PMU                                                                                \
	"In a virtual machine, turn on its virtual PMU (QEMU with KVM: -cpu host). Software " \
	"counters such as cpu-clock work everywhere"
#define FREE_SLOTS "Stop other users, such as perf and virtual machines"

static const char usage[] =
	"Usage: tallytrace doctor [COUNTER...]\n"
	"\n"
	"Checks permissions, lockdown, the module, the free counter slots, and whether each COUNTER\n"
	"counts a known piece of work on every CPU. The default is cycles, instructions and\n"
	"page-faults. Exits with 1 if it finds a problem.\n";

static const struct option options[] = { { "help", no_argument, NULL, OPTION_HELP }, {} };

enum verdict {
	FINE,
	NOTE,
	PROBLEM,
};

static bool found_problem;

static PRINTS(3) void tell(enum verdict verdict, const char *subject, const char *format, ...)
{
	static const char *const words[] = { "ok", "note", "PROBLEM" };
	char *text, *line, *safe;
	va_list arguments;

	va_start(arguments, format);
	text = format_list(format, arguments);
	va_end(arguments);
	line = format_text("%-8s %s: %s", words[verdict], subject, text);
	safe = printable(line);
	puts(safe);
	free(safe);
	free(line);
	free(text);
	found_problem |= verdict == PROBLEM;
}

static void remedy(const char *text)
{
	printf("%8s %s.\n", "", text);
}

static void check_permissions(void)
{
	if (!geteuid()) {
		tell(FINE, "permissions", "root");
		return;
	}
	tell(PROBLEM, "permissions", "recording needs root");
	remedy("Run this, and tallytrace record, with sudo");
}

static void check_lockdown(void)
{
	char value[SETTING_SIZE];
	const char *mode = lockdown_mode(value);

	if (!*mode) {
		tell(NOTE, "lockdown",
		     "unknown: this kernel has none, or securityfs is not mounted");
	} else if (!strcmp(mode, "confidentiality")) {
		tell(PROBLEM, "lockdown", "confidentiality, which forbids tracing the kernel");
		remedy("Boot with lockdown=integrity, or with none");
	} else if (!strcmp(mode, "integrity")) {
		tell(NOTE, "lockdown", "integrity, so the module must be signed");
	} else {
		tell(FINE, "lockdown", "%s", mode);
	}
}

static void check_module(void)
{
	char *problem = module_problem();
	char version[SETTING_SIZE];

	read_setting("/sys/module/lttng_tracer/version", version);
	if (problem)
		tell(PROBLEM, "module", "%s", problem);
	else
		tell(FINE, "module", "lttng-tracer%s%s is loaded", *version ? " " : "", version);
	free(problem);
}

static void check_own_counters(void)
{
	char value[SETTING_SIZE];

	if (strtol(read_setting("/proc/sys/kernel/perf_event_paranoid", value), NULL, 10) > 2) {
		tell(NOTE, "libtallytrace", "only root's programs can read their own counters");
		remedy("To let all: sysctl kernel.perf_event_paranoid=2");
	}
	if (!strcmp(read_setting("/proc/sys/kernel/perf_user_access", value), "0")) {
		tell(NOTE, "libtallytrace",
		     "a program needs a system call to read its own counter");
		remedy("To use the registers: sysctl kernel.perf_user_access=1");
	}
}

/* Moves to the first usable CPU from *@cpu on. False if there is none. */
static bool visit_cpu(unsigned int *cpu)
{
	/* Not only those of our affinity, which lacks isolated CPUs. */
	long count = sysconf(_SC_NPROCESSORS_CONF);

	while (*cpu < count && !move_to_cpu(*cpu))
		++*cpu;
	return *cpu < count;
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
		tell(NOTE, "slots", "there are no hardware counters");
	} else if (fewest < 0) {
		tell(NOTE, "slots", "unknown: %s", strerror(-fewest));
	} else if (fewest >= SLOTS_WANTED) {
		tell(FINE, "slots", "%d free on the fullest CPU", fewest);
	} else {
		tell(PROBLEM, "slots", "%d free on CPU %u, and cycles and instructions take %d",
		     fewest, tightest, SLOTS_WANTED);
		remedy(FREE_SLOTS);
		if (!strcmp(read_setting("/proc/sys/kernel/nmi_watchdog", value), "1"))
			remedy("The NMI watchdog takes one: sysctl kernel.nmi_watchdog=0");
	}
}

static void tell_failure(const char *name, unsigned int cpu, int error, bool asked_for)
{
	if (error == -EOPNOTSUPP) {
		tell(asked_for ? PROBLEM : NOTE, name, "CPU %u lacks it", cpu);
		remedy(meter_probe("cycles") ? NO_PMU :
					       "tallytrace list counters shows what there is");
	} else if (error == -EBUSY) {
		tell(PROBLEM, name, "CPU %u has no free slot for it", cpu);
		remedy(FREE_SLOTS);
	} else {
		tell(PROBLEM, name, "cannot count it on CPU %u: %s", cpu, strerror(-error));
		if (error == -EACCES || error == -EPERM)
			remedy("Counting for a whole CPU needs root, or CAP_PERFMON");
	}
}

static void check_counter(const char *name, const char *spelling, bool asked_for)
{
	const struct known_work *work = known_work_for(spelling);
	uint64_t least = UINT64_MAX, most = 0;
	char *range;

	for (unsigned int cpu = 0; visit_cpu(&cpu); cpu++) {
		uint64_t count;
		int error = meter_measure(spelling, work->run, &count);

		if (error) {
			tell_failure(name, cpu, error, asked_for);
			return;
		}
		if (count < work->least || count > work->most) {
			tell(PROBLEM, name, "implausible: %" PRIu64 " on CPU %u for %s", count, cpu,
			     work->what);
			remedy("Do not trust it. A hypervisor may offer a counter that it does not run");
			return;
		}
		least = count < least ? count : least;
		most = count > most ? count : most;
	}
	range = least == most ? format_text("%" PRIu64, least) :
				format_text("%" PRIu64 " to %" PRIu64, least, most);
	tell(work->field ? FINE : NOTE, name, "%s for %s%s", range, work->what,
	     work->field ? "" : "; the right count is not known");
	free(range);
}

static int examine(const struct list *names)
{
	struct list spellings = {};

	for (size_t i = 0; i < names->count; i++) {
		char *spelling = counter_require(names->items[i]);

		if (!spelling) {
			list_clear(&spellings, free);
			return STATUS_ERROR;
		}
		list_add(&spellings, spelling);
	}
	check_permissions();
	check_lockdown();
	check_module();
	check_slots();
	for (size_t i = 0; i < spellings.count; i++)
		check_counter(names->items[i], spellings.items[i], true);
	for (size_t i = 0; !names->count && i < NR_DEFAULT_COUNTERS; i++)
		check_counter(default_counters[i], default_counters[i], false);
	check_own_counters();
	list_clear(&spellings, free);
	return found_problem;
}

int cmd_doctor(int argc, char **argv)
{
	struct command_line line = { .usage = usage, .options = options };
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING)
		status = examine(&line.operands);
	list_clear(&line.operands, NULL);
	return status;
}

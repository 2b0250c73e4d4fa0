// SPDX-License-Identifier: MIT
/* tallytrace list */
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <tallytrace.h>

#include "cmd/commands.h"
#include "cmd/options.h"
#include "machine/meter.h"
#include "machine/module.h"
#include "machine/names.h"
#include "machine/pfm.h"
#include "record/probe-return.h"
#include "record/probe.h"
#include "util/message.h"
#include "util/status.h"
#include "util/text.h"

static const char usage[] =
	"Usage: tallytrace list [counters|events|syscalls|contexts] [PATTERN]\n"
	"       tallytrace list probe PLACE\n"
	"\n"
	"Lists what tallytrace record can take on this machine: all of it, or one kind. PATTERN\n"
	"is a part of a name, in either case, and may have * and ?. With a colon, as in\n"
	"'sched:*', it is compared with perf's names for the events.\n"
	"\n"
	"The second form shows where record --probe PLACE would put its probes, and sets none.\n";

static const struct option options[] = { { "help", no_argument, NULL, OPTION_HELP }, {} };

static bool collect_counters(GPtrArray *names)
{
	GPtrArray *generic = g_ptr_array_new_with_free_func(free);
	bool unchecked = false;

	names_collect(TALLYTRACE_LIST_GENERIC_COUNTERS, generic);
	for (size_t i = 0; i < generic->len; i++) {
		int error = meter_probe_anywhere(generic->pdata[i]);
		bool denied = error == -EACCES || error == -EPERM;

		if (!error || denied)
			g_ptr_array_add(names, g_strdup(generic->pdata[i]));
		unchecked |= denied;
	}
	g_ptr_array_unref(generic);
	if (unchecked)
		complain(
			"without the right to count, the list includes counters that this machine lacks");
	names_collect(TALLYTRACE_LIST_PMU_COUNTERS, names);
	/* libpfm4 goes by the processor's model, so skip its names in a guest that has no PMU. */
	if (has_text(names, "cycles"))
		names_collect_pfm(names);
	return true;
}

static int compare_names(const void *a, const void *b, void *context)
{
	(void)context;
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool collect_sorted(enum tallytrace_list_kind kind, GPtrArray *names)
{
	if (names_collect(kind, names)) {
		complain("%s", tallytrace_error());
		return false;
	}
	g_ptr_array_sort_with_data(names, compare_names, NULL);
	return true;
}

static bool collect_perf_names(GPtrArray *names)
{
	if (!names_collect_perf(names))
		complain("perf's names for events are left out: cannot read " TRACEFS ": %s",
			 strerror(errno));
	g_ptr_array_sort_with_data(names, compare_names, NULL);
	return true;
}

static const struct topic {
	const char *name, *heading;
	enum tallytrace_list_kind kind;
	bool needs_module;
} topics[] = {
	{ "counters", "Counters, for --counter and --sample", TALLYTRACE_LIST_GENERIC_COUNTERS,
	  false },
	{ "contexts", "Contexts, for --context", TALLYTRACE_LIST_CONTEXTS, false },
	{ "events", "Events, for --event", TALLYTRACE_LIST_TRACEPOINTS, true },
	{ "syscalls", "System calls, for --syscall", TALLYTRACE_LIST_SYSCALLS, true },
};

struct listing {
	/* If only one topic is asked for, it gets no heading, so that scripts can read it. */
	const struct topic *only;
	char *pattern;
	size_t shown;
	GPtrArray *others; /* the names that did not match */
};

static bool show_topic(struct listing *listing, const struct topic *topic)
{
	size_t before = listing->shown;
	GPtrArray *names;
	bool good;

	if (topic->needs_module && !module_require())
		return false;
	names = g_ptr_array_new_with_free_func(free);
	if (topic->kind == TALLYTRACE_LIST_GENERIC_COUNTERS)
		good = collect_counters(names);
	else if (topic->kind == TALLYTRACE_LIST_TRACEPOINTS && strchr(listing->pattern, ':'))
		good = collect_perf_names(names);
	else
		good = collect_sorted(topic->kind, names);
	for (size_t i = 0; i < names->len; i++) {
		char *name;

		if (fnmatch(listing->pattern, names->pdata[i], FNM_CASEFOLD)) {
			g_ptr_array_add(listing->others, g_strdup(names->pdata[i]));
			continue;
		}
		if (listing->shown++ == before && !listing->only)
			printf("%s%s:\n", before ? "\n" : "", topic->heading);
		name = printable(names->pdata[i]);
		printf("%s%s\n", listing->only ? "" : "  ", name);
		free(name);
	}
	g_ptr_array_unref(names);
	return good;
}

static const struct topic *find_topic(const char *word)
{
	const char *name = strcmp(word, "tracepoint") ? word : "events";

	for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
		if (!strcmp(name, topics[i].name))
			return &topics[i];
	}
	return NULL;
}

/* perf list takes these words as kinds of counters, so warn that here they are only patterns. */
static void note_perf_kind(const char *word)
{
	static const char *const kinds[] = { "hw", "hardware", "sw", "software", "pmu" };

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (!strcmp(word, kinds[i]))
			complain(
				"\"%s\" is a pattern here; tallytrace list counters has perf's kind",
				word);
	}
}

static int show_topics(const GPtrArray *operands)
{
	struct listing listing = {};
	const char *word = "";
	size_t used = 0;
	int status = 0;

	listing.only = operands->len ? find_topic(operands->pdata[0]) : NULL;
	used += !!listing.only;
	if (used < operands->len)
		word = operands->pdata[used++];
	if (used < operands->len) {
		complain("list takes a kind and a pattern at most; see tallytrace list --help");
		return STATUS_ERROR;
	}
	if (!listing.only)
		note_perf_kind(word);
	listing.others = g_ptr_array_new_with_free_func(free);
	listing.pattern = g_strdup_printf("*%s*", word);
	for (size_t i = 0; !status && i < G_N_ELEMENTS(topics); i++) {
		if ((!listing.only || listing.only == &topics[i]) &&
		    !show_topic(&listing, &topics[i]))
			status = STATUS_ERROR;
	}
	if (!status && !listing.shown) {
		char *hint;

		for (size_t i = 0; !listing.only && i < G_N_ELEMENTS(topics); i++)
			g_ptr_array_add(listing.others, g_strdup(topics[i].name));
		hint = names_hint(word, listing.others, "--help");
		complain("nothing matches \"%s\"; %s", word, hint);
		free(hint);
		status = 1;
	}
	g_ptr_array_unref(listing.others);
	free(listing.pattern);
	return status;
}

static int show_probe(const GPtrArray *operands)
{
	g_autofree char *place = g_strdup(operands->pdata[1]);
	struct probe probe;
	bool good;

	if (operands->len > 2) {
		complain("list probe takes one place, such as ./program:main or vfs_read");
		return STATUS_ERROR;
	}
	good = probe_resolve(&probe, place, probe_cut_return(place));
	for (size_t i = 0; good && i < probe.found.sites->len; i++) {
		const struct probe_site *site = &g_array_index(probe.found.sites, struct probe_site,
							       i);
		g_autofree char *description = printable(site->description);

		printf("0x%" PRIx64 " %s\n", site->address, description);
	}
	if (good && !probe.found.sites->len)
		complain("the kernel does not show where %s is; it is probed as it is given",
			 place);
	for (size_t i = 0; good && i < probe.found.notes->len; i++)
		complain("%s", (char *)probe.found.notes->pdata[i]);
	probe_clear(&probe);
	return good ? 0 : STATUS_ERROR;
}

int cmd_list(int argc, char **argv)
{
	struct command_line line = { .usage = usage, .options = options };
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING)
		status = line.operands->len > 1 && !strcmp(line.operands->pdata[0], "probe") ?
				 show_probe(line.operands) :
				 show_topics(line.operands);
	g_ptr_array_unref(line.operands);
	return status;
}

// SPDX-License-Identifier: MIT
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <tallytrace.h>

#include "machine/names.h"
#include "record/condition.h"
#include "record/options.h"
#include "record/parse.h"
#include "record/probe-return.h"
#include "syntax/event-list.h"
#include "syntax/values.h"
#include "util/message.h"
#include "util/next-option.h"
#include "util/status.h"
#include "util/text.h"

#define DEFAULT_FREQUENCY 1000

/* These are LTTng's and perf's prefixes for system calls. The first that fits is taken. */
static const struct {
	const char *prefix;
	enum tallytrace_source source;
} syscall_events[] = {
	{ "syscall_entry_", TALLYTRACE_SYSCALL_ENTRY },
	{ "syscall_exit_", TALLYTRACE_SYSCALL_EXIT },
	{ "syscalls:sys_enter_", TALLYTRACE_SYSCALL_ENTRY },
	{ "syscalls:sys_exit_", TALLYTRACE_SYSCALL_EXIT },
	{ "syscalls:sys_enter", TALLYTRACE_SYSCALL_ENTRY },
	{ "syscalls:sys_exit", TALLYTRACE_SYSCALL_EXIT },
	{ "syscalls:sys_*_", TALLYTRACE_SYSCALL },
	{ "syscalls:*_", TALLYTRACE_SYSCALL },
	{ "syscalls:sys_", TALLYTRACE_SYSCALL },
	{ "syscalls:", TALLYTRACE_SYSCALL },
};

struct parser {
	struct plan *plan;
	size_t unfiltered; /* the first rule of the option that a --filter would be for */
	bool has_buffer, has_after, has_max;
	GPtrArray *counted; /* of struct event_spec: the counters that -e names */
	bool names_events; /* -e names something else */
	bool names_samplers; /* by --sample */
	bool stacks; /* by -g or --stacks */
	bool perf_stacks; /* by any of perf's spellings, which ask for samples too */
	bool no_user_stacks, no_kernel_stacks, switches;
};

static bool refuse(const char *reason)
{
	complain("%s", reason);
	return false;
}

static bool take_counter(struct parser *parser, struct event_spec *spec)
{
	if (spec->period || spec->frequency) {
		complain("--counter takes no samples; give %s with its period to -e", spec->name);
		return false;
	}
	parser->plan->names_counters = true;
	return counter_list_add(parser->plan->counters, spec->name);
}

static struct counter *add_sampler(struct plan *plan, const struct event_spec *spec)
{
	size_t before = plan->samplers->len;
	struct counter *sampler = counter_list_add(plan->samplers, spec->name);

	if (!sampler)
		return NULL;
	if (plan->samplers->len == before &&
	    (sampler->period != spec->period || sampler->frequency != spec->frequency)) {
		complain("%s can be sampled at one rate only", spec->name);
		return NULL;
	}
	sampler->period = spec->period;
	sampler->frequency = spec->frequency;
	sampler->call_graph = spec->call_graph;
	if (spec->precise)
		add_note(plan->notes,
			 "samples of %s are not precise: an address may be a few instructions late",
			 spec->name);
	return sampler;
}

static bool take_sampler(struct parser *parser, struct event_spec *spec)
{
	parser->names_samplers = true;
	if (spec->follows_leader)
		return take_counter(parser, spec);
	return add_sampler(parser->plan, spec);
}

static bool add_rule(struct plan *plan, enum tallytrace_source source, char *what)
{
	struct rule *rule = g_malloc0(sizeof(*rule));

	rule->source = source;
	rule->what = what;
	g_ptr_array_add(plan->rules, rule);
	return true;
}

static bool take_event(struct parser *parser, struct event_spec *spec)
{
	struct plan *plan = parser->plan;
	const char *name = spec->name;

	if (spec->is_counter) {
		struct event_spec *kept = g_malloc0(sizeof(*kept));

		*kept = *spec;
		spec->name = NULL;
		g_ptr_array_add(parser->counted, kept);
		plan->names_counters = true;
		return counter_list_add(plan->counters, name);
	}
	parser->names_events = true;
	for (size_t i = 0; i < G_N_ELEMENTS(syscall_events); i++) {
		size_t length = strlen(syscall_events[i].prefix);

		if (!strncmp(name, syscall_events[i].prefix, length))
			return add_rule(plan, syscall_events[i].source, g_strdup(name + length));
	}
	return add_rule(plan, TALLYTRACE_TRACEPOINT, g_strdup(name));
}

static bool take_specs(struct parser *parser, const char *text,
		       bool (*take)(struct parser *parser, struct event_spec *spec))
{
	GPtrArray *specs = g_ptr_array_new_with_free_func(event_spec_destroy);
	bool good = event_list_parse(text, parser->plan->mode, take != take_event, specs);

	for (size_t i = 0; good && i < specs->len; i++) {
		struct event_spec *spec = specs->pdata[i];
		const GPtrArray *rules = parser->plan->rules;
		size_t first = rules->len;

		parser->perf_stacks |= call_graph_is_on(&spec->call_graph);
		good = take(parser, spec);
		for (; first < rules->len; first++)
			((struct rule *)rules->pdata[first])->call_graph = spec->call_graph;
	}
	g_ptr_array_unref(specs);
	return good;
}

static bool take_syscall(struct plan *plan, const char *name)
{
	return add_rule(plan, TALLYTRACE_SYSCALL, g_strdup(name));
}

static bool take_probe(struct plan *plan, const char *text)
{
	char *place = g_strdup(text);

	/* Whether it is in the kernel or in a file is found out later, by probes_prepare(). */
	return add_rule(plan, probe_cut_return(place) ? TALLYTRACE_KRETPROBE : TALLYTRACE_KPROBE,
			place);
}

static bool take_context(struct plan *plan, const char *name)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(free);
	char *hint;

	names_collect(TALLYTRACE_LIST_CONTEXTS, names);
	if (has_text(names, name)) {
		g_ptr_array_add(plan->contexts, g_strdup(name));
		g_ptr_array_unref(names);
		return true;
	}
	hint = names_hint(name, names, "contexts");
	complain("there is no context \"%s\"; %s", name, hint);
	free(hint);
	return false;
}

static bool take_each(struct plan *plan, const char *text,
		      bool (*take)(struct plan *plan, const char *name))
{
	char *copy = g_strdup(text), *rest = copy;
	const char *name;
	bool good = true;

	while (good && (name = names_next(&rest))) {
		if (!*name)
			complain("a name is missing in \"%s\"", text);
		good = *name && take(plan, name);
	}
	free(copy);
	return good;
}

/*
 * To suggest a counter, this takes the unknown name from the library's message, which ends with it
 * in quotes.
 */
static bool compile(const char *option, const char *text, struct tallytrace_filter **filter)
{
	int error = tallytrace_filter_create(text, filter);
	char *reason, *word, *hint;
	GPtrArray *names;

	if (error != -ENOENT) {
		if (error)
			complain("%s: %s", option, tallytrace_error());
		return !error;
	}
	names = g_ptr_array_new_with_free_func(free);
	reason = g_strdup(tallytrace_error());
	word = g_strndup(reason, strlen(reason) - 1);
	names_collect(TALLYTRACE_LIST_GENERIC_COUNTERS, names);
	hint = names_hint(strrchr(word, '\'') ? strrchr(word, '\'') + 1 : word, names, "counters");
	complain("%s: %s; %s", option, reason, hint);
	free(hint);
	free(word);
	free(reason);
	return false;
}

static bool take_filter(struct parser *parser, const char *text)
{
	const GPtrArray *rules = parser->plan->rules;

	if (parser->unfiltered == rules->len)
		return refuse(
			parser->counted->len ?
				"each --filter comes after its own --event, --syscall or --probe; counters and samples take none" :
				"each --filter comes after its own --event, --syscall or --probe");
	for (; parser->unfiltered < rules->len; parser->unfiltered++) {
		struct rule *rule = rules->pdata[parser->unfiltered];

		if (!compile("--filter", text, &rule->filter))
			return false;
		rule->filter_text = text;
	}
	return true;
}

static bool take_stacks(struct parser *parser, bool as_perf)
{
	parser->perf_stacks |= as_perf;
	parser->plan->default_stacks |= !as_perf;
	return parser->stacks = true;
}

static bool take_duration(struct plan *plan, const char *text)
{
	if (text[*text == '.'] < '0' || text[*text == '.'] > '9') {
		complain(
			"--duration takes a time, not \"%s\"; -d does not record data addresses, as perf's does",
			text);
		return false;
	}
	return parse_time("--duration", text, 1, &plan->duration_ns);
}

/* Takes lttng's names, and also the likes of "CTF 2", "ctf2" and "1.8". */
static bool take_format(struct plan *plan, const char *text)
{
	g_autofree char *name = g_strstrip(g_ascii_strdown(text, -1));
	const char *version = name + (g_str_has_prefix(name, "ctf") ? strlen("ctf") : 0);

	if (version != name)
		version += strspn(version, "-_ ");
	plan->ctf_2 = !strcmp(version, "2") || !strcmp(version, "2.0");
	if (plan->ctf_2 || !strcmp(version, "1.8"))
		return true;
	complain("--trace-format takes ctf-1.8 or ctf-2, not \"%s\"", text);
	return false;
}

static bool take_perf_option(struct parser *parser, int option, const char *text)
{
	switch (option) {
	case OPTION_TID:
		return targets_refuse_threads(text);
	case OPTION_UID:
		return targets_add_user(&parser->plan->targets, text);
	case OPTION_CALL_GRAPH:
		if (!parse_call_graph(text, &parser->plan->call_graph))
			return false;
		parser->perf_stacks |= call_graph_is_on(&parser->plan->call_graph);
		return true;
	case OPTION_OFF_CPU:
		parser->plan->call_graph.method = parser->plan->call_graph.method ?: CALL_GRAPH_FP;
		return parser->perf_stacks = parser->switches = true;
	case OPTION_USER_STACKS:
		return parser->no_kernel_stacks = true;
	case OPTION_KERNEL_STACKS:
		return parser->no_user_stacks = true;
	case OPTION_PAGES:
		parser->has_buffer = true;
		return parse_pages("--mmap-pages", text, UINT64_MAX, &parser->plan->buffer_size);
	case OPTION_CLOCK:
		return !strcasecmp(text, "mono") || !strcasecmp(text, "monotonic") ||
		       !strcasecmp(text, "CLOCK_MONOTONIC") || !strcmp(text, "1") ||
		       refuse("--clockid: a trace's clock is always CLOCK_MONOTONIC; leave it out");
	case OPTION_SWITCHES:
		return parser->switches = true;
	default:
		/* find_mode() has taken --all-user and --all-kernel. */
		return true;
	}
}

static bool take_option(struct parser *parser, int option, const char *text)
{
	struct plan *plan = parser->plan;

	if (option == 'e' || option == OPTION_SYSCALL || option == OPTION_PROBE)
		parser->unfiltered = plan->rules->len;
	switch (option) {
	case 'o':
		plan->output = text;
		return *text || refuse("--output takes the name of a folder");
	case 'f':
		return plan->force = true;
	case 'p':
		return targets_add_pids(&plan->targets, text);
	case 'a':
		return plan->all_processes = true;
	case 'C':
		plan->cpus = plan->cpus ?: g_malloc0(sizeof(*plan->cpus));
		return parse_cpus("--cpu", text, plan->cpus);
	case 'd':
		return take_duration(plan, text);
	case 'm':
		parser->has_buffer = true;
		return parse_pages("--buffer", text, BUFFER_MIN, &plan->buffer_size);
	case 'q':
		return plan->quiet = true;
	case OPTION_COUNTER:
		return take_specs(parser, text, take_counter);
	case OPTION_FORMAT:
		return take_format(plan, text);
	case OPTION_AT_SWITCH:
		return plan->at_switch = true;
	case 'e':
		return take_specs(parser, text, take_event);
	case OPTION_SYSCALL:
		return take_each(plan, text, take_syscall);
	case OPTION_PROBE:
		return take_probe(plan, text);
	case OPTION_FILTER:
		return take_filter(parser, text);
	case OPTION_NO_DEFAULTS:
		return plan->no_defaults = true;
	case OPTION_CONTEXT:
		return take_each(plan, text, take_context);
	case 'g':
	case OPTION_STACKS:
		return take_stacks(parser, option == 'g');
	case OPTION_SAMPLE:
		return take_specs(parser, text, take_sampler);
	case 'F':
		return parse_frequency("--freq", text, &plan->sample_frequency);
	case 'c':
		return parse_count("--count", text, 1, INT64_MAX, &plan->sample_period);
	case OPTION_FLIGHT:
		plan->flight = true;
		return parse_buffer_size("--flight", text, &plan->buffer_size);
	case OPTION_WHEN:
		if (plan->when)
			return refuse("give --when once, with || between the conditions");
		plan->when = text;
		return compile("--when", text, &plan->condition);
	case OPTION_AFTER:
		parser->has_after = true;
		return parse_time("--after", text, 0, &plan->after_ns);
	case OPTION_MAX:
		parser->has_max = true;
		return parse_count("--max", text, 0, UINT32_MAX, &plan->max_snapshots);
	default:
		return take_perf_option(parser, option, text);
	}
}

static bool asks_for_samples(const struct event_spec *spec)
{
	return spec->period || spec->frequency || spec->precise || spec->leads;
}

/*
 * perf samples every counter that -e names. Here -e alone only counts, so a counter is sampled only
 * if some option or modifier asks for samples.
 */
static bool sample_counted(const struct parser *parser, bool has_rate)
{
	const GPtrArray *specs = parser->counted;
	struct plan *plan = parser->plan;
	bool asked = has_rate;

	for (size_t i = 0; i < specs->len; i++)
		asked |= asks_for_samples(specs->pdata[i]);
	for (size_t i = 0; i < specs->len; i++) {
		const struct event_spec *spec = specs->pdata[i];
		bool wanted = parser->names_samplers ? asks_for_samples(spec) :
						       asked || parser->perf_stacks;

		if (wanted && !spec->follows_leader && !add_sampler(plan, spec))
			return false;
	}
	if (!plan->samplers->len)
		add_note(plan->notes,
			 "-e counts %s in each event; to sample it as perf does, add -F 4000",
			 ((const struct event_spec *)specs->pdata[0])->name);
	plan->samples_optional = !asked && !parser->names_samplers;
	return true;
}

static bool choose_samples(const struct parser *parser)
{
	struct plan *plan = parser->plan;
	bool has_rate = plan->sample_period || plan->sample_frequency;

	if (parser->counted->len && !sample_counted(parser, has_rate))
		return false;
	if (parser->counted->len || parser->names_samplers) {
		plan->samples = plan->samplers->len;
	} else if (parser->names_events) {
		/* To perf, -c 1 asks for every occurrence of those events, which is what we record. */
		plan->samples = has_rate && plan->sample_period != 1;
		if (plan->samples)
			add_note(
				plan->notes,
				"every occurrence of an event is recorded; %s is for samples of the CPU",
				plan->sample_period ? "-c" : "-F");
	} else {
		plan->samples = has_rate || (parser->perf_stacks && !plan->rules->len);
		plan->samples_optional = !has_rate;
	}
	return true;
}

static bool add_implied(const struct parser *parser)
{
	struct plan *plan = parser->plan;
	bool as_contexts = parser->stacks && !plan->call_graph.method;

	if (parser->no_user_stacks && parser->no_kernel_stacks)
		return refuse("give --user-callchains or --kernel-callchains, not both");
	plan->stack_kinds = (parser->no_kernel_stacks ? 0 : TALLYTRACE_STACK_KERNEL) |
			    (parser->no_user_stacks ? 0 : TALLYTRACE_STACK_USER);
	if (as_contexts && !parser->no_kernel_stacks)
		g_ptr_array_add(plan->contexts, g_strdup("callstack_kernel"));
	if (as_contexts && !parser->no_user_stacks)
		g_ptr_array_add(plan->contexts, g_strdup("callstack_user"));
	if (parser->switches && plan->no_defaults)
		add_rule(plan, TALLYTRACE_TRACEPOINT, g_strdup("sched_switch"));
	return true;
}

static bool check_together(const struct parser *parser)
{
	const struct plan *plan = parser->plan;

	if (plan->targets.count && plan->all_processes)
		return refuse(plan->targets.by_user ? "give --uid or --all-cpus, not both" :
						      "give --pid or --all-cpus, not both");
	if (plan->sample_period && plan->sample_frequency)
		return refuse("give --freq or --count, not both");
	if (plan->flight && parser->has_buffer)
		return refuse("--flight sets the buffer's size, so leave out --buffer");
	if (!plan->flight && (plan->when || parser->has_after || parser->has_max))
		return refuse("--when, --after and --max need --flight SIZE");
	if (plan->no_defaults && !plan->rules->len && !plan->samples)
		return refuse(
			"--no-defaults leaves nothing to record; add --event, --syscall, --probe or --sample");
	return true;
}

/* --all-user and --all-kernel also change the counters before them, so they are read first. */
static int find_mode(struct plan *plan, int argc, char **argv)
{
	int option;

	optind = 0;
	while ((option = record_next_option(argc, argv)) != -1) {
		const char *mode = option == OPTION_ALL_USER ? "u" : "k";

		if (option == 'h') {
			fputs(record_usage, stdout);
			return 0;
		}
		if (option == OPTION_REFUSED)
			return STATUS_RECORD_FAILED;
		if (option != OPTION_ALL_USER && option != OPTION_ALL_KERNEL)
			continue;
		if (*plan->mode && *plan->mode != *mode) {
			complain("give --all-user or --all-kernel, not both");
			return STATUS_RECORD_FAILED;
		}
		plan->mode = mode;
	}
	return KEEP_GOING;
}

static bool take_options(struct parser *parser, int argc, char **argv)
{
	struct plan *plan = parser->plan;
	int option;

	optind = 0;
	while ((option = record_next_option(argc, argv)) != -1) {
		if (!take_option(parser, option, optarg))
			return false;
	}
	if (optind < argc)
		plan->command = &argv[optind];
	if (!choose_samples(parser) || !add_implied(parser) || !check_together(parser) ||
	    (plan->when && !condition_apply(plan)))
		return false;
	plan->has_default_frequency = !plan->sample_period && !plan->sample_frequency;
	if (plan->has_default_frequency)
		plan->sample_frequency = DEFAULT_FREQUENCY;
	return true;
}

int plan_parse(struct plan *plan, int argc, char **argv)
{
	struct parser parser = { .plan = plan,
				 .counted = g_ptr_array_new_with_free_func(event_spec_destroy) };
	int status;

	plan_init(plan);
	status = find_mode(plan, argc, argv);
	if (status == KEEP_GOING && !take_options(&parser, argc, argv))
		status = STATUS_RECORD_FAILED;
	g_ptr_array_unref(parser.counted);
	return status;
}

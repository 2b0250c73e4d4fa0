// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"
#include "report/options.h"

#define DEFAULT_OUTPUT	  "trace"
#define DEFAULT_FREQUENCY 1000
#define DEFAULT_SNAPSHOTS 10
#define RETURN_SUFFIX	  "%return"
#define CALL_VIEW	  "perf_call_"

static const char usage[] =
	"Usage: tallytrace record [OPTION...] [[--] COMMAND [ARGUMENT...]]\n"
	"\n"
	"Traces COMMAND and its children, or a process, or else the whole system until Ctrl-C.\n"
	"By default: the scheduler, system calls, interrupts and marks, each with cycles,\n"
	"instructions and page faults.\n"
	"\n"
	"  -o, --output FOLDER    where the trace goes (" DEFAULT_OUTPUT ")\n"
	"  -f, --force            replace the trace that is there\n"
	"  -p, --pid PID          this process; a COMMAND then only sets how long\n"
	"  -a, --all-cpus         the whole system, even with a COMMAND\n"
	"  -C, --cpu LIST         only these CPUs, such as 0,4-7\n"
	"  -d, --duration TIME    stop after this long, such as 10, 200ms or 2m\n"
	"  -m, --buffer SIZE      of each CPU (8M)\n"
	"  -q, --quiet            tell only of errors and losses\n"
	"\n"
	"      --counter NAME,... in place of the default ones: cycles:u, r01c2, PMU/TERMS/\n"
	"      --at-switch        read hardware counters only at context switches\n"
	"  -e, --event NAME,...   more events, such as 'block_*'; or counters\n"
	"      --syscall NAME,... only these system calls\n"
	"      --probe PLACE      SYMBOL[+OFFSET], SYMBOL%return or PATH:SYMBOL\n"
	"      --filter EXPR      for the --event, --syscall or --probe before it\n"
	"      --no-defaults      none of the default events\n"
	"      --context NAME,... more fields in each event, such as procname\n"
	"  -g, --stacks           call stacks in each event\n"
	"      --sample NAME,...  take samples by these counters (cycles, or else cpu-clock)\n"
	"  -F, --freq N           that many a second (1000)\n"
	"  -c, --count N          or one each time the counter grows by N\n"
	"\n"
	"      --flight SIZE      keep each CPU's last SIZE; save it at SIGUSR2 and at the end\n"
	"      --when EXPR        or when a system call ends so: 'call.instructions > 1M'\n"
	"      --after TIME       and TIME has passed since (0)\n"
	"      --max N            stop after N snapshots (10); 0 for no limit\n";

enum {
	OPTION_COUNTER = OPTION_OWN,
	OPTION_AT_SWITCH,
	OPTION_SYSCALL,
	OPTION_PROBE,
	OPTION_FILTER,
	OPTION_NO_DEFAULTS,
	OPTION_CONTEXT,
	OPTION_SAMPLE,
	OPTION_FLIGHT,
	OPTION_WHEN,
	OPTION_AFTER,
	OPTION_MAX,
};

static const char letters[] = "+:o:fp:aC:d:m:qe:gF:c:h";
static const struct option options[] = { { "output", required_argument, NULL, 'o' },
					 { "force", no_argument, NULL, 'f' },
					 { "pid", required_argument, NULL, 'p' },
					 { "all-cpus", no_argument, NULL, 'a' },
					 { "cpu", required_argument, NULL, 'C' },
					 { "duration", required_argument, NULL, 'd' },
					 { "buffer", required_argument, NULL, 'm' },
					 { "quiet", no_argument, NULL, 'q' },
					 { "counter", required_argument, NULL, OPTION_COUNTER },
					 { "at-switch", no_argument, NULL, OPTION_AT_SWITCH },
					 { "event", required_argument, NULL, 'e' },
					 { "syscall", required_argument, NULL, OPTION_SYSCALL },
					 { "probe", required_argument, NULL, OPTION_PROBE },
					 { "filter", required_argument, NULL, OPTION_FILTER },
					 { "no-defaults", no_argument, NULL, OPTION_NO_DEFAULTS },
					 { "context", required_argument, NULL, OPTION_CONTEXT },
					 { "stacks", no_argument, NULL, 'g' },
					 { "sample", required_argument, NULL, OPTION_SAMPLE },
					 { "freq", required_argument, NULL, 'F' },
					 { "count", required_argument, NULL, 'c' },
					 { "flight", required_argument, NULL, OPTION_FLIGHT },
					 { "when", required_argument, NULL, OPTION_WHEN },
					 { "after", required_argument, NULL, OPTION_AFTER },
					 { "max", required_argument, NULL, OPTION_MAX },
					 { "help", no_argument, NULL, 'h' },
					 {} };

/* LTTng's and perf's names for one end of a system call. */
static const struct {
	const char *prefix;
	enum tallytrace_source source;
} syscall_events[] = {
	{ "syscall_entry_", TALLYTRACE_SYSCALL_ENTRY },
	{ "syscall_exit_", TALLYTRACE_SYSCALL_EXIT },
	{ "syscalls:sys_enter_", TALLYTRACE_SYSCALL_ENTRY },
	{ "syscalls:sys_exit_", TALLYTRACE_SYSCALL_EXIT },
};

struct parser {
	struct plan *plan;
	size_t unfiltered; /* the first rule of the option that a --filter would be for */
	bool has_buffer, has_after, has_max;
};

static bool refuse(const char *reason)
{
	complain("%s", reason);
	return false;
}

static bool same_event(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return !(a->type != b->type || a->config != b->config || a->config1 != b->config1 ||
		 a->config2 != b->config2);
}

struct counter *plan_add_counter(struct list *counters, const char *name)
{
	char *spelling = counter_require(name), field[TALLYTRACE_NAME_SIZE];
	struct counter *counter;

	if (!spelling)
		return NULL;
	if (tallytrace_counter_field(spelling, TALLYTRACE_VIEW_CPU, field, sizeof(field))) {
		refuse(tallytrace_error());
		free(spelling);
		return NULL;
	}
	for (size_t i = 0; i < counters->count; i++) {
		struct perf_event_attr known, added;

		counter = counters->items[i];
		if (strcmp(counter->field, field) != 0)
			continue;
		tallytrace_counter_describe(counter->spelling, &known, sizeof(known));
		tallytrace_counter_describe(spelling, &added, sizeof(added));
		free(spelling);
		if (same_event(&known, &added))
			return counter;
		complain("%s and %s differ, but both would be recorded as %s", counter->name, name,
			 field);
		return NULL;
	}
	counter = zeroed(1, sizeof(*counter));
	counter->name = copy_text(name);
	counter->spelling = spelling;
	memcpy(counter->field, field, sizeof(field));
	list_add(counters, counter);
	return counter;
}

static bool take_counter(struct plan *plan, const char *name)
{
	plan->names_counters = true;
	return plan_add_counter(&plan->counters, name);
}

static bool take_sampler(struct plan *plan, const char *name)
{
	return plan_add_counter(&plan->samplers, name);
}

static bool add_rule(struct plan *plan, enum tallytrace_source source, char *what)
{
	struct rule *rule = zeroed(1, sizeof(*rule));

	rule->source = source;
	rule->what = what;
	list_add(&plan->rules, rule);
	return true;
}

/* "read" would pass for the raw counter 0xead. */
static bool is_counter(const char *name)
{
	char *spelling = counter_find(name);
	bool found = spelling && (name[0] != 'r' || name[1 + strspn(name + 1, "abcdef")]);

	free(spelling);
	return found || strchr(name, '/') || !strncmp(name, "perf:", 5);
}

static bool take_event(struct plan *plan, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(syscall_events); i++) {
		size_t length = strlen(syscall_events[i].prefix);

		if (!strncmp(name, syscall_events[i].prefix, length))
			return add_rule(plan, syscall_events[i].source, copy_text(name + length));
	}
	if (is_counter(name))
		return take_counter(plan, name);
	return add_rule(plan, TALLYTRACE_TRACEPOINT, copy_text(name));
}

static bool take_syscall(struct plan *plan, const char *name)
{
	return add_rule(plan, TALLYTRACE_SYSCALL, copy_text(name));
}

static bool take_probe(struct plan *plan, const char *text)
{
	char *place = copy_text(text), *suffix = strrchr(place, '%');
	bool returns = suffix && !strcmp(suffix, RETURN_SUFFIX), in_file = strchr(place, '/');

	if (returns)
		*suffix = '\0';
	add_rule(plan,
		 in_file ? TALLYTRACE_UPROBE :
		 returns ? TALLYTRACE_KRETPROBE :
			   TALLYTRACE_KPROBE,
		 place);
	if (in_file && returns)
		return refuse("only the kernel's functions can be probed with " RETURN_SUFFIX);
	if (in_file != !!strchr(place, ':'))
		return refuse(
			"a probe in a program is PATH:SYMBOL or PATH:OFFSET, with a slash in PATH");
	return true;
}

static bool take_context(struct plan *plan, const char *name)
{
	struct list names = {};
	char *hint;

	names_collect(TALLYTRACE_LIST_CONTEXTS, &names);
	if (names_have(&names, name)) {
		list_add(&plan->contexts, copy_text(name));
		list_clear(&names, free);
		return true;
	}
	hint = names_hint(name, &names, "contexts");
	complain("there is no context \"%s\"; %s", name, hint);
	free(hint);
	return false;
}

static bool take_each(struct plan *plan, const char *text,
		      bool (*take)(struct plan *plan, const char *name))
{
	char *copy = copy_text(text), *rest = copy;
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

/* The library ends its text about an unknown counter with the name, in quotes. */
static bool compile(const char *option, const char *text, struct tallytrace_filter **filter)
{
	int error = tallytrace_filter_create(text, filter);
	char *reason, *word, *hint;
	struct list names = {};

	if (error != -ENOENT) {
		if (error)
			complain("%s: %s", option, tallytrace_error());
		return !error;
	}
	reason = copy_text(tallytrace_error());
	word = must(strndup(reason, strlen(reason) - 1));
	names_collect(TALLYTRACE_LIST_GENERIC_COUNTERS, &names);
	hint = names_hint(strrchr(word, '\'') ? strrchr(word, '\'') + 1 : word, &names, "counters");
	complain("%s: %s; %s", option, reason, hint);
	free(hint);
	free(word);
	free(reason);
	return false;
}

static bool take_filter(struct parser *parser, const char *text)
{
	const struct list *rules = &parser->plan->rules;

	if (parser->unfiltered == rules->count)
		return refuse("each --filter comes after its own --event, --syscall or --probe");
	for (; parser->unfiltered < rules->count; parser->unfiltered++) {
		struct rule *rule = rules->items[parser->unfiltered];

		if (!compile("--filter", text, &rule->filter))
			return false;
		rule->filter_text = text;
	}
	return true;
}

static bool take_pid(struct plan *plan, const char *text)
{
	uint64_t pid;

	if (plan->pid || strchr(text, ','))
		return refuse("--pid takes one process; --all-cpus takes all");
	if (!parse_count("--pid", text, 1, INT32_MAX, &pid))
		return false;
	plan->pid = (pid_t)pid;
	return true;
}

static bool take_option(struct parser *parser, int option, const char *text)
{
	struct plan *plan = parser->plan;

	if (option == 'e' || option == OPTION_SYSCALL || option == OPTION_PROBE)
		parser->unfiltered = plan->rules.count;
	switch (option) {
	case 'o':
		plan->output = text;
		return *text || refuse("--output takes the name of a folder");
	case 'f':
		return plan->force = true;
	case 'p':
		return take_pid(plan, text);
	case 'a':
		return plan->all_processes = true;
	case 'C':
		plan->cpus = plan->cpus ?: zeroed(1, sizeof(*plan->cpus));
		return parse_cpus("--cpu", text, plan->cpus);
	case 'd':
		return parse_time("--duration", text, 1, &plan->duration_ns);
	case 'm':
		parser->has_buffer = true;
		return parse_buffer_size("--buffer", text, &plan->buffer_size);
	case 'q':
		return plan->quiet = true;
	case OPTION_COUNTER:
		return take_each(plan, text, take_counter);
	case OPTION_AT_SWITCH:
		return plan->at_switch = true;
	case 'e':
		return take_each(plan, text, take_event);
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
		return take_each(plan, "callstack_kernel,callstack_user", take_context);
	case OPTION_SAMPLE:
		return take_each(plan, text, take_sampler);
	case 'F':
		return parse_count("--freq", text, 1, INT32_MAX, &plan->sample_frequency);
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
	default:
		parser->has_max = true;
		return parse_count("--max", text, 0, UINT32_MAX, &plan->max_snapshots);
	}
}

static bool refuse_option(int option, const char *given)
{
	struct list names = {};
	char *word, *hint;

	if (option == ':') {
		complain("%s needs a value", given);
		return false;
	}
	if (optopt && strncmp(given, "--", 2) != 0) {
		complain("there is no option -%c; see tallytrace record --help", optopt);
		return false;
	}
	for (const struct option *known = options; known->name; known++)
		list_add(&names, format_text("--%s", known->name));
	word = must(strndup(given, strcspn(given, "=")));
	hint = suggestion(word, &names);
	complain("there is no option \"%s\"; %s", given, hint);
	list_clear(&names, free);
	free(hint);
	free(word);
	return false;
}

static bool check_together(const struct parser *parser)
{
	const struct plan *plan = parser->plan;

	if (plan->pid && plan->all_processes)
		return refuse("give --pid or --all-cpus, not both");
	if (plan->sample_period && plan->sample_frequency)
		return refuse("give --freq or --count, not both");
	if (plan->flight && parser->has_buffer)
		return refuse("--flight sets the buffer's size, so leave out --buffer");
	if (!plan->flight && (plan->when || parser->has_after || parser->has_max))
		return refuse("--when, --after and --max need --flight SIZE");
	if (plan->no_defaults && !plan->rules.count && !plan->samples)
		return refuse(
			"--no-defaults leaves nothing to record; add --event, --syscall, --probe or --sample");
	return true;
}

/* So that the trace shows the value that was tested. */
static bool add_tested_counters(struct plan *plan)
{
	const char *field;

	for (unsigned int i = 0; (field = tallytrace_filter_context(plan->condition, i)); i++) {
		struct counter *counter;

		if (strncmp(field, CALL_VIEW, strlen(CALL_VIEW)) != 0)
			continue;
		counter = plan_add_counter(&plan->counters, field + strlen(CALL_VIEW));
		if (!counter)
			return false;
		counter->per_call = true;
	}
	return true;
}

int plan_parse(struct plan *plan, int argc, char **argv)
{
	struct parser parser = { .plan = plan };
	int option;

	*plan = (struct plan){ .output = DEFAULT_OUTPUT, .max_snapshots = DEFAULT_SNAPSHOTS };
	optind = 0;
	while ((option = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return 0;
		}
		if (option == '?' || option == ':' ? !refuse_option(option, argv[optind - 1]) :
						     !take_option(&parser, option, optarg))
			return STATUS_RECORD_FAILED;
	}
	if (optind < argc)
		plan->command = &argv[optind];
	plan->samples = plan->samplers.count || plan->sample_period || plan->sample_frequency;
	if (!check_together(&parser) || (plan->when && !add_tested_counters(plan)))
		return STATUS_RECORD_FAILED;
	if (!plan->sample_period && !plan->sample_frequency)
		plan->sample_frequency = DEFAULT_FREQUENCY;
	return KEEP_GOING;
}

static void destroy_rule(void *item)
{
	struct rule *rule = item;

	tallytrace_filter_destroy(rule->filter);
	free(rule->what);
	free(rule);
}

static void destroy_counter(void *item)
{
	struct counter *counter = item;

	free(counter->name);
	free(counter->spelling);
	free(counter);
}

void plan_clear(struct plan *plan)
{
	list_clear(&plan->rules, destroy_rule);
	list_clear(&plan->contexts, free);
	list_clear(&plan->counters, destroy_counter);
	list_clear(&plan->samplers, destroy_counter);
	tallytrace_filter_destroy(plan->condition);
	free(plan->cpus);
}

bool plan_names_calls(const struct plan *plan)
{
	for (size_t i = 0; i < plan->rules.count; i++) {
		if (rule_is_syscall(plan->rules.items[i]))
			return true;
	}
	return false;
}

// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <tallytrace/sums.h>

#include "live/grouping.h"
#include "live/request.h"
#include "machine/module.h"
#include "machine/names.h"
#include "syntax/counter-list.h"
#include "syntax/event-list.h"
#include "syntax/values.h"
#include "util/file-limit.h"
#include "util/message.h"
#include "util/text.h"

/* These are the counters that perf stat -d adds. */
static const char *const detailed_counters[] = { "branches",	    "branch-misses",
						 "L1-dcache-loads", "L1-dcache-load-misses",
						 "LLC-loads",	    "LLC-load-misses" };

void request_init(struct request *request)
{
	*request = (struct request){ .cgroups = g_ptr_array_new_with_free_func(free),
				     .event_lists = g_ptr_array_new(),
				     .counters = counter_list_create(),
				     .mode = "" };
	metrics_init(&request->metrics);
}

void request_clear(struct request *request)
{
	metrics_clear(&request->metrics);
	g_ptr_array_unref(request->counters);
	g_ptr_array_unref(request->event_lists);
	g_ptr_array_unref(request->cgroups);
	targets_clear(&request->targets);
	free(request->cpus);
}

/* perf wants a cgroup for each event, so its users repeat a name, or leave one empty. */
static bool take_cgroups(struct request *request, const char *text)
{
	char **paths = g_strsplit(text, ",", 0);

	for (char **path = paths; *path; path++) {
		if (*g_strstrip(*path) && !has_text(request->cgroups, *path))
			g_ptr_array_add(request->cgroups, g_strdup(*path));
	}
	g_strfreev(paths);
	if (!request->cgroups->len)
		complain("--cgroup takes the path of a cgroup, such as system.slice");
	return request->cgroups->len;
}

static bool take_mode(struct request *request, const char *mode)
{
	if (*request->mode && *request->mode != *mode) {
		complain("give --all-user or --all-kernel, not both");
		return false;
	}
	request->mode = mode;
	return true;
}

bool request_take(struct request *request, int option, const char *text)
{
	switch (option) {
	case 'a':
		return request->all_processes = true;
	case 'C':
		request->cpus = request->cpus ?: g_new0(struct cpus, 1);
		return parse_cpus("--cpu", text, request->cpus);
	case 'e':
		g_ptr_array_add(request->event_lists, (void *)text);
		return request->no_defaults = true;
	case 'G':
		return take_cgroups(request, text);
	case 'p':
		return targets_add_pids(&request->targets, text);
	case 's':
		request->sort = text;
		return true;
	case 'u':
		return targets_add_user(&request->targets, text);
	case REQUEST_BY:
		return grouping_parse(text, &request->by);
	case REQUEST_LIMIT:
		request->has_limit = true;
		return parse_count("--limit", text, 0, UINT32_MAX, &request->limit);
	case REQUEST_MAX_ROWS:
		return parse_count("--max-rows", text, 1, TALLYTRACE_ABI_SUMS_ROWS,
				   &request->max_rows);
	case REQUEST_ALL_USER:
		return take_mode(request, "u");
	case REQUEST_ALL_KERNEL:
		return take_mode(request, "k");
	default:
		/* next_option() has said why it refused this one. */
		return false;
	}
}

static bool add_counter(struct request *request, const char *name)
{
	const struct counter *counter = counter_list_add(request->counters, name);
	struct metrics *metrics = &request->metrics;

	if (request->counters->len > TALLYTRACE_SUMS_COUNTERS_MAX) {
		complain("at most %d counters can be added up", TALLYTRACE_SUMS_COUNTERS_MAX);
		return false;
	}
	if (metrics->count < METRIC_COUNTERS + request->counters->len)
		metrics->names[metrics->count++] = metric_name(counter->field);
	return counter;
}

static bool take_spec(struct request *request, const struct event_spec *spec)
{
	/* This is perf's name for the elapsed time, which is always shown. */
	if (!strcmp(spec->name, "duration_time"))
		return true;
	if (!spec->is_counter && strchr(spec->name, ':'))
		complain(
			"%s is no counter; count calls with --by syscall, and other events with tallytrace record -e",
			spec->name);
	else if (spec->period || spec->frequency)
		complain("%s is counted and not sampled; leave out its rate", spec->name);
	else
		return add_counter(request, spec->name);
	return false;
}

bool request_check(struct request *request)
{
	GPtrArray *specs;
	bool good = true;

	if (request->targets.count && request->all_processes) {
		complain("give %s or --all-cpus, not both",
			 request->targets.by_user ? "--uid" : "--pid");
		return false;
	}
	specs = g_ptr_array_new_with_free_func(event_spec_destroy);
	for (size_t i = 0; good && i < request->event_lists->len; i++)
		good = event_list_parse(request->event_lists->pdata[i], request->mode, false,
					specs);
	for (size_t i = 0; good && i < specs->len; i++)
		good = take_spec(request, specs->pdata[i]);
	g_ptr_array_unref(specs);
	return good && cpus_count(request->cpus);
}

static int add_counters(const struct request *request, struct tallytrace_sums *sums)
{
	int result = 0;

	for (size_t i = 0; result >= 0 && i < request->counters->len; i++)
		result = tallytrace_sums_add_counter(
			sums, ((const struct counter *)request->counters->pdata[i])->spelling);
	return MIN(result, 0);
}

static int create(const struct request *request, unsigned int by, unsigned int flags,
		  unsigned int max_rows, struct tallytrace_sums **sums)
{
	return tallytrace_sums_create(by, flags, max_rows, request->cpus, sizeof(*request->cpus), sums) ?:
		       add_counters(request, *sums);
}

/* Adds those of @names that @trial takes, and says which are missing. */
static void add_optional(struct request *request, struct tallytrace_sums *trial,
			 const char *const *names, size_t count)
{
	GPtrArray *lacking = g_ptr_array_new();

	for (size_t i = 0; i < count; i++) {
		char *name = g_strconcat(names[i], *request->mode ? ":" : "", request->mode, NULL);
		int result = metric_find(&request->metrics, name) >= 0 ?
				     0 :
				     tallytrace_sums_add_counter(trial, name);

		if (result >= 0)
			add_counter(request, name);
		else if (result == -EOPNOTSUPP)
			g_ptr_array_add(lacking, (void *)names[i]);
		else
			complain("%s; counting without it", tallytrace_error());
		free(name);
	}
	if (lacking->len) {
		char *text = join_texts(lacking, " or ");

		complain("this machine cannot count %s; see tallytrace doctor", text);
		free(text);
	}
	g_ptr_array_unref(lacking);
}

bool request_prepare(struct request *request)
{
	struct tallytrace_sums *trial = NULL;
	int error;

	if (request->targets.count)
		raise_file_limit();
	if (!targets_watch(&request->targets) || !module_require())
		return false;
	error = create(request, TALLYTRACE_BY_CPU, 0, 1, &trial);
	if (error)
		complain("%s; see tallytrace %s", tallytrace_error(),
			 error == -EOPNOTSUPP ? "list counters" : "doctor");
	if (!error && !request->no_defaults)
		add_optional(request, trial, default_counters, NR_DEFAULT_COUNTERS);
	if (!error && request->detailed)
		add_optional(request, trial, detailed_counters, G_N_ELEMENTS(detailed_counters));
	tallytrace_sums_destroy(trial);
	return !error;
}

static int follow(void *sums, pid_t pid)
{
	return tallytrace_sums_follow(sums, pid, 0);
}

struct tallytrace_sums *request_start(const struct request *request, unsigned int by, pid_t child)
{
	unsigned int flags = !by || (by & ~BY_INSTANCES) ? TALLYTRACE_SUMS_DELAY : 0;
	struct tallytrace_sums *sums = NULL;
	int error = create(request, by ?: TALLYTRACE_BY_CPU, flags, (unsigned int)request->max_rows,
			   &sums);

	for (size_t i = 0; !error && i < request->cgroups->len; i++)
		error = tallytrace_sums_add_cgroup(sums, request->cgroups->pdata[i]);
	if (!error && child)
		error = tallytrace_sums_follow(sums, child, TALLYTRACE_FOLLOW_FROM_EXEC);
	if (error || targets_follow(&request->targets, follow, sums) || tallytrace_sums_start(sums))
		g_clear_pointer(&sums, tallytrace_sums_destroy);
	return sums;
}

// SPDX-License-Identifier: MIT
/* tallytrace explain */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/analysis.h"
#include "cmd/commands.h"
#include "cmd/options.h"
#include "passes/explain.h"
#include "render/render.h"
#include "table/table.h"
#include "trace/locate.h"
#include "util/message.h"
#include "util/status.h"
#include "util/suggest.h"

#define TEXT_EVENTS 50

static const char usage[] =
	"Usage: tallytrace explain [OPTION...] TRACE [INSTANCE|NAME]\n"
	"\n"
	"Shows one system call, span or interrupt event by event: the one with this number in\n"
	"the report, or the worst of this name, or else the call that fired the snapshot,\n"
	"or else the worst system call.\n"
	"\n"
	"  -s, --sort COUNTER   what \"worst\" goes by; the default is instructions, or cycles, or time\n"
	"  -n, --limit N        events to show (50); 0 for all\n"
	"      --json, --csv    for programs\n"
	"  -o, --output FILE    write to this file\n";

static const struct option options[] = { { "sort", required_argument, NULL, OPTION_SORT },
					 { "limit", required_argument, NULL, OPTION_LIMIT },
					 { "json", no_argument, NULL, OPTION_JSON },
					 { "csv", no_argument, NULL, OPTION_CSV },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

struct search {
	const struct analysis *analysis;
	const char *word; /* NULL for any system call */
	uint64_t id; /* 0 unless the word is a number */
	struct instance *found;
	uint64_t exit_id; /* the event that should have ended @firing */
	struct instance
		*firing; /* the last call up to then of the thread that fired the snapshot */
};

static bool is_worse(const struct instance *a, const struct instance *b, size_t metric)
{
	bool a_whole = !(a->missing & METRIC_BIT(metric)),
	     b_whole = !(b->missing & METRIC_BIT(metric));

	return a_whole != b_whole ? a_whole : a->counts[metric] > b->counts[metric];
}

static bool may_have_fired(const struct analysis *analysis, const struct thread *thread,
			   uint64_t time)
{
	const struct stored_manifest *manifest = &analysis->facts.manifest;

	return manifest->fired_by.call && thread && thread->tid == manifest->fired_by.tid &&
	       time <= manifest->fired_by.time;
}

static void on_instance(void *observer, const struct instance *instance)
{
	struct search *search = observer;
	const struct group *group = instance->group;

	if (!search->word && may_have_fired(search->analysis, instance->thread, instance->end) &&
	    group->kind == GROUP_CALL) {
		free(search->firing);
		search->firing = instance_copy(search->analysis, instance);
	}
	if (search->id	 ? instance->id != search->id :
	    search->word ? strcmp(group->name, search->word) != 0 :
			   group->kind != GROUP_CALL || group == search->analysis->tracer_calls)
		return;
	if (search->found && !is_worse(instance, search->found, search->analysis->instance_sort))
		return;
	free(search->found);
	search->found = instance_copy(search->analysis, instance);
}

/* The call that fired is the one that the thread's last call event up to then has ended. */
static void on_step(void *observer, const struct step *step)
{
	struct search *search = observer;
	enum event_kind kind = step->event->kind;

	if ((kind != EVENT_CALL_ENTRY && kind != EVENT_CALL_EXIT) ||
	    !may_have_fired(search->analysis, step->thread, step->event->time))
		return;
	search->exit_id = kind == EVENT_CALL_EXIT ? step->id : 0;
}

static bool has_fired(const struct search *search)
{
	const struct analysis *analysis = search->analysis;
	const struct instance *call = search->firing;
	const char *name = analysis->facts.manifest.fired_by.call;

	if (!call || call->last_id != search->exit_id)
		return false;
	if (call->group == analysis->tracer_calls)
		return strstr(name, "write");
	return !strcmp(name, call->group->name) ||
	       (g_str_has_prefix(call->group->name, "compat_") &&
		!strcmp(name, call->group->name + strlen("compat_")));
}

static void prefer_firing(struct search *search, struct document *document)
{
	const struct stored_manifest *manifest = &search->analysis->facts.manifest;
	char *note;

	if (search->word || !manifest->fired_by.call)
		return;
	if (has_fired(search)) {
		free(search->found);
		search->found = instance_copy(search->analysis, search->firing);
		document_note(document, "This call fired the snapshot.");
		return;
	}
	note = g_strdup_printf(
		"The call that fired the snapshot, %s in thread %d, is not in it. This is the worst call instead.",
		manifest->fired_by.call, manifest->fired_by.tid);
	document_note(document, note);
	free(note);
}

static void complain_of_search(const struct search *search)
{
	const struct analysis *analysis = search->analysis;
	GPtrArray *names = g_ptr_array_new();
	char *hint;

	for (size_t i = 0; analysis->facts.cut && i < analysis->notes->len; i++)
		complain("note: %s", (char *)analysis->notes->pdata[i]);
	if (!search->word) {
		complain("%s holds no system call; name a span or an interrupt", analysis->folder);
		return;
	}
	if (search->id) {
		complain("%s has no instance %s; tallytrace report --table worst lists some",
			 analysis->folder, search->word);
		return;
	}
	for (size_t i = 0; i < analysis->groups->len; i++) {
		const struct group *group = analysis->groups->pdata[i];

		if (group->count > group->no_entry)
			g_ptr_array_add(names, group->name);
	}
	hint = suggestion(search->word, names);
	complain("no call, span or interrupt called \"%s\" begins in %s; %s", search->word,
		 analysis->folder, hint);
	free(hint);
	g_ptr_array_unref(names);
}

static bool run_explain(const struct command_line *line)
{
	struct search search = { .word = line->operands->len > 1 ? line->operands->pdata[1] :
								   NULL };
	struct analysis_options settings = { .sort = line->sort,
					     .no_symbols = true,
					     .on_step = on_step,
					     .on_instance = on_instance,
					     .observer = &search };
	struct document document;
	struct analysis *analysis;
	char *folder;
	bool good;

	if (line->operands->len < 1 || line->operands->len > 2) {
		complain(
			"explain takes a trace, and then at most one instance or name; see tallytrace explain --help");
		return false;
	}
	if (search.word && !search.word[strspn(search.word, "0123456789")])
		search.id = strtoull(search.word, NULL, 10);
	document_init(&document);
	folder = locate_trace(line->operands->pdata[0]);
	analysis = folder ? analysis_open(folder, &settings) : NULL;
	search.analysis = analysis;
	good = analysis && analysis_run(analysis);
	if (good) {
		prefer_firing(&search, &document);
		analysis_drop_counts(analysis);
	}
	if (good && !search.found)
		complain_of_search(&search);
	good = good && search.found;
	if (good)
		tell_story(&document, analysis, search.found, row_limit(line, TEXT_EVENTS));
	good = good && render_document(line->output, &document, line->format);
	document_clear(&document);
	free(search.found);
	free(search.firing);
	analysis_destroy(analysis);
	free(folder);
	return good;
}

int cmd_explain(int argc, char **argv)
{
	struct command_line line = { .usage = usage, .options = options };
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING)
		status = run_explain(&line) ? 0 : STATUS_ERROR;
	g_ptr_array_unref(line.operands);
	return status;
}

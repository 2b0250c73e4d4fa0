// SPDX-License-Identifier: MIT
/* tallytrace explain */
#include <stdlib.h>
#include <string.h>

#include "locate.h"
#include "options.h"
#include "report.h"
#include "story.h"

#define TEXT_EVENTS 50

static const char usage[] =
	"Usage: tallytrace explain [OPTION...] TRACE [INSTANCE|NAME]\n"
	"\n"
	"Shows one system call, span or interrupt event by event: the one with this number in\n"
	"the report, or the worst of this name, or else the worst system call.\n"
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
};

static bool is_worse(const struct instance *a, const struct instance *b, size_t metric)
{
	bool a_whole = !(a->missing & METRIC_BIT(metric)),
	     b_whole = !(b->missing & METRIC_BIT(metric));

	return a_whole != b_whole ? a_whole : a->counts[metric] > b->counts[metric];
}

static void on_instance(void *observer, const struct instance *instance)
{
	struct search *search = observer;
	const struct group *group = instance->group;

	if (search->id	 ? instance->id != search->id :
	    search->word ? strcmp(group->name, search->word) != 0 :
			   group->kind != GROUP_CALL)
		return;
	if (search->found && !is_worse(instance, search->found, search->analysis->instance_sort))
		return;
	free(search->found);
	search->found = instance_copy(search->analysis, instance);
}

static void complain_of_search(const struct search *search)
{
	const struct analysis *analysis = search->analysis;
	struct list names = {};
	char *hint;

	if (!search->word) {
		complain("%s holds no system call; name a span or an interrupt", analysis->folder);
		return;
	}
	if (search->id) {
		complain("%s has no instance %s; tallytrace report --table worst lists some",
			 analysis->folder, search->word);
		return;
	}
	for (size_t i = 0; i < analysis->groups.count; i++) {
		const struct group *group = analysis->groups.items[i];

		if (group->count)
			list_add(&names, group->name);
	}
	hint = suggestion(search->word, &names);
	complain("no call, span or interrupt called \"%s\" begins in %s; %s", search->word,
		 analysis->folder, hint);
	free(hint);
	list_clear(&names, NULL);
}

static bool run_explain(const struct command_line *line)
{
	struct search search = { .word = line->operands.count > 1 ? line->operands.items[1] :
								    NULL };
	struct analysis_options settings = { .sort = line->sort,
					     .no_symbols = true,
					     .on_instance = on_instance,
					     .observer = &search };
	struct document document = {};
	struct analysis *analysis;
	char *folder;
	bool good;

	if (line->operands.count < 1 || line->operands.count > 2) {
		complain(
			"explain takes a trace, and then at most one instance or name; see tallytrace explain --help");
		return false;
	}
	if (search.word && !search.word[strspn(search.word, "0123456789")])
		search.id = strtoull(search.word, NULL, 10);
	folder = locate_trace(line->operands.items[0]);
	analysis = folder ? analysis_open(folder, &settings) : NULL;
	search.analysis = analysis;
	good = analysis && analysis_run(analysis);
	if (good && !search.found)
		complain_of_search(&search);
	good = good && search.found &&
	       tell_story(&document, analysis, search.found, row_limit(line, TEXT_EVENTS)) &&
	       output_document(line->output, &document, line->format);
	document_clear(&document);
	free(search.found);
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
	list_clear(&line.operands, NULL);
	return status;
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/pass.h"
#include "passes/find-instance.h"
#include "util/message.h"
#include "util/suggest.h"

struct search {
	const struct analysis *analysis;
	const char *word; /* NULL for any system call */
	uint64_t id; /* 0 unless the word is a number */
	struct instance *found;
	enum group_kind fired_kind; /* of what fired the snapshot */
	uint64_t exit_id; /* the event that should have ended @firing */
	/* This is the last of that kind that the manifest's thread ended before the snapshot fired. */
	struct instance *firing;
	bool is_sure; /* @firing is known to be the one, with no need for @exit_id */
};

static bool is_worse(const struct analysis *analysis, const struct instance *a,
		     const struct instance *b)
{
	bool a_known = instance_cost_is_known(analysis, a);

	if (a_known != instance_cost_is_known(analysis, b))
		return a_known;
	return instance_cost(analysis, a) > instance_cost(analysis, b);
}

static bool may_have_fired(const struct analysis *analysis, const struct thread *thread,
			   uint64_t time)
{
	const struct stored_manifest *manifest = &analysis->facts.manifest;

	return manifest->fired_by.name && thread && thread->tid == manifest->fired_by.tid &&
	       time <= manifest->fired_by.time;
}

/*
 * --when has a return probe of its own. In the kernel that one runs before the recording's, so the
 * manifest's time lies inside the call that fired, and that is the first such call to end.
 */
static bool is_firing(struct search *search, const struct instance *instance)
{
	const struct stored_manifest *manifest = &search->analysis->facts.manifest;
	const struct group *group = instance->group;

	if (group->kind != search->fired_kind || search->is_sure)
		return false;
	if (group->kind != GROUP_FUNCTION || group->in_program)
		return may_have_fired(search->analysis, instance->thread, instance->end);
	search->is_sure = may_have_fired(search->analysis, instance->thread, instance->begin) &&
			  instance->whole && instance->end >= manifest->fired_by.time &&
			  !strcmp(group->name, manifest->fired_by.name);
	return search->is_sure;
}

static void on_instance(void *state, const struct instance *instance)
{
	struct search *search = state;
	const struct group *group = instance->group;

	if (!search->word && is_firing(search, instance)) {
		free(search->firing);
		search->firing = instance_copy(search->analysis, instance);
	}
	if (search->id	 ? instance->id != search->id :
	    search->word ? strcmp(group->name, search->word) != 0 :
			   group->kind != GROUP_CALL || group == search->analysis->tracer_calls)
		return;
	if (search->found && !is_worse(search->analysis, instance, search->found))
		return;
	free(search->found);
	search->found = instance_copy(search->analysis, instance);
}

/*
 * The manifest has a time just after the end of what fired. So remember the thread's last event of
 * that kind up to then, which must be that end.
 */
static void on_step(void *state, const struct step *step)
{
	struct search *search = state;
	enum event_kind kind = step->event->kind;
	enum event_kind begin = search->fired_kind == GROUP_CALL ? EVENT_CALL_ENTRY :
				search->fired_kind == GROUP_SPAN ? EVENT_SPAN_BEGIN :
								   EVENT_FUNCTION_ENTRY;

	if ((kind == begin || kind == begin + 1) &&
	    may_have_fired(search->analysis, step->thread, step->event->time))
		search->exit_id = kind == begin ? 0 : step->id;
}

static void *create(struct analysis *analysis)
{
	const char *subject = analysis->facts.manifest.fired_by.subject;
	struct search *search = g_new0(struct search, 1);

	search->fired_kind = !g_strcmp0(subject, "span")     ? GROUP_SPAN :
			     !g_strcmp0(subject, "function") ? GROUP_FUNCTION :
							       GROUP_CALL;
	search->analysis = analysis;
	return search;
}

static void destroy(void *state)
{
	struct search *search = state;

	free(search->found);
	free(search->firing);
	free(search);
}

static const struct pass search_pass = {
	.create = create,
	.on_step = on_step,
	.on_instance = on_instance,
	.destroy = destroy,
};

static bool has_fired(const struct search *search)
{
	const struct analysis *analysis = search->analysis;
	const struct instance *call = search->firing;
	const char *name = analysis->facts.manifest.fired_by.name;

	if (!call || (call->last_id != search->exit_id && !search->is_sure))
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

	if (search->word || !manifest->fired_by.name)
		return;
	if (has_fired(search)) {
		free(search->found);
		search->found = instance_copy(search->analysis, search->firing);
		note = g_strdup_printf("This %s fired the snapshot.", manifest->fired_by.subject);
	} else {
		note = g_strdup_printf(
			"The %s that fired the snapshot, %s in thread %d, is not in it. This is the worst call instead.",
			manifest->fired_by.subject, manifest->fired_by.name,
			manifest->fired_by.tid);
	}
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

struct instance *find_instance(struct analysis *analysis, const char *word,
			       struct document *document)
{
	struct search *search = analysis_add_pass(analysis, &search_pass, NULL);

	search->word = word;
	if (word && !word[strspn(word, "0123456789")])
		search->id = strtoull(word, NULL, 10);
	if (!analysis_run(analysis))
		return NULL;
	prefer_firing(search, document);
	if (!search->found)
		complain_of_search(search);
	return search->found;
}

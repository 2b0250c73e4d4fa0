// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <glib.h>

#include "analysis/cgroups.h"
#include "util/message.h"

#define ROOT_ID 1

/* An event from the end of a trace may still tell the path, so this is not the last word. */
static void name_cgroup(const struct analysis *analysis, struct cgroup *cgroup)
{
	const char *path = g_hash_table_lookup(analysis->cgroup_paths,
					       GUINT_TO_POINTER(cgroup->id));

	free(cgroup->name);
	cgroup->name = path	  ? g_strdup(path) :
		       cgroup->id ? g_strdup_printf("[cgroup %u]", cgroup->id) :
				    g_strdup("[unknown]");
}

static struct cgroup *cgroup_of(struct analysis *analysis, uint32_t id)
{
	struct cgroup *cgroup = g_hash_table_lookup(analysis->cgroup_index, GUINT_TO_POINTER(id));

	if (cgroup)
		return cgroup;
	cgroup = g_malloc0(sizeof(*cgroup) + analysis->width * sizeof(uint64_t));
	cgroup->id = id;
	name_cgroup(analysis, cgroup);
	g_ptr_array_add(analysis->cgroups, cgroup);
	g_hash_table_insert(analysis->cgroup_index, GUINT_TO_POINTER(id), cgroup);
	return cgroup;
}

static void leave(const struct analysis *analysis, const struct thread *thread,
		  struct cgroup *cgroup)
{
	counts_add(cgroup->totals, thread->own, analysis->width);
	cgroup->lacked |= thread->lacked;
}

/* A cgroup gets a thread's counts when that leaves it, less those that it had when it joined. */
static void move(const struct analysis *analysis, struct thread *thread, struct cgroup *to)
{
	if (thread->cgroup)
		leave(analysis, thread, thread->cgroup);
	for (size_t i = 0; thread->cgroup && i < analysis->width; i++)
		to->totals[i] -= thread->own[i];
	thread->cgroup = to;
}

void cgroups_observe(struct analysis *analysis, struct step *step)
{
	struct thread *thread = step->thread;
	uint32_t id = event_cgroup(step->event);

	step->cgroup = thread ? thread->cgroup : NULL;
	if (!id || !thread || !thread->tid || (step->cgroup && step->cgroup->id == id))
		return;
	/* Between sched_switch and the switch itself, the contexts are the previous thread's. */
	if (thread->tid != NO_TID && event_tid(step->event) != thread->tid)
		return;
	step->cgroup = cgroup_of(analysis, id);
	if (thread->tid != NO_TID)
		move(analysis, thread, step->cgroup);
}

void cgroups_learn(struct analysis *analysis, const struct event *event)
{
	uint32_t id = (uint32_t)event_number(event, CGROUP_ID);
	struct cgroup *cgroup = g_hash_table_lookup(analysis->cgroup_index, GUINT_TO_POINTER(id));

	/* The other hierarchies are those of cgroup v1, which have ids of their own. */
	if (event_number(event, CGROUP_HIERARCHY))
		return;
	g_hash_table_insert(analysis->cgroup_paths, GUINT_TO_POINTER(id),
			    g_strdup(event_text(event, CGROUP_PATH)));
	if (cgroup)
		name_cgroup(analysis, cgroup);
}

void cgroups_finish(struct analysis *analysis)
{
	size_t nameless = 0;

	for (size_t i = 0; analysis->facts.has_cgroups && i < analysis->threads->len; i++) {
		const struct thread *thread = analysis->threads->pdata[i];

		if (thread_is_listed(thread))
			leave(analysis, thread, thread->cgroup ?: cgroup_of(analysis, 0));
	}
	for (size_t i = 0; i < analysis->cgroups->len; i++) {
		const struct cgroup *cgroup = analysis->cgroups->pdata[i];

		nameless += cgroup->id && *cgroup->name != '/';
	}
	if (nameless)
		add_note(
			analysis->notes,
			"The trace lacks the paths of some cgroups (%zu), so they go by their folders' inode numbers.",
			nameless);
}

static void destroy_cgroup(void *cgroup)
{
	free(((struct cgroup *)cgroup)->name);
	free(cgroup);
}

static void copy_path(void *id, void *path, void *paths)
{
	g_hash_table_insert(paths, id, g_strdup(path));
}

void cgroups_init(struct analysis *analysis)
{
	analysis->cgroups = g_ptr_array_new_with_free_func(destroy_cgroup);
	analysis->cgroup_index = g_hash_table_new(NULL, NULL);
	analysis->cgroup_paths = g_hash_table_new_full(NULL, NULL, NULL, free);
	copy_path(GUINT_TO_POINTER(ROOT_ID), "/", analysis->cgroup_paths);
	if (analysis->facts.manifest.cgroups)
		g_hash_table_foreach(analysis->facts.manifest.cgroups, copy_path,
				     analysis->cgroup_paths);
}

void cgroups_clear(struct analysis *analysis)
{
	g_hash_table_unref(analysis->cgroup_paths);
	g_hash_table_unref(analysis->cgroup_index);
	g_ptr_array_unref(analysis->cgroups);
}

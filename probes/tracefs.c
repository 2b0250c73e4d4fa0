// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's list of trace events is not exported, so we read it from a mount of our own. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/trace_events.h>

#include "ctf/text.h"
#include "probes/tracefs.h"

#ifdef CONFIG_EVENT_TRACING
struct listing {
	struct dir_context context;
	struct ctf_text names; /* each with its NUL */
};

struct walk {
	struct path root;
	bool syscalls;
	int (*visit)(struct trace_event_call *call);
};

#define for_each_name(name, listing)                                                             \
	for (name = (listing).names.data; name != (listing).names.data + (listing).names.length; \
	     name += strlen(name) + 1)

static bool note_folder(struct dir_context *context, const char *name, int length, loff_t position,
			u64 inode, unsigned int type)
{
	struct listing *listing = container_of(context, struct listing, context);

	if (type == DT_DIR && name[0] != '.') {
		ctf_append(&listing->names, name, length);
		ctf_append(&listing->names, "", 1);
	}
	return !listing->names.error;
}

/* Names are collected first: looking one up takes a lock that nests outside the folder's. */
static int list_folders(struct listing *listing, const struct walk *walk, const char *system)
{
	char path[sizeof("events/") + NAME_MAX];
	struct file *file;
	int ret;

	snprintf(path, sizeof(path), "events/%s", system);
	file = file_open_root(&walk->root, path, O_RDONLY | O_DIRECTORY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);
	ret = iterate_dir(file, &listing->context);
	fput(file);
	/* Some kernels' tracefs reports success as 1. */
	return ret < 0 ? ret : listing->names.error;
}

static int visit_event(const struct walk *walk, const char *system, const char *name)
{
	struct trace_event_file *file = trace_get_event_file(NULL, system, name);
	struct trace_event_call *call;
	int ret = 0;

	/* It was a module's, and has gone; or it is one of ftrace's own. */
	if (IS_ERR(file))
		return 0;
	call = file->event_call;
	if (!(call->flags & TRACE_EVENT_FL_DYNAMIC) && !(walk->syscalls && call->module))
		ret = walk->visit(call);
	trace_put_event_file(file);
	return ret;
}

static int visit_system(const struct walk *walk, const char *system)
{
	struct listing events = { .context.actor = note_folder };
	int ret = list_folders(&events, walk, system);
	const char *name;

	if (ret == -ENOENT)
		ret = 0;
	for_each_name(name, events)
		ret = ret ?: visit_event(walk, system, name);
	ctf_text_free(&events.names);
	return ret;
}

static int visit_systems(const struct walk *walk)
{
	struct listing systems = { .context.actor = note_folder };
	int ret = list_folders(&systems, walk, "");
	const char *name;

	for_each_name(name, systems)
		if (!ret && walk->syscalls == !strcmp(name, "syscalls"))
			ret = visit_system(walk, name);
	ctf_text_free(&systems.names);
	return ret;
}

int lttng_walk_events(bool syscalls, int (*visit)(struct trace_event_call *call))
{
	struct file_system_type *type = get_fs_type("tracefs");
	struct walk walk = { .syscalls = syscalls, .visit = visit };
	int ret;

	if (!type)
		return -ENODEV;
	walk.root.mnt = vfs_kern_mount(type, 0, type->name, NULL);
	module_put(type->owner);
	if (IS_ERR(walk.root.mnt))
		return PTR_ERR(walk.root.mnt);
	walk.root.dentry = walk.root.mnt->mnt_root;
	ret = visit_systems(&walk);
	mntput(walk.root.mnt);
	return ret;
}
#else
int lttng_walk_events(bool syscalls, int (*visit)(struct trace_event_call *call))
{
	return 0;
}
#endif

// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "sidecar/file-watch.h"
#include "sidecar/format.h"
#include "sidecar/map-scan.h"

/* This bounds the descriptors that are held for containers' /tmp. */
#define FOLDERS_MAX 64

/* A process of a whole-system recording that has not run yet. Most never do. */
struct sleeper {
	struct timespec cpu_time;
	GArray *mappings; /* of struct found_mapping, which own their paths */
};

/* A process with code in anonymous memory. */
struct jit {
	int folder; /* its own /tmp, which this keeps reachable after a container's end; or -1 */
	uint32_t own_pid; /* as it sees it */
};

struct file_watch {
	struct copier *copier;
	pid_t root;
	bool will_exec;
	GHashTable *parents; /* of the followed processes that have started and not ended */
	GHashTable *sleepers, *jits; /* by pid */
	unsigned int folders;
};

static void clear_mapping(void *mapping)
{
	free((char *)((struct found_mapping *)mapping)->path);
}

static void destroy_sleeper(void *item)
{
	g_array_unref(((struct sleeper *)item)->mappings);
	free(item);
}

static void destroy_jit(void *item)
{
	struct jit *jit = item;

	if (jit->folder >= 0)
		close(jit->folder);
	free(jit);
}

struct file_watch *file_watch_create(struct copier *copier, pid_t root, bool will_exec)
{
	struct file_watch *watch = g_new0(struct file_watch, 1);

	watch->copier = copier;
	watch->root = root;
	watch->will_exec = will_exec;
	watch->parents = g_hash_table_new(NULL, NULL);
	watch->sleepers = g_hash_table_new_full(NULL, NULL, NULL, destroy_sleeper);
	watch->jits = g_hash_table_new_full(NULL, NULL, NULL, destroy_jit);
	return watch;
}

void file_watch_destroy(struct file_watch *watch)
{
	g_hash_table_unref(watch->jits);
	g_hash_table_unref(watch->sleepers);
	g_hash_table_unref(watch->parents);
	free(watch);
}

uint32_t file_watch_parent(const struct file_watch *watch, uint32_t pid)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(watch->parents, GUINT_TO_POINTER(pid)));
}

static bool is_followed(const struct file_watch *watch, uint32_t pid)
{
	return watch->root < 0 || (pid_t)pid == watch->root || file_watch_parent(watch, pid);
}

/* Returns -1 if the process has the /tmp that we have. */
static int open_its_tmp(const struct found_mapping *mapping)
{
	g_auto(GStrv) roots = mapped_file_roots(mapping);
	struct stat theirs, ours;
	int fd = -1;

	for (char **root = roots; fd < 0 && *root; root++) {
		g_autofree char *folder = g_strconcat(*root, "/tmp", NULL);

		fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	if (fd < 0 || fstat(fd, &theirs) || stat("/tmp", &ours) || ours.st_dev != theirs.st_dev ||
	    ours.st_ino != theirs.st_ino)
		return fd;
	close(fd);
	return -1;
}

static void add_jit(struct file_watch *watch, const struct found_mapping *mapping)
{
	struct jit jit = { watch->folders < FOLDERS_MAX ? open_its_tmp(mapping) : -1,
			   innermost_pid(mapping->entry) ?: mapping->pid };

	watch->folders += jit.folder >= 0;
	g_hash_table_insert(watch->jits, GUINT_TO_POINTER(mapping->pid),
			    g_memdup2(&jit, sizeof(jit)));
}

/* We are root and anybody can write to /tmp, so only a regular file is opened, through no link. */
static void copy_jit_map(void *pid, void *item, void *data)
{
	const struct jit *jit = item;
	g_autofree char *name = g_strdup_printf("%s" SIDECAR_JIT_MAP,
						jit->folder < 0 ? "/tmp/" : "", jit->own_pid);
	struct stat status;
	int fd;

	if (fstatat(jit->folder, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return;
	fd = openat(jit->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0)
		copier_add_jit_map(((struct file_watch *)data)->copier, fd, GPOINTER_TO_UINT(pid));
}

/* These are the kernel's own pages, which have no id and are no compiler's either. */
static bool is_special(const char *path)
{
	static const char *const names[] = { VDSO_PATH,	  "[vsyscall]", "[uprobes]",
					     "[vectors]", "[sigpage]",	NULL };

	return g_strv_contains(names, path);
}

static void take(struct file_watch *watch, const struct found_mapping *mapping, bool is_new)
{
	if (strcmp(mapping->id, "-") != 0)
		copier_add_file(watch->copier, mapping, is_new);
	else if (!is_special(mapping->path) &&
		 !g_hash_table_contains(watch->jits, GUINT_TO_POINTER(mapping->pid)))
		add_jit(watch, mapping);
}

/* A process that is gone has the time 0. */
static struct timespec cpu_time_of(uint32_t pid)
{
	struct timespec time = {};
	clockid_t clock;

	if (!clock_getcpuclockid((pid_t)pid, &clock))
		clock_gettime(clock, &time);
	return time;
}

static void put_off(struct file_watch *watch, const struct found_mapping *mapping)
{
	struct sleeper *sleeper = g_hash_table_lookup(watch->sleepers,
						      GUINT_TO_POINTER(mapping->pid));
	struct found_mapping kept = *mapping;

	if (!sleeper) {
		sleeper = g_new0(struct sleeper, 1);
		sleeper->cpu_time = cpu_time_of(mapping->pid);
		sleeper->mappings = g_array_new(false, false, sizeof(kept));
		g_array_set_clear_func(sleeper->mappings, clear_mapping);
		g_hash_table_insert(watch->sleepers, GUINT_TO_POINTER(mapping->pid), sleeper);
	}
	kept.path = g_strdup(mapping->path);
	g_array_append_val(sleeper->mappings, kept);
}

void file_watch_map(struct file_watch *watch, const struct found_mapping *mapping, bool is_new)
{
	if (!is_followed(watch, mapping->pid))
		return;
	if (!is_new && watch->root < 0)
		put_off(watch, mapping);
	else if (is_new || !watch->will_exec)
		take(watch, mapping, is_new);
}

void file_watch_fork(struct file_watch *watch, uint32_t pid, uint32_t parent)
{
	if (is_followed(watch, parent))
		g_hash_table_insert(watch->parents, GUINT_TO_POINTER(pid),
				    GUINT_TO_POINTER(parent));
}

static gboolean take_if_it_ran(void *pid, void *item, void *watch)
{
	const struct sleeper *sleeper = item;
	struct timespec now = cpu_time_of(GPOINTER_TO_UINT(pid));
	bool ran = now.tv_sec != sleeper->cpu_time.tv_sec ||
		   now.tv_nsec != sleeper->cpu_time.tv_nsec;

	for (size_t i = 0; ran && i < sleeper->mappings->len; i++)
		take(watch, &g_array_index(sleeper->mappings, struct found_mapping, i), false);
	return ran;
}

void file_watch_exit(struct file_watch *watch, uint32_t pid)
{
	void *key = GUINT_TO_POINTER(pid), *sleeper = g_hash_table_lookup(watch->sleepers, key);
	struct jit *jit;

	if (sleeper && take_if_it_ran(key, sleeper, watch))
		g_hash_table_remove(watch->sleepers, key);
	g_hash_table_remove(watch->parents, key);
	jit = g_hash_table_lookup(watch->jits, key);
	if (!jit)
		return;
	copy_jit_map(key, jit, watch);
	watch->folders -= jit->folder >= 0;
	g_hash_table_remove(watch->jits, key);
}

void file_watch_poll(struct file_watch *watch)
{
	g_hash_table_foreach_remove(watch->sleepers, take_if_it_ran, watch);
}

void file_watch_save(struct file_watch *watch)
{
	file_watch_poll(watch);
	g_hash_table_foreach(watch->jits, copy_jit_map, watch);
}

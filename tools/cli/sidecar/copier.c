// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "sidecar/copier.h"
#include "sidecar/elf-copy.h"
#include "sidecar/folder.h"
#include "sidecar/format.h"
#include "util/debug-file.h"

#define PARTIAL ".partial-copy"
/* This bounds the descriptors that wait in the queue. Files behind those are opened in their turn. */
#define HELD_MAX 64
/* This bounds the memory of a recording that goes on for months. */
#define FILES_MAX 65536

#define NO_ROOM "the limit on copies was reached"
#define GONE	"the file was gone before it could be opened"

struct job {
	struct found_mapping mapping; /* has no path if the job is a JIT map */
	int fd; /* or -1 */
	GBytes *image; /* of the vDSO */
};

struct copier {
	int folder;
	GThreadPool *pool;
	uint64_t limit, used; /* only the thread changes @used */
	/* In a flight recording: from the name of each copy that awaits a snapshot to its GBytes. */
	GHashTable *unsaved;
	GMutex lock; /* over the rest */
	GCond idle;
	unsigned int waiting; /* jobs */
	int held; /* descriptors that those have opened; atomic */
	GHashTable *ids; /* from each id that was added to why it has no copy, or to NULL */
};

/* What to write. It is @image, or else the parts of @elf that matter, or else all of @fd. */
struct content {
	GBytes *image;
	Elf *elf;
	bool with_dwarf;
	int fd;
	uint64_t size;
};

static bool write_content(int to, const struct content *content)
{
	off_t done = 0;

	if (content->image)
		return write(to, g_bytes_get_data(content->image, NULL), content->size) ==
		       (ssize_t)content->size;
	if (content->elf)
		return elf_copy(content->elf, content->with_dwarf, to);
	while ((uint64_t)done < content->size) {
		if (sendfile(to, content->fd, &done, content->size - (uint64_t)done) <= 0)
			return false;
	}
	return true;
}

static uint64_t size_of(int folder, const char *name)
{
	struct stat status;

	return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) ?
		       0 :
		       (uint64_t)status.st_size;
}

static bool write_file(struct copier *copier, const char *name, const struct content *content)
{
	int fd = side_file_create(copier->folder, PARTIAL), error;
	bool good = fd >= 0 && write_content(fd, content);

	good = fd >= 0 && !close(fd) && good &&
	       !renameat(copier->folder, PARTIAL, copier->folder, name);
	error = errno;
	if (!good)
		unlinkat(copier->folder, PARTIAL, 0);
	errno = error;
	return good;
}

static bool keep_in_memory(struct copier *copier, const char *name, const struct content *content)
{
	int fd = memfd_create(name, MFD_CLOEXEC);
	g_autoptr(GMappedFile) file = NULL;

	if (fd < 0)
		return false;
	if (write_content(fd, content))
		file = g_mapped_file_new_from_fd(fd, false, NULL);
	close(fd);
	if (file)
		g_hash_table_insert(copier->unsaved, g_strdup(name), g_mapped_file_get_bytes(file));
	return file;
}

/* Returns NULL, or why it failed. */
static const char *store(struct copier *copier, const char *name, const struct content *content)
{
	GBytes *unsaved = copier->unsaved ? g_hash_table_lookup(copier->unsaved, name) : NULL;
	uint64_t replaced = unsaved ? g_bytes_get_size(unsaved) : size_of(copier->folder, name);
	uint64_t others = copier->used - MIN(copier->used, replaced);

	if (content->size > copier->limit - others)
		return NO_ROOM;
	errno = 0;
	if (!(copier->unsaved ? keep_in_memory : write_file)(copier, name, content))
		return errno && errno != ENOENT ? g_strerror(errno) :
						  "it could not be read or written";
	copier->used = others + content->size;
	return NULL;
}

static const char *store_elf(struct copier *copier, const char *id, const char *suffix, int fd,
			     bool may_have_dwarf)
{
	g_autofree char *name = g_strconcat(id, suffix, NULL);
	Elf *elf = elf_open_fd(fd, ELF_C_READ);
	uint64_t bare = elf ? elf_copy_size(elf, false) : 0,
		 full = elf ? elf_copy_size(elf, true) : 0;
	struct content content = { .elf = bare ? elf : NULL, .fd = fd };
	const char *problem;

	content.with_dwarf = may_have_dwarf && full - bare <= COPIED_LINES_MAX &&
			     copier->used + full <= copier->limit / 2;
	content.size = content.with_dwarf ? full : bare;
	if (!bare)
		content.size = size_of(fd, "");
	problem = store(copier, name, &content);
	elf_end(elf);
	return problem;
}

static void store_debug_file(struct copier *copier, const struct job *job)
{
	g_auto(GStrv) roots = mapped_file_roots(&job->mapping);
	g_autofree char *path = NULL;
	Elf *elf = elf_open_fd(job->fd, ELF_C_READ);
	int fd = -1;

	for (char **root = roots; elf && !elf_has_dwarf(elf) && fd < 0 && *root; root++) {
		free(path);
		path = debug_file_find(elf, *root, job->mapping.path);
		fd = path ? open_regular(path) : -1;
	}
	elf_end(elf);
	if (fd < 0)
		return;
	/* A distribution's lines would add megabytes to every trace, and can be installed later. */
	store_elf(copier, job->mapping.id, SIDECAR_DEBUG_SUFFIX, fd, !strstr(path, DEBUG_FOLDER));
	close(fd);
}

static const char *do_job(struct copier *copier, struct job *job)
{
	g_autofree char *name = NULL;
	const char *problem;

	if (!job->mapping.path) {
		name = g_strdup_printf(SIDECAR_JIT_MAP, job->mapping.pid);
		return store(copier, name,
			     &(struct content){ .fd = job->fd, .size = size_of(job->fd, "") });
	}
	if (job->image) {
		name = g_strconcat(job->mapping.id, SIDECAR_ELF_SUFFIX, NULL);
		return store(copier, name,
			     &(struct content){ job->image, .size = g_bytes_get_size(job->image) });
	}
	if (job->fd < 0)
		job->fd = mapped_file_open(&job->mapping);
	if (job->fd < 0)
		return GONE;
	problem = store_elf(copier, job->mapping.id, SIDECAR_ELF_SUFFIX, job->fd, true);
	if (!problem)
		store_debug_file(copier, job);
	return problem;
}

static void work(void *item, void *data)
{
	struct copier *copier = data;
	struct job *job = item;
	const char *problem;

	if (job->fd >= 0)
		g_atomic_int_add(&copier->held, -1);
	problem = do_job(copier, job);
	if (job->fd >= 0)
		close(job->fd);
	g_mutex_lock(&copier->lock);
	if (problem && job->mapping.path)
		g_hash_table_insert(copier->ids, g_strdup(job->mapping.id), (char *)problem);
	copier->waiting--;
	g_cond_broadcast(&copier->idle);
	g_mutex_unlock(&copier->lock);
	free((char *)job->mapping.path);
	free(job);
}

static void drop_bytes(void *bytes)
{
	g_bytes_unref(bytes);
}

struct copier *copier_create(int folder, bool on_demand)
{
	struct copier *copier = g_new0(struct copier, 1);
	struct statvfs disk;

	copier->folder = folder;
	copier->limit = COPIES_MAX;
	/* A file system with no blocks, such as ramfs, has no limit to report. */
	if (!fstatvfs(folder, &disk) && disk.f_blocks)
		copier->limit = MIN(COPIES_MAX, disk.f_bavail * disk.f_frsize / COPIES_DISK_SHARE);
	if (on_demand) {
		copier->limit = MIN(copier->limit, COPIES_IN_MEMORY_MAX);
		copier->unsaved = g_hash_table_new_full(g_str_hash, g_str_equal, free, drop_bytes);
	}
	copier->ids = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
	g_mutex_init(&copier->lock);
	g_cond_init(&copier->idle);
	copier->pool = g_thread_pool_new(work, copier, 1, true, NULL);
	return copier;
}

void copier_destroy(struct copier *copier)
{
	g_thread_pool_free(copier->pool, false, true);
	g_cond_clear(&copier->idle);
	g_mutex_clear(&copier->lock);
	g_clear_pointer(&copier->unsaved, g_hash_table_unref);
	g_hash_table_unref(copier->ids);
	free(copier);
}

/* Counts a job, unless @id needs none. @id is NULL for a JIT map. */
static bool admit(struct copier *copier, const char *id)
{
	void *problem = NULL;
	bool is_needed = true;

	g_mutex_lock(&copier->lock);
	/* A file that was gone too soon may be there for another process. */
	if (id && g_hash_table_lookup_extended(copier->ids, id, NULL, &problem))
		is_needed = !g_strcmp0(problem, GONE);
	else if (id)
		is_needed = g_hash_table_size(copier->ids) < FILES_MAX;
	if (id && is_needed)
		g_hash_table_insert(copier->ids, g_strdup(id), NULL);
	copier->waiting += is_needed;
	g_mutex_unlock(&copier->lock);
	return is_needed;
}

static void push(struct copier *copier, struct job *job)
{
	if (job->fd >= 0)
		g_atomic_int_inc(&copier->held);
	g_thread_pool_push(copier->pool, job, NULL);
}

void copier_add_file(struct copier *copier, const struct found_mapping *mapping, bool is_urgent)
{
	struct job *job;

	if (!admit(copier, mapping->id))
		return;
	job = g_new0(struct job, 1);
	job->mapping = *mapping;
	job->mapping.path = g_strdup(mapping->path);
	job->fd = is_urgent && g_atomic_int_get(&copier->held) < HELD_MAX ?
			  mapped_file_open(mapping) :
			  -1;
	job->image = strcmp(mapping->path, VDSO_PATH) ? NULL : mapped_vdso(mapping);
	push(copier, job);
}

void copier_add_jit_map(struct copier *copier, int fd, uint32_t pid)
{
	const struct job job = { .mapping.pid = pid, .fd = fd };

	admit(copier, NULL);
	push(copier, g_memdup2(&job, sizeof(job)));
}

void copier_finish(struct copier *copier, GHFunc visit, void *data)
{
	GHashTableIter each;
	void *id, *problem;

	g_mutex_lock(&copier->lock);
	while (copier->waiting)
		g_cond_wait(&copier->idle, &copier->lock);
	g_hash_table_iter_init(&each, copier->ids);
	while (g_hash_table_iter_next(&each, &id, &problem)) {
		if (problem)
			visit(id, problem, data);
	}
	g_mutex_unlock(&copier->lock);
}

static gboolean save(void *name, void *bytes, void *copier)
{
	return write_file(copier, name,
			  &(struct content){ bytes, .size = g_bytes_get_size(bytes) });
}

int copier_save(struct copier *copier)
{
	g_hash_table_foreach_remove(copier->unsaved, save, copier);
	return g_hash_table_size(copier->unsaved) ? -ENOSPC : 0;
}

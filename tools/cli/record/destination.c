// SPDX-License-Identifier: MIT
/* We are root, in a folder that others may write to, so no symbolic link in it is followed. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>

#include "record/destination.h"
#include "sidecar/format.h"
#include "sidecar/writer.h"
#include "util/message.h"
#include "util/sudo.h"

#define REPLACED ".replaced"

struct destination {
	char *path;
	int fd;
	int replaced; /* the folder REPLACED, or -1 */
	bool is_new;
};

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static GPtrArray *entries_of(int folder)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(free);
	struct dirent **entries;
	int count = scandirat(folder, ".", &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
			g_ptr_array_add(names, g_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
	return names;
}

static bool is_part_of_trace(const char *name)
{
	return !strcmp(name, "metadata") || !strcmp(name, SIDECAR_FOLDER) ||
	       !fnmatch(CHANNEL_NAME "_+([0-9])", name, FNM_EXTMATCH) ||
	       !fnmatch(SNAPSHOT_PREFIX "+([0-9])", name, FNM_EXTMATCH);
}

typedef void action(int parent, const char *name, bool is_folder);

static void remove_entry(int parent, const char *name, bool is_folder)
{
	unlinkat(parent, name, is_folder ? AT_REMOVEDIR : 0);
}

/*
 * The user can write to the folder, so a file with a second hard link may be somebody else's, and
 * must keep its owner.
 */
static void hand_over(int parent, const char *name, bool is_folder)
{
	int fd = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	(void)is_folder;
	if (fd < 0)
		return;
	if (!fstat(fd, &status) && (S_ISDIR(status.st_mode) || status.st_nlink == 1))
		give_to_sudo_user(fd);
	close(fd);
}

/* NOLINTNEXTLINE(misc-no-recursion): a trace has nothing below @depth. */
static void walk(int parent, const char *name, action *act, int depth)
{
	int folder = open_folder(parent, name);

	if (folder >= 0) {
		GPtrArray *names = entries_of(folder);

		for (size_t i = 0; depth && i < names->len; i++)
			walk(folder, names->pdata[i], act, depth - 1);
		g_ptr_array_unref(names);
		close(folder);
	}
	act(parent, name, folder >= 0);
}

static void walk_trace(int folder, action *act)
{
	GPtrArray *names = entries_of(folder);

	for (size_t i = 0; i < names->len; i++) {
		if (is_part_of_trace(names->pdata[i]))
			walk(folder, names->pdata[i], act, 1);
	}
	g_ptr_array_unref(names);
}

static int move_trace(int from, int to)
{
	GPtrArray *names = entries_of(from);
	int error = 0;

	for (size_t i = 0; !error && i < names->len; i++) {
		if (is_part_of_trace(names->pdata[i]) &&
		    renameat(from, names->pdata[i], to, names->pdata[i]))
			error = errno;
	}
	g_ptr_array_unref(names);
	return error;
}

static bool set_aside(struct destination *destination)
{
	int error;

	/* A recorder that was killed may have left an older trace here, which is in the way. */
	walk(destination->fd, REPLACED, remove_entry, 2);
	if (!mkdirat(destination->fd, REPLACED, 0700))
		destination->replaced = open_folder(destination->fd, REPLACED);
	error = destination->replaced < 0 ? errno :
					    move_trace(destination->fd, destination->replaced);
	if (!error)
		return true;
	complain("cannot replace the trace in %s: %s", destination->path, strerror(error));
	if (destination->replaced >= 0) {
		move_trace(destination->replaced, destination->fd);
		close(destination->replaced);
	}
	remove_entry(destination->fd, REPLACED, true);
	return false;
}

static bool make_room(struct destination *destination, bool replace)
{
	bool ours = !faccessat(destination->fd, SIDECAR_FOLDER "/" SIDECAR_INFO, F_OK, 0);
	GPtrArray *names = entries_of(destination->fd);
	bool good = true;

	for (size_t i = 0; good && !ours && i < names->len; i++) {
		good = !strcmp(names->pdata[i], "lost+found");
		if (!good)
			complain(
				"%s is not empty (it holds \"%s\"), and is no trace by tallytrace record; name another folder with -o",
				destination->path, (char *)names->pdata[i]);
	}
	g_ptr_array_unref(names);
	if (!ours)
		return good;
	if (replace)
		return set_aside(destination);
	complain(
		"%s already holds a trace; name another folder with -o, or replace it with --force",
		destination->path);
	return false;
}

struct destination *destination_open(const char *path, bool replace)
{
	struct destination *destination;

	if (!strcmp(path, "-")) {
		complain(
			"a trace is a folder, so it cannot go to the standard output; name one with -o, and pack it with tar afterwards");
		return NULL;
	}
	destination = g_malloc0(sizeof(*destination));
	*destination = (struct destination){ .path = g_strdup(path), .fd = -1, .replaced = -1 };
	destination->is_new = !mkdir(path, 0700);
	if (destination->is_new || errno == EEXIST)
		destination->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (destination->fd < 0)
		complain("cannot create the folder %s: %s", path, strerror(errno));
	else if (flock(destination->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		complain("another tallytrace record is writing to %s", path);
	else if (make_room(destination, replace))
		return destination;
	if (destination->fd >= 0)
		close(destination->fd);
	free(destination->path);
	free(destination);
	return NULL;
}

int destination_fd(const struct destination *destination)
{
	return destination->fd;
}

static bool leads_to(const char *path, int fd)
{
	struct stat named, opened;

	return !stat(path, &named) && !fstat(fd, &opened) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

const char *destination_path(struct destination *destination)
{
	char *link, *path;

	if (leads_to(destination->path, destination->fd))
		return destination->path;
	link = g_strdup_printf("/proc/self/fd/%d", destination->fd);
	path = realpath(link, NULL);
	free(link);
	if (path) {
		free(destination->path);
		destination->path = path;
	}
	return destination->path;
}

/* This tests for a side file and not for the folder, so that an emptied folder is noticed too. */
bool destination_is_removed(const struct destination *destination)
{
	return faccessat(destination->fd, SIDECAR_FOLDER "/" SIDECAR_INFO, F_OK, 0) &&
	       (errno == ENOENT || errno == ESTALE);
}

void destination_hand_over(const struct destination *destination, const char *snapshot)
{
	if (snapshot)
		walk(destination->fd, snapshot, hand_over, 1);
	else
		walk_trace(destination->fd, hand_over);
	if (destination->is_new)
		give_to_sudo_user(destination->fd);
}

void destination_remove(const struct destination *destination, const char *snapshot)
{
	walk(destination->fd, snapshot, remove_entry, 1);
}

void destination_close(struct destination *destination, enum outcome outcome)
{
	if (!destination)
		return;
	if (outcome == OUTCOME_RECORDED)
		destination_hand_over(destination, NULL);
	else
		walk_trace(destination->fd, remove_entry);
	if (destination->replaced >= 0) {
		if (outcome != OUTCOME_FAILED)
			walk_trace(destination->replaced, remove_entry);
		else if (move_trace(destination->replaced, destination->fd))
			complain("the old trace is left in %s/" REPLACED,
				 destination_path(destination));
		remove_entry(destination->fd, REPLACED, true);
		close(destination->replaced);
	}
	if (destination->is_new && outcome != OUTCOME_RECORDED &&
	    leads_to(destination_path(destination), destination->fd))
		rmdir(destination->path);
	close(destination->fd);
	free(destination->path);
	free(destination);
}

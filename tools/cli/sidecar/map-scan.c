// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sidecar/map-scan.h"

struct scan {
	mapping_visitor *visit;
	void *data;
	uint32_t entry; /* the process's number in /proc */
	uint32_t pid;
};

static char *skip_word(char *text)
{
	text += strspn(text, " ");
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* @line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void take_maps_line(struct scan *scan, char *line)
{
	char *permissions = skip_word(line);
	char *offset = skip_word(permissions);
	char *inode = skip_word(skip_word(offset));
	char *path = skip_word(inode);
	struct found_mapping map = { .pid = scan->pid, .entry = scan->entry };
	uint64_t end;

	if (strlen(permissions) < 3 || permissions[2] != 'x')
		return;
	map.start = strtoull(line, &line, 16);
	end = strtoull(line + 1, NULL, 16);
	map.length = end - map.start;
	map.offset = strtoull(offset, NULL, 16);
	path[strcspn(path, "\n")] = '\0';
	map.path = *path ? path : "//anon";
	map.inode = strtoull(inode, NULL, 10);
	mapped_file_identify(&map);
	scan->visit(scan->data, 0, &map);
}

/* The last number of NSpid is the pid in the process's own namespace. */
static void take_status_line(struct scan *scan, char *line)
{
	if (!strncmp(line, "NSpid:\t", 7))
		scan->pid = (uint32_t)strtoul(strrchr(line, '\t'), NULL, 10);
}

/* A process may be gone by now, which is no error. */
static void read_lines(struct scan *scan, const char *name, void (*take)(struct scan *, char *))
{
	char *line = NULL;
	size_t size = 0;
	char path[32];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", scan->entry, name);
	file = fopen(path, "re");
	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		take(scan, line);
	free(line);
	fclose(file);
}

uint32_t innermost_pid(uint32_t entry)
{
	struct scan scan = { .entry = entry };

	read_lines(&scan, "status", take_status_line);
	return scan.pid;
}

static bool shares_our_namespace(uint32_t entry)
{
	struct stat ours, theirs;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/ns/pid", entry);
	return !stat("/proc/self/ns/pid", &ours) && !stat(path, &theirs) &&
	       ours.st_ino == theirs.st_ino;
}

/* After "unshare --pid" with no new mount, /proc goes by the numbers of an outer namespace. */
static bool has_other_numbers(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) != getpid();
}

int map_scan(pid_t pid, mapping_visitor *visit, void *data)
{
	struct scan scan = { .visit = visit, .data = data };
	bool translate = has_other_numbers();
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	if (!proc)
		return -errno;
	while ((entry = readdir(proc))) {
		scan.entry = (uint32_t)strtoul(entry->d_name, NULL, 10);
		scan.pid = translate ? 0 : scan.entry;
		if (translate && shares_our_namespace(scan.entry))
			scan.pid = innermost_pid(scan.entry);
		if (scan.pid && (pid < 0 || scan.pid == (uint32_t)pid))
			read_lines(&scan, "maps", take_maps_line);
	}
	closedir(proc);
	return 0;
}

// SPDX-License-Identifier: MIT
/* Looks for the mount point of cgroup2, and opens the folders below it. */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cgroup-mount.h"
#include "common.h"

#define MOUNTS "/proc/self/mounts"

/* Leaves @folder empty if no cgroups of either version are mounted. */
static int find_mount(char folder[PATH_MAX])
{
	FILE *mounts = setmntent(MOUNTS, "re");
	char line[2 * PATH_MAX];
	bool has_version_1 = false;
	struct mntent entry;

	folder[0] = '\0';
	if (!mounts)
		return tt_fail_errno("cannot open " MOUNTS);
	while (!folder[0] && getmntent_r(mounts, &entry, line, sizeof(line))) {
		has_version_1 |= !strcmp(entry.mnt_type, "cgroup");
		if (!strcmp(entry.mnt_type, "cgroup2"))
			snprintf(folder, PATH_MAX, "%s", entry.mnt_dir);
	}
	endmntent(mounts);
	if (!folder[0] && has_version_1)
		return tt_fail(
			-EOPNOTSUPP,
			"this machine has only cgroup v1, and v2 is needed: boot with systemd.unified_cgroup_hierarchy=1");
	return 0;
}

int tt_cgroups_check(void)
{
	char folder[PATH_MAX];

	return find_mount(folder);
}

/* Returns -1, with errno, unless @path is a cgroup of version 2. */
static int open_cgroup(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs system;

	if (fd < 0 || (!fstatfs(fd, &system) && system.f_type == CGROUP2_SUPER_MAGIC))
		return fd;
	close(fd);
	errno = ENOENT;
	return -1;
}

int tt_cgroup_open(const char *path)
{
	char folder[PATH_MAX], whole[2 * PATH_MAX];
	int error = find_mount(folder), fd;

	if (error)
		return error;
	if (!path || !path[0])
		return tt_fail(-EINVAL, "the cgroup's path is empty");
	if (!folder[0])
		return tt_fail(-ENOENT, "cannot find the cgroup '%s': cgroup2 is not mounted",
			       path);
	/* A path that does not fit is still too long when it has been cut. */
	snprintf(whole, sizeof(whole), "%s/%s", folder, path);
	fd = open_cgroup(whole);
	if (fd < 0 && errno == ENOENT && path[0] == '/')
		fd = open_cgroup(path);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return tt_fail(-ENOENT, "there is no cgroup '%s' in %s", path, folder);
	return fd < 0 ? tt_fail_errno("cannot open the cgroup '%s'", path) : fd;
}

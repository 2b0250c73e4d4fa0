// SPDX-License-Identifier: MIT
#include <mntent.h>
#include <string.h>

#include <glib.h>

#include "machine/cgroup-root.h"

char *cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *folder = NULL;

	while (mounts && !folder && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "cgroup2"))
			folder = g_strdup(mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return folder;
}

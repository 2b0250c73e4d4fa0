/* SPDX-License-Identifier: MIT */
/* Finds cgroups of version 2 in the file system. */
#ifndef TALLYTRACE_LIB_CGROUP_MOUNT_H
#define TALLYTRACE_LIB_CGROUP_MOUNT_H

/* Fails if the machine uses only version 1, where every task would seem to be in the root. */
int tt_cgroups_check(void);
/* Returns a descriptor of the cgroup's folder. @path is as for tallytrace_sums_add_cgroup(). */
int tt_cgroup_open(const char *path);

#endif

/* SPDX-License-Identifier: MIT */
/* Where the cgroups of version 2 are mounted. */
#ifndef TALLYTRACE_MACHINE_CGROUP_ROOT_H
#define TALLYTRACE_MACHINE_CGROUP_ROOT_H

/* Returns the folder, to be freed; or NULL if there is none. */
char *cgroup_root(void);

#endif

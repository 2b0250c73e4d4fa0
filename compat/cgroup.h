/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls on cgroups that also build without them. Every task's cgroup is then NULL. */
#ifndef TALLYTRACE_COMPAT_CGROUP_H
#define TALLYTRACE_COMPAT_CGROUP_H

#include <linux/cgroup.h>

#ifdef CONFIG_CGROUPS

#define compat_cgroup_from_fd	    cgroup_get_from_fd
#define compat_cgroup_id	    cgroup_id
#define compat_cgroup_is_descendant cgroup_is_descendant
#define compat_cgroup_parent	    cgroup_parent
#define compat_cgroup_path	    cgroup_path
#define compat_cgroup_put	    cgroup_put
#define compat_cgroup_tryget	    cgroup_tryget

#else

static inline struct cgroup *compat_cgroup_from_fd(int fd)
{
	return ERR_PTR(-EBADF);
}

static inline u64 compat_cgroup_id(const struct cgroup *cgroup)
{
	return 0;
}

static inline bool compat_cgroup_is_descendant(struct cgroup *cgroup, struct cgroup *ancestor)
{
	return false;
}

static inline struct cgroup *compat_cgroup_parent(struct cgroup *cgroup)
{
	return NULL;
}

static inline int compat_cgroup_path(struct cgroup *cgroup, char *path, size_t size)
{
	return -ENOENT;
}

static inline void compat_cgroup_put(struct cgroup *cgroup)
{
}

static inline bool compat_cgroup_tryget(struct cgroup *cgroup)
{
	return false;
}

#endif

#endif

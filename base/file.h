/* SPDX-License-Identifier: GPL-2.0-only */
/* Facts that the kernel shows in /proc and /sys, but does not export to modules. */
#ifndef TALLYTRACE_BASE_FILE_H
#define TALLYTRACE_BASE_FILE_H

#include <linux/types.h>

struct file;

/*
 * None of these may be called under lttng_lock. Our debugfs files take that inside a seq_file's
 * lock, which a read of sysfs takes too, and a path can lead to a file system that never answers.
 */
struct file *lttng_open_file(const char *path);
/* Reads the start of a file into @text, and ends it with a NUL. Returns 0 or an error. */
int lttng_read_text(const char *path, char *text, size_t size);
int lttng_read_number(const char *path, u32 *number);

#endif

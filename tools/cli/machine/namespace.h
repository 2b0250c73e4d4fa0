/* SPDX-License-Identifier: MIT */
/* PID namespaces, by their inode numbers, as in $ctx.pid_ns. */
#ifndef TALLYTRACE_MACHINE_NAMESPACE_H
#define TALLYTRACE_MACHINE_NAMESPACE_H

#include <stdint.h>
#include <sys/stat.h>

/* The kernel gives the host's namespace this fixed number, PROC_PID_INIT_INO. */
#define INITIAL_PID_NS 0xeffffffcU

static inline uint64_t own_pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) ? INITIAL_PID_NS : namespace.st_ino;
}

#endif

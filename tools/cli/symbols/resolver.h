/* SPDX-License-Identifier: MIT */
/* Gives names to the code addresses in a trace, from its side files and from ELF files. */
#ifndef TALLYTRACE_SYMBOLS_RESOLVER_H
#define TALLYTRACE_SYMBOLS_RESOLVER_H

#include <stdint.h>

#include <glib.h>

#include "sidecar/reader.h"

#define UNKNOWN_PID (-1)

/* Either name may be "[unknown]". Both last as long as the resolver. */
struct location {
	const char *object; /* a file's base name, a module, or "[kernel]" */
	const char *symbol;
};

struct resolver;

/* Files are read when an address first needs them, and problems go to @notes. @symfs may be NULL. */
struct resolver *resolver_create(const struct side_files *side, const char *symfs,
				 GPtrArray *notes);
void resolver_destroy(struct resolver *resolver);

struct location resolve_kernel(struct resolver *resolver, uint64_t address);
/* @time must not fall from one call to the next. @pid is as in the mappings, or UNKNOWN_PID. */
struct location resolve_user(struct resolver *resolver, uint64_t time, int32_t pid,
			     uint64_t address);
/* Adds the notes that count the addresses that got no name. */
void resolver_finish(struct resolver *resolver);

#endif

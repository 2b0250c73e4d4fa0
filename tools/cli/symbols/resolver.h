/* SPDX-License-Identifier: MIT */
/*
 * Gives names to the code addresses in a trace, from its side files and from ELF files. All that it
 * returns lasts as long as the resolver.
 */
#ifndef TALLYTRACE_SYMBOLS_RESOLVER_H
#define TALLYTRACE_SYMBOLS_RESOLVER_H

#include <stdbool.h>
#include <stdint.h>

#include <elfutils/libdw.h>
#include <glib.h>

#include "sidecar/reader.h"

#define UNKNOWN_PID (-1)

/* There is one for each pair of names, so its address can be a key. Either may be "[unknown]". */
struct function {
	const char *object; /* a file's base name, a module, or "[kernel]" */
	const char *name; /* demangled, with no parameters */
	bool in_kernel;
};

struct location {
	const struct function *function; /* never NULL */
	struct binary *binary; /* the file that has the code; or NULL */
	uint64_t address; /* as that file counts them */
};

/* An executable mapping of a process. */
struct code_mapping {
	uint64_t start, end, offset;
	const char *path;
	const char *build_id; /* hexadecimal; empty if there is none */
	/* If no file was found, the rest is zero. */
	struct binary *binary; /* the same for all mappings of a file, so it can be a key */
	uint64_t bias; /* an address in the process, less the same address in the file */
	Elf *elf; /* has the program headers and .eh_frame, but perhaps not the code */
};

struct source_frame {
	const struct function *function;
	const char *file; /* or NULL */
	unsigned int line; /* or 0 */
};

struct resolver;

/* Files are read when an address first needs them, and problems go to @notes. @symfs may be NULL. */
struct resolver *resolver_create(const struct side_files *side, const char *symfs,
				 GPtrArray *notes);
void resolver_destroy(struct resolver *resolver);

/*
 * In these three, @time must not fall from one call to the next. @pid is as in the mappings, or
 * UNKNOWN_PID. For a return address, give the address before it, which is in the call.
 */
struct location resolve_kernel(struct resolver *resolver, uint64_t time, uint64_t address);
struct location resolve_user(struct resolver *resolver, uint64_t time, int32_t pid,
			     uint64_t address);
/* Returns false if nothing is mapped there. It adds no note, so a guessed address does no harm. */
bool resolve_mapping(struct resolver *resolver, uint64_t time, int32_t pid, uint64_t address,
		     struct code_mapping *mapping);

/* Returns a file's debug information, with its .debug_frame; or NULL. Its addresses are the file's. */
Dwarf *resolve_dwarf(struct resolver *resolver, struct binary *binary);
/*
 * Returns how many frames the source has at @location, which is at least 1. The innermost inlined
 * function comes first, and the location's own function last. Each has the line that it is at.
 * With no debug information there is one frame, with no file.
 */
size_t resolve_source(struct resolver *resolver, const struct location *location,
		      const struct source_frame **frames);

/* Adds the notes that say which addresses got no name, and why. */
void resolver_finish(struct resolver *resolver);

#endif

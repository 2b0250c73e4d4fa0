/* SPDX-License-Identifier: MIT */
/* Finds every place that a probe on a function must have, so that it misses no call. */
#ifndef TALLYTRACE_SYMBOLS_PROBE_SITES_H
#define TALLYTRACE_SYMBOLS_PROBE_SITES_H

#include "symbols/binary.h"

/* As many as the module takes for one probe. */
#define PROBE_SITES_MAX 1024

struct probe_site {
	uint64_t address;
	char *description;
};

struct probe_sites {
	char *function; /* its whole name in the source; or NULL */
	GArray *sites; /* of struct probe_site */
	GPtrArray *notes; /* of strings: what the user should know of this probe */
};

void probe_sites_init(struct probe_sites *found);
void probe_sites_clear(struct probe_sites *found);
/* Takes @description. An address that is there already is not added again. */
void probe_sites_add(struct probe_sites *found, uint64_t address, char *description);

/*
 * @name is as in the source, or the linker's, and may end with @VERSION. With @returns, only whole
 * functions are taken. Returns false after an error message.
 */
bool probe_sites_find(struct probe_sites *found, struct binary *binary, const char *name,
		      bool returns);

#endif

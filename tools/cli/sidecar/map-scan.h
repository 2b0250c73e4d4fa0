/* SPDX-License-Identifier: MIT */
/* Reads the executable mappings that processes have now, from /proc. */
#ifndef TALLYTRACE_SIDECAR_MAP_SCAN_H
#define TALLYTRACE_SIDECAR_MAP_SCAN_H

#include <stdint.h>

#include "util/elf-file.h"

struct found_mapping {
	uint32_t pid; /* in our PID namespace */
	uint64_t start, length, offset;
	char id[BUILD_ID_TEXT_SIZE];
	const char *path;
};

typedef void mapping_visitor(void *data, uint64_t time, const struct found_mapping *mapping);

/* Visits those of process @pid, or with -1 of all, with the time 0. Returns 0 or a negative errno. */
int map_scan(pid_t pid, mapping_visitor *visit, void *data);
void read_build_id(const char *path, char id[BUILD_ID_TEXT_SIZE]);

#endif

/* SPDX-License-Identifier: MIT */
/* Reads the executable mappings that processes have now, from /proc. */
#ifndef TALLYTRACE_SIDECAR_MAP_SCAN_H
#define TALLYTRACE_SIDECAR_MAP_SCAN_H

#include <stdint.h>

#include "sidecar/mapped-file.h"

typedef void mapping_visitor(void *data, uint64_t time, const struct found_mapping *mapping);

/* Visits those of process @pid, or with -1 of all, with the time 0. Returns 0 or a negative errno. */
int map_scan(pid_t pid, mapping_visitor *visit, void *data);
/* Returns the pid that the process /proc/@entry has in its own namespace, or 0 if it is gone. */
uint32_t innermost_pid(uint32_t entry);

#endif

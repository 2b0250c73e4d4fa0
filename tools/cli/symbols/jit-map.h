/* SPDX-License-Identifier: MIT */
/* The names that a JIT compiler has given its code, in the file that perf defined for that. */
#ifndef TALLYTRACE_SYMBOLS_JIT_MAP_H
#define TALLYTRACE_SYMBOLS_JIT_MAP_H

#include "symbols/binary.h"

struct jit_map;

/* Returns NULL if the process has no such file. */
struct jit_map *jit_map_read(const struct search_path *search, uint32_t pid);
void jit_map_destroy(struct jit_map *map);
struct symbol *jit_map_find(const struct jit_map *map, uint64_t address);

#endif

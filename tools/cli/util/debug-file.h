/* SPDX-License-Identifier: MIT */
/* Finds the file that holds what was stripped from a program, in the places where gdb looks. */
#ifndef TALLYTRACE_UTIL_DEBUG_FILE_H
#define TALLYTRACE_UTIL_DEBUG_FILE_H

#include "util/elf-file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* Returns the path of build id @id in @folder's .build-id, with @suffix; to be freed. */
char *build_id_path(const char *folder, const char *id, const char *suffix);

/*
 * Returns the path of the debug file of @elf, to be freed; or NULL. @elf is at @path in the file
 * system whose root is the folder @root, which is "" for ours.
 */
char *debug_file_find(Elf *elf, const char *root, const char *path);

#endif

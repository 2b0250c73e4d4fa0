/* SPDX-License-Identifier: MIT */
/* Temporary files and folders, which are removed even if a signal or exit() ends the program. */
#ifndef TALLYTRACE_UTIL_SCRATCH_H
#define TALLYTRACE_UTIL_SCRATCH_H

#include <stdbool.h>

/* A folder must be added before the files in it. @path must last until it is dropped. */
void scratch_add(const char *path);
/* Forgets @path, after removing it unless @keep. */
void scratch_drop(const char *path, bool keep);

/* While @message is not NULL, a crash prints it and gives the status of an error. */
void scratch_set_crash_message(const char *message);

#endif

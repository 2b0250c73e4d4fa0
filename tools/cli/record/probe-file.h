/* SPDX-License-Identifier: MIT */
/* Finds the file or the kernel module that a probe's place begins with. */
#ifndef TALLYTRACE_RECORD_PROBE_FILE_H
#define TALLYTRACE_RECORD_PROBE_FILE_H

/*
 * Returns the part of @place after its file or module, or NULL after an error message. It sets
 * @path or @module, to be freed, or neither if @place is a bare name.
 */
const char *probe_file_split(const char *place, char **path, char **module);

#endif

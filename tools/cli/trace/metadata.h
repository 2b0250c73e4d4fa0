/* SPDX-License-Identifier: MIT */
/* Checks a trace's metadata before libbabeltrace2 sees it: that spins for ever on a cut packet. */
#ifndef TALLYTRACE_TRACE_METADATA_H
#define TALLYTRACE_TRACE_METADATA_H

/*
 * NULL if the file metadata in @folder is whole, or is not CTF 1.8 at all. Otherwise its whole
 * declarations as plain text, which is empty if they do not include an event or there is no file.
 */
char *metadata_intact_part(const char *folder);

#endif

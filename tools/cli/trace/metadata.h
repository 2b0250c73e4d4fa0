/* SPDX-License-Identifier: MIT */
/*
 * Checks a trace's metadata before libbabeltrace2 sees it, because that loops for ever on a cut
 * packet.
 */
#ifndef TALLYTRACE_TRACE_METADATA_H
#define TALLYTRACE_TRACE_METADATA_H

/*
 * Returns NULL if the file metadata in @folder is whole, or is not CTF 1.8 at all. Otherwise it
 * returns the whole declarations as plain text, which is empty if they include no event or if there
 * is no file.
 */
char *metadata_intact_part(const char *folder);

#endif

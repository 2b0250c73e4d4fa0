/* SPDX-License-Identifier: MIT */
/*
 * Checks a trace's metadata before libbabeltrace2 sees it, because that loops for ever on a cut
 * packet.
 */
#ifndef TALLYTRACE_TRACE_METADATA_H
#define TALLYTRACE_TRACE_METADATA_H

enum metadata_format {
	METADATA_OTHER, /* CTF 1.8, or nothing that is known */
	METADATA_CTF_2,
	METADATA_CTF_2_PACKETS, /* as the tracer gives it, which no reader takes */
};

/* Goes by the first bytes of the file metadata in @folder. */
enum metadata_format metadata_format(const char *folder);

/*
 * Returns NULL if that file is whole, or is not CTF at all. Otherwise it returns the whole
 * declarations as plain text, which is empty if they include no event or if there is no file.
 */
char *metadata_intact_part(const char *folder);

#endif

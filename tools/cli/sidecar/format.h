/* SPDX-License-Identifier: MIT */
/*
 * What the writer and the reader of the side files agree on; docs/side-files.md describes them.
 * Readers skip keys and lines that they do not know, so only a change of meaning needs a new
 * version, and the reader must then keep reading the older ones.
 */
#ifndef TALLYTRACE_SIDECAR_FORMAT_H
#define TALLYTRACE_SIDECAR_FORMAT_H

#define SIDECAR_VERSION	       1
#define SIDECAR_INFO	       "info.json"
#define SIDECAR_MAPPINGS       "mappings"
#define SIDECAR_KERNEL_SYMBOLS "kernel-symbols"
#define SIDECAR_KERNEL_CHANGES "kernel-changes"
/* The copies of a file and of its debug file are called by its id and these. */
#define SIDECAR_ELF_SUFFIX   ".elf"
#define SIDECAR_DEBUG_SUFFIX ".debug"
/* A JIT compiler writes this file to /tmp, with its pid. The copy has the pid of the mappings. */
#define SIDECAR_JIT_MAP	   "perf-%u.map"
#define SIDECAR_UNFINISHED "unfinished"

/* Keys of info.json. */
#define SIDECAR_PROBES	       "probes"
#define SIDECAR_NOT_COPIED     "not_copied"
#define SIDECAR_KERNEL_ID      "kernel_build_id"
#define SIDECAR_KERNEL_RELEASE "kernel_release"
/* These are sections of SIDECAR_INFO. */
#define SIDECAR_KRETPROBE_COST "kretprobe_cost"
#define SIDECAR_URETPROBE_COST "uretprobe_cost"

#endif

/* SPDX-License-Identifier: MIT */
/* Writes the side file of the kernel's code that is loaded during a recording. */
#ifndef TALLYTRACE_SIDECAR_KERNEL_WATCH_H
#define TALLYTRACE_SIDECAR_KERNEL_WATCH_H

#include <stdbool.h>
#include <stdint.h>

#include "util/elf-file.h"

/* The file stops growing at this size. */
#define KERNEL_CHANGES_MAX (16 << 20)

struct kernel_watch;

struct kernel_watch *kernel_watch_create(int folder);
/* Returns 0, or the first error in writing as a negative errno. */
int kernel_watch_destroy(struct kernel_watch *watch);

/* Stores the symbols of the modules that have come since the last call. */
void kernel_watch_poll(struct kernel_watch *watch);
/* Tells it that a module has gone, so that another of that name is new even at the same address. */
void kernel_watch_forget(struct kernel_watch *watch, const char *module);
/* Stores code that the kernel has generated: a BPF program, or a trampoline. */
void kernel_watch_add(struct kernel_watch *watch, uint64_t time, uint64_t address, uint32_t length,
		      const char *name, bool is_bpf);

/* Gives "-" if the running kernel has no build id. */
void kernel_build_id(char id[BUILD_ID_TEXT_SIZE]);

#endif

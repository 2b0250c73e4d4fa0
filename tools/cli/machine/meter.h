/* SPDX-License-Identifier: MIT */
/*
 * Counts on one CPU through perf, as the module would, for the command's own measurements. A slot
 * is one of the PMU's counter registers.
 */
#ifndef TALLYTRACE_MACHINE_METER_H
#define TALLYTRACE_MACHINE_METER_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* A read that takes this long costs more than all the rest of recording an event. */
#define SLOW_READ_NS 500

/*
 * Sets @growth to the least that @counter grows in several runs of @work; with NULL, it measures
 * nanoseconds. The caller must stay on its CPU. Returns -EOPNOTSUPP if the CPU lacks the counter,
 * and -EBUSY if it has no slot for it.
 */
int meter_measure(const char *counter, void (*work)(void), uint64_t *growth);
/* Returns 0 if the caller's CPU has @counter. It takes no slot. */
int meter_probe(const char *counter);
/* Returns 0 if any CPU has it, since a machine may have several kinds of core. */
int meter_probe_anywhere(const char *counter);
/* Returns a descriptor that counts on the caller's CPU, or a negative errno. */
int meter_open(const char *counter);
/*
 * Returns false if it has lost its slot. With no descriptor (-1), it reads the time in nanoseconds.
 */
bool meter_read(int fd, uint64_t *value);
bool meter_is_software(const char *counter);
/* Returns how many more counters of cycles fit on the caller's CPU, or a negative errno. */
int meter_free_slots(void);

#endif

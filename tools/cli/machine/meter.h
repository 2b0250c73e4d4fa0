/* SPDX-License-Identifier: MIT */
/* Counts on one CPU through perf, as the module would, for the command's own measurements. */
#ifndef TALLYTRACE_MACHINE_METER_H
#define TALLYTRACE_MACHINE_METER_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* A read that takes this long costs more than all else that a record does. */
#define SLOW_READ_NS 500

/*
 * The least that @counter, or else the time in nanoseconds, grows in several runs of @work. The
 * caller must stay on its CPU. Gives -EOPNOTSUPP if the CPU lacks the counter, and -EBUSY if it
 * has no slot for it.
 */
int meter_measure(const char *counter, void (*work)(void), uint64_t *growth);
/* 0 if the caller's CPU has @counter. It takes no slot. */
int meter_probe(const char *counter);
/* The same for any CPU, since the kinds of core may differ. */
int meter_probe_anywhere(const char *counter);
/* Gives a descriptor that counts on the caller's CPU, or a negative errno. */
int meter_open(const char *counter);
/* False if it has lost its slot. With no descriptor (-1), it reads the time in nanoseconds. */
bool meter_read(int fd, uint64_t *value);
bool meter_is_software(const char *counter);
/* How many more times the caller's CPU could count cycles, or a negative errno. */
int meter_free_slots(void);

#endif

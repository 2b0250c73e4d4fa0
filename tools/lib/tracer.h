/* SPDX-License-Identifier: MIT */
/* Commands to the module, and its reasons for refusing them. */
#ifndef TALLYTRACE_LIB_TRACER_H
#define TALLYTRACE_LIB_TRACER_H

#include <tallytrace/abi.h>

#include "common.h"

/* Returns the root descriptor. */
int tt_tracer_open(void);

/* ioctl(2) that gives a negative errno, and leaves no text. */
int tt_ioctl(int fd, unsigned long command, const void *argument);

/* The same, but a failure leaves the text, then the reason that the module gives through @root. */
__attribute__((format(printf, 5, 6))) int tt_command(int root, int fd, unsigned long command,
						     const void *argument, const char *format, ...);

/* perf has several errors for a counter that the machine lacks, and ENOENT is for unknown names. */
static inline int tt_counter_error(int error)
{
	return error == -ENOENT || error == -ENODEV ? -EOPNOTSUPP : error;
}

/* Accepts a negative @fd. */
void tt_close(int fd);

#endif

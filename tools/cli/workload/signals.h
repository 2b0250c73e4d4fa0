/* SPDX-License-Identifier: MIT */
/* Takes the signals that would end us, so that the output can be finished first. */
#ifndef TALLYTRACE_WORKLOAD_SIGNALS_H
#define TALLYTRACE_WORKLOAD_SIGNALS_H

#include <stdbool.h>
#include <sys/signalfd.h>

#include "workload/child.h"

/* Blocks them and SIGCHLD. Returns a signalfd that never blocks, or -1 after an error message. */
int signals_open(void);
/* Undoes that in a child, so that a command gets its signals as it would have without us. */
void signals_restore(void);
/* Takes the signals that have come. Returns true if any is another than SIGCHLD. */
bool signals_ask_to_end(int fd);
/* Sends the signal to the command, unless that has had it already or it concerns only us. */
void signals_pass_on(const struct child *child, const struct signalfd_siginfo *info);

#endif

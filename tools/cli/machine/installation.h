/* SPDX-License-Identifier: MIT */
/* What is wrong with the way that the module is installed. Each text is to be freed. */
#ifndef TALLYTRACE_MACHINE_INSTALLATION_H
#define TALLYTRACE_MACHINE_INSTALLATION_H

/* Why the running kernel has no lttng-tracer, and the remedy. */
char *installation_why_missing(void);
/* The remedy if files of lttng-modules are installed for the running kernel, or else NULL. */
char *installation_of_lttng_modules(void);

#endif

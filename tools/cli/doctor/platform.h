/* SPDX-License-Identifier: MIT */
/* What a bug report must say of the machine. */
#ifndef TALLYTRACE_DOCTOR_PLATFORM_H
#define TALLYTRACE_DOCTOR_PLATFORM_H

/* Prints a line each for this release, the CPU, the kernel and the hypervisor. */
void platform_print(void);

#endif

/* SPDX-License-Identifier: MIT */
/* libtallytrace(3). A call that fails returns a negative errno. */
#ifndef TALLYTRACE_H
#define TALLYTRACE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Marks and spans: tallytrace_mark(3). Each returns 1 if it wrote, and 0 if nobody listens. */

int tallytrace_mark(const char *name, uint64_t value);
int tallytrace_span_begin(const char *name, uint64_t value);
int tallytrace_span_end(const char *name, uint64_t value);
int tallytrace_listening(void);

#ifdef __cplusplus
}
#endif

#endif

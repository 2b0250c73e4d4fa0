/* SPDX-License-Identifier: MIT */
#ifndef TEST_H
#define TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "common.h"

static inline void assert_refusal(int result, int error, const char *reason)
{
	if (result != error || !strstr(tallytrace_error(), reason))
		fail_msg("%d and \"%s\", not %d and \"%s\"", result, tallytrace_error(), error,
			 reason);
}

#endif

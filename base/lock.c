// SPDX-License-Identifier: GPL-2.0-only
/* The configuration lock has a file of its own so that every layer can take it. */
#include "base/lock.h"

DEFINE_MUTEX(lttng_lock);

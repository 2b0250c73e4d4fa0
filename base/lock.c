// SPDX-License-Identifier: GPL-2.0-only
#include "base/lock.h"

DEFINE_MUTEX(lttng_lock);

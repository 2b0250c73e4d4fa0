/* SPDX-License-Identifier: MIT */
/*
 * An enabler names the events to take, and may have a filter. Channels and notifiers both have
 * enablers.
 */
#ifndef TALLYTRACE_LIB_ENABLER_H
#define TALLYTRACE_LIB_ENABLER_H

#include "tracer.h"

struct tt_enabler {
	const char *what;
	struct lttng_abi_event event;
	const char *sites; /* the part of @what that lists the sites to add to a probe; or NULL */
};

int tt_enabler_init(struct tt_enabler *enabler, enum tallytrace_source source, const char *what);
void tt_enabler_deinit(struct tt_enabler *enabler);

/* @fd is the enabler's event or notifier. Afterwards it only remains to enable that. */
int tt_enabler_complete(const struct tt_enabler *enabler, int root, int fd,
			const struct tallytrace_filter *filter);

#endif

/* SPDX-License-Identifier: MIT */
/* Which events to take: the part that channels and notifiers have in common. */
#ifndef TALLYTRACE_LIB_RULE_H
#define TALLYTRACE_LIB_RULE_H

#include "tracer.h"

struct tt_rule {
	const char *what;
	struct lttng_abi_event event;
	uint64_t site; /* of a uprobe */
};

int tt_rule_init(struct tt_rule *rule, enum tallytrace_source source, const char *what);
void tt_rule_deinit(struct tt_rule *rule);

/* @fd is the rule's event or notifier. Afterwards it only remains to enable that. */
int tt_rule_complete(const struct tt_rule *rule, int root, int fd,
		     const struct tallytrace_filter *filter);

#endif

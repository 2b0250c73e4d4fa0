/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands that maps and the notifiers' error counter have in common. */
#ifndef TALLYTRACE_ABI_SLOTS_H
#define TALLYTRACE_ABI_SLOTS_H

#include <tallytrace/lttng-map.h>

#include "sink/slots.h"

struct lttng_session;

/* Like lttng_copy_sized(), but the caller must have every field, since some are written back. */
int lttng_copy_whole(void *to, size_t size, const void __user *from);

/* What LTTNG_MAP asks for. */
struct lttng_map_request {
	struct lttng_slots_config slots;
	enum lttng_abi_key_type key_type;
	bool coalesce;
};

int lttng_read_map_request(struct lttng_map_request *to, const void __user *from);
/* Reads or clears a slot. Any other command gives -ENOSYS, as LTTng's counters do. */
long lttng_slots_ioctl(const struct lttng_slots *slots, unsigned int command, void __user *arg);

/* Returns a new descriptor, or an error. */
int lttng_map_fd(struct lttng_session *session, const void __user *from);

#endif

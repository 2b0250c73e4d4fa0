// SPDX-License-Identifier: GPL-2.0-only
/* Counts a source's users, and attaches its probe to the kernel only while it has some. */
#include "base/source.h"

int lttng_source_hold(struct lttng_source *source)
{
	int ret = source->users || !source->ops ? 0 : source->ops->attach(source);

	lockdep_assert_held(&lttng_lock);
	if (!ret)
		WRITE_ONCE(source->users, source->users + 1);
	return ret;
}

void lttng_source_release(struct lttng_source *source)
{
	lockdep_assert_held(&lttng_lock);
	WRITE_ONCE(source->users, source->users - 1);
	if (!source->users && source->ops)
		source->ops->detach(source);
}

// SPDX-License-Identifier: GPL-2.0-only
/* The least that a hook can be: it counts each thread's system calls, in the thread's entry. */
#include <linux/moduleparam.h>

#include "base/part.h"
#include "counter/hook.h"

/* Those of the last thread called "counted" to leave a CPU. */
static unsigned int hook_calls;
module_param(hook_calls, uint, 0400);

static struct lttng_hook hook;

static void on_switch(struct lttng_frame *frame, struct lttng_thread *leaving,
		      struct lttng_thread *coming)
{
	if (!strcmp(current->comm, "counted"))
		WRITE_ONCE(hook_calls, *(unsigned int *)lttng_hook_room(&hook, leaving));
}

static void on_entry(struct lttng_frame *frame, struct lttng_thread *thread)
{
	++*(unsigned int *)lttng_hook_room(&hook, thread);
}

static void on_exit(struct lttng_thread *thread)
{
}

static struct lttng_hook hook = {
	.room_size = sizeof(unsigned int),
	.on_switch = on_switch,
	.on_call_entry = on_entry,
	.on_call_exit = on_exit,
};

static int __init call_hook_init(void)
{
	int ret = lttng_hook_register(&hook);

	mutex_lock(&lttng_lock);
	ret = ret ?: lttng_hook_get(&hook);
	mutex_unlock(&lttng_lock);
	return ret;
}

static void call_hook_exit(void)
{
	mutex_lock(&lttng_lock);
	lttng_hook_put(&hook);
	mutex_unlock(&lttng_lock);
}

LTTNG_PART(call_hook, call_hook_init, call_hook_exit);

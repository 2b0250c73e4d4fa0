// SPDX-License-Identifier: GPL-2.0-only
/* Logs refusals, and keeps each thread's last one until it asks for the text. */
#include <linux/printk.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include "base/refusal.h"

/* A thread asks right after its command, so the latest few are enough. */
static struct refusal {
	pid_t thread;
	int error;
	char text[TALLYTRACE_REFUSAL_LEN];
} refusals[32];
static unsigned int next_refusal;
static DEFINE_SPINLOCK(refusals_lock);

static struct refusal *find_own(void)
{
	lockdep_assert_held(&refusals_lock);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (refusals[i].thread == current->pid)
			return &refusals[i];
	return NULL;
}

int lttng_refuse(int error, const char *format, ...)
{
	struct refusal refusal = { .thread = current->pid, .error = -error };
	struct refusal *place;
	va_list args;

	va_start(args, format);
	vsnprintf(refusal.text, sizeof(refusal.text), format, args);
	va_end(args);
	for (char *c = refusal.text; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	pr_warn("%s\n", refusal.text);

	spin_lock(&refusals_lock);
	place = find_own() ?: &refusals[next_refusal++ % ARRAY_SIZE(refusals)];
	*place = refusal;
	spin_unlock(&refusals_lock);
	return error;
}

void lttng_refusal_take(struct tallytrace_abi_refusal *out)
{
	struct refusal *refusal;

	spin_lock(&refusals_lock);
	refusal = find_own();
	if (refusal) {
		refusal->thread = 0;
		if (out) {
			out->error = refusal->error;
			strscpy_pad(out->text, refusal->text, sizeof(out->text));
		}
	}
	spin_unlock(&refusals_lock);
}

int lttng_check_lockdown(enum lockdown_reason reason, const char *what)
{
	if (security_locked_down(reason))
		return lttng_refuse(-EPERM, "kernel lockdown (confidentiality) forbids %s", what);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* High-resolution timers. */
#include <linux/hrtimer.h>
#include <trace/events/timer.h>

#include "probes/typed/typed.h"

#define TIMER	 CTF_HEX(u64, "hrtimer")
#define FUNCTION CTF_HEX(u64, "function")

static u64 function_of(const struct hrtimer *timer)
{
	/* Newer kernels hide the member from sparse. */
	return *(__force const unsigned long *)&timer->function;
}

static const struct ctf_field init_fields[] = { TIMER, CTF_INT(s32, "clockid"),
						CTF_INT(u32, "mode") };

static void on_init(void *source, struct hrtimer *timer, clockid_t clock, enum hrtimer_mode mode)
{
	lttng_trace(source, LTTNG_POINTER(timer), clock, mode);
}

static const struct ctf_field start_fields[] = {
	TIMER, FUNCTION, CTF_INT(s64, "expires"), CTF_INT(s64, "softexpires"), CTF_INT(u32, "mode"),
};

static void on_start(void *source, struct hrtimer *timer, enum hrtimer_mode mode)
{
	lttng_trace(source, LTTNG_POINTER(timer), function_of(timer), hrtimer_get_expires(timer),
		    hrtimer_get_softexpires(timer), mode);
}

static void on_restart(void *source, struct hrtimer *timer, enum hrtimer_mode mode, bool was_armed)
{
	on_start(source, timer, mode);
}

static const struct ctf_field expire_fields[] = { TIMER, CTF_INT(s64, "now"), FUNCTION };

static void on_expire_at(void *source, struct hrtimer *timer, ktime_t now)
{
	lttng_trace(source, LTTNG_POINTER(timer), now, function_of(timer));
}

static void on_expire(void *source, struct hrtimer *timer, ktime_t *now)
{
	on_expire_at(source, timer, *now);
}

static const struct ctf_field timer_fields[] = { TIMER };

static void on_timer(void *source, struct hrtimer *timer)
{
	lttng_trace(source, LTTNG_POINTER(timer));
}

#define HRTIMER(name, fields, probe) \
	LTTNG_TYPED(hrtimer_##name, "timer_hrtimer_" #name, fields, probe)

static struct lttng_typed events[] = {
	HRTIMER(init, init_fields, on_init),
	LTTNG_TYPED(hrtimer_setup, "timer_hrtimer_init", init_fields, on_init),
	HRTIMER(start, start_fields, on_start),
	HRTIMER(start, start_fields, on_restart),
	HRTIMER(expire_entry, expire_fields, on_expire),
	HRTIMER(expire_entry, expire_fields, on_expire_at),
	HRTIMER(expire_exit, timer_fields, on_timer),
	HRTIMER(cancel, timer_fields, on_timer),
};

const struct lttng_typed_group lttng_timer_probes = { events, ARRAY_SIZE(events) };

// SPDX-License-Identifier: GPL-2.0-only
/*
 * await-usage SESSION CHANNEL: waits until a kernel channel is a quarter full, and prints how full.
 * The lttng command has no option for this condition, so we ask its library.
 */
/* checkpatch: ignore COMPLEX_MACRO: it is one call */
#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>

#define DOMAIN_KERNEL 1

static void *library;

static void *find(const char *name)
{
	void *symbol = dlsym(library, name);

	if (!symbol)
		errx(1, "%s", dlerror());
	return symbol;
}

#define CALL(type, name, ...) ((type(*)())find("lttng_" #name))(__VA_ARGS__)

int main(int argc, char **argv)
{
	void *condition, *trigger, *channel, *notification;
	uint64_t usage;

	library = dlopen("liblttng-ctl.so.0", RTLD_NOW);
	if (argc != 3 || !library)
		errx(2, "needs a session, a channel and liblttng-ctl");
	condition = CALL(void *, condition_buffer_usage_high_create);
	if (CALL(int, condition_buffer_usage_set_threshold_ratio, condition, 0.25) ||
	    CALL(int, condition_buffer_usage_set_session_name, condition, argv[1]) ||
	    CALL(int, condition_buffer_usage_set_channel_name, condition, argv[2]) ||
	    CALL(int, condition_buffer_usage_set_domain_type, condition, DOMAIN_KERNEL))
		errx(1, "the condition is refused");
	trigger = CALL(void *, trigger_create, condition, CALL(void *, action_notify_create));
	channel = CALL(void *, notification_channel_create,
		       *(void **)find("lttng_session_daemon_notification_endpoint"));
	if (CALL(int, register_trigger, trigger) ||
	    CALL(int, notification_channel_subscribe, channel, condition))
		errx(1, "the trigger is refused");
	puts("ready");
	fflush(stdout);
	if (CALL(int, notification_channel_get_next_notification, channel, &notification) ||
	    CALL(int, evaluation_buffer_usage_get_usage,
		 CALL(void *, notification_get_evaluation, notification), &usage))
		errx(1, "no notification");
	printf("%llu\n", (unsigned long long)usage);
	return 0;
}

// SPDX-License-Identifier: MIT
/* catch-read FOLDER: waits for a read(2) that takes over 500 page faults, and saves its run-up. */
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include <tallytrace.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", tallytrace_error());
}

static struct tallytrace_session *start_recorder(void)
{
	struct tallytrace_session *session;
	struct tallytrace_channel *channel;

	check(tallytrace_session_create("flight", TALLYTRACE_SESSION_OVERWRITE, &session));
	check(tallytrace_channel_create(session, "kernel", 64 << 10, 8, NULL, 0, &channel));
	check(tallytrace_channel_add_context(channel, "tid"));
	check(tallytrace_channel_add_counter(channel, "page-faults", TALLYTRACE_VIEW_CALL));
	check(tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT, "sched_switch", NULL));
	check(tallytrace_channel_enable(channel, TALLYTRACE_SYSCALL, "*", NULL));
	check(tallytrace_session_start(session));
	return session;
}

int main(int argc, char **argv)
{
	static const char *const captures[] = { "$ctx.tid", "call.page-faults" };
	struct pollfd wait = { .events = POLLIN };
	struct tallytrace_notifier *notifier;
	struct tallytrace_session *session;
	struct tallytrace_filter *filter;
	int64_t values[2];
	uint64_t token;
	int got;

	if (argc != 2)
		errx(2, "usage: catch-read FOLDER");
	session = start_recorder();
	check(tallytrace_filter_create("call.page-faults > 500", &filter));
	check(tallytrace_notifier_create(captures, 2, &notifier));
	check(tallytrace_notifier_add(notifier, TALLYTRACE_SYSCALL_EXIT, "read", filter, 0));
	tallytrace_filter_destroy(filter);
	puts("waiting");
	fflush(stdout);

	wait.fd = tallytrace_notifier_fd(notifier);
	while (!(got = tallytrace_notifier_read(notifier, &token, values, NULL)))
		poll(&wait, 1, -1);
	check(got);
	check(tallytrace_session_snapshot(session, argv[1]));
	printf("thread %" PRId64 " took %" PRId64 " faults\n", values[0], values[1]);

	tallytrace_notifier_destroy(notifier);
	tallytrace_session_destroy(session);
	return 0;
}

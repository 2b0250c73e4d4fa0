// SPDX-License-Identifier: MIT
/* trace-switches FOLDER: records context switches, with page faults, until its input ends. */
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include <tallytrace.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", tallytrace_error());
}

int main(int argc, char **argv)
{
	struct pollfd waits[2] = { { .events = POLLIN }, { STDIN_FILENO, POLLIN, 0 } };
	struct tallytrace_session *session;
	struct tallytrace_channel *channel;
	uint64_t bytes, lost;
	char input[256];

	if (argc != 2)
		errx(2, "usage: trace-switches FOLDER");
	check(tallytrace_session_create("switches", 0, &session));
	check(tallytrace_channel_create(session, "kernel", 64 << 10, 8, NULL, 0, &channel));
	check(tallytrace_channel_add_context(channel, "tid"));
	check(tallytrace_channel_add_counter(channel, "page-faults", TALLYTRACE_VIEW_THREAD));
	check(tallytrace_channel_enable(channel, TALLYTRACE_TRACEPOINT, "sched_switch", NULL));
	check(tallytrace_session_set_output(session, argv[1]));
	check(tallytrace_session_start(session));
	puts("recording");
	fflush(stdout);

	waits[0].fd = tallytrace_session_fd(session);
	while (poll(waits, 2, -1) > 0) {
		check(tallytrace_session_consume(session, 0));
		if (waits[1].revents && read(STDIN_FILENO, input, sizeof(input)) <= 0)
			break;
	}

	check(tallytrace_session_stop(session));
	check(tallytrace_session_stat(session, TALLYTRACE_STAT_BYTES_WRITTEN, &bytes));
	check(tallytrace_session_stat(session, TALLYTRACE_STAT_EVENTS_LOST, &lost));
	printf("%" PRIu64 " bytes, %" PRIu64 " events lost\n", bytes, lost);
	tallytrace_session_destroy(session);
	return 0;
}

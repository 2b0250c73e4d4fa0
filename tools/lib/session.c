// SPDX-License-Identifier: MIT
/* A session's life, from its creation to its end. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "session.h"

static int open_session(struct tallytrace_session *session, const char *name)
{
	char padded[LTTNG_NAME_LEN] = "", created[LTTNG_TIME_LEN] = "";
	time_t now = time(NULL);
	struct tm local;
	int error = tt_copy_name(padded, sizeof(padded), name, "the session's name");

	if (error)
		return error;
	session->root = tt_tracer_open();
	if (session->root < 0)
		return session->root;
	session->fd = tt_command(session->root, session->root, LTTNG_SESSION, NULL,
				 "cannot create a session");
	if (session->fd < 0)
		return session->fd;
	session->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (session->epoll < 0)
		return tt_fail_errno("cannot create a session");

	if (localtime_r(&now, &local))
		strftime(created, sizeof(created), "%Y%m%dT%H%M%S%z", &local);
	error = tt_command(session->root, session->fd, LTTNG_SET_NAME, padded,
			   "cannot name the session");
	if (error)
		return error;
	return tt_command(session->root, session->fd, LTTNG_SET_CREATION_TIME, created,
			  "cannot date the session");
}

static int choose_ctf_2(const struct tallytrace_session *session)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): this command takes its argument by value. */
	const void *format = (const void *)LTTNG_FORMAT_CTF_2;

	return tt_command(session->root, session->fd, LTTNG_SET_OUTPUT_FORMAT, format,
			  "cannot write CTF 2");
}

int tallytrace_session_create(const char *name, unsigned int flags,
			      struct tallytrace_session **result)
{
	struct tallytrace_session *session;
	int error;

	if (flags & ~(TALLYTRACE_SESSION_OVERWRITE | TALLYTRACE_SESSION_CTF_2))
		return tt_fail(-EINVAL, "unknown flags %#x for a session", flags);
	session = malloc(sizeof(*session));
	if (!session)
		return tt_no_memory();
	*session = (struct tallytrace_session){
		.root = -1,
		.fd = -1,
		.epoll = -1,
		.overwrite = flags & TALLYTRACE_SESSION_OVERWRITE,
	};
	error = open_session(session, name);
	if (!error && (flags & TALLYTRACE_SESSION_CTF_2))
		error = choose_ctf_2(session);
	if (error)
		tallytrace_session_destroy(session);
	else
		*result = session;
	return error;
}

int tallytrace_session_follow(struct tallytrace_session *session, pid_t pid)
{
	const struct tallytrace_abi_process process = { .size = sizeof(process), .pid = pid };

	return tt_command(session->root, session->fd, TALLYTRACE_IOC_FOLLOW, &process,
			  "cannot follow process %d", (int)pid);
}

int tallytrace_session_set_output(struct tallytrace_session *session, const char *path)
{
	if (session->overwrite)
		return tt_fail(-EINVAL, "an overwrite session has snapshots, and no other output");
	if (session->output)
		return tt_fail(-EBUSY, "the session already writes to %s", session->output->path);
	return tt_folder_create(AT_FDCWD, path, 0, session->root, session->fd, &session->output);
}

static int stop_tracing(struct tallytrace_session *session)
{
	int error = tt_command(session->root, session->fd, LTTNG_STOP, NULL, "cannot stop tracing");

	if (!error)
		session->running = false;
	return error;
}

int tallytrace_session_start(struct tallytrace_session *session)
{
	int error;

	if (session->running)
		return tt_fail(-EALREADY, "the session is already running");
	if (!session->channels)
		return tt_fail(-EINVAL, "the session has no channel");
	if (!session->overwrite && !session->output)
		return tt_fail(-EINVAL, "the session has no output");
	error = tt_session_open_buffers(session);
	if (!error)
		error = tt_command(session->root, session->fd, LTTNG_START, NULL,
				   "cannot start tracing");
	if (error)
		return error;
	session->started = session->running = true;
	/*
	 * The metadata is written now, while the disk has room, since no event can be read without
	 * it.
	 */
	error = tt_session_drain(session, false);
	if (error)
		stop_tracing(session);
	return error;
}

int tallytrace_session_stop(struct tallytrace_session *session)
{
	if (!session->running)
		return tt_fail(-EALREADY, "the session is not running");
	return stop_tracing(session) ?: tt_session_drain(session, true);
}

void tallytrace_session_destroy(struct tallytrace_session *session)
{
	if (!session)
		return;
	if (session->running)
		tallytrace_session_stop(session);
	while (session->buffers) {
		struct tt_buffer *buffer = session->buffers;

		session->buffers = buffer->next;
		tt_stream_deinit(&buffer->stream);
		tt_close(buffer->file.fd);
		free(buffer);
	}
	while (session->channels) {
		struct tallytrace_channel *channel = session->channels;

		session->channels = channel->next;
		close(channel->fd);
		free(channel);
	}
	tt_folder_destroy(session->output);
	tt_close(session->epoll);
	tt_close(session->fd);
	tt_close(session->root);
	free(session);
}

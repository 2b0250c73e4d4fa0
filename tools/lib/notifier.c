// SPDX-License-Identifier: MIT
/* A notifier tells a program when one of its enablers matches, and records nothing. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "captures.h"
#include "enabler.h"
#include "filter.h"

/* The most that LTTng's interface allows in one notification. */
#define MAX_CAPTURE_BYTES 4096

struct tallytrace_notifier {
	int root, group, notifications, drop_counter;
	unsigned int nr_captures;
	struct lttng_abi_bytecode *captures[TALLYTRACE_CAPTURES_MAX];
	size_t nr_enablers;
	int *enablers; /* descriptors; closing one removes its enabler */
	size_t last_size;
	uint8_t last[MAX_CAPTURE_BYTES]; /* the captures that were read last */
};

static int open_group(struct tallytrace_notifier *notifier)
{
	const struct lttng_abi_counter counter = {
		.width = 1,
		.nr_dimensions = 1,
		.dimensions[0].size = 1,
	};
	int root = tt_tracer_open();

	if (root < 0)
		return root;
	notifier->root = root;
	notifier->group = tt_command(root, root, LTTNG_NOTIFIER_GROUP, NULL,
				     "cannot create a notifier");
	if (notifier->group < 0)
		return notifier->group;
	notifier->notifications = tt_command(root, notifier->group, LTTNG_NOTIFICATION_FD, NULL,
					     "cannot listen to a notifier");
	if (notifier->notifications < 0)
		return notifier->notifications;
	notifier->drop_counter = tt_command(root, notifier->group, LTTNG_COUNTER, &counter,
					    "cannot count a notifier's losses");
	return notifier->drop_counter < 0 ? notifier->drop_counter : 0;
}

int tallytrace_notifier_create(const char *const *captures, unsigned int nr_captures,
			       struct tallytrace_notifier **result)
{
	struct tallytrace_notifier *notifier;
	int error = 0;

	if (nr_captures > TALLYTRACE_CAPTURES_MAX)
		return tt_fail(-E2BIG, "a notifier can have %d captures", TALLYTRACE_CAPTURES_MAX);
	notifier = malloc(sizeof(*notifier));
	if (!notifier)
		return tt_no_memory();
	*notifier = (struct tallytrace_notifier){
		.root = -1,
		.group = -1,
		.notifications = -1,
		.drop_counter = -1,
		.nr_captures = nr_captures,
	};
	for (unsigned int i = 0; i < nr_captures && !error; i++)
		error = tt_compile_capture(captures[i], &notifier->captures[i]);
	error = error ?: open_group(notifier);
	if (error)
		tallytrace_notifier_destroy(notifier);
	else
		*result = notifier;
	return error;
}

static int arm(const struct tallytrace_notifier *notifier, const struct tt_enabler *enabler, int fd,
	       const struct tallytrace_filter *filter)
{
	int error = tt_enabler_complete(enabler, notifier->root, fd, filter);

	for (unsigned int i = 0; i < notifier->nr_captures && !error; i++)
		error = tt_command(notifier->root, fd, LTTNG_CAPTURE, notifier->captures[i],
				   "capture %u of '%s' is refused", i, enabler->what);
	if (error)
		return error;
	return tt_command(notifier->root, fd, LTTNG_ENABLE, NULL, "cannot watch '%s'",
			  enabler->what);
}

int tallytrace_notifier_add(struct tallytrace_notifier *notifier, enum tallytrace_source source,
			    const char *what, const struct tallytrace_filter *filter,
			    uint64_t token)
{
	int *enablers = reallocarray(notifier->enablers, notifier->nr_enablers + 1,
				     sizeof(*enablers));
	struct lttng_abi_notifier request = {};
	struct tt_enabler enabler;
	int error, fd;

	if (!enablers)
		return tt_no_memory();
	notifier->enablers = enablers;
	error = tt_enabler_init(&enabler, source, what);
	if (error)
		return error;
	request.event = enabler.event;
	request.event.token = token;
	fd = tt_command(notifier->root, notifier->group, LTTNG_NOTIFIER_CREATE, &request,
			"cannot watch '%s'", what);
	error = fd < 0 ? fd : arm(notifier, &enabler, fd, filter);
	tt_enabler_deinit(&enabler);
	if (error)
		tt_close(fd);
	else
		enablers[notifier->nr_enablers++] = fd;
	return error;
}

int tallytrace_notifier_fd(const struct tallytrace_notifier *notifier)
{
	return notifier->notifications;
}

static int read_exactly(int fd, void *to, size_t size)
{
	ssize_t length = size ? TEMP_FAILURE_RETRY(read(fd, to, size)) : 0;

	if (length < 0)
		return tt_fail_errno("cannot read a notification");
	return (size_t)length == size ? 0 : tt_fail(-EPROTO, "a notification is cut short");
}

int tallytrace_notifier_read(struct tallytrace_notifier *notifier, uint64_t *token, int64_t *values,
			     uint32_t *present)
{
	struct pollfd waiting = { .fd = notifier->notifications, .events = POLLIN };
	struct lttng_abi_notification header;
	uint32_t mask = 0;
	int error;

	if (TEMP_FAILURE_RETRY(poll(&waiting, 1, 0)) < 0)
		return tt_fail_errno("cannot read a notification");
	if (!waiting.revents)
		return 0;
	error = read_exactly(waiting.fd, &header, sizeof(header));
	if (error)
		return error;
	if (header.capture_size > sizeof(notifier->last))
		return tt_fail(-EPROTO, "a notification is too long");
	error = read_exactly(waiting.fd, notifier->last, header.capture_size);
	notifier->last_size = error ? 0 : header.capture_size;
	if (error)
		return error;
	*token = header.token;
	if (values)
		mask = tt_captures_decode(notifier->last, notifier->last_size, values,
					  notifier->nr_captures);
	if (present)
		*present = mask;
	return 1;
}

int tallytrace_notifier_text(const struct tallytrace_notifier *notifier, unsigned int index,
			     char *text, size_t size)
{
	const char *found = NULL;
	size_t length;

	if (index < notifier->nr_captures)
		found = tt_captures_text(notifier->last, notifier->last_size, index, &length);
	if (!found)
		return tt_fail(-ENODATA, "capture %u of the last notification is no string", index);
	if (length >= size)
		return tt_fail(-ERANGE, "capture %u needs %zu bytes", index, length + 1);
	memcpy(text, found, length);
	text[length] = '\0';
	return 0;
}

int tallytrace_notifier_dropped(struct tallytrace_notifier *notifier, uint64_t *count)
{
	struct lttng_abi_counter_aggregate sum = { .index.nr_dimensions = 1 };
	int error = tt_command(notifier->root, notifier->drop_counter, LTTNG_COUNTER_AGGREGATE,
			       &sum, "cannot read a notifier's losses");

	if (!error)
		*count = sum.value.value;
	return error;
}

void tallytrace_notifier_destroy(struct tallytrace_notifier *notifier)
{
	if (!notifier)
		return;
	for (size_t i = 0; i < notifier->nr_enablers; i++)
		close(notifier->enablers[i]);
	for (unsigned int i = 0; i < notifier->nr_captures; i++)
		free(notifier->captures[i]);
	tt_close(notifier->drop_counter);
	tt_close(notifier->notifications);
	tt_close(notifier->group);
	tt_close(notifier->root);
	free(notifier->enablers);
	free(notifier);
}

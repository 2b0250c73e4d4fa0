// SPDX-License-Identifier: MIT
/* Builds the request for an enabler, and completes the descriptor that the module returns. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "enabler.h"
#include "filter.h"

/* SYMBOL, SYMBOL+OFFSET or an address */
static int parse_kernel_place(struct tt_enabler *enabler, char *place)
{
	const char *symbol = strsep(&place, "+");
	uint64_t number = 0;

	if (!place && !strncmp(symbol, "0x", 2) && tt_parse_u64(symbol, 0, &number)) {
		enabler->event.u.kprobe.address = number;
		return 0;
	}
	if (place && !tt_parse_u64(place, 0, &number))
		return tt_fail(-EINVAL, "probe '%s': the offset is not a number", enabler->what);
	enabler->event.u.kprobe.offset = number;
	return tt_copy_name(enabler->event.u.kprobe.symbol, LTTNG_NAME_LEN, symbol,
			    "the probe's symbol");
}

/* PATH:OFFSET */
static int parse_user_place(struct tt_enabler *enabler, char *place)
{
	char *colon = strrchr(place, ':');

	if (!colon || !tt_parse_u64(colon + 1, 0, &enabler->site))
		return tt_fail(-EINVAL, "probe '%s' is not of the form [NAME=]PATH:OFFSET",
			       enabler->what);
	*colon = '\0';
	/* The open of a FIFO would wait for ever. */
	enabler->event.u.uprobe.fd = open(place, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (enabler->event.u.uprobe.fd < 0)
		return tt_fail_errno("probe '%s': cannot open %s", enabler->what, place);
	return 0;
}

static int parse_probe(struct tt_enabler *enabler, enum lttng_abi_instrumentation instrumentation)
{
	char text[PATH_MAX], *place = text;
	size_t length;
	int error = tt_copy_name(text, sizeof(text), enabler->what, "the probe");

	if (error)
		return error;
	length = strcspn(text, "=/");
	if (text[length] == '=') {
		text[length] = '\0';
		place += length + 1;
	}
	error = tt_copy_name(enabler->event.name, LTTNG_NAME_LEN, basename(text),
			     "the probe's name");
	if (error)
		return error;
	tt_make_identifier(enabler->event.name);
	enabler->event.instrumentation = instrumentation;
	return instrumentation == LTTNG_UPROBE ? parse_user_place(enabler, place) :
						 parse_kernel_place(enabler, place);
}

static int parse_syscall(struct tt_enabler *enabler, enum lttng_abi_syscall_side side)
{
	enabler->event.instrumentation = LTTNG_SYSCALL;
	enabler->event.u.syscall.side = side;
	return tt_copy_name(enabler->event.name, LTTNG_NAME_LEN, enabler->what,
			    "the system call's name");
}

int tt_enabler_init(struct tt_enabler *enabler, enum tallytrace_source source, const char *what)
{
	memset(enabler, 0, sizeof(*enabler));
	enabler->what = what;
	switch (source) {
	case TALLYTRACE_TRACEPOINT:
		return tt_copy_name(enabler->event.name, LTTNG_NAME_LEN, what, "the event's name");
	case TALLYTRACE_SYSCALL:
		return parse_syscall(enabler, LTTNG_SYSCALL_BOTH);
	case TALLYTRACE_SYSCALL_ENTRY:
		return parse_syscall(enabler, LTTNG_SYSCALL_ENTRY);
	case TALLYTRACE_SYSCALL_EXIT:
		return parse_syscall(enabler, LTTNG_SYSCALL_EXIT);
	case TALLYTRACE_KPROBE:
		return parse_probe(enabler, LTTNG_KPROBE);
	case TALLYTRACE_KRETPROBE:
		return parse_probe(enabler, LTTNG_KRETPROBE);
	case TALLYTRACE_UPROBE:
		return parse_probe(enabler, LTTNG_UPROBE);
	}
	return tt_fail(-EINVAL, "no source of events has the number %d", (int)source);
}

void tt_enabler_deinit(struct tt_enabler *enabler)
{
	if (enabler->event.instrumentation == LTTNG_UPROBE)
		close(enabler->event.u.uprobe.fd);
}

int tt_enabler_complete(const struct tt_enabler *enabler, int root, int fd,
			const struct tallytrace_filter *filter)
{
	int error = 0;

	/* An older module refuses this, and then says that an argument is not a field. */
	if (enabler->event.instrumentation == LTTNG_SYSCALL &&
	    enabler->event.u.syscall.side == LTTNG_SYSCALL_EXIT)
		tt_ioctl(fd, TALLYTRACE_IOC_ARGUMENTS, NULL);
	if (filter)
		error = tt_command(root, fd, LTTNG_FILTER, filter->bytecode,
				   "the filter for '%s' is refused", enabler->what);
	/*
	 * Here ENOENT means that the machine lacks a counter in the filter. Our callers take it for
	 * an unknown event, so they get another error.
	 */
	if (error == -ENOENT)
		return -EOPNOTSUPP;
	if (!error && enabler->event.instrumentation == LTTNG_UPROBE)
		error = tt_command(root, fd, LTTNG_ADD_CALLSITE, &enabler->site,
				   "cannot probe '%s'", enabler->what);
	if (error)
		return error;

	/* Without this, a mistake in a name or a filter would just record nothing. */
	error = tt_command(root, fd, TALLYTRACE_IOC_CHECK, NULL, "the enabler '%s' is refused",
			   enabler->what);
	if (error == -ENOENT)
		return tt_fail(error, "no %s matches '%s'",
			       enabler->event.instrumentation == LTTNG_SYSCALL ? "system call" :
										 "event",
			       enabler->what);
	return error;
}

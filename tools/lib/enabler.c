// SPDX-License-Identifier: MIT
/* Builds the request for an enabler, and completes the descriptor that the module returns. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "enabler.h"
#include "filter.h"

#define NUMBER_SIZE 32

static bool is_in_file(const struct tt_enabler *enabler)
{
	return enabler->event.instrumentation == LTTNG_UPROBE ||
	       enabler->event.instrumentation == TALLYTRACE_ABI_URETPROBE;
}

/* As tt_copy_name(), for the text from @start to @end. */
static int copy_part(char *to, size_t size, const char *start, const char *end, const char *what)
{
	char part[PATH_MAX + 1];

	snprintf(part, sizeof(part), "%.*s", (int)(end - start), start);
	return tt_copy_name(to, size, part, what);
}

/* Takes the first of a @list of numbers with commas between them. After the last, @list is NULL. */
static bool take_site(const char **list, uint64_t *site)
{
	size_t length = strcspn(*list, ",");
	char number[NUMBER_SIZE];

	snprintf(number, sizeof(number), "%.*s", (int)length, *list);
	*list = (*list)[length] ? *list + length + 1 : NULL;
	return length < sizeof(number) && tt_parse_u64(number, 0, site);
}

static bool are_sites(const char *list)
{
	uint64_t site;

	while (list) {
		if (!take_site(&list, &site))
			return false;
	}
	return true;
}

/* SYMBOL, SYMBOL+OFFSET or addresses */
static int parse_kernel_place(struct tt_enabler *enabler, const char *place)
{
	const char *plus = strchrnul(place, '+');
	uint64_t number = 0;

	if (!strncmp(place, "0x", 2) && are_sites(place)) {
		enabler->sites = place;
		take_site(&enabler->sites, &number);
		enabler->event.u.kprobe.address = number;
		return 0;
	}
	if (*plus && !tt_parse_u64(plus + 1, 0, &number))
		return tt_fail(-EINVAL, "probe '%s': the offset is not a number", enabler->what);
	enabler->event.u.kprobe.offset = number;
	return copy_part(enabler->event.u.kprobe.symbol, LTTNG_NAME_LEN, place, plus,
			 "the probe's symbol");
}

/* PATH:OFFSETS */
static int parse_user_place(struct tt_enabler *enabler, const char *place)
{
	const char *colon = strrchr(place, ':');
	char path[PATH_MAX];
	int error;

	if (!colon || !are_sites(colon + 1))
		return tt_fail(-EINVAL, "probe '%s' is not of the form [NAME=]PATH:OFFSET",
			       enabler->what);
	enabler->sites = colon + 1;
	error = copy_part(path, sizeof(path), place, colon, "the probe");
	if (error)
		return error;
	/* The open of a FIFO would wait for ever. */
	enabler->event.u.uprobe.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (enabler->event.u.uprobe.fd < 0)
		return tt_fail_errno("probe '%s': cannot open %s", enabler->what, path);
	return 0;
}

static int parse_probe(struct tt_enabler *enabler, uint32_t instrumentation)
{
	const char *what = enabler->what, *end = what + strcspn(what, "=/");
	const char *place = *end == '=' ? end + 1 : what;
	int error = *end == '=' ? copy_part(enabler->event.name, LTTNG_NAME_LEN, what, end,
					    "the probe's name") :
				  tt_copy_name(enabler->event.name, LTTNG_NAME_LEN, basename(what),
					       "the probe's name");

	if (error)
		return error;
	tt_make_identifier(enabler->event.name);
	enabler->event.instrumentation = instrumentation;
	return is_in_file(enabler) ? parse_user_place(enabler, place) :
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
	case TALLYTRACE_URETPROBE:
		return parse_probe(enabler, TALLYTRACE_ABI_URETPROBE);
	}
	return tt_fail(-EINVAL, "no source of events has the number %d", (int)source);
}

void tt_enabler_deinit(struct tt_enabler *enabler)
{
	if (is_in_file(enabler))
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
	for (const char *sites = enabler->sites; !error && sites;) {
		uint64_t site = 0;

		take_site(&sites, &site);
		error = tt_command(root, fd, LTTNG_ADD_CALLSITE, &site, "cannot probe '%s'",
				   enabler->what);
	}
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

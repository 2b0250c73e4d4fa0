// SPDX-License-Identifier: MIT
/* Opens the module, sends it ioctls, and turns its refusals into the text of the last error. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tracer.h"

#define ROOT_PATH "/proc/lttng"

int tt_ioctl(int fd, unsigned long command, const void *argument)
{
	int result = TEMP_FAILURE_RETRY(ioctl(fd, command, argument));

	return result < 0 ? tt_errno() : result;
}

int tt_tracer_open(void)
{
	struct tallytrace_abi_refusal refusal = { .size = sizeof(refusal) };
	int root = open(ROOT_PATH, O_RDWR | O_CLOEXEC);

	if (root < 0 && errno == ENOENT)
		return tt_fail(-ENODEV, "the module lttng-tracer is not loaded");
	if (root < 0 && errno == EACCES)
		return tt_fail(-EACCES, "tracing needs root, to open " ROOT_PATH);
	if (root < 0)
		return tt_fail_errno("cannot open " ROOT_PATH);
	if (tt_ioctl(root, TALLYTRACE_IOC_REFUSAL, &refusal) < 0) {
		close(root);
		return tt_fail(
			-EPROTO,
			"the lttng-tracer that is loaded is not Tallytrace's: unload lttng-modules");
	}
	return root;
}

int tt_command(int root, int fd, unsigned long command, const void *argument, const char *format,
	       ...)
{
	struct tallytrace_abi_refusal refusal = { .size = sizeof(refusal) };
	int result = tt_ioctl(fd, command, argument);
	char what[2 * TALLYTRACE_NAME_SIZE];
	va_list arguments;

	if (result >= 0)
		return result;
	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	if (!tt_ioctl(root, TALLYTRACE_IOC_REFUSAL, &refusal) && refusal.error == -result)
		tt_set_error("%s: %.*s", what, (int)sizeof(refusal.text), refusal.text);
	else
		tt_set_error_cause(-result, "%s", what);
	return result;
}

void tt_close(int fd)
{
	if (fd >= 0)
		close(fd);
}

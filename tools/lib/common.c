// SPDX-License-Identifier: MIT
/* The text of the last error, and the checks of strings that give one. */
#include <ctype.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

/* Not a thread-local array: it would use up the static TLS that dlopen() has to spare. */
static pthread_key_t text_key;
static bool have_key;
static pthread_once_t key_once = PTHREAD_ONCE_INIT;

static void create_key(void)
{
	have_key = !pthread_key_create(&text_key, free);
}

static char *current_text(void)
{
	pthread_once(&key_once, create_key);
	return have_key ? pthread_getspecific(text_key) : NULL;
}

const char *tallytrace_error(void)
{
	return current_text() ?: "no reason is known";
}

static void set_text(int error, const char *format, va_list arguments)
{
	char *old = current_text(), *text, *longer;

	if (!have_key)
		return;
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	errno = error;
	if (text && error && asprintf(&longer, "%s: %m", text) >= 0) {
		free(text);
		text = longer;
	}
	free(pthread_setspecific(text_key, text) ? text : old);
}

void tt_set_error(const char *format, ...)
{
	int saved_errno = errno;
	va_list arguments;

	va_start(arguments, format);
	set_text(0, format, arguments);
	va_end(arguments);
	errno = saved_errno;
}

void tt_set_error_cause(int error, const char *format, ...)
{
	int saved_errno = errno;
	va_list arguments;

	va_start(arguments, format);
	set_text(error, format, arguments);
	va_end(arguments);
	errno = saved_errno;
}

int tt_copy_name(char *to, size_t size, const char *text, const char *what)
{
	size_t length = text ? strlen(text) : 0;

	if (!length)
		return tt_fail(-EINVAL, "%s is empty", what);
	if (length >= size)
		return tt_fail(-ENAMETOOLONG, "%s is longer than %zu bytes", what, size - 1);
	memcpy(to, text, length + 1);
	return 0;
}

void tt_make_identifier(char *text)
{
	for (; *text; text++) {
		if (!isascii(*text) || !isalnum((unsigned char)*text))
			*text = '_';
	}
}

bool tt_parse_u64(const char *text, int base, uint64_t *value)
{
	char *end;

	if (!base)
		base = strncasecmp(text, "0x", 2) ? 10 : 16;
	/* strtoull() would take spaces and a sign. */
	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, base);
	return !errno && !*end;
}

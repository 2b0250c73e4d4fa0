// SPDX-License-Identifier: MIT
#include <errno.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <glib.h>

#include "live/listen.h"
#include "util/message.h"

/* Cuts @text up in place. An IPv6 address has colons of its own, and so needs brackets. */
static bool split(char *text, const char **host, const char **port)
{
	char *end = *text == '[' ? strchr(text, ']') : strchrnul(text, ':');

	*host = DEFAULT_HOST;
	*port = text;
	if (!end)
		return false;
	if (text[strspn(text, "0123456789")]) {
		*host = text + (*text == '[');
		if (*end == ']')
			*end++ = '\0';
		if (*end && *end != ':')
			return false;
		*port = *end ? end + 1 : DEFAULT_PORT;
		*end = '\0';
	}
	return g_ascii_string_to_unsigned(*port, 10, 0, UINT16_MAX, NULL, NULL);
}

static int open_socket(const struct addrinfo *place, const char *host, const char *port)
{
	int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), yes = 1;

	/* SO_REUSEADDR lets a restart bind while the last run's connections are still closing. */
	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) &&
	    !bind(fd, place->ai_addr, place->ai_addrlen) && !listen(fd, SOMAXCONN))
		return fd;
	if (errno == EADDRINUSE)
		complain(
			"port %s of %s is in use; stop what listens there, or choose another with --listen",
			port, host);
	else if (errno == EADDRNOTAVAIL)
		complain("cannot listen on %s: it is not an address of this machine", host);
	else
		complain("cannot listen on port %s of %s: %s", port, host, strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

static int resolve_and_open(const char *host, const char *port)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *places;
	int error = getaddrinfo(host, port, &hints, &places), fd;

	if (error) {
		complain("cannot listen on %s: %s", host, gai_strerror(error));
		return -1;
	}
	fd = open_socket(places, host, port);
	freeaddrinfo(places);
	return fd;
}

int listen_on(const char *address)
{
	char *copy = g_strstrip(g_strdup(address));
	const char *host, *port;
	int fd = -1;

	if (!split(copy, &host, &port))
		complain(
			"--listen takes PORT, HOST:PORT or [HOST]:PORT, with a port up to 65535, not \"%s\"",
			address);
	else if (!*host)
		complain(
			"--listen %s names no host; give %s for this machine alone, or 0.0.0.0:%s for everyone",
			address, port, port);
	else
		fd = resolve_and_open(host, port);
	free(copy);
	return fd;
}

char *listen_address(int fd)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);

	if (!getsockname(fd, (struct sockaddr *)&address, &size))
		getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port,
			    sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	return g_strdup_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

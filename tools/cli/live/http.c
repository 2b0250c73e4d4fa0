// SPDX-License-Identifier: MIT
/*
 * libmicrohttpd never waits for a client, and bounds each connection's memory. But its timeout is
 * only for silence, so clients that trickle could take every connection, and each could hold a page
 * of its own. We therefore close the oldest connections when there are too many, or too many pages.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include <microhttpd.h>

#include "live/http.h"
#include "render/prometheus.h"
#include "util/clock.h"
#include "util/memory.h"
#include "util/message.h"

#define CLIENTS_MAX	64U
#define PAGES_MAX	4U
#define REQUEST_BYTES	((size_t)16 << 10)
#define SILENCE_SECONDS 30U
/* A page is served again for this long, so that a flood of requests does not keep making pages. */
#define FRESH_NS 200000000

struct client {
	GList link; /* in the server's @clients, with @data NULL once it has been dropped */
	int fd;
	uint64_t page; /* the number of the one that it is being sent, or 0 */
};

struct http {
	struct MHD_Daemon *daemon;
	page_maker *make;
	void *context;
	GQueue clients; /* the one whose last request or connection is the oldest comes first */
	struct MHD_Response *page; /* the library counts references, and frees it after the last */
	uint64_t pages, stale_at, dropped;
};

/* The library sees the connection end, and closes it in its next run. */
static void drop(struct http *http, struct client *client)
{
	const struct linger discard = { .l_onoff = 1 };

	/* Without this, the kernel would keep what is unsent for as long as the client likes. */
	setsockopt(client->fd, SOL_SOCKET, SO_LINGER, &discard, sizeof(discard));
	shutdown(client->fd, SHUT_RDWR);
	g_queue_unlink(&http->clients, &client->link);
	client->link.data = NULL;
	http->dropped++;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **own,
			  enum MHD_ConnectionNotificationCode code)
{
	struct http *http = context;
	struct client *client = *own;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		if (client->link.data)
			g_queue_unlink(&http->clients, &client->link);
		free(client);
		return;
	}
	if (http->clients.length == CLIENTS_MAX)
		drop(http, g_queue_peek_head(&http->clients));
	client = g_new0(struct client, 1);
	client->link.data = client;
	client->fd =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	g_queue_push_tail_link(&http->clients, &client->link);
	*own = client;
}

static struct client *client_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static void on_request_end(void *context G_GNUC_UNUSED, struct MHD_Connection *connection,
			   void **request G_GNUC_UNUSED,
			   enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
	client_of(connection)->page = 0;
}

/* Clients are in the order of their requests, so their pages are in order too. */
static void make_room_for_page(struct http *http)
{
	uint64_t last = 0;
	size_t held = 0;

	for (GList *link = http->clients.tail, *older; link; link = older) {
		struct client *client = link->data;

		older = link->prev;
		if (!client->page)
			continue;
		held += client->page != last;
		last = client->page;
		if (held >= PAGES_MAX)
			drop(http, client);
	}
}

static bool refresh_page(struct http *http)
{
	GString *text;
	size_t size;

	if (http->page && now_ns() < http->stale_at)
		return true;
	make_room_for_page(http);
	g_clear_pointer(&http->page, MHD_destroy_response);
	text = http->make(http->context);
	if (!text)
		return false;
	size = text->len;
	http->page = must(MHD_create_response_from_buffer(size, g_string_free(text, false),
							  MHD_RESPMEM_MUST_FREE));
	MHD_add_response_header(http->page, MHD_HTTP_HEADER_CONTENT_TYPE, PROMETHEUS_CONTENT_TYPE);
	http->pages++;
	http->stale_at = now_ns() + FRESH_NS;
	return true;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status,
			      const char *text)
{
	struct MHD_Response *response = must(MHD_create_response_from_buffer(
		strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT));
	enum MHD_Result result;

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain");
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

/* This is called after the headers, then for each piece of a body, and once more at the end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method,
				  const char *version G_GNUC_UNUSED, const char *body G_GNUC_UNUSED,
				  size_t *body_size, void **request)
{
	struct client *client = client_of(connection);
	struct http *http = context;

	if (*body_size || !client->link.data)
		return MHD_NO;
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n");
	if (strcmp(path, "/metrics") != 0)
		return refuse(connection, MHD_HTTP_NOT_FOUND, "The metrics are at /metrics.\n");
	/* An answer to the first call would close the connection, which Prometheus uses again. */
	if (!*request) {
		*request = client;
		return MHD_YES;
	}
	if (!refresh_page(http))
		return refuse(connection, MHD_HTTP_INTERNAL_SERVER_ERROR,
			      "The sums cannot be read.\n");
	client->page = http->pages;
	g_queue_unlink(&http->clients, &client->link);
	g_queue_push_tail_link(&http->clients, &client->link);
	return MHD_queue_response(connection, MHD_HTTP_OK, http->page);
}

struct http *http_start(int listener, page_maker *make, void *context)
{
	struct http *http = g_new0(struct http, 1);

	http->make = make;
	http->context = context;
	/* The library's own limit is higher than ours, for connections that it has yet to close. */
	/* clang-format off */
	http->daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http,
					MHD_OPTION_LISTEN_SOCKET, listener,
					MHD_OPTION_CONNECTION_LIMIT, 2 * CLIENTS_MAX,
					MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES,
					MHD_OPTION_CONNECTION_TIMEOUT, SILENCE_SECONDS,
					MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
					MHD_OPTION_NOTIFY_COMPLETED, on_request_end, http,
					MHD_OPTION_END);
	/* clang-format on */
	if (http->daemon)
		return http;
	complain("libmicrohttpd cannot start its server");
	free(http);
	return NULL;
}

int http_fd(const struct http *http)
{
	return MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

uint64_t http_deadline(const struct http *http)
{
	MHD_UNSIGNED_LONG_LONG ms;

	return MHD_get_timeout(http->daemon, &ms) == MHD_YES ? now_ns() + ms * 1000000 : UINT64_MAX;
}

void http_run(struct http *http)
{
	MHD_run(http->daemon);
}

uint64_t http_dropped(const struct http *http)
{
	return http->dropped;
}

void http_stop(struct http *http)
{
	if (!http)
		return;
	MHD_stop_daemon(http->daemon);
	g_clear_pointer(&http->page, MHD_destroy_response);
	free(http);
}

/* SPDX-License-Identifier: MIT */
/* The socket that serve listens on. */
#ifndef TALLYTRACE_LIVE_LISTEN_H
#define TALLYTRACE_LIVE_LISTEN_H

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT "10977"

/* @address is PORT, HOST, HOST:PORT or [HOST]:PORT. Returns -1 after an error message. */
int listen_on(const char *address);
/* Returns the HOST:PORT that a socket has got, to be freed. */
char *listen_address(int fd);

#endif

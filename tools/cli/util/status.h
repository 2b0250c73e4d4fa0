/* SPDX-License-Identifier: MIT */
/* The exit statuses that the subcommands share. */
#ifndef TALLYTRACE_UTIL_STATUS_H
#define TALLYTRACE_UTIL_STATUS_H

/* This stands for any failure. The status 1 is kept for a verdict, such as that of diff. */
#define STATUS_ERROR 2
/* A function that parses options returns this in place of a status if the command is to run. */
#define KEEP_GOING (-1)

#endif

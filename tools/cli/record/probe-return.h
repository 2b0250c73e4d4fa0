/* SPDX-License-Identifier: MIT */
/* The suffix by which --probe asks for a function's exits too. */
#ifndef TALLYTRACE_RECORD_PROBE_RETURN_H
#define TALLYTRACE_RECORD_PROBE_RETURN_H

#include <stdbool.h>
#include <string.h>

#include <glib.h>

/* Cuts %return from the end of @place, and tells whether it was there. */
static inline bool probe_cut_return(char *place)
{
	char *suffix = strrchr(g_strstrip(place), '%');

	if (!suffix || g_ascii_strcasecmp(suffix, "%return"))
		return false;
	*suffix = '\0';
	g_strchomp(place);
	return true;
}

#endif

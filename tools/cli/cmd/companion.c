// SPDX-License-Identifier: MIT
/*
 * Runs the subcommands that are programs of their own, beside this one. They need libraries for
 * terminals and for HTTP, whose loading would slow the start of every other subcommand.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "cmd/commands.h"
#include "util/message.h"
#include "util/status.h"

int cmd_companion(int argc G_GNUC_UNUSED, char **argv)
{
	char *self = g_file_read_link("/proc/self/exe", NULL), *folder, *path;

	if (!self) {
		complain("cannot find tallytrace-%s, since /proc is not mounted", argv[0]);
		return STATUS_ERROR;
	}
	folder = g_path_get_dirname(self);
	path = g_strdup_printf("%s/tallytrace-%s", folder, argv[0]);
	argv[0] = path;
	execv(path, argv);
	complain("cannot run %s: %s; make install puts it beside tallytrace", path,
		 strerror(errno));
	free(path);
	free(folder);
	free(self);
	return STATUS_ERROR;
}

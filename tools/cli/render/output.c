// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>

#include "render/output.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/scratch.h"

static FILE *open_partial(struct output *output, mode_t mode)
{
	FILE *file = NULL;
	int fd;

	output->partial = g_strdup_printf("%s.XXXXXX", output->path);
	fd = mkstemp(output->partial);
	if (fd >= 0) {
		scratch_add(output->partial);
		/* Some file systems have no modes, so a failure is no error. */
		(void)fchmod(fd, mode);
		file = must(fdopen(fd, "w"));
	}
	return file;
}

bool output_open(struct output *output, const char *path)
{
	struct stat status;
	mode_t mask = umask(0);

	umask(mask);
	*output = (struct output){ .file = stdout };
	if (!path || !strcmp(path, "-"))
		return true;
	output->path = path;
	if (lstat(path, &status))
		output->file = open_partial(output, 0666 & ~mask);
	else if (S_ISREG(status.st_mode))
		output->file = open_partial(output, status.st_mode & 0777);
	else
		output->file = fopen(path, "we");
	if (!output->file) {
		complain("cannot write %s: %s", path, strerror(errno));
		free(output->partial);
	}
	return output->file;
}

bool output_is_possible(const char *path)
{
	struct output output;
	struct stat status;

	/*
	 * Do not try these: opening a pipe or a device has effects, and opening a link would empty
	 * its target.
	 */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return true;
	if (!output_open(&output, path))
		return false;
	output_discard(&output);
	return true;
}

void output_discard(struct output *output)
{
	if (output->path && output->file)
		fclose(output->file);
	if (output->partial)
		scratch_drop(output->partial, false);
	free(output->partial);
}

bool output_close(struct output *output)
{
	bool good = !fflush(output->file) && !ferror(output->file);

	if (good && output->path) {
		good = !fclose(output->file);
		output->file = NULL;
	}
	if (good && (!output->partial || !rename(output->partial, output->path))) {
		scratch_drop(output->partial, true);
		free(output->partial);
		return true;
	}
	complain("cannot write %s: %s", output->path ?: "the standard output", strerror(errno));
	output_discard(output);
	return false;
}

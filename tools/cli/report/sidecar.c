// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "map-watch.h"
#include "sidecar-format.h"
#include "sidecar.h"

#define PARTIAL ".partial"

struct sidecar {
	int folder;
	struct json_object *info;
	struct map_watch *watch;
};

static FILE *create_file(const struct sidecar *sidecar, const char *name)
{
	int fd = openat(sidecar->folder, name,
			O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
	FILE *file;

	if (fd < 0)
		return NULL;
	file = fdopen(fd, "w");
	if (!file)
		close(fd);
	return file;
}

/* Gives the file PARTIAL its real name if all of it was written, and else removes it. */
static int publish(const struct sidecar *sidecar, FILE *file, const char *name, int error)
{
	if (fclose(file) && !error)
		error = -errno;
	if (!error && renameat(sidecar->folder, PARTIAL, sidecar->folder, name))
		error = -errno;
	if (error)
		unlinkat(sidecar->folder, PARTIAL, 0);
	return error;
}

static int write_info(const struct sidecar *sidecar)
{
	const char *text = json_object_to_json_string_ext(sidecar->info, JSON_C_TO_STRING_PRETTY);
	FILE *file;

	if (!text)
		return -ENOMEM;
	file = create_file(sidecar, PARTIAL);
	if (!file)
		return -errno;
	return publish(sidecar, file, SIDECAR_INFO, fprintf(file, "%s\n", text) < 0 ? -errno : 0);
}

/* Takes @value, which is NULL if it could not be made. */
static int put(struct json_object *object, const char *key, struct json_object *value)
{
	if (value && !json_object_object_add(object, key, value))
		return 0;
	json_object_put(value);
	return -ENOMEM;
}

static int add(struct sidecar *sidecar, const char *section, const char *key,
	       struct json_object *value)
{
	int error = put(json_object_object_get(sidecar->info, section), key, value);

	return error ?: write_info(sidecar);
}

static int start_info(struct sidecar *sidecar)
{
	sidecar->info = json_object_new_object();
	if (!sidecar->info || put(sidecar->info, "format", json_object_new_int(SIDECAR_VERSION)) ||
	    put(sidecar->info, "samplers", json_object_new_object()) ||
	    put(sidecar->info, "calibration", json_object_new_object()))
		return -ENOMEM;
	return write_info(sidecar);
}

int sidecar_create(const char *trace_path, struct sidecar **result)
{
	struct sidecar *sidecar;
	char *path;
	int error;

	if (asprintf(&path, "%s/" SIDECAR_FOLDER, trace_path) < 0)
		return -ENOMEM;
	sidecar = calloc(1, sizeof(*sidecar));
	if (!sidecar) {
		error = -ENOMEM;
		goto free_path;
	}
	if (mkdir(path, 0777)) {
		error = -errno;
		goto free_sidecar;
	}
	sidecar->folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (sidecar->folder < 0) {
		error = -errno;
		goto remove_folder;
	}
	error = start_info(sidecar);
	if (error)
		goto close_folder;
	free(path);
	*result = sidecar;
	return 0;

close_folder:
	json_object_put(sidecar->info);
	close(sidecar->folder);
remove_folder:
	rmdir(path);
free_sidecar:
	free(sidecar);
free_path:
	free(path);
	return error;
}

int sidecar_store_mappings(struct sidecar *sidecar, pid_t pid)
{
	FILE *file;
	int error;

	if (sidecar->watch)
		return -EALREADY;
	file = create_file(sidecar, SIDECAR_MAPPINGS);
	if (!file)
		return -errno;
	error = map_watch_start(file, pid, &sidecar->watch);
	if (error) {
		fclose(file);
		unlinkat(sidecar->folder, SIDECAR_MAPPINGS, 0);
	}
	return error;
}

static int copy_text_symbols(FILE *from, FILE *to)
{
	bool visible = false;
	char *line = NULL;
	size_t size = 0;
	int error = 0;

	while (!error && getline(&line, &size, from) > 0) {
		const char *type = strchr(line, ' ');

		if (!type || !type[1] || !strchr("tTwW", type[1]))
			continue;
		visible = visible || line + strspn(line, "0") != type;
		if (fputs(line, to) == EOF)
			error = -errno;
	}
	if (!error && ferror(from))
		error = -EIO;
	free(line);
	return error ?: visible ? 0 : -EACCES;
}

int sidecar_store_kernel_symbols(struct sidecar *sidecar)
{
	FILE *from = fopen("/proc/kallsyms", "re");
	FILE *to;
	int error;

	if (!from)
		return -errno;
	to = create_file(sidecar, PARTIAL);
	if (to)
		error = publish(sidecar, to, SIDECAR_KERNEL_SYMBOLS, copy_text_symbols(from, to));
	else
		error = -errno;
	fclose(from);
	return error;
}

int sidecar_add_sampler(struct sidecar *sidecar, const char *event, const char *counter)
{
	return add(sidecar, "samplers", event, json_object_new_string(counter));
}

int sidecar_add_calibration(struct sidecar *sidecar, const char *field, double per_event)
{
	/* Also refuses NaN and infinity, which JSON cannot hold. */
	if (!(per_event >= 0 && per_event < 1e18))
		return -EINVAL;
	return add(sidecar, "calibration", field, json_object_new_double(per_event));
}

int sidecar_set_followed(struct sidecar *sidecar, pid_t pid)
{
	return put(sidecar->info, "followed", json_object_new_int(pid)) ?: write_info(sidecar);
}

int sidecar_set_pid_namespace(struct sidecar *sidecar, bool all_calls)
{
	int error = put(sidecar->info, "pid_namespace", json_object_new_boolean(true));

	error = error ?: put(sidecar->info, "all_calls", json_object_new_boolean(all_calls));
	return error ?: write_info(sidecar);
}

static const char *marker(const char *snapshot, char name[NAME_MAX])
{
	if (!snapshot)
		return SIDECAR_UNFINISHED;
	snprintf(name, NAME_MAX, SIDECAR_UNFINISHED "-%s", snapshot);
	return name;
}

int sidecar_begin_trace(struct sidecar *sidecar, const char *snapshot)
{
	char name[NAME_MAX];
	FILE *file = create_file(sidecar, marker(snapshot, name));

	return !file || fclose(file) ? -errno : 0;
}

void sidecar_end_trace(struct sidecar *sidecar, const char *snapshot)
{
	char name[NAME_MAX];

	unlinkat(sidecar->folder, marker(snapshot, name), 0);
}

int sidecar_close(struct sidecar *sidecar)
{
	int error;

	if (!sidecar)
		return 0;
	error = sidecar->watch ? map_watch_stop(sidecar->watch) : 0;
	json_object_put(sidecar->info);
	close(sidecar->folder);
	free(sidecar);
	return error;
}

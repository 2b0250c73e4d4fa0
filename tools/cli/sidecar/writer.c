// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <json-c/json.h>

#include "sidecar/folder.h"
#include "sidecar/format.h"
#include "sidecar/kallsyms.h"
#include "sidecar/kernel-watch.h"
#include "sidecar/map-watch.h"
#include "sidecar/writer.h"

#define PARTIAL ".partial"

struct sidecar {
	int folder;
	struct json_object *info;
	struct map_watch *watch;
	int watch_error;
};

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

static int write_text(const struct sidecar *sidecar, const char *name, const char *text)
{
	FILE *file = side_file_create_stream(sidecar->folder, PARTIAL);

	if (!file)
		return -errno;
	return publish(sidecar, file, name, fprintf(file, "%s\n", text) < 0 ? -errno : 0);
}

static int write_info(const struct sidecar *sidecar)
{
	const char *text = json_object_to_json_string_ext(sidecar->info, JSON_C_TO_STRING_PRETTY);

	return text ? write_text(sidecar, SIDECAR_INFO, text) : -ENOMEM;
}

/* Takes @value, which is NULL if it could not be made. */
static int put(struct json_object *object, const char *key, struct json_object *value)
{
	if (value && !json_object_object_add(object, key, value))
		return 0;
	json_object_put(value);
	return -ENOMEM;
}

/* Takes @value. The section is made if it is missing. */
static int put_in(struct sidecar *sidecar, const char *section, const char *key,
		  struct json_object *value)
{
	if (!json_object_object_get(sidecar->info, section) &&
	    put(sidecar->info, section, json_object_new_object())) {
		json_object_put(value);
		return -ENOMEM;
	}
	return put(json_object_object_get(sidecar->info, section), key, value);
}

static int add(struct sidecar *sidecar, const char *section, const char *key,
	       struct json_object *value)
{
	return put_in(sidecar, section, key, value) ?: write_info(sidecar);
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
	give_to_sudo_user(sidecar->folder);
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

int sidecar_store_mappings(struct sidecar *sidecar, const struct map_watch_request *request)
{
	FILE *file;
	int error;

	if (sidecar->watch)
		return -EALREADY;
	file = side_file_create_stream(sidecar->folder, SIDECAR_MAPPINGS);
	if (!file)
		return -errno;
	error = map_watch_start(file, sidecar->folder, request, &sidecar->watch);
	if (error) {
		fclose(file);
		unlinkat(sidecar->folder, SIDECAR_MAPPINGS, 0);
	}
	return error;
}

static void add_not_copied(void *id, void *reason, void *sidecar)
{
	put_in(sidecar, SIDECAR_NOT_COPIED, id, json_object_new_string(reason));
}

static int write_not_copied(const struct sidecar *sidecar)
{
	return json_object_object_get(sidecar->info, SIDECAR_NOT_COPIED) ? write_info(sidecar) : 0;
}

int sidecar_save_mappings(struct sidecar *sidecar)
{
	if (!sidecar->watch)
		return 0;
	return map_watch_save(sidecar->watch, add_not_copied, sidecar) ?: write_not_copied(sidecar);
}

int sidecar_end_mappings(struct sidecar *sidecar)
{
	if (sidecar->watch)
		sidecar->watch_error = map_watch_stop(sidecar->watch, add_not_copied, sidecar) ?:
					       write_not_copied(sidecar);
	sidecar->watch = NULL;
	return sidecar->watch_error;
}

static int add_kernel_id(struct sidecar *sidecar)
{
	char id[BUILD_ID_TEXT_SIZE];
	struct utsname system;

	kernel_build_id(id);
	if (!is_build_id(id) || uname(&system))
		return 0;
	if (put(sidecar->info, SIDECAR_KERNEL_ID, json_object_new_string(id)) ||
	    put(sidecar->info, SIDECAR_KERNEL_RELEASE, json_object_new_string(system.release)))
		return -ENOMEM;
	return write_info(sidecar);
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
	FILE *from = fopen(KALLSYMS, "re");
	FILE *to;
	int error;

	if (!from)
		return -errno;
	to = side_file_create_stream(sidecar->folder, PARTIAL);
	if (to)
		error = publish(sidecar, to, SIDECAR_KERNEL_SYMBOLS, copy_text_symbols(from, to));
	else
		error = -errno;
	fclose(from);
	return error ?: add_kernel_id(sidecar);
}

int sidecar_add_sampler(struct sidecar *sidecar, const char *event, const char *counter)
{
	return add(sidecar, "samplers", event, json_object_new_string(counter));
}

static int add_probe_event(struct sidecar *sidecar, const struct stored_probe *probe,
			   const char *suffix, const char *role)
{
	g_autofree char *event = g_strconcat(probe->event, suffix, NULL);
	struct json_object *object = json_object_new_object();

	if (put_in(sidecar, SIDECAR_PROBES, event, object) ||
	    put(object, "function", json_object_new_string(probe->function)) ||
	    put(object, "role", json_object_new_string(role)) ||
	    put(object, "places", json_object_new_uint64(probe->places)) ||
	    (probe->path && put(object, "path", json_object_new_string(probe->path))))
		return -ENOMEM;
	return write_info(sidecar);
}

int sidecar_add_probe(struct sidecar *sidecar, const struct stored_probe *probe)
{
	if (!probe->returns)
		return add_probe_event(sidecar, probe, "", "hit");
	return add_probe_event(sidecar, probe, "_entry", "entry") ?:
		       add_probe_event(sidecar, probe, "_exit", "exit");
}

int sidecar_add_probe_cost(struct sidecar *sidecar, bool in_program, const char *field,
			   uint64_t inside, uint64_t outside)
{
	const char *section = in_program ? SIDECAR_URETPROBE_COST : SIDECAR_KRETPROBE_COST;
	struct json_object *cost = json_object_new_object();

	if (!cost || put(cost, "inside", json_object_new_uint64(inside)) ||
	    put(cost, "outside", json_object_new_uint64(outside)) ||
	    (!json_object_object_get(sidecar->info, section) &&
	     put(sidecar->info, section, json_object_new_object()))) {
		json_object_put(cost);
		return -ENOMEM;
	}
	return add(sidecar, section, field, cost);
}

int sidecar_add_calibration(struct sidecar *sidecar, const char *field, double per_event)
{
	/* Written this way, the test also refuses NaN and infinity, which JSON cannot hold. */
	if (!(per_event >= 0 && per_event < 1e18))
		return -EINVAL;
	return add(sidecar, "calibration", field, json_object_new_double(per_event));
}

int sidecar_set_followed(struct sidecar *sidecar, pid_t pid)
{
	return put(sidecar->info, "followed", json_object_new_int(pid)) ?: write_info(sidecar);
}

int sidecar_set_also_followed(struct sidecar *sidecar, const pid_t *pids, size_t count)
{
	struct json_object *array = json_object_new_array();
	int error = put(sidecar->info, "also_followed", array);

	for (size_t i = 0; !error && i < count; i++) {
		struct json_object *pid = json_object_new_int(pids[i]);

		if (!pid || json_object_array_add(array, pid)) {
			json_object_put(pid);
			error = -ENOMEM;
		}
	}
	return error ?: write_info(sidecar);
}

int sidecar_set_pid_namespace(struct sidecar *sidecar, bool all_calls)
{
	int error = put(sidecar->info, "pid_namespace", json_object_new_boolean(true));

	error = error ?: put(sidecar->info, "all_calls", json_object_new_boolean(all_calls));
	return error ?: write_info(sidecar);
}

int sidecar_set_mappings_namespace(struct sidecar *sidecar, uint64_t inode)
{
	return put(sidecar->info, "mappings_pid_ns", json_object_new_uint64(inode)) ?:
		       write_info(sidecar);
}

int sidecar_set_cpus_left_out(struct sidecar *sidecar, uint64_t count)
{
	return put(sidecar->info, "cpus_left_out", json_object_new_uint64(count)) ?:
		       write_info(sidecar);
}

uint64_t sidecar_size(const struct sidecar *sidecar, const char *name)
{
	struct stat status;

	return fstatat(sidecar->folder, name, &status, AT_SYMLINK_NOFOLLOW) ?
		       0 :
		       (uint64_t)status.st_size;
}

static const char *name_for(const char *snapshot, const char *stem, const char *suffix,
			    char name[NAME_MAX])
{
	snprintf(name, NAME_MAX, "%s%s%s%s", stem, snapshot ? "-" : "", snapshot ?: "", suffix);
	return name;
}

int sidecar_store_manifest(struct sidecar *sidecar, const char *snapshot, const char *text,
			   bool complete)
{
	char marker[NAME_MAX], name[NAME_MAX];
	int error;

	name_for(snapshot, SIDECAR_UNFINISHED, "", marker);
	if (!complete) {
		FILE *file = side_file_create_stream(sidecar->folder, marker);

		if (!file || fclose(file))
			return -errno;
	}
	error = write_text(sidecar, name_for(snapshot, "manifest", ".json", name), text);
	if (complete && !error)
		unlinkat(sidecar->folder, marker, 0);
	return error;
}

void sidecar_forget_snapshot(struct sidecar *sidecar, const char *snapshot)
{
	char name[NAME_MAX];

	unlinkat(sidecar->folder, name_for(snapshot, "manifest", ".json", name), 0);
	unlinkat(sidecar->folder, name_for(snapshot, SIDECAR_UNFINISHED, "", name), 0);
}

int sidecar_close(struct sidecar *sidecar)
{
	int error;

	if (!sidecar)
		return 0;
	error = sidecar_end_mappings(sidecar);
	json_object_put(sidecar->info);
	close(sidecar->folder);
	free(sidecar);
	return error;
}

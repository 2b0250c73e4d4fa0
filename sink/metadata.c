// SPDX-License-Identifier: GPL-2.0-only
/* Builds a session's metadata text, in updates that succeed or fail as a whole. */
#include <linux/ktime.h>
#include <linux/slab.h>
#include <linux/utsname.h>

#include "base/file.h"
#include "base/refusal.h"
#include "base/version.h"
#include "sink/metadata.h"

/* Viewers pair a kernel trace with user-space traces by it. The kernel does not export it. */
static void read_boot_id(char id[UUID_STRING_LEN + 1])
{
	if (lttng_read_text("/proc/sys/kernel/random/boot_id", id, UUID_STRING_LEN + 1) ||
	    !uuid_is_valid(id))
		id[0] = '\0';
}

struct lttng_metadata *lttng_metadata_create(void)
{
	struct lttng_metadata *metadata = kzalloc(sizeof(*metadata), GFP_KERNEL);

	if (!metadata)
		return NULL;
	kref_init(&metadata->kref);
	mutex_init(&metadata->lock);
	init_waitqueue_head(&metadata->readers);
	metadata->format = &ctf_1_8;
	generate_random_uuid(metadata->uuid);
	read_boot_id(metadata->boot_id);
	return metadata;
}

static void free_metadata(struct kref *kref)
{
	struct lttng_metadata *metadata = container_of(kref, struct lttng_metadata, kref);

	ctf_text_free(&metadata->preamble);
	ctf_text_free(&metadata->body);
	kfree(metadata);
}

void lttng_metadata_put(struct lttng_metadata *metadata)
{
	kref_put(&metadata->kref, free_metadata);
}

void lttng_metadata_finalize(struct lttng_metadata *metadata)
{
	mutex_lock(&metadata->lock);
	metadata->finalized = true;
	mutex_unlock(&metadata->lock);
	wake_up_all(&metadata->readers);
}

int lttng_metadata_set_format(struct lttng_metadata *metadata, const struct ctf_format *format)
{
	bool too_late;

	mutex_lock(&metadata->lock);
	too_late = format != metadata->format && lttng_metadata_length(metadata);
	if (!too_late)
		metadata->format = format;
	mutex_unlock(&metadata->lock);
	return too_late ? lttng_refuse(-EBUSY, "a started session keeps its trace format") : 0;
}

void lttng_metadata_begin(struct lttng_metadata *metadata)
{
	mutex_lock(&metadata->lock);
	metadata->old_body_length = metadata->body.length;
}

int lttng_metadata_end(struct lttng_metadata *metadata)
{
	int ret;

	lockdep_assert_held(&metadata->lock);
	metadata->body.error = metadata->body.error ?: metadata->new_preamble.error;
	ret = ctf_text_commit(&metadata->body, metadata->old_body_length);
	if (!ret && metadata->new_preamble.length) {
		/* Readers start again when they see a new version. */
		metadata->version += metadata->preamble.length != 0;
		swap(metadata->preamble, metadata->new_preamble);
	}
	ctf_text_free(&metadata->new_preamble);
	mutex_unlock(&metadata->lock);
	if (ret == -EFBIG)
		lttng_refuse(ret, "a session's metadata can take %lu MiB at most",
			     CTF_TEXT_MAX_BYTES >> 20);
	wake_up_all(&metadata->readers);
	return ret;
}

void lttng_metadata_describe_trace(struct lttng_metadata *metadata, const char *name,
				   const char *creation_time, const struct ctf_text *at_switch)
{
	const struct new_utsname *uts = utsname();
	const struct ctf_env env[] = {
		{ "hostname", uts->nodename },
		{ "domain", "kernel" },
		{ "sysname", uts->sysname },
		{ "kernel_release", uts->release },
		{ "kernel_version", uts->version },
		/* Viewers choose their analyses by this name. */
		{ "tracer_name", "lttng-modules" },
		{ "tracer_major", .number = LTTNG_TRACER_MAJOR },
		{ "tracer_minor", .number = LTTNG_TRACER_MINOR },
		{ "tracer_patchlevel", .number = LTTNG_TRACER_PATCH },
		{ "tracer_implementation", "tallytrace " TALLYTRACE_VERSION },
		{ "trace_buffering_scheme", "global" },
		{ "trace_name", name },
		{ "trace_creation_datetime", creation_time },
		/* It is the last, so that it can be left out. */
		{ "read_at_switch", at_switch->data },
	};
	const struct ctf_trace trace = {
		.uuid = metadata->uuid,
		.env = env,
		.nr_env = ARRAY_SIZE(env) - !at_switch->length,
		.clock_uuid = metadata->boot_id[0] ? metadata->boot_id : NULL,
		.clock_offset_ns = ktime_to_ns(ktime_mono_to_real(0)),
	};

	lockdep_assert_held(&metadata->lock);
	metadata->new_preamble.error = at_switch->error;
	metadata->format->declare_trace(&metadata->new_preamble, &trace);
}

size_t lttng_metadata_length(const struct lttng_metadata *metadata)
{
	lockdep_assert_held(&metadata->lock);
	return metadata->preamble.length + metadata->body.length;
}

/* Copies the text from @position on, as far as @room goes. */
size_t lttng_metadata_read(const struct lttng_metadata *metadata, size_t position, u8 *out,
			   size_t room)
{
	const struct ctf_text *parts[] = { &metadata->preamble, &metadata->body };
	size_t done = 0;

	lockdep_assert_held(&metadata->lock);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t skip = min(position, parts[i]->length);
		size_t length = min(parts[i]->length - skip, room - done);

		if (length)
			memcpy(out + done, parts[i]->data + skip, length);
		done += length;
		position -= skip;
	}
	return done;
}

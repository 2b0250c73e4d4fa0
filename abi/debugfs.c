// SPDX-License-Identifier: GPL-2.0-only
/* lttng/ in debugfs: the control file again, and the tracer's state as text. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "abi/abi.h"
#include "counter/thread-view.h"
#include "event/bind.h"
#include "event/match.h"
#include "ring/set.h"
#include "sink/map.h"
#include "sink/notifier.h"

static struct dentry *folder;

static void show_quoted(struct seq_file *file, const char *text)
{
	seq_putc(file, '"');
	seq_escape_str(file, text, ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\"\\");
	seq_putc(file, '"');
}

static void show_enabler(struct seq_file *file, const struct lttng_enabler *enabler)
{
	const struct lttng_match *match;
	struct filter_reason why;
	unsigned int count = 0;

	list_for_each_entry(match, &enabler->matches, enabler_node)
		count++;
	seq_puts(file, "    enabler ");
	show_quoted(file, enabler->selector.name);
	seq_printf(file, ": enabled=%d filter=%d events=%u%s\n", enabler->enabled,
		   !!enabler->filter, count, count ? "" : " (matches nothing)");
	list_for_each_entry(match, &enabler->matches, enabler_node) {
		if (match->program || !enabler->filter)
			continue;
		lttng_bind_explain(match->enabler, match->event, &why);
		seq_puts(file, "      the filter will never match ");
		show_quoted(file, match->event->source->desc->name);
		seq_printf(file, ": %s\n", why.text);
	}
}

static void show_stream(struct seq_file *file, const struct ring_stream *stream)
{
	const struct ring *ring = &stream->ring;
	bool ready = ring_stream_ready(stream);

	if (stream->excluded || (!ready && !atomic_long_read(&ring->lost)))
		return;
	seq_printf(file, "    cpu %u: node=%d produced=%lu consumed=%lu lost=%ld\n", ring->cpu,
		   ready ? page_to_nid(stream->pages.pages[0]) : NUMA_NO_NODE, ring_produced(ring),
		   ring_consumed(ring), atomic_long_read(&ring->lost));
}

static void show_channel(struct seq_file *file, const struct lttng_channel *channel)
{
	const struct ring_shape *shape = &channel->rings->shape;
	const struct lttng_enabler *enabler;
	unsigned int cpu;

	seq_printf(file, "  channel %u: enabled=%d mode=%s subbuf_size=%lu subbuf_count=%u\n",
		   channel->id, channel->enabled, shape->overwrite ? "overwrite" : "discard",
		   ring_packet_size(shape), shape->count);
	for (unsigned int i = 0; i < channel->contexts.nr_fields; i++)
		seq_printf(file, "    context %s\n", channel->contexts.fields[i].name);
	list_for_each_entry(enabler, &channel->sink.enablers, sink_node)
		show_enabler(file, enabler);
	for_each_possible_cpu(cpu)
		show_stream(file, per_cpu_ptr(channel->streams, cpu));
}

static void show_map(struct seq_file *file, const struct lttng_map *map)
{
	const struct lttng_enabler *enabler;

	seq_printf(file, "  map: enabled=%d coalesce=%d slots=%u keys=%u no_key=%lld lost=%lld\n",
		   map->enabled, map->coalesce, map->slots->size, map->keys.count,
		   lttng_slots_sum(map->misses, LTTNG_MAP_NO_KEY).value,
		   lttng_slots_sum(map->misses, LTTNG_MAP_LOST).value);
	list_for_each_entry(enabler, &map->sink.enablers, sink_node)
		show_enabler(file, enabler);
}

static int sessions_show(struct seq_file *file, void *unused)
{
	const struct lttng_session *session;
	const struct lttng_channel *channel;
	const struct lttng_enabler *enabler;
	const struct lttng_map *map;
	unsigned long recursions = 0;
	unsigned int cpu;

	if (!file_ns_capable(file->file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	mutex_lock(&lttng_lock);
	list_for_each_entry(session, &lttng_sessions, node) {
		seq_printf(file, "session %u ", session->id);
		show_quoted(file, session->name);
		seq_printf(file, ": active=%d\n", session->active);
		list_for_each_entry(channel, &session->channels, node)
			show_channel(file, channel);
		list_for_each_entry(map, &session->maps, node)
			show_map(file, map);
	}
	list_for_each_entry(enabler, &lttng_enablers, node) {
		const struct lttng_notifier *notifier = lttng_notifier_of(enabler->sink);

		if (!notifier)
			continue;
		seq_printf(file, "notifier %llu:\n", notifier->token);
		show_enabler(file, enabler);
	}
	mutex_unlock(&lttng_lock);
	for_each_possible_cpu(cpu)
		recursions += READ_ONCE(per_cpu(lttng_cpu.recursions, cpu));
	seq_printf(file, "recursions: %lu\n", recursions);
	seq_printf(file, "clock: %s\n", lttng_clock_is_direct() ? "register" : "kernel");
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(sessions);

static int counters_show(struct seq_file *file, void *unused)
{
	if (!file_ns_capable(file->file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	mutex_lock(&lttng_lock);
	lttng_counters_show(file);
	lttng_threads_show(file);
	mutex_unlock(&lttng_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(counters);

void __init lttng_debugfs_init(void)
{
	folder = debugfs_create_dir("lttng", NULL);
	/* The usual proxy drops 32-bit ioctls. An open file holds the module, so it is never removed. */
	debugfs_create_file_unsafe("control", 0600, folder, NULL, &lttng_control_fops);
	debugfs_create_file("sessions", 0400, folder, NULL, &sessions_fops);
	debugfs_create_file("counters", 0400, folder, NULL, &counters_fops);
}

void lttng_debugfs_exit(void)
{
	debugfs_remove(folder);
}

// SPDX-License-Identifier: GPL-2.0-only
/* The metadata channel and its one stream, which cuts the session's text into packets on demand. */
#include <linux/log2.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "abi/abi.h"
#include "compat/mm.h"
#include "core/metadata.h"
#include "ring/pages.h"

#define MAX_PACKET_SIZE SZ_16M
/* How long a reader may make no progress before we stop waiting for it. */
#define PATIENCE (10 * HZ)

/* Under metadata->lock. */
struct lttng_metadata_reader {
	struct lttng_metadata *metadata;
	struct ring_pages pages; /* the packet */
	u64 version; /* of the text that @position is in */
	size_t position; /* of the first byte not yet consumed */
	size_t length; /* of the text in the packet; 0 if none is waiting */
	bool held;

	/* See lttng_metadata_settle(). */
	const struct task_struct *poller; /* only compared */
	bool settled;
	bool stalled;
	bool live;
};

struct channel {
	struct lttng_session *session;
	size_t packet_size;
	atomic_t has_stream;
};

static size_t content_size(const struct lttng_metadata_reader *reader)
{
	return sizeof(struct ctf_metadata_packet) + reader->length;
}

static void rewind(struct lttng_metadata_reader *reader)
{
	reader->version = reader->metadata->version;
	reader->position = 0;
	reader->length = 0;
	reader->settled = false;
}

static bool has_unconsumed(const struct lttng_metadata_reader *reader)
{
	return reader->version != reader->metadata->version ||
	       reader->position < lttng_metadata_length(reader->metadata);
}

static void make_packet(struct lttng_metadata_reader *reader)
{
	struct ctf_metadata_packet *packet = (struct ctf_metadata_packet *)reader->pages.memory;
	size_t room = reader->pages.count * PAGE_SIZE - sizeof(*packet);
	size_t size;

	if (reader->held)
		return;
	if (reader->version != reader->metadata->version)
		rewind(reader);
	if (reader->length)
		return;
	reader->length = lttng_metadata_read(reader->metadata, reader->position, (u8 *)(packet + 1),
					     room);
	size = content_size(reader);
	memset(reader->pages.memory + size, 0, PAGE_ALIGN(size) - size);
	*packet = (struct ctf_metadata_packet){
		.magic = CTF_METADATA_MAGIC,
		.content_bits = size * 8,
		.packet_bits = PAGE_ALIGN(size) * 8,
		.major = 1,
		.minor = 8,
	};
	memcpy(packet->uuid, reader->metadata->uuid, sizeof(packet->uuid));
}

static int hold(struct lttng_metadata_reader *reader)
{
	if (reader->held)
		return -EBUSY;
	make_packet(reader);
	reader->held = reader->length;
	return reader->held ? 0 : -EAGAIN;
}

static int hold_and_check(struct lttng_metadata_reader *reader, u8 __user *to)
{
	int ret = hold(reader);
	u8 reaches_end;

	reader->live = true;
	if (ret)
		return ret;
	reaches_end = reader->position + reader->length == lttng_metadata_length(reader->metadata);
	/* The consumer's variable is one byte, though the command's number says four. */
	ret = put_user(reaches_end, to);
	reader->held = !ret;
	return ret;
}

static int release_packet(struct lttng_metadata_reader *reader, bool consume)
{
	if (!reader->held)
		return -EINVAL;
	reader->held = false;
	if (consume) {
		reader->position += reader->length;
		reader->length = 0;
		reader->stalled = false;
	}
	return 0;
}

static int snapshot(struct lttng_metadata_reader *reader)
{
	/* A live consumer also asks this to keep data from overtaking its metadata. */
	bool can_wait = reader->settled && !reader->live;

	reader->settled = false;
	return reader->length && !can_wait ? 0 : -EAGAIN;
}

/* The reader that another thread is ready to serve, if there is one. */
static struct lttng_metadata_reader *served_reader(struct lttng_metadata *metadata)
{
	struct lttng_metadata_reader *reader = metadata->polled;

	lockdep_assert_held(&metadata->lock);
	if (!reader || reader->poller == current || reader->stalled)
		return NULL;
	return wq_has_sleeper(&metadata->readers) ? reader : NULL;
}

/*
 * lttng-consumerd rotates the data streams and then the metadata, each with a
 * SNAPSHOT. If that finds a metadata packet waiting, the rotation never ends; if we
 * hid the packet, the old files could lack declarations. Nor can the text be read
 * just then, as the consumer holds the stream's lock. So a data stream's SNAPSHOT
 * waits here for the text so far. Later text describes later records, and may go
 * to the new files.
 */
int lttng_metadata_settle(struct lttng_metadata *metadata)
{
	unsigned long deadline = jiffies + PATIENCE;
	struct lttng_metadata_reader *reader;
	size_t needed, position = 0;
	int ret = 0;

	mutex_lock(&metadata->lock);
	needed = lttng_metadata_length(metadata);
	if (metadata->polled)
		metadata->polled->settled = false;
	while (!ret && (reader = served_reader(metadata))) {
		reader->settled = reader->version == metadata->version &&
				  reader->position >= min(needed, lttng_metadata_length(metadata));
		if (reader->settled)
			break;
		if (reader->position > position)
			deadline = jiffies + PATIENCE;
		position = reader->position;
		reader->stalled = time_after(jiffies, deadline);
		mutex_unlock(&metadata->lock);
		schedule_timeout_interruptible(1);
		ret = signal_pending(current) ? -ERESTARTSYS : 0;
		mutex_lock(&metadata->lock);
	}
	mutex_unlock(&metadata->lock);
	return ret;
}

static long locked_ioctl(struct lttng_metadata_reader *reader, unsigned int command,
			 void __user *arg)
{
	lockdep_assert_held(&reader->metadata->lock);
	switch (command) {
	case LTTNG_GET_NEXT:
		return hold(reader);
	case LTTNG_GET_NEXT_METADATA_CHECK:
		return hold_and_check(reader, arg);
	case LTTNG_PUT_NEXT:
	case LTTNG_PUT_SUBBUF:
		return release_packet(reader, command == LTTNG_PUT_NEXT);
	case LTTNG_FLUSH:
	case LTTNG_FLUSH_EMPTY:
		make_packet(reader);
		wake_up_all(&reader->metadata->readers);
		return 0;
	case LTTNG_SNAPSHOT:
		return snapshot(reader);
	case LTTNG_SAMPLE_POSITIONS:
		return 0;
	/* The consumer takes their difference for the packets that are waiting. */
	case LTTNG_GET_CONSUMED:
		return lttng_put_long(0, arg);
	case LTTNG_GET_PRODUCED:
		return lttng_put_long(reader->length ? reader->pages.count * PAGE_SIZE : 0, arg);
	case LTTNG_METADATA_CACHE_DUMP:
		if (reader->held)
			return -EBUSY;
		rewind(reader);
		wake_up_all(&reader->metadata->readers);
		return 0;
	case LTTNG_METADATA_VERSION:
		return put_user(reader->version, (u64 __user *)arg);
	case LTTNG_SUBBUF_SIZE:
		return reader->held ? lttng_put_long(content_size(reader), arg) : -EINVAL;
	case LTTNG_PADDED_SIZE:
		return reader->held ? lttng_put_long(PAGE_ALIGN(content_size(reader)), arg) :
				      -EINVAL;
	case LTTNG_MAX_SUBBUF_SIZE:
	case LTTNG_MMAP_LEN:
		return lttng_put_long(reader->pages.count * PAGE_SIZE, arg);
	case LTTNG_MMAP_READ_OFFSET:
		return lttng_put_long(0, arg);
	case LTTNG_GET_SUBBUF:
		return -ENOSYS;
	default:
		return -ENOTTY;
	}
}

static long stream_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct lttng_metadata_reader *reader = file->private_data;
	long ret;

	mutex_lock(&reader->metadata->lock);
	ret = locked_ioctl(reader, lttng_native_command(command), (void __user *)arg);
	mutex_unlock(&reader->metadata->lock);
	return ret;
}

static ssize_t stream_read(struct kiocb *iocb, struct iov_iter *to)
{
	const struct lttng_metadata_reader *reader = iocb->ki_filp->private_data;
	ssize_t ret;

	mutex_lock(&reader->metadata->lock);
	ret = lttng_read_packet(reader->held ? reader->pages.memory : NULL,
				PAGE_ALIGN(content_size(reader)), iocb, to);
	mutex_unlock(&reader->metadata->lock);
	return ret;
}

static __poll_t stream_poll(struct file *file, poll_table *table)
{
	struct lttng_metadata_reader *reader = file->private_data;
	struct lttng_metadata *metadata = reader->metadata;
	__poll_t mask = 0;

	poll_wait(file, &metadata->readers, table);
	mutex_lock(&metadata->lock);
	metadata->polled = reader;
	reader->poller = current;
	if (has_unconsumed(reader))
		mask |= EPOLLIN | EPOLLRDNORM;
	if (metadata->finalized)
		mask |= EPOLLHUP;
	mutex_unlock(&metadata->lock);
	return mask;
}

static int stream_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct lttng_metadata_reader *reader = file->private_data;

	return ring_pages_mmap(&reader->pages, vma);
}

static int stream_release(struct inode *inode, struct file *file)
{
	struct lttng_metadata_reader *reader = file->private_data;

	if (reader) {
		mutex_lock(&reader->metadata->lock);
		if (reader->metadata->polled == reader)
			reader->metadata->polled = NULL;
		mutex_unlock(&reader->metadata->lock);
		lttng_metadata_put(reader->metadata);
		ring_pages_free(&reader->pages);
	}
	kfree(reader);
	return 0;
}

static const struct file_operations stream_fops = {
	LTTNG_IOCTL_FOPS(stream_ioctl),
	.read_iter = stream_read,
	.splice_read = compat_copy_splice_read,
	.poll = stream_poll,
	.mmap = stream_mmap,
	.release = stream_release,
};

static struct lttng_metadata_reader *make_reader(struct channel *channel)
{
	struct lttng_metadata_reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL);
	int ret;

	if (!reader)
		return ERR_PTR(-ENOMEM);
	ret = ring_pages_alloc(&reader->pages, channel->packet_size, NUMA_NO_NODE);
	if (!ret && atomic_xchg(&channel->has_stream, 1))
		ret = -ENOENT;
	if (ret) {
		ring_pages_free(&reader->pages);
		kfree(reader);
		return ERR_PTR(ret);
	}
	reader->metadata = channel->session->metadata;
	kref_get(&reader->metadata->kref);
	return reader;
}

static long channel_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct lttng_fd fd;

	lttng_refusal_take(NULL);
	if (command != LTTNG_STREAM)
		return -ENOTTY;
	return lttng_fd_begin(&fd, "[lttng-metadata-stream]", &stream_fops) ?:
		       lttng_fd_finish(&fd, make_reader(file->private_data));
}

static int channel_release(struct inode *inode, struct file *file)
{
	struct channel *channel = file->private_data;

	if (channel)
		lttng_session_put(channel->session);
	kfree(channel);
	return 0;
}

static const struct file_operations channel_fops = {
	LTTNG_IOCTL_FOPS(channel_ioctl),
	.release = channel_release,
};

static struct channel *make_channel(struct lttng_session *session, u64 packet_size)
{
	struct channel *channel = kzalloc(sizeof(*channel), GFP_KERNEL);

	if (!channel)
		return ERR_PTR(-ENOMEM);
	channel->session = session;
	channel->packet_size = PAGE_ALIGN(packet_size);
	lttng_session_get(session);
	return channel;
}

int lttng_metadata_fd(struct lttng_session *session, const struct lttng_abi_channel *request)
{
	struct lttng_fd fd;

	if (!is_power_of_2(request->subbuf_size) || request->subbuf_size > MAX_PACKET_SIZE)
		return lttng_refuse(-EINVAL, "a metadata packet is a power of two up to 16 MiB");
	return lttng_fd_begin(&fd, "[lttng-metadata]", &channel_fops) ?:
		       lttng_fd_finish(&fd, make_channel(session, request->subbuf_size));
}

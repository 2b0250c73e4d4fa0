// SPDX-License-Identifier: GPL-2.0-only
/* The metadata channel and its one stream, which cuts the session's text into packets on demand. */
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "abi/abi.h"
#include "compat/mm.h"
#include "core/metadata.h"
#include "ring/pages.h"

#define MAX_PACKET_SIZE SZ_16M

/* Under metadata->lock. */
struct reader {
	struct lttng_metadata *metadata;
	struct ring_pages pages; /* the packet */
	u64 version; /* of the text that @position is in */
	size_t position; /* of the first byte not yet consumed */
	size_t length; /* of the text in the packet; 0 if none is waiting */
	bool held;
};

struct channel {
	struct lttng_session *session;
	size_t packet_size;
	atomic_t has_stream;
};

static size_t content_size(const struct reader *reader)
{
	return sizeof(struct ctf_metadata_packet) + reader->length;
}

static void rewind(struct reader *reader)
{
	reader->version = reader->metadata->version;
	reader->position = 0;
	reader->length = 0;
}

static bool has_unconsumed(const struct reader *reader)
{
	return reader->version != reader->metadata->version ||
	       reader->position < lttng_metadata_length(reader->metadata);
}

static void make_packet(struct reader *reader)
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

static int hold(struct reader *reader)
{
	if (reader->held)
		return -EBUSY;
	make_packet(reader);
	reader->held = reader->length;
	return reader->held ? 0 : -EAGAIN;
}

static int hold_and_check(struct reader *reader, u8 __user *to)
{
	int ret = hold(reader);
	u8 reaches_end;

	if (ret)
		return ret;
	reaches_end = reader->position + reader->length == lttng_metadata_length(reader->metadata);
	/* The consumer's variable is one byte, though the command's number says four. */
	ret = put_user(reaches_end, to);
	reader->held = !ret;
	return ret;
}

static int release_packet(struct reader *reader, bool consume)
{
	if (!reader->held)
		return -EINVAL;
	reader->held = false;
	if (consume) {
		reader->position += reader->length;
		reader->length = 0;
	}
	return 0;
}

static long locked_ioctl(struct reader *reader, unsigned int command, void __user *arg)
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
		return reader->length ? 0 : -EAGAIN;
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
	struct reader *reader = file->private_data;
	long ret;

	mutex_lock(&reader->metadata->lock);
	ret = locked_ioctl(reader, lttng_native_command(command), (void __user *)arg);
	mutex_unlock(&reader->metadata->lock);
	return ret;
}

static ssize_t stream_read(struct kiocb *iocb, struct iov_iter *to)
{
	const struct reader *reader = iocb->ki_filp->private_data;
	ssize_t ret;

	mutex_lock(&reader->metadata->lock);
	ret = lttng_read_packet(reader->held ? reader->pages.memory : NULL,
				PAGE_ALIGN(content_size(reader)), iocb, to);
	mutex_unlock(&reader->metadata->lock);
	return ret;
}

static __poll_t stream_poll(struct file *file, poll_table *table)
{
	const struct reader *reader = file->private_data;
	struct lttng_metadata *metadata = reader->metadata;
	__poll_t mask = 0;

	poll_wait(file, &metadata->readers, table);
	mutex_lock(&metadata->lock);
	if (has_unconsumed(reader))
		mask |= EPOLLIN | EPOLLRDNORM;
	if (metadata->finalized)
		mask |= EPOLLHUP;
	mutex_unlock(&metadata->lock);
	return mask;
}

static int stream_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct reader *reader = file->private_data;

	return ring_pages_mmap(&reader->pages, vma);
}

static int stream_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;

	if (reader) {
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

static struct reader *make_reader(struct channel *channel)
{
	struct reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL);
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

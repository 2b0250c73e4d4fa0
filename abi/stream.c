// SPDX-License-Identifier: GPL-2.0-only
/* A data stream: one CPU's ring, for one reader. It does not keep its session alive. */
#include <linux/compat.h>
#include <linux/slab.h>

#include "abi/abi.h"
#include "compat/mm.h"
#include "ring/idle.h"
#include "sink/metadata.h"

struct reader {
	struct ring_stream *stream;
	struct lttng_metadata *metadata;
	/* The positions that the last SNAPSHOT or SAMPLE_POSITIONS saved. */
	unsigned long consumed;
	unsigned long produced;
	/*
	 * Set if the time was asked for since the last SNAPSHOT. The consumer's live timer does
	 * that, so the next SNAPSHOT is no rotation.
	 */
	bool asked_for_time;
	/*
	 * Where the ring ended when an empty packet was made to follow it, or 0. The next SNAPSHOT
	 * stops there, or packets that are later than that one would come before it in the file.
	 */
	unsigned long idle_end;
};

static int nothing_there(enum ring_set_state state)
{
	return state == RING_SET_FINALIZED ? -ENODATA : -EAGAIN;
}

static int snapshot(struct reader *reader, bool rotates)
{
	enum ring_set_state state = ring_set_state(reader->stream->set);
	const struct ring *ring = &reader->stream->ring;
	unsigned long produced = rotates ? ring_stream_cut(reader->stream) : ring_produced(ring);
	unsigned long consumed = ring_consumed(ring);

	if (reader->idle_end && !rotates) {
		produced = reader->idle_end;
		/* If all is overwritten by now, a lost packet is better than a failed snapshot. */
		if (ring->shape->overwrite && ring->consumed < produced)
			consumed = min(consumed, produced - ring_packet_size(ring->shape));
	}
	reader->idle_end = 0;
	if (consumed >= produced)
		return nothing_there(state);
	reader->consumed = consumed;
	reader->produced = produced;
	return 0;
}

static int snapshot_ioctl(struct reader *reader)
{
	struct ring_stream *stream = reader->stream;
	bool rotates = lttng_metadata_is_served(reader->metadata), stopped;
	int ret;

	mutex_lock(&stream->reader_lock);
	rotates &= !reader->asked_for_time;
	reader->asked_for_time = false;
	ret = snapshot(reader, rotates);
	mutex_unlock(&stream->reader_lock);
	if (!rotates)
		return ret;
	stopped = ring_set_state(stream->set) != RING_SET_RECORDING;
	/*
	 * This comes after the positions are taken, so that every record before them is declared.
	 */
	return lttng_metadata_wait_for_reader(reader->metadata, stopped) ?: ret;
}

static int flush_or_populate(struct reader *reader, void __user *arg)
{
	struct lttng_abi_flush_or_populate request;
	struct tallytrace_packet packet;
	unsigned long end;

	if (lttng_copy_in(&request, arg))
		return -EFAULT;
	end = ring_stream_flush_or_describe(reader->stream, &packet);
	request.length = end ? min_t(u64, packet.content_bits / 8, sizeof(packet)) : 0;
	request.padded_length = request.length;
	request.flushed = !end;
	request.populated = !!end;
	if (copy_to_user(u64_to_user_ptr(request.buffer), &packet, request.length) ||
	    copy_to_user(arg, &request, sizeof(request)))
		return -EFAULT;
	reader->idle_end = end;
	return 0;
}

static int hold_at(const struct reader *reader, const void __user *from)
{
	unsigned long position;
	u32 low;

	if (!in_compat_syscall()) {
		if (get_user(position, (const unsigned long __user *)from))
			return -EFAULT;
	} else {
		if (get_user(low, (const u32 __user *)from))
			return -EFAULT;
		position = reader->consumed + (u32)(low - reader->consumed);
	}
	return ring_hold(&reader->stream->ring, position);
}

static int hold_next(struct ring_stream *stream)
{
	enum ring_set_state state = ring_set_state(stream->set);
	int ret = ring_hold_next(&stream->ring);

	return ret == -EAGAIN ? nothing_there(state) : ret;
}

static long held_packet_ioctl(struct ring_stream *stream, unsigned int command, void __user *arg)
{
	struct ring *ring = &stream->ring;
	const struct tallytrace_packet *packet = ring->held;
	u64 value;

	if (!packet)
		return -EINVAL;
	switch (command) {
	case LTTNG_PUT_NEXT:
		ring_release(ring);
		ring_stream_consume_to(stream, ring->held_position + ring_packet_size(ring->shape));
		return 0;
	case LTTNG_PUT_SUBBUF:
		ring_release(ring);
		return 0;
	case LTTNG_SUBBUF_SIZE:
		return lttng_put_long(packet->content_bits / 8, arg);
	case LTTNG_PADDED_SIZE:
		return lttng_put_long(packet->packet_bits / 8, arg);
	case LTTNG_MMAP_READ_OFFSET:
		if (!stream->set->mappable)
			return -EINVAL;
		return lttng_put_long((const u8 *)packet - ring->memory, arg);
	case LTTNG_TIMESTAMP_BEGIN:
		value = packet->timestamp_begin;
		break;
	case LTTNG_TIMESTAMP_END:
		value = packet->timestamp_end;
		break;
	case LTTNG_EVENTS_DISCARDED:
		value = packet->events_discarded;
		break;
	case LTTNG_CONTENT_SIZE:
		value = packet->content_bits;
		break;
	case LTTNG_PACKET_SIZE:
		value = packet->packet_bits;
		break;
	default:
		value = packet->sequence;
	}
	return put_user(value, (u64 __user *)arg);
}

static long locked_ioctl(struct reader *reader, unsigned int command, void __user *arg)
{
	struct ring_stream *stream = reader->stream;
	struct ring *ring = &stream->ring;

	lockdep_assert_held(&stream->reader_lock);
	switch (command) {
	case LTTNG_SAMPLE_POSITIONS:
		reader->consumed = ring_consumed(ring);
		reader->produced = READ_ONCE(ring->head);
		return 0;
	case LTTNG_GET_CONSUMED:
		return lttng_put_long(reader->consumed, arg);
	case LTTNG_GET_PRODUCED:
		return lttng_put_long(reader->produced, arg);
	case LTTNG_GET_SUBBUF:
		return hold_at(reader, arg);
	case LTTNG_GET_NEXT:
		return hold_next(stream);
	case LTTNG_FLUSH:
	case LTTNG_FLUSH_EMPTY:
		ring_stream_flush(stream, command == LTTNG_FLUSH ? 0 : RING_FLUSH_EMPTY);
		reader->idle_end = 0;
		return 0;
	case LTTNG_FLUSH_OR_POPULATE:
		return flush_or_populate(reader, arg);
	case LTTNG_CLEAR:
		if (ring->held)
			return -EBUSY;
		ring_stream_flush(stream, 0);
		ring_stream_consume_to(stream, ring_produced(ring));
		return 0;
	case LTTNG_MAX_SUBBUF_SIZE:
		return lttng_put_long(ring_packet_size(ring->shape), arg);
	case LTTNG_MMAP_LEN:
		if (!stream->set->mappable)
			return -EINVAL;
		if (in_compat_syscall() && ring_memory_size(ring->shape) > INT_MAX)
			return -EFBIG;
		return lttng_put_long(ring_memory_size(ring->shape), arg);
	case LTTNG_STREAM_ID:
		return put_user((u64)ring->shape->stream_id, (u64 __user *)arg);
	case LTTNG_INSTANCE_ID:
		return put_user((u64)ring->cpu, (u64 __user *)arg);
	case LTTNG_CURRENT_TIMESTAMP:
		reader->asked_for_time = true;
		return put_user(lttng_clock(), (u64 __user *)arg);
	case LTTNG_PUT_NEXT:
	case LTTNG_PUT_SUBBUF:
	case LTTNG_SUBBUF_SIZE:
	case LTTNG_PADDED_SIZE:
	case LTTNG_MMAP_READ_OFFSET:
	case LTTNG_TIMESTAMP_BEGIN:
	case LTTNG_TIMESTAMP_END:
	case LTTNG_EVENTS_DISCARDED:
	case LTTNG_CONTENT_SIZE:
	case LTTNG_PACKET_SIZE:
	case LTTNG_SEQ_NUM:
		return held_packet_ioctl(stream, command, arg);
	default:
		return -ENOTTY;
	}
}

static long stream_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct reader *reader = file->private_data;
	long ret;

	if (command == LTTNG_SNAPSHOT)
		return snapshot_ioctl(reader);
	mutex_lock(&reader->stream->reader_lock);
	ret = locked_ioctl(reader, lttng_native_command(command), (void __user *)arg);
	mutex_unlock(&reader->stream->reader_lock);
	return ret;
}

static ssize_t stream_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct ring_stream *stream = ((struct reader *)iocb->ki_filp->private_data)->stream;
	const struct tallytrace_packet *packet;
	ssize_t ret;

	mutex_lock(&stream->reader_lock);
	packet = stream->ring.held;
	ret = lttng_read_packet(packet, packet ? packet->packet_bits / 8 : 0, iocb, to);
	mutex_unlock(&stream->reader_lock);
	return ret;
}

static __poll_t stream_poll(struct file *file, poll_table *table)
{
	struct ring_stream *stream = ((struct reader *)file->private_data)->stream;
	const struct ring *ring = &stream->ring;
	enum ring_set_state state;

	poll_wait(file, &stream->readers, table);
	/* Partner: ring_stream_notify(). It sees us waiting, or we see its packet. */
	smp_mb();
	state = ring_set_state(stream->set);
	if (ring_consumed(ring) >= ring_produced(ring))
		return state == RING_SET_FINALIZED ? EPOLLHUP : 0;
	if (ring_produced(ring) - ring_consumed(ring) >= ring_capacity(ring->shape))
		return EPOLLIN | EPOLLRDNORM | EPOLLPRI | EPOLLRDBAND;
	return EPOLLIN | EPOLLRDNORM;
}

static int stream_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct ring_stream *stream = ((struct reader *)file->private_data)->stream;

	return stream->set->mappable ? ring_pages_mmap(&stream->pages, vma) : -EINVAL;
}

static int stream_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;

	if (reader) {
		ring_stream_unclaim(reader->stream);
		lttng_metadata_put(reader->metadata);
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

static struct reader *make_reader(const struct lttng_channel *channel)
{
	struct reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL);

	if (!reader)
		return ERR_PTR(-ENOMEM);
	reader->stream = ring_set_claim(channel->rings);
	if (!reader->stream) {
		kfree(reader);
		return ERR_PTR(-ENOENT);
	}
	reader->metadata = channel->session->metadata;
	kref_get(&reader->metadata->kref);
	return reader;
}

int lttng_stream_fd(struct lttng_channel *channel)
{
	struct lttng_fd fd;

	return lttng_fd_begin(&fd, "[lttng-stream]", &stream_fops) ?:
		       lttng_fd_finish(&fd, make_reader(channel));
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The metadata channel and its one stream, which cuts the session's text into packets on demand.
 *
 * lttng-consumerd rotates the data streams and then the metadata, each with a SNAPSHOT.
 * One thread does that for all sessions, and another writes all their metadata. So:
 *
 * - The metadata's two positions are always equal. The consumer would wait for ever for
 *   a difference to be read, as it keeps no sequence numbers for this stream.
 * - The old chunk then gets no more text, and the consumer keeps its other thread out
 *   meanwhile. It is a data stream's SNAPSHOT that waits for the text to be written.
 * - Text that comes after that wait may still reach the old chunk in part, so a packet
 *   ends where a declaration does.
 */
#include <linux/log2.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "abi/abi.h"
#include "compat/mm.h"
#include "ring/pages.h"
#include "sink/metadata.h"

#define MIN_PACKET_SIZE SZ_64K /* has room for a whole declaration */
#define MAX_PACKET_SIZE SZ_16M

static unsigned short rotation_timeout = 30;
module_param(rotation_timeout, ushort, 0644);
MODULE_PARM_DESC(rotation_timeout, "Seconds that a rotation waits for its metadata to be read");

/* Under metadata->lock. */
struct lttng_metadata_reader {
	struct lttng_metadata *metadata;
	struct ring_pages pages; /* the packet */
	u64 version; /* of the text that @position is in */
	size_t position; /* of the first byte not yet consumed */
	size_t length; /* of the text in the packet; 0 if none is waiting */
	const struct task_struct *holder; /* of the packet, or NULL; it is only compared */

	struct pid *poller; /* the latest thread to poll, or NULL */
	pid_t opener;
	unsigned long waited; /* by rotations, in jiffies, since @position last moved */
	bool given_up;
	char session_name[LTTNG_NAME_LEN];
};

struct channel {
	struct lttng_session *session;
	size_t packet_size;
	atomic_t has_stream;
};

static size_t content_size(const struct lttng_metadata_reader *reader)
{
	return sizeof(struct tallytrace_metadata_packet) + reader->length;
}

static void move_to(struct lttng_metadata_reader *reader, size_t position)
{
	reader->position = position;
	reader->length = 0;
	reader->waited = 0;
	reader->given_up = false;
}

static void rewind(struct lttng_metadata_reader *reader)
{
	reader->version = reader->metadata->version;
	move_to(reader, 0);
}

static bool has_unconsumed(const struct lttng_metadata_reader *reader)
{
	return reader->version != reader->metadata->version ||
	       reader->position < lttng_metadata_length(reader->metadata);
}

/* Leaves out a declaration that is cut short, unless it is the only one. */
static size_t whole_declarations(const u8 *text, size_t length, const char *ending)
{
	const size_t size = strlen(ending);

	for (size_t end = length; end >= size; end--)
		if (!memcmp(text + end - size, ending, size))
			return end;
	return length;
}

static void make_packet(struct lttng_metadata_reader *reader)
{
	struct tallytrace_metadata_packet *packet =
		(struct tallytrace_metadata_packet *)reader->pages.memory;
	const struct ctf_format *format = reader->metadata->format;
	size_t room = reader->pages.count * PAGE_SIZE - sizeof(*packet);
	u8 *text = (u8 *)(packet + 1);
	size_t size;

	if (reader->holder)
		return;
	if (reader->version != reader->metadata->version)
		rewind(reader);
	if (reader->length)
		return;
	size = lttng_metadata_read(reader->metadata, reader->position, text, room);
	reader->length = whole_declarations(text, size, format->ending);
	size = content_size(reader);
	memset(reader->pages.memory + size, 0, PAGE_ALIGN(size) - size);
	*packet = (struct tallytrace_metadata_packet){
		.magic = TALLYTRACE_METADATA_MAGIC,
		.content_bits = size * 8,
		.packet_bits = PAGE_ALIGN(size) * 8,
		.major = format->major,
		.minor = format->minor,
	};
	memcpy(packet->uuid, reader->metadata->uuid, sizeof(packet->uuid));
}

static int hold(struct lttng_metadata_reader *reader)
{
	if (reader->holder)
		return -EBUSY;
	make_packet(reader);
	if (!reader->length)
		return -EAGAIN;
	reader->holder = current;
	return 0;
}

static int hold_and_check(struct lttng_metadata_reader *reader, u8 __user *to)
{
	int ret = hold(reader);
	u8 reaches_end;

	if (ret)
		return ret;
	reaches_end = reader->position + reader->length == lttng_metadata_length(reader->metadata);
	/* The consumer's variable is one byte, though the command's number says four. */
	ret = put_user(reaches_end, to);
	if (ret)
		reader->holder = NULL;
	return ret;
}

static void stop_serving(const struct lttng_metadata_reader *reader)
{
	lockdep_assert_held(&reader->metadata->lock);
	if (reader->metadata->served == reader)
		reader->metadata->served = NULL;
}

static int release_packet(struct lttng_metadata_reader *reader, bool consume)
{
	if (!reader->holder)
		return -EINVAL;
	reader->holder = NULL;
	if (!consume)
		return 0;
	move_to(reader, reader->position + reader->length);
	/* An owner that never polls reads when it sees fit, so no rotation may wait for it. */
	if (!reader->poller)
		stop_serving(reader);
	return 0;
}

/* The reader that another thread will serve as soon as it can, if there is one. */
static struct lttng_metadata_reader *served_reader(struct lttng_metadata *metadata)
{
	struct lttng_metadata_reader *reader = metadata->served;

	lockdep_assert_held(&metadata->lock);
	if (!reader || reader->holder == current || reader->poller == task_pid(current))
		return NULL;
	/* The stream was passed on to the consumer, whose thread has yet to get to it. */
	if (!reader->poller)
		return reader->opener != current->tgid ? reader : NULL;
	/* An epoll set stays on the queue after the thread that waited for it has exited. */
	if (!pid_has_task(reader->poller, PIDTYPE_PID))
		return NULL;
	return wq_has_sleeper(&metadata->readers) ? reader : NULL;
}

/* True if the caller is a consumer with a thread for the metadata, as one that rotates is. */
bool lttng_metadata_is_served(struct lttng_metadata *metadata)
{
	bool served;

	mutex_lock(&metadata->lock);
	served = served_reader(metadata);
	mutex_unlock(&metadata->lock);
	return served;
}

static bool has_consumed(const struct lttng_metadata_reader *reader, size_t length)
{
	/* Regenerating can shorten the text. */
	return reader->version == reader->metadata->version &&
	       reader->position >= min(length, lttng_metadata_length(reader->metadata));
}

/* True once the rotation has waited too long. Its other streams then do not wait either. */
static bool gives_up(struct lttng_metadata_reader *reader)
{
	/*
	 * A held packet means that this session's own disk is slow, and the consumer would wait for
	 * that write anyway.
	 */
	if (reader->holder)
		return false;
	if (!reader->given_up && reader->waited >= READ_ONCE(rotation_timeout) * HZ) {
		reader->given_up = true;
		pr_warn("session %*pE rotates with its metadata unread: copy the next chunk's metadata file over this chunk's\n",
			(int)strlen(reader->session_name), reader->session_name);
	}
	return reader->given_up;
}

/*
 * Waits until the text so far is written, which declares every record made so far. It
 * gives up on a thread that is stuck on another session, unless the chunk @may_be_last.
 * No later chunk would then have the text, and reading it would abort the consumer.
 */
int lttng_metadata_wait_for_reader(struct lttng_metadata *metadata, bool may_be_last)
{
	struct lttng_metadata_reader *reader;
	unsigned long slept = 0;
	size_t needed;
	int ret = 0;

	mutex_lock(&metadata->lock);
	needed = lttng_metadata_length(metadata);
	while (!ret && (reader = served_reader(metadata)) && !has_consumed(reader, needed)) {
		unsigned long start = jiffies;

		reader->waited += slept;
		/* With no thread known to serve it, the caller may be waiting for itself. */
		if ((!may_be_last || !reader->poller) && gives_up(reader))
			break;
		mutex_unlock(&metadata->lock);
		/* Nothing would wake us when the other thread stops polling. */
		schedule_timeout_interruptible(1);
		slept = jiffies - start;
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
	/* A live consumer asks this to keep data from overtaking its metadata. */
	case LTTNG_SNAPSHOT:
		return reader->length ? 0 : -EAGAIN;
	case LTTNG_SAMPLE_POSITIONS:
		return 0;
	case LTTNG_GET_CONSUMED:
	case LTTNG_GET_PRODUCED:
	case LTTNG_MMAP_READ_OFFSET:
		return lttng_put_long(0, arg);
	case LTTNG_METADATA_CACHE_DUMP:
		if (reader->holder)
			return -EBUSY;
		rewind(reader);
		wake_up_all(&reader->metadata->readers);
		return 0;
	case LTTNG_METADATA_VERSION:
		return put_user(reader->version, (u64 __user *)arg);
	case LTTNG_SUBBUF_SIZE:
		return reader->holder ? lttng_put_long(content_size(reader), arg) : -EINVAL;
	case LTTNG_PADDED_SIZE:
		return reader->holder ? lttng_put_long(PAGE_ALIGN(content_size(reader)), arg) :
					-EINVAL;
	case LTTNG_MAX_SUBBUF_SIZE:
	case LTTNG_MMAP_LEN:
		return lttng_put_long(reader->pages.count * PAGE_SIZE, arg);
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
	ret = lttng_read_packet(reader->holder ? reader->pages.memory : NULL,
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
	metadata->served = reader;
	put_pid(reader->poller);
	reader->poller = get_pid(task_pid(current));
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
		stop_serving(reader);
		mutex_unlock(&reader->metadata->lock);
		put_pid(reader->poller);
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
	reader->opener = current->tgid;
	mutex_lock(&lttng_lock);
	strscpy(reader->session_name, channel->session->name, sizeof(reader->session_name));
	mutex_lock(&reader->metadata->lock);
	/* The stream of a snapshot is opened later, and is never polled. */
	if (!channel->session->frozen && !reader->metadata->served)
		reader->metadata->served = reader;
	mutex_unlock(&reader->metadata->lock);
	mutex_unlock(&lttng_lock);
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
	channel->packet_size = PAGE_ALIGN(max_t(size_t, packet_size, MIN_PACKET_SIZE));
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

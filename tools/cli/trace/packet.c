// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "trace/packet.h"

/* Before LTTng 2.8, a header had no stream_instance_id and no sequence number. */
struct old_packet {
	uint32_t magic;
	uint8_t uuid[TALLYTRACE_UUID_SIZE];
	uint32_t stream_id;
	uint64_t timestamp_begin, timestamp_end;
	uint64_t content_bits, packet_bits;
	uint64_t events_discarded;
};

static bool has_valid_sizes(const struct packet *packet)
{
	return packet->packet_bits % 8 == 0 &&
	       packet->content_bits >= 8 * sizeof(struct old_packet) &&
	       packet->content_bits <= packet->packet_bits;
}

bool packet_read(int fd, off_t offset, struct packet *packet)
{
	const ssize_t size = offsetof(struct tallytrace_packet, events_discarded);
	union {
		struct tallytrace_packet current;
		struct old_packet old;
	} header;

	if (pread(fd, &header, size, offset) != size ||
	    header.current.magic != TALLYTRACE_PACKET_MAGIC)
		return false;
	*packet = (struct packet){ .stream_id = header.old.stream_id,
				   .begin = header.old.timestamp_begin,
				   .end = header.old.timestamp_end,
				   .content_bits = header.old.content_bits,
				   .packet_bits = header.old.packet_bits };
	/* A current header fails this, since it has a time where an old one has the content's size. */
	if (has_valid_sizes(packet))
		return true;
	*packet = (struct packet){ .stream_id = header.current.stream_id,
				   .begin = header.current.timestamp_begin,
				   .end = header.current.timestamp_end,
				   .content_bits = header.current.content_bits,
				   .packet_bits = header.current.packet_bits,
				   .sequence = header.current.sequence };
	return has_valid_sizes(packet);
}

bool packet_read_first(const char *path, struct packet *packet)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool found = fd >= 0 && packet_read(fd, 0, packet);

	if (fd >= 0)
		close(fd);
	return found;
}

const char *stream_name_cpu(const char *name)
{
	const char *last = strrchr(name, '_');

	return last && last[1] && !last[1 + strspn(last + 1, "0123456789")] ? last + 1 : NULL;
}

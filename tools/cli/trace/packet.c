// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "trace/packet.h"

#define PACKET_MAGIC 0xC1FC1FC1

struct header {
	uint32_t magic;
	uint8_t uuid[16];
	uint32_t stream_id;
	/* Since LTTng 2.8, the stream's instance comes before the times, and a sequence after the sizes. */
	uint64_t words[6];
};

static bool take_words(struct packet *packet, const uint64_t *words)
{
	packet->begin = words[0];
	packet->end = words[1];
	packet->content_bits = words[2];
	packet->packet_bits = words[3];
	return packet->packet_bits % 8 == 0 &&
	       packet->content_bits >= 8 * sizeof(struct header) - 64 &&
	       packet->content_bits <= packet->packet_bits;
}

bool packet_read(int fd, off_t offset, struct packet *packet)
{
	struct header header;

	if (pread(fd, &header, sizeof(header), offset) != sizeof(header) ||
	    header.magic != PACKET_MAGIC)
		return false;
	*packet = (struct packet){ .stream_id = header.stream_id };
	/* A newer header fails here, since it has a time where the older one has the content's size. */
	if (take_words(packet, header.words))
		return true;
	packet->sequence = header.words[5];
	return take_words(packet, header.words + 1);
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

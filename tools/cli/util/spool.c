// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "util/message.h"
#include "util/spool.h"
#include "util/status.h"

#define BLOCK_SIZE (64 << 10)
#define SLOTS	   64

/* A block of items can be only in the slot that its number gives, modulo SLOTS. */
struct slot {
	char *bytes;
	uint64_t block;
	bool dirty;
};

struct spool {
	size_t item_size, per_block;
	uint64_t count;
	FILE *file; /* NULL until a block has to leave its slot */
	struct slot slots[SLOTS];
};

struct spool *spool_create(size_t item_size)
{
	struct spool *spool = g_new0(struct spool, 1);

	spool->item_size = item_size;
	spool->per_block = BLOCK_SIZE / item_size;
	return spool;
}

void spool_destroy(struct spool *spool)
{
	for (size_t i = 0; i < SLOTS; i++)
		free(spool->slots[i].bytes);
	if (spool->file)
		fclose(spool->file);
	free(spool);
}

static G_NORETURN void fail(void)
{
	complain("cannot use a temporary file in %s: %s; set TMPDIR to a folder with room",
		 g_get_tmp_dir(), strerror(errno));
	exit(STATUS_ERROR);
}

static FILE *file_at(struct spool *spool, uint64_t block)
{
	if (!spool->file) {
		g_autofree char *path = g_build_filename(g_get_tmp_dir(), "tallytrace-XXXXXX",
							 NULL);
		int descriptor = g_mkstemp(path);

		if (descriptor < 0 || unlink(path))
			fail();
		spool->file = fdopen(descriptor, "r+");
	}
	if (!spool->file || fseeko(spool->file, (off_t)(block * BLOCK_SIZE), SEEK_SET))
		fail();
	return spool->file;
}

/* @fresh says that the item is the first of a block that has never been written. */
static char *place_of(struct spool *spool, uint64_t index, bool fresh)
{
	uint64_t block = index / spool->per_block;
	struct slot *slot = &spool->slots[block % SLOTS];

	if (!slot->bytes) {
		slot->bytes = g_malloc0(BLOCK_SIZE);
	} else if (slot->block != block) {
		if (slot->dirty && !fwrite(slot->bytes, BLOCK_SIZE, 1, file_at(spool, slot->block)))
			fail();
		if (!fresh && !fread(slot->bytes, BLOCK_SIZE, 1, file_at(spool, block)))
			fail();
		slot->dirty = false;
	}
	slot->block = block;
	return slot->bytes + index % spool->per_block * spool->item_size;
}

uint64_t spool_add(struct spool *spool, const void *item)
{
	uint64_t index = spool->count++;

	memcpy(place_of(spool, index, !(index % spool->per_block)), item, spool->item_size);
	spool->slots[index / spool->per_block % SLOTS].dirty = true;
	return spool->count;
}

uint64_t spool_count(const struct spool *spool)
{
	return spool->count;
}

const void *spool_get(struct spool *spool, uint64_t number)
{
	return place_of(spool, number - 1, false);
}

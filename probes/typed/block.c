// SPDX-License-Identifier: GPL-2.0-only
/* Block requests and bios. */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#include "probes/typed/typed.h"

#ifdef CONFIG_BLOCK
#include <linux/blk-mq.h>
#include <trace/events/block.h>

#define DEVICE	      CTF_INT(u32, "dev"), CTF_INT(u64, "sector")
#define EXTENT	      DEVICE, CTF_INT(u32, "nr_sector")
#define RWBS	      CTF_INT(u32, "rwbs")
#define ORIGIN	      CTF_INT(u32, "old_dev"), CTF_INT(u64, "old_sector")
#define ISSUER	      CTF_INT(s32, "tid"), LTTNG_COMM("comm")
#define ISSUER_VALUES current->pid, LTTNG_POINTER(current->comm)

enum rwbs {
	RWBS_WRITE = 1,
	RWBS_DISCARD = 2,
	RWBS_READ = 4,
	RWBS_READ_AHEAD = 8,
	RWBS_SYNC = 32,
	RWBS_METADATA = 64,
	RWBS_SECURE = 128,
	RWBS_FLUSH = 256,
	RWBS_FUA = 512,
	RWBS_PREFLUSH = 1024,
};

static u32 operation_bits(enum req_op operation)
{
	switch (operation) {
	case REQ_OP_READ:
		return RWBS_READ;
	case REQ_OP_WRITE:
		return RWBS_WRITE;
	case REQ_OP_FLUSH:
		return RWBS_FLUSH;
	case REQ_OP_DISCARD:
		return RWBS_DISCARD;
	case REQ_OP_SECURE_ERASE:
		return RWBS_DISCARD | RWBS_SECURE;
	default:
		return 0;
	}
}

static u32 rwbs(blk_opf_t flags)
{
	return operation_bits(flags & REQ_OP_MASK) | (flags & REQ_RAHEAD ? RWBS_READ_AHEAD : 0) |
	       (flags & REQ_SYNC ? RWBS_SYNC : 0) | (flags & REQ_META ? RWBS_METADATA : 0) |
	       (flags & REQ_FUA ? RWBS_FUA : 0) | (flags & REQ_PREFLUSH ? RWBS_PREFLUSH : 0);
}

static dev_t request_device(const struct request *request)
{
	return request->q->disk ? disk_devt(request->q->disk) : 0;
}

/* A command for the driver itself lies on no sector. */
static sector_t request_sector(struct request *request)
{
	return blk_rq_is_passthrough(request) ? 0 : blk_rq_pos(request);
}

static u32 request_sectors(struct request *request)
{
	return blk_rq_is_passthrough(request) ? 0 : blk_rq_sectors(request);
}

#define REQUEST_EXTENT(request) \
	request_device(request), request_sector(request), request_sectors(request)
#define BIO_EXTENT(bio) bio_dev(bio), (bio)->bi_iter.bi_sector, bio_sectors(bio)

static const struct ctf_field request_fields[] = {
	EXTENT, CTF_INT(u32, "bytes"), CTF_INT(s32, "tid"), RWBS, LTTNG_COMM("comm"),
};

static void on_request(void *source, struct request *request)
{
	lttng_trace(source, REQUEST_EXTENT(request), blk_rq_bytes(request), current->pid,
		    rwbs(request->cmd_flags), LTTNG_POINTER(current->comm));
}

static const struct ctf_field complete_fields[] = { EXTENT, CTF_INT(s32, "error"), RWBS };

static void on_complete(void *source, struct request *request, blk_status_t status,
			unsigned int bytes)
{
	lttng_trace(source, request_device(request), blk_rq_pos(request), bytes >> SECTOR_SHIFT,
		    blk_status_to_errno(status), rwbs(request->cmd_flags));
}

static void on_bio_complete(void *source, struct request_queue *queue, struct bio *bio)
{
	lttng_trace(source, BIO_EXTENT(bio), blk_status_to_errno(bio->bi_status),
		    rwbs(bio->bi_opf));
}

static const struct ctf_field requeue_fields[] = { EXTENT, RWBS };

static void on_requeue(void *source, struct request *request)
{
	lttng_trace(source, REQUEST_EXTENT(request), rwbs(request->cmd_flags));
}

static const struct ctf_field bio_fields[] = { EXTENT, RWBS, ISSUER };

static void on_bio(void *source, struct bio *bio)
{
	lttng_trace(source, BIO_EXTENT(bio), rwbs(bio->bi_opf), ISSUER_VALUES);
}

static const struct ctf_field bio_remap_fields[] = { EXTENT, RWBS, ORIGIN };

static void on_bio_remap(void *source, struct bio *bio, dev_t device, sector_t sector)
{
	lttng_trace(source, BIO_EXTENT(bio), rwbs(bio->bi_opf), device, sector);
}

static const struct ctf_field remap_fields[] = { EXTENT, ORIGIN, RWBS };

static void on_remap(void *source, struct request *request, dev_t device, sector_t sector)
{
	lttng_trace(source, REQUEST_EXTENT(request), device, sector, rwbs(request->cmd_flags));
}

static const struct ctf_field split_fields[] = { DEVICE, RWBS, CTF_INT(u64, "new_sector"), ISSUER };

static void on_split(void *source, struct bio *bio, unsigned int sector)
{
	lttng_trace(source, bio_dev(bio), bio->bi_iter.bi_sector, rwbs(bio->bi_opf), sector,
		    ISSUER_VALUES);
}

static const struct ctf_field plug_fields[] = { ISSUER };

static void on_plug(void *source, struct request_queue *queue)
{
	lttng_trace(source, ISSUER_VALUES);
}

static const struct ctf_field unplug_fields[] = { CTF_INT(s32, "nr_rq"), ISSUER };

static void on_unplug(void *source, struct request_queue *queue, unsigned int depth, bool explicit)
{
	lttng_trace(source, depth, ISSUER_VALUES);
}

#define BLOCK(name, fields, probe) LTTNG_TYPED(block_##name, "block_" #name, fields, probe)

static struct lttng_typed events[] = {
	BLOCK(rq_insert, request_fields, on_request),
	BLOCK(rq_issue, request_fields, on_request),
	BLOCK(rq_merge, request_fields, on_request),
	/* A completion comes in an interrupt, so the process that it hits is not its owner. */
	{ .source.flags = LTTNG_SOURCE_SYSTEM_WIDE,
	  .desc = LTTNG_DESC("block_rq_complete", complete_fields, .alias = "block_rq_complete"),
	  .probe = LTTNG_PROBE_IF_IT_FITS(block_rq_complete, on_complete) },
	BLOCK(rq_requeue, requeue_fields, on_requeue),
	BLOCK(rq_remap, remap_fields, on_remap),
	BLOCK(bio_queue, bio_fields, on_bio),
	BLOCK(bio_backmerge, bio_fields, on_bio),
	BLOCK(bio_frontmerge, bio_fields, on_bio),
	BLOCK(bio_bounce, bio_fields, on_bio),
	BLOCK(getrq, bio_fields, on_bio),
	BLOCK(bio_complete, complete_fields, on_bio_complete),
	BLOCK(bio_remap, bio_remap_fields, on_bio_remap),
	BLOCK(split, split_fields, on_split),
	BLOCK(plug, plug_fields, on_plug),
	BLOCK(unplug, unplug_fields, on_unplug),
};

const struct lttng_typed_group lttng_block_probes = { events, ARRAY_SIZE(events) };
#else
const struct lttng_typed_group lttng_block_probes;
#endif

// SPDX-License-Identifier: GPL-2.0-only
/* lttng-test: a source of known events, which LTTng's users and test scripts expect. */
/* checkpatch: ignore EXPORTED_WORLD_WRITABLE: LTTng's tests write to it as any user */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>

#include "lttng-events.h"

#define NETWORK .is_big_endian = true
#define NR_BITS (3 * BITS_PER_LONG)

static const struct ctf_label labels[] = {
	CTF_LABEL("AUTO: EXPECT 0", 0),	   CTF_LABEL("VALUE: 23", 23),
	CTF_LABEL("VALUE: 27", 27),	   CTF_LABEL("AUTO: EXPECT 28", 28),
	{ "RANGE: 101 TO 303", 101, 303 }, CTF_LABEL("AUTO: EXPECT 304", 304),
	CTF_LABEL("VALUE: -1", -1),
};

static const struct ctf_field fields[] = {
	CTF_INT(s32, "intfield"),
	CTF_HEX(s32, "intfield2"),
	CTF_INT(long, "longfield"),
	CTF_INT(s32, "signedfield"),
	CTF_INT(s32, "netintfield", NETWORK),
	CTF_INT(s32, "netintfieldhex", NETWORK, .base = 16),
	CTF_ARR(long, "arrfield1", 3),
	CTF_TEXT("arrfield2", 10),
	CTF_ARR(u32, "arrfield3", 3, NETWORK),
	CTF_SEQ(size_t, s8, "seqfield1"),
	CTF_SEQ(size_t, u8, "seqfield2", .is_text = true),
	CTF_SEQ(size_t, u32, "seqfield3", NETWORK),
	CTF_SEQ(size_t, long, "seqfield4"),
	CTF_STR("stringfield"),
	CTF_STR("stringfield2"),
	CTF_INT(u8, "_bitfield_seq_length"),
	{ .name = "bitfield_seq", .kind = CTF_SEQUENCE, .bits = 1 },
	{ .name = "bitfield_array", .kind = CTF_ARRAY, .bits = 1, .count = NR_BITS },
	CTF_LABELLED(s32, "enum0", labels),
	CTF_LABELLED(s32, "enum23", labels),
	CTF_LABELLED(s32, "enum27", labels),
	CTF_LABELLED(s32, "enum28", labels),
	CTF_LABELLED(s32, "enum202", labels),
	CTF_LABELLED(s32, "enum304", labels),
	CTF_LABELLED(s32, "enumnegative", labels),
};

static const struct lttng_event_desc desc = LTTNG_DESC("lttng_test_filter_event", fields);
static struct lttng_source source = { .desc = &desc, .flags = LTTNG_SOURCE_TRACEPOINT };
static struct proc_dir_entry *proc_entry;

static void emit(int i)
{
	static const __be32 network[] = { cpu_to_be32(1), cpu_to_be32(2), cpu_to_be32(3) };
	static const long values[] = { 1, 2, 3 };
	static const char text[10] = "test";

	lttng_trace(&source, i, i, i, -1, i, i, LTTNG_POINTER(values), LTTNG_POINTER(text),
		    LTTNG_POINTER(network), 4, LTTNG_POINTER(text), 4, LTTNG_POINTER(text), 3,
		    LTTNG_POINTER(network), 3, LTTNG_POINTER(values), LTTNG_POINTER(text),
		    LTTNG_POINTER("\\*"), NR_BITS, LTTNG_POINTER(values), LTTNG_POINTER(values), 0,
		    23, 27, 28, 202, 304, -1);
}

/* LTTng's tests put probes on this name. */
static ssize_t lttng_test_filter_event_write(struct file *file, const char __user *from,
					     size_t size, loff_t *position)
{
	int count, ret = kstrtoint_from_user(from, size, 10, &count);

	if (ret || count < 0)
		return ret ?: -EINVAL;
	for (int i = 0; i < count && !fatal_signal_pending(current); i++) {
		emit(i);
		cond_resched();
	}
	return size;
}

static const struct proc_ops test_ops = { .proc_write = lttng_test_filter_event_write };

static int __init test_init(void)
{
	proc_entry = proc_create("lttng-test-filter-event", 0666, NULL, &test_ops);
	if (!proc_entry)
		return -ENOMEM;
	lttng_sources_register(&source, 1);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
	proc_remove(proc_entry);
	lttng_sources_unregister(&source, 1);
}
module_exit(test_exit);

MODULE_DESCRIPTION("Tallytrace: known events for tests");
MODULE_LICENSE("GPL");

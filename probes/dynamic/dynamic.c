// SPDX-License-Identifier: GPL-2.0-only
/* Names and describes the sources of a dynamic probe. */
#include "probes/dynamic/dynamic.h"

const struct ctf_field lttng_ip_fields[] = { CTF_HEX(u64, "ip"), CTF_HEX(u64, "parent_ip"),
					     CTF_HEX(u64, "sp") };

void lttng_dynamic_add_source(struct lttng_dynamic_probe *dynamic, const char *name,
			      const struct lttng_event_desc *desc,
			      const struct lttng_source_ops *ops, unsigned int flags)
{
	unsigned int i = dynamic->probe.nr_sources++;

	snprintf(dynamic->names[i], sizeof(dynamic->names[i]), "%s%s", name, desc->name);
	dynamic->descs[i] = *desc;
	dynamic->descs[i].name = dynamic->names[i];
	dynamic->probe.sources[i] = (struct lttng_source){
		.desc = &dynamic->descs[i],
		.ops = ops,
		.flags = flags,
	};
}

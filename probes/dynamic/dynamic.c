// SPDX-License-Identifier: GPL-2.0-only
#include "probes/dynamic/dynamic.h"

const struct ctf_field lttng_ip_fields[] = { CTF_HEX(u64, "ip"), CTF_HEX(u64, "parent_ip") };

void lttng_own_add(struct lttng_own_probe *own, const char *name,
		   const struct lttng_event_desc *desc, const struct lttng_source_ops *ops,
		   unsigned int flags)
{
	unsigned int i = own->probe.nr_sources++;

	snprintf(own->names[i], sizeof(own->names[i]), "%s%s", name, desc->name);
	own->descs[i] = *desc;
	own->descs[i].name = own->names[i];
	own->probe.sources[i] = (struct lttng_source){
		.desc = &own->descs[i],
		.ops = ops,
		.flags = flags,
	};
}

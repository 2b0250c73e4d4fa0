// SPDX-License-Identifier: MIT
#include <json-c/json.h>

#include "analysis/calibration.h"
#include "sidecar/format.h"

static void read_probe_cost(struct probe_cost *probe, struct json_object *section,
			    const struct metrics *metrics)
{
	if (!json_object_is_type(section, json_type_object))
		return;
	for (struct lh_entry *entry = lh_table_head(json_object_get_object(section)); entry;
	     entry = lh_entry_next(entry)) {
		int metric = metric_find(metrics, lh_entry_k(entry));

		if (metric < 0)
			continue;
		probe->metrics |= METRIC_BIT(metric);
		probe->sides[metric][PROBE_ENTRY] = json_object_get_uint64(
			json_object_object_get(lh_entry_v(entry), "outside"));
		probe->sides[metric][PROBE_RETURN] =
			json_object_get_uint64(json_object_object_get(lh_entry_v(entry), "inside"));
	}
}

void calibration_read(struct calibration *calibration, const struct side_files *side,
		      const struct metrics *metrics)
{
	struct json_object *section = json_object_object_get(side->info, "calibration");
	struct json_object_iterator at, end;

	read_probe_cost(&calibration->probes[false],
			json_object_object_get(side->info, SIDECAR_KRETPROBE_COST), metrics);
	read_probe_cost(&calibration->probes[true],
			json_object_object_get(side->info, SIDECAR_URETPROBE_COST), metrics);
	if (!json_object_is_type(section, json_type_object))
		return;
	at = json_object_iter_begin(section);
	end = json_object_iter_end(section);
	for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
		int metric = metric_find(metrics, json_object_iter_peek_name(&at));
		double cost = json_object_get_double(json_object_iter_peek_value(&at));

		if (metric >= 0 && cost >= 0) {
			calibration->metrics |= METRIC_BIT(metric);
			calibration->per_event[metric] = cost;
		}
	}
}

uint64_t calibration_cost(const struct calibration *calibration, const uint64_t *counts,
			  size_t metric)
{
	double cost = calibration->per_event[metric] * (double)counts[METRIC_EVENTS];

	return cost < (double)counts[metric] ? (uint64_t)cost : counts[metric];
}

uint64_t calibration_probed_cost(const struct calibration *calibration,
				 const struct probe_cost *probe, const uint64_t *counts,
				 const uint64_t hits[PROBE_SIDES], size_t metric)
{
	double cost = calibration->per_event[metric] * (double)counts[METRIC_EVENTS];

	for (size_t side = 0; side < PROBE_SIDES; side++)
		cost += (double)hits[side] *
			((double)probe->sides[metric][side] - calibration->per_event[metric]);
	return (uint64_t)CLAMP(cost, 0, (double)counts[metric]);
}

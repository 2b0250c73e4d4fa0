// SPDX-License-Identifier: MIT
#include <json-c/json.h>

#include "analysis/calibration.h"

void calibration_read(struct calibration *calibration, const struct side_files *side,
		      const struct metrics *metrics)
{
	struct json_object *section = json_object_object_get(side->info, "calibration");
	struct json_object_iterator at, end;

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

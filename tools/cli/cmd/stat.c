// SPDX-License-Identifier: MIT
/* tallytrace stat */
#include "cmd/commands.h"
#include "live/stat.h"
#include "util/status.h"

int cmd_stat(int argc, char **argv)
{
	struct stat_plan plan;
	int status = stat_plan_parse(&plan, argc, argv);

	if (status == KEEP_GOING)
		status = stat_run(&plan);
	request_clear(&plan.request);
	return status;
}

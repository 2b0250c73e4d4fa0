// SPDX-License-Identifier: MIT
/* tallytrace record */
#include "cmd/commands.h"
#include "record/parse.h"
#include "record/plan.h"
#include "record/recorder.h"
#include "util/status.h"

int cmd_record(int argc, char **argv)
{
	struct plan plan;
	int status = plan_parse(&plan, argc, argv);

	if (status == KEEP_GOING)
		status = recorder_run(&plan, argv);
	plan_clear(&plan);
	return status;
}

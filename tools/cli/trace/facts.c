// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "trace/facts.h"

void trace_facts_clear(struct trace_facts *facts)
{
	metrics_clear(&facts->metrics);
	stored_manifest_clear(&facts->manifest);
	free(facts->host);
	free(facts->kernel);
	free(facts->tracer);
}

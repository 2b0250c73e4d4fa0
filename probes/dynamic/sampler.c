// SPDX-License-Identifier: GPL-2.0-only
/* Samplers: an event each time a counter overflows, often in an NMI. */
#include <linux/slab.h>

#include "base/file.h"
#include "counter/cpu-event.h"
#include "probes/dynamic/dynamic.h"

#ifdef CONFIG_PERF_EVENTS
/* What perf leaves in hw.interrupts while it has stopped an event for interrupting too often. */
#define THROTTLED U64_MAX

struct sampler {
	struct lttng_dynamic_probe dynamic;
	struct lttng_cpu_event cpu_event;
	char label[80];
};

static const struct ctf_label modes[] = { CTF_LABEL("kernel", 0), CTF_LABEL("user", 1) };

static const struct ctf_field sample_fields[] = {
	CTF_HEX(u64, "ip"),
	CTF_LABELLED(u8, "mode", modes),
	CTF_INT(u64, "period"),
	CTF_INT(u8, "throttled"),
};

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct sampler *sampler =
		container_of((struct lttng_cpu_event *)event->overflow_handler_context,
			     struct sampler, cpu_event);
	const struct lttng_source *source = sampler->dynamic.probe.sources;
	struct lttng_frame *frame = lttng_enter_regs(source, regs);
	u8 *out;

	if (!frame)
		return;
	out = lttng_put_u64(frame->payload, instruction_pointer(regs));
	*out++ = !!user_mode(regs);
	out = lttng_put_u64(out, data->period);
	*out++ = event->hw.interrupts == THROTTLED;
	lttng_emit(frame, out - frame->payload);
}

static struct lttng_cpu_event *cpu_event_of(struct lttng_source *source)
{
	return &container_of(source, struct sampler, dynamic.probe.sources[0])->cpu_event;
}

static int attach(struct lttng_source *source)
{
	return lttng_cpu_event_open(cpu_event_of(source));
}

static void detach(struct lttng_source *source)
{
	lttng_cpu_event_close(cpu_event_of(source));
}

static const struct lttng_source_ops sampler_ops = { attach, detach };

static void destroy(struct lttng_probe *base)
{
	kfree(container_of(base, struct sampler, dynamic.probe));
}

/* perf checks the rate in its system call, but not for callers in the kernel. */
static int check_rate(const struct tallytrace_abi_sampler *request, const struct lttng_spec *spec)
{
	bool timed = spec->type == PERF_TYPE_SOFTWARE &&
		     spec->config[0] <= PERF_COUNT_SW_TASK_CLOCK;
	u32 limit = 100000;
	u64 rate = 0;

	if (!request->period || request->period > S64_MAX)
		return lttng_refuse(-EINVAL, "a sampler's period is from 1 to 2^63 - 1");
	/* Where /proc is not mounted, the kernel's default stands in. */
	lttng_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &limit);
	if (request->flags & TALLYTRACE_ABI_FREQUENCY)
		rate = request->period;
	else if (timed)
		rate = div64_u64(NSEC_PER_SEC, request->period);
	if (rate > limit)
		return lttng_refuse(
			-EINVAL,
			"%llu samples a second is above kernel.perf_event_max_sample_rate (%u)",
			rate, limit);
	return 0;
}

static int set_up(struct sampler *sampler, const struct tallytrace_abi_sampler *request)
{
	static const struct lttng_event_desc desc = LTTNG_DESC("", sample_fields);
	unsigned int flags = LTTNG_SOURCE_REGS;
	struct lttng_spec spec;
	int ret;

	if (request->flags & ~(TALLYTRACE_ABI_FREQUENCY | TALLYTRACE_ABI_FOLLOWED_ONLY))
		return lttng_refuse(-EINVAL, "a sampler has unknown flags");
	ret = lttng_check_lockdown(LOCKDOWN_PERF, "sampling")	    ?:
		      lttng_spec_from_abi(&spec, &request->counter) ?:
								      check_rate(request, &spec);
	if (ret)
		return ret;
	if (spec.flags & TALLYTRACE_ABI_GUEST)
		return lttng_refuse(-EINVAL,
				    "a sample in a KVM guest would have the host's address");
	if (spec.flags & TALLYTRACE_ABI_AT_SWITCH)
		return lttng_refuse(-EINVAL, "a sampler is not read at context switches");
	if (!(request->flags & TALLYTRACE_ABI_FOLLOWED_ONLY))
		flags |= LTTNG_SOURCE_SYSTEM_WIDE;
	lttng_dynamic_add_source(&sampler->dynamic, request->name, &desc, &sampler_ops, flags);
	sampler->dynamic.probe.destroy = destroy;
	snprintf(sampler->label, sizeof(sampler->label), "sampler %.64s", request->name);
	lttng_spec_apply(&spec, &sampler->cpu_event);
	sampler->cpu_event.label = sampler->label;
	sampler->cpu_event.handler = on_overflow;
	sampler->cpu_event.attr.sample_period = request->period;
	sampler->cpu_event.attr.freq = !!(request->flags & TALLYTRACE_ABI_FREQUENCY);

	/*
	 * The events are open only while the sampler records. They are tried once here, so that a
	 * sampler that cannot work is refused at once.
	 */
	ret = lttng_cpu_event_open(&sampler->cpu_event);
	if (!ret)
		lttng_cpu_event_close(&sampler->cpu_event);
	return ret;
}

struct lttng_probe *lttng_sampler_create(const struct tallytrace_abi_sampler *request)
{
	struct sampler *sampler = kzalloc(sizeof(*sampler), GFP_KERNEL);
	int ret = sampler ? set_up(sampler, request) : -ENOMEM;

	if (!ret)
		return &sampler->dynamic.probe;
	kfree(sampler);
	return ERR_PTR(ret);
}
#else
struct lttng_probe *lttng_sampler_create(const struct tallytrace_abi_sampler *request)
{
	return lttng_missing("perf events");
}
#endif

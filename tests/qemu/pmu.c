// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A model of Intel's and AMD's PMUs for QEMU's TCG, to which Linux binds its own perf drivers.
 *
 * Every event is a fixed multiple of the instructions executed, and no two multiples are equal.
 * So counters can be checked against each other, and a read of the wrong register shows.
 * The environment variable X86_PMU_MODEL chooses one of models[].
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic.h"

#define COUNTER_BITS 48
#define COUNTER_MASK MAKE_64BIT_MASK(0, COUNTER_BITS)
#define FIRST_FIXED  X86_PMU_MAX_GENERAL

#define INTEL_PMC0		0xc1
#define INTEL_PERFEVTSEL0	0x186
#define INTEL_FIXED_CTR0	0x309
#define INTEL_PERF_CAPABILITIES 0x345
#define INTEL_FIXED_CTR_CTRL	0x38d
#define INTEL_GLOBAL_STATUS	0x38e
#define INTEL_GLOBAL_CTRL	0x38f
#define INTEL_GLOBAL_OVF_CTRL	0x390
#define INTEL_FULL_WIDTH_PMC0	0x4c1
#define INTEL_CAP_FULL_WIDTH	BIT(13)
#define INTEL_RDPMC_FIXED	BIT(30)

#define AMD_EVNTSEL0	      0xc0010000
#define AMD_PERFCTR0	      0xc0010004
#define AMD_CORE_CTL0	      0xc0010200 /* Selectors and counters alternate from here. */
#define AMD_GLOBAL_STATUS     0xc0000300
#define AMD_GLOBAL_CTL	      0xc0000301
#define AMD_GLOBAL_STATUS_CLR 0xc0000302
#define AMD_LEGACY_COUNTERS   4

#define SELECT_USER	  BIT(16)
#define SELECT_KERNEL	  BIT(17)
#define SELECT_INTERRUPT  BIT(20)
#define SELECT_ENABLE	  BIT(22)
#define SELECT_GUEST_ONLY BIT_ULL(40)
#define SELECT_HOST_ONLY  BIT_ULL(41)
#define FIXED_INTERRUPT	  8

/* The raw event rUU11 counts 2^UU for each instruction, so that it soon overflows. */
#define EVENT_FAST 0x11
/* The raw event r0012 is as slow to read as a register that a hypervisor intercepts. */
#define EVENT_SLOW_READ 0x12
#define SLOW_READ_NS	20000

static const struct model {
	const char *name;
	unsigned int general; /* On a hybrid CPU, the performance cores have two more. */
	bool intel;
	bool full_width; /* Otherwise Intel's general counters take 32 bits, sign-extended. */
	bool hybrid; /* The odd CPUs are Atoms. */
	bool global_control;
} models[] = {
	{ "intel", 4, .intel = true, .global_control = true },
	{ "intel-fw", 4, .intel = true, .global_control = true, .full_width = true },
	{ "hybrid", 4, .intel = true, .global_control = true, .full_width = true, .hybrid = true },
	{ "amd", 4 },
	{ "amd-core", 6 },
	{ "amd-v2", 6, .global_control = true },
};

/* What each event counts for one instruction, by the unit mask and event code of its selector. */
static const struct {
	uint16_t codes[3];
	unsigned int multiple;
} events[] = {
	{ { 0x00c0 }, 1 }, /* instructions */
	{ { 0x003c, 0x0076 }, 2 }, /* cycles */
	{ { 0x013c }, 3 }, /* ref-cycles */
	{ { 0x00c4, 0x00c2 }, 5 }, /* branches */
	{ { 0x00c5, 0x00c3 }, 7 }, /* branch-misses */
	{ { 0x412e, 0x077e, 0x0964 }, 11 }, /* cache-misses */
	{ { 0x4f2e, 0x077d, 0xff60 }, 13 }, /* cache-references */
	{ { 0xe124 }, 17 }, /* L1-dcache-load-misses, on the performance cores */
	{ { 0x81d0, 0x0040 }, 19 }, /* L1-dcache-loads */
	{ { EVENT_SLOW_READ }, 23 },
};

/* Intel's fixed counters count instructions, cycles, ref-cycles and slots. */
static const unsigned int fixed_multiples[X86_PMU_MAX_FIXED] = { 1, 2, 3, 29 };

static const struct model *model;

static __attribute__((constructor)) void choose_model(void)
{
	const char *name = getenv("X86_PMU_MODEL");

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		if (!g_strcmp0(name, models[i].name))
			model = &models[i];
	}
	if (!model) {
		fprintf(stderr, "X86_PMU_MODEL names no model of a PMU\n");
		exit(1);
	}
}

static bool is_performance_core(void)
{
	return model->hybrid && current_cpu->cpu_index % 2 == 0;
}

static unsigned int nr_general(void)
{
	return model->general + 2 * is_performance_core();
}

static unsigned int nr_fixed(void)
{
	return model->intel ? 3 + is_performance_core() : 0;
}

/* Returns the counter's bit in the global control and status registers. */
static uint64_t global_bit(unsigned int i)
{
	return BIT_ULL(i < FIRST_FIXED ? i : 32 + i - FIRST_FIXED);
}

static unsigned int fixed_control(const struct x86_pmu *pmu, unsigned int i)
{
	return extract64(pmu->fixed_control, 4 * (i - FIRST_FIXED), 4);
}

static uint64_t event_multiple(uint16_t code)
{
	if ((code & 0xff) == EVENT_FAST)
		return BIT_ULL(extract32(code, 8, 5));
	for (size_t i = 0; code && i < ARRAY_SIZE(events); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(events[i].codes); j++) {
			if (events[i].codes[j] == code)
				return events[i].multiple;
		}
	}
	return 0;
}

/* Returns what counter @i gains for each instruction that runs in @mode. */
static uint64_t multiple(const struct x86_pmu *pmu, unsigned int i, int mode)
{
	uint64_t select;

	if (model->global_control && !(pmu->global_control & global_bit(i)))
		return 0;
	if (i >= FIRST_FIXED)
		return fixed_control(pmu, i) & BIT(mode) ? fixed_multiples[i - FIRST_FIXED] : 0;

	select = pmu->select[i];
	if (!(select & SELECT_ENABLE) ||
	    !(select & (mode == X86_PMU_USER ? SELECT_USER : SELECT_KERNEL)))
		return 0;
	/* The modelled CPU never runs a guest of its own. */
	if ((select & (SELECT_GUEST_ONLY | SELECT_HOST_ONLY)) == SELECT_GUEST_ONLY)
		return 0;
	return event_multiple(select);
}

static bool interrupts(const struct x86_pmu *pmu, unsigned int i)
{
	if (i >= FIRST_FIXED)
		return fixed_control(pmu, i) & FIXED_INTERRUPT;
	return pmu->select[i] & SELECT_INTERRUPT;
}

static void raise_interrupt(CPUX86State *env)
{
	bool locked = qemu_mutex_iothread_locked();
	CPUState *cpu = env_cpu(env);
	uint32_t can_do_io = cpu->can_do_io;

	if (!locked)
		qemu_mutex_lock_iothread();
	/* With -icount, QEMU aborts on an interrupt that is raised anywhere else. */
	cpu->can_do_io = 1;
	/* Intel's CPUs mask the interrupt as they deliver it, and AMD's do not. */
	apic_deliver_pmi(env_archcpu(env)->apic_state, model->intel);
	cpu->can_do_io = can_do_io;
	if (!locked)
		qemu_mutex_unlock_iothread();
}

/* Brings the counters up to date, raises overflows, and says when the next one may be due. */
static void update(CPUX86State *env)
{
	struct x86_pmu *pmu = &env->pmu;
	uint64_t next = BIT_ULL(40);
	bool interrupt = false;

	for (unsigned int i = 0; i < ARRAY_SIZE(pmu->counter); i++) {
		uint64_t fastest = 0;

		for (int mode = 0; mode < X86_PMU_MODES; mode++) {
			uint64_t gain = multiple(pmu, i, mode);

			pmu->counter[i] += gain * (pmu->executed[mode] - pmu->counted[mode]);
			fastest = MAX(fastest, gain);
		}
		if (pmu->counter[i] > COUNTER_MASK) {
			pmu->counter[i] &= COUNTER_MASK;
			pmu->global_status |= global_bit(i);
			interrupt |= interrupts(pmu, i);
		}
		/* Each mode may use up its own share of what is left. */
		if (fastest)
			next = MIN(next, (COUNTER_MASK - pmu->counter[i]) / fastest / 2 + 1);
	}
	for (int mode = 0; mode < X86_PMU_MODES; mode++) {
		pmu->counted[mode] = pmu->executed[mode];
		pmu->due[mode] = pmu->executed[mode] + next;
	}
	if (interrupt)
		raise_interrupt(env);
}

void helper_pmu_due(CPUX86State *env)
{
	update(env);
}

bool x86_pmu_rdpmc(CPUX86State *env, uint32_t index, uint64_t *value)
{
	uint32_t fixed = index - INTEL_RDPMC_FIXED;

	if (fixed < nr_fixed()) {
		index = FIRST_FIXED + fixed;
	} else if (index >= nr_general()) {
		return false;
	} else if ((uint16_t)env->pmu.select[index] == EVENT_SLOW_READ) {
		int64_t end = get_clock() + SLOW_READ_NS;

		while (get_clock() < end)
			;
	}
	update(env);
	*value = env->pmu.counter[index];
	return true;
}

static uint64_t *find_intel_msr(struct x86_pmu *pmu, uint32_t msr)
{
	if (msr - INTEL_PMC0 < nr_general())
		return &pmu->counter[msr - INTEL_PMC0];
	if (model->full_width && msr - INTEL_FULL_WIDTH_PMC0 < nr_general())
		return &pmu->counter[msr - INTEL_FULL_WIDTH_PMC0];
	if (msr - INTEL_PERFEVTSEL0 < nr_general())
		return &pmu->select[msr - INTEL_PERFEVTSEL0];
	if (msr - INTEL_FIXED_CTR0 < nr_fixed())
		return &pmu->counter[FIRST_FIXED + msr - INTEL_FIXED_CTR0];
	if (msr == INTEL_FIXED_CTR_CTRL)
		return &pmu->fixed_control;
	if (msr == INTEL_GLOBAL_CTRL)
		return &pmu->global_control;
	if (msr == INTEL_GLOBAL_STATUS || msr == INTEL_GLOBAL_OVF_CTRL)
		return &pmu->global_status;
	return NULL;
}

static uint64_t *find_amd_msr(struct x86_pmu *pmu, uint32_t msr)
{
	uint32_t core = msr - AMD_CORE_CTL0;

	if (msr - AMD_EVNTSEL0 < AMD_LEGACY_COUNTERS)
		return &pmu->select[msr - AMD_EVNTSEL0];
	if (msr - AMD_PERFCTR0 < AMD_LEGACY_COUNTERS)
		return &pmu->counter[msr - AMD_PERFCTR0];
	if (model->general > AMD_LEGACY_COUNTERS && core < 2 * model->general)
		return core % 2 ? &pmu->counter[core / 2] : &pmu->select[core / 2];
	if (model->global_control && msr == AMD_GLOBAL_CTL)
		return &pmu->global_control;
	if (model->global_control && (msr == AMD_GLOBAL_STATUS || msr == AMD_GLOBAL_STATUS_CLR))
		return &pmu->global_status;
	return NULL;
}

static uint64_t *find_msr(struct x86_pmu *pmu, uint32_t msr)
{
	return model->intel ? find_intel_msr(pmu, msr) : find_amd_msr(pmu, msr);
}

bool x86_pmu_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	const uint64_t *reg = find_msr(&env->pmu, msr);

	if (model->intel && msr == INTEL_PERF_CAPABILITIES) {
		*value = model->full_width ? INTEL_CAP_FULL_WIDTH : 0;
		return true;
	}
	if (!reg)
		return false;
	update(env);
	*value = *reg;
	return true;
}

bool x86_pmu_wrmsr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	struct x86_pmu *pmu = &env->pmu;
	uint64_t *reg = find_msr(pmu, msr);

	if (!reg)
		return false;
	update(env);
	if (msr - INTEL_PMC0 < nr_general())
		value = (int32_t)value;
	if (reg >= pmu->counter && reg < pmu->counter + ARRAY_SIZE(pmu->counter))
		value &= COUNTER_MASK;
	if (msr == INTEL_GLOBAL_OVF_CTRL || msr == AMD_GLOBAL_STATUS_CLR)
		value = *reg & ~value;
	*reg = value;
	update(env);
	return true;
}

void x86_pmu_cpuid(uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	if (leaf == 1 && model->full_width) {
		*ecx |= CPUID_EXT_PDCM;
	} else if (leaf == 7 && model->hybrid) {
		*edx |= BIT(15);
	} else if (leaf == 0xa && model->intel) {
		/* Version 2, with 7 architectural events and 3 fixed counters. */
		*eax = 2 | model->general << 8 | COUNTER_BITS << 16 | 7 << 24;
		*ebx = 0;
		*ecx = 0;
		*edx = 3 | COUNTER_BITS << 5;
	} else if (leaf == 0x1a && model->hybrid) {
		*eax = (is_performance_core() ? 0x40 : 0x20) << 24 | 1;
	} else if (leaf == 0x80000001 && !model->intel && model->general > AMD_LEGACY_COUNTERS) {
		*ecx |= CPUID_EXT3_PERFCORE;
	} else if (leaf == 0x80000022 && !model->intel && model->global_control) {
		*eax = 1;
		*ebx = model->general;
		*ecx = 0;
		*edx = 0;
	}
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the rest of QEMU sees of the model of x86 PMUs. hooks.patch makes the calls. */
#ifndef X86_PMU_MODEL_H
#define X86_PMU_MODEL_H

#define X86_PMU_MAX_GENERAL 6
#define X86_PMU_MAX_FIXED   4

enum {
	X86_PMU_KERNEL,
	X86_PMU_USER,
	X86_PMU_MODES
};

struct x86_pmu {
	/* Translated code counts instructions here, and calls the model when it reaches @due. */
	uint64_t executed[X86_PMU_MODES];
	uint64_t due[X86_PMU_MODES];
	/* How many of those instructions the counters already include. */
	uint64_t counted[X86_PMU_MODES];

	/* The general counters come first, then the fixed ones. */
	uint64_t counter[X86_PMU_MAX_GENERAL + X86_PMU_MAX_FIXED];
	uint64_t select[X86_PMU_MAX_GENERAL];
	uint64_t fixed_control;
	uint64_t global_control;
	uint64_t global_status;
};

struct CPUArchState;

/* Each of these returns false if the model has no such register. */
bool x86_pmu_rdpmc(struct CPUArchState *env, uint32_t index, uint64_t *value);
bool x86_pmu_rdmsr(struct CPUArchState *env, uint32_t msr, uint64_t *value);
bool x86_pmu_wrmsr(struct CPUArchState *env, uint32_t msr, uint64_t value);

void x86_pmu_cpuid(uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

#endif

// SPDX-License-Identifier: MIT
/* checkpatch: ignore SPACING: it takes libdw's types for operands */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <tallytrace/abi.h>

#include "symbols/frame-rules.h"
#include "symbols/unwind.h"

#define WORD	     sizeof(uint64_t)
#define OPERANDS_MAX 8
/* A frame takes a word at least, so only a loop of signal frames can pass this. */
#define DEPTH_MAX (TALLYTRACE_STACK_COPY_MAX / WORD + 1)
/* A frame pointer that is further than this above the stack pointer is some other value. */
#define STACK_MAX (UINT64_C(8) << 20)

/* These are DWARF's numbers of registers. */
enum {
	X86_FP = 6,
	X86_SP = 7,
	X86_PC = 16,
	ARM_FP = 29,
	ARM_LR = 30,
	ARM_SP = 31,
	ARM_PC = 32,
	ARM_PAC_MASK = 33,
};

/* Where the interrupted code's x0 to x30, sp and pc are in arm64's struct rt_sigframe. */
#define ARM_SIGNAL_REGS 312

struct unwinder {
	struct resolver *resolver;
	struct frame_rules *rules;
};

struct walk {
	const struct stack_copy *copy;
	uint64_t base; /* the address that the copy was taken from */
	bool is_arm;
	unsigned int fp, sp, pc;
	uint64_t regs[TALLYTRACE_ARM64_REGS]; /* those of the present frame */
	bool interrupted; /* its pc is where it was stopped, and not a return address */
	bool guessed; /* it was reached by a frame pointer, which leaves arm64's sp unknown */
	uint64_t needed; /* the size of a copy in which the last read would not have failed */
	enum unwind_end end; /* why the last step failed */
};

static bool stop(struct walk *walk, enum unwind_end end)
{
	walk->end = end;
	return false;
}

static bool read_word(struct walk *walk, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - walk->base, size = walk->copy->nr_words * WORD;

	if (offset >= size || size - offset < WORD) {
		walk->needed = offset + WORD;
		return stop(walk, offset < STACK_MAX ? UNWIND_COPY_ENDS : UNWIND_NO_INFORMATION);
	}
	memcpy(value, (const char *)walk->copy->words + offset, WORD);
	return true;
}

/* Gets the value of an operation that takes nothing from the expression's stack. */
static bool load(const struct walk *walk, const Dwarf_Op *op, uint64_t cfa, uint64_t *value)
{
	if (op->atom == DW_OP_call_frame_cfa)
		*value = cfa;
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*value = walk->regs[op->atom - DW_OP_breg0] + op->number;
	else if ((op->atom == DW_OP_bregx || op->atom == DW_OP_regx) && op->number <= ARM_PC)
		*value = walk->regs[op->number] + (op->atom == DW_OP_bregx ? op->number2 : 0);
	else
		return false;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	if (atom == DW_OP_plus)
		*left += right;
	else if (atom == DW_OP_minus)
		*left -= right;
	else if (atom == DW_OP_mul)
		*left *= right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_shl && right < 64)
		*left <<= right;
	else if (atom == DW_OP_ge)
		*left = (int64_t)*left >= (int64_t)right;
	else
		return atom == DW_OP_drop;
	return true;
}

/*
 * libdw evaluates expressions only inside its own unwinder, which keeps nothing from one stack to
 * the next. These are the operations of ordinary frames, realigned ones, PLTs and signal frames.
 */
static bool evaluate(struct walk *walk, const struct expression *expression, uint64_t cfa,
		     uint64_t *result)
{
	uint64_t stack[OPERANDS_MAX];
	size_t depth = 0;

	for (const Dwarf_Op *op = expression->ops; op < expression->ops + expression->count; op++) {
		if (depth < OPERANDS_MAX && load(walk, op, cfa, &stack[depth])) {
			depth++;
		} else if (depth && op->atom == DW_OP_plus_uconst) {
			stack[depth - 1] += op->number;
		} else if (depth && op->atom == DW_OP_deref) {
			if (!read_word(walk, stack[depth - 1], &stack[depth - 1]))
				return false;
		} else if (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1])) {
			depth--;
		} else if (op->atom != DW_OP_stack_value) {
			return stop(walk, UNWIND_NO_INFORMATION);
		}
	}
	if (!depth)
		return stop(walk, UNWIND_NO_INFORMATION);
	*result = stack[depth - 1];
	return true;
}

static bool restore(struct walk *walk, const struct expression *saved, uint64_t cfa, uint64_t *reg)
{
	uint8_t last = saved->ops[saved->count - 1].atom;
	uint64_t result;

	if (!evaluate(walk, saved, cfa, &result))
		return false;
	if (last == DW_OP_stack_value || last == DW_OP_regx) {
		*reg = result;
		return true;
	}
	/* In an epilogue, a rule still names the place that a register has been popped from. */
	return result < walk->base || read_word(walk, result, reg);
}

static bool find_cfa(struct walk *walk, const struct frame_rule *rule, uint64_t *cfa)
{
	const struct expression *record = walk->is_arm && walk->guessed ?
						  frame_rule_saved(rule, ARM_FP) :
						  NULL;
	uint64_t offset;

	if (!record)
		return evaluate(walk, &rule->cfa, 0, cfa);
	/* The frame pointer points to where the caller's is saved, which the rule gives from the CFA. */
	if (!evaluate(walk, record, 0, &offset))
		return false;
	*cfa = walk->regs[ARM_FP] - offset;
	return true;
}

static bool step_by_rule(struct walk *walk, const struct frame_rule *rule)
{
	uint64_t caller[RULE_REGISTERS], cfa;

	if (rule->outermost)
		return stop(walk, UNWIND_WHOLE);
	if (!find_cfa(walk, rule, &cfa))
		return false;
	/* Only a function that has called no other can be without a frame. */
	if (!rule->is_signal && cfa < walk->regs[walk->sp] + !walk->interrupted)
		return stop(walk, UNWIND_NO_INFORMATION);
	memcpy(caller, walk->regs, sizeof(caller));
	caller[walk->sp] = cfa;
	for (const struct expression *saved = rule->saved; saved < rule->saved + rule->count;
	     saved++) {
		if (!restore(walk, saved, cfa, &caller[saved->reg]))
			return false;
	}
	memcpy(walk->regs, caller, sizeof(caller));
	walk->regs[walk->pc] = caller[rule->return_reg];
	walk->interrupted = rule->is_signal;
	walk->guessed = false;
	return true;
}

/*
 * arm64's return from a signal handler has no call frame information. We know its frame by the
 * frame record that the kernel adds, which repeats two of the saved registers.
 */
static bool step_over_arm_signal(struct walk *walk, const uint64_t *record)
{
	uint64_t saved[ARM_PC + 1];

	for (size_t i = 0; i < G_N_ELEMENTS(saved); i++) {
		if (!read_word(walk, walk->regs[ARM_SP] + ARM_SIGNAL_REGS + i * WORD, &saved[i]))
			return false;
	}
	if (saved[ARM_FP] != record[0] || saved[ARM_LR] != record[1] ||
	    saved[ARM_SP] <= walk->regs[ARM_FP])
		return false;
	memcpy(walk->regs, saved, sizeof(saved));
	walk->interrupted = true;
	walk->guessed = false;
	return true;
}

/* Code with no rule, such as a JIT compiler's, may still keep a frame pointer. */
static bool step_by_pointer(struct walk *walk, bool in_file)
{
	uint64_t pointer = walk->regs[walk->fp], record[2] = {};
	bool has_record = pointer >= walk->regs[walk->sp] && pointer % WORD == 0 ?
				  read_word(walk, pointer, &record[0]) &&
					  read_word(walk, pointer + WORD, &record[1]) :
				  stop(walk, UNWIND_NO_INFORMATION);

	/* arm64's PLTs and its vDSO have no rules, and mostly make no frame. */
	if (walk->is_arm && walk->interrupted && in_file && record[1] != walk->regs[ARM_LR]) {
		walk->regs[ARM_PC] = walk->regs[ARM_LR];
		walk->interrupted = false;
		return true;
	}
	/* Both ABIs clear the frame pointer in the outermost frame. */
	if (!pointer && (in_file || walk->guessed))
		return stop(walk, UNWIND_WHOLE);
	if (!has_record)
		return false;
	if (walk->is_arm && step_over_arm_signal(walk, record))
		return true;
	walk->regs[walk->fp] = record[0];
	walk->regs[walk->pc] = record[1];
	walk->regs[walk->sp] = pointer + sizeof(record);
	walk->interrupted = false;
	walk->guessed = true;
	return true;
}

enum unwind_end unwind(struct unwinder *unwinder, uint64_t time, int32_t pid,
		       const struct stack_copy *copy, GArray *addresses, uint64_t *needed)
{
	bool is_arm = copy->nr_regs == TALLYTRACE_ARM64_REGS;
	struct walk walk = { .copy = copy,
			     .is_arm = is_arm,
			     .fp = is_arm ? ARM_FP : X86_FP,
			     .sp = is_arm ? ARM_SP : X86_SP,
			     .pc = is_arm ? ARM_PC : X86_PC,
			     .interrupted = true };
	struct code_mapping mapping = {};

	if (!is_arm && copy->nr_regs != TALLYTRACE_X86_64_REGS)
		return UNWIND_UNREADABLE;
	memcpy(walk.regs, copy->regs, copy->nr_regs * WORD);
	walk.base = walk.regs[walk.sp];
	for (size_t depth = 0; depth < DEPTH_MAX; depth++) {
		uint64_t pc = walk.regs[walk.pc] & ~walk.regs[ARM_PAC_MASK];
		uint64_t address = pc - !walk.interrupted;
		const struct frame_rule *rule;

		if (!pc && depth)
			return copy->has_holes ? UNWIND_UNREADABLE : UNWIND_WHOLE;
		if ((address < mapping.start || address >= mapping.end) &&
		    !resolve_mapping(unwinder->resolver, time, pid, address, &mapping)) {
			/* A return address that is in no code shows that the last step went wrong. */
			if (depth)
				break;
			mapping = (struct code_mapping){};
		}
		g_array_append_val(addresses, address);
		rule = frame_rule_at(unwinder->rules, &mapping, address);
		if (!(rule ? step_by_rule(&walk, rule) : step_by_pointer(&walk, mapping.binary))) {
			*needed = walk.needed;
			return walk.end;
		}
	}
	return UNWIND_NO_INFORMATION;
}

bool unwind_is_frameless(struct unwinder *unwinder, uint64_t time, int32_t pid, uint64_t address)
{
	struct code_mapping mapping;
	const struct frame_rule *rule = resolve_mapping(unwinder->resolver, time, pid, address,
							&mapping) ?
						frame_rule_at(unwinder->rules, &mapping, address) :
						NULL;

	if (!rule || rule->outermost)
		return false;
	if (rule->return_reg == ARM_LR)
		return !frame_rule_saved(rule, ARM_LR);
	return rule->cfa.count == 1 && rule->cfa.ops->atom == DW_OP_bregx &&
	       rule->cfa.ops->number == X86_SP && rule->cfa.ops->number2 == WORD;
}

struct unwinder *unwinder_create(struct resolver *resolver)
{
	struct unwinder *unwinder = g_new(struct unwinder, 1);

	*unwinder = (struct unwinder){ resolver, frame_rules_create(resolver) };
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	frame_rules_destroy(unwinder->rules);
	free(unwinder);
}

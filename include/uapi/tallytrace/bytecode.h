/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The opcodes of filters and captures: the code of a stack machine, which travels in a struct
 * lttng_abi_bytecode. The numbers are LTTng's, and the module refuses those that are not listed.
 */
#ifndef _UAPI_TALLYTRACE_BYTECODE_H
#define _UAPI_TALLYTRACE_BYTECODE_H

/* An instruction is one of these bytes, followed by its operand if it has one. */
enum tallytrace_opcode {
	TALLYTRACE_OP_RETURN = 1,
	TALLYTRACE_OP_SHIFT_RIGHT = 7,
	TALLYTRACE_OP_SHIFT_LEFT = 8,
	TALLYTRACE_OP_BIT_AND = 9,
	TALLYTRACE_OP_BIT_OR = 10,
	TALLYTRACE_OP_BIT_XOR = 11,
	TALLYTRACE_OP_EQ = 12,
	TALLYTRACE_OP_NE = 13,
	TALLYTRACE_OP_GT = 14,
	TALLYTRACE_OP_LT = 15,
	TALLYTRACE_OP_GE = 16,
	TALLYTRACE_OP_LE = 17,
	TALLYTRACE_OP_NEGATE = 49,
	TALLYTRACE_OP_NOT = 50,
	TALLYTRACE_OP_AND = 57,
	TALLYTRACE_OP_OR = 58,
	TALLYTRACE_OP_FIELD = 59,
	TALLYTRACE_OP_STRING = 64,
	TALLYTRACE_OP_INTEGER = 65,
	TALLYTRACE_OP_FLOAT = 66,
	TALLYTRACE_OP_TO_INTEGER = 67,
	TALLYTRACE_OP_FLOAT_TO_INTEGER = 68,
	TALLYTRACE_OP_CONTEXT = 70,
	TALLYTRACE_OP_GLOB = 76,
	TALLYTRACE_OP_CONTEXT_ROOT = 79,
	TALLYTRACE_OP_APPLICATION_ROOT = 80,
	TALLYTRACE_OP_PAYLOAD_ROOT = 81,
	TALLYTRACE_OP_MEMBER = 82,
	TALLYTRACE_OP_ELEMENT = 85,
	TALLYTRACE_OP_LOAD = 86,
	TALLYTRACE_OP_BIT_NOT = 98,
};

/*
 * The operand of TALLYTRACE_OP_FIELD and TALLYTRACE_OP_CONTEXT. It only keeps the place for tracers
 * that patch the code; the field's name is in the table of relocations.
 */
#define TALLYTRACE_OPERAND_UNPATCHED 0xffff

#endif

/* Runs a seccomp filter on tracer's own system calls, as the kernel would. Needs no libc. */
#pragma once

#include "utils/protocol/own_calls.h"

struct filter_machine {
	uint32_t a, x;
	uint32_t memory[BPF_MEMWORDS];
};

/* False for a word of struct seccomp_data that is known only once the call is made. */
static inline bool filter_input(const struct own_call_form *form, uint32_t offset, uint32_t *word)
{
	uint32_t argument = (offset - (uint32_t)offsetof(struct seccomp_data, args)) / 8;

	if (offset == offsetof(struct seccomp_data, nr))
		*word = (uint32_t)form->number;
	else if (offset == offsetof(struct seccomp_data, arch))
		*word = SECCOMP_MACHINE;
	else if (argument < SYSCALL_WORDS - 1 && form->arguments[argument] != VARIES)
		*word = (uint32_t)((uint64_t)(int64_t)form->arguments[argument] >> offset % 8 * 8);
	else
		return false;
	return true;
}

static inline bool filter_load(struct filter_machine *machine, struct sock_filter step,
			       const struct own_call_form *form)
{
	uint32_t *to = BPF_CLASS(step.code) == BPF_LD ? &machine->a : &machine->x;

	if (BPF_MODE(step.code) == BPF_ABS)
		return filter_input(form, step.k, to);
	if (BPF_MODE(step.code) == BPF_MEM)
		*to = machine->memory[step.k % BPF_MEMWORDS];
	else
		*to = BPF_MODE(step.code) == BPF_LEN ? sizeof(struct seccomp_data) : step.k;
	return true;
}

/* False where the kernel would end the filter with the verdict 0, which kills. */
static inline bool filter_compute(uint32_t *a, uint16_t operation, uint32_t operand)
{
	if (operation == BPF_ADD)
		*a += operand;
	else if (operation == BPF_SUB)
		*a -= operand;
	else if (operation == BPF_MUL)
		*a *= operand;
	else if (operation == BPF_DIV && operand)
		*a /= operand;
	else if (operation == BPF_AND)
		*a &= operand;
	else if (operation == BPF_OR)
		*a |= operand;
	else if (operation == BPF_XOR)
		*a ^= operand;
	else if (operation == BPF_LSH)
		*a <<= operand % 32;
	else if (operation == BPF_RSH)
		*a >>= operand % 32;
	else if (operation == BPF_NEG)
		*a = -*a;
	else
		return false;
	return true;
}

static inline uint32_t filter_jump(struct sock_filter step, uint32_t a, uint32_t operand)
{
	uint16_t test = BPF_OP(step.code);

	if (test == BPF_JA)
		return step.k;

	bool holds = (test == BPF_JEQ && a == operand) || (test == BPF_JGT && a > operand) ||
		     (test == BPF_JGE && a >= operand) || (test == BPF_JSET && (a & operand));

	return holds ? step.jt : step.jf;
}

static inline bool verdict_allows(uint32_t verdict)
{
	uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;

	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

/* False too if the verdict may depend on what varies, or the filter makes no sense. */
static inline bool filter_allows(const struct sock_filter *steps, uint32_t count,
				 const struct own_call_form *form)
{
	struct filter_machine machine;
	bool is_known = true;

	machine.a = machine.x = 0;
	for (size_t i = 0; i < BPF_MEMWORDS; i++)
		((volatile uint32_t *)machine.memory)[i] = 0;
	for (uint64_t at = 0; is_known && at < count; at++) {
		struct sock_filter step = steps[at];
		uint16_t class = BPF_CLASS(step.code);
		uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;

		if (class == BPF_RET)
			return verdict_allows(BPF_RVAL(step.code) == BPF_A ? machine.a : step.k);
		if (class == BPF_JMP)
			at += filter_jump(step, machine.a, operand);
		else if (class == BPF_LD || class == BPF_LDX)
			is_known = filter_load(&machine, step, form);
		else if (class == BPF_ALU)
			is_known = filter_compute(&machine.a, BPF_OP(step.code), operand);
		else if (class != BPF_MISC)
			machine.memory[step.k % BPF_MEMWORDS] =
				class == BPF_ST ? machine.a : machine.x;
		else if (BPF_MISCOP(step.code) == BPF_TAX)
			machine.x = machine.a;
		else
			machine.a = machine.x;
	}
	return false;
}

static inline call_set calls_forbidden_by(const struct sock_filter *steps, uint32_t count)
{
	call_set forbidden = 0;

	for (uint32_t call = 0; call < OWN_CALL_COUNT; call++)
		if (!filter_allows(steps, count, &own_calls[call]))
			forbidden |= CALL_BIT(call);
	return forbidden;
}
